package hosts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab/serve"
)

// secure gives a load balancer a TLS listener with a key of its own, and returns a line of that.
func (c *cluster) secure(lb *balancer) (key string) {
	c.Helper()
	identity := c.CA.Issue(lb.ID, "a.example")
	c.Write("certificates/"+lb.ID, identity.Certificate+identity.Key)
	c.api.Do("POST", serve.Root+"listeners", fmt.Sprintf(`{"listener": {"loadbalancer_id": %q, "protocol": "TERMINATED_HTTPS",
		"protocol_port": 443, "default_tls_container_ref": %[1]q, "default_pool_id": %q}}`, lb.ID, lb.Pools[0].ID))
	c.api.Await(lb.Path(), "ACTIVE")
	c.AwaitAnswer("https://"+lb.VIP, member)
	return strings.Split(identity.Key, "\n")[2]
}

// has reports whether the text is in any file of the host, its copy of its whole assignment among them, or in its log.
func (h *host) has(text string) bool {
	files, _ := h.Run("grep", "-rlF", "--devices=skip", "--exclude-dir=netns", "-e", text, "/run", "/var/lib")
	return files != "" || strings.Contains(h.agent.Logged(), text)
}

func TestAHostSeesOnlyItsOwnSecrets(t *testing.T) {
	t.Parallel()
	c := newCluster(t, options{settings: patient})
	if c == nil {
		return
	}
	all, keys := c.onEachHost(), []string{}
	for _, lb := range all {
		keys = append(keys, c.secure(lb))
	}
	for n, lb := range all {
		for _, h := range c.hosts {
			if own := h == lb.amphorae[0].host; h.has(keys[n]) != own || h.has(lb.ID) != own {
				t.Errorf("of %v, %s has the key: %t, and the ID: %t", lb.amphorae, h.Name, h.has(keys[n]), h.has(lb.ID))
			}
		}
	}

	t.Log("a key moves with its load balancer, and leaves no copy")
	c.operate("drain", "hv1", "--wait", "1m")
	c.settle(c.hosts[1:], all[0])
	c.AwaitAnswer("https://"+all[0].VIP, member)
	c.awaitBare(c.hosts[0])
	for _, h := range c.hosts {
		c.AwaitText(h.Name+" having the key", fmt.Sprint(h == all[0].amphorae[0].host), func() string { return fmt.Sprint(h.has(keys[0])) })
	}
}
