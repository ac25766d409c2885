package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// maxBody is far above the one thing that guests store: a password of 1020 bytes.
const maxBody = 16 << 10

func (n *network) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	nova, from := n.proxy.nova.Load(), r.Context().Value(peerKey{}).(peer)
	g, whyNot := n.roster.Load().identify(from)
	if g != nil && g.Instance == "" {
		g, whyNot = nil, "its port has no neutron:device_id"
	}
	switch {
	case g == nil:
		n.proxy.journal.tell("a request is from no known guest", "network", n.id, "address", from.address, "reason", whyNot)
		n.proxy.refuse(w, http.StatusNotFound)
	case !g.admit(nova.RateLimit, from.address, time.Now()):
		n.proxy.journal.tell("a guest is over its rate limit", "network", n.id, "address", from.address)
		n.proxy.refuse(w, http.StatusTooManyRequests)
	case r.Method == http.MethodConnect, strings.EqualFold(r.Method, http.MethodTrace): // That would echo the signature.
		n.proxy.refuse(w, http.StatusMethodNotAllowed)
	case !strings.HasPrefix(r.URL.Path, "/"), slices.Contains(strings.Split(r.URL.Path, "/"), ".."):
		n.proxy.refuse(w, http.StatusBadRequest)
	default:
		n.pass(w, r, nova, caller{g.Guest, from.address}, g.account)
	}
}

// pass reads all of a request first, so that a slow guest holds nothing of Nova's.
func (n *network) pass(w http.ResponseWriter, r *http.Request, nova *nova, who caller, a *account) {
	var body []byte
	if r.ContentLength != 0 {
		var err error
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
			n.proxy.refuse(w, http.StatusRequestEntityTooLarge)
			return
		} else if err != nil {
			n.proxy.refuse(w, http.StatusBadRequest)
			return
		}
	}

	// A guest that has closed its half of the connection still wants its answer.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), nova.Timeouts.Connect+nova.Timeouts.Server)
	defer cancel()
	select {
	case a.atNova <- struct{}{}:
		defer func() { <-a.atNova }()
	case <-ctx.Done():
		n.proxy.refuse(w, http.StatusGatewayTimeout)
		return
	}
	r = r.WithContext(context.WithValue(ctx, callerKey{}, who))
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, r.ContentLength, r.TransferEncoding, r.Trailer, r.Header = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil, nil, http.Header{}
	nova.ServeHTTP(w, r)
}

func (p *proxy) refuse(w http.ResponseWriter, code int) {
	p.journal.count(code)
	http.Error(w, http.StatusText(code), code)
}
