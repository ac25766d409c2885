package libreswan

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// listing is what whack --status shows.
type listing struct {
	conns  map[string]*conn
	groups map[string][]string // the names of the conns of each connection
	states []*state
}

// conn is a connection in pluto's sense: one pair of prefixes.
type conn struct {
	serial   string // a new one with each load
	oriented bool   // pluto listens on its local address
	// The algorithms of its newest SAs.
	ikeSuite, childSuite string
}

// state is an IKE or a child SA.
type state struct {
	id, conn string
	words    string // its name, its story or both, as the release has it
	parent   string // the IKE SA of an established child
	newest   bool
	pending  bool // a child waits for it
	rekeyIn  int
	repeatIn int // until it sends its request again

	protocol, spiIn, spiOut string
}

var (
	// An instance of a conn for any peer has a number and an address.
	connLine  = regexp.MustCompile(`^"([^"]+)"(\[\d+\][^"]*?)?: +(.*)`)
	stateLine = regexp.MustCompile(`^#(\d+): "([^"]+)"(?:(?:\[\d+\])+ \S+?)?:\d+(?:\(tcp\))? ([^;]*);(.*)`)
	spiLine   = regexp.MustCompile(`^#(\d+): ".* (esp|ah)[.:]([0-9a-f]+)@\S+ (?:esp|ah)[.:]([0-9a-f]+)@`) // a colon for IPv6
	waitLine  = regexp.MustCompile(`^#(\d+): pending `)

	serialField   = regexp.MustCompile(`conn serial: \$(\d+)`)
	orientedField = regexp.MustCompile(`^(?:host: )?oriented;`)
	suiteField    = regexp.MustCompile(`^(IKE|ESP|AH)(?:v\d)? algorithm newest: ([^;]+)`)
	parentField   = regexp.MustCompile(` (?:IKE SA |ISAKMP SA |isakmp)#(\d+);`)
	repeatField   = regexp.MustCompile(`RETRANSMIT in (\d+)s;`)
	renewalField  = regexp.MustCompile(`(?:REKEY|REPLACE) in (\d+)s;`)
)

// parseStatus fails on an answer that was cut short, which would otherwise read
// as connections that are not loaded.
func parseStatus(status string) (*listing, error) {
	if !strings.Contains(status, "\nTotal IPsec connections: ") || !strings.Contains(status, "\nBare Shunt list:") {
		return nil, errors.New("whack: pluto's status is incomplete")
	}
	l := &listing{conns: map[string]*conn{}, groups: map[string][]string{}}
	byID := map[string]*state{}
	for line := range strings.Lines(status) {
		if m := connLine.FindStringSubmatch(line); m != nil {
			if l.conns[m[1]] == nil {
				l.conns[m[1]] = &conn{}
				l.groups[groupOf(m[1])] = append(l.groups[groupOf(m[1])], m[1])
			}
			l.conns[m[1]].read(m[3], m[2] != "")
		} else if m := stateLine.FindStringSubmatch(line); m != nil {
			st := &state{id: m[1], conn: m[2], words: m[3], parent: group(parentField, m[4]), newest: strings.Contains(m[4], " newest")}
			st.rekeyIn, _ = strconv.Atoi(group(renewalField, m[4])) // The soonest comes first.
			st.repeatIn, _ = strconv.Atoi(group(repeatField, m[4]))
			l.states, byID[st.id] = append(l.states, st), st
		} else if m := spiLine.FindStringSubmatch(line); len(m) > 0 && byID[m[1]] != nil {
			st := byID[m[1]]
			st.protocol, st.spiOut, st.spiIn = strings.ToUpper(m[2]), padSPI(m[3]), padSPI(m[4])
		} else if st := byID[group(waitLine, line)]; st != nil {
			st.pending = true
		}
	}
	return l, nil
}

func (c *conn) read(text string, instance bool) {
	if m := suiteField.FindStringSubmatch(text); len(m) > 0 && m[1] == "IKE" {
		c.ikeSuite = suite(m[2])
	} else if m != nil {
		c.childSuite = suite(m[2])
	}
	if instance {
		return
	}
	if serial := group(serialField, text); serial != "" {
		c.serial = serial
	}
	c.oriented = c.oriented || orientedField.MatchString(text)
}

// group returns the first group of the first match, if there is one.
func group(pattern *regexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

func padSPI(spi string) string { return strings.Repeat("0", max(8-len(spi), 0)) + spi }

var (
	keySize    = regexp.MustCompile(`^(AES_\w+)_(128|192|256)\b`)
	suiteWords = strings.NewReplacer("-NONE", "", "-", "/", "3DES_CBC_192", "3DES_CBC", "MODP", "MODP_",
		"DH19", "ECP_256", "DH20", "ECP_384", "DH21", "ECP_521", "DH31", "CURVE_25519")
)

// suite names algorithms as the status of a strongSwan gateway does.
func suite(plutos string) string {
	return keySize.ReplaceAllString(suiteWords.Replace(strings.TrimSpace(plutos)), "$1-$2")
}

var (
	establishedIKE = regexp.MustCompile(`established IKE SA|(?:IKE|ISAKMP) SA established`)
	// An exchange within an IKE SA.
	childExchange = regexp.MustCompile(`(?i)child|quick|rekey`)
	opening       = regexp.MustCompile(`sent (?:IKE_SA_INIT|Main Mode|Aggressive Mode) request`)
	calling       = regexp.MustCompile(`sent (?:\w+|Main Mode|Aggressive Mode) request|Main Mode I\d|_I\d?\b|waiting for KE`)
)

func (st *state) isChild() bool { return st.spiIn != "" }

func (st *state) isEstablishedIKE() bool { return establishedIKE.MatchString(st.words) }

func (st *state) isExchange() bool { return !st.isChild() && childExchange.MatchString(st.words) }

func (st *state) isIKE() bool { return !st.isChild() && !st.isExchange() }

// isStale picks out a call that is better begun again. pluto doubles its pauses
// without limit, and after three of them no longer takes a peer's advice to use
// another group.
func (st *state) isStale() bool {
	return st.isIKE() && !st.isEstablishedIKE() && calling.MatchString(st.words) &&
		(st.repeatIn > 8 || st.repeatIn > 2 && opening.MatchString(st.words))
}
