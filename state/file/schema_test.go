package file_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"github.com/plumbline/plumbline/state/file"
)

func compileSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("../../docs/plumbline.schema.json")
	must(t, err)
	return schema
}

func validateWithSchema(t *testing.T, schema *jsonschema.Schema, text string) error {
	t.Helper()
	var instance any
	must(t, yaml.Unmarshal([]byte(text), &instance))
	return schema.Validate(instance)
}

func validFiles(t testing.TB) []string {
	t.Helper()
	fixtures, err := filepath.Glob("testdata/valid/*.yaml")
	must(t, err)
	examples, err := filepath.Glob("../../examples/*.yaml")
	must(t, err)
	return append(fixtures, examples...)
}

func TestParserAndSchemaAcceptValidFiles(t *testing.T) {
	schema := compileSchema(t)
	for _, path := range validFiles(t) {
		if _, err := file.Load(path, file.Options{Reader: file.AnyReader}); err != nil {
			t.Error(err)
		}
		if err := validateWithSchema(t, schema, readText(t, path)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestSchemaRefusesMisshapenFiles(t *testing.T) {
	schema := compileSchema(t)
	for _, c := range misshapen() {
		if validateWithSchema(t, schema, c.text) == nil {
			t.Errorf("the schema accepts:\n%s", c.text)
		}
	}
}

// forms lists the schema and those that it refers to or offers as alternatives.
func forms(schemas ...*jsonschema.Schema) []*jsonschema.Schema {
	var all []*jsonschema.Schema
	for _, schema := range schemas {
		if schema != nil {
			all = slices.Concat(all, []*jsonschema.Schema{schema}, forms(schema.Ref), forms(schema.AnyOf...), forms(schema.AllOf...))
		}
	}
	return all
}

// comparison walks a file and the schema together. At each place it plants a
// word that is like no other, and so has the parser list what it expects there.
type comparison struct {
	t    *testing.T
	root *yaml.Node
}

const strangeWord = "zzzzzzzzzzzz"

func TestSchemaHasTheParsersKeysAndValues(t *testing.T) {
	schema := compileSchema(t)
	var document yaml.Node
	must(t, yaml.Unmarshal([]byte(readText(t, "testdata/valid/every-key.yaml")), &document))
	t.Chdir("testdata/valid")
	comparison{t, document.Content[0]}.walk("", document.Content[0], forms(schema))
}

func (c comparison) walk(path string, node *yaml.Node, schemas []*jsonschema.Schema) {
	var keys, words []string
	var items []*jsonschema.Schema
	for _, schema := range schemas {
		keys = append(keys, slices.Collect(maps.Keys(schema.Properties))...)
		if item, ok := schema.Items.(*jsonschema.Schema); ok {
			items = append(items, forms(item)...)
		}
		if schema.Enum != nil {
			for _, value := range schema.Enum.Values {
				if word, ok := value.(string); ok {
					words = append(words, word)
				}
			}
		}
	}
	changed := *node
	switch node.Kind {
	case yaml.SequenceNode:
		for _, item := range node.Content {
			c.walk(path+"[]", item, items)
		}
	case yaml.MappingNode:
		word := &yaml.Node{Kind: yaml.ScalarNode, Value: strangeWord}
		changed.Content = append([]*yaml.Node{word, word}, node.Content...)
		c.compare(path, keys, c.expectedAfter(node, changed, "unknown key"))
		for pair := range slices.Chunk(node.Content, 2) {
			c.walk(path+"."+pair[0].Value, pair[1], c.schemasOfKey(schemas, pair[0].Value))
		}
	default:
		changed.Value, changed.Tag = strangeWord, "!!str"
		c.compare(path, words, c.expectedAfter(node, changed, "unknown value"))
	}
}

func (c comparison) schemasOfKey(schemas []*jsonschema.Schema, key string) []*jsonschema.Schema {
	var found []*jsonschema.Schema
	for _, schema := range schemas {
		if property := schema.Properties[key]; property != nil {
			if property.Description == "" && (property.Ref == nil || property.Ref.Description == "") {
				c.t.Errorf("%s has no description", property.Location)
			}
			found = append(found, forms(property)...)
		} else if other, ok := schema.AdditionalProperties.(*jsonschema.Schema); ok {
			found = append(found, forms(other)...)
		}
	}
	return found
}

// expectedAfter returns what the parser lists when the node is changed.
func (c comparison) expectedAfter(node *yaml.Node, changed yaml.Node, complaint string) []string {
	original := *node
	*node = changed
	text, err := yaml.Marshal(c.root)
	*node = original
	must(c.t, err)
	if _, err = load(string(text)); err == nil {
		return nil
	}
	for _, fault := range faultsOf(c.t, err) {
		if list, found := strings.CutPrefix(fault.Message, complaint+` "`+strangeWord+`"; expected one of: `); found {
			return strings.Split(list, ", ")
		}
	}
	return nil
}

func (c comparison) compare(path string, inSchema, inParser []string) {
	slices.Sort(inSchema)
	slices.Sort(inParser)
	if d := diff(slices.Compact(inSchema), inParser); d != "" {
		c.t.Errorf("%s (-schema +parser):\n%s", path, d)
	}
}
