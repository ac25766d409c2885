package keepalived

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strings"
	"time"

	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

// UDPListeners lists the enabled listeners that IPVS carries.
func UDPListeners(lb model.LoadBalancer) (listeners []model.Listener) {
	for _, l := range lb.EnabledListeners() {
		if l.Protocol == model.ProtocolUDP {
			listeners = append(listeners, l)
		}
	}
	return listeners
}

// service is one listener on one VIP, with the enabled members of that family.
type service struct {
	VIP   netip.AddrPort
	Limit uint32 // flows for each member; 0: any number
	Pool  model.Pool
}

// servicesOf leaves out those without a member, as keepalived would.
func servicesOf(lb model.LoadBalancer, l model.Listener) (services []service) {
	for _, pool := range lb.PoolsOf(l) {
		for _, vip := range lb.VIP.Addresses() {
			s := service{VIP: netip.AddrPortFrom(vip.Addr(), uint16(l.ProtocolPort)), Limit: uint32(max(l.ConnectionLimit, 0)), Pool: pool}
			s.Pool.Members = nil
			for _, m := range pool.Members {
				if m.AdminStateUp && m.Address.BitLen() == vip.Addr().BitLen() {
					s.Pool.Members = append(s.Pool.Members, m)
				}
			}
			if s.Pool.Members != nil {
				services = append(services, s)
			}
		}
	}
	return services
}

var schedulers = map[model.LBAlgorithm]string{model.RoundRobin: "wrr", model.LeastConnections: "wlc", model.SourceIP: "sh", model.SourceIPPort: "sh"}

// persistence is in seconds, and 0 for none.
func (s service) persistence() uint32 { return uint32(s.Pool.SessionPersistence.Lasts() / time.Second) }

// table is what a keepalived is to keep in the kernel. It lies beside the
// configuration, for [IPVSDaemon] to compare with.
type table struct {
	Netns    string
	Services []service
}

func tableFile(name string) string { return name + ".json" }

// IPVS returns the keepalived that programs the kernel for a load balancer's UDP
// listeners and checks their members. Its ReloadOn are the files to declare.
// It is nil if there is no member to send to.
func IPVS(lb model.LoadBalancer, netns, name string) (*process.Process, error) {
	wanted := table{Netns: netns}
	var config strings.Builder
	for _, l := range UDPListeners(lb) {
		for _, s := range servicesOf(lb, l) {
			if err := s.render(&config); err != nil {
				return nil, fmt.Errorf("listener %s, pool %s: %w", l.ID, s.Pool.ID, err)
			}
			wanted.Services = append(wanted.Services, s)
		}
	}
	if wanted.Services == nil {
		return nil, nil
	}
	record, err := json.Marshal(wanted)
	p := confined(netns, name, []string{"--check", "--checkers_pid", childPIDFile},
		file.File{Name: name + ".conf", Content: "global_defs {\n    router_id plumbline\n}\n" + config.String(), Mode: 0o600},
		file.File{Name: tableFile(name), Content: string(record), Mode: 0o600})
	return &p, err
}

func (s service) render(config *strings.Builder) error {
	scheduler, known := schedulers[s.Pool.LBAlgorithm]
	if !known {
		return fmt.Errorf("lb_algorithm cannot be %q", s.Pool.LBAlgorithm)
	}
	fmt.Fprintf(config, "\nvirtual_server %s %d {\n    protocol UDP\n    lvs_method NAT\n    lvs_sched %s\n", s.VIP.Addr(), s.VIP.Port(), scheduler)
	if scheduler == "sh" {
		config.WriteString("    sh-fallback\n") // from a member that drains
	}
	if s.Pool.LBAlgorithm == model.SourceIPPort {
		config.WriteString("    sh-port\n")
	}
	switch p := s.Pool.SessionPersistence; p.Type {
	case "":
	case model.PersistSourceIP:
		fmt.Fprintf(config, "    persistence_timeout %d\n    persistence_granularity %s\n", s.persistence(), granularity(p.Granularity, s.VIP.Addr()))
	default:
		return fmt.Errorf("session_persistence cannot be %q", p.Type)
	}
	if hm := s.Pool.HealthMonitor; s.Pool.Monitored() {
		// With alpha, a new member gets no flow until it has passed a check.
		fmt.Fprintf(config, "    alpha\n    warmup 0\n    delay_loop %d\n    delay_before_retry %[1]d\n    connect_timeout %d\n",
			hm.Delay/time.Second, hm.Timeout/time.Second)
	}
	for _, m := range s.Pool.Members {
		if err := s.renderMember(config, m); err != nil {
			return err
		}
	}
	config.WriteString("}\n")
	return nil
}

