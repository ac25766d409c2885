//go:build man

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

// The pages' footer and header.
const source, manual = "Plumbline", "Plumbline Manual"

func init() { //nolint:gochecknoinits // the build tag keeps a Markdown renderer out of the shipped program
	buildCommands = append(buildCommands, &cobra.Command{
		Use:    "man FILE.md DIRECTORY",
		Short:  "Write the man pages, given the file format's reference",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := writeCommandPages(cmd.Root(), filepath.Join(args[1], "man8")); err != nil {
				return err
			}
			return writeFilePage(args[0], filepath.Join(args[1], "man5"))
		},
	})
}

func writeCommandPages(root *cobra.Command, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root.DisableAutoGenTag = true
	root.Long += "\n\nThe desired state is described in plumbline.yaml(5)."
	escapeHelp(root)
	return doc.GenManTree(root, &doc.GenManHeader{Section: "8", Source: source, Manual: manual}, dir)
}

// escapeHelp protects plain help text from cobra/doc, which reads it as Markdown.
func escapeHelp(cmd *cobra.Command) {
	escape := strings.NewReplacer("*", `\*`, "<", `\<`).Replace
	lines := strings.Split(cmd.Long, "\n")
	for i, line := range lines {
		if !strings.HasPrefix(line, "\t") { // A code block is taken literally.
			lines[i] = escape(line)
		}
	}
	cmd.Long = strings.Join(lines, "\n")
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { flag.Usage = escape(flag.Usage) })
	for _, child := range cmd.Commands() {
		escapeHelp(child)
	}
}

func writeFilePage(reference, dir string) error {
	markdown, err := os.ReadFile(reference)
	if err != nil {
		return err
	}
	_, body, _ := strings.Cut(string(markdown), "\n") // NAME replaces the title.
	body = regexp.MustCompile(`\[([^\]]+)\]\([^)]+\)`).ReplaceAllString(body, "$1")
	body = regexp.MustCompile(`(?m)^## .*`).ReplaceAllStringFunc(body, strings.ToUpper)
	page := fmt.Sprintf("%% PLUMBLINE.YAML 5 \"\" %q %q\n\n## NAME\nplumbline.yaml - the desired state of a host\n\n## DESCRIPTION\n%s\n## SEE ALSO\n**plumbline(8)**\n",
		source, manual, tablesAsLists(body))

	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "plumbline.yaml.5"), md2man.Render([]byte(page)), 0o644)
}

// tablesAsLists makes a definition of each row, since the tables are too wide for a terminal.
func tablesAsLists(markdown string) string {
	var out strings.Builder
	var heads []string
	for line := range strings.Lines(markdown) {
		cells := strings.Split(strings.Trim(line, "|\n"), "|")
		switch {
		case !strings.HasPrefix(line, "|"):
			heads = nil
			out.WriteString(line)
		case heads == nil:
			heads = cells
		case !strings.HasPrefix(line, "|-"):
			var facts []string
			for i, cell := range cells[1:] {
				if cell = strings.TrimSpace(cell); cell != "" {
					facts = append(facts, fmt.Sprintf("*%s:* %s.", strings.TrimSpace(heads[i+1]), cell))
				}
			}
			fmt.Fprintf(&out, "%s\n: %s\n\n", strings.TrimSpace(cells[0]), strings.Join(facts, " "))
		}
	}
	return out.String()
}
