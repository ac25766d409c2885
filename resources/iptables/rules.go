package iptables

import (
	"context"
	"maps"
	"slices"
)

// Rules lists those of every chain in a table, whoever made them, in no order.
func Rules(ctx context.Context, namespace string, ipv6 bool, table string) ([]string, error) {
	tables, err := new(reader).read(ctx, family{namespace, ipv6}, owner{}, []Table{{Name: table}})
	return slices.Concat(slices.Collect(maps.Values(tables[table].chains))...), err
}
