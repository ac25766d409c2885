package hostapi

import (
	"bytes"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// silence is how long a controller may give no sign of life, whether it is being
// connected to, greeted or waited for. It is less than a standby takes to lead.
const silence = 2 * time.Second

// Client calls one controller, as one host.
type Client struct {
	address   string
	transport *http.Transport
}

// NewClient has not connected yet. Without a certificate it can only join.
func NewClient(address string, pin Pin, certificate *tls.Certificate) *Client {
	// A timeout of the dialer would also count the time that a name takes to look up.
	dialer := net.Dialer{Control: func(_, _ string, socket syscall.RawConn) (err error) {
		return errors.Join(socket.Control(func(fd uintptr) {
			err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(silence.Milliseconds()))
		}), err)
	}}
	return &Client{address, &http.Transport{
		DialContext: dialer.DialContext, TLSClientConfig: pin.clientTLS(certificate), TLSHandshakeTimeout: silence,
		Protocols: onlyHTTP2(), HTTP2: &http.HTTP2Config{SendPingTimeout: silence / 2, PingTimeout: silence / 2},
		IdleConnTimeout: idleTime / 2, DisableCompression: true,
	}}
}

// Close lets the calls under way finish.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Sync is that of [Controller]. Even with an error, it may say that the certificate is due for renewal.
func (c *Client) Sync(ctx context.Context, report Report) (a *Assignment, due bool, err error) {
	header, text, err := c.post(ctx, syncPath, report, assignmentLimit)
	if err == nil && len(text) > 0 {
		if a, err = Decode(text); err != nil {
			err = fmt.Errorf("its assignment cannot be read, as when it is newer than this host: %w", err)
		}
	}
	return a, header.Get(renewHeader) != "", err
}

// Join returns a certificate for the key, in DER.
func (c *Client) Join(ctx context.Context, token Token, key crypto.Signer) ([]byte, error) {
	return c.apply(ctx, joinPath, application{Token: token.Text().Reveal()}, key)
}

// Renew returns a certificate for the key, in DER. The client's own stays valid.
func (c *Client) Renew(ctx context.Context, key crypto.Signer) ([]byte, error) {
	return c.apply(ctx, renewPath, application{}, key)
}

func (c *Client) apply(ctx context.Context, path string, a application, key crypto.Signer) (_ []byte, err error) {
	if a.Request, err = x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, key); err != nil {
		return nil, err
	}
	var g grant
	_, text, err := c.post(ctx, path, a, applicationLimit)
	if err == nil {
		err = json.Unmarshal(text, &g)
	}
	return g.Certificate, err
}

func (c *Client) post(ctx context.Context, path string, body any, limit int64) (http.Header, []byte, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, (&url.URL{Scheme: "https", Host: c.address, Path: path}).String(), bytes.NewReader(text))
	if err != nil {
		return nil, nil, err
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, nil, plainly(err)
	}
	defer response.Body.Close()
	if text, err = io.ReadAll(io.LimitReader(response.Body, limit+1)); err != nil {
		return nil, nil, plainly(err)
	} else if int64(len(text)) > limit {
		return nil, nil, fmt.Errorf("its answer has over %d bytes", limit)
	}
	return response.Header, text, errorOf(response, text)
}

func errorOf(response *http.Response, text []byte) error {
	var f failure
	switch {
	case response.StatusCode == http.StatusOK, response.StatusCode == http.StatusNoContent:
		return nil
	case json.Unmarshal(text, &f) != nil || f.Error == "":
		return fmt.Errorf("it answers %s", response.Status)
	case response.StatusCode == http.StatusForbidden:
		return Refusal(f.Error)
	case response.StatusCode == http.StatusMisdirectedRequest:
		return Standby{Leader: f.Leader}
	}
	return errors.New(f.Error)
}

// plainly says the same for each attempt that fails alike, so that none is logged as news.
func plainly(err error) error {
	timeout, _ := errors.AsType[net.Error](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	switch op, _ := errors.AsType[*net.OpError](err); {
	case lookup != nil && !lookup.IsNotFound:
		return errors.New("the name service does not answer")
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("its answer takes over %s", transferTime)
	case timeout != nil && timeout.Timeout(), err.Error() == "http2: client connection lost": // A ping was missed.
		return fmt.Errorf("it gives no sign of life for %s", silence)
	case op == nil:
		return err
	case op.Op == "remote error":
		return fmt.Errorf("it ends the handshake, as it does until it has read its store: %w", op.Err)
	default:
		return op.Err // without our port
	}
}
