package cloud

import (
	"cmp"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/secret"
)

const healthSection = "health_manager"

// The health manager's options. Where one is empty, [health.Defaults] holds.
var (
	optBeatInterval  = config.Declare(healthSection, "heartbeat_interval", "")
	optBeatTimeout   = config.Declare(healthSection, "heartbeat_timeout", "")
	optCheckInterval = config.Declare(healthSection, "health_check_interval", "")
	optThreshold     = config.Declare(healthSection, "failover_threshold", "")
	optBeatKey       = config.Declare(healthSection, "heartbeat_key", "")
	optBeatIP        = config.Declare(healthSection, "bind_ip", "")
	optBeatPort      = config.Declare(healthSection, "bind_port", "")
	optBeatTargets   = config.Declare(healthSection, "controller_ip_port_list", "")
	optBeatBuffer    = config.Declare(healthSection, "sock_rlimit", "0")
	optEncryptBeats  = config.Declare("plumbline", "encrypt_heartbeats", "false")
)

func healthOptions() []config.Option {
	return []config.Option{
		optBeatInterval, optBeatTimeout, optCheckInterval, optThreshold, optBeatKey,
		optBeatIP, optBeatPort, optBeatTargets, optBeatBuffer, optEncryptBeats,
	}
}

const (
	octaviasBeatPort = 5555
	// fewestBeats in a timeout let one be lost and the next be late.
	fewestBeats = 3
)

func (r *reader) health() health.Settings {
	s := health.Defaults()
	seconds := func(option config.Option, least int, fallback time.Duration) time.Duration {
		return cmp.Or(time.Duration(r.optionalNumber(option, least, 86400))*time.Second, fallback)
	}
	beats := int(s.Timeout / s.Interval)
	s.Interval = seconds(optBeatInterval, 1, s.Interval)
	s.Timeout = seconds(optBeatTimeout, 1, time.Duration(beats)*s.Interval)
	r.faultUnless(s.Timeout >= fewestBeats*s.Interval, optBeatTimeout, "expected at least %d times %s", fewestBeats, optBeatInterval.Name)
	s.CheckEvery = seconds(optCheckInterval, 1, s.CheckEvery)
	s.Threshold = r.optionalNumber(optThreshold, 1, math.MaxInt32)
	s.Key, s.Encrypt = secret.New(r.text(optBeatKey)), r.Bool(optEncryptBeats.Key)
	s.ReceiveBuffer = cmp.Or(r.optionalNumber(optBeatBuffer, 0, math.MaxInt32), s.ReceiveBuffer)

	if text := r.text(optBeatIP); text != "" {
		s.BindIP, _ = netip.ParseAddr(text)
		r.faultUnless(s.BindIP.IsValid(), optBeatIP, "expected an IP address")
	}
	for i, text := range r.list(optBeatTargets) {
		s.Targets = append(s.Targets, ipAndPort(text))
		r.faultUnless(s.Targets[i].IsValid() && s.Targets[i].Port() != 0, optBeatTargets, "item %d is not IP:PORT", i+1)
	}
	if s.BindPort = uint16(r.optionalNumber(optBeatPort, 1, 65535)); s.BindIP.IsValid() || len(s.Targets) > 0 {
		s.BindPort = cmp.Or(s.BindPort, octaviasBeatPort)
	}
	if len(s.Targets) == 0 && s.BindIP.IsValid() && !s.BindIP.IsUnspecified() {
		s.Targets = []netip.AddrPort{netip.AddrPortFrom(s.BindIP, s.BindPort)}
	}
	return s
}

// optionalNumber is 0 for an option that is empty, or faulty.
func (r *reader) optionalNumber(option config.Option, least, most int) int {
	if r.text(option) == "" {
		return 0
	} else if n := r.number(option, least, most); least <= n && n <= most {
		return n
	}
	return 0
}

// ipAndPort takes an IPv6 address with brackets or without, as Octavia does.
func ipAndPort(text string) netip.AddrPort {
	at := strings.LastIndexByte(text, ':')
	addr, _ := netip.ParseAddr(strings.Trim(text[:max(at, 0)], "[]"))
	port, err := strconv.ParseUint(text[at+1:], 10, 16)
	if err != nil {
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(addr, uint16(port))
}
