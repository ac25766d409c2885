package cloud

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// doc is a JSON object of another service's.
type doc = map[string]any

// standIn plays Keystone, Neutron and Barbican. The acceptance test holds the real ones to the same contract.
type standIn struct {
	mu      sync.Mutex
	url     string
	users   map[string]user // by token
	roles   map[string][]string
	objects map[string][]doc // by collection
	serial  int
}

func newStandIn(t *testing.T) *world {
	s := &standIn{users: map[string]user{}, roles: map[string][]string{}, objects: map[string][]doc{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	s.addUser(t, "service", "service", "admin")
	return &world{
		account:  "auth_type = password\nauth_url = " + s.url + "\nusername = service\npassword = p\nproject_name = service\n",
		keystone: s.url, neutron: s.url, barbican: s.url, host: "host1", addUser: s.addUser,
	}
}

func (s *standIn) addUser(_ testing.TB, name, project, role string) user {
	s.mu.Lock()
	defer s.mu.Unlock()
	u := user{Name: name, ProjectID: "project-" + project, Token: "gAAAA-" + name}
	implied := map[string][]string{"admin": {"manager", "member", "reader"}, "member": {"reader"}}
	s.users[u.Token], s.roles[name] = u, append([]string{role}, implied[role]...)
	return u
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var body doc
	_ = json.NewDecoder(r.Body).Decode(&body) // Most requests have none.
	path := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	u, known := s.users[r.Header.Get("X-Auth-Token")]
	subject, valid := s.users[r.Header.Get("X-Subject-Token")]
	status, answer := http.StatusUnauthorized, any(doc{"error": doc{"code": 401, "title": "Unauthorized"}})
	switch {
	case path[0] == "v3" && r.Method == http.MethodPost:
		w.Header().Set("X-Subject-Token", "gAAAA-service")
		status, answer = http.StatusCreated, s.token(s.users["gAAAA-service"])
	case !known:
	case path[0] == "v3" && valid:
		status, answer = http.StatusOK, s.token(subject)
	case path[0] == "v3":
		status, answer = http.StatusNotFound, doc{"error": doc{"code": 404, "message": "Could not recognize Fernet token", "title": "Not Found"}}
	case path[0] == "v1":
		status, answer = s.barbican(u, r.Method, path[1:], body)
	default:
		status, answer = s.neutron(u, r, path[1:], body)
	}
	w.WriteHeader(status)
	if payload, raw := answer.([]byte); raw {
		_, _ = w.Write(payload)
	} else if answer != nil {
		_ = json.NewEncoder(w).Encode(answer)
	}
}

func (s *standIn) token(u user) doc {
	var roles, catalog []doc
	for _, role := range s.roles[u.Name] {
		roles = append(roles, doc{"id": "role-" + role, "name": role})
	}
	for _, kind := range []string{"network", "key-manager"} {
		catalog = append(catalog, doc{"type": kind, "endpoints": []doc{{"interface": "public", "url": s.url}}})
	}
	return doc{"token": doc{
		"expires_at": time.Now().UTC().Add(24 * time.Hour).Format("2006-01-02T15:04:05.000000Z"), "roles": roles, "catalog": catalog,
		"user": doc{"id": u.Name, "name": u.Name}, "project": doc{"id": u.ProjectID, "domain": doc{"id": "default"}},
	}}
}

func (s *standIn) add(u user, collection string, defaults, given doc) doc {
	s.serial++
	made := doc{"id": fmt.Sprintf("%08x-0000-4000-8000-%012x", s.serial, s.serial), "project_id": u.ProjectID, "name": "", "description": "", "created_at": "2026-01-02T03:04:05Z"}
	maps.Copy(made, defaults)
	maps.Copy(made, given)
	s.objects[collection] = append(s.objects[collection], made)
	return made
}

func (s *standIn) get(collection string, id any) doc {
	found, _ := find(s.objects[collection], func(d doc) bool { return d["id"] == id })
	return found
}

func (s *standIn) drop(collection, key string, value any) {
	s.objects[collection] = slices.DeleteFunc(s.objects[collection], func(d doc) bool { return d[key] == value })
}

func (s *standIn) barbican(u user, method string, path []string, body doc) (int, any) {
	if method == http.MethodPost {
		made := s.add(u, path[0], doc{"read": doc{"project-access": true, "users": []any{}}}, body)
		return http.StatusCreated, doc{strings.TrimSuffix(path[0], "s") + "_ref": fmt.Sprint(s.url, "/v1/", path[0], "/", made["id"])}
	}
	stored, part := s.get(path[0], path[1]), path[len(path)-1]
	switch {
	case stored == nil:
		return http.StatusNotFound, doc{"code": 404, "title": "Not Found"}
	case stored["project_id"] != u.ProjectID && (part == "acl" || !slices.Contains(stored["read"].(doc)["users"].([]any), any(u.Name))):
		return http.StatusForbidden, doc{"code": 403, "title": "Forbidden"}
	case method == http.MethodDelete:
		s.drop(path[0], "id", path[1])
		return http.StatusNoContent, nil
	case part == "payload" && stored["payload_content_encoding"] == "base64":
		payload, _ := base64.StdEncoding.DecodeString(stored["payload"].(string))
		return http.StatusOK, payload
	case part == "payload":
		return http.StatusOK, []byte(stored["payload"].(string))
	case method == http.MethodPut:
		stored["read"] = body["read"]
	}
	return http.StatusOK, stored
}

func neutronError(status int, kind string) (int, any) {
	return status, doc{"NeutronError": doc{"type": kind, "message": kind + ".", "detail": ""}}
}

func (s *standIn) sees(u user, d doc) bool {
	net := d
	if d["cidr"] != nil {
		net = s.get("networks", d["network_id"])
	}
	return d["project_id"] == u.ProjectID || slices.Contains(s.roles[u.Name], "admin") || net["shared"] == true || net["router:external"] == true
}

func (s *standIn) neutron(u user, r *http.Request, path []string, body doc) (int, any) {
	collection := strings.ReplaceAll(path[0], "-", "_")
	key := strings.TrimSuffix(collection, "s")
	if r.Method == http.MethodPost {
		return s.create(u, collection, body)
	} else if len(path) == 1 {
		found := []doc{}
		for _, d := range s.objects[collection] {
			matches := s.sees(u, d)
			for name, values := range r.URL.Query() {
				matches = matches && (name == "limit" || name == "fields" || slices.Contains(values, fmt.Sprint(d[name])))
			}
			if matches {
				found = append(found, s.shown(collection, d))
			}
		}
		return http.StatusOK, doc{collection: found}
	}
	d := s.get(collection, path[1])
	switch {
	case d == nil || !s.sees(u, d):
		return neutronError(http.StatusNotFound, "NotFound")
	case len(path) == 4:
		tags := slices.DeleteFunc(d["tags"].([]string), func(tag string) bool { return tag == path[3] })
		if d["tags"] = tags; r.Method == http.MethodPut {
			d["tags"] = append(tags, path[3])
		}
		return http.StatusNoContent, nil
	case r.Method == http.MethodDelete:
		if slices.ContainsFunc(s.objects["ports"], func(p doc) bool { return slices.Contains(p["security_groups"].([]any), d["id"]) }) {
			return neutronError(http.StatusConflict, "SecurityGroupInUse")
		}
		s.drop(collection, "id", d["id"])
		s.drop("security_group_rules", "security_group_id", d["id"])
		return http.StatusNoContent, nil
	case r.Method == http.MethodPut:
		maps.Copy(d, body[key].(doc))
	}
	return http.StatusOK, doc{key: s.shown(collection, d)}
}

// shown adds what Neutron works out.
func (s *standIn) shown(collection string, d doc) doc {
	switch collection {
	case "security_groups":
		d["security_group_rules"] = slices.DeleteFunc(slices.Clone(s.objects["security_group_rules"]), func(r doc) bool { return r["security_group_id"] != d["id"] })
	case "ports":
		if d["binding:vif_type"] = map[any]string{"": "unbound", "host1": "ovs"}[d["binding:host_id"]]; d["binding:vif_type"] == "" {
			d["binding:vif_type"] = "binding_failed"
		}
	}
	return d
}

func (s *standIn) create(u user, collection string, body doc) (int, any) {
	key := strings.TrimSuffix(collection, "s")
	noRule := doc{"protocol": nil, "port_range_min": nil, "port_range_max": nil, "remote_ip_prefix": nil, "remote_group_id": nil}
	given, _ := body[key].(doc)
	var made doc
	switch key {
	case "network":
		made = s.add(u, collection, doc{"mtu": 1442, "shared": false}, given)
	case "subnet":
		gateway := netip.MustParsePrefix(given["cidr"].(string)).Addr().Next()
		made = s.add(u, collection, doc{"gateway_ip": gateway, "host_routes": []any{}}, given)
	case "security_group":
		made = s.add(u, collection, nil, given)
		for _, family := range []string{"IPv4", "IPv6"} {
			s.add(u, "security_group_rules", noRule, doc{"security_group_id": made["id"], "direction": "egress", "ethertype": family})
		}
	case "security_group_rule":
		for _, rule := range body[collection].([]any) {
			s.add(u, collection, noRule, rule.(doc))
		}
		return http.StatusCreated, body
	case "port":
		for _, ip := range given["fixed_ips"].([]any) {
			if !s.allocate(ip.(doc)) {
				return neutronError(http.StatusConflict, "IpAddressAlreadyAllocated")
			} else if ip.(doc)["ip_address"] == nil {
				return neutronError(http.StatusConflict, "IpAddressGenerationFailure")
			}
		}
		made = s.add(u, collection, doc{
			"mac_address": fmt.Sprintf("fa:16:3e:00:%02x:%02x", s.serial>>8, s.serial&255), "device_id": "", "device_owner": "", "binding:host_id": "",
			"tags": []string{}, "security_groups": []any{}, "allowed_address_pairs": []any{},
		}, given)
	}
	return http.StatusCreated, doc{key: s.shown(collection, made)}
}

func (s *standIn) allocate(ip doc) bool {
	taken := func() bool {
		return slices.ContainsFunc(s.objects["ports"], func(p doc) bool {
			return slices.ContainsFunc(p["fixed_ips"].([]any), func(other any) bool { return maps.Equal(other.(doc), ip) })
		})
	}
	if ip["ip_address"] == nil {
		cidr := netip.MustParsePrefix(s.get("subnets", ip["subnet_id"])["cidr"].(string))
		next := cidr.Addr().Next().Next()
		for ip["ip_address"] = next.String(); taken(); ip["ip_address"] = next.String() {
			next = next.Next()
		}
		if !cidr.Contains(next.Next()) {
			ip["ip_address"] = nil
		}
	}
	return !taken()
}
