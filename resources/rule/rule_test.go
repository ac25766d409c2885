package rule_test

import (
	"net/netip"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/rule"
)

const listRules = "echo [$(ip rule show priority 219)]"

func kinds() []engine.Kind {
	return []engine.Kind{namespace.Kind(), namespace.LeaseKind(), rule.Kind()}
}

func TestRuleConforms(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	for _, r := range []rule.Rule{
		{Netns: "gw", Priority: 219},
		{Netns: "gw", Priority: 219, From: netip.MustParsePrefix("0.0.0.0/0"), Table: 254},
		{Netns: "gw", Priority: 219, From: netip.MustParsePrefix("10.1.0.1/24"), Mark: 0x80000001, Table: 5220},
		{Netns: "gw", Priority: 219, IPv6: true, From: netip.MustParsePrefix("2001:db8::/64"), Table: 220},
	} {
		conformance.Run(t, conformance.Case{Kinds: kinds(), Base: []engine.Resource{namespace.Namespace{Name: "gw"}}, Resource: r})
	}
}

func TestForeignTwinSurvives(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	lab.Sh(t, "ip rule add priority 219 lookup 220")
	conformance.Apply(t, kinds(), namespace.Lease{}, rule.Rule{Priority: 219, Table: 220})
	lab.Shows(t, listRules, "[219: from all lookup 220 219: from all lookup 220 proto 202]")
	conformance.Apply(t, kinds())
	lab.Shows(t, listRules, "[219: from all lookup 220]")
}

func TestBroadRuleIsNotMistakenForANarrowOne(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	narrow := rule.Rule{Priority: 219, From: netip.MustParsePrefix("10.1.0.0/24")}
	conformance.Apply(t, kinds(), namespace.Lease{}, narrow)
	conformance.Apply(t, kinds(), namespace.Lease{}, narrow, rule.Rule{Priority: 219})
	if plan := conformance.Apply(t, kinds(), namespace.Lease{}, narrow); len(plan.Changes) != 1 {
		t.Errorf("want one deletion, but:\n%s", plan.Text(engine.Style{}))
	}
	lab.Shows(t, listRules, "[219: from 10.1.0.0/24 lookup main proto 202]")
}

func TestRuleThatWeCannotHaveMadeSurvives(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	lab.Sh(t, "ip rule add priority 219 to 10.9.0.0/24 lookup main protocol 202")
	conformance.Apply(t, kinds(), namespace.Lease{}, rule.Rule{Priority: 219})
	conformance.Refused(t, conformance.Try(t, kinds()), engine.Conflict, "another's rule")
	lab.Shows(t, listRules, "to 10.9.0.0/24")
}
