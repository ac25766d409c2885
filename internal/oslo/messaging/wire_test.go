package messaging

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"errors"
	"log/slog"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	bare    = `{"method":"note"}`
	wrapped = `{"oslo.version": "2.0", "oslo.message": "{\"method\": \"note\"}"}`
	// bzipped is bare.
	bzipped = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x7a\xf2\x0f\xc8\x00\x00\x07\x99\x80\x10\x00\x00\x10\x06\x43\x84\x0a\x20\x00\x22\x01\xa3\x20\x80\x69\xa6\x89\x55\x76\x51\x8a\x62\x86\x70\xf1\x77\x24\x53\x85\x09\x07\xaf\x20\xfc\x80"
)

func deflate(data []byte) string {
	var packed bytes.Buffer
	writer, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	_, _ = writer.Write(data)
	_ = writer.Close()
	return packed.String()
}

func delivered(compression, body string) *amqp.Delivery {
	delivery := &amqp.Delivery{Body: []byte(body)}
	if compression != "" {
		delivery.Headers = amqp.Table{"compression": "application/x-" + compression}
	}
	return delivery
}

func TestDecode(t *testing.T) {
	for _, delivery := range []*amqp.Delivery{
		delivered("", bare), delivered("", wrapped), delivered("gzip", deflate([]byte(wrapped))), delivered("bz2", bzipped),
	} {
		var r request
		if err := decode(delivery, &r); err != nil || r.Method != "note" {
			t.Errorf("%q gives %+v, %v", delivery.Body, r, err)
		}
	}
	for want, delivery := range map[string]*amqp.Delivery{
		"bad JSON":          delivered("", key),
		"not of version":    delivered("", `{"oslo.version": "`+key+`", "oslo.message": "{}"}`),
		"decompress":        delivered("gzip", key),
		"kombu_compression": delivered(key, bare),
		"does not fit":      {Headers: amqp.Table{"compression": nil}, Body: []byte(`["` + key + `"]`)},
		"neither":           {Headers: amqp.Table{"compression": amqp.Table{}}},
	} {
		wantError(t, decode(delivery, &request{}), want)
	}
}

func TestDecodeStopsAtTheLimit(t *testing.T) {
	if err := decode(&amqp.Delivery{Body: make([]byte, maxMessage+1)}, &request{}); !errors.Is(err, errTooLarge) {
		t.Error(err)
	}
}

func TestPingIsAMethodOnlyIfEnabled(t *testing.T) {
	_, failure := (&dispatcher{}).run(&request{ID: "1", Method: pingMethod})
	if failure == nil || parseFailure(*failure).Class != classNoSuchMethod {
		t.Error("the ping was taken")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("", wrapped)
	f.Add("bz2", bzipped)
	f.Add("gzip", deflate([]byte(wrapped)))
	f.Add("", `{"method": "x", "version": "2.0", "_msg_id": "1", "_reply_q": "q", "_unique_id": "1"}`)
	f.Add("", `{"_msg_id": "1", "result": ["`+key+`"], "ending": true, "failure": "{\"class\": \"E\", \"message\": \"`+key+`\"}"}`)
	f.Fuzz(func(t *testing.T, compression, body string) {
		d := dispatcher{log: slog.New(slog.DiscardHandler), methods: map[string]func(json.RawMessage) error{
			"note": func(args json.RawMessage) error { return unmarshal(args, &struct{}{}) },
		}}
		if queue, answer := d.dispatch(delivered(compression, body)); answer != nil {
			message, err := encode(answer)
			must(t, err)
			var back reply
			must(t, decode(&amqp.Delivery{Body: message.Body}, &back))
			if queue == "" || len(queue) > maxName || back.ID != answer.ID || !back.Ending {
				t.Fatalf("answered %s to %q", message.Body, queue)
			}
		}
		var r reply
		if err := decode(delivered(compression, body), &r); err != nil {
			wantError(t, err, "")
			return
		}
		(&call{}).take(&r)
	})
}
