package file

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/state/model"
)

func readListener(v *value) model.Listener {
	v.fields(append(listenerTLSKeys(), "description", "admin_state_up", "protocol", "protocol_port", "default_pool", "connection_limit",
		"insert_headers", "allowed_cidrs", "timeout_client_data", "timeout_member_connect", "timeout_member_data", "timeout_tcp_inspect",
		"l7policies")...)
	v.get("description").remark()
	defaults := model.DefaultTimeouts()
	l := model.Listener{
		ID:              v.step,
		AdminStateUp:    v.get("admin_state_up").boolean(true),
		Protocol:        choice(v.require("protocol"), model.ListenerProtocols()...),
		ProtocolPort:    v.require("protocol_port").number(0),
		ConnectionLimit: v.get("connection_limit").number(model.Unlimited),
		DefaultPool:     v.get("default_pool").name(),
		InsertHeaders:   readHeaders(v.get("insert_headers")),
		AllowedCIDRs:    each(v.get("allowed_cidrs").items(), readNetwork),
		Timeouts: model.Timeouts{
			ClientData:    readTimeout(v.get("timeout_client_data"), defaults.ClientData),
			MemberConnect: readTimeout(v.get("timeout_member_connect"), defaults.MemberConnect),
			MemberData:    readTimeout(v.get("timeout_member_data"), defaults.MemberData),
			TCPInspect:    readTimeout(v.get("timeout_tcp_inspect"), defaults.TCPInspect),
		},
		L7Policies: each(v.get("l7policies").items(), readL7Policy),
	}
	if cidrs := v.get("allowed_cidrs"); cidrs != nil && len(l.AllowedCIDRs) == 0 {
		cidrs.refuseKey("is empty: leave it out to allow every client, or set admin_state_up to false to allow none")
	}
	if l.Protocol == model.ProtocolTerminatedHTTPS {
		l.TLS = readListenerTLS(v)
	} else if l.Protocol != "" {
		v.forbid("is only for a TERMINATED_HTTPS listener", listenerTLSKeys()...)
	}
	return l
}

// readTimeout takes 0 for the default, as Octavia does. A number is seconds, as
// everywhere in the file, but Octavia's are milliseconds and get copied here.
func readTimeout(v *value, fallback time.Duration) time.Duration {
	const doubtful, implausible = 100, 1000
	timeout := v.duration(fallback)
	if v != nil {
		number, _ := wholeNumber(v.node.Value)
		advice := fmt.Sprintf("a number is seconds here, and milliseconds in Octavia's API: write %ds or %[1]dms", number)
		if number >= implausible {
			v.refuse("%s", advice)
		} else if number >= doubtful {
			v.warn(advice)
		}
	}
	return cmp.Or(timeout, fallback)
}

func readHeaders(v *value) (headers []model.Header) {
	v.fields(lists.Map(model.Headers(), func(header model.Header) string { return string(header) })...)
	for _, header := range model.Headers() {
		if v.get(string(header)).boolean(false) {
			headers = append(headers, header)
		}
	}
	slices.Sort(headers)
	return headers
}

func readL7Policy(v *value) model.L7Policy {
	v.fields("name", "description", "admin_state_up", "action", "redirect_pool", "redirect_url", "redirect_prefix", "redirect_http_code", "rules")
	v.get("description").remark()
	policy := model.L7Policy{
		ID:             cmp.Or(v.get("name").name(), position(v)),
		AdminStateUp:   v.get("admin_state_up").boolean(true),
		Action:         choice(v.require("action"), model.L7Actions()...),
		RedirectPool:   v.get("redirect_pool").name(),
		RedirectURL:    v.get("redirect_url").text(),
		RedirectPrefix: v.get("redirect_prefix").text(),
		Rules:          each(v.get("rules").items(), readL7Rule),
	}
	if policy.Action == model.ActionRedirectToURL || policy.Action == model.ActionRedirectPrefix {
		policy.RedirectHTTPCode = model.DefaultRedirectHTTPCode
	}
	policy.RedirectHTTPCode = v.get("redirect_http_code").number(policy.RedirectHTTPCode)
	if len(policy.Rules) == 0 && !v.hasFaults {
		v.warn("has no rules, and so matches no request")
	}
	return policy
}

func readL7Rule(v *value) model.L7Rule {
	v.fields("admin_state_up", "type", "compare_type", "key", "value", "invert")
	return model.L7Rule{
		ID:           position(v),
		AdminStateUp: v.get("admin_state_up").boolean(true),
		Type:         choice(v.require("type"), model.RuleTypes()...),
		CompareType:  choice(v.require("compare_type"), model.CompareTypes()...),
		Key:          v.get("key").text(),
		Value:        v.require("value").text(),
		Invert:       v.get("invert").boolean(false),
	}
}

// position is a list item's place, from 1.
func position(v *value) string {
	index, _ := strconv.Atoi(v.step)
	return strconv.Itoa(index + 1)
}
