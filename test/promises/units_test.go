package promises

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestUnitsAndTheirVariables(t *testing.T) {
	units, err := filepath.Glob(filepath.Join(repository, "packaging", "*.service"))
	must(t, err)
	var offered []string
	for _, path := range units {
		unit, err := os.ReadFile(path)
		must(t, err)
		offered = append(offered, filepath.Base(path))
		for _, variable := range regexp.MustCompile(`PLUMBLINE_\w+`).FindAllString(string(unit), -1) {
			offered = append(offered, filepath.Base(path)+" "+variable)
		}
	}
	list("units").equals(t, offered)
}
