package secret

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
)

func TestNoOutputShowsTheText(t *testing.T) {
	const text = "hunter2"
	holder := struct{ Exported, unexported Secret }{New(text), New(text)}

	var out bytes.Buffer
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
		fmt.Fprintf(&out, verb+verb, holder, &holder)
	}
	if err := json.NewEncoder(&out).Encode(holder); err != nil {
		t.Fatal(err)
	}
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "key", holder.Exported, "holder", holder)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "key", holder.Exported, "holder", holder)

	if strings.Contains(out.String(), text) || strings.Contains(out.String(), fmt.Sprintf("%x", text)) {
		t.Errorf("the secret shows in:\n%s", &out)
	}
}

func TestDigest(t *testing.T) {
	key := New("one")
	digest := key.Digest()
	if !digest.Matches(key) || digest.Matches(New("two")) || (Digest{}).Matches(Secret{}) {
		t.Error("a digest must match its own secret and no other")
	}
	if bytes.Equal(digest.Sum, key.Digest().Sum) {
		t.Error("two digests of one secret are equal: the salt is not used")
	}
}
