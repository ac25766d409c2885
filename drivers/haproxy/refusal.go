package haproxy

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

var (
	// An alert may go on in indented lines.
	alertPattern  = regexp.MustCompile(`(?m)^\[ALERT\] +\(\d+\) : (?:config : )?(.*(?:\n[ \t].*)*)`)
	placePattern  = regexp.MustCompile(`(?:parsing | at )?\[` + regexp.QuoteMeta(configFile) + `:(\d+)\](?: ?: )?`)
	memoryPattern = regexp.MustCompile(`(?mi)out of memory\.?$`)
	// What an alert begins with to say where it is, in names that are not the user's.
	preamblePattern = regexp.MustCompile(`^(?:(?:Proxy '[^']*'|'(?:bind|server) [^']*'(?: in section '\w+')?|error detected [^']*'[^']*'(?: while parsing '[^']*' rule)?) ?: )+`)
)

// Refusal turns the output of a [CheckCommand] that failed into its first
// complaint, and names the object that it is about. HAProxy quotes only the main
// file, which holds no secret.
func Refusal(config Config, output string) error {
	alert := alertPattern.FindStringSubmatch(output)
	if memoryPattern.MatchString(output) {
		return errors.New("HAProxy cannot load it within the memory_limit")
	} else if alert == nil {
		return errors.New("HAProxy's check failed: " + oneLine(output))
	}
	var object string
	if place := placePattern.FindStringSubmatch(alert[1]); place != nil {
		if line, _ := strconv.Atoi(place[1]); line >= 1 && line <= len(config.objects) {
			object = config.objects[line-1]
		}
	}
	complaint := preamblePattern.ReplaceAllString(oneLine(placePattern.ReplaceAllString(alert[1], "")), "")
	return blame(object, "HAProxy refuses it: "+strings.TrimSuffix(complaint, "."))
}

func blame(object, fault string) error {
	return errors.New(strings.TrimPrefix(object+": "+fault, ": "))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
