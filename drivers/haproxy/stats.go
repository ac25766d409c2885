package haproxy

import (
	"context"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/plumbline/plumbline/drivers/balancer"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/state/model"
)

// Stats is what one worker says of the objects that it serves, by ID. Its counters began with it.
type Stats struct {
	Listeners map[string]balancer.ListenerReport
	Pools     map[string]balancer.PoolReport
}

// Stats asks the worker that takes new connections.
func (c Client) Stats(ctx context.Context) (Stats, error) {
	return c.stats(ctx, statsSocket, "show stat")
}

// WorkerStats asks any of the workers in [Processes], by way of the master.
func (c Client) WorkerStats(ctx context.Context, pid int) (Stats, error) {
	return c.stats(ctx, masterSocket, fmt.Sprintf("@!%d show stat", pid))
}

func (c Client) stats(ctx context.Context, socket, command string) (Stats, error) {
	answer, err := c.ask(ctx, socket, command)
	if err != nil {
		return Stats{}, err
	}
	if !strings.HasPrefix(answer, "# pxname,") {
		return Stats{}, unexpected(command, answer)
	}
	table, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(answer, "# "))).ReadAll()
	if err != nil {
		return Stats{}, fmt.Errorf("read HAProxy's statistics: %w", err)
	}
	return summarise(lists.Map(table[1:], func(cells []string) row { return row{table[0], cells} })), nil
}

// row is of one frontend, backend or server.
type row struct{ columns, cells []string }

func (r row) text(column string) string {
	if at := slices.Index(r.columns, column); at >= 0 {
		return r.cells[at]
	}
	return ""
}

// count is 0 for an empty cell.
func (r row) count(column string) uint64 {
	n, _ := strconv.ParseUint(r.text(column), 10, 64)
	return n
}

// object reads the name of the row's section, such as pool:POOL:LISTENER.
func (r row) object() (kind, id string) {
	kind, rest, _ := strings.Cut(r.text("pxname"), ":")
	id, _, _ = strings.Cut(rest, ":")
	return kind, id
}

// isServer goes by the type, since a member may be named BACKEND.
func (r row) isServer() bool { return r.text("type") == "2" }

func summarise(rows []row) Stats {
	probes := map[string]row{} // by the name that servers track
	for _, r := range rows {
		if kind, _ := r.object(); kind == "monitor" && r.isServer() {
			probes[r.text("pxname")+"/"+r.text("svname")] = r
		}
	}
	stats := Stats{Listeners: map[string]balancer.ListenerReport{}, Pools: map[string]balancer.PoolReport{}}
	for _, r := range rows {
		switch kind, id := r.object(); kind {
		case "listener":
			stats.Listeners[id] = listenerReport(r)
		case "pool": // its backends agree, for they track the same probes
			pool := stats.Pools[id]
			if pool.Members == nil {
				pool.Members = map[string]balancer.MemberReport{}
			}
			if r.isServer() {
				pool.Members[r.text("svname")] = memberReport(r, probes[r.text("tracked")])
			} else {
				pool.Down = r.text("status") == "DOWN"
			}
			stats.Pools[id] = pool
		}
	}
	return stats
}

func listenerReport(frontend row) balancer.ListenerReport {
	return balancer.ListenerReport{
		Full: frontend.count("scur") >= frontend.count("slim"), // its status stays OPEN
		Stats: model.Statistics{
			ActiveConnections: frontend.count("scur"),
			TotalConnections:  frontend.count("stot"),
			BytesIn:           frontend.count("bin"),
			BytesOut:          frontend.count("bout"),
			RequestErrors:     frontend.count("ereq"),
		},
	}
}

func memberReport(server, probe row) balancer.MemberReport {
	status, _, _ := strings.Cut(server.text("status"), " ") // as in "UP 1/3"
	lastCheck := strings.TrimPrefix(probe.text("check_status"), "* ")
	switch {
	case status == "MAINT":
		return balancer.MemberReport{Status: model.OperatingOffline}
	case server.text("tracked") == "":
		return balancer.MemberReport{Status: model.OperatingNoMonitor}
	case status == "DOWN":
		return balancer.MemberReport{Status: model.OperatingError, Reason: failure(lastCheck, probe)}
	case lastCheck == "INI": // HAProxy presumes that it is up
		return balancer.MemberReport{Status: model.OperatingOffline, Reason: "it has not been checked yet"}
	case status == "DRAIN" || server.count("weight") == 0:
		return balancer.MemberReport{Status: model.OperatingDraining}
	}
	return balancer.MemberReport{Status: model.OperatingOnline}
}

// failures words HAProxy's verdicts on a check. None quotes the member, whose text is not to be trusted.
var failures = map[string]string{
	"L4CON":    "the connection was refused, or there is no route",
	"L4TOUT":   "the connection timed out",
	"L6RSP":    "the TLS handshake failed",
	"L6TOUT":   "the TLS handshake timed out",
	"L7RSP":    "its answer is not HTTP",
	"L7TOUT":   "it did not answer in time",
	"L7STS":    "it answered with an unexpected status",
	"PROCERR":  "it does not answer pings",
	"PROCTOUT": "it does not answer pings",
	"SOCKERR":  "the check could not be sent",
}

func failure(lastCheck string, probe row) string {
	if code := probe.count("check_code"); lastCheck == "L7STS" && code != 0 { // saved state has no code
		return fmt.Sprintf("it answered with status %d", code)
	}
	if reason, failed := failures[lastCheck]; failed {
		return reason
	}
	return "it has not yet passed max_retries checks in a row"
}
