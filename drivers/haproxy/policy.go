package haproxy

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

// mostRules is Octavia's limit. It keeps a policy within the 64 words of a line.
const mostRules = 50

// precedence comes before position.
var precedence = map[model.L7Action]int{
	model.ActionReject:         0,
	model.ActionRedirectToURL:  1,
	model.ActionRedirectPrefix: 1,
	model.ActionRedirectToPool: 2,
}

func (r *renderer) policies(l model.Listener) {
	byPrecedence := func(a, b model.L7Policy) int { return cmp.Compare(precedence[a.Action], precedence[b.Action]) }
	for _, policy := range slices.SortedStableFunc(slices.Values(l.L7Policies), byPrecedence) {
		if policy.AdminStateUp {
			r.policy(policy, l)
		}
	}
}

func (r *renderer) policy(p model.L7Policy, l model.Listener) {
	defer r.within("L7 policy", p.ID)()
	if p.Action == model.ActionRedirectToPool && !r.serves(p.RedirectPool) {
		return
	}
	r.between(0, mostRules, "the number of rules", len(p.Rules))
	var condition syntax
	for _, rule := range p.Rules {
		if rule.AdminStateUp {
			condition += " " + r.rule(rule, p.ID+":"+rule.ID)
		}
	}
	if condition == "" {
		return
	}
	switch p.Action {
	case model.ActionReject:
		r.line("http-request deny if%s", condition)
	case model.ActionRedirectToURL:
		r.line("http-request redirect code %s location %s if%s", p.RedirectHTTPCode, literal(r.matching(solidPattern, "redirect_url", p.RedirectURL)), condition)
	case model.ActionRedirectPrefix:
		r.line("http-request redirect code %s prefix %s if%s", p.RedirectHTTPCode, literal(r.matching(solidPattern, "redirect_prefix", p.RedirectPrefix)), condition)
	case model.ActionRedirectToPool:
		r.line("use_backend pool:%s:%s if%s", p.RedirectPool, l.ID, condition)
	default:
		r.fail("action cannot be %q", p.Action)
	}
}

var matchMethods = map[model.CompareType]syntax{
	model.CompareEqualTo:    "str",
	model.CompareStartsWith: "beg",
	model.CompareEndsWith:   "end",
	model.CompareContains:   "sub",
	model.CompareRegex:      "reg",
}

// rule declares an ACL, and returns it as a term of a condition. An ACL of several lines holds if one does.
func (r *renderer) rule(rule model.L7Rule, acl string) syntax {
	defer r.within("rule", rule.ID)()
	method := spell(&r.writer, matchMethods, "compare_type", rule.CompareType)
	compare := func(sample string, flags syntax) {
		r.line("acl %s %s %s-m %s -- %s", acl, sample, flags, method, rule.Value)
	}
	switch rule.Type {
	case model.RuleHostName:
		compare("req.hdr(host)", "-i ")
		compare("req.hdr(host),regsub(:[0-9]*$,)", "-i ") // without the port
	case model.RulePath:
		compare("path", "")
	case model.RuleFileType:
		if rule.CompareType == model.CompareEqualTo {
			method = "end"
		}
		compare("path", "")
	case model.RuleHeader:
		compare(r.sample("req.fhdr", "key", rule.Key), "") // whole
		compare(r.sample("req.hdr", "key", rule.Key), "")  // between commas
	case model.RuleCookie:
		compare(r.sample("req.cook", "key", rule.Key), "")
	case model.RuleSSLDNField:
		compare(r.sample("ssl_c_s_dn", "key", rule.Key), "")
	case model.RuleSSLConnHasCert:
		if !strings.EqualFold(rule.Value, "true") {
			r.fail("value cannot be %q", rule.Value)
		}
		r.line("acl %s ssl_c_used", acl)
	case model.RuleSSLVerifyResult:
		result, err := strconv.Atoi(rule.Value)
		if err != nil {
			r.fail("value cannot be %q", rule.Value)
		}
		r.line("acl %s ssl_c_verify eq %s", acl, r.between(0, math.MaxInt32, "value", result))
	default:
		r.fail("type cannot be %q", rule.Type)
	}
	if rule.Invert {
		return r.phrase("!%s", acl)
	}
	return r.phrase("%s", acl)
}
