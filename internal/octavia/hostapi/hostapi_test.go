package hostapi

import (
	"encoding/json"
	"net"
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

func TestAssignmentKeepsItsSecretsOnlyWhenEncoded(t *testing.T) {
	pair := func(name string) *model.Certificate {
		return &model.Certificate{Chain: name, Key: secret.New("key of " + name)}
	}
	sent := &Assignment{Version: "1", Remove: []string{"b"}, LoadBalancers: []model.LoadBalancer{{
		ID: "a", VIP: model.VIP{Address: netip.MustParsePrefix("10.0.0.1/24")},
		Amphorae:  []model.Amphora{{ID: "m", Port: model.Port{MAC: net.HardwareAddr{2, 0, 0, 0, 0, 1}}}},
		Listeners: []model.Listener{{ID: "plain"}, {TLS: &model.ListenerTLS{Default: pair("a"), SNI: []model.Certificate{*pair("b"), *pair("c")}}}},
		Pools:     []model.Pool{{TLS: &model.PoolTLS{Certificate: pair("d")}}},
	}}}
	text, err := sent.Encode()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Decode(text); err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("got %+v, %v", got, err)
	}
	if plain, _ := json.Marshal(sent); strings.Contains(string(plain), "key of") {
		t.Errorf("its own JSON has a key: %s", plain)
	}
	for _, edit := range [][2]string{{`"key of a",`, ""}, {`"version":"1"`, `"version":""`}, {`"ID":"a"`, `"ID":"a","Novelty":1`}, {string(text), "{}"}} {
		if _, err := Decode([]byte(strings.Replace(string(text), edit[0], edit[1], 1))); err == nil || strings.Contains(err.Error(), "key of") {
			t.Errorf("with %s for %.20s: %v", edit[1], edit[0], err)
		}
	}
}

// A secret that eachSecret missed would reach hosts as the text "(secret)".
func TestNoSecretIsOutOfReach(t *testing.T) {
	var walk func(typ reflect.Type, path string, reached bool)
	walk = func(typ reflect.Type, path string, reached bool) {
		switch kind := typ.Kind(); {
		case typ == reflect.TypeFor[secret.Secret]():
			if !reached {
				t.Errorf("%s is in a map, or not exported", path)
			}
		case kind == reflect.Interface:
			t.Errorf("%s could be anything", path)
		case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
			walk(typ.Elem(), path, reached && kind != reflect.Map)
		case kind == reflect.Struct:
			for field := range typ.Fields() {
				walk(field.Type, path+"."+field.Name, reached && field.IsExported())
			}
		}
	}
	walk(reflect.TypeFor[Assignment](), "Assignment", true)
}

func TestTokenAsPeopleSaveIt(t *testing.T) {
	want := Token{Host: "lb-1.example", Pin: Pin(strings.Repeat("p_-", 14) + "p"), Secret: secret.New(strings.Repeat("S7", 13))}
	line := want.Text().Reveal()
	for _, text := range []string{line, line + "\n", line + "\r\n", "\ufeff" + line + "\r\n\r\n", "\n  " + line + " \t\n"} {
		if got, err := ParseToken(secret.New(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", line[:len(line)-1], line[1:], line + "\n" + line, line[:40] + "\n" + line[40:], "token: " + line} {
		if _, err := ParseToken(secret.New(text)); err == nil || strings.Contains(err.Error(), "S7") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
