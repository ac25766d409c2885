package file_test

import (
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/go-multierror"

	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

func load(text string) (file.Result, error) {
	return file.Load("-", file.Options{Stdin: strings.NewReader(text)})
}

func mustLoad(t *testing.T, text string) model.Intent {
	t.Helper()
	result, err := load(text)
	if err != nil {
		t.Fatalf("%s\nwas refused:\n%v", text, err)
	}
	return result.Intent
}

func faultsOf(t *testing.T, err error) []file.Fault {
	t.Helper()
	joined, ok := errors.AsType[*multierror.Error](err)
	if !ok {
		t.Fatalf("got error %v, want faults", err)
	}
	faults := make([]file.Fault, len(joined.Errors))
	for index, member := range joined.Errors {
		if !errors.As(member, &faults[index]) {
			t.Fatalf("%v is not a Fault", member)
		}
	}
	return faults
}

// wantOneFault checks that one mistake is one fault, with no echoes.
func wantOneFault(t *testing.T, err error, fragment string) {
	t.Helper()
	if faults := faultsOf(t, err); len(faults) != 1 || !strings.Contains(faults[0].Error(), fragment) {
		t.Errorf("got:\n%v\nwant one fault with: %s", err, fragment)
	}
}

// refusal is a file with one mistake, and a part of the fault that it earns.
type refusal struct{ text, want string }

func wantRefusals(t *testing.T, refusals []refusal) {
	t.Helper()
	for _, c := range refusals {
		t.Run(c.want, func(t *testing.T) {
			_, err := load(c.text)
			wantOneFault(t, err, c.want)
		})
	}
}

func diff(want, got any) string {
	return cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{}, netip.Prefix{}), cmpopts.EquateEmpty())
}

func top(text string) string { return "version: 1\n" + text + "\n" }

func namespace(fields string) string { return top("namespaces: {n: {" + fields + "}}") }

func port(fields string) string { return namespace("ports: {eth0: {bridge: br, " + fields + "}}") }

func routes(list string) string {
	return namespace("ports: {eth0: {bridge: br, addresses: [10.1.0.1/24, 'fd00::1/64']}}, routes: [" + list + "]")
}

func rule(text string) string { return namespace("iptables: {filter: {INPUT: [" + text + "]}}") }

func vpn(fields string) string { return top("vpns: {a: {" + fields + "}}") }

// connection is a file with one valid connection, c, in which the given lines
// replace or join the usual ones. A bare key takes its line out.
func connection(lines ...string) string {
	return top("vpns:\n  a:\n    external: {bridge: wan, addresses: 192.0.2.1/24}\n    connections:") + sibling("c", lines...)
}

// sibling is a further connection, to append to the text of connection.
func sibling(name string, lines ...string) string {
	all := []string{"peer_address: 192.0.2.2", "psk: 'key'", "local_cidrs: 10.1.0.0/24", "peer_cidrs: 10.2.0.0/24"}
	for _, line := range lines {
		key, _, hasValue := strings.Cut(line, ":")
		kept := slices.DeleteFunc(slices.Clone(all), func(old string) bool { return strings.HasPrefix(old, key+":") })
		if hasValue || len(kept) == len(all) {
			kept = append(kept, line)
		}
		all = kept
	}
	return "      " + name + ":\n        " + strings.Join(all, "\n        ") + "\n"
}

// writeFiles returns a new directory that holds the files.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	directory := t.TempDir()
	for name, content := range files {
		path := filepath.Join(directory, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
	return directory
}

func readText(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
