package packaging_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestAlertsUseMetricsThatExist(t *testing.T) {
	source := sh(t, "cat ../internal/agent/{metrics,loadbalancers}.go ../state/cluster/journal.go")
	names := regexp.MustCompile(`plumbline_\w+`).FindAllString(sh(t, "cat prometheus/alerts.yaml"), -1)
	if len(names) == 0 {
		t.Fatal("the rules name no metric")
	}
	family := regexp.MustCompile(`^plumbline_(connection|loadbalancer)_`)
	for _, name := range names {
		suffix := family.ReplaceAllString(name, "")
		if !strings.Contains(source, `"`+name+`"`) && !strings.Contains(source, `add("`+suffix+`"`) {
			t.Errorf("the agent has no metric %s", name)
		}
	}
}
