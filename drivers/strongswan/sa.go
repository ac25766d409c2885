package strongswan

import (
	"maps"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/state/model"
)

// ikeSA is an entry of list-sas.
type ikeSA struct {
	ID           string             `vici:"uniqueid"`
	Version      int                `vici:"version"`
	State        string             `vici:"state"`
	RemoteHost   string             `vici:"remote-host"`
	Initiator    bool               `vici:"initiator"`
	InitiatorSPI string             `vici:"initiator-spi"`
	ResponderSPI string             `vici:"responder-spi"`
	Cipher       string             `vici:"encr-alg"`
	KeySize      string             `vici:"encr-keysize"`
	Integrity    string             `vici:"integ-alg"`
	PRF          string             `vici:"prf-alg"`
	Group        string             `vici:"dh-group"`
	Age          int                `vici:"established"`
	RekeyIn      int                `vici:"rekey-time"`
	ReauthIn     int                `vici:"reauth-time"`
	Queued       []string           `vici:"tasks-queued"`
	Active       []string           `vici:"tasks-active"`
	Passive      []string           `vici:"tasks-passive"`
	Children     map[string]childSA `vici:"child-sas"`
}

type childSA struct {
	Name      string   `vici:"name"`
	ID        string   `vici:"uniqueid"`
	State     string   `vici:"state"`
	Protocol  string   `vici:"protocol"`
	SPIIn     string   `vici:"spi-in"`
	SPIOut    string   `vici:"spi-out"`
	Cipher    string   `vici:"encr-alg"`
	KeySize   string   `vici:"encr-keysize"`
	Integrity string   `vici:"integ-alg"`
	Group     string   `vici:"dh-group"`
	BytesIn   uint64   `vici:"bytes-in"`
	BytesOut  uint64   `vici:"bytes-out"`
	Age       int      `vici:"install-time"`
	RekeyIn   int      `vici:"rekey-time"`
	Local     []string `vici:"local-ts"`
	Remote    []string `vici:"remote-ts"`
}

// unnamed is what charon calls an SA until it knows whose it is.
const unnamed = "(unnamed)"

func (v *session) SAs(conn ike.Connection) ([]ike.SA, error) { return v.sas(conn.Name) }

func (v *session) sas(conn string) ([]ike.SA, error) {
	listed, err := list[ikeSA](v, "list-sas", "list-sa", conn)
	sas := make([]ike.SA, len(listed))
	for i, sa := range listed {
		sas[i] = sa.shared()
	}
	return sas, err
}

func (v *session) Strangers() ([]ike.SA, error) { return v.sas(unnamed) }

func (sa ikeSA) shared() ike.SA {
	shared := ike.SA{
		IKESA: model.IKESA{
			Version: sa.Version, Algorithms: suite(sa.Cipher, sa.KeySize, sa.Integrity, sa.PRF, sa.Group),
			InitiatorSPI: sa.InitiatorSPI, ResponderSPI: sa.ResponderSPI, RekeyIn: max(sa.RekeyIn, sa.ReauthIn, 0),
		},
		ID: sa.ID, RemoteHost: sa.RemoteHost, Initiator: sa.Initiator, Age: sa.Age, Busy: sa.busy(),
		Unanswered: strings.Trim(sa.ResponderSPI, "0") == "",
		// charon renews only one of IKEv1's twins. Each end moves children between
		// its IKE SAs as it likes, and ignores a delete that comes over another.
		Lingers: sa.Version == 1,
		Phase: map[string]ike.Phase{
			"CREATED": ike.Connecting, "CONNECTING": ike.Connecting, "ESTABLISHED": ike.Established, "REKEYING": ike.Rekeying,
		}[sa.State],
	}
	for _, key := range slices.Sorted(maps.Keys(sa.Children)) {
		if ch := sa.Children[key]; slices.Contains([]string{"INSTALLED", "UPDATING", "REKEYING"}, ch.State) {
			shared.Children = append(shared.Children, ike.ChildSA{
				ChildSA: model.ChildSA{
					LocalCIDRs: ch.Local, PeerCIDRs: ch.Remote, Protocol: ch.Protocol, Algorithms: suite(ch.Cipher, ch.KeySize, ch.Integrity, ch.Group),
					SPIIn: ch.SPIIn, SPIOut: ch.SPIOut, BytesIn: ch.BytesIn, BytesOut: ch.BytesOut, RekeyIn: max(ch.RekeyIn, 0),
				},
				Name: ch.Name, ID: ch.ID, Changing: ch.State != "INSTALLED",
			})
		}
	}
	return shared
}

// busy reports whether an exchange is under way that may bring a child SA.
func (sa ikeSA) busy() bool {
	return slices.ContainsFunc(slices.Concat(sa.Queued, sa.Active, sa.Passive), func(task string) bool {
		return strings.Contains(task, "CHILD_CREATE") || strings.Contains(task, "QUICK_MODE") || strings.Contains(task, "REKEY")
	})
}

// suite names algorithms as strongSwan's own tools do.
func suite(cipher, keySize string, others ...string) string {
	if keySize != "" {
		cipher += "-" + keySize
	}
	return strings.Join(slices.DeleteFunc(append([]string{cipher}, others...), func(s string) bool { return s == "" }), "/")
}
