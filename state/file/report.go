package file

import (
	"fmt"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/plumbline/plumbline/state/model"
)

// refuse reports that the value cannot be read, and mutes it.
func (v *value) refuse(format string, args ...any) {
	v.report(v.node, "", fmt.Sprintf(format, args...))
	v.muted = true
}

// refuseKey is refuse, pointing at the key.
func (v *value) refuseKey(format string, args ...any) {
	v.report(v.start(), "", fmt.Sprintf(format, args...))
	v.muted = true
}

// forbid refuses those of the keys that are there.
func (v *value) forbid(cause string, keys ...string) {
	for _, key := range keys {
		if child := v.get(key); child != nil {
			child.refuseKey("%s", cause)
		}
	}
}

// require returns a child, and reports it if it is missing.
func (v *value) require(key string) *value {
	child := v.get(key)
	if child == nil {
		v.missing(key, "is required")
	}
	return child
}

// missing reports that a key is missing, and mutes it.
func (v *value) missing(key, message string) {
	v.report(v.start(), key, message)
	v.add(key, nil, &yaml.Node{}).muted = true
}

// violated reports what the model found, with paths that begin at this value.
func (v *value) violated(violations []model.Violation) {
	for _, violation := range violations {
		at, rest := v, violation.Path
		for len(rest) > 0 && at.get(rest[0]) != nil {
			at, rest = at.get(rest[0]), rest[1:]
		}
		switch {
		case at.node.Kind == yaml.ScalarNode && !isNull(at.node) && !at.isAbout(violation):
			at.report(at.node, "", violation.Cause)
		case len(rest) > 0:
			at.report(at.start(), rest[0], violation.Cause)
		default:
			at.report(at.start(), "", violation.Cause)
		}
	}
}

// isAbout reports whether the violation concerns the value's key.
func (v *value) isAbout(violation model.Violation) bool {
	return v.key != nil && strings.HasPrefix(violation.Cause, strconv.Quote(v.key.Value))
}

func (v *value) report(node *yaml.Node, missingKey, message string) {
	for at := v; at != nil; at = at.parent {
		if at.muted {
			return
		}
	}
	v.doc.loader.faults = append(v.doc.loader.faults, v.fault(node, missingKey, message))
	v.invalidate()
}

func (v *value) warn(message string) {
	v.doc.loader.warnings = append(v.doc.loader.warnings, v.fault(v.node, "", message))
}

// invalidate gives up the scope that the value belongs to.
func (v *value) invalidate() {
	for at := v; at != nil; at = at.parent {
		at.hasFaults = true
		if at.scope != "" {
			if at.scope != policyScope {
				v.doc.loader.invalid[at.scope] = true
			}
			return
		}
	}
	v.doc.loader.unusable = true
}

func (v *value) fault(node *yaml.Node, missingKey, message string) Fault {
	fault := v.doc.faultAt(node, v.doc.redact(v.doc.redact(message, v.node), v.key))
	fault.Field = strings.Trim(v.field()+"."+missingKey, ".")
	return *fault
}
