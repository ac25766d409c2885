package file

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/fsnotify/fsnotify"
)

// maxLinks is the kernel's limit for one path.
const maxLinks = 40

// trail is every name on the way to the inputs, symbolic links and their targets
// included. A save by rename, a ConfigMap swap and a replaced or late directory
// each change one of them.
type trail struct {
	names  map[string]bool
	listed map[string]bool // directories that are inputs themselves
}

// follow watches the directories that hold the names, and not the files, whose
// watch would die with the first save by rename.
func follow(notifier *fsnotify.Watcher, inputs []string) trail {
	t := trail{map[string]bool{}, map[string]bool{}}
	watched := map[string]bool{}
	watch := func(dir string) {
		if !watched[dir] {
			watched[dir] = true
			_ = notifier.Add(dir) // Polling covers a failure.
		}
	}
	here, _ := os.Getwd()
	for _, input := range inputs {
		if !filepath.IsAbs(input) {
			input = here + "/" + input
		}
		if dir := t.walk(input, watch); dir != "" {
			t.listed[dir] = true
			watch(dir)
		}
	}
	for _, dir := range notifier.WatchList() {
		if !watched[dir] {
			_ = notifier.Remove(dir)
		}
	}
	return t
}

// walk resolves a path as the kernel does, and watches each directory before it
// looks into it. It returns the directory that the path names, if it names one.
func (t trail) walk(path string, watch func(dir string)) string {
	dir, links := "/", 0
	for rest := path; rest != ""; {
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		name := filepath.Join(dir, step)
		if step != "" && step != "." && step != ".." {
			t.names[name] = true
			watch(dir)
		}
		if target, err := os.Readlink(name); err == nil && links < maxLinks {
			if links, rest = links+1, target+"/"+rest; filepath.IsAbs(target) {
				dir = "/"
			}
		} else if info, err := os.Lstat(name); err == nil && info.IsDir() {
			dir = name
		} else {
			return ""
		}
	}
	return dir
}

func (t trail) concerns(name string) bool {
	name = filepath.Clean(name)
	return t.names[name] || t.listed[filepath.Dir(name)]
}
