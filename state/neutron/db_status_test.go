package neutron

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/state/model"
)

// settled lists what is no longer PENDING_CREATE, services first.
func (l dumpLab) settled() string {
	const rows = "SELECT name, status FROM %s WHERE status <> 'PENDING_CREATE' ORDER BY name;"
	return strings.Join(strings.Fields(l.sql(rows+rows, "vpnservices", "ipsec_site_connections")), " ")
}

func dbWritesStatus(t *testing.T, l dumpLab) {
	d, svc := l.open(writerURL), l.id("vpnservices", "subnet-mode")
	plain, names, legacy := l.id("ipsec_site_connections", "plain"), l.id("ipsec_site_connections", "names"), l.id("ipsec_site_connections", "legacy")
	l.sql("UPDATE ipsec_site_connections SET status = 'PENDING_UPDATE' WHERE name = 'legacy'")
	for _, step := range []struct {
		rule   string
		report serviceReport
		want   string
	}{
		{
			"pending gives way only to the flag, for each row by itself",
			serviceReport{svc, report{model.Active, false}, map[string]report{plain: {model.Active, true}, names: {model.Down, false}, legacy: {model.Down, false}}},
			"legacy PENDING_UPDATE plain ACTIVE",
		},
		{
			"an unknown connection is skipped, and an omitted one kept",
			serviceReport{svc, report{model.Active, true}, map[string]report{"' OR ''='": {model.Down, true}, legacy: {model.Down, true}}},
			"subnet-mode ACTIVE legacy DOWN plain ACTIVE",
		},
		{
			"an unknown service is skipped with its connections",
			serviceReport{"gone", report{model.Down, true}, map[string]report{plain: {model.Down, true}}},
			"subnet-mode ACTIVE legacy DOWN plain ACTIVE",
		},
		{
			"a settled status needs no flag",
			serviceReport{svc, report{model.Down, false}, map[string]report{plain: {model.Down, false}}},
			"subnet-mode DOWN legacy DOWN plain DOWN",
		},
	} {
		if err := d.updateStatus(t.Context(), []serviceReport{step.report}); err != nil || l.settled() != step.want {
			t.Errorf("%s: %v\ngot  %s\nwant %s", step.rule, err, l.settled(), step.want)
		}
	}
}

func dbWritesAllOrNothing(t *testing.T, l dumpLab) {
	l.sql("REVOKE UPDATE (status) ON ipsec_site_connections FROM writer")
	reports := []serviceReport{{
		l.id("vpnservices", "single"),
		report{model.Active, true},
		map[string]report{l.id("ipsec_site_connections", "single"): {model.Active, true}},
	}}
	for _, url := range []string{readerURL, writerURL} {
		err := l.open(url).updateStatus(t.Context(), reports)
		if !strings.Contains(fmt.Sprint(err), "needs the grant UPDATE (status)") || l.settled() != "" {
			t.Errorf("%s: %v, and wrote %q", url, err, l.settled())
		}
	}
}
