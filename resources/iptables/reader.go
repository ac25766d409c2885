package iptables

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/netns"
)

// reader reads tables, and runs iptables-save only when it must.
type reader struct{ saves cache[family, cachedSave] }

type cachedSave struct {
	revision revision
	legacy   string
	tables   save
}

// read returns at least the wanted tables of a family and those in which the
// owner has a chain.
func (r *reader) read(ctx context.Context, f family, o owner, want []Table) (tables save, err error) {
	err = netns.Do(f.netns, func() error {
		chains, err := nftChains(f.ipv6)
		if err != nil {
			return err
		}
		legacy, err := legacyTables(f.ipv6)
		if err != nil {
			return err
		}
		var needed []string
		for _, chain := range chains {
			wanted := slices.ContainsFunc(want, func(t Table) bool { return t.Name == chain.table })
			if (wanted || strings.HasPrefix(chain.name, o.prefix)) && !slices.Contains(needed, chain.table) {
				needed = append(needed, chain.table)
			}
		}
		if len(needed) == 0 && legacy == "" {
			return nil
		}
		if tables, err = r.save(ctx, f, legacy); err != nil {
			return err
		}
		for _, name := range needed {
			if tables[name].incompatible {
				return fmt.Errorf("%s cannot read the table %s, which has rules that only nft can express", programName(f.ipv6, "save"), name)
			}
		}
		return nil
	})
	return tables, err
}

func (r *reader) save(ctx context.Context, f family, legacy string) (save, error) {
	// Read first: a commit during the save then leaves an entry that never matches.
	now, known := currentRevision()
	if cached, found := r.saves.get(f); found && known && cached.revision == now && cached.legacy == legacy {
		return cached.tables, nil
	}
	output, err := runSave(ctx, f.ipv6)
	if err != nil {
		return nil, err
	}
	tables, err := parseSave(output)
	if err != nil {
		return nil, err
	}
	// The legacy back end has no revision, but it cannot have a rule without a table.
	if header, _, _ := strings.Cut(output, "\n"); known && (len(tables) == 0 || strings.Contains(header, "(nf_tables)")) {
		r.saves.put(f, cachedSave{now, legacy, tables})
	}
	return tables, nil
}
