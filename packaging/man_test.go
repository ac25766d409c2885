package packaging_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestManPagesCoverEveryCommandAndTheFile(t *testing.T) {
	dir := t.TempDir()
	help := sh(t, `CGO_ENABLED=0 go build -buildvcs=false -tags man -o "$1" ../cmd/plumbline; "$1/plumbline" man ../docs/file.md "$1"; "$1/plumbline" --help`, dir)
	page := func(name string) string { return sh(t, `cat "$1"/man?/"$2"`, dir, name) }

	_, commands, _ := strings.Cut(help, "Available Commands:")
	expectIn(t, commands, "reconcile")
	for _, command := range regexp.MustCompile(`(?m)^  ([a-z]+) `).FindAllStringSubmatch(commands, -1) {
		if name := command[1]; name != "help" {
			expectIn(t, page("plumbline-"+name+".8"), ".SH SYNOPSIS", "plumbline "+name)
		}
	}
	expectIn(t, page("plumbline-run.8"), `*\&.yaml and *\&.yml`) // Not taken for emphasis.
	expectIn(t, page("plumbline.yaml.5"), ".SH CONNECTIONS", ".TP\n\\fBpeer_address\\fR")
}
