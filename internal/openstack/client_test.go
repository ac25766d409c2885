package openstack_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/oslo/config"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, lines string) (openstack.Config, error) {
	t.Helper()
	files, err := config.Load([]config.Path{{Name: write(t, "[neutron]\n"+lines)}}, openstack.Options("neutron"))
	if err != nil {
		t.Fatal(err)
	}
	return openstack.ReadConfig(files, "neutron")
}

func connect(t *testing.T, lines string) *openstack.Networking {
	t.Helper()
	c, err := read(t, lines)
	if err != nil {
		t.Fatal(err)
	}
	api := openstack.NewNetworking(c)
	t.Cleanup(api.Close)
	return api
}

// keystone issues a new token for each request that has the expected parts, and lists networks for the newest.
func keystone(t *testing.T, expected ...string) (settings string, issued *atomic.Int32) {
	issued = new(atomic.Int32)
	mux := http.NewServeMux()
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	mux.HandleFunc("POST /identity/v3/auth/tokens", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		for _, part := range expected {
			if !strings.Contains(string(body), part) {
				http.Error(w, `{"error": {"message": "The request you have made requires authentication."}}`, http.StatusUnauthorized)
				return
			}
		}
		w.Header().Set("X-Subject-Token", fmt.Sprint(issued.Add(1)))
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, `{"token": {"catalog": [{"type": "network", "endpoints": [
			{"interface": "public", "region": "east", "url": "%[1]s/public"}, {"interface": "internal", "region": "west", "url": "%[1]s/west"},
			{"interface": "internal", "region": "east", "url": "%[1]s/networking/"}]}]}}`, server.URL)
	})
	mux.HandleFunc("GET /networking/v2.0/networks", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Auth-Token") != fmt.Sprint(issued.Load()) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"networks": [{"id": "a"}]}`)
	})
	ca := write(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	return fmt.Sprintf("auth_url = %s/identity\ncafile = %s\nregion_name = east\n", server.URL, ca), issued
}

const password = "auth_type = password\nusername = neutron\npassword = hunter2\ntenant_name = service\nuser_domain_name = Users\n"

func TestATokenLeadsToTheCatalogueAndIsRenewed(t *testing.T) {
	for lines, expected := range map[string][]string{
		password: {`"password":"hunter2"`, `"domain":{"name":"Users"}`, `"project":{"domain":{"id":"default"},"name":"service"}`},
		"auth_type = v3applicationcredential\napplication_credential_id = 7\napplication_credential_secret = hunter2": {`{"id":"7","secret":"hunter2"}`},
	} {
		settings, issued := keystone(t, expected...)
		api := connect(t, settings+lines)
		for range 2 {
			if found, err := api.Networks(t.Context(), ""); err != nil || len(found) != 1 {
				t.Errorf("%s: got %v, %v", lines, found, err)
			}
			issued.Add(1) // The token expires.
		}
	}
}

func TestNoErrorHoldsThePassword(t *testing.T) {
	settings, _ := keystone(t, "another password")
	c, _ := read(t, settings+password)
	_, err := connect(t, settings+password).Networks(t.Context(), "")
	if text := fmt.Sprintf("%v %#v", err, c); !strings.Contains(text, "401 Unauthorized: The request") || strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

func TestFaultySettings(t *testing.T) {
	for lines, want := range map[string]string{
		"auth_type = none":                         "needs endpoint_override",
		"auth_type = kerberos":                     "only password,",
		"auth_url = http://keystone":               "needs auth_type",
		password:                                   "needs auth_url",
		password + "auth_url = http://u:hunter2@k": "with no user",
		"valid_interfaces = private":               "expected a list of internal",
		"timeout = soon":                           "expected a number of seconds",
	} {
		if _, err := read(t, lines); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", lines, err, want)
		}
	}
}

func TestAListIsWholeOrAnError(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request went to another server") }))
	defer elsewhere.Close()
	next := `, "networks_links": [{"rel": "next", "href": "` + elsewhere.URL + `/v2.0/networks?marker=a"}]}`
	for second, want := range map[string]string{
		`{"networks": [{"id": "b"}]}`:       "2 <nil>",
		`{"networks": []` + next:            "1 <nil>",
		`{"networks": [{"id": "a"}]` + next: "do not lead on",
		`{"networks": null}`:                "is no list of networks",
		`{"networks": [{"id": `:             "unexpected EOF",
		"redirect":                          "302 Found",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case !r.URL.Query().Has("marker"):
				fmt.Fprint(w, `{"networks": [{"id": "a"}]`+next)
			case second == "redirect":
				http.Redirect(w, r, elsewhere.URL, http.StatusFound)
			default:
				fmt.Fprint(w, second)
			}
		}))
		found, err := connect(t, "auth_type = none\nendpoint_override = "+server.URL+"/v2.0/").Networks(t.Context(), "")
		if got := fmt.Sprint(len(found), " ", err); !strings.Contains(got, want) || err != nil && found != nil {
			t.Errorf("after %s: got %s, want %s", second, got, want)
		}
		server.Close()
	}
}
