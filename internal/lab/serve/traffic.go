package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/internal/wait"
)

// StartMember answers each request to an address of a namespace with the text, until the test ends.
func (s *Site) StartMember(namespace, address, text string) {
	s.Helper()
	var listener net.Listener
	s.Must(netns.Do(namespace, func() (err error) {
		listener, err = net.Listen("tcp4", address)
		return err
	}))
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) })}
	go func() { _ = server.Serve(listener) }()
	s.Cleanup(func() { _ = server.Close() })
}

// refusal is a status other than 200, and any location.
type refusal string

func (r refusal) Error() string { return string(r) }

// Ask makes a connection of its own. A POST is never tried again by the client, so no failure can hide.
func (s *Site) Ask(url string, timeout time.Duration) (string, error) {
	client := &http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     &http.Transport{DisableKeepAlives: true, DialContext: s.dial, TLSClientConfig: &tls.Config{RootCAs: s.CA.Pool(), ServerName: "a.example"}},
	}
	response, err := client.Post(url, "text/plain", strings.NewReader("who?"))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", refusal(strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", response.Header.Get("Location"))))
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func (s *Site) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	err = netns.Do(s.Client, func() (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

// AwaitAnswer waits for one that begins with member.
func (s *Site) AwaitAnswer(url, member string) {
	s.Helper()
	s.Eventually(url+" to answer from "+member, func() error {
		if body, err := s.Ask(url, 2*time.Second); err != nil || !strings.HasPrefix(body, member) {
			return fmt.Errorf("%q: %w", body, err)
		}
		return nil
	})
}

// UntilServing is for timings. It asks anew at each pace, since a lost first packet would cost a second.
func (s *Site) UntilServing(url string, pace time.Duration) error {
	answered := make(chan struct{}, 1)
	for began := time.Now(); time.Since(began) < Patience; {
		go func() {
			if _, err := s.Ask(url, 500*time.Millisecond); err == nil {
				wait.Nudge(answered)
			}
		}()
		select {
		case <-answered:
			return nil
		case <-time.After(pace):
		}
	}
	return fmt.Errorf("%s does not answer", url)
}

// Reaches waits until a run of requests gets just these answers, sorted and with commas between.
// An answer is a member's text, or a status and any location. A failure is "nobody".
func (s *Site) Reaches(url, want string) {
	s.Helper()
	s.AwaitText("those who answer "+url, want, func() string {
		answers := map[string]bool{}
		for range 12 {
			answer, err := s.Ask(url, 3*time.Second)
			if status, ok := errors.AsType[refusal](err); ok {
				answer = string(status)
			} else if err != nil {
				return "nobody"
			}
			answers[answer] = true
		}
		return strings.Join(slices.Sorted(maps.Keys(answers)), ",")
	})
}

// KeepAsking fails the test if any request does, until it ends or calls stop.
func (s *Site) KeepAsking(url string) (stop func()) {
	s.Helper()
	s.AwaitAnswer(url, "")
	done := make(chan struct{})
	var asking sync.WaitGroup
	asking.Go(func() {
		for n := 1; ; n++ {
			if _, err := s.Ask(url, Patience); err != nil {
				s.Errorf("request %d to %s failed: %v", n, url, err)
				return
			}
			select {
			case <-done:
				s.Logf("all %d requests to %s were answered", n, url)
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(done)
		asking.Wait()
	})
	s.Cleanup(stop)
	return stop
}
