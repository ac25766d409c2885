package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const repository = "../.."

// page is the README or a page of the manual. docs/testing.md says what is demanded of one.
type page struct {
	path   string // from the repository's root
	prose  string // all but the blocks
	blocks []block
}

// block is fenced code.
type block struct{ language, text string }

func readManual(t *testing.T) (pages []page) {
	t.Helper()
	paths, err := filepath.Glob(repository + "/docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	for _, path := range append(paths, repository+"/README.md") {
		pages = append(pages, readPage(t, strings.TrimPrefix(path, repository+"/")))
	}
	return pages
}

var fence = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")

func readPage(t *testing.T, path string) page {
	t.Helper()
	text := readFromRepository(t, path)
	p := page{path: path, prose: fence.ReplaceAllString(text, "")}
	for _, match := range fence.FindAllStringSubmatch(text, -1) {
		p.blocks = append(p.blocks, block{language: match[1], text: match[2]})
	}
	return p
}

func readFromRepository(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// captures returns the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func (p page) code(language string) (texts []string) {
	for _, b := range p.blocks {
		if b.language == language {
			texts = append(texts, b.text)
		}
	}
	return texts
}

// spans returns the code within sentences and tables.
func (p page) spans() []string { return captures("`([^`]+)`", p.prose) }

// anchors spells the headings as GitHub does.
func (p page) anchors() []string {
	anchors := captures(`(?m)^#+ (.*)`, p.prose)
	for i, heading := range anchors {
		anchors[i] = strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	}
	return anchors
}

// step is a command of a console block, and what the page says that it prints.
type step struct{ command, output string }

func (p page) session() (steps []step) {
	for _, text := range p.code("console") {
		for _, part := range strings.Split("\n"+joinContinued(text), "\n$ ")[1:] {
			command, output, _ := strings.Cut(part, "\n")
			steps = append(steps, step{command, strings.TrimSuffix(output, "\n")})
		}
	}
	return steps
}

func joinContinued(script string) string { return strings.ReplaceAll(script, "\\\n", "") }
