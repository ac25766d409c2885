//go:build acceptance

package hosts_test

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab/serve"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
)

const shortCertificates = "[certificates]\ncert_validity_time = 20\n"

func (c *cluster) identityOf(h *host) (id serve.Identity, pair tls.Certificate) {
	c.Helper()
	text, err := os.ReadFile(h.Path(serve.IdentityFile))
	c.Must(errors.Join(err, json.Unmarshal(text, &id)))
	pair, err = tls.X509KeyPair([]byte(id.Held.Certificate), []byte(id.Held.Key))
	c.Must(err)
	return id, pair
}

// estrange replaces a host's certificate by one that differs only in who has signed it.
func (c *cluster) estrange(h *host) {
	id, pair := c.identityOf(h)
	pair.Leaf.NotAfter = time.Now().Add(time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, pair.Leaf, c.CA.TLS.Leaf, pair.Leaf.PublicKey, c.CA.TLS.PrivateKey)
	c.Must(err)
	id.Held.Certificate = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	text, err := json.Marshal(id)
	c.Must(errors.Join(err, os.WriteFile(h.Path(serve.IdentityFile), text, 0o600)))
}

// awaitRefusal asks each controller for the host's assignment, with its certificate and none of its agent's scruples.
func (c *cluster) awaitRefusal(h *host, why string) {
	c.Helper()
	id, pair := c.identityOf(h)
	for _, each := range c.controllers {
		client := hostapi.NewClient(each.address+hostsPort, id.Held.Pin, &pair)
		c.Eventually(h.Name+" to be refused", func() error {
			assignment, _, err := client.Sync(c.Context(), hostapi.Report{})
			if refusal, _ := errors.AsType[hostapi.Refusal](err); assignment != nil || !strings.Contains(string(refusal), why) {
				return fmt.Errorf("it has an assignment: %t: %w", assignment != nil, err)
			}
			return nil
		})
		client.Close()
	}
}

func TestAcceptanceAnExpiredRevokedOrForeignCertificateGetsNothing(t *testing.T) {
	c := newCluster(t, options{settings: shortCertificates})
	if c == nil {
		return
	}
	expired, revoked, foreign := c.hosts[0], c.hosts[1], c.hosts[2]
	expired.agent.Stop()
	foreign.agent.Stop()
	c.estrange(foreign)
	c.operate("remove", revoked.Name)
	c.says(revoked, "has been revoked")
	c.awaitRefusal(revoked, "has been revoked")
	for h, why := range map[*host]string{expired: "the certificate expired", foreign: "from another CA"} {
		c.awaitRefusal(h, why)
		h.agent.Launch()
		c.says(h, why)
	}
	c.awaitHosts("hv1 dead, hv3 dead")

	t.Log("a load balancer waits, until a new token lets one of them in")
	lb := &balancer{Object: c.api.Do("POST", serve.Root+"loadbalancers", serve.Web(serve.LANMember)), size: 1}
	c.Stuck("there is no live host")
	expired.agent.Stop()
	c.invite(expired)
	expired.agent.Launch()
	c.settle([]*host{expired}, lb)
	key := c.secure(lb)
	for _, h := range c.without(expired) {
		if h.has(key) || h.has(lb.ID) {
			t.Errorf("%s knows of the load balancer", h.Name)
		}
	}
}

func TestAcceptanceCertificatesRotateUnderTraffic(t *testing.T) {
	c := newCluster(t, options{settings: shortCertificates})
	if c == nil {
		return
	}
	all := c.onEachHost()
	for _, lb := range all {
		c.KeepAsking(lb.URL())
	}
	for _, h := range c.hosts {
		_, first := c.identityOf(h)
		c.Eventually("the certificate of "+h.Name+" to expire", func() error {
			if left := time.Until(first.Leaf.NotAfter); left > 0 {
				return fmt.Errorf("it has %v left", left)
			}
			return nil
		})
		if _, now := c.identityOf(h); now.Leaf.Equal(first.Leaf) || string(now.Leaf.RawSubjectPublicKeyInfo) == string(first.Leaf.RawSubjectPublicKeyInfo) {
			t.Errorf("%s has its first key still", h.Name)
		}
	}
	for n, h := range c.hosts {
		if strings.Contains(h.agent.Logged(), "no leader answers") {
			t.Errorf("%s has been out of touch", h.Name)
		}
		c.secure(all[n])
	}
	c.unmoved(all...)
}
