package file

import (
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/plumbline/plumbline/state/model"
)

// unknownVersion stands for an IKE version that could not be read, so that no
// rule of either version adds to the fault.
const unknownVersion = 0

// named is a policy from a top-level section.
type named[P any] struct {
	policy P
	faulty bool
}

func (l *loader) readPolicies(ike, ipsec []*value) {
	l.ikePolicies, l.ipsecPolicies = map[string]named[model.IKEPolicy]{}, map[string]named[model.IPsecPolicy]{}
	for _, v := range ike {
		policy := readIKEPolicy(v)
		v.violated(model.ValidateName(v.step))
		v.violated(policy.Validate())
		l.ikePolicies[v.step] = named[model.IKEPolicy]{policy, v.hasFaults}
	}
	for _, v := range ipsec {
		policy := readIPsecPolicy(v)
		v.violated(model.ValidateName(v.step))
		v.violated(withIPsecDefaults(policy, 2).Validate())
		l.ipsecPolicies[v.step] = named[model.IPsecPolicy]{policy, v.hasFaults}
	}
}

func connectionIKEPolicy(v *value) model.IKEPolicy {
	if v == nil {
		return model.DefaultIKEPolicy(2)
	}
	if !isReference(v) {
		return readIKEPolicy(v)
	}
	return lookUp(v, "ikepolicies", v.doc.loader.ikePolicies, model.DefaultIKEPolicy(unknownVersion))
}

func connectionIPsecPolicy(v *value) model.IPsecPolicy {
	fallback := model.IPsecPolicy{Lifetime: model.DefaultIPsecPolicy(2).Lifetime}
	if v == nil {
		return fallback
	}
	if !isReference(v) {
		return readIPsecPolicy(v)
	}
	return lookUp(v, "ipsecpolicies", v.doc.loader.ipsecPolicies, fallback)
}

func isReference(v *value) bool { return v.node.Kind == yaml.ScalarNode }

func lookUp[P any](v *value, section string, policies map[string]named[P], fallback P) P {
	name, ok := v.scalar("a policy's name, or a mapping")
	entry, found := policies[name]
	switch loader := v.doc.loader; {
	case !ok:
	case found && !entry.faulty:
		return entry.policy
	case found || loader.policiesIncomplete:
		// The fault is reported where it lies.
		v.invalidate()
		v.muted = true
	case len(policies) == 0 || len(loader.faults) > maxListedFaults:
		v.refuse("%q is not defined under %s", name, section)
	default:
		v.refuse("%q is not defined under %s; %s", name, section, advise(name, sortedKeys(policies)))
	}
	return fallback
}

func readIKEPolicy(v *value) model.IKEPolicy {
	v.fields("description", "ike_version", "phase1_negotiation_mode", "encryption_algorithm", "auth_algorithm", "pfs", "lifetime")
	v.get("description").remark()
	version := 2
	switch given := v.get("ike_version"); choice(given, "v1", "v2") {
	case "v1":
		version = 1
	case "":
		if given != nil {
			version = unknownVersion
		}
	}
	l, policy := v.doc.loader, model.DefaultIKEPolicy(version)
	policy.Aggressive = choice(v.get("phase1_negotiation_mode"), "main", "aggressive") == "aggressive"
	policy.Ciphers = orDefault(readAlgorithms(v.get("encryption_algorithm"), l.ciphers), policy.Ciphers)
	policy.Hashes = orDefault(readAlgorithms(v.get("auth_algorithm"), l.hashes), policy.Hashes)
	policy.Groups = orDefault(readGroups(v.get("pfs"), l.groups), policy.Groups)
	policy.Lifetime = readLifetime(v.get("lifetime"), policy.Lifetime)
	return policy
}

// readIPsecPolicy leaves out the default algorithms, which depend on the
// connection's IKE version.
func readIPsecPolicy(v *value) model.IPsecPolicy {
	v.fields("description", "transform_protocol", "encapsulation_mode", "encryption_algorithm", "auth_algorithm", "pfs", "lifetime")
	v.get("description").remark()
	protocol, cipher := v.get("transform_protocol"), v.get("encryption_algorithm")
	if protocol.is("ah-esp") {
		protocol.refuse("%q is not supported by strongSwan: use esp, which authenticates too", protocol.node.Value)
	}
	l := v.doc.loader
	policy := model.IPsecPolicy{
		AH:        choice(protocol, "esp", "ah") == "ah",
		Transport: choice(v.get("encapsulation_mode"), "tunnel", "transport") == "transport",
		Ciphers:   readAlgorithms(cipher, l.ciphers),
		Hashes:    readAlgorithms(v.get("auth_algorithm"), l.hashes),
		Groups:    readAlgorithms(v.get("pfs"), append(slices.Clip(l.groups), model.NoPFS)),
		Lifetime:  readLifetime(v.get("lifetime"), model.DefaultIPsecPolicy(2).Lifetime),
	}
	if policy.AH && cipher != nil {
		cipher.warn("has no effect: ah authenticates traffic but does not encrypt it")
	}
	return policy
}

func withIPsecDefaults(policy model.IPsecPolicy, ikeVersion int) model.IPsecPolicy {
	defaults := model.DefaultIPsecPolicy(ikeVersion)
	policy.Ciphers = orDefault(policy.Ciphers, defaults.Ciphers)
	policy.Hashes = orDefault(policy.Hashes, defaults.Hashes)
	policy.Groups = orDefault(policy.Groups, defaults.Groups)
	return policy
}

func readAlgorithms[T ~string](v *value, known []T) []T {
	items := v.items()
	if v != nil && len(items) == 0 {
		v.refuseKey("names no algorithm: name one, or leave the key out for the defaults")
	}
	return each(items, func(item *value) T { return choice(item, known...) })
}

// readGroups reads IKE's groups. It lets "none" through, for the model to
// refuse with its reason, but never recommends it.
func readGroups(v *value, known []model.Group) []model.Group {
	if v.is(string(model.NoPFS)) || (v != nil && slices.ContainsFunc(v.node.Content, isNoPFS)) {
		known = append(slices.Clip(known), model.NoPFS)
	}
	return readAlgorithms(v, known)
}

func isNoPFS(node *yaml.Node) bool { return strings.EqualFold(node.Value, string(model.NoPFS)) }

func orDefault[T any](given, defaults []T) []T {
	if len(given) == 0 {
		return defaults
	}
	return given
}

// readLifetime also takes Neutron's {units: seconds, value: 3600}.
func readLifetime(v *value, fallback time.Duration) time.Duration {
	if v == nil || v.node.Kind != yaml.MappingNode {
		return v.duration(fallback)
	}
	v.fields("units", "value")
	choice(v.get("units"), "seconds")
	lifetime := v.require("value").duration(fallback)
	if v.hasFaults {
		return fallback
	}
	return lifetime
}
