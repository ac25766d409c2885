package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

const ovnAgent = "neutron-ovn-vpn-agent"

// stockName is the name of the Neutron agent that the program was started as, if any.
func stockName() string {
	if name := filepath.Base(os.Args[0]); slices.Contains([]string{ovnAgent, "neutron-vpn-agent"}, name) {
		return name
	}
	return ""
}

// programName decides Neutron's default files, and the name of the log in log_dir.
func programName() string { return cmp.Or(stockName(), ovnAgent) }

// arguments makes the program, under a stock agent's name, the daemon that takes over from it.
func arguments() []string {
	if stockName() == "" || slices.Contains(os.Args[1:], "--version") {
		return os.Args[1:]
	}
	return append([]string{"run", "--adopt"}, os.Args[1:]...)
}

// checkStockAgentGone fails while Neutron's own agent runs on this host: the two
// would split one queue, and each replace the other's IKE daemons.
func checkStockAgentGone() error {
	procs, err := procfs.AllProcs()
	if err != nil {
		return err
	}
	for _, proc := range procs {
		program, _ := proc.Executable() // It may have ended.
		if !strings.HasPrefix(filepath.Base(program), "python") {
			continue
		}
		// The script's name comes second, or first once the agent has set its title.
		argv, _ := proc.CmdLine()
		words := strings.Fields(strings.Join(argv, " "))
		if slices.ContainsFunc(words[:min(3, len(words))], func(word string) bool { return filepath.Base(word) == ovnAgent }) {
			return fmt.Errorf("%s is still running, as process %d: stop it first", ovnAgent, proc.PID)
		}
	}
	return nil
}
