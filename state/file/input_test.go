package file_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/plumbline/plumbline/state/file"
)

func TestDirectoryIsMergedAsAConfigMapIs(t *testing.T) {
	directory := writeFiles(t, map[string]string{
		"..2026/a.yaml":  connection("ikepolicy: old", "psk", "psk_file: k.psk"),
		"..2026/k.psk":   "abc\n",
		"policies.yml":   top("ikepolicies: {old: {ike_version: v1}}"),
		"z.yaml":         top("vpns: {0: {namespace: host}}"),
		".hidden.yaml":   "{",
		"a.yaml~":        "{",
		"deeper/b.yaml":  "{",
		"folder.yaml/.x": "",
	})
	t.Chdir(directory)
	must(t, os.Symlink("..2026", "..data"))
	must(t, os.Symlink("..data/a.yaml", "a.yaml"))
	must(t, os.Symlink("..data/k.psk", "k.psk"))
	t.Chdir(filepath.Dir(directory))
	name := filepath.Base(directory)

	result, err := file.Load(name, file.Options{})
	must(t, err)
	if d := diff([]string{"vpn/0", "vpn/a"}, scopesOf(result.Intent)); d != "" {
		t.Fatal(d)
	}
	if c := result.Intent.VPNs[1].Connections[0]; c.IKE.Version != 1 || c.PSK.Reveal() != "abc" {
		t.Errorf("got %+v", c)
	}
	if d := diff([]string{name, name + "/a.yaml", name + "/k.psk", name + "/policies.yml", name + "/z.yaml"}, result.Inputs); d != "" {
		t.Error(d)
	}
}

func TestDirectoryFaults(t *testing.T) {
	const ovs = "ovn: {ovs: 'unix:/db.sock'}"
	for want, files := range map[string]map[string]string{
		"holds no *.yaml or *.yml file":                                        {"notes.txt": ""},
		"./b.yaml:1:1: the file is empty":                                      {"a.yaml": connection("ikepolicy: from-b"), "b.yaml": ""},
		"nothing but a version":                                                {"a.yaml": connection(), "b.yaml": top("")},
		`./b.yaml:2:8: vpns.a: "a" is defined twice: here and at ./a.yaml:3:3`: {"a.yaml": connection(), "b.yaml": vpn("namespace: host")},
		`"ovs" is defined twice`:                                               {"a.yaml": connection() + ovs, "b.yaml": top(ovs)},
	} {
		t.Run(want, func(t *testing.T) {
			t.Chdir(writeFiles(t, files))
			result, err := file.Load(".", file.Options{})
			wantOneFault(t, err, want)
			if scopes := scopesOf(result.Intent); len(scopes) > 0 {
				t.Errorf("the intent holds %v", scopes)
			}
		})
	}
}

func TestFIFOInADirectoryIsRefused(t *testing.T) {
	directory := writeFiles(t, map[string]string{"a.yaml": connection()})
	must(t, syscall.Mkfifo(filepath.Join(directory, "b.yaml"), 0o600))
	_, err := file.Load(directory, file.Options{})
	wantOneFault(t, err, "b.yaml: not a regular file")
}

func TestPipeTakesPathsFromTheWorkingDirectory(t *testing.T) {
	t.Chdir(writeFiles(t, map[string]string{"k.psk": "abc"}))
	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	_, err = writer.WriteString(connection("psk", "psk_file: k.psk"))
	must(t, err)
	must(t, writer.Close())

	result, err := file.Load(fmt.Sprintf("/dev/fd/%d", reader.Fd()), file.Options{})
	must(t, err)
	if keyOf(result) != "abc" {
		t.Errorf("the key is %q", keyOf(result))
	}
}

func TestSocketPathIsRelativeToItsFile(t *testing.T) {
	directory := writeFiles(t, map[string]string{"a.yaml": top("vpns: {}\novn: {ovs: 'unix:db.sock'}")})
	result, err := file.Load(directory, file.Options{})
	must(t, err)
	if want := "unix:" + filepath.Join(directory, "db.sock"); result.Intent.OVS != want {
		t.Errorf("got %s, want %s", result.Intent.OVS, want)
	}
}

func TestMissingFileIsStillAnInput(t *testing.T) {
	result, err := file.Load("testdata/absent.yaml", file.Options{})
	wantOneFault(t, err, "testdata/absent.yaml: no such file or directory")
	if d := diff([]string{"testdata/absent.yaml"}, result.Inputs); d != "" {
		t.Error(d)
	}
}

func TestHugeFileIsRefused(t *testing.T) {
	path := filepath.Join(writeFiles(t, map[string]string{"huge.yaml": top("vpns: {}")}), "huge.yaml")
	must(t, os.Truncate(path, 1<<30))
	_, err := file.Load(path, file.Options{})
	wantOneFault(t, err, "larger than 8 MiB")
}

func gateways(count int) string {
	var text strings.Builder
	text.WriteString(top("ikepolicies: {p: {pfs: group19}}\nvpns:"))
	for index := range count {
		fmt.Fprintf(&text, `  gw-%[1]d:
    external: {bridge: wan, addresses: [198.18.%[2]d.%[3]d/15]}
    internal: {bridge: lan-%[1]d, addresses: [10.%[2]d.%[3]d.1/24]}
    connections:
      out:
        peer_address: 198.19.%[2]d.%[3]d
        psk: key-number-%[1]d
        local_cidrs: [10.%[2]d.%[3]d.0/24]
        peer_cidrs: [172.16.0.0/12]
        ikepolicy: p
`, index, index/250, index%250+1)
	}
	return text.String()
}

func TestTenThousandGatewaysFit(t *testing.T) {
	result, err := load(gateways(10000))
	must(t, err)
	if count := len(result.Intent.VPNs); count != 10000 {
		t.Errorf("got %d gateways", count)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			text := gateways(count)
			b.ReportAllocs()
			for b.Loop() {
				_, err := load(text)
				must(b, err)
			}
		})
	}
}
