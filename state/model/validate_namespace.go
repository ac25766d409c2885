package model

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const maxFileName = 128

// As in sysctl(8), a slash stands for a dot in an interface's name.
var sysctlPattern = regexp.MustCompile(`^net(\.[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*){2,}$`)

func checkNamespace(f *field, namespace Namespace) {
	checkName(f, namespace.Name, maxName)
	ports := namespacePorts(f, namespace)
	for _, port := range ports {
		checkInterfaceName(port.field, port.Name)
	}
	checkPortsAndRoutes(ports, f.at("routes"), namespace.Routes)
	for _, name := range slices.Sorted(maps.Keys(namespace.Sysctls)) {
		checkSysctl(f.at("sysctls").at(name), name, namespace.Sysctls[name])
	}
	checkTables(f.at("iptables"), namespace.IPTables)
	checkTables(f.at("ip6tables"), namespace.IP6Tables)
	files := seen[string]{}
	for _, file := range namespace.Files {
		files[file.Name] = true
		checkFile(f.at("files").at(file.Name), file)
	}
	for _, process := range namespace.Processes {
		checkProcess(f.at("processes").at(process.Name), process, files)
	}
}

func namespacePorts(f *field, namespace Namespace) []placedPort {
	ports := make([]placedPort, len(namespace.Ports))
	for index, port := range namespace.Ports {
		ports[index] = placedPort{port, f.at("ports").at(port.Name)}
	}
	return ports
}

func checkSysctl(f *field, name, value string) {
	switch {
	case !strings.HasPrefix(name, "net."):
		f.refuse("%q is not under net., and only those sysctls belong to a namespace", name)
	case !sysctlPattern.MatchString(name):
		f.refuse("%q is not a sysctl name such as net.ipv4.ip_forward", name)
	}
	if strings.TrimSpace(value) == "" || !isOneLine(value) {
		f.refuse("%q is not a sysctl value: it needs one line of text", value)
	}
}

func checkFile(f *field, file File) {
	checkName(f, file.Name, maxFileName)
	if file.Mode&^fs.ModePerm != 0 {
		f.at("mode").refuse("%04o has more than permission bits: the most is 0777", uint32(file.Mode))
	}
}

func checkProcess(f *field, process Process, files seen[string]) {
	checkName(f, process.Name, maxName)
	if len(process.Command) == 0 {
		f.at("command").refuse("needs a program and its arguments, such as [sleep, infinity]")
	}
	for index, word := range process.Command {
		switch at := f.at("command").item(index); {
		case index == 0 && word == "":
			at.refuse("the program's name is empty")
		case strings.ContainsRune(word, 0):
			at.refuse("%q holds a NUL character", word)
		}
	}
	listed := seen[string]{}
	for index, name := range process.Files {
		switch at := f.at("files").item(index); {
		case !files[name]:
			at.refuse("%q is not among this namespace's files", name)
		case listed.again(name):
			at.refuse("%q is listed twice", name)
		}
	}
}

func isOneLine(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
}
