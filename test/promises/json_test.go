package promises

import "encoding/json"

// fieldsOf lists the path and the type of each value in a JSON document.
func fieldsOf(path string, document json.RawMessage) (fields []string) {
	walkJSON(path, document, func(path string, value json.RawMessage) {
		kind := map[byte]string{'"': "string", 't': "boolean", 'f': "boolean", 'n': "null", '[': "list", '{': "object"}[value[0]]
		if kind == "" {
			kind = "number"
		}
		if kind != "null" {
			fields = append(fields, path+" "+kind)
		}
	})
	return fields
}

// walkJSON visits each value that holds no other. The items of a list share one path.
func walkJSON(path string, value json.RawMessage, visit func(path string, value json.RawMessage)) {
	var object map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case json.Unmarshal(value, &object) == nil && len(object) > 0:
		for name, member := range object {
			walkJSON(path+"."+name, member, visit)
		}
	case json.Unmarshal(value, &items) == nil && len(items) > 0:
		for _, item := range items {
			walkJSON(path+"[]", item, visit)
		}
	case len(value) > 0:
		visit(path, value)
	}
}
