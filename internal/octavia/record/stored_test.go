package record

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The file is a tree as the first schema stores it. Its names are shared with the API
// and the model, where one is easily changed. That needs a migration, and a second file.
func TestAStoredTreeIsReadWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/schema1.json")
	if err != nil {
		t.Fatal(err)
	}
	var lb LoadBalancer
	if err := json.Unmarshal(stored, &lb); err != nil {
		t.Fatal(err)
	}
	written, err := json.Marshal(lb)
	if err != nil {
		t.Fatal(err)
	}
	var before, after any
	_, _ = json.Unmarshal(stored, &before), json.Unmarshal(written, &after)
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("reading and writing it changes it:\n%s", diff)
	}
}
