package haproxy_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/drivers/haproxy"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/texts"
	"github.com/plumbline/plumbline/state/model"
)

// FuzzRender puts a text in one of the model's strings. Unless the renderer
// refuses, the configuration must have the same words in the same places as
// with a harmless twin of that text, and HAProxy must read the text back.
func FuzzRender(f *testing.F) {
	lab.Need(f, "haproxy")
	sample := samples(f)
	usual, err := haproxy.Render(sample(), alone("/run"))
	must(f, err)
	for field := range texts.In(new(sample())) {
		for _, text := range []string{"a\n  mode tcp", `a' if "b" \ # }`, `-f'$HOME#%[src]`, "${HOME}\\"} {
			f.Add(uint(field), text)
		}
	}
	f.Fuzz(func(t *testing.T, field uint, text string) {
		config, err := haproxy.Render(with(sample(), field, text), alone("/run"))
		if err != nil || mainFile(config) == mainFile(usual) {
			return
		}
		twin, err := haproxy.Render(with(sample(), field, special.ReplaceAllString(text, "x")), alone("/run"))
		must(t, err)
		readsBack(t, differingWords(t, mainFile(config), mainFile(twin)), text)

		output, accepted := check(t, config)
		if accepted || strings.Contains(output, "regex '") {
			return
		}
		if _, accepted := check(t, twin); accepted {
			t.Fatalf("the text means something to HAProxy:\n%s", output)
		}
	})
}

var (
	special = regexp.MustCompile(`[^\w./:@+=!-]`)
	word    = regexp.MustCompile(`(?:'[^']*'|\\.|\S)+`)
)

// with sets one string, and with a pool's ID the references to it.
func with(lb model.LoadBalancer, field uint, text string) model.LoadBalancer {
	chosen := texts.Pick(&lb, field)
	old := chosen.String()
	_, isPool := lb.Pool(old)
	for _, s := range texts.In(&lb) {
		if isPool && s.String() == old {
			s.SetString(text)
		}
	}
	chosen.SetString(text)
	return lb
}

func differingWords(t *testing.T, config, twin string) (differing []string) {
	t.Helper()
	lines, twinLines := strings.Split(config, "\n"), strings.Split(twin, "\n")
	if len(lines) != len(twinLines) {
		t.Fatalf("there are %d lines, not %d:\n%s", len(lines), len(twinLines), config)
	}
	for i, line := range lines {
		words, twinWords := word.FindAllString(line, -1), word.FindAllString(twinLines[i], -1)
		if len(words) != len(twinWords) || len(words) > 0 && words[0] != twinWords[0] {
			t.Fatalf("%q is not like %q", line, twinLines[i])
		}
		for j := range words {
			isDigest := j > 0 && (words[j-1] == "id" || words[j-1] == "cookie") && !special.MatchString(words[j])
			if words[j] != twinWords[j] && !isDigest && !slices.Contains(differing, words[j]) {
				differing = append(differing, words[j])
			}
		}
	}
	return differing
}

// readsBack has HAProxy print each word, which it does only if that is one word to it too.
func readsBack(t *testing.T, words []string, text string) {
	t.Helper()
	var script strings.Builder
	for _, word := range words {
		fmt.Fprintf(&script, ".notice <%s>\n", word)
	}
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/words", []byte(script.String()), 0o600))
	output, _ := runIn(t, dir, "haproxy", "-c", "-f", "words")
	echoes := regexp.MustCompile(`(?m)^\[NOTICE\].*?: '<(.*)>'\.$`).FindAllStringSubmatch(output, -1)
	if len(echoes) != len(words) {
		t.Fatalf("HAProxy does not read %q as so many words:\n%s", words, output)
	}
	for _, echo := range echoes {
		if !strings.Contains(echo[1], text) && !strings.Contains(echo[1], strings.ReplaceAll(text, "%", "%%")) {
			t.Fatalf("HAProxy reads %q for %q", echo[1], text)
		}
	}
}
