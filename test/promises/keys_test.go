package promises

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// state/file's own tests hold the schema to the parser.
func TestKeysOfTheFile(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(repository, "docs", "plumbline.schema.json"))
	must(t, err)
	list("keys").equals(t, keysBelow("", schema))
}

// keysBelow lists each path that a schema allows, and each word that it allows there.
func keysBelow(path string, s *jsonschema.Schema) (keys []string) {
	if s == nil {
		return nil
	}
	if s.Enum != nil {
		for _, word := range s.Enum.Values {
			if word != false { // That is only how an editor of YAML 1.1 reads "off".
				keys = append(keys, fmt.Sprint(path, " = ", word))
			}
		}
	}
	for name, property := range s.Properties {
		keys = append(append(keys, path+"/"+name), keysBelow(path+"/"+name, property)...)
	}
	if named, ok := s.AdditionalProperties.(*jsonschema.Schema); ok {
		keys = append(keys, keysBelow(path+"/NAME", named)...)
	}
	item, _ := s.Items.(*jsonschema.Schema)
	for _, same := range slices.Concat([]*jsonschema.Schema{s.Ref, s.Then, s.Else, item}, s.AllOf, s.AnyOf, s.OneOf) {
		keys = append(keys, keysBelow(path, same)...)
	}
	return keys
}
