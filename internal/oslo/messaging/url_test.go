package messaging

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/secret"
)

var goodURLs = map[string]string{
	"rabbit://":                          "guest guest localhost:5672, / map[]",
	"kombu://h//":                        "guest guest h:5672, / map[]",
	"rabbit://u:p@h:1/%2F":               "u p h:1, / map[]",
	"rabbit://u:p@a,,b:2//neutron":       "u p a:5672, guest guest b:2, /neutron map[]",
	"rabbit://u:p@[::1],v:q@[::2]:3/n":   "u p [::1]:5672, v q [::2]:3, n map[]",
	"rabbit://u%40x:a@b:c+%2C%zz%@h":     "u@x a@b:c+,%zz% h:5672, / map[]",
	"rabbit://h?ssl=1&a=1&a=2&b=&c=x%2F": "guest guest h:5672, / map[a:1,2 c:x/ ssl:1]",
}

var badURLs = map[string]string{
	"":                                "rabbit://",
	"u:" + key + "@h":                 "rabbit://",
	"amqp://u:" + key + "@h":          "rabbit://",
	"rabbit://u:" + key + "/x@h":      "%2F",
	"rabbit://u:1?" + key + "=@h":     "%3F",
	"rabbit://u:1#" + key + "@h":      "%23",
	"rabbit://u:" + key + ",x@h":      "broker 1: the port",
	"rabbit://h,u:" + key + "@":       "broker 2: the host",
	"rabbit://u:" + key + "@::1":      "brackets",
	"rabbit://u:" + key + "@h:65536":  "the port",
	"rabbit://h/%" + key:              "virtual host",
	"rabbit://h/?ssl=%" + key:         "query",
	"rabbit://h/?" + key + "%0A=true": "query",
}

func TestParseURL(t *testing.T) {
	for text, want := range goodURLs {
		u, err := ParseURL(secret.New(text))
		var got strings.Builder
		for _, b := range u.Brokers {
			fmt.Fprintf(&got, "%s %s %s, ", b.User, b.Password.Reveal(), b.address())
		}
		if fmt.Fprint(&got, u.VHost, " ", u.Options); err != nil || got.String() != want {
			t.Errorf("%s gives %s, %v; want %s", text, &got, err, want)
		}
	}
	for text, want := range badURLs {
		_, err := ParseURL(secret.New(text))
		wantError(t, err, want)
	}
}

func FuzzParseURL(f *testing.F) {
	for _, urls := range []map[string]string{goodURLs, badURLs} {
		for text := range urls {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, err := ParseURL(secret.New(text))
		if err != nil {
			wantError(t, err, "")
			return
		}
		if len(u.Brokers) == 0 || u.VHost == "" {
			t.Fatalf("got %+v", u)
		}
		for _, b := range u.Brokers {
			if b.Host == "" || b.Port < 1 || b.Port > 65535 || b.User == "" {
				t.Fatalf("got %+v", b)
			}
		}
	})
}
