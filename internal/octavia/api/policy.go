package api

import (
	"cmp"
	"slices"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/state/model"
)

var policies = resource[*record.Policy, policyView]{
	key: "l7policy", listKey: "l7policies",
	parents: []parentAttribute{{"listener_id", record.KindListener}},
	view:    viewPolicy, add: addPolicy,
	edit: func(at place, p *record.Policy, given attributes) error {
		var rest positioned
		if err := given.fill(record.DefaultPolicy(), &p.PolicySettings, &rest); err != nil {
			return err
		}
		retarget(p, given)
		if given.has("position") {
			l := at.parent.(*record.Listener)
			p.PositionBefore = slices.Index(l.Policies, p) + 1
			return cmp.Or(rest.put(l, p), checkPoolExists(at.lb, p.RedirectPoolID))
		}
		return checkPoolExists(at.lb, p.RedirectPoolID)
	},
}

type policyView struct {
	common
	record.PolicySettings
	ListenerID string      `json:"listener_id"`
	Position   int         `json:"position"`
	Rules      []reference `json:"rules"`
}

func viewPolicy(at place, p *record.Policy) policyView {
	l := at.parent.(*record.Listener)
	return policyView{at.common(), p.PolicySettings, l.ID, slices.Index(l.Policies, p) + 1, references(p.Rules...)}
}

func viewWholePolicy(at place, p *record.Policy) any {
	return struct {
		policyView
		Rules []ruleView `json:"rules"`
	}{viewPolicy(at, p), lists.Map(p.Rules, func(r *record.Rule) ruleView { return viewRule(at.child(r), r) })}
}

func addPolicy(b *builder, parent record.Node, given attributes) (*record.Policy, error) {
	p := &record.Policy{Object: record.NewObject(), PolicySettings: record.DefaultPolicy()}
	var rest struct {
		positioned
		RedirectPool attributes   `json:"redirect_pool"`
		Rules        []attributes `json:"rules"`
	}
	if err := readNew(b, given, &p.PolicySettings, &rest, "action"); err != nil {
		return nil, err
	}
	retarget(p, given)
	return p, cmp.Or(
		rest.put(parent.(*record.Listener), p),
		b.usePool("redirect_pool", &p.RedirectPoolID, rest.RedirectPool),
		addEach(b, p, "rules", rest.Rules, addRule),
	)
}

type positioned struct {
	Position *int `json:"position"`
}

// put moves a policy to the position, or to the end for none or one beyond it.
func (at positioned) put(l *record.Listener, p *record.Policy) error {
	l.Policies = slices.DeleteFunc(l.Policies, func(other *record.Policy) bool { return other == p })
	index := len(l.Policies)
	if at.Position != nil {
		index = min(index, *at.Position-1)
	}
	if index < 0 {
		return invalid("position: %d is out of range: the first is 1", *at.Position)
	}
	l.Policies = slices.Insert(l.Policies, index, p)
	return nil
}

// retarget lets a new target imply its action, and clears what the old action
// needed. What the request itself contradicts is left, to be refused.
func retarget(p *record.Policy, given attributes) {
	targets := []struct {
		name   string
		value  *record.Optional
		action model.L7Action
	}{
		{"redirect_pool_id", &p.RedirectPoolID, model.ActionRedirectToPool},
		{"redirect_url", &p.RedirectURL, model.ActionRedirectToURL},
		{"redirect_prefix", &p.RedirectPrefix, model.ActionRedirectPrefix},
	}
	for _, target := range targets {
		if given.sets(target.name) && !given.sets("action") {
			p.Action = target.action
		}
	}
	for _, target := range targets {
		if p.Action != target.action && !given.sets(target.name) {
			*target.value = ""
		}
	}
	if p.Action == model.ActionRedirectToURL || p.Action == model.ActionRedirectPrefix {
		p.RedirectHTTPCode = cmp.Or(p.RedirectHTTPCode, new(model.DefaultRedirectHTTPCode))
	} else if !given.sets("redirect_http_code") {
		p.RedirectHTTPCode = nil
	}
}

var rules = resource[*record.Rule, ruleView]{
	key: "rule", listKey: "rules", nestedIn: record.KindPolicy,
	view: viewRule, add: addRule,
	edit: func(_ place, r *record.Rule, given attributes) error {
		err := given.fill(record.DefaultRule(), &r.RuleSettings)
		if !given.has("key") && !slices.Contains([]model.RuleType{model.RuleHeader, model.RuleCookie, model.RuleSSLDNField}, r.Type) {
			r.Key = "" // that of its old type
		}
		return err
	},
}

type ruleView struct {
	common
	record.RuleSettings
	PolicyID string `json:"-" filter:"l7policy_id"`
}

func viewRule(at place, r *record.Rule) ruleView {
	return ruleView{at.common(), r.RuleSettings, at.parent.Head().ID}
}

func addRule(b *builder, parent record.Node, given attributes) (*record.Rule, error) {
	p, r := parent.(*record.Policy), &record.Rule{Object: record.NewObject(), RuleSettings: record.DefaultRule()}
	p.Rules = append(p.Rules, r)
	return r, readNew(b, given, &r.RuleSettings, &struct{}{}, "type", "compare_type", "value")
}
