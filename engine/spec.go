package engine

import (
	"context"
	"time"
)

// Spec is what a source wants of one scope.
type Spec struct {
	Name string
	// Revision differs whenever the intent does. Only a [Loop] reads it.
	Revision uint64
	// After names the scopes whose resources this one's may depend on.
	After []string
	// Inherits lists keys that the scope may take over from an orphan, which is
	// therefore not removed before the scope has had a pass.
	Inherits []Key
	// Provisional intent may be incomplete. While its plan would delete
	// anything, none of that plan is applied.
	Provisional bool
	// Adopts lets the scope take over what its kinds recognise as the stock
	// agent's work, which is otherwise a conflict.
	Adopts bool
	// Unaudited exempts the scope from [Options.Audit].
	Unaudited bool
	// Compile reads the facts that the scope depends on and turns its intent
	// into resources. It runs at the start of each pass and writes nothing.
	// After an error the scope is left as it is.
	Compile func(ctx context.Context) (*Desired, error)
}

// Desired is the whole of what a scope should own.
type Desired struct {
	resources []wanted
	holds     []hold
	faults    []error
	audited   []Key
	traceless bool
	tenders   []func(context.Context) time.Duration
}

type wanted struct {
	Resource
	deps []Dep
}

type hold struct {
	key Key
	err error
}

// Add wants a resource, with dependencies beyond its own [Resource.Needs].
func (d *Desired) Add(r Resource, deps ...Dep) {
	d.resources = append(d.resources, wanted{r, append(r.Needs(), deps...)})
}

// Hold reports that what is wanted at key cannot be known or had for now.
// Whatever is there is neither changed nor deleted; if nothing is, its
// dependents wait. The error's [ProblemType] defaults to [Unknown]; it is nil
// if another hold gives the reason.
func (d *Desired) Hold(key Key, err error) {
	d.holds = append(d.holds, hold{key, err})
}

// Report adds a problem that keeps nothing from being done, as when the driver
// has fallen back on earlier intent. Its [ProblemType] defaults to [Unknown].
func (d *Desired) Report(err error) { d.faults = append(d.faults, err) }

// Audit names wanted keys that the stock agent provides too; see [Options.Audit].
func (d *Desired) Audit(keys ...Key) { d.audited = append(d.audited, keys...) }

// AuditUnlessOurs says that the stock agent can serve the scope and leave nothing
// to adopt. An audit then takes the scope for that agent's while none of it is ours.
func (d *Desired) AuditUnlessOurs() { d.traceless = true }

// TendWith names what nudges the scope's service after each pass that may
// write, such as initiating a tunnel that is down. That is health and not
// drift, so no plan lists it. It returns how soon it should be called again,
// or zero if only an event could give it more to do. Several are called in
// the order in which they were named.
func (d *Desired) TendWith(tend func(ctx context.Context) time.Duration) {
	d.tenders = append(d.tenders, tend)
}

func (d *Desired) tend(ctx context.Context) (soonest time.Duration) {
	for _, tend := range d.tenders {
		if again := tend(ctx); again > 0 && (soonest == 0 || again < soonest) {
			soonest = again
		}
	}
	return soonest
}
