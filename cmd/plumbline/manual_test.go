package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestManualLinksResolve(t *testing.T) {
	readme := readPage(t, "README.md").prose
	for _, p := range readManual(t) {
		for _, link := range captures(`\]\(([^)]+)\)`, p.prose) {
			if strings.HasPrefix(link, "#") {
				link = filepath.Base(p.path) + link
			}
			checkLink(t, p.path, filepath.Join(filepath.Dir(p.path), link))
		}
		if p.path != "README.md" && !strings.Contains(readme, "]("+p.path+")") {
			t.Errorf("the README does not lead to %s", p.path)
		}
	}
	for path, text := range sources(t, ".go", ".service", ".yaml", ".txtar") {
		for _, link := range captures(`(docs/[\w-]+\.md(#[\w-]+)?)`, text) {
			checkLink(t, path, link)
		}
	}
}

func checkLink(t *testing.T, from, link string) {
	t.Helper()
	path, anchor, _ := strings.Cut(link, "#")
	if _, err := os.Stat(filepath.Join(repository, path)); err != nil {
		t.Errorf("%s: there is no %s", from, path)
	} else if anchor != "" && !slices.Contains(readPage(t, path).anchors(), anchor) {
		t.Errorf("%s: %s has no heading %s", from, path, anchor)
	}
}

// sources returns the text of the repository's files that have one of the extensions.
func sources(t *testing.T, extensions ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := fs.WalkDir(os.DirFS(repository), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == ".git" && entry.IsDir() {
			return fs.SkipDir
		} else if slices.Contains(extensions, filepath.Ext(path)) {
			texts[path] = readFromRepository(t, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

// The tests of state/file judge the YAML.
func TestManualJSONIsValid(t *testing.T) {
	for _, p := range readManual(t) {
		for _, text := range p.code("json") {
			if err := json.Unmarshal([]byte(text), new(any)); err != nil {
				t.Errorf("%s: %v in\n%s", p.path, err, text)
			}
		}
	}
}

func TestManualCommandLinesParse(t *testing.T) {
	for _, p := range readManual(t) {
		script := joinContinued(strings.Join(p.code("sh"), ""))
		for _, s := range p.session() {
			script += s.command + "\n"
		}
		// Pages keep Neutron's long flags in a variable.
		script = strings.ReplaceAll(script, "$files", "--config-file neutron.conf")
		for _, line := range captures(`(?m)(?:^|sudo |IMAGE |\$\()plumbline (.*?)(?:$| [#|>&]|\))`, script) {
			if err := parseCommandLine(strings.Fields(line)); err != nil {
				t.Errorf("%s: plumbline %s: %v", p.path, line, err)
			}
		}
	}
}

func parseCommandLine(words []string) error {
	cmd, rest, err := wholeProgram().Find(words)
	if err == nil {
		err = cmd.ParseFlags(rest)
	}
	if err != nil {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

// wholeProgram includes what cobra adds only as it runs.
func wholeProgram() *cobra.Command {
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	visitCommands(root, (*cobra.Command).InitDefaultHelpFlag)
	return root
}

func visitCommands(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		if !child.Hidden {
			visitCommands(child, visit)
		}
	}
}

// A sentence may give only part of a command line, and placeholders for its values.
func TestManualMentionsOnlyRealCommands(t *testing.T) {
	root := wholeProgram()
	for _, p := range readManual(t) {
		for _, span := range p.spans() {
			if err := checkMention(root, strings.Fields(span)); err != nil {
				t.Errorf("%s: `%s`: %v", p.path, span, err)
			}
		}
	}
}

func checkMention(root *cobra.Command, words []string) error {
	named := len(words) > 1 && words[0] == "plumbline"
	if named {
		words = words[1:]
	}
	cmd, rest, err := root.Find(words)
	if named && (err != nil || cmd == root) {
		return errors.New("there is no such command")
	} else if cmd == root {
		return nil // It is another program's, or no command at all.
	}
	if len(rest) > 0 && cmd.HasSubCommands() && regexp.MustCompile(`^[a-z]`).MatchString(rest[0]) {
		return fmt.Errorf("%s has no command %s", cmd.Name(), rest[0])
	}
	for _, word := range rest {
		if strings.HasPrefix(word, "-") && !slices.Contains(spellings(cmd), word) {
			return fmt.Errorf("%s has no flag %s", cmd.Name(), word)
		}
	}
	return nil
}

// spellings lists a command's flags, long and short.
func spellings(cmd *cobra.Command) (flags []string) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flags = append(flags, "--"+flag.Name); flag.Shorthand != "" {
			flags = append(flags, "-"+flag.Shorthand)
		}
	})
	return flags
}
