package process

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
)

// Self is the pid by which a confined process knows itself.
const Self = 1

// Signal sends a signal to a confined process or to one of its children, by
// the pid that they know. A child that has ended is no error.
func Signal(s engine.Scope, name string, pid int, signal unix.Signal) error {
	st, err := confinedStamp(s, name)
	if err != nil {
		return err
	}
	target := st.Identity
	if pid != Self {
		children, err := st.Identity.children()
		at := slices.IndexFunc(children, func(child Identity) bool { return child.innerPID() == pid })
		if at < 0 {
			return err
		}
		target = children[at]
	}
	h, err := target.open()
	if h == nil {
		return err
	}
	defer h.Close()
	return h.signal(signal)
}

// children lists those that the main thread has forked.
func (id Identity) children() ([]Identity, error) {
	list, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", id.PID))
	if isGone(err) {
		return nil, nil
	}
	var children []Identity
	for word := range strings.FieldsSeq(string(list)) {
		pid, _ := strconv.Atoi(word)
		if child, stat, err := identify(pid); err == nil && stat.PPID == id.PID {
			children = append(children, child)
		}
	}
	return children, err
}

// innerPID is 0 if the process has ended.
func (id Identity) innerPID() int {
	proc, err := procfs.NewProc(id.PID)
	if err != nil {
		return 0
	}
	status, err := proc.NewStatus()
	if err != nil || len(status.NSpids) == 0 {
		return 0
	}
	return int(status.NSpids[len(status.NSpids)-1])
}

// hasFrozenChild matters for a daemon whose children do its work.
func (id Identity) hasFrozenChild() bool {
	children, _ := id.children() // Its own state tells.
	return slices.ContainsFunc(children, func(child Identity) bool {
		state, _ := child.state()
		return state == frozen
	})
}
