package health

import (
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
)

const fiveHosts = "a:h1 b:h2 c:h3 d:h4 e:h5"

func TestBreaker(t *testing.T) {
	for name, test := range map[string]struct {
		layout, lost    string
		threshold       int
		failed, stopped string
	}{
		"one host of three":           {layout: threeHosts, lost: "two", failed: "b@two pair@two"},
		"both hosts of a pair":        {layout: threeHosts, lost: "one two", failed: "a@one b@two pair@one pair@two"},
		"the only busy host":          {layout: "a:h1 b:h1 c:h1 :h2", lost: "h1", failed: "a@h1 b@h1 c@h1"},
		"both of two":                 {layout: "a:h1 b:h2", lost: "h1 h2", stopped: "a@h1 b@h2"},
		"three of five":               {layout: fiveHosts, lost: "h1 h2 h3", stopped: "a@h1 b@h2 c@h3"},
		"three of six":                {layout: fiveHosts + " :h6", lost: "h1 h2 h3", failed: "a@h1 b@h2 c@h3"},
		"below the threshold":         {layout: threeHosts, lost: "two", threshold: 3, failed: "b@two pair@two"},
		"at the threshold":            {layout: threeHosts, lost: "two", threshold: 2, stopped: "b@two pair@two"},
		"at it over two hosts":        {layout: threeHosts, lost: "two three", threshold: 3, stopped: "b@two c@three pair@two"},
		"a threshold allows most too": {layout: fiveHosts, lost: "h1 h2 h3 h4", threshold: 5, failed: "a@h1 b@h2 c@h3 d@h4"},
	} {
		t.Run(name, func(t *testing.T) {
			s := Defaults()
			s.Threshold = test.threshold
			simulate(t, s, test.layout, func(c *cloud) {
				c.cutOff(true, test.lost)
				c.expect(verdictTime, Failed, test.failed)
				c.expectEver(20*time.Second, Failed, test.failed)
				c.expectEver(0, Stopped, test.stopped)
			})
		})
	}
}

func TestHostsThatReturnOneByOneLoseNothing(t *testing.T) {
	simulate(t, Defaults(), fiveHosts, func(c *cloud) {
		c.cutOff(true, "h1 h2 h3 h4 h5")
		c.expect(time.Minute, Stopped, "a@h1 b@h2 c@h3 d@h4 e@h5")
		c.expectReason("a@h1", "5 of 5 hosts have failed at once, so the fault may be the controller's or the network's")
		for host := range strings.FieldsSeq("h1 h2 h3 h4") {
			c.cutOff(false, host)
			time.Sleep(2 * time.Second)
		}
		c.expectEver(0, Failed, "")
		c.expectEver(verdictTime, Failed, "e@h5")
		c.expect(0, Stopped, "")
	})
}

func TestAFaultOnMostHostsOpensTheBreaker(t *testing.T) {
	simulate(t, Defaults(), fiveHosts, func(c *cloud) {
		for _, amphora := range []string{"a@h1", "b@h2", "c@h3", "d@h4"} {
			c.crash(amphora)
		}
		c.expectEver(time.Minute, Failed, "")
		c.expect(0, Stopped, "a@h1 b@h2 c@h3 d@h4")
	})
}

func TestANewLeaderKeepsAStoppedFailoverUntilABeat(t *testing.T) {
	simulate(t, Defaults(), fiveHosts, func(c *cloud) {
		c.cutOff(true, "h1")
		c.records["a"][0].Status, c.records["b"][0].Status = record.AmphoraFailoverStopped, record.AmphoraFailoverStopped
		c.elect()
		c.expect(3*time.Second, Stopped, "a@h1")
		c.expect(4*time.Second, Failed, "a@h1")
	})
}
