package serve_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

const lbaas = "/v2.0/lbaas/"

// object has what the tests read of any of the API's.
type object struct {
	ID, Name, Value  string
	Provisioning     string `json:"provisioning_status"`
	Operating        string `json:"operating_status"`
	VIP              string `json:"vip_address"`
	Listeners, Pools []object
	Members, Rules   []object
	L7Policies       []object
}

func (o object) path() string { return lbaas + "loadbalancers/" + o.ID }

func (o object) url() string { return "http://" + o.VIP }

func (o object) members() string { return lbaas + "pools/" + o.Pools[0].ID + "/members" }

// call decodes into reply the one value that a successful answer wraps.
func (c *controller) call(method, path, body string, reply any) (status int, err error) {
	request, err := http.NewRequestWithContext(c.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Project-Id", "tests")
	response, err := c.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= 300 {
		return response.StatusCode, errors.Join(err, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text))
	} else if reply == nil {
		return response.StatusCode, nil
	}
	var wrapper map[string]json.RawMessage
	err = json.Unmarshal(text, &wrapper)
	for key, value := range wrapper {
		if !strings.HasSuffix(key, "_links") {
			err = json.Unmarshal(value, reply)
		}
	}
	return response.StatusCode, err
}

func (c *controller) do(method, path, body string) (reply object) {
	c.Helper()
	var into any
	if method != "DELETE" {
		into = &reply
	}
	_, err := c.call(method, path, body, into)
	c.must(err)
	return reply
}

func (c *controller) refuses(status int, text, method, path, body string) {
	c.Helper()
	if got, err := c.call(method, path, body, nil); got != status || !strings.Contains(fmt.Sprint(err), text) {
		c.Fatalf("%v\nwant %d and %q", err, status, text)
	}
}

func (c *controller) list(path string) (all []object) {
	c.Helper()
	_, err := c.call("GET", path, "", &all)
	c.must(err)
	return all
}

const (
	lanMember  = `{"address": "10.1.0.11", "protocol_port": 8080}`
	backMember = `{"address": "10.2.0.11", "protocol_port": 8080, "subnet_id": "` + backSubnet + `"}`
)

// web is a whole tree, with timeouts that no load can trip. Each of fields ends in a comma.
func web(member string, fields ...string) string {
	return `{"loadbalancer": {` + strings.Join(fields, " ") + `"vip_subnet_id": "` + lanSubnet + `", "listeners": [{
		"protocol": "HTTP", "protocol_port": 80, "timeout_member_connect": 60000,
		"default_pool": {"name": "servers", "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN", "members": [` + member + `]}}]}}`
}

// create returns once the load balancer is ACTIVE.
func (c *controller) create(body string) object {
	c.Helper()
	lb := c.do("POST", lbaas+"loadbalancers", body)
	c.await(lb.path(), "ACTIVE")
	return lb
}

// await takes a provisioning or an operating status, or DELETED.
func (c *controller) await(path, want string) {
	c.Helper()
	c.eventually(path+" to be "+want, func() error {
		var o object
		status, err := c.call("GET", path, "", &o)
		if want == "DELETED" && status == http.StatusNotFound || err == nil && (o.Provisioning == want || "operating "+o.Operating == want) {
			return nil
		}
		return errors.Join(err, fmt.Errorf("it is %s and %s", o.Provisioning, o.Operating))
	})
}

func (c *controller) delete(lb object) {
	c.Helper()
	c.do("DELETE", lb.path()+"?cascade=true", "")
	c.await(lb.path(), "DELETED")
}

func (c *controller) awaitConnections(lb object, least uint64) (stats model.Statistics) {
	c.Helper()
	c.eventually("the statistics", func() error {
		if _, err := c.call("GET", lb.path()+"/stats", "", &stats); err != nil || stats.TotalConnections < least || stats.BytesOut == 0 {
			return errors.Join(err, fmt.Errorf("they are %+v", stats))
		}
		return nil
	})
	return stats
}
