package hostapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"

	"github.com/plumbline/plumbline/internal/secret"
)

// disclosed is an assignment together with its secrets, which its own JSON hides.
type disclosed struct {
	Assignment *Assignment `json:"assignment"`
	Secrets    []string    `json:"secrets,omitempty"` // in the order of the fields
}

// Encode returns JSON that has the secrets in clear.
func (a *Assignment) Encode() ([]byte, error) {
	d := disclosed{Assignment: a}
	eachSecret(reflect.ValueOf(a), func(s *secret.Secret) { d.Secrets = append(d.Secrets, s.Reveal()) })
	return json.Marshal(d)
}

// Decode reads what [Assignment.Encode] wrote. It refuses a field that it does not
// know, since a host that ignored one might let through what a tenant has forbidden.
func Decode(text []byte) (*Assignment, error) {
	var d disclosed
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&d); err != nil {
		return nil, err
	}
	count := 0
	eachSecret(reflect.ValueOf(d.Assignment), func(s *secret.Secret) {
		if *s = (secret.Secret{}); count < len(d.Secrets) && d.Secrets[count] != "" {
			*s = secret.New(d.Secrets[count])
		}
		count++
	})
	if d.Assignment == nil || d.Assignment.Version == "" || count != len(d.Secrets) {
		return nil, errors.New("the assignment is incomplete")
	}
	return d.Assignment, nil
}

// eachSecret finds those in exported fields, slices and pointers. The model has none in a map.
func eachSecret(v reflect.Value, visit func(*secret.Secret)) {
	switch v.Kind() {
	case reflect.Pointer:
		eachSecret(v.Elem(), visit)
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			eachSecret(v.Index(i), visit)
		}
	case reflect.Struct:
		if s, is := v.Addr().Interface().(*secret.Secret); is {
			visit(s)
			return
		}
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				eachSecret(field, visit)
			}
		}
	}
}
