package ovsport

import (
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// Our keys in external_ids. They outlive the program, so they must never change.
const (
	ifindexKey = "plumbline-ifindex" // of the interface that the switch was given
	boundKey   = "plumbline-bound"   // the keys that bind an OVN port are ours too
)

func markedBy(o mark.Owner) ovsdb.Condition { return ovsdb.Includes("external_ids", o.ExternalIDs()) }

func database() ovsdb.Database {
	return ovsdb.Database{Name: "Open_vSwitch", Tables: []ovsdb.Row{rootRow{}, bridgeRow{}, portRow{}, interfaceRow{}}}
}

type rootRow struct {
	UUID        string            `ovsdb:"_uuid"`
	NextCfg     int               `ovsdb:"next_cfg"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

// bridgeRow leaves out the ports, so that reading it costs the same with any
// number of them.
type bridgeRow struct {
	UUID         string `ovsdb:"_uuid"`
	Name         string `ovsdb:"name"`
	DatapathType string `ovsdb:"datapath_type"`
}

type portRow struct {
	UUID        string            `ovsdb:"_uuid"`
	Name        string            `ovsdb:"name"`
	Interfaces  []string          `ovsdb:"interfaces"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

type interfaceRow struct {
	UUID        string            `ovsdb:"_uuid"`
	Name        string            `ovsdb:"name"`
	Type        string            `ovsdb:"type"`
	OFPort      *int              `ovsdb:"ofport"`
	Error       *string           `ovsdb:"error"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

func (rootRow) Table() string      { return "Open_vSwitch" }
func (bridgeRow) Table() string    { return "Bridge" }
func (portRow) Table() string      { return "Port" }
func (interfaceRow) Table() string { return "Interface" }
