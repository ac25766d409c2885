package agent

import (
	"context"
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
)

// Monitor gives a process that runs no agent what [Agent.Run] would: the metrics
// address, and word to systemd. It returns when ctx ends.
func Monitor(ctx context.Context, o RunOptions, ready func(context.Context) error) error {
	always, s := func() error { return nil }, servers{}
	if err := s.addMonitoring(o, nil, always, func() error { return ready(ctx) }); err != nil {
		return err
	}
	defer s.close()
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return s.serve(ctx) })
	parts.Go(func() error { return notifySystemd(ctx, o.Log, func() bool { return true }, always) })
	return parts.Wait()
}

// addMonitoring does nothing unless the options have an address for it.
func (s servers) addMonitoring(o RunOptions, own []prometheus.Collector, healthy, ready func() error) error {
	if o.Metrics == "" {
		return nil
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(append(own, o.Collectors...)...)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	for path, check := range map[string]func() error{"/healthz": healthy, "/readyz": ready} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
			if err := check(); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
				return
			}
			fmt.Fprintln(w, "ok")
		})
	}
	if err := s.add("tcp", o.Metrics, mux); err != nil {
		return fmt.Errorf("--metrics: %w", err)
	}
	return nil
}
