package hostapi

import (
	"context"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/secret"
)

// Authority says who may call. It fails with a [Refusal] for one who may not.
type Authority interface {
	// ControllerCertificate has the CA's after the controller's own.
	ControllerCertificate(ctx context.Context) (*tls.Certificate, error)
	// Admit names the host that a certificate is valid for now, and says whether it is due for renewal.
	Admit(ctx context.Context, certificate *x509.Certificate) (host string, due bool, err error)
	// Join and Renew return a certificate in DER. Both may be repeated, as after a reply that was lost.
	Join(ctx context.Context, token Token, key crypto.PublicKey) ([]byte, error)
	Renew(ctx context.Context, certificate *x509.Certificate, key crypto.PublicKey) ([]byte, error)
}

const (
	// A peer that says nothing for this long loses its connection.
	idleTime = 10 * time.Second
	// Whoever reaches the port can be refused, so only one refusal in this time is logged as a warning.
	warnEvery = 10 * time.Second
)

// Serve answers hosts until ctx ends. Their certificates are checked at each
// request, not at the handshake, so that an open connection outlasts no right.
func Serve(ctx context.Context, listener net.Listener, authority Authority, controller Controller, log *slog.Logger) error {
	s := &server{authority: authority, controller: controller, log: log}
	routes := http.NewServeMux()
	for path, handle := range map[string]handler{syncPath: s.sync, joinPath: s.join, renewPath: s.renew} {
		routes.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
			if err := handle(w, r); err != nil {
				s.fail(w, r, err)
			}
		})
	}
	web := &http.Server{
		Handler: routes, Protocols: onlyHTTP2(), HTTP2: &http.HTTP2Config{MaxConcurrentStreams: 16},
		ReadHeaderTimeout: idleTime, IdleTimeout: idleTime, ReadTimeout: transferTime, WriteTimeout: transferTime, MaxHeaderBytes: applicationLimit,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		TLSConfig: &tls.Config{
			MinVersion: tls.VersionTLS13, ClientAuth: tls.RequestClientCert, SessionTicketsDisabled: true,
			GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
				return authority.ControllerCertificate(hello.Context())
			},
		},
	}
	defer web.Close()
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	if err := web.ServeTLS(listener, "", ""); ctx.Err() == nil {
		return err
	}
	return nil
}

// onlyHTTP2 is for its pings, and because a poll can be cut short without a new handshake.
func onlyHTTP2() *http.Protocols {
	var protocols http.Protocols
	protocols.SetHTTP2(true)
	return &protocols
}

type handler func(http.ResponseWriter, *http.Request) error

type server struct {
	authority  Authority
	controller Controller
	log        *slog.Logger

	mu     sync.Mutex
	warned time.Time
}

// malformed is the error for a request that no host of this version would make.
type malformed struct{ error }

func shown(r *http.Request) (*x509.Certificate, error) {
	if len(r.TLS.PeerCertificates) == 0 {
		return nil, Refusal("a host must show its certificate")
	}
	return r.TLS.PeerCertificates[0], nil
}

func read(w http.ResponseWriter, r *http.Request, limit int64, body any) error {
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, limit)).Decode(body)
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return malformed{fmt.Errorf("the request has over %d bytes", limit)}
	} else if err != nil { // The decoder's words could quote a token.
		return malformed{errors.New("the request is not the JSON that was expected")}
	}
	return nil
}

func (s *server) sync(w http.ResponseWriter, r *http.Request) error {
	certificate, err := shown(r)
	if err != nil {
		return err
	}
	host, due, err := s.authority.Admit(r.Context(), certificate)
	if err != nil {
		return err
	}
	if due {
		w.Header().Set(renewHeader, "true")
	}
	var report Report
	if err := read(w, r, reportLimit, &report); err != nil {
		return err
	}
	assignment, err := s.controller.Sync(r.Context(), host, report)
	if err != nil {
		return err
	} else if assignment == nil {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	// The right may have ended while the poll was held.
	if _, _, err := s.authority.Admit(r.Context(), certificate); err != nil {
		return err
	}
	text, err := assignment.Encode()
	if err == nil {
		_, _ = w.Write(text) // A host that misses it asks again.
	}
	return err
}

func readApplication(w http.ResponseWriter, r *http.Request) (token secret.Secret, key crypto.PublicKey, err error) {
	var a application
	if err := read(w, r, applicationLimit, &a); err != nil {
		return token, nil, err
	}
	request, err := x509.ParseCertificateRequest(a.Request)
	if err == nil {
		err = request.CheckSignature()
	}
	if err != nil {
		return token, nil, malformed{fmt.Errorf("the certificate request: %w", err)}
	}
	return secret.New(a.Token), request.PublicKey, nil
}

func (s *server) join(w http.ResponseWriter, r *http.Request) error {
	text, key, err := readApplication(w, r)
	if err != nil {
		return err
	}
	token, err := ParseToken(text)
	if err != nil {
		return malformed{fmt.Errorf("the token: %w", err)}
	}
	certificate, err := s.authority.Join(r.Context(), token, key)
	if err != nil {
		return err
	}
	s.log.Info("a host has joined", "host", token.Host, "from", r.RemoteAddr)
	_ = json.NewEncoder(w).Encode(grant{certificate})
	return nil
}

func (s *server) renew(w http.ResponseWriter, r *http.Request) error {
	old, err := shown(r)
	if err != nil {
		return err
	}
	_, key, err := readApplication(w, r)
	if err != nil {
		return err
	}
	certificate, err := s.authority.Renew(r.Context(), old, key)
	if err == nil {
		_ = json.NewEncoder(w).Encode(grant{certificate})
	}
	return err
}

func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	status, body := http.StatusServiceUnavailable, failure{Error: err.Error()}
	if standby, is := errors.AsType[Standby](err); is {
		status, body.Leader = http.StatusMisdirectedRequest, standby.Leader
	} else if _, is := errors.AsType[malformed](err); is {
		status = http.StatusBadRequest
	} else if _, is := errors.AsType[Refusal](err); is {
		status = http.StatusForbidden
		w.Header().Set("Connection", "close")
		s.log.Log(r.Context(), s.refusalLevel(), "a host is refused", "from", r.RemoteAddr, "reason", err)
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *server) refusalLevel() slog.Level {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.warned) < warnEvery {
		return slog.LevelDebug
	}
	s.warned = time.Now()
	return slog.LevelWarn
}
