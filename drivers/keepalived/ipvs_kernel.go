package keepalived

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/netip"

	"github.com/cloudflare/ipvs"

	"github.com/plumbline/plumbline/drivers/balancer"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/state/model"
)

// ErrNoIPVS means that the kernel cannot balance UDP.
var ErrNoIPVS = errors.New("this kernel has no IPVS (the module ip_vs)")

// ProbeIPVS fails with [ErrNoIPVS] if the kernel lacks it. Asking loads the module.
func ProbeIPVS() error {
	return withIPVS(netns.Host, func(ipvs.Client) error { return nil })
}

func withIPVS(namespace string, use func(ipvs.Client) error) error {
	return netns.Do(namespace, func() error {
		client, err := ipvs.New()
		if errors.Is(err, fs.ErrNotExist) {
			return ErrNoIPVS
		} else if err != nil {
			return fmt.Errorf("reach IPVS: %w", err)
		}
		defer client.(io.Closer).Close()
		return use(client)
	})
}

// orNone undoes the library's habit of calling an empty list an error.
func orNone[T any](list []T, err error) ([]T, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return list, err
}

// kernelService is a [service] as the kernel has it. A member that fails its check is not there.
type kernelService struct {
	ipvs.ServiceExtended
	members map[netip.AddrPort]ipvs.DestinationExtended
}

// readKernel lists the services by VIP and port.
func readKernel(client ipvs.Client) (map[netip.AddrPort]kernelService, error) {
	services, err := orNone(client.Services())
	if err != nil {
		return nil, err
	}
	all := map[netip.AddrPort]kernelService{}
	for _, s := range services {
		destinations, err := orNone(client.Destinations(s.Service))
		if err != nil {
			return nil, err
		}
		found := kernelService{s, map[netip.AddrPort]ipvs.DestinationExtended{}}
		for _, d := range destinations {
			found.members[netip.AddrPortFrom(d.Address, d.Port)] = d
		}
		all[netip.AddrPortFrom(s.Address, s.Port)] = found
	}
	return all, nil
}

// ReportIPVS reads from the kernel how the UDP listeners and their pools are.
// The counters began with the keepalived. Unless that is running, the table says nothing of health.
func ReportIPVS(lb model.LoadBalancer, namespace string, running bool) (report balancer.Report, err error) {
	var kernel map[netip.AddrPort]kernelService
	err = withIPVS(namespace, func(client ipvs.Client) (err error) {
		kernel, err = readKernel(client)
		return err
	})
	if err != nil {
		return report, err
	}
	report.Listeners, report.Pools = map[string]balancer.ListenerReport{}, map[string]balancer.PoolReport{}
	for _, l := range UDPListeners(lb) {
		var listener balancer.ListenerReport
		present, whole := map[netip.AddrPort]bool{}, true
		for _, s := range servicesOf(lb, l) {
			found, ok := kernel[s.VIP]
			whole = whole && ok && running
			listener.Full = listener.Full || found.full()
			listener.Stats = listener.Stats.Plus(found.statistics())
			for endpoint := range found.members {
				present[endpoint] = true
			}
		}
		if whole {
			report.Listeners[l.ID] = listener
			for _, pool := range lb.PoolsOf(l) {
				report.Pools[pool.ID] = poolReport(pool, present)
			}
		}
	}
	return report, nil
}

// flows counts those that the kernel still remembers. It calls all of UDP's inactive.
func flows(d ipvs.DestinationExtended) uint32 { return d.ActiveConnections + d.InactiveConnections }

func (s kernelService) full() bool {
	for _, d := range s.members {
		if d.UpperThreshold == 0 || flows(d) < d.UpperThreshold {
			return false
		}
	}
	return len(s.members) > 0
}

func (s kernelService) statistics() model.Statistics {
	stats := model.Statistics{TotalConnections: s.Stats64.Connections, BytesIn: s.Stats64.IncomingBytes, BytesOut: s.Stats64.OutgoingBytes}
	for _, d := range s.members {
		stats.ActiveConnections += uint64(flows(d))
	}
	return stats
}

func poolReport(pool model.Pool, present map[netip.AddrPort]bool) balancer.PoolReport {
	report := balancer.PoolReport{Down: len(pool.Members) > 0, Members: map[string]balancer.MemberReport{}}
	for _, m := range pool.Members {
		member := balancer.MemberReport{Status: model.OperatingOnline}
		switch {
		case !m.AdminStateUp:
			member.Status = model.OperatingOffline
		case !pool.Monitored():
			member.Status = model.OperatingNoMonitor
		case !present[m.Endpoint()]:
			member = balancer.MemberReport{Status: model.OperatingError, Reason: "it has not passed its check"}
		case m.Weight == 0:
			member.Status = model.OperatingDraining
		}
		report.Members[m.ID] = member
		report.Down = report.Down && (!present[m.Endpoint()] || m.Weight == 0)
	}
	return report
}
