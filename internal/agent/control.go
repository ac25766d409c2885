package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/state/model"
)

// Order is the subject of an operator's command to the daemon. The protocol is
// private: both ends are this program.
type Order struct {
	Scope      string `json:"scope,omitempty"`
	Connection string `json:"connection,omitempty"`
	// Router and Host are for the scheduler, and as the operator spelt them.
	Router string `json:"router,omitempty"`
	Host   string `json:"host,omitempty"`
}

// controlPath is the socket of the daemon that runs these services, by the first.
func controlPath(instance string, services []model.Service) string {
	if services[0] == model.MainService {
		return rundir.Instance(instance, "control")
	}
	return rundir.Instance(instance, "control-"+string(services[0]))
}

// Command has the instance's daemon carry out an order, and returns what it says:
// a cluster.Outcome to move, drain and undrain, and a string to up, down, restart,
// pause, resume and confirm.
func Command[Answer any](ctx context.Context, instance, verb string, order Order) (answer Answer, err error) {
	err = fmt.Errorf("%s needs the daemon, and plumbline run is not running for instance %s", verb, instance)
	for _, holder := range daemonsOf(instance) {
		if order.Scope != "" && !slices.Contains(holder.Services, model.ServiceOf(order.Scope)) {
			continue
		}
		if err = request(ctx, controlPath(instance, holder.Services), verb, order, &answer); err == nil {
			break
		}
	}
	return answer, err
}

func request(ctx context.Context, socket, verb string, order Order, answer any) error {
	body, err := json.Marshal(order)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://daemon/"+verb, bytes.NewReader(body))
	if err != nil {
		return err
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	response, err := transport.RoundTrip(req)
	if err != nil {
		return fmt.Errorf("reach the daemon: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal, _ := io.ReadAll(response.Body)
		return errors.New(strings.TrimSpace(string(refusal)))
	}
	return json.NewDecoder(response.Body).Decode(answer)
}

func (d *daemon) controlHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /status", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(d.status()) })
	for verb, carryOut := range map[string]func(context.Context, Order) (string, error){
		"up": d.up, "down": d.down, "restart": d.restart, "pause": d.pause, "resume": d.resume, "confirm": d.confirm,
	} {
		handle(d, mux, verb, carryOut)
	}
	d.handleScheduling(mux)
	return mux
}

func handle[Answer any](d *daemon, mux *http.ServeMux, verb string, carryOut func(context.Context, Order) (Answer, error)) {
	mux.HandleFunc("POST /"+verb, func(w http.ResponseWriter, r *http.Request) {
		var order Order
		var answer Answer
		err := json.NewDecoder(r.Body).Decode(&order)
		if err == nil {
			answer, err = carryOut(r.Context(), order)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		subject := []any{"scope", order.Scope, "connection", order.Connection}
		if order.Router+order.Host != "" {
			subject = []any{"router", order.Router, "host", order.Host}
		}
		d.log.With("command", verb).Info("an operator's command", subject...)
		_ = json.NewEncoder(w).Encode(answer)
	})
}

func (d *daemon) pause(ctx context.Context, o Order) (string, error) {
	return fmt.Sprintf("%s is left alone until plumbline resume, or until the daemon restarts.", o.Scope), d.loop.Pause(ctx, o.Scope)
}

func (d *daemon) resume(_ context.Context, o Order) (string, error) {
	return o.Scope + " is kept converged again.", d.loop.Resume(o.Scope)
}

func (d *daemon) confirm(context.Context, Order) (string, error) {
	var scopes []string
	for _, f := range d.feeds {
		scopes = append(scopes, d.release(f, true)...)
	}
	if len(scopes) == 0 {
		return "", errors.New("no change is being held")
	}
	return fmt.Sprintf("Removing %d scopes: %s.", len(scopes), strings.Join(scopes, ", ")), nil
}
