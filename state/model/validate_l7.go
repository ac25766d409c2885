package model

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

const (
	maxPolicies = 200 // of a listener
	maxRules    = 50  // of a policy, as in Octavia
)

var dnFieldPattern = regexp.MustCompile(`^[A-Za-z0-9.]+$`) // a short name or an OID

func (c balancerCheck) checkPolicies(f *field, l Listener) {
	if !checkCount(f, len(l.L7Policies), maxPolicies) {
		return
	}
	ids := seen[string]{}
	for index, policy := range l.L7Policies {
		at := f.item(index)
		checkName(at.at("name"), policy.ID, maxName)
		at.at("name").refuseIf(ids.again(policy.ID), "%q names two policies of this listener", policy.ID)
		if checkOneOf(at.at("action"), policy.Action, L7Actions()) {
			c.checkTarget(at, l, policy)
		}
		if checkCount(at.at("rules").as(ViolationConflict), len(policy.Rules), maxRules) {
			for index, rule := range policy.Rules {
				checkL7Rule(at.at("rules").item(index), l, rule)
			}
		}
	}
}

func (c balancerCheck) checkTarget(f *field, l Listener, p L7Policy) {
	target := func(key string, action L7Action, value string) bool {
		return f.at(key).refuseIf(value != "" && p.Action != action, "is only for the action %s", action) && p.Action == action &&
			f.at(key).refuseIf(value == "", "is required by the action %s", action)
	}
	if target("redirect_pool", ActionRedirectToPool, p.RedirectPool) {
		c.checkPoolOf(f.at("redirect_pool"), l, p.RedirectPool)
	}
	if target("redirect_url", ActionRedirectToURL, p.RedirectURL) {
		checkURL(f.at("redirect_url"), p.RedirectURL)
	}
	if target("redirect_prefix", ActionRedirectPrefix, p.RedirectPrefix) {
		checkURL(f.at("redirect_prefix"), p.RedirectPrefix)
	}
	if at := f.at("redirect_http_code"); p.Action == ActionRedirectToURL || p.Action == ActionRedirectPrefix {
		checkOneOf(at, p.RedirectHTTPCode, []int{301, 302, 303, 307, 308})
	} else {
		at.refuseIf(p.RedirectHTTPCode != 0, "is only for the actions %s and %s", ActionRedirectToURL, ActionRedirectPrefix)
	}
}

func checkURL(f *field, text string) {
	if checkURLText(f, text, maxText) {
		u, err := url.Parse(text)
		f.refuseIf(err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https", "%q is not a URL that begins with http:// or https://", text)
	}
}

func checkL7Rule(f *field, l Listener, r L7Rule) {
	checkName(f, r.ID, maxName)
	if !checkOneOf(f.at("type"), r.Type, RuleTypes()) ||
		!f.at("type").refuseIf(strings.HasPrefix(string(r.Type), "SSL_") && l.Protocol != ProtocolTerminatedHTTPS, "%s is only for a TERMINATED_HTTPS listener", r.Type) {
		return
	}
	switch key := f.at("key"); r.Type {
	case RuleHeader, RuleCookie:
		checkToken(key, r.Key)
	case RuleSSLDNField:
		_ = checkText(key, r.Key, maxText) && key.refuseIf(!dnFieldPattern.MatchString(r.Key), "%q is not a field of a distinguished name, such as CN or OU", r.Key)
	default:
		key.refuseIf(r.Key != "", "is not for a %s rule", r.Type)
	}

	comparisons, value := CompareTypes(), f.at("value")
	hasValue := checkText(value, r.Value, maxText)
	switch r.Type {
	case RuleFileType:
		comparisons = []CompareType{CompareEqualTo, CompareRegex}
	case RuleSSLConnHasCert:
		comparisons = []CompareType{CompareEqualTo}
		value.refuseIf(hasValue && !strings.EqualFold(r.Value, "true"), "%q is not True: for the opposite, use invert", r.Value)
	case RuleSSLVerifyResult:
		comparisons = []CompareType{CompareEqualTo}
		_, err := strconv.ParseUint(r.Value, 10, 31)
		value.refuseIf(hasValue && err != nil, "%q is not a result of verification, which is a number from 0", r.Value)
	}
	checkOneOf(f.at("compare_type"), r.CompareType, comparisons)
}
