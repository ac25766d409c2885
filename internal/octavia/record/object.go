// Package record holds Octavia's objects as the API stores them: one tree for
// each load balancer, with references in place of secrets. JSON names are Octavia's.
//
// An object has three parts. Its [Object] is kept by the service. Its Spec is
// what a user gave at creation, and within that its Settings are what may change.
package record

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/plumbline/plumbline/state/model"
)

// Kind is a sort of object in a tree, by its name in a quota.
type Kind string

// The kinds.
const (
	KindLoadBalancer Kind = "load_balancer"
	KindListener     Kind = "listener"
	KindPool         Kind = "pool"
	KindMember       Kind = "member"
	KindMonitor      Kind = "health_monitor"
	KindPolicy       Kind = "l7policy"
	KindRule         Kind = "l7rule"
)

// Kinds lists them all.
func Kinds() []Kind {
	return []Kind{KindLoadBalancer, KindListener, KindPool, KindMember, KindMonitor, KindPolicy, KindRule}
}

// Status is a provisioning status. A deleted object has none: it is gone.
type Status string

// The provisioning statuses.
const (
	Active        Status = "ACTIVE"
	Error         Status = "ERROR"
	PendingCreate Status = "PENDING_CREATE"
	PendingUpdate Status = "PENDING_UPDATE"
	PendingDelete Status = "PENDING_DELETE"
)

// Pending reports whether a change is under way.
func (s Status) Pending() bool { return strings.HasPrefix(string(s), "PENDING_") }

// State is the part of an [Object] that users see.
type State struct {
	ID                 string                `json:"id"`
	ProvisioningStatus Status                `json:"provisioning_status"`
	OperatingStatus    model.OperatingStatus `json:"operating_status"`
	CreatedAt          Time                  `json:"created_at"`
	UpdatedAt          Time                  `json:"updated_at"`
}

// Object is what the service keeps about each object of a tree.
type Object struct {
	State
	// Before holds the settings that a pending update replaces.
	Before json.RawMessage `json:"before,omitempty"`
	// Withheld means that its creation failed. It is not served until a change to it succeeds.
	Withheld bool `json:"withheld,omitempty"`
}

// NewObject is one that is yet to be created.
func NewObject() Object {
	return Object{State: State{ID: uuid.NewString(), ProvisioningStatus: PendingCreate, OperatingStatus: model.OperatingOffline, CreatedAt: Now()}}
}

// Basics are the settings that every object of a tree has.
type Basics struct {
	AdminStateUp bool     `json:"admin_state_up"`
	Tags         []string `json:"tags"`
}

func defaultBasics() Basics { return Basics{AdminStateUp: true, Tags: []string{}} }

// Optional is text that is null in JSON where it is empty.
type Optional string

func (o Optional) MarshalJSON() ([]byte, error) {
	if o == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(o))
}

// Time is in Octavia's form: whole seconds of UTC with no zone, or null.
type Time struct{ time.Time }

const timeLayout = "2006-01-02T15:04:05"

// Now is the present second.
func Now() Time { return Time{time.Now().UTC().Truncate(time.Second)} }

func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	return json.Marshal(t.Format(timeLayout))
}

func (t *Time) UnmarshalJSON(data []byte) (err error) {
	if string(data) != "null" {
		t.Time, err = time.Parse(`"`+timeLayout+`"`, string(data))
	}
	return err
}
