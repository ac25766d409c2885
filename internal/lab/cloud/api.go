package cloud

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
)

var errNotFound = errors.New("not found")

// Call makes one request of the API. The path is relative to /v2.0/, and either body may be nil.
func (c *Cloud) Call(method, path string, request, response any) error {
	return Call(c.token, method, "http://"+Controller+":9696/v2.0/"+path, request, response)
}

// Call makes one request of any service, with a token unless that is empty.
func Call(token, method, url string, request, response any) error {
	_, err := call(token, method, url, request, response)
	return err
}

func call(token, method, url string, request, response any) (http.Header, error) {
	var body bytes.Buffer
	if request != nil {
		if err := json.NewEncoder(&body).Encode(request); err != nil {
			return nil, err
		}
	}
	r, err := http.NewRequest(method, url, &body)
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	if token != "" {
		r.Header.Set("X-Auth-Token", token)
	}
	client := http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}} // and no proxy
	answer, err := client.Do(r)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	switch {
	case answer.StatusCode == http.StatusNotFound:
		return nil, fmt.Errorf("%s %s: %w: %s", method, url, errNotFound, text)
	case answer.StatusCode >= http.StatusBadRequest:
		return nil, fmt.Errorf("%s %s: %s: %s", method, url, answer.Status, text)
	case err != nil || response == nil:
		return answer.Header, err
	}
	return answer.Header, json.Unmarshal(text, response)
}

// exchange sends a resource, unless the method is GET, and fills it in from the answer.
func (c *Cloud) exchange(method string, r Resource) error {
	path, key := r.endpoint()
	if id := r.object().ID; id != "" {
		path += "/" + id
	}
	var request any
	if method != http.MethodGet {
		defer func(id string) { r.object().ID = cmp.Or(r.object().ID, id) }(r.object().ID)
		r.object().ID, request = "", map[string]Resource{key: r}
	}
	var answer map[string]json.RawMessage
	if err := c.Call(method, path, request, &answer); err != nil {
		return err
	}
	return json.Unmarshal(answer[key], r)
}

// Create creates a resource and fills in the rest of it. It is deleted when the test ends.
func (c *Cloud) Create(t testing.TB, r Resource) {
	t.Helper()
	r.object().Project = cmp.Or(r.object().Project, "lab")
	must(t, c.exchange(http.MethodPost, r))
	path, _ := r.endpoint()
	c.undo(t, http.MethodDelete, path+"/"+r.object().ID, nil)
}

// undo makes a request when the test ends, unless the cloud ends with it.
func (c *Cloud) undo(t testing.TB, method, path string, request any) {
	if t == c.t {
		return
	}
	t.Cleanup(func() {
		if err := c.Call(method, path, request, nil); err != nil && !errors.Is(err, errNotFound) {
			t.Error(err)
		}
	})
}

// Update changes the attributes that are set in r.
func (c *Cloud) Update(r Resource) error { return c.exchange(http.MethodPut, r) }

// Read fills in the resource that has r's id.
func (c *Cloud) Read(r Resource) error { return c.exchange(http.MethodGet, r) }

// Delete deletes a resource before its test ends.
func (c *Cloud) Delete(t testing.TB, r Resource) {
	t.Helper()
	path, _ := r.endpoint()
	must(t, c.Call(http.MethodDelete, path+"/"+r.object().ID, nil, nil))
}

// HasStatus makes a condition of the status that the API gives each resource.
func (c *Cloud) HasStatus(status string, resources ...Resource) func() error {
	return func() error {
		for _, r := range resources {
			path, key := r.endpoint()
			var answer map[string]Object
			if err := c.Call(http.MethodGet, path+"/"+r.object().ID, nil, &answer); err != nil {
				return err
			}
			if got := answer[key]; got.Status != status {
				return fmt.Errorf("%s %q is %s, want %s", key, got.Name, got.Status, status)
			}
		}
		return nil
	}
}
