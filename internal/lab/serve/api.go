package serve

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

// Root begins the path of each collection.
const Root = "/v2.0/lbaas/"

// Object has what the tests read of any of the API's.
type Object struct {
	ID, Name, Value  string
	Status           string // an amphora's
	Provisioning     string `json:"provisioning_status"`
	Operating        string `json:"operating_status"`
	VIP              string `json:"vip_address"`
	Listeners, Pools []Object
	Members, Rules   []Object
	L7Policies       []Object
}

// Path is that of a load balancer.
func (o Object) Path() string { return Root + "loadbalancers/" + o.ID }

// URL leads to port 80 of its VIP.
func (o Object) URL() string { return "http://" + o.VIP }

// MembersPath is the collection of its first pool.
func (o Object) MembersPath() string { return Root + "pools/" + o.Pools[0].ID + "/members" }

// Call decodes into reply the one value that a successful answer wraps.
func (c *Controller) Call(method, path, body string, reply any) (status int, err error) {
	request, err := http.NewRequestWithContext(c.Context(), method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Project-Id", "tests")
	response, err := c.HTTP.Do(request)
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

// Do is Call, which must succeed.
func (c *Controller) Do(method, path, body string) (reply Object) {
	c.Helper()
	var into any
	if method == "GET" || body != "" { // The others are answered without a body.
		into = &reply
	}
	_, err := c.Call(method, path, body, into)
	c.Must(err)
	return reply
}

// Refuses demands the status, and the text in the answer.
func (c *Controller) Refuses(status int, text, method, path, body string) {
	c.Helper()
	if got, err := c.Call(method, path, body, nil); got != status || !strings.Contains(fmt.Sprint(err), text) {
		c.Fatalf("%v\nwant %d and %q", err, status, text)
	}
}

// List gets a collection.
func (c *Controller) List(path string) (all []Object) {
	c.Helper()
	_, err := c.Call("GET", path, "", &all)
	c.Must(err)
	return all
}

// The members of [NewBridgedSite].
const (
	LANMember  = `{"address": "10.1.0.11", "protocol_port": 8080}`
	BackMember = `{"address": "10.2.0.11", "protocol_port": 8080, "subnet_id": "` + BackSubnet + `"}`
)

// Web is a whole tree, with timeouts that no load can trip. Each of fields ends in a comma.
func Web(member string, fields ...string) string {
	return `{"loadbalancer": {` + strings.Join(fields, " ") + `"vip_subnet_id": "` + LANSubnet + `", "listeners": [{
		"protocol": "HTTP", "protocol_port": 80, "timeout_member_connect": 60000,
		"default_pool": {"name": "servers", "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN", "members": [` + member + `]}}]}}`
}

// Create returns once the load balancer is ACTIVE.
func (c *Controller) Create(body string) Object {
	c.Helper()
	lb := c.Do("POST", Root+"loadbalancers", body)
	c.Await(lb.Path(), "ACTIVE")
	return lb
}

// Await takes a provisioning status, an amphora's, "operating" and such a status, or DELETED.
func (c *Controller) Await(path, want string) {
	c.Helper()
	c.Eventually(path+" to be "+want, func() error {
		var o Object
		status, err := c.Call("GET", path, "", &o)
		if want == "DELETED" && status == http.StatusNotFound || err == nil && (o.Provisioning+o.Status == want || "operating "+o.Operating == want) {
			return nil
		}
		return errors.Join(err, fmt.Errorf("it is %s and %s", o.Provisioning+o.Status, o.Operating))
	})
}

// Delete returns once the load balancer and all in it are gone.
func (c *Controller) Delete(lb Object) {
	c.Helper()
	c.Do("DELETE", lb.Path()+"?cascade=true", "")
	c.Await(lb.Path(), "DELETED")
}

// AwaitConnections returns the statistics once they count so many.
func (c *Controller) AwaitConnections(lb Object, least uint64) (stats model.Statistics) {
	c.Helper()
	c.Eventually("the statistics", func() error {
		if _, err := c.Call("GET", lb.Path()+"/stats", "", &stats); err != nil || stats.TotalConnections < least || stats.BytesOut == 0 {
			return errors.Join(err, fmt.Errorf("they are %+v", stats))
		}
		return nil
	})
	return stats
}

// Flavor makes one of the amphora provider, and returns the field that asks for it, for [Web].
func (c *Controller) Flavor(name, data string) string {
	c.Helper()
	profile := c.Do("POST", Root+"flavorprofiles", fmt.Sprintf(`{"flavorprofile": {"name": %q, "provider_name": "amphora", "flavor_data": %q}}`, name, data))
	flavor := c.Do("POST", Root+"flavors", fmt.Sprintf(`{"flavor": {"name": %q, "flavor_profile_id": %q}}`, name, profile.ID))
	return fmt.Sprintf(`"flavor_id": %q,`, flavor.ID)
}
