package api

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

const maxPage = 1000

type link struct {
	Rel  string `json:"rel"`
	Href string `json:"href"`
}

// parameters is the query. Unlike [url.URL.Query] it drops nothing, since a lost filter would widen a list.
func (c *call) parameters() (url.Values, error) {
	query, err := url.ParseQuery(c.request.URL.RawQuery)
	if err != nil {
		return nil, invalid("The query cannot be read: %v.", err)
	}
	return query, nil
}

// flag reads a parameter that is true or false.
func (c *call) flag(name string) (bool, error) {
	query, err := c.parameters()
	if err != nil {
		return false, err
	}
	text := cmp.Or(query.Get(name), "false")
	truth, err := parseBool(text)
	if err != nil {
		return false, invalid("%s: %q is not true or false", name, text)
	}
	return truth, nil
}

// list answers with one page of views, which are structs, as the query has it.
func list[V any](c *call, key string, views []V) (answer, error) {
	query, err := c.parameters()
	if err != nil {
		return answer{}, err
	}
	shape := reflect.ValueOf(*new(V))
	passes, err := parseFilters(query, shape)
	if err != nil {
		return answer{}, err
	}
	compare, err := parseOrder(query, shape)
	if err != nil {
		return answer{}, err
	}
	rows := make([]reflect.Value, len(views))
	for i := range views {
		rows[i] = reflect.ValueOf(&views[i]).Elem()
	}
	page, links, err := c.page(query, rows, passes, compare)
	if err != nil {
		return answer{}, err
	}
	shown := make([]any, len(page))
	for i, row := range page {
		shown[i] = c.chosenFields(row.Interface())
	}
	body := map[string]any{key: shown, key + "_links": links}
	if key == "flavorprofiles" {
		body["flavorprofile_links"] = links // Octavia's spelling, which its clients do not read
	}
	return answer{http.StatusOK, body}, nil
}

func (c *call) page(query url.Values, rows []reflect.Value, passes filter, compare order) ([]reflect.Value, []link, error) {
	limit, err := parseLimit(query.Get("limit"))
	if err != nil {
		return nil, nil, err
	}
	backwards, err := c.flag("page_reverse")
	if err != nil {
		return nil, nil, err
	}
	// The marker need not pass the filters any longer.
	marker := query.Get("marker")
	if marker != "" {
		at := slices.IndexFunc(rows, func(row reflect.Value) bool { return identity(row) == marker })
		if at < 0 {
			return nil, nil, invalid("Supplied pagination marker %q is not valid.", marker)
		}
		last := rows[at]
		rows = slices.DeleteFunc(rows, func(row reflect.Value) bool {
			side := compare(row, last)
			return side == 0 || side > 0 == backwards
		})
	}
	rows = slices.DeleteFunc(rows, func(row reflect.Value) bool { return !passes(row) })
	slices.SortFunc(rows, compare)

	full := limit > 0 && len(rows) >= limit
	before, after := marker != "", full
	if backwards {
		before, after = after, before
	}
	if full && backwards {
		rows = rows[len(rows)-limit:]
	} else if full {
		rows = rows[:limit]
	}
	links := []link{}
	if before && len(rows) > 0 {
		links = append(links, c.link("previous", query, rows[0]))
	}
	if after && len(rows) > 0 {
		links = append(links, c.link("next", query, rows[len(rows)-1]))
	}
	return rows, links, nil
}

// parseLimit returns 0 for no limit.
func parseLimit(text string) (int, error) {
	switch text {
	case "":
		return maxPage, nil
	case "infinite":
		return 0, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil {
		return 0, invalid("Supplied pagination limit %q is not valid.", text)
	}
	return min(max(limit, 0), maxPage), nil
}

// link keeps the whole query, since the Python client sends nothing else with it.
func (c *call) link(rel string, query url.Values, marker reflect.Value) link {
	query = maps.Clone(query)
	query.Set("marker", identity(marker))
	query.Del("page_reverse")
	if rel == "previous" {
		query.Set("page_reverse", "True")
	}
	return link{rel, c.base() + c.request.URL.EscapedPath() + "?" + query.Encode()}
}

func identity(row reflect.Value) string { return fieldOf(row, identifier(row)).String() }

// identifier is the attribute that tells rows apart. An availability zone has only its name.
func identifier(shape reflect.Value) string {
	if fieldOf(shape, "id").IsValid() {
		return "id"
	}
	return "name"
}

// chosenFields leaves of a view the attributes that the query names, if it names any.
func (c *call) chosenFields(view any) any {
	names := commaLists(c.request.URL.Query()["fields"])
	if len(names) == 0 {
		return view
	}
	var chosen attributes
	data, _ := json.Marshal(view) // A view is always an object.
	_ = json.Unmarshal(data, &chosen)
	maps.DeleteFunc(chosen, func(name string, _ json.RawMessage) bool { return !slices.Contains(names, name) })
	return chosen
}

func commaLists(values []string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' })
}
