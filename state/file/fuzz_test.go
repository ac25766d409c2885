package file_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func FuzzLoad(f *testing.F) {
	for _, path := range validFiles(f) {
		f.Add(strings.ReplaceAll(readText(f, path), "psk_file", "psk"))
	}
	for _, c := range misshapen() {
		f.Add(c.text)
	}
	f.Add(regexp.MustCompile(`(?m)^.*(_container|client_authentication|protocol: TERMINATED).*\n`).ReplaceAllString(readText(f, "testdata/loadbalancers.yaml"), ""))
	f.Add(pair("bridge: lan, base_addresses: [10.1.0.2, 10.1.0.3], mac: [a, b]", "member_ports: {p: {macvlan: eth0}}"))
	f.Add(l7rule("type: PATH, compare_type: REGEX, value: a"))
	f.Fuzz(func(t *testing.T, text string) {
		// Generated text must not name files to read.
		result, err := load(strings.NewReplacer("_file", "_fiel", "container", "vessel").Replace(text))
		if violations := result.Intent.Validate(); len(violations) > 0 {
			t.Errorf("the intent breaks rules: %v", violations)
		}
		for _, scope := range scopesOf(result.Intent) {
			if slices.Contains(result.Invalid, scope) {
				t.Errorf("%s is both valid and invalid", scope)
			}
		}
		if err == nil {
			if len(result.Invalid) > 0 || result.Intent.OVS == "" {
				t.Errorf("no fault explains %+v", result)
			}
			return
		}
		for _, fault := range faultsOf(t, err) {
			if fault.Line < 1 || fault.Column < 1 || strings.ContainsAny(fault.Error(), "\r\n") {
				t.Errorf("%q is not one line with a place", fault.Error())
			}
		}
	})
}
