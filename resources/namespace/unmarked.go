package namespace

import (
	"strings"

	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// Unmarked lists the namespaces whose names begin so and that no instance owns.
func Unmarked(prefix string) ([]string, error) {
	names, err := listNames()
	if err != nil {
		return nil, err
	}
	var unmarked []string
	for _, name := range names {
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		if _, owner, err := inspect(name); netns.IgnoreMissing(err) != nil {
			return nil, err
		} else if err == nil && owner == (mark.Owner{}) {
			unmarked = append(unmarked, name)
		}
	}
	return unmarked, nil
}