// granularity is a mask for IPv4, and a length for IPv6.
func granularity(bits int, vip netip.Addr) string {
	if bits = cmp.Or(bits, vip.BitLen()); vip.Is4() {
		return net.IP(net.CIDRMask(bits, vip.BitLen())).String()
	}
	return fmt.Sprint(bits)
}

func (s service) renderMember(config *strings.Builder, m model.Member) error {
	if m.Backup || m.Address.Zone()+m.MonitorAddress.Zone() != "" {
		return fmt.Errorf("member %s: IPVS has no backups, and no addresses with a zone", m.ID)
	}
	fmt.Fprintf(config, "    real_server %s %d {\n        weight %d\n        uthreshold %d\n", m.Address, m.ProtocolPort, m.Weight, s.Limit)
	if s.Pool.Monitored() {
		kind, options, err := checker(*s.Pool.HealthMonitor)
		if err != nil {
			return err
		}
		target := m.MonitorEndpoint()
		fmt.Fprintf(config, "        %s {\n            connect_ip %s\n            connect_port %d\n            retry %d\n%s        }\n",
			kind, target.Addr(), target.Port(), s.Pool.HealthMonitor.MaxRetriesDown-1, options) // Only here may retry be 0.
	}
	config.WriteString("    }\n")
	return nil
}

// keepalived has no escapes, takes ! and # for comments and $ for variables, and
// cuts a line at 1,024 bytes. So text is refused unless it is harmless.
var (
	plainPath = regexp.MustCompile(`^/[\w./?=&%:,;+@~*()\[\]-]*$`)
	plainHost = regexp.MustCompile(`^\w[\w.:-]*$`)
)

const maxPath, maxHost = 900, 255

func checker(hm model.HealthMonitor) (kind, options string, err error) {
	switch {
	case hm.Type == model.MonitorUDPConnect:
		return "UDP_CHECK", "", nil
	case hm.Type == model.MonitorTCP:
		return "TCP_CHECK", "", nil
	case hm.Type != model.MonitorHTTP || hm.HTTPMethod != "GET":
		return "", "", fmt.Errorf("a UDP pool cannot be checked by %q", strings.TrimSpace(string(hm.Type)+" "+hm.HTTPMethod))
	case len(hm.URLPath) > maxPath || !plainPath.MatchString(hm.URLPath):
		return "", "", fmt.Errorf("url_path cannot be %q for a UDP pool: keep it within %d characters, and percent-encode ! # $ and '", hm.URLPath, maxPath)
	case len(hm.DomainName) > maxHost || hm.DomainName != "" && !plainHost.MatchString(hm.DomainName):
		return "", "", fmt.Errorf("domain_name cannot be %q", hm.DomainName)
	}
	if hm.HTTPVersion == "1.1" {
		options += "            http_protocol 1.1\n"
	}
	if hm.DomainName != "" {
		options += "            virtualhost " + hm.DomainName + "\n"
	}
	options += "            url {\n                path " + hm.URLPath + "\n"
	for _, codes := range hm.ExpectedCodes {
		options += fmt.Sprintf("                status_code %d-%d\n", codes.First, codes.Last)
	}
	return "HTTP_GET", options + "            }\n", nil
}
