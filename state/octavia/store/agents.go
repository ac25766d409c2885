package store

import "time"

// Agent is a host that carries out what the store holds.
type Agent struct {
	Name  string    `json:"name"`
	Heard time.Time `json:"heard"`
}

// Agents has them by name.
func (tx *Tx) Agents() Table[Agent] { return Documents[Agent](tx, "agent") }
