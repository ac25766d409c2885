package promises

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestCommandsAndFlags(t *testing.T) {
	list("commands").equals(t, commandsBelow(t, "plumbline"))
}

var (
	subcommands = regexp.MustCompile(`(?s)\nAvailable Commands:\n(.*?)\n\n`)
	// A flag's short form, its long one, whether it takes a value, and a default that is a value and not prose.
	flagLine = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?  .*?( \(default [^() ]*\))?$`)
)

// commandsBelow reads a command's help, and that of all below it.
func commandsBelow(t *testing.T, command string) []string {
	t.Helper()
	help, err := exec.Command(lab.Binary(t), append(strings.Fields(command)[1:], "--help")...).Output()
	must(t, err)
	offered := []string{command}
	_, flags, _ := strings.Cut(string(help), "\nFlags:\n")
	for _, flag := range flagLine.FindAllStringSubmatch(flags, -1) {
		short, long, value, fallback := flag[1], flag[2], flag[3], flag[4]
		if value != "" {
			value = " VALUE"
		}
		if long != "--help" {
			offered = append(offered, command+" "+long+value+fallback)
		}
		if long != "--help" && short != "" {
			offered = append(offered, command+" "+short+" is "+long)
		}
	}
	if section := subcommands.FindSubmatch(help); section != nil {
		for _, line := range lines(string(section[1])) {
			offered = append(offered, commandsBelow(t, command+" "+strings.Fields(line)[0])...)
		}
	}
	return offered
}
