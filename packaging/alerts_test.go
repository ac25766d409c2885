package packaging_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestAlertsUseMetricsThatExist(t *testing.T) {
	source := sh(t, "cat ../internal/agent/metrics.go ../state/cluster/journal.go")
	names := regexp.MustCompile(`plumbline_\w+`).FindAllString(sh(t, "cat prometheus/alerts.yaml"), -1)
	if len(names) == 0 {
		t.Fatal("the rules name no metric")
	}
	for _, name := range names {
		suffix, ofConnection := strings.CutPrefix(name, "plumbline_connection_")
		if !strings.Contains(source, `"`+name+`"`) && (!ofConnection || !strings.Contains(source, `add("`+suffix+`"`)) {
			t.Errorf("the agent has no metric %s", name)
		}
	}
}
