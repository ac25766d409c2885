package hosts_test

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab/serve"
)

func TestAHostWithoutControllersServesAndRepairs(t *testing.T) {
	t.Parallel()
	c := newCluster(t, options{settings: patient})
	if c == nil {
		return
	}
	lb := c.single()
	a := lb.amphorae[0]
	for _, each := range c.controllers {
		each.Kill()
	}
	c.says(a.host, "no leader answers")
	c.crash(a)
	c.AwaitAnswer(lb.URL(), member)

	t.Log("and so does an agent that starts meanwhile")
	a.host.agent.Kill()
	c.crash(a)
	a.host.Sh(t, "ip netns delete "+a.namespace())
	a.host.agent.Launch()
	c.AwaitAnswer(lb.URL(), member)

	c.api.Start()
	c.api.Do("PUT", serve.Root+"listeners/"+lb.Listeners[0].ID, `{"listener": {"connection_limit": 100}}`)
	c.unmoved(lb)
}
