package metadata_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const idPath = "/latest/meta-data/instance-id"

// nova stands in for Nova's metadata API. A path can ask it to misbehave.
type nova struct {
	port        int
	calls, held atomic.Int32
	connections atomic.Int32
	release     chan struct{}

	mu   sync.Mutex
	last *http.Request
	body string
}

func startNova(t *testing.T) *nova {
	n := &nova{release: make(chan struct{})}
	server := httptest.NewUnstartedServer(n)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			n.connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.CloseClientConnections)
	n.port = portOf(server)
	return n
}

func portOf(server *httptest.Server) int { return server.Listener.Addr().(*net.TCPAddr).Port }

func (n *nova) heard() (*http.Request, string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.last, n.body
}

func (n *nova) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	n.calls.Add(1)
	n.mu.Lock()
	n.last, n.body = r, string(body)
	n.mu.Unlock()

	w.Header().Set("X-Openstack-Request-Id", "req-1")
	switch verb, argument, _ := strings.Cut(r.URL.Path[1:], "/"); verb {
	case "status":
		code, _ := strconv.Atoi(argument)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(code)
		fmt.Fprint(w, "from Nova")
	case "empty":
	case "user-data":
		if argument == "encoded" {
			w.Header().Set("Content-Encoding", "gzip")
			fmt.Fprint(w, gzipped(storedUserData))
		} else {
			fmt.Fprint(w, storedUserData)
		}
	case "endless":
		fmt.Fprint(w, strings.Repeat("x", 4<<20+1))
	case "hold":
		n.held.Add(1)
		defer n.held.Add(-1)
		select {
		case <-n.release:
		case <-r.Context().Done():
		}
	default:
		fmt.Fprintln(w, r.Header.Get("X-Instance-ID"))
	}
}

var storedUserData = gzipped("#cloud-config\n")

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}
