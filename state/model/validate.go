package model

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

const (
	maxName          = 64
	maxInterfaceName = 15 // IFNAMSIZ, less the terminator
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)

// Violation is a rule that intent breaks.
type Violation struct {
	// Path leads to the field by attribute names, names and decimal list
	// indices, such as vpns, site-a, routes, 0, via. The field may be one that
	// is missing.
	Path []string
	// Cause quotes values with %q, and never holds a key or a file's content.
	Cause string
	Sort  ViolationSort
}

// ViolationSort sets apart the violations that an API answers differently.
type ViolationSort int

// The sorts.
const (
	ViolationInvalid     ViolationSort = iota
	ViolationUnsupported               // the provider lacks it
	ViolationConflict                  // another object is in the way
)

// Validate returns every rule that the intent breaks. A value that is wrong in
// itself, such as a zero prefix, is reported once, and the rules that depend on
// it are skipped, so a source may leave what it could not read at zero.
func (i Intent) Validate() []Violation {
	root := newField()
	checkBridges(root.at("bridges"), i.Bridges)
	for _, namespace := range i.Namespaces {
		checkNamespace(root.at("namespaces").at(namespace.Name), namespace)
	}
	for _, vpn := range i.VPNs {
		checkVPN(root.at("vpns").at(vpn.Name), vpn)
	}
	checkMetadata(root.at("metadata"), i.Metadata)
	checkLoadBalancers(root.at("loadbalancers"), i)
	checkSubnets(root.at("subnets"), i)
	checkRouters(root.at("vpns"), i)
	checkOneVPNPerNamespace(root, i)
	checkMacvlanParents(root, i)
	checkOVNPortsAreDistinct(root, i)
	checkSwitchPorts(root, i)
	return distinct(root.violations)
}

// distinct drops the repeats that come of two amphorae with one description.
func distinct(violations []Violation) []Violation {
	reported := seen[string]{}
	return slices.DeleteFunc(violations, func(v Violation) bool { return reported.again(fmt.Sprintf("%q %s", v.Path, v.Cause)) })
}

// ValidateName checks a name that does not reach the intent, such as a policy's.
func ValidateName(name string) []Violation {
	f := &field{checker: &checker{}}
	checkName(f, name, maxName)
	return f.violations
}

// checker is what all fields of one validation share.
type checker struct {
	violations []Violation
	ciphers    []Cipher
	hashes     []Hash
	groups     []Group
}

// field is a place in the intent at which violations are reported.
type field struct {
	*checker
	parent *field
	step   string
	sort   ViolationSort
}

func newField() *field {
	return &field{checker: &checker{ciphers: Ciphers(), hashes: Hashes(), groups: append(Groups(), NoPFS)}}
}

func (f *field) at(step string) *field { return &field{checker: f.checker, parent: f, step: step} }

func (f *field) item(index int) *field { return f.at(strconv.Itoa(index)) }

func (f *field) refuse(format string, args ...any) {
	var path []string
	for at := f; at.parent != nil; at = at.parent {
		path = append(path, at.step)
	}
	slices.Reverse(path)
	f.violations = append(f.violations, Violation{path, fmt.Sprintf(format, args...), f.sort})
}

// as is the same place, for violations of another sort.
func (f *field) as(sort ViolationSort) *field { return &field{f.checker, f.parent, f.step, sort} }

func checkName(f *field, name string, limit int) {
	switch {
	case !namePattern.MatchString(name):
		f.refuse("%q is not a valid name: use letters, digits, '_', '.' and '-', and begin with a letter or digit", name)
	case len(name) > limit:
		f.refuse("the name %q has %d characters; at most %d are allowed", name, len(name), limit)
	}
}

func checkInterfaceName(f *field, name string) {
	if name == "lo" || name == "all" || name == "default" {
		f.refuse("the interface name %q is reserved by the kernel", name)
	}
	checkName(f, name, maxInterfaceName)
}

// seen remembers what has occurred.
type seen[T comparable] map[T]bool

// again adds the value and reports whether it was there already.
func (s seen[T]) again(value T) bool {
	before := s[value]
	s[value] = true
	return before
}
