package store

import (
	"fmt"
	"net/netip"
)

// Allocation is an address of one of the file's subnets that a load balancer has.
type Allocation struct {
	Subnet       string
	Address      netip.Addr
	LoadBalancer string
	Purpose      string // tells it from the load balancer's others
}

const selectAllocations = "SELECT subnet_id, address, loadbalancer_id, purpose FROM addresses"

func allocationColumns(a *Allocation) []any {
	return []any{&a.Subnet, (*addressColumn)(&a.Address), &a.LoadBalancer, &a.Purpose}
}

type addressColumn netip.Addr

func (a *addressColumn) Scan(column any) error {
	return (*netip.Addr)(a).UnmarshalText(fmt.Appendf(nil, "%s", column))
}

// AllocationsIn lists those of a subnet.
func (tx *Tx) AllocationsIn(subnet string) ([]Allocation, error) {
	return all(tx, allocationColumns, selectAllocations+" WHERE subnet_id = ?", subnet)
}

// AllocationsOf lists those of a load balancer.
func (tx *Tx) AllocationsOf(loadBalancer string) ([]Allocation, error) {
	return all(tx, allocationColumns, selectAllocations+" WHERE loadbalancer_id = ?", loadBalancer)
}

// Allocate fails if the address is taken.
func (tx *Tx) Allocate(a Allocation) error {
	return tx.exec("INSERT INTO addresses (subnet_id, address, loadbalancer_id, purpose) VALUES (?, ?, ?, ?)",
		a.Subnet, a.Address.String(), a.LoadBalancer, a.Purpose)
}

// Free gives an address back.
func (tx *Tx) Free(a Allocation) error {
	return tx.exec("DELETE FROM addresses WHERE subnet_id = ? AND address = ?", a.Subnet, a.Address.String())
}
