package file

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/plumbline/plumbline/state/model"
)

// decode merges the documents into one intent and validates it.
func (l *loader) decode(documents []*document) model.Intent {
	complete := !l.unusable
	var roots []*value
	for _, doc := range documents {
		if root := (&value{doc: doc, node: doc.root}); readTopLevel(root) {
			roots = append(roots, root)
		} else {
			complete = false
		}
	}
	l.policiesIncomplete = !complete
	// all holds each section with the entries of every file.
	all := &value{}
	section := func(key string, scope func(name string) string) []*value {
		merged := mergeSection(roots, key, scope)
		all.adopt(merged)
		return sortedByStep(merged.children)
	}
	l.readPolicies(
		section("ikepolicies", func(string) string { return policyScope }),
		section("ipsecpolicies", func(string) string { return policyScope }))
	ovs, tls, cluster := readOVN(roots)
	intent := model.Intent{
		OVS:        ovs,
		OVSTLS:     tls,
		Cluster:    cluster,
		Bridges:    each(section("bridges", func(string) string { return model.HostScope }), readBridge),
		Namespaces: each(section("namespaces", model.NamespaceScope), readNamespace),
		VPNs:       each(section("vpns", model.VPNScope), readVPN),
	}
	intent.Metadata = readMetadata(all, roots)
	intent.LoadBalancers = each(section("loadbalancers", model.LoadBalancerScope), readLoadBalancer)
	intent.Subnets = each(section("subnets", func(string) string { return "" }), readSubnet)
	l.checkReader(roots)
	all.violated(intent.Validate())
	if l.options.CheckClientTLS {
		for _, files := range l.clientTLS {
			checkClientTLS(files)
		}
	}
	sortMembers(intent.LoadBalancers)
	if !l.unusable && !slices.ContainsFunc(roots, saysWhatToOwn) {
		roots[0].refuse(`the input has none of %s: to own nothing, write "vpns: {}"`, strings.Join(ownedSections(), ", "))
	}
	return intent
}

// readTopLevel reports whether the rest of the document can be understood.
func readTopLevel(root *value) bool {
	if root.node.Kind != yaml.MappingNode {
		// The text is not quoted: this may be a key file, named by mistake.
		root.refuse(`expected a mapping that begins with "version: 1"`)
		return false
	}
	root.fields(slices.Concat([]string{"version"}, ownedSections(), []string{"ikepolicies", "ipsecpolicies", "ovn"})...)
	version := root.get("version")
	if version == nil {
		root.report(root.node, "version", `is required: begin the file with "version: 1"`)
	} else if text, ok := version.scalar("1"); ok {
		if number, _ := wholeNumber(text); number != 1 {
			version.refuse("version %q is not supported: expected 1", text)
			return false
		}
	}
	if len(root.children) == 1 && !root.hasFaults {
		root.refuse(`the file has nothing but a version: to own nothing, write "vpns: {}"`)
	}
	for _, section := range root.children {
		// A file that was cut short may well end in "vpns:".
		if section != version && isNull(section.node) {
			section.refuseKey(`has no value: if it is meant to be empty, write "%s: {}"`, section.step)
		}
	}
	return true
}

// ownedSections say what to own. The others only qualify them.
func ownedSections() []string {
	return []string{"bridges", "namespaces", "vpns", "loadbalancers", "metadata", "subnets"}
}

func saysWhatToOwn(root *value) bool {
	return slices.ContainsFunc(ownedSections(), func(key string) bool { return root.get(key) != nil })
}

func mergeSection(roots []*value, key string, scope func(name string) string) *value {
	merged := &value{step: key}
	for _, root := range roots {
		section := root.get(key)
		if section == nil {
			continue
		}
		section.scopeOfEntry = scope
		for _, entry := range section.entries() {
			if first := merged.get(entry.step); first != nil {
				first.refuseRepeat(entry)
			} else {
				merged.adopt(entry)
			}
		}
	}
	return merged
}

func readBridge(v *value) model.Bridge {
	v.fields("ports")
	return model.Bridge{Name: v.step, Ports: each(v.get("ports").items(), (*value).text)}
}
