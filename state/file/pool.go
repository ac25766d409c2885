package file

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/plumbline/plumbline/state/model"
)

// What a health monitor gets where Octavia has no default.
const (
	defaultDelay      = 5 * time.Second
	defaultMaxRetries = 2
)

func readPool(v *value, can model.Capabilities) model.Pool {
	v.fields(append(poolTLSKeys(), "description", "admin_state_up", "protocol", "lb_algorithm", "session_persistence", "tls_enabled",
		"members", "healthmonitor")...)
	v.get("description").remark()
	pool := model.Pool{
		ID:                 v.step,
		AdminStateUp:       v.get("admin_state_up").boolean(true),
		Protocol:           choice(v.require("protocol"), model.PoolProtocols()...),
		LBAlgorithm:        choiceOr(v.get("lb_algorithm"), can.Algorithms[0], model.LBAlgorithms()),
		SessionPersistence: readPersistence(v.get("session_persistence")),
		Members:            each(v.get("members").items(), readMember),
		HealthMonitor:      readMonitor(v.get("healthmonitor"), v.step),
	}
	if enabled := v.get("tls_enabled"); enabled.boolean(false) {
		pool.TLS = readPoolTLS(v)
	} else if enabled == nil || !enabled.muted {
		v.forbid("needs tls_enabled: true", poolTLSKeys()...)
	}
	return pool
}

func readPersistence(v *value) model.SessionPersistence {
	if v == nil {
		return model.SessionPersistence{}
	}
	v.fields("type", "cookie_name", "persistence_timeout", "persistence_granularity")
	p := model.SessionPersistence{
		Type:        choice(v.require("type"), model.PersistenceTypes()...),
		CookieName:  v.get("cookie_name").text(),
		Timeout:     v.get("persistence_timeout").duration(0),
		Granularity: readGranularity(v.get("persistence_granularity")),
	}
	if timeout := v.get("persistence_timeout"); timeout != nil && p.Timeout == 0 {
		timeout.refuse("0s is no time: leave the key out for %s", model.DefaultPersistenceTimeout)
	}
	return p
}

func readGranularity(v *value) int {
	const expected = "a prefix length, or a netmask such as 255.255.255.0"
	text, ok := v.scalar(expected)
	length := model.ParseGranularity(text)
	if ok && length == 0 {
		v.refuse("%q is not %s", text, expected)
	}
	return length
}

func readMember(v *value) model.Member {
	v.fields("name", "admin_state_up", "address", "protocol_port", "weight", "backup", "monitor_address", "monitor_port")
	m := model.Member{
		AdminStateUp:   v.get("admin_state_up").boolean(true),
		Address:        readAddress(v.require("address")),
		ProtocolPort:   v.require("protocol_port").number(0),
		Weight:         v.get("weight").number(1),
		Backup:         v.get("backup").boolean(false),
		MonitorAddress: readAddress(v.get("monitor_address")),
		MonitorPort:    v.get("monitor_port").number(0),
	}
	if port := v.get("monitor_port"); port != nil && m.MonitorPort == 0 {
		port.refuse("0 is not a port: leave the key out for protocol_port")
	}
	m.ID = cmp.Or(v.get("name").name(), fmt.Sprintf("%s-%d", strings.Trim(strings.ReplaceAll(m.Address.String(), ":", "."), "."), m.ProtocolPort))
	return m
}

func readMonitor(v *value, id string) *model.HealthMonitor {
	if v == nil {
		return nil
	}
	v.fields("admin_state_up", "type", "delay", "timeout", "max_retries", "max_retries_down",
		"http_method", "url_path", "expected_codes", "http_version", "domain_name")
	m := &model.HealthMonitor{
		ID:             id,
		AdminStateUp:   v.get("admin_state_up").boolean(true),
		Type:           choice(v.require("type"), model.MonitorTypes()...),
		Delay:          v.get("delay").duration(defaultDelay),
		MaxRetries:     v.get("max_retries").number(defaultMaxRetries),
		MaxRetriesDown: v.get("max_retries_down").number(3),
		HTTPMethod:     choice(v.get("http_method"), model.HTTPMethods()...),
		URLPath:        v.get("url_path").text(),
		ExpectedCodes:  readExpectedCodes(v.get("expected_codes")),
		HTTPVersion:    choice(v.get("http_version"), model.HTTPVersions()...),
		DomainName:     v.get("domain_name").text(),
	}
	m.Timeout = v.get("timeout").duration(min(max(m.Delay.Truncate(time.Second), time.Second), defaultDelay))
	if m.Type.SpeaksHTTP() {
		m.HTTPMethod, m.URLPath = cmp.Or(m.HTTPMethod, "GET"), cmp.Or(m.URLPath, "/")
		m.ExpectedCodes = orDefault(m.ExpectedCodes, []model.CodeRange{{First: 200, Last: 200}})
		if m.DomainName != "" {
			m.HTTPVersion = cmp.Or(m.HTTPVersion, "1.1")
		}
		m.HTTPVersion = cmp.Or(m.HTTPVersion, "1.0")
	}
	return m
}

// readExpectedCodes takes Octavia's "200,202" and "200-204", or a list of such.
func readExpectedCodes(v *value) (codes []model.CodeRange) {
	const expected = `status codes such as 200, "200,202" or 200-204`
	items := v.items()
	if v != nil && len(items) == 0 {
		v.refuseKey("has no value: expected %s", expected)
	}
	for _, item := range items {
		text, _ := item.scalar(expected)
		parsed := model.ParseCodeRanges(text)
		if parsed == nil {
			item.refuse("%q is not %s", text, expected)
		}
		codes = append(codes, parsed...)
	}
	return codes
}
