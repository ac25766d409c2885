package api

import (
	"fmt"
	"strings"
	"testing"
)

func TestLists(t *testing.T) {
	w := newWorld(t)
	w.plant()
	w.apply(202, `PUT pools/$static/members {"members": [
		{"name": "a", "address": "10.2.0.1", "protocol_port": 80, "weight": 10, "tags": ["x", "y"]},
		{"name": "b", "address": "10.2.0.2", "protocol_port": 80, "weight": 9, "tags": ["x"], "admin_state_up": false},
		{"name": "c", "address": "fd00::3", "protocol_port": 81, "weight": 9, "tags": ["y"], "monitor_port": 1},
		{"name": "d", "address": "10.2.0.4", "protocol_port": 80, "weight": 0}]}`)
	const members = "GET pools/$static/members?"
	for query, want := range map[string]string{
		"name=b": "[b]", "name=b&name=d": "[b,d]", "name=B": "[]", "weight=9": "[b,c]", "weight=9&protocol_port=80": "[b]", "weight=0": "[d]",
		"address=FD00:0::3": "[c]", "monitor_port=1": "[c]", "pool_id=$pool": "[]", "loadbalancer_id=$lb&operating_status=NO_MONITOR": "[a,b,c,d]",
		"tags=x,y": "[a]", "tags=x&tags=y": "[a]", "tags-any=x,y": "[a,b,c]", "not-tags=x,y": "[b,c,d]", "not-tags-any=x,y": "[d]",
		// Octavia's bug 2045803 compared truth values as text,
		"admin_state_up=false": "[b]", "admin_state_up=True": "[a,c,d]", "enabled=False": "[b]",
		// and 2060917 took these for a limit.
		"limit=0": "[a,b,c,d]", "limit=-1": "[a,b,c,d]",
		"sort=weight:desc,name:desc": "[a,c,b,d]", "sort_key=weight,name&sort_dir=asc,desc&sort=": "[d,c,b,a]", "limit=2&page_reverse=True": "[c,d]",
	} {
		if !strings.Contains(query, "sort") {
			query += "&sort=name"
		}
		w.do(200, members+query).has("members", "*.name="+want)
	}
	for _, query := range []string{"colour=red", "weight=heavy", "backup=maybe", "sort=colour", "sort=tags", "sort=name:up", "sort_dir=desc", "marker=none", "limit=many", "name=%zz"} {
		w.do(400, members+query)
	}
	w.do(400, "GET pools?session_persistence=x")
	w.do(200, members+"fields=name&fields=weight&name=a").has("members", "0={name:a,weight:10}")
	w.do(200, "GET pools/$pool?fields=id").has("pool", "id=$pool", "name=absent")
	w.do(200, "GET healthmonitors?pool_id=$pool").has("healthmonitors", "*.id=[$monitor]")
	w.do(200, "GET l7policies?listener_id=$https").has("l7policies", "*=[]")

	// Links keep the filters and the order.
	first := w.do(200, members+"protocol_port=80&sort=name:desc&limit=2").has("members", "*.name=[d,b]").has("members_links", "*.rel=[next]")
	second := w.do(200, "GET "+first.at("members_links.0.href")).has("members", "*.name=[a]").has("members_links", "*.rel=[previous]")
	w.do(200, "GET "+second.at("members_links.0.href")).has("members", "*.name=[d,b]")
}

func TestAPageHasAThousandAtMost(t *testing.T) {
	w := newWorld(t)
	w.plant()
	entries := make([]string, maxPage+1)
	for i := range entries {
		entries[i] = fmt.Sprintf(`{"address": "10.2.0.1", "protocol_port": %d}`, i+1)
	}
	w.do(202, `PUT pools/$static/members {"members": [`+strings.Join(entries, ",")+`]}`)
	next := w.do(200, "GET pools/$static/members?sort=protocol_port&limit=5000&fields=protocol_port").has("members", "999.protocol_port=1000", "1000=absent").at("members_links.0.href")
	w.do(200, "GET "+next).has("members", "*.protocol_port=[1001]")
}
