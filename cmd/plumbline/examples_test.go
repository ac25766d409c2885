package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func exampleFiles(t *testing.T) []string {
	t.Helper()
	files, err := filepath.Glob("../../examples/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	return files
}

func TestExamplesAreValid(t *testing.T) {
	for _, file := range exampleFiles(t) {
		out, err := exec.Command(lab.Binary(t), "validate", "-f", file).CombinedOutput()
		if err != nil || !strings.HasPrefix(string(out), "Valid: ") {
			t.Errorf("%s must be valid without a warning: %v\n%s", file, err, out)
		}
	}
}

func TestValidateNamesEachService(t *testing.T) {
	for example, want := range map[string]string{"this-host": "1 VPN", "loadbalancer": "1 load balancer", "metadata": "metadata", "api": "subnet"} {
		out, err := exec.Command(lab.Binary(t), "validate", "-f", "../../examples/"+example+".yaml").Output()
		if err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v: %q lacks %q", example, err, out, want)
		}
	}
}

// TestExamples fails for an example that has no script of its name.
func TestExamples(t *testing.T) {
	lab.Need(t, "busybox", "swanctl")
	var names []string
	for _, file := range exampleFiles(t) {
		names = append(names, strings.TrimSuffix(filepath.Base(file), ".yaml"))
	}
	lab.Scripts(t, "testdata/examples", names...)
}
