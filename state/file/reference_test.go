package file_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestManualYAMLIsValid(t *testing.T) {
	schema := compileSchema(t)
	pages, err := filepath.Glob("../../docs/*.md")
	must(t, err)
	var blocks [][]string
	for _, page := range append(pages, "../../README.md") {
		blocks = append(blocks, regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readText(t, page), -1)...)
	}
	if len(blocks) == 0 {
		t.Fatal("the manual has no examples")
	}
	t.Chdir("testdata/valid")
	for _, block := range blocks {
		result, err := load(block[1])
		if err != nil || len(result.Warnings) > 0 {
			t.Errorf("%s\n%v %v", block[1], err, result.Warnings)
		}
		if err := validateWithSchema(t, schema, block[1]); err != nil {
			t.Errorf("%s\n%v", block[1], err)
		}
	}
}

func TestManualNamesEveryKey(t *testing.T) {
	type object struct {
		Properties  map[string]json.RawMessage
		Definitions map[string]object
	}
	var schema object
	must(t, json.Unmarshal([]byte(readText(t, "../../docs/plumbline.schema.json")), &schema))
	reference := readText(t, "../../docs/file.md")
	schema.Definitions["the top level"] = schema
	for name, definition := range schema.Definitions {
		for key := range definition.Properties {
			if !strings.Contains(reference, "`"+key+"`") {
				t.Errorf("the reference lacks %s, of %s", key, name)
			}
		}
	}
}
