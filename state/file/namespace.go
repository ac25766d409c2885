package file

import (
	"io/fs"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/plumbline/plumbline/state/model"
)

const defaultFileMode fs.FileMode = 0o644

func readNamespace(v *value) model.Namespace {
	v.fields("ports", "routes", "sysctls", "iptables", "ip6tables", "files", "processes")
	return model.Namespace{
		Name:      v.step,
		Ports:     each(v.get("ports").entries(), func(port *value) model.Port { return readPort(port, port.step) }),
		Routes:    each(v.get("routes").items(), readRoute),
		Sysctls:   readSysctls(v.get("sysctls")),
		IPTables:  readTables(v.get("iptables")),
		IP6Tables: readTables(v.get("ip6tables")),
		Files:     each(v.get("files").entries(), readFile),
		Processes: each(v.get("processes").entries(), readProcess),
	}
}

func readSysctls(v *value) map[string]string {
	entries := v.entries()
	if len(entries) == 0 {
		return nil
	}
	sysctls := make(map[string]string, len(entries))
	for _, entry := range entries {
		text := entry.text()
		if truth, err := parseBoolean(text); truth {
			text = "1"
		} else if err == nil {
			text = "0"
		}
		sysctls[entry.step] = text
	}
	return sysctls
}

func readTables(v *value) model.Tables {
	if v == nil {
		return nil
	}
	builtIn := model.BuiltInChains()
	v.fields(sortedKeys(builtIn)...)
	tables := model.Tables{}
	for _, table := range v.children {
		table.fields(builtIn[table.step]...)
		tables[table.step] = map[string][]string{}
		for _, chain := range table.children {
			tables[table.step][chain.step] = each(chain.items(), readRule)
		}
	}
	return tables
}

// readRule drops the line end that a block scalar leaves.
func readRule(v *value) string { return strings.TrimSpace(v.text()) }

func readFile(v *value) model.File {
	if v.node.Kind == yaml.ScalarNode && !isNull(v.node) {
		// Not quoted, because it is most likely the content.
		v.refuse("expected a mapping such as {content: ...}, found text")
	}
	v.fields("content", "mode")
	return model.File{Name: v.step, Content: v.require("content").text(), Mode: readMode(v.get("mode"))}
}

func readMode(v *value) fs.FileMode {
	const expected = `octal permissions such as "0644"`
	text, ok := v.scalar(expected)
	if !ok {
		return defaultFileMode
	}
	mode, err := strconv.ParseUint(strings.TrimPrefix(text, "0o"), 8, 12)
	// A program that rewrites YAML turns an unquoted 0644 into 420. The sign of
	// that is a mode which gives others a right that the owner lacks.
	maybeDecimal := v.node.Tag == "!!int" && !strings.HasPrefix(text, "0") && (mode>>3|mode)&^(mode>>6)&7 != 0
	switch {
	case err != nil:
		v.refuse("%q is not %s", text, expected)
	case maybeDecimal:
		v.refuse("%q may be decimal: write %s", text, expected)
	}
	return fs.FileMode(mode)
}

func readProcess(v *value) model.Process {
	v.fields("command", "files")
	command := v.get("command")
	if command != nil && command.node.Kind == yaml.ScalarNode && strings.ContainsAny(command.node.Value, " \t\n") {
		command.refuse("%q is one string, and no shell splits it: write a list, such as [sleep, infinity] or [sh, -c, \"...\"]",
			command.node.Value)
	}
	return model.Process{
		Name:    v.step,
		Command: each(command.items(), (*value).text),
		Files:   each(v.get("files").items(), (*value).text),
	}
}
