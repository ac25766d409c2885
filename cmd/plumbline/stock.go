package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// stockName is the name of the Neutron agent that the program was started as, if any.
func stockName() string {
	if name := filepath.Base(os.Args[0]); slices.Contains([]string{"neutron-ovn-vpn-agent", "neutron-vpn-agent"}, name) {
		return name
	}
	return ""
}

// programName decides Neutron's default files, and the name of the log in log_dir.
func programName() string { return cmp.Or(stockName(), "neutron-ovn-vpn-agent") }

// arguments makes the program, under a stock agent's name, the daemon that takes over from it.
func arguments() []string {
	if stockName() == "" || slices.Contains(os.Args[1:], "--version") {
		return os.Args[1:]
	}
	return append([]string{"run", "--adopt"}, os.Args[1:]...)
}
