package iptables

import (
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/namespace"
)

func subject(t *testing.T) owner {
	o, err := ownerOf(engine.Scope{Instance: conformance.Instance, Name: conformance.Scope}, namespace.Place{Leased: true})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestAPartialSaveIsAnError(t *testing.T) {
	for _, output := range []string{"*filter\n:INPUT ACCEPT [0:0]\n", "-A INPUT\n", "*filter\n-A INPUT --comment \"open\nCOMMIT\n"} {
		if tables, err := parseSave(output); err == nil {
			t.Errorf("%q was read as %v", output, tables)
		}
	}
}

// Whatever the table holds, removing our part names nothing else.
func FuzzParseSave(f *testing.F) {
	f.Add("*filter\n:INPUT ACCEPT [0:0]\n:" + chainIn + " - [0:0]\n-A INPUT " + firstJump + "\n-A " + chainIn + " " + signature + "\nCOMMIT\n")
	f.Add("*filter\n-A INPUT " + signature + " -m comment --comment \"x\n-F\n\"\nCOMMIT\n")
	f.Add("# Table `filter' is incompatible, use 'nft' tool.\n")
	f.Fuzz(func(t *testing.T, output string) {
		tables, err := parseSave(output)
		if err != nil {
			return
		}
		o := subject(t)
		s, _ := holdingOf(o, tables["filter"]).rewrite(Table{Name: "filter"}, nil)
		for _, line := range s.lines {
			verb, rest, _ := strings.Cut(line, " ")
			_, rule, _ := strings.Cut(rest, " ")
			ours := verb == "-D" && o.marks(rule) || (verb == "-F" || verb == "-X") && strings.HasPrefix(rest, o.prefix)
			if !ours {
				t.Fatalf("the script has the line %q", line)
			}
		}
	})
}

// A rule that passes the check is one line of the script, in our chain.
func FuzzRule(f *testing.F) {
	for _, seed := range []string{dropClear, "-j DROP\nCOMMIT", `-m comment --comment "a \" b"`, `"-t"nat`, "! -s ::/0 -d fd00::/8 "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if all, closed := words(quote(text)); !closed || !slices.Equal(all, []string{text}) {
			t.Fatalf("quoted, it reads as %q", all)
		}
		want := filter(text)
		if want.check() != nil {
			return
		}
		if shape := shapeOf(text, false); shape != text && !strings.Contains(shape, "\x00") {
			t.Fatalf("the shape %q could be taken for a rule", shape)
		}
		s, _ := holdingOf(subject(t), savedTable{}).rewrite(want, nil)
		expected := []string{
			"*filter", "-N " + chainIn, "-A " + chainIn + " " + text, "-A " + chainIn + " " + signature,
			"-I INPUT 1 " + firstJump, "COMMIT", "",
		}
		if !slices.Equal(strings.Split(s.String(), "\n"), expected) {
			t.Fatalf("the script is:\n%s", s)
		}
	})
}
