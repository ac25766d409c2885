package model

import (
	"cmp"
	"net/netip"
	"strings"
)

// AddressRange includes both of its ends.
type AddressRange struct{ First, Last netip.Addr }

// RangeOf returns all the addresses of a prefix.
func RangeOf(prefix netip.Prefix) AddressRange {
	first := prefix.Masked().Addr()
	bytes := first.AsSlice()
	for bit := prefix.Bits(); bit < 8*len(bytes); bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return AddressRange{first, last}
}

func (r AddressRange) String() string { return r.First.String() + "-" + r.Last.String() }

// Contains reports whether an address is in the range.
func (r AddressRange) Contains(addr netip.Addr) bool {
	return r.First.Compare(addr) <= 0 && addr.Compare(r.Last) <= 0
}

// AppendAddresses finds the IPv4 addresses, and the ranges FIRST..LAST, in lists as OVN writes them.
func AppendAddresses(taken []AddressRange, texts ...string) []AddressRange {
	for _, word := range strings.FieldsFunc(strings.Join(texts, " "), func(r rune) bool { return strings.ContainsRune("{}, \t", r) }) {
		word, _, _ = strings.Cut(word, "/")
		from, to, _ := strings.Cut(word, "..")
		first, _ := netip.ParseAddr(from)
		if last, _ := netip.ParseAddr(cmp.Or(to, from)); first.Is4() && last.Is4() {
			taken = append(taken, AddressRange{First: first, Last: last})
		}
	}
	return taken
}
