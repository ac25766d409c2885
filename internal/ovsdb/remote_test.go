package ovsdb

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestEndpointsAreChecked(t *testing.T) {
	files := TLS{"cert", "key", "ca"}
	for _, bad := range []string{
		"", "unix:", "unix:db.sock", "unix://db.sock", "unix:/a\nb", "/run/db.sock", "tcp:", "tcp:db", "tcp::6642", "tcp:db:0", "tcp:db:65536",
		"tcp:::1:6642", "ssl:db", "pssl:6642", "tcp:a:1,", "tcp:a:1 tcp:b:1", strings.Repeat("tcp:a:1,", MaxEndpoints) + "tcp:a:1",
	} {
		if _, err := (Remote{Endpoints: bad, TLS: files}).endpoints(); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
	for _, good := range []string{"unix:/run/a b.sock", "tcp:db:6642", "ssl:[2001:db8::1]:6642, ssl:192.0.2.1:6642"} {
		if _, err := (Remote{Endpoints: good, TLS: files}).endpoints(); err != nil {
			t.Error(err)
		}
	}
	if _, err := New(Remote{Endpoints: "tcp:a:1,ssl:b:1", TLS: TLS{Certificate: "cert", Key: "key"}}, Database{}, nil); err == nil {
		t.Error("ssl: was accepted without a CA")
	}
}

func TestTLSTrustsTheCAAloneAndRereadsItsFiles(t *testing.T) {
	inLab(t, func() {
		lab.Need(t, "openssl")
		// The server's certificate names no address, and comes by way of an intermediate.
		lab.Sh(t, `cd /run
			issue() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=$1 -keyout $1.key -out $1.pem ${2:+-CA $2.pem -CAkey $2.key}; }
			issue ca; issue middle ca; issue server middle; issue client ca; issue other; issue stranger other
			cat middle.pem ca.pem >chain.pem
			ovsdb-tool create a.db`)
		serve(t, "a", "a.db --remote=pssl:6640:[::1] -p server.key -c server.pem -C chain.pem")
		c := connect(t, Remote{Endpoints: "ssl:[::1]:6640", TLS: TLS{"/run/own.pem", "/run/own.key", "/run/trusted.pem"}}, nil)
		for _, step := range []struct{ change, failure string }{
			{"", "/run/own.pem"},
			{"cp client.pem own.pem; cp stranger.key own.key", "does not match"},
			{"cp client.key own.key", "/run/trusted.pem"},
			{"echo text >trusted.pem", "holds no PEM certificate"},
			{"cp other.pem trusted.pem", "unknown authority"},
			{"cp ca.pem trusted.pem; cp stranger.pem own.pem; cp stranger.key own.key", "does not trust"},
		} {
			lab.Sh(t, "cd /run; "+step.change)
			if err := c.Transact(t.Context()); err == nil || !strings.Contains(err.Error(), step.failure) || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("after %q the error is %v, want %q in it", step.change, err, step.failure)
			}
		}
		lab.Sh(t, "cd /run; cp client.pem own.pem; cp client.key own.key")
		count(t, c)
	})
}
