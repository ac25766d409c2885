package haproxy_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/plumbline/plumbline/internal/lab/pki"
)

func forwardedHeaders(t *testing.T) {
	forged := http.Header{"X-Forwarded-For": {"192.0.2.1", "192.0.2.2"}, "X_Forwarded_For": {"192.0.2.3"}, "X-Forwarded-Port": {"1"}, "X-Forwarded-Proto": {"https"}}
	for to, from := range map[string]string{vip: "10.1.0.2", "fd00::100": "fd00::2"} {
		got := request{port: 500, to: to, from: from, header: forged}.send(t).Header
		for name, want := range map[string][]string{"X-Forwarded-For": {from}, "X_Forwarded_For": nil, "X-Forwarded-Port": {"500"}, "X-Forwarded-Proto": {"http"}} {
			equal(t, name, got.Values(name), want)
		}
	}
	equal(t, "a header that was not asked for", request{port: 80}.send(t).Header.Values("X-Forwarded-For"), nil)
}

func policies(t *testing.T) {
	const url = "308 https://c.example/a%20b?c=$HOME&d='%5Bsrc%5D'#e"
	for path, want := range map[string]string{
		"/":            "200 a",
		"/pool":        "200 c",
		"/prefix?q=1":  "302 https://b.example/%41/prefix?q=1",
		"/url":         url,
		"/a.jpg":       "403 ", // Octavia's bug 2066165
		"/a.png":       "200 a",
		"/both":        "403 ",
		"/both/public": "200 a",
		"/one":         "403 ",
		// The action decides first, and then the position.
		"/pool/url/a.jpg": "403 ",
		"/pool/url":       url,
		"/url/prefix":     "302 https://b.example/%41/url/prefix",
	} {
		got := request{port: 501, path: path}.send(t)
		equal(t, path, fmt.Sprint(got.status, " ", got.Member, got.header.Get("Location")), want)
	}
}

// ruleCases each have a subject that the rule matches, and one that it does not.
var ruleCases = []struct{ kind, compare, key, value, hit, miss string }{
	{"HOST_NAME", "EQUAL_TO", "", "a.example", "A.Example", "aa.example"},
	{"HOST_NAME", "EQUAL_TO", "", "a.example", "a.example:502", "a.example.org:502"},
	{"HOST_NAME", "EQUAL_TO", "", "a.example:502", "a.example:502", "a.example:503"},
	{"HOST_NAME", "STARTS_WITH", "", "www.", "www.example", "a.www.example"},
	{"HOST_NAME", "ENDS_WITH", "", ".example", "a.example:502", "a.example.org"},
	{"HOST_NAME", "CONTAINS", "", "shop", "a.shop.example", "a.example"},
	{"HOST_NAME", "REGEX", "", `^n\d+\.example$`, "n12.example", "nd.example"},
	{"PATH", "EQUAL_TO", "", "/a", "/a?b", "/A"},
	{"PATH", "STARTS_WITH", "", "/api", "/api/1", "/1/api"},
	{"PATH", "ENDS_WITH", "", "/edit", "/1/edit", "/edit/1"},
	{"PATH", "CONTAINS", "", "-f", "/a-f/", "/?-f"},
	{"PATH", "REGEX", "", `^/(a|b){2}$`, "/ab", "/abc"},
	{"FILE_TYPE", "EQUAL_TO", "", ".jpg", "/a.jpg?b", "/a.jpg/b"},
	{"FILE_TYPE", "REGEX", "", `\.jpe?g$`, "/a.jpeg", "/ajpeg"},
	{"HEADER", "EQUAL_TO", "X-Is", `a' if "$HOME" \ # %[src], é`, `a' if "$HOME" \ # %[src], é`, "a"},
	{"HEADER", "EQUAL_TO", "X-$'#", "b", "a, b", "a b"},
	{"HEADER", "STARTS_WITH", "X-Is", "ab", "abc", "cab"},
	{"HEADER", "ENDS_WITH", "X-Is", "ab", "cab", "abc"},
	{"HEADER", "CONTAINS", "X-Is", "a b", "ca bc", "a"},
	{"HEADER", "REGEX", "X-Is", `^a\s+b$`, "a  b", "asb"},
	{"COOKIE", "EQUAL_TO", "c", "ab", "ab", "abc"},
	{"COOKIE", "STARTS_WITH", "c", "ab", "abc", "cab"},
	{"COOKIE", "ENDS_WITH", "c", "ab", "cab", "abc"},
	{"COOKIE", "CONTAINS", "c", "ab", "cabc", "ba"},
	{"COOKIE", "REGEX", "c", "^[0-9]+$", "12", "12a"},
	{"SSL_CONN_HAS_CERT", "EQUAL_TO", "", "True", "anyone", ""},
	{"SSL_DN_FIELD", "EQUAL_TO", "CN", "a b", "a b", "a"},
	{"SSL_DN_FIELD", "STARTS_WITH", "CN", "ab", "abc", "cab"},
	{"SSL_DN_FIELD", "ENDS_WITH", "CN", "ab", "cab", "abc"},
	{"SSL_DN_FIELD", "CONTAINS", "O", "La", "anyone", ""},
	{"SSL_DN_FIELD", "REGEX", "CN", "^a.c$", "abc", "abbc"},
	// A handshake with any other result fails, so each of these has one side.
	{"SSL_VERIFY_RESULT", "EQUAL_TO", "", "0", "anyone", impossible},
	{"SSL_VERIFY_RESULT", "EQUAL_TO", "", "10", impossible, "anyone"},
}

const impossible = "(impossible)"

// rulePolicies rejects what a case's rule matches, if the header X-Case has its number.
func rulePolicies(t *testing.T) string {
	var all []any
	for i, c := range ruleCases {
		rule := map[string]string{"type": c.kind, "compare_type": c.compare, "value": c.value}
		if c.key != "" {
			rule["key"] = c.key
		}
		guard := map[string]string{"type": "HEADER", "compare_type": "EQUAL_TO", "key": "X-Case", "value": fmt.Sprint(i)}
		all = append(all, map[string]any{"action": "REJECT", "rules": []any{guard, rule}})
	}
	text, err := json.Marshal(all)
	must(t, err)
	return string(text)
}

func (c clients) rules(t *testing.T) {
	for i, rule := range ruleCases {
		for subject, want := range map[string]int{rule.hit: 403, rule.miss: 200} {
			if subject == impossible {
				continue
			}
			var shown []pki.Identity
			r := request{port: 502, header: http.Header{"X-Case": {fmt.Sprint(i)}}}
			switch rule.kind {
			case "HOST_NAME":
				r.header.Set("Host", subject)
			case "PATH", "FILE_TYPE":
				r.path = subject
			case "HEADER":
				r.header.Set(rule.key, subject)
			case "COOKIE":
				r.header.Set("Cookie", "other="+rule.hit+"; "+rule.key+"="+subject)
			default:
				if subject != "" {
					shown = append(shown, c.ca.Issue(subject))
				}
			}
			r.tls = c.config("a.example", shown...)
			equal(t, fmt.Sprintf("%s %s %q against %q", rule.kind, rule.compare, rule.value, subject), r.send(t).status, want)
		}
	}
}
