package promises

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/plumbline/plumbline/internal/lab"
)

const metricsAddress = "127.0.0.1:9100"

// A later release must find its own marks where this one has put them.
func TestAConvergedHost(t *testing.T) {
	if !lab.Isolate(t, "ovn-nbctl", "haproxy", "keepalived", "nft") {
		return
	}
	surround(t)
	start(t, "run", "-f", "testdata/host.yaml", "--metrics", metricsAddress)
	lab.Eventually(t, "the host to converge", func() error {
		return exec.Command(lab.Binary(t), "reconcile", "-f", "testdata/host.yaml", "--dry-run").Run()
	})
	list("marks").holds(t, func() []string {
		marks := lines(lab.Sh(t, "sh testdata/marks.sh"))
		return slices.DeleteFunc(append(marks, stampFields(t)...), unportable.MatchString)
	})
	list("metrics").holds(t, func() []string { return metrics(t) })
	list("status").holds(t, func() []string {
		fields := fieldsOf("", []byte(lab.Sh(t, lab.Binary(t)+" status --instance default -o json")))
		// The OVN provider gives reasons until its first checks have run.
		return slices.DeleteFunc(fields, regexp.MustCompile(`rows.*reason`).MatchString)
	})
	list("reports").holds(t, func() []string {
		// Without root, doctor has a fault and a remedy to report on any machine.
		return append(fieldsOf("doctor ", []byte(lab.Sh(t, "unshare --user "+lab.Binary(t)+" doctor -o json 2>/dev/null || true"))),
			fieldsOf("metadata list ", []byte(lab.Sh(t, lab.Binary(t)+" metadata list -f testdata/host.yaml -o json 2>/dev/null")))...)
	})
}

// start runs the program until the test ends.
func start(t *testing.T, args ...string) {
	t.Helper()
	daemon := exec.Command(lab.Binary(t), args...)
	daemon.Stderr = t.Output()
	must(t, daemon.Start())
	t.Cleanup(func() {
		must(t, daemon.Process.Signal(syscall.SIGTERM))
		must(t, daemon.Wait())
	})
}

// stampFields lists the fields of the files that one run leaves for the next.
func stampFields(t *testing.T) (fields []string) {
	t.Helper()
	for _, pattern := range []string{
		"/run/plumbline/default/cluster", "/run/plumbline/default/networks", "/var/lib/plumbline/default/ovn/*",
		"/run/plumbline/default/scopes/*/ovsdb", "/run/plumbline/default/scopes/*/processes/*",
		"/run/plumbline/default/scopes/*/connections/*", "/run/plumbline/default/scopes/*/files/accepted.json",
	} {
		paths, err := filepath.Glob(pattern)
		must(t, err)
		for _, path := range paths {
			if stamp, err := os.ReadFile(path); err == nil { // A temporary file may have gone.
				fields = append(fields, fieldsOf("stamp: "+pattern+" ", stamp)...)
			}
		}
	}
	return fields
}

// metrics lists the name, the labels and the type of each of ours.
func metrics(t *testing.T) (offered []string) {
	t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(get(t, "http://"+metricsAddress+"/metrics")))
	must(t, err)
	for name, family := range families {
		var labels []string
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, label.GetName())
		}
		if strings.HasPrefix(name, "plumbline_") {
			offered = append(offered, name+"{"+strings.Join(labels, ",")+"} "+strings.ToLower(family.GetType().String()))
		}
	}
	return offered
}

// get waits until a URL answers.
func get(t *testing.T, url string) string {
	t.Helper()
	var body []byte
	lab.Eventually(t, url, func() error {
		reply, err := http.Get(url)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if body, err = io.ReadAll(reply.Body); err == nil && reply.StatusCode != http.StatusOK {
			err = fmt.Errorf("%s: %s", reply.Status, body)
		}
		return err
	})
	return string(body)
}
