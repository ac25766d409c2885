//go:build acceptance

package packaging_test

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

const module = "github.com/plumbline/plumbline"

func TestAcceptanceAlertRules(t *testing.T) {
	lab.Need(t, "promtool")
	expectIn(t, sh(t, "promtool check rules prometheus/alerts.yaml"), "SUCCESS")
	expectIn(t, sh(t, "promtool test rules prometheus/alerts_test.yaml"), "SUCCESS")
}

func TestAcceptanceCheckoutBuildKnowsItsVersion(t *testing.T) {
	want := sh(t, "./version") // First, since a commit may be made while the build runs.
	got := sh(t, `VERSION= GOFLAGS=-buildvcs=false ./build-binary "$1/plumbline"; "$1/plumbline" version`, t.TempDir())
	expectIn(t, got, "plumbline "+want+" go")
}

func TestAcceptanceGoInstall(t *testing.T) {
	const version = "v0.3.1"
	proxy, bin := t.TempDir(), t.TempDir()
	publish(t, filepath.Join(proxy, module, "@v"), version)

	// The module cache serves the dependencies, and a scratch one keeps the made-up release out of it.
	sh(t, `cd /; PATH=$(go env GOROOT)/bin:$PATH
		GOPROXY=file://$1,file://$(go env GOMODCACHE)/cache/download GOSUMDB=off GOMODCACHE=$2 GOBIN=$3 \
		GOFLAGS='-modcacherw -trimpath' CGO_ENABLED=0 go install "$4"`, proxy, t.TempDir(), bin, module+"/cmd/plumbline@"+version)
	expectIn(t, sh(t, `"$1/plumbline" version`, bin), "plumbline "+version+" go")
	sh(t, `"$1/plumbline" validate -f ../examples/two-sites.yaml`, bin)
}

// publish writes the checkout into a module proxy's directory, as one release.
func publish(t *testing.T, dir, version string) {
	t.Helper()
	sh(t, `mkdir -p "$1"; cp ../go.mod "$1/$2.mod"; cd "$1"; echo "$2" >list; echo "{\"Version\":\"$2\"}" >"$2.info"`, dir, version)
	file, err := os.Create(filepath.Join(dir, version+".zip"))
	must(t, err)
	defer file.Close()

	archive := zip.NewWriter(file)
	names := sh(t, `cd ..; find . \( -name .git -o -path ./bin -o -path ./dist \) -prune -o -type f -printf '%P\n'`)
	for name := range strings.SplitSeq(names, "\n") {
		content, err := os.ReadFile(filepath.Join("..", name))
		must(t, err)
		entry, err := archive.Create(module + "@" + version + "/" + name)
		must(t, err)
		_, err = entry.Write(content)
		must(t, err)
	}
	must(t, archive.Close())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
