package file_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/state/file"
)

func keyOf(result file.Result) string { return result.Intent.VPNs[0].Connections[0].PSK.Reveal() }

func TestKeysArriveByteForByte(t *testing.T) {
	written := map[string]string{
		`'!abc'`: "!abc", `"a #b"`: "a #b", `' it''s '`: " it's ", "!!str 007": "007", "|-\n          abc": "abc",
		"\n          abc": "abc", "&k abc\n        description: *k": "abc", "'abc' #note": "abc",
	}
	for _, key := range []string{"007", "1e3", "1.10", "0x1F", "0sQUJD", "true", "no", "2024-01-01", "pässwörd", "test{123}", `a"b`, "a#b", "a  b", "a,b", "<<"} {
		written[key] = key
	}
	for text, want := range written {
		result, err := load(connection("psk: " + text))
		if err != nil || len(result.Warnings) > 0 {
			t.Errorf("%q: %v %v", text, err, result.Warnings)
		} else if keyOf(result) != want {
			t.Errorf("%q arrived as %q", text, keyOf(result))
		}
	}
}

func TestKeysThatYAMLWouldChangeAreRefused(t *testing.T) {
	for _, text := range []string{
		"!abc", "!abc def", "! abc", "!!binary YWJj", "&abc", "&abc def", "&abc ! def", "*abc", "null", "~", "#abc", "a #b",
		"a\n          b", "|\n          abc", "{abc}", "[abc]", "a: b", "@abc", "%abc", `"abc`, ">", "|abc",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := load(connection("psk: " + text))
			wantOneFault(t, err, "put the value in single quotes")
			_, err = load("version: 1\novn: {northbound: \"unix:/nb\", southbound: \"unix:/sb\"}\nmetadata:\n  nova:\n    url: http://127.0.0.1:8775\n    shared_secret: " + text + "\n")
			wantOneFault(t, err, "put the value in single quotes")
		})
	}
}

func TestDoubtfulKeysEarnAWarning(t *testing.T) {
	for text, want := range map[string]string{"abc  # from the ticket": "abc", "a\u00a0b": "a\u00a0b"} {
		result, err := load(connection("psk: " + text))
		must(t, err)
		if keyOf(result) != want || len(result.Warnings) != 1 {
			t.Errorf("%q gave key %q and warnings %v", text, keyOf(result), result.Warnings)
		}
	}
}

func TestFaultsNeverShowASecret(t *testing.T) {
	flow := func(fields string) string { return vpn("namespace: host, connections: {c: {" + fields + "}}") }
	for _, text := range []string{
		"hunter2\n",
		connection("psk: *hunter2"),
		connection("psk: !hunter2"),
		connection("psk: &hunter2"),
		connection("psk: [hunter2]"),
		connection("psk: {hunter2: 1, hunter2: 2}"),
		connection("psk: hunter2: x"),
		connection("psk: a #hunter2"),
		connection("psk", "pks: hunter2"),
		connection("psk", "password: hunter2"),
		connection("psk", "psk hunter2: x"),
		connection("psk:", "hunter2:"),
		connection("psk: &k hunter2", "mtu: *k", "ikepolicy: *k", "peer_cidrs: *k"),
		connection("peer_address: 192.0.2.2\n          psk:hunter2"),
		connection("dpd:\n          psk:hunter2"),
		connection("psk") + "      psk: hunter2\n",
		connection("psk") + "    psk: hunter2\n",
		flow("psk:hunter2"),
		flow("psk=hunter2"),
		flow("psk, hunter2"),
		flow("psk: a,hunter2"),
		flow("psk: a, hunter2: hunter2"),
		vpn("namespace: host, connections: {psk: a,hunter2}"),
		namespace("files: {f: hunter2}"),
		namespace("files: {content: hunter2}"),
		namespace("files: {f: {content: a, hunter2}}"),
		namespace("files: {f: {content:hunter2}}"),
		namespace("files: {f: {contents: hunter2}}"),
	} {
		result, err := load(text)
		if shown := fmt.Sprintf("%+v %v", faultsOf(t, err), result.Warnings); strings.Contains(shown, "hunter2") {
			t.Errorf("%s\ngave:\n%v", text, err)
		}
	}
}

func loadWithKeyFile(t *testing.T, options file.Options, prepare func(path string) error) (file.Result, error) {
	t.Helper()
	directory := writeFiles(t, map[string]string{"site.yaml": connection("psk", "psk_file: k.psk")})
	keyPath := filepath.Join(directory, "k.psk")
	must(t, prepare(keyPath))
	result, err := file.Load(filepath.Join(directory, "site.yaml"), options)
	if !slices.Contains(result.Inputs, keyPath) {
		t.Errorf("inputs %v lack the key file", result.Inputs)
	}
	return result, err
}

func holding(content string, mode os.FileMode) func(string) error {
	return func(path string) error { return os.WriteFile(path, []byte(content), mode) }
}

func TestKeyFilesLoseOneLineEnd(t *testing.T) {
	longest := strings.Repeat("k", 4096)
	for _, c := range []struct {
		content, want string
		warnings      int
	}{
		{"abc", "abc", 0},
		{"abc\n", "abc", 0},
		{"abc\r\n", "abc", 0},
		{"\x00\xff", "\x00\xff", 0},
		{longest + "\r\n", longest, 0},
		{"abc\n\n", "abc\n", 1},
		{"\ufeffabc", "\ufeffabc", 1},
		{"\xff\xfea\x00", "\xff\xfea\x00", 1},
		{"\xfe\xff\x00a", "\xfe\xff\x00a", 1},
		{"a\u00a0b\n", "a\u00a0b", 1},
		{"abc\u200b\n", "abc\u200b", 1},
		{"\xff\u00a0", "\xff\u00a0", 0},
	} {
		result, err := loadWithKeyFile(t, file.Options{}, holding(c.content, 0o600))
		must(t, err)
		if keyOf(result) != c.want || len(result.Warnings) != c.warnings {
			t.Errorf("%q arrived as %q, with warnings %v", c.content, keyOf(result), result.Warnings)
		}
	}
}

func TestUnusableKeyFiles(t *testing.T) {
	for want, prepare := range map[string]func(string) error{
		"no such file":                func(string) error { return nil },
		"psk_file: the key is empty":  holding("\n", 0o600),
		"psk_file: the key is longer": holding(strings.Repeat("k", 4096)+"\r\nk", 0o600),
		"not a regular file":          func(path string) error { return syscall.Mkfifo(path, 0o600) },
	} {
		t.Run(want, func(t *testing.T) {
			_, err := loadWithKeyFile(t, file.Options{SkipUnreadableKeys: true}, prepare)
			wantOneFault(t, err, want)
		})
	}
}

// obeyPermissions drops the capabilities of the test's thread, which ends with
// the test, so that root too is refused a file of mode 0.
func obeyPermissions(t *testing.T) {
	t.Helper()
	runtime.LockOSThread()
	var none [2]unix.CapUserData
	must(t, unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
}

func TestForbiddenKeyFileIsAWarningOnRequest(t *testing.T) {
	obeyPermissions(t)
	_, err := loadWithKeyFile(t, file.Options{}, holding("abc", 0))
	wantOneFault(t, err, "permission denied")

	result, err := loadWithKeyFile(t, file.Options{SkipUnreadableKeys: true}, holding("abc", 0))
	must(t, err)
	if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0].Message, "permission denied") || len(result.Intent.VPNs) != 1 {
		t.Errorf("got %+v", result)
	}
}
