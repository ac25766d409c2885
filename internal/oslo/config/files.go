package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxInputSize = 8 << 20 // of all files together
	maxFiles     = 1000
)

// Path is one --config-file, or with Dir one --config-dir.
type Path struct {
	Name string
	Dir  bool
}

// WithDefaults puts the default files before paths unless these name a file,
// and the default directories unless they name a directory.
func WithDefaults(project, program string, paths []Path) []Path {
	places := []string{"/etc/" + project, "/etc"}
	if home, err := os.UserHomeDir(); err == nil {
		places = slices.Insert(places, 0, filepath.Join(home, "."+project), home)
	}
	var found []Path
	for _, kind := range []Path{{".conf", false}, {".conf.d", true}} {
		if slices.ContainsFunc(paths, func(p Path) bool { return p.Dir == kind.Dir }) {
			continue
		}
		for _, stem := range []string{project, program} {
			if name, ok := firstExisting(places, stem+kind.Name); ok {
				found = append(found, Path{name, kind.Dir})
			}
		}
	}
	return append(found, paths...)
}

func firstExisting(places []string, base string) (string, bool) {
	for _, place := range places {
		name := filepath.Join(place, base)
		if _, err := os.Stat(name); err == nil {
			return name, true
		}
	}
	return "", false
}

// files returns the file itself, or the directory's *.conf files in order.
func (p Path) files() ([]string, error) {
	name := p.Name
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		name = filepath.Join(home, rest)
	}
	if !p.Dir {
		return []string{name}, nil
	}
	entries, err := os.ReadDir(name)
	var names []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".conf") && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, filepath.Join(name, entry.Name()))
		}
	}
	return names, err
}

// readText takes the text's size off *budget.
func readText(name string, budget *int) (string, error) {
	input, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = input.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), int64(*budget)+1))
	if len(text) > *budget {
		return "", fmt.Errorf("the configuration is larger than %d MiB", maxInputSize>>20)
	}
	*budget -= len(text)
	return string(text), err
}

func fileFault(name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
