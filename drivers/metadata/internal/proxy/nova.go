package proxy

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/plumbline/plumbline/state/model"
)

const (
	// maxAnswer is far above the 64 KiB of user data that Nova takes.
	maxAnswer = 4 << 20
	// The pool lets go of a connection before Apache's five seconds are up,
	// since a POST that meets the server's closing cannot be tried again.
	poolSize, poolFor = 128, 4 * time.Second
)

// errUnfit marks an answer that is not passed on.
var errUnfit = errors.New("its answer is not one of the metadata API's")

// caller is who a request is from.
type caller struct {
	model.Guest
	address netip.Addr
}

type callerKey struct{}

// nova passes requests on, by one configuration.
type nova struct {
	config
	httputil.ReverseProxy
	proxy     *proxy
	url       *url.URL
	transport *http.Transport
}

func (p *proxy) newNova(text []byte) (*nova, error) {
	n := &nova{proxy: p}
	if json.Unmarshal(text, &n.config) != nil {
		return nil, errors.New("the configuration is garbled") // The decoder's error may quote it.
	}
	tls, err := n.tls()
	if err != nil {
		return nil, err
	}
	if n.url, err = url.Parse(n.URL); err != nil {
		return nil, err
	}
	// The transport asks for gzip and undoes that layer alone, so user data
	// that is itself compressed arrives as it was stored.
	n.transport = &http.Transport{
		DialContext: (&net.Dialer{Timeout: n.Timeouts.Connect}).DialContext, TLSClientConfig: tls, TLSHandshakeTimeout: n.Timeouts.Connect,
		ResponseHeaderTimeout: n.Timeouts.Server, MaxResponseHeaderBytes: 64 << 10, MaxIdleConnsPerHost: poolSize, IdleConnTimeout: poolFor,
	}
	n.ReverseProxy = httputil.ReverseProxy{
		Transport: n.transport, Rewrite: n.rewrite, ModifyResponse: n.vet, ErrorHandler: n.fail,
		BufferPool: new(buffers), ErrorLog: log.New(p.journal, "", 0),
	}
	return n, nil
}

// rewrite keeps of the guest's request only its method, path, query and body.
func (n *nova) rewrite(r *httputil.ProxyRequest) {
	who, asked := r.In.Context().Value(callerKey{}).(caller), r.In.URL
	signature := hmac.New(sha256.New, n.SharedSecret)
	signature.Write([]byte(who.Instance))
	r.Out.Host, r.Out.URL = "", &url.URL{Scheme: n.url.Scheme, Host: n.url.Host, Path: asked.Path, RawPath: asked.RawPath, RawQuery: asked.RawQuery}
	r.Out.Header = http.Header{
		"X-Instance-ID":           {who.Instance},
		"X-Tenant-ID":             {who.Project},
		"X-Forwarded-For":         {who.address.String()},
		"X-Instance-ID-Signature": {hex.EncodeToString(signature.Sum(nil))},
	}
}

// vet reads all of an answer, so that the guest gets a true length or an error.
func (n *nova) vet(r *http.Response) error {
	if !slices.Contains([]int{200, 400, 403, 404, 409, 500, 502, 503, 504}, r.StatusCode) {
		return fmt.Errorf("%w: it has the status %d", errUnfit, r.StatusCode)
	} else if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" && r.Request.Method != http.MethodHead {
		return fmt.Errorf("%w: it has the encoding %q", errUnfit, encoding)
	}
	if r.Request.Method != http.MethodHead {
		body, err := io.ReadAll(io.LimitReader(r.Body, maxAnswer+1))
		if err != nil {
			return fmt.Errorf("%w: %w", errUnfit, err)
		} else if len(body) > maxAnswer {
			return fmt.Errorf("%w: it is longer than %d bytes", errUnfit, maxAnswer)
		}
		_ = r.Body.Close()
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	r.Header, r.Trailer = http.Header{"Content-Type": r.Header["Content-Type"]}, nil
	if r.ContentLength >= 0 {
		r.Header.Set("Content-Length", strconv.FormatInt(r.ContentLength, 10))
	}

	switch n.proxy.journal.count(r.StatusCode); {
	case r.StatusCode == http.StatusForbidden:
		n.proxy.journal.nova("it answers 403: its metadata_proxy_shared_secret may differ from ours")
	case r.StatusCode >= http.StatusInternalServerError:
		n.proxy.journal.nova("it answers " + strconv.Itoa(r.StatusCode))
	default:
		n.proxy.journal.nova("")
	}
	return nil
}

func (n *nova) fail(w http.ResponseWriter, _ *http.Request, err error) {
	n.proxy.journal.nova(err.Error())
	operation, _ := errors.AsType[*net.OpError](err)
	late, _ := errors.AsType[net.Error](err)
	switch {
	case late != nil && late.Timeout() && (operation == nil || operation.Op != "dial"):
		n.proxy.refuse(w, http.StatusGatewayTimeout)
	case errors.Is(err, errUnfit):
		n.proxy.refuse(w, http.StatusBadGateway)
	default:
		n.proxy.refuse(w, http.StatusServiceUnavailable)
	}
}

// buffers spares each answer the 32 KiB that it would be copied through.
type buffers struct{ pool sync.Pool }

type buffer [8 << 10]byte

func (b *buffers) Get() []byte {
	if used, ok := b.pool.Get().(*buffer); ok {
		return used[:]
	}
	return new(buffer)[:]
}

func (b *buffers) Put(used []byte) { b.pool.Put((*buffer)(used)) }
