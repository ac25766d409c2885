package file_test

import (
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
	f.Fuzz(func(t *testing.T, text string) {
		// Generated text must not name files to read.
		result, err := load(strings.ReplaceAll(text, "_file", "_fiel"))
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
