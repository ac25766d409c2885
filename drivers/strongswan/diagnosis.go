package strongswan

import (
	"bytes"
	"strings"
	"time"

	"github.com/plumbline/plumbline/drivers/ike"
)

// diagnosis follows a log, and keeps the latest verdict on each connection.
type diagnosis struct {
	conns    map[string]ike.Connection
	verdicts map[string]ike.Verdict
	sas      map[string]*trail
	// The children of each connection that have come up since it was loaded.
	proven    map[string]map[string]bool
	refusedAt map[string]time.Time
}

func (d diagnosis) forget(conn string) {
	delete(d.verdicts, conn)
	delete(d.refusedAt, conn)
}

// trail is what the log has shown of one IKE SA.
type trail struct {
	conn        string
	established bool
	explained   bool
}

// Diagnose implements [ike.Backend].
func (Backend) Diagnose(log []byte, conns map[string]ike.Connection) map[string]ike.Verdict {
	d := diagnosis{conns, map[string]ike.Verdict{}, map[string]*trail{}, map[string]map[string]bool{}, map[string]time.Time{}}
	for line := range bytes.Lines(log) {
		if fields := logLine.FindStringSubmatch(strings.TrimRight(string(line), "\n")); fields != nil {
			at, _ := time.Parse(time.DateTime, fields[1])
			d.read(at, fields[2], fields[3], fields[4])
		}
	}
	return d.verdicts
}

func (d diagnosis) read(at time.Time, name, id, text string) {
	if id == "" {
		if started.MatchString(text) {
			clear(d.verdicts)
			clear(d.sas)
			clear(d.proven)
			clear(d.refusedAt)
		} else if m := loaded.FindStringSubmatch(text); m != nil {
			d.forget(m[1])
			delete(d.proven, m[1])
		}
		return
	}
	if d.sas[id] == nil {
		d.sas[id] = &trail{}
	}
	sa := d.sas[id]
	if name != "" {
		sa.conn = name
	} else if m := caller.FindStringSubmatch(text); m != nil {
		sa.conn = ike.ConnectionAt(d.conns, m[1]+m[2])
	}

	switch child := childUp.FindStringSubmatch(text); {
	case ikeUp.MatchString(text):
		// A new IKE SA does not make a refused child any more welcome.
		sa.established, sa.explained = true, d.verdicts[sa.conn].AboutChild()
		if !sa.explained {
			d.forget(sa.conn)
		}
	case child != nil:
		sa.explained = false
		d.prove(sa.conn, child[1])
	case sa.conn != "":
		sa.established = sa.established || childExchange.MatchString(text)
		d.judge(at, sa, text)
	}
}

// prove forgets a verdict once no child is left that it could be about.
func (d diagnosis) prove(conn, child string) {
	if d.proven[conn] == nil {
		d.proven[conn] = map[string]bool{}
	}
	if d.proven[conn][child] = true; len(d.proven[conn]) >= len(d.conns[conn].Children) {
		d.forget(conn)
	}
}

func (d diagnosis) judge(at time.Time, sa *trail, text string) {
	version := d.conns[sa.conn].IKE.Version
	v, vague := ike.Match(symptoms, version, text)
	refused, known := d.refusedAt[sa.conn]
	if v.Cause == "" || vague && (sa.explained || known && !sa.established && at.Sub(refused) < ike.Sulking) {
		return
	} else if !vague {
		d.refusedAt[sa.conn] = at
	}
	d.verdicts[sa.conn], sa.explained = v.InPhase(version, sa.established), sa.explained || !vague
}
