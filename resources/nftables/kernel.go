package nftables

import (
	"errors"
	"net"
	"net/netip"
	"reflect"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/binaryutil"
	"github.com/google/nftables/expr"
	"github.com/google/nftables/userdata"
	mdnetlink "github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

const (
	tableName = "plumbline"
	// priority is ahead of iptables' source NAT, which has 100 with either back end.
	priority = 90
	// bufferSize holds a transaction of some ten thousand rules, and their acknowledgements.
	bufferSize = 32 << 20
)

func table() *nftables.Table {
	return &nftables.Table{Name: tableName, Family: nftables.TableFamilyIPv4}
}

func chain() *nftables.Chain {
	return &nftables.Chain{
		Table: table(), Name: "keep-source", Type: nftables.ChainTypeNAT, Policy: new(nftables.ChainPolicyAccept),
		Hooknum: nftables.ChainHookPostrouting, Priority: nftables.ChainPriorityRef(priority),
	}
}

// unfinished is an empty chain that stays until the flows have been cleared, so
// that a crash before then leaves drift.
func unfinished() *nftables.Chain { return &nftables.Chain{Table: table(), Name: "unfinished"} }

func connected(name string, use func(*nftables.Conn) error) error {
	return netns.Do(name, func() error {
		c, err := nftables.New(nftables.AsLasting(), nftables.WithSockOptions(func(c *mdnetlink.Conn) error {
			return errors.Join(c.SetReadBuffer(bufferSize), c.SetWriteBuffer(bufferSize))
		}))
		if errors.Is(err, unix.EPROTONOSUPPORT) {
			return errUnsupported
		} else if err != nil {
			return err
		}
		return errors.Join(use(c), c.CloseLasting())
	})
}

var errUnsupported = errors.New("the kernel has no nftables")

func add(c *nftables.Conn, paths []Path, comment string) {
	c.CreateTable(table())
	c.AddChain(chain())
	c.AddChain(unfinished())
	for _, p := range paths {
		c.AddRule(&nftables.Rule{Table: table(), Chain: chain(), Exprs: p.rule(), UserData: userdata.AppendString(nil, userdata.TypeComment, comment)})
	}
}

// read returns nil if there is no table. Each of our rules has the mark as its
// comment; in a table that has been flushed, only our chain is left to go by.
func read(c *nftables.Conn, s engine.Scope, name string) (*engine.Found[Exemption], error) {
	tables, err := c.ListTablesOfFamily(nftables.TableFamilyIPv4)
	if errors.Is(err, unix.EINVAL) { // The request has no arguments, so it is the subsystem that netfilter does not know.
		return nil, errUnsupported
	}
	i := slices.IndexFunc(tables, func(t *nftables.Table) bool { return t.Name == tableName })
	if err != nil || i < 0 {
		return nil, err
	}
	chains, err := c.ListChainsOfTableFamily(nftables.TableFamilyIPv4)
	if err != nil {
		return nil, err
	}
	chains = slices.DeleteFunc(chains, func(ch *nftables.Chain) bool { return ch.Table.Name != tableName })

	have := Exemption{Netns: name}
	if tables[i].Flags != 0 {
		have.flaw = "the table has flags"
	} else if len(chains) != 1 || !hookedAsOurs(chains[0]) {
		have.flaw = "its chains have changed"
	}
	var owners []mark.Owner
	for _, ch := range chains {
		rules, err := c.GetRules(table(), ch)
		if err != nil {
			return nil, err
		}
		for _, r := range rules {
			comment, _ := userdata.GetString(r.UserData, userdata.TypeComment)
			owner, _ := mark.ParseAlias(comment)
			owners = append(owners, owner)
			if p, known := pathOf(r.Exprs); known && owner == mark.Of(s) {
				have.Paths = append(have.Paths, p)
			} else {
				have.flaw = "a rule is not as it was made"
			}
		}
	}
	found := &engine.Found[Exemption]{Value: have}
	if len(owners) == 0 && !slices.ContainsFunc(chains, hookedAsOurs) {
		owners = append(owners, mark.Owner{})
	}
	if len(owners) > 0 && !slices.Contains(owners, mark.Of(s)) {
		found.Foreign = owners[0].ForeignTo(s)
	}
	return found, nil
}

func hookedAsOurs(have *nftables.Chain) bool {
	want := chain()
	return reflect.DeepEqual(
		[]any{have.Name, have.Type, have.Hooknum, have.Priority, have.Policy},
		[]any{want.Name, want.Type, want.Hooknum, want.Priority, want.Policy})
}

// rule is "ip saddr FROM ip daddr TO ct status & dnat == 0 snat to ip saddr".
func (p Path) rule() []expr.Any {
	const source, destination, statusDNAT = 12, 16, 1 << 5
	load := func(offset uint32) expr.Any {
		return &expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: offset, Len: 4}
	}
	match := func(loaded expr.Any, mask, value []byte) []expr.Any {
		return []expr.Any{
			loaded,
			&expr.Bitwise{SourceRegister: 1, DestRegister: 1, Len: 4, Mask: mask, Xor: make([]byte, 4)},
			&expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: value},
		}
	}
	return slices.Concat(
		match(load(source), net.CIDRMask(p.From.Bits(), 32), p.From.Addr().AsSlice()),
		match(load(destination), net.CIDRMask(p.To.Bits(), 32), p.To.Addr().AsSlice()),
		match(&expr.Ct{Register: 1, Key: expr.CtKeySTATUS}, binaryutil.NativeEndian.PutUint32(statusDNAT), make([]byte, 4)),
		[]expr.Any{load(source), &expr.NAT{Type: expr.NATTypeSourceNAT, Family: unix.NFPROTO_IPV4, RegAddrMin: 1, RegAddrMax: 1}})
}

// pathOf is the reverse of [Path.rule].
func pathOf(rule []expr.Any) (Path, bool) {
	var prefixes []netip.Prefix
	var bits int
	for _, e := range rule {
		switch e := e.(type) {
		case *expr.Bitwise:
			bits, _ = net.IPMask(e.Mask).Size()
		case *expr.Cmp:
			addr, _ := netip.AddrFromSlice(e.Data)
			prefixes = append(prefixes, netip.PrefixFrom(addr, bits))
		}
	}
	if len(prefixes) < 2 {
		return Path{}, false
	}
	p := Path{prefixes[0], prefixes[1]}
	return p, reflect.DeepEqual(rule, p.rule())
}
