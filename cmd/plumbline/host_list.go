package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/octavia/authority"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

// invited is the liveness of a host that has a token, and has never joined.
const invited model.Liveness = "invited"

type listedHost struct {
	Name               string         `json:"name"`
	Zone               string         `json:"zone,omitempty"`
	Liveness           model.Liveness `json:"liveness"`
	Since              time.Time      `json:"since,omitzero"`
	Drained            bool           `json:"drained"`
	Amphorae           int            `json:"amphorae"`
	CertificateExpires time.Time      `json:"certificate_expires,omitzero"`
	TokenExpires       time.Time      `json:"token_expires,omitzero"`
}

func hostListCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the hosts, as a leader last judged them",
		Args:  cobra.NoArgs,
	}
	addOutputFlag(cmd, &format)
	return onStore(cmd, new(storeFlags), func(ctx context.Context, s *store.Store, _ []string) error {
		var hosts []listedHost
		if err := s.View(ctx, func(tx *store.Tx) (err error) {
			hosts, err = listHosts(tx)
			return err
		}); err != nil {
			return err
		} else if format == "json" {
			return printJSON(struct {
				Version int          `json:"version"`
				Hosts   []listedHost `json:"hosts"`
			}{outputVersion, hosts})
		}
		return printHosts(hosts)
	})
}

func listHosts(tx *store.Tx) ([]listedHost, error) {
	standings, err := authority.Standings(tx)
	if err != nil {
		return nil, err
	}
	byName := map[string]listedHost{}
	for name, s := range standings {
		byName[name] = listedHost{Name: name, Zone: s.TokenZone, Liveness: invited, CertificateExpires: s.CertificateExpires, TokenExpires: s.TokenExpires}
	}
	enrolled, err := tx.Hosts().List()
	if err != nil {
		return nil, err
	}
	for _, stored := range enrolled {
		h := byName[stored.Name]
		h.Name, h.Zone, h.Liveness, h.Since, h.Drained = stored.Name, stored.Zone, stored.Liveness, stored.Since, stored.Drained
		left, err := amphoraeLeftOn(tx, h.Name, h.Liveness)
		if err != nil {
			return nil, err
		}
		h.Amphorae = len(left)
		byName[h.Name] = h
	}
	hosts := slices.AppendSeq([]listedHost{}, maps.Values(byName))
	slices.SortFunc(hosts, func(a, b listedHost) int { return cmp.Compare(a.Name, b.Name) })
	return hosts, nil
}

func printHosts(hosts []listedHost) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tZONE\tSTATE\tAMPHORAE\tCREDENTIAL")
	for _, h := range hosts {
		state := string(h.Liveness)
		if h.Drained {
			state += ", drained"
		}
		credentials := slices.Concat(lasting("certificate", h.CertificateExpires), lasting("token", h.TokenExpires))
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", cell(h.Name), cell(h.Zone), state, h.Amphorae, cmp.Or(strings.Join(credentials, ", "), "a controller's own"))
	}
	return table.Flush()
}

// lasting says nothing if there is no end.
func lasting(what string, end time.Time) []string {
	switch {
	case end.IsZero():
		return nil
	case time.Now().After(end):
		return []string{what + " expired"}
	}
	return []string{what + " until " + end.UTC().Format(time.RFC3339)}
}
