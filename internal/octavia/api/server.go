// Package api serves Octavia's v2 API. It only stores intent: a write leaves its
// objects PENDING, and the controller takes them from there.
package api

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

// The limits of one request.
const (
	maxBody    = 2 << 20
	maxHeaders = 64 << 10
	headerTime = 10 * time.Second
	readTime   = 30 * time.Second
	workTime   = 60 * time.Second // well within the life of a claim in the store
	writeTime  = workTime + 30*time.Second
	idleTime   = 2 * time.Minute
)

// requestsAtOnce is for each project, so that none can take all the memory, or keep the others from the store.
const requestsAtOnce = 16

// Options is what the API works with.
type Options struct {
	Store *store.Store
	// Authenticator is nil if every caller is an administrator, whose project is in X-Project-Id.
	Authenticator tenant.Authenticator
	Networks      tenant.Networks
	Secrets       tenant.Secrets
	// Providers are those that can be used here, the default first.
	Providers []model.Provider
	// Topology is that of amphorae where no flavor says. Empty: SINGLE.
	Topology model.Topology
	// Zones, besides those of the hosts, and ImageTags are what a profile may ask for. Empty: nova, and amphora.
	Zones, ImageTags []string
	// Quotas hold for a project without its own. A kind that is left out has no limit.
	Quotas map[record.Kind]int
	// BaseURL begins the links in answers. Empty: the address that was asked.
	BaseURL string
	Log     *slog.Logger

	requests, openings *turns
}

// NewServer returns a server with its limits set, for the caller to start and stop.
func NewServer(options Options) *http.Server {
	options.requests, options.openings = &turns{atOnce: requestsAtOnce}, &turns{atOnce: 1}
	if len(options.Zones) == 0 {
		options.Zones = []string{record.DefaultZone}
	}
	if len(options.ImageTags) == 0 {
		options.ImageTags = []string{"amphora"}
	}
	return &http.Server{
		Handler:           options.routes(),
		MaxHeaderBytes:    maxHeaders,
		ReadHeaderTimeout: headerTime,
		ReadTimeout:       readTime,
		WriteTimeout:      writeTime,
		IdleTimeout:       idleTime,
		ErrorLog:          slog.NewLogLogger(options.Log.Handler(), slog.LevelDebug),
	}
}

// call is one request under way.
type call struct {
	*Options
	request *http.Request
	ctx     context.Context
	caller  tenant.Caller
}

// answer is a status, and a body unless that is nil.
type answer struct {
	status int
	body   any
}

// one wraps a value in an object with a single key, as Octavia does everything.
func one[V any](status int, key string, value V) answer {
	return answer{status, map[string]V{key: value}}
}

type handler func(*call) (answer, error)

// methods are the handlers of one path.
type methods map[string]handler

// serve does for one path all that every request needs.
func (o *Options) serve(handlers methods, open bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), workTime)
		defer cancel()
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		c, id := &call{Options: o, request: r, ctx: ctx}, "req-"+uuid.NewString()

		result, err := c.dispatch(w, handlers, open)
		if err != nil {
			result = faultOf(err).answer()
		}
		c.log(id, result.status, err)

		w.Header().Set("X-Openstack-Request-Id", id)
		if result.body == nil {
			w.WriteHeader(result.status)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(result.status)
		_ = json.NewEncoder(w).Encode(result.body) // It fails only if the client has gone.
	}
}

func (c *call) dispatch(w http.ResponseWriter, handlers methods, open bool) (answer, error) {
	reply := w.Header()
	if !open {
		if err := c.authenticate(); err != nil {
			return answer{}, err
		}
	}
	method := c.request.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	switch handle := handlers[method]; {
	case len(handlers) == 0:
		return answer{}, refuse(http.StatusNotFound, "The path %q is not served.", c.request.URL.Path)
	case handle == nil:
		reply.Set("Allow", strings.Join(sortedKeys(handlers), ", "))
		return answer{}, refuse(http.StatusMethodNotAllowed, "This path takes: %s.", reply.Get("Allow"))
	case !acceptsJSON(c.request.Header.Get("Accept")):
		return answer{}, refuse(http.StatusNotAcceptable, "Only content type application/json is accepted.")
	case open:
		return handle(c)
	default:
		return c.inTurn(w, handle)
	}
}

func (c *call) inTurn(w http.ResponseWriter, handle handler) (result answer, err error) {
	if c.requests.take(c.ctx, c.caller.Project, func() {
		if c.request.ContentLength != 0 { // The wait was not the client's doing.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTime))
		}
		result, err = handle(c)
	}) != nil {
		err = refuse(http.StatusServiceUnavailable, "The project has had %d other requests under way for too long.", requestsAtOnce)
	}
	return result, err
}

func (c *call) authenticate() (err error) {
	if c.Authenticator == nil {
		c.caller = tenant.Caller{Project: c.request.Header.Get("X-Project-Id"), Rights: tenant.Administer}
		return nil
	}
	c.caller, err = c.Authenticator.Authenticate(c.ctx, secret.New(c.request.Header.Get("X-Auth-Token")))
	return err
}

func acceptsJSON(header string) bool {
	return header == "" || slices.ContainsFunc(strings.Split(header, ","), func(entry string) bool {
		mediaType, _, _ := strings.Cut(strings.ToLower(entry), ";")
		return slices.Contains([]string{"application/json", "application/*", "*/*"}, strings.TrimSpace(mediaType))
	})
}

// log keeps who changed what. The cause of a server's fault is told only here.
func (c *call) log(id string, status int, err error) {
	level := slog.LevelDebug
	details := []any{"request", id, "method", c.request.Method, "path", c.request.URL.Path, "status", status, "user", c.caller.User, "project", c.caller.Project}
	switch {
	case c.request.Context().Err() != nil && err != nil: // The client has gone.
	case status == http.StatusInternalServerError || status == http.StatusServiceUnavailable:
		level, details = slog.LevelWarn, append(details, "error", err)
	case err == nil && c.request.Method != http.MethodGet && c.request.Method != http.MethodHead:
		level = slog.LevelInfo
	}
	c.Log.Log(c.ctx, level, "API request", details...)
}

// base is the URL of the API's root, with no slash at its end.
func (c *call) base() string {
	switch {
	case c.BaseURL != "":
		return strings.TrimRight(c.BaseURL, "/")
	case c.request.TLS != nil || c.request.Header.Get("X-Forwarded-Proto") == "https":
		return "https://" + c.request.Host
	}
	return "http://" + c.request.Host
}
