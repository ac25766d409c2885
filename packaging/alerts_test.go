package packaging_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestAlertsUseMetricsThatExist(t *testing.T) {
	source := sh(t, `grep -rh --include='*.go' --exclude='*_test.go' '"plumbline_' ../internal/agent ../state`)
	names := regexp.MustCompile(`plumbline_\w+`).FindAllString(sh(t, "cat prometheus/alerts.yaml"), -1)
	if len(names) == 0 {
		t.Fatal("the rules name no metric")
	}
	for _, name := range names {
		if !strings.Contains(source, `"`+name+`"`) {
			t.Errorf("the agent has no metric %s", name)
		}
	}
}
