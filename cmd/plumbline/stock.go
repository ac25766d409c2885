package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/plumbline/plumbline/drivers/metadata"
	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/neutron"
)

const (
	ovnAgent        = "neutron-ovn-vpn-agent"
	metadataAgent   = "neutron-ovn-metadata-agent"
	extensibleAgent = "neutron-ovn-agent"
)

// stockName is the name of the Neutron agent that the program was started as, if any.
func stockName() string {
	if name := filepath.Base(os.Args[0]); slices.Contains([]string{ovnAgent, "neutron-vpn-agent", metadataAgent}, name) {
		return name
	}
	return ""
}

// programName decides Neutron's default files, and the name of the log in log_dir.
func (in *input) programName() string {
	if len(in.services) == 0 || in.services.has(model.MainService) {
		return cmp.Or(stockName(), ovnAgent)
	}
	if !in.services.has(model.MetadataService) {
		return "plumbline-metadata-controller"
	}
	return cmp.Or(stockName(), metadataAgent)
}

// defaultService goes with the name that the program was started as.
func defaultService() model.Service {
	if stockName() == metadataAgent {
		return model.MetadataService
	}
	return model.MainService
}

// arguments makes the program, under a stock agent's name, the daemon that takes over from it.
func arguments() []string {
	if stockName() == "" || slices.Contains(os.Args[1:], "--version") || slices.Index(os.Args, metadata.ProxyCommand) == 1 {
		return os.Args[1:]
	}
	return append([]string{"run", "--adopt"}, os.Args[1:]...)
}

// checkStockAgentGone fails while Neutron's own agent runs on this host: the two
// would each undo the other's work.
func checkStockAgentGone(name string) error {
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
		if slices.ContainsFunc(words[:min(3, len(words))], func(word string) bool { return filepath.Base(word) == name }) {
			return fmt.Errorf("%s is still running, as process %d: stop it first", name, proc.PID)
		}
	}
	return nil
}

// checkMetadataAgentGone looks for the packaging that the files are for, and for the standalone one.
func checkMetadataAgentGone(settings neutron.MetadataSettings) error {
	if settings.Agent == ovn.NeutronAgent {
		return errors.Join(checkStockAgentGone(metadataAgent), checkStockAgentGone(extensibleAgent))
	}
	return checkStockAgentGone(metadataAgent)
}
