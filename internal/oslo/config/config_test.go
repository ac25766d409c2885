package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	keyA    = Key{DefaultSection, "a"}
	keyB    = Key{DefaultSection, "b"}
	keyOVSA = Key{"ovs", "a"}

	testOptions = []Option{
		{Key: keyA, Formerly: []Key{{DefaultSection, "old"}}},
		{Key: keyB},
		{Key: Key{DefaultSection, "state"}, Default: "/var"},
		{Key: keyOVSA, Default: "$state/x"},
		{Key: Key{"ovs", "b"}},
	}
)

// load reads the texts as 1.conf, 2.conf and so on.
func load(t *testing.T, texts ...string) (*Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	var paths []Path
	for i, text := range texts {
		paths = append(paths, Path{Name: fmt.Sprint(i+1, ".conf")})
		write(t, paths[i].Name, text)
	}
	return Load(paths, testOptions)
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// testdata/oslo.json holds what the real oslo.config makes of some files;
// testdata/record.py wrote it.
func TestValuesAreThoseOfOsloConfig(t *testing.T) {
	var cases []struct {
		Files  []string
		Env    map[string]string
		Values map[string]*string // null where it fails; none if the files do not parse
	}
	data, err := os.ReadFile("testdata/oslo.json")
	if err == nil {
		err = json.Unmarshal(data, &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for i, recorded := range cases {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			for name, value := range recorded.Env {
				t.Setenv(name, value)
			}
			var got map[string]*string
			if c, err := load(t, recorded.Files...); err == nil {
				got = map[string]*string{}
				for _, key := range []Key{keyA, keyOVSA} {
					got[key.Section] = nil
					if value, err := c.Get(key); err == nil {
						got[key.Section] = &value.Text
					}
				}
			}
			if diff := cmp.Diff(recorded.Values, got); diff != "" {
				t.Errorf("%q (-oslo.config +ours):\n%s", recorded.Files, diff)
			}
		})
	}
}

func TestFaultsSayWhereAndQuoteNothing(t *testing.T) {
	doubling := "[DEFAULT]\na = $v0\nv40 = x\n"
	for i := range 40 {
		doubling += fmt.Sprintf("v%d = $v%d$v%[2]d\n", i, i+1)
	}
	for text, want := range map[string]string{
		"a = hunter2":                          "1.conf:1: the option comes before any [section]",
		"[DEFAULT]\nhunter2\n=hunter2":         "1.conf:2: expected NAME = VALUE, a [section] or a comment\n1.conf:3: the option has no name",
		"[DEFAULT]\n\n  a = hunter2":           "1.conf:3: the line is indented, but there is no value for it to continue",
		"[DEFAULT] # hunter2\na = 1":           "1.conf:1: a section's line must end with ], and takes no comment",
		"[]":                                   "1.conf:1: the section has no name",
		strings.Repeat("hunter2\n", 1000):      "1.conf:11: too many faults; the rest is not read",
		strings.Repeat("#", maxInputSize+1):    "1.conf: the configuration is larger than 8 MiB",
		"[DEFAULT]\r\n\r\na = pa$hunter2":      "1.conf:3: [DEFAULT] a: the $ at character 3 of the value names no option; write $$ for a dollar sign",
		"[DEFAULT]\na = $b\nb = hunter2$a":     "1.conf:2: [DEFAULT] a: the value refers to itself",
		"[DEFAULT]\na = hunter2\xe9":           "1.conf:2: [DEFAULT] a: the value is not UTF-8",
		"[DEFAULT]\na=$b$b\nb=" + long(40<<10): "1.conf:2: [DEFAULT] a: the value is longer than 64 KiB",
		doubling:                               "the value takes more than 100 substitutions",
	} {
		c, err := load(t, text)
		if err == nil {
			_, err = c.Get(keyA)
		}
		if err == nil || !strings.HasSuffix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: %v\nwant %s", text, err, want)
		}
	}
}

func long(size int) string { return strings.Repeat("x", size) }

func TestTextWithAByteOrderMarkIsRead(t *testing.T) {
	for _, text := range []string{"\ufeff[DEFAULT]\na=1", "\xff\xfe" + strings.Join(strings.Split("[DEFAULT]\na=1", ""), "\x00") + "\x00"} {
		c, err := load(t, text)
		if err != nil {
			t.Fatal(err)
		}
		if value, _ := c.Get(keyA); value.Text != "1" {
			t.Errorf("%q: a is %q", text, value.Text)
		}
	}
}

func TestOrderOfFiles(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Chdir(home)
	for _, name := range []string{
		".someproject/someproject.conf", "someproject.conf", "someprogram.conf", "someproject.conf.d/1.conf", "someprogram.conf.d/1.conf",
		"one.ini", "d/9.conf", "d/10.conf", "d/Z.conf", "d/a.conf", "d/skipped.ini", "d/.hidden.conf", "d/deeper/1.conf",
	} {
		write(t, name, "[DEFAULT]\na = "+name)
	}
	const (
		files       = ".someproject/someproject.conf someprogram.conf "
		directories = "someproject.conf.d/1.conf someprogram.conf.d/1.conf "
		inD         = "d/10.conf d/9.conf d/Z.conf d/a.conf "
	)
	for want, paths := range map[string][]Path{
		files + directories:     nil,
		directories + "one.ini": {{Name: "~/one.ini"}},
		files + inD:             {{"d", true}},
		inD + "one.ini":         {{"d", true}, {"one.ini", false}},
		"one.ini " + inD:        {{"one.ini", false}, {"d", true}},
	} {
		c, err := Load(WithDefaults("someproject", "someprogram", paths), nil)
		if err != nil {
			t.Fatal(err)
		}
		values, _ := c.All(keyA)
		var got []string
		for _, value := range values {
			got = append(got, value.Text)
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%v: read %v, want %s", paths, got, want)
		}
	}
}

func TestEveryUnreadablePathIsNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "d/1.conf", "")
	_, err := Load([]Path{{"gone.conf", false}, {"gone.d", true}, {"d", false}, {"d/1.conf", true}}, nil)
	want := "gone.conf: no such file or directory\ngone.d: no such file or directory\nd: is a directory\nd/1.conf: not a directory"
	if err == nil || err.Error() != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
	if _, err := Load(slices.Repeat([]Path{{"d", true}}, maxFiles+1), nil); err == nil || !strings.Contains(err.Error(), "more than 1000 files") {
		t.Errorf("too many files: %v", err)
	}
}

func FuzzFile(f *testing.F) {
	f.Add("[DEFAULT]\na = '$b ${ovs.a} $$ \\$'\nb: 1\n more\n\n[OVS]\r\n# note\na=$a")
	f.Add("[DEFAULT]\nold=\"\n[x\n=\n \n")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, faults := parse("f", text)
		c := &Config{files: []file{parsed}, options: map[Key]Option{keyA: testOptions[0]}}
		for key := range parsed {
			value, err := c.Get(key)
			if len(value.Text) > maxValueSize {
				t.Errorf("%s has %d bytes", key, len(value.Text))
			}
			faults = append(faults, err)
		}
		for _, fault := range faults {
			if fault != nil && (!strings.HasPrefix(fault.Error(), "f:") || strings.Contains(fault.Error(), "\n")) {
				t.Errorf("the fault is not one line that begins with its place: %q", fault)
			}
		}
	})
}
