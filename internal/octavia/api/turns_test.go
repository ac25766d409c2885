package api

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

func TestAProjectHasOnlySoManyRequestsAtOnce(t *testing.T) {
	w := newWorld(t)
	ask := func(ctx context.Context, caller, method string, body io.Reader) int {
		request, reply := httptest.NewRequestWithContext(ctx, method, "/v2/lbaas/loadbalancers", body), httptest.NewRecorder()
		request.Header.Set("X-Auth-Token", caller)
		request.Header.Set("Content-Type", "application/json")
		w.handler.ServeHTTP(reply, request)
		return reply.Code
	}
	var slow sync.WaitGroup
	defer slow.Wait()
	for range requestsAtOnce {
		body, sender := io.Pipe()
		defer sender.Close() //nolint:gocritic // They all last as long as the test.
		slow.Go(func() { ask(t.Context(), "member", post, body) })
		_, _ = sender.Write([]byte("{")) // It returns once the handler is reading.
	}
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if status := ask(brief, "member", get, nil); status != http.StatusServiceUnavailable {
		t.Errorf("one more request gets %d", status)
	}
	if status := ask(t.Context(), "stranger", get, nil); status != http.StatusOK {
		t.Errorf("another project gets %d", status)
	}
}
