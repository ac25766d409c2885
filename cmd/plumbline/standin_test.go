package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
)

// object is a resource as the API shows it. The stand-in shares no type with the program.
type object = map[string]any

// standIn plays a Neutron whose networks may have the attribute metadata_enabled,
// which no released server has. Its ports reach the lab's Northbound database,
// and its pages hold two resources each.
type standIn struct {
	*httptest.Server
	t *testing.T

	mu       sync.Mutex
	all      map[string]map[string]object // by collection and id
	extended bool
	serial   int
	writes   []string
	// intercept, if set, may answer in the server's place with a status and the type of a fault.
	intercept func(r *http.Request) (status int, fault string)
}

func startStandIn(t *testing.T, extended bool) *standIn {
	s := &standIn{t: t, extended: extended, all: map[string]map[string]object{"networks": {}, "subnets": {}, "ports": {}, "extensions": {}}}
	if extended {
		s.all["extensions"]["x"] = object{"id": "x", "alias": "network-metadata"}
	}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

// do has the server to itself.
func (s *standIn) do(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *standIn) nbctl(words ...string) {
	if out, err := exec.Command("ovn-nbctl", words...).CombinedOutput(); err != nil {
		s.t.Errorf("ovn-nbctl %q: %v: %s", words, err, out)
	}
}

// addNetwork gives it the subnet 10.0.0.0/24, whose id is the network's and "-v4".
func (s *standIn) addNetwork(id string) {
	s.nbctl("ls-add", "neutron-"+id)
	s.all["networks"][id] = object{"id": id, "name": "name of " + id, "project_id": "lab", "tags": []string{}}
	if s.extended {
		s.all["networks"][id]["metadata_enabled"] = nil
	}
	s.all["subnets"][id+"-v4"] = object{
		"id": id + "-v4", "network_id": id, "cidr": "10.0.0.0/24", "gateway_ip": "10.0.0.1", "enable_dhcp": true, "tags": []string{}, "revision_number": 1,
	}
}

// addPort makes a metadata port as the server itself would.
func (s *standIn) addPort(id, network string) {
	s.store(object{
		"id": id, "network_id": network, "device_owner": "network:distributed", "device_id": "ovnmeta-" + network,
		"fixed_ips": []any{object{"subnet_id": network + "-v4", "ip_address": "10.0.0.2"}},
	})
}

func (s *standIn) store(port object) {
	id, name := port["id"].(string), "neutron-"+port["network_id"].(string)
	s.all["ports"][id], port["revision_number"] = port, 1
	s.nbctl("lsp-add", name, id, "--", "set", "Logical_Switch_Port", id, "type=localport",
		`external_ids:"neutron:device_owner"="network:distributed"`, `external_ids:"neutron:network_name"=`+name)
}

func (s *standIn) deletePort(id string) {
	delete(s.all["ports"], id)
	s.nbctl("--if-exists", "lsp-del", id)
}

// portsOf lists a network's, with the number of addresses of each.
func (s *standIn) portsOf(network string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ports []string
	for _, id := range slices.Sorted(maps.Keys(s.all["ports"])) {
		if port := s.all["ports"][id]; port["network_id"] == network {
			ports = append(ports, fmt.Sprint(strings.TrimRight(id, "0123456789"), "/", len(port["fixed_ips"].([]any))))
		}
	}
	return strings.Join(ports, " ")
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status, fault, answer := 0, "", object{}
	if s.intercept != nil {
		status, fault = s.intercept(r)
	}
	path := strings.Split(strings.TrimPrefix(r.URL.Path, "/v2.0/"), "/")
	switch {
	case status != 0:
	case r.Method == http.MethodGet:
		status, answer = http.StatusOK, s.list(path[0], r)
	default:
		s.writes = append(s.writes, r.Method+" "+strings.Join(path, "/"))
		status, fault, answer = s.write(path, r)
	}
	if fault != "" {
		answer = object{"NeutronError": object{"type": fault, "message": fault}}
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *standIn) list(collection string, r *http.Request) object {
	page, query := []object{}, r.URL.Query()
	for _, id := range slices.Sorted(maps.Keys(s.all[collection])) {
		o := s.all[collection][id]
		differs := func(key string) bool { return query.Has(key) && o[key] != query.Get(key) }
		if id <= query.Get("marker") || slices.ContainsFunc([]string{"id", "network_id", "device_owner"}, differs) {
			continue
		}
		if page = append(page, o); len(page) == 2 {
			return object{collection: page, collection + "_links": []object{{"rel": "next", "href": s.URL + r.URL.Path + "?marker=" + id}}}
		}
	}
	return object{collection: page}
}

func (s *standIn) write(path []string, r *http.Request) (status int, fault string, answer object) {
	var body map[string]object
	_ = json.NewDecoder(r.Body).Decode(&body) // Some requests have none.
	key := strings.TrimSuffix(path[0], "s")
	if r.Method == http.MethodPost {
		for _, other := range s.all["ports"] {
			if other["network_id"] == body[key]["network_id"] && other["mac_address"] == body[key]["mac_address"] {
				return http.StatusConflict, "MacAddressInUse", nil
			}
		}
		s.serial++
		body[key]["id"] = fmt.Sprint("made", s.serial)
		s.store(body[key])
		return http.StatusCreated, "", object{key: body[key]}
	}
	o := s.all[path[0]][path[1]]
	switch match := r.Header.Get("If-Match"); {
	case o == nil:
		return http.StatusNotFound, "NotFound", nil
	case match != "" && match != fmt.Sprint("revision_number=", o["revision_number"]):
		return http.StatusPreconditionFailed, "RevisionNumberConstraintFailed", nil
	case len(path) == 4:
		tags := slices.DeleteFunc(o["tags"].([]string), func(tag string) bool { return tag == path[3] })
		if o["tags"] = tags; r.Method == http.MethodPut {
			o["tags"] = append(tags, path[3])
		}
	case r.Method == http.MethodDelete:
		s.deletePort(path[1])
	default:
		addresses, _ := body[key]["fixed_ips"].([]any)
		for _, address := range addresses {
			if s.all["subnets"][address.(object)["subnet_id"].(string)]["full"] == true {
				return http.StatusConflict, "IpAddressGenerationFailure", nil
			}
			address.(object)["ip_address"] = "10.0.0.2"
		}
		maps.Copy(o, body[key])
	}
	if revision, has := o["revision_number"].(int); has {
		o["revision_number"] = revision + 1
	}
	return http.StatusOK, "", object{key: o}
}
