package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/model"
)

// outputVersion is the version of every JSON document.
const outputVersion = 1

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func wantsColour(f *os.File) bool {
	return isTerminal(f) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func warn(words ...any) { fmt.Fprint(os.Stderr, "warning: ", fmt.Sprintln(words...)) }

func printJSON(document any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

func printPlan(plan engine.Plan, format string, applied bool) error {
	if format != "json" {
		_, err := fmt.Print(plan.Text(engine.Style{Applied: applied, Colour: wantsColour(os.Stdout)}))
		return err
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	return printJSON(struct {
		Version int    `json:"version"`
		Host    string `json:"host"`
		engine.Plan
	}{outputVersion, host, plan})
}

// progress is one line on a terminal that is rewritten as a run goes on.
type progress struct {
	shown bool
	last  time.Time
}

func (p *progress) show(format string, args ...any) {
	if isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" {
		fmt.Fprintf(os.Stderr, "\r\x1b[K"+format, args...)
		p.shown, p.last = true, time.Now()
	}
}

func (p *progress) scopeDone(r engine.Result, done, total int) {
	if time.Since(p.last) > 50*time.Millisecond || done == total {
		p.show("%d of %d scopes done: %.50s", done, total, r.Scope)
	}
}

func (p *progress) clear() {
	if p.shown {
		p.show("")
	}
}

func paintState[State ~string](state State) string {
	if !wantsColour(os.Stdout) {
		return string(state)
	}
	colour := map[State]int{
		State(model.Active): 32, State(model.OperatingOnline): 32, State(model.Down): 33, State(model.OperatingDegraded): 33, State(model.Error): 31,
	}[state]
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", colour, state)
}

// labelled quotes the label, which is a tenant's text on an operator's terminal.
func labelled(name, label string) string {
	if label == "" {
		return name
	}
	return fmt.Sprintf("%s %q", name, label)
}

func ownedBy(instance string) string {
	if instance == agent.DefaultInstance {
		return ""
	}
	return "instance " + instance
}

func writeHeading[State ~string](out *strings.Builder, title string, state State, reason string, details []string) {
	line := fmt.Sprintf("%s  %s  %s", title, paintState(state), strings.Join(slices.DeleteFunc(details, func(s string) bool { return s == "" }), ", "))
	fmt.Fprintln(out, strings.TrimRight(line, " "))
	if reason != "" {
		indent := len(title) - len(strings.TrimLeft(title, " "))
		fmt.Fprintf(out, "%*s  %s\n", indent, "", reason)
	}
}

// cell keeps a tenant's text in its column, and from the terminal's controls.
func cell(text string) string {
	if text == "" {
		return "-"
	} else if strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
