package messaging

import (
	"bytes"
	"compress/bzip2"
	"compress/zlib"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	maxMessage      = 128 << 20
	envelopeVersion = "2.0"
	// apiVersion is the one version of the methods that we call and serve.
	apiVersion = "1.0"
)

var errTooLarge = fmt.Errorf("the message is larger than %d MiB", maxMessage>>20)

type envelope struct {
	Version *string `json:"oslo.version"`
	Message *string `json:"oslo.message"`
}

// request is a call if it has an ID, and otherwise a cast.
type request struct {
	Method    string          `json:"method"`
	Args      json.RawMessage `json:"args"`
	Version   json.RawMessage `json:"version,omitempty"`
	Namespace string          `json:"namespace,omitempty"`
	UniqueID  string          `json:"_unique_id"`
	ID        string          `json:"_msg_id,omitempty"`
	ReplyTo   string          `json:"_reply_q,omitempty"`
}

// adminRequest has the context with which Neutron's agents call.
type adminRequest struct {
	request
	IsAdmin   bool     `json:"_context_is_admin"`
	Roles     []string `json:"_context_roles"`
	RequestID string   `json:"_context_request_id"`
}

type reply struct {
	ID       string          `json:"_msg_id"`
	UniqueID string          `json:"_unique_id"`
	Result   json.RawMessage `json:"result"`
	// Failure holds JSON. Python needs the key even when it is null.
	Failure *string `json:"failure"`
	Ending  bool    `json:"ending"`
}

func newID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

func encode(message any) (amqp.Publishing, error) {
	inner, err := json.Marshal(message)
	if err != nil {
		return amqp.Publishing{}, err
	}
	body, err := json.Marshal(envelope{new(envelopeVersion), new(string(inner))})
	if len(body) > maxMessage {
		return amqp.Publishing{}, errTooLarge
	}
	return amqp.Publishing{ContentType: "application/json", ContentEncoding: "utf-8", DeliveryMode: amqp.Persistent, Body: body}, err
}

// decode fills in message, even partly when a field has the wrong type.
func decode(delivery *amqp.Delivery, message any) error {
	body, err := decompress(delivery.Headers["compression"], delivery.Body)
	if err != nil {
		return err
	}
	var outer envelope
	if err := unmarshal(body, &outer); err != nil {
		return err
	}
	if outer.Version == nil || outer.Message == nil {
		return unmarshal(body, message)
	}
	if *outer.Version != envelopeVersion {
		return errors.New("the envelope is not of version " + envelopeVersion)
	}
	return unmarshal([]byte(*outer.Message), message)
}

func decompress(method any, body []byte) (_ []byte, err error) {
	var reader io.Reader
	switch method {
	case nil:
	case "application/x-gzip": // kombu's name for zlib
		reader, err = zlib.NewReader(bytes.NewReader(body))
	case "application/x-bz2":
		reader = bzip2.NewReader(bytes.NewReader(body))
	default:
		return nil, errors.New("the message is compressed with neither gzip nor bzip2 (see the sender's kombu_compression)")
	}
	if reader != nil && err == nil {
		body, err = io.ReadAll(io.LimitReader(reader, maxMessage+1))
	}
	if err != nil {
		return nil, fmt.Errorf("decompress the message: %w", err)
	}
	if len(body) > maxMessage {
		return nil, errTooLarge
	}
	return body, nil
}

// unmarshal is json.Unmarshal with errors that quote none of the data.
func unmarshal(data []byte, value any) error {
	err := json.Unmarshal(data, value)
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("bad JSON at byte %d", syntax.Offset)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("the JSON at .%s does not fit the type %v", mismatch.Field, mismatch.Type)
	}
	return fmt.Errorf("a value in the JSON is not valid for its field of %T", value)
}
