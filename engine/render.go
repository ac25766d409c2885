package engine

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Plan is the steps and problems of a run, in a stable order. It marshals as
// JSON with lists that are never null.
type Plan struct {
	Changes  []Step    `json:"changes"`
	Problems []Problem `json:"problems"`
}

// PlanOf joins results.
func PlanOf(results []Result) Plan {
	p := Plan{Changes: []Step{}, Problems: []Problem{}}
	for _, r := range results {
		p.Changes = append(p.Changes, r.Steps...)
		p.Problems = append(p.Problems, r.Problems...)
	}
	return p
}

// Style says how a plan reads.
type Style struct {
	Applied bool // the steps have been done
	Colour  bool
}

// ANSI codes.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

func (s Style) paint(code, text string) string {
	if !s.Colour {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Text renders the plan for people: each step field by field, then the
// problems, then the totals.
func (p Plan) Text(style Style) string {
	var out strings.Builder
	for i, step := range p.Changes {
		if i == 0 || p.Changes[i-1].Scope != step.Scope {
			fmt.Fprintln(&out, style.paint(bold, step.Scope))
		}
		step.render(&out, style)
		if i == len(p.Changes)-1 || p.Changes[i+1].Scope != step.Scope {
			fmt.Fprintln(&out)
		}
	}
	for _, problem := range p.Problems {
		fmt.Fprintf(&out, "%s %s: %s\n", style.paint(red, "! "+string(problem.Type)), problem.Scope, printable(problem.Message))
	}
	if len(p.Problems) > 0 {
		fmt.Fprintln(&out)
	}
	fmt.Fprintln(&out, style.paint(bold, p.totals(style.Applied)))
	return out.String()
}

func (s Step) render(out *strings.Builder, style Style) {
	symbol := map[Action]string{
		Create:  style.paint(green, "  +"),
		Update:  style.paint(yellow, "  ~"),
		Replace: style.paint(red, "-") + "/" + style.paint(green, "+"),
		Adopt:   style.paint(cyan, "  <"),
		Delete:  style.paint(red, "  -"),
	}[s.Action]
	note := func(text string) string { return style.paint(faint, "  # "+text) }

	fmt.Fprintf(out, "%s %s", symbol, printable(s.Key().String()))
	if s.Reason != "" {
		out.WriteString(note(s.Reason))
	} else if s.Action == Adopt {
		out.WriteString(note("adopted from the stock agent"))
	}
	out.WriteByte('\n')

	width := 0
	for _, field := range s.Fields {
		width = max(width, len(field.Field))
	}
	for _, field := range s.Fields {
		fmt.Fprintf(out, "        %-*s = %s", width, field.Field, field.text(s.Action))
		switch field.Effect {
		case Recreate:
			out.WriteString(note("forces replacement"))
		case Reload:
			out.WriteString(note("reloads"))
		case InPlace, Convention:
		}
		out.WriteByte('\n')
	}
}

// Summary is the step in one line, for a log.
func (s Step) Summary() string {
	line := fmt.Sprintf("%s %s", s.Action, s.Key())
	if s.Action.modifies() {
		for _, field := range s.Fields {
			line += fmt.Sprintf(", %s %s", field.Field, field.text(s.Action))
		}
	}
	return line
}

func (c Change) text(action Action) string {
	switch {
	case action == Create:
		return shown(c.New)
	case action == Delete:
		return shown(c.Old)
	case c.Old == c.New:
		return shown(c.New) + " changed"
	}
	return shown(c.Old) + " -> " + shown(c.New)
}

func shown(value string) string {
	if value == "" {
		return "(none)"
	}
	return printable(value)
}

// printable keeps observed text from moving the cursor or forging a line.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

func (p Plan) totals(applied bool) string {
	count := map[Action]int{}
	for _, step := range p.Changes {
		count[step.Action]++
	}
	var parts []string
	for _, action := range []Action{Adopt, Create, Update, Replace, Delete} {
		if action == Adopt && count[Adopt] == 0 {
			continue
		}
		if applied {
			parts = append(parts, fmt.Sprintf("%d %s", count[action], pastTense(action)))
		} else {
			parts = append(parts, fmt.Sprintf("%d to %s", count[action], action))
		}
	}

	line := "Plan: " + strings.Join(parts, ", ") + "."
	switch {
	case len(p.Changes) == 0 && len(p.Problems) == 0:
		return "No changes. The host is as declared."
	case len(p.Changes) == 0:
		line = "No changes."
	case applied:
		line = "Applied: " + strings.Join(parts, ", ") + "."
	}
	if n := len(p.Problems); n == 1 {
		line += " 1 problem."
	} else if n > 1 {
		line += fmt.Sprintf(" %d problems.", n)
	}
	return line
}

func pastTense(action Action) string { return strings.TrimSuffix(string(action), "e") + "ed" }
