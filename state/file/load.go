// Package file reads desired state from YAML: a file, a directory or a stream.
// docs/file.md describes the format.
package file

import (
	"io"
	"maps"
	"slices"

	"github.com/plumbline/plumbline/state/model"
)

// Options adjusts [Load].
type Options struct {
	// Stdin is read when the path is "-".
	Stdin io.Reader
	// SkipUnreadableKeys makes a key file that permissions forbid reading a
	// warning. Its key is then empty, so the intent must not be applied.
	SkipUnreadableKeys bool
	// CheckClientTLS opens the files of ovn.tls and nova.tls. Others leave that to each
	// connection, since the files may be issued or renewed while a daemon runs.
	CheckClientTLS bool
	// Reader is what the input must suit.
	Reader Reader
}

// Result is what [Load] could make of its input, with or without an error.
type Result struct {
	// Intent holds the valid scopes. After a fault that could hide any scope,
	// such as a syntax error, it is the zero value and Invalid is empty.
	Intent model.Intent
	// Usable is false after such a fault.
	Usable   bool
	Warnings []Fault
	// Invalid names the scopes that have faults and are left out of Intent, sorted.
	Invalid []string
	// Inputs lists every file and directory that was read or tried, sorted.
	Inputs []string
}

// Load reads a file, a pipe, a directory of *.yaml and *.yml files, or standard
// input for "-". The error is a multierror of every [Fault], in file order.
// With an error, the absence of a scope from the result never means "remove it".
func Load(path string, options Options) (Result, error) {
	l := &loader{
		options:   options,
		inputs:    map[string]bool{},
		invalid:   map[string]bool{},
		keyFiles:  map[string]keyFile{},
		bytesLeft: maxInputSize,
		expansion: maxExpandedSize,
		ciphers:   model.Ciphers(),
		hashes:    model.Hashes(),
		groups:    model.Groups(),
	}
	intent := l.decode(l.readDocuments(path))
	result := Result{Usable: !l.unusable, Warnings: inFileOrder(l.warnings), Inputs: slices.Sorted(maps.Keys(l.inputs))}
	if !l.unusable {
		l.invalidateSharers(intent)
		result.Intent = intent.Keeping(model.Intent{}, func(scope string) bool { return l.invalid[scope] })
		result.Invalid = slices.Sorted(maps.Keys(l.invalid))
	}
	return result, joinFaults(l.faults)
}

// loader is the state of one call to Load.
type loader struct {
	options  Options
	faults   []Fault
	warnings []Fault
	inputs   map[string]bool
	invalid  map[string]bool // scopes
	unusable bool            // some fault could concern any scope

	bytesLeft int // of maxInputSize
	expansion int // what is left of maxExpandedSize
	keyFiles  map[string]keyFile
	clientTLS []*value

	ciphers       []model.Cipher
	hashes        []model.Hash
	groups        []model.Group
	ikePolicies   map[string]named[model.IKEPolicy]
	ipsecPolicies map[string]named[model.IPsecPolicy]
	// policiesIncomplete is set when a file that may define some was unreadable.
	policiesIncomplete bool
}

// reject records a fault that leaves nothing of the input usable.
func (l *loader) reject(fault Fault) {
	l.faults = append(l.faults, fault)
	l.unusable = true
}

// invalidateSharers gives up the VPNs that share a gateway with an invalid one.
func (l *loader) invalidateSharers(intent model.Intent) {
	for _, vpns := range intent.ByRouter() {
		if slices.ContainsFunc(vpns, func(vpn model.VPN) bool { return l.invalid[model.VPNScope(vpn.Name)] }) {
			for _, vpn := range vpns {
				l.invalid[model.VPNScope(vpn.Name)] = true
			}
		}
	}
}
