package process

import (
	"fmt"
	"os"
	"regexp"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
)

// The library reads only soft limits, and prlimit(2) on another user's process takes CAP_SYS_RESOURCE.
var hardDescriptorLimit = regexp.MustCompile(`(?m)^Max open files +\d+ +(\d+)`)

// Descriptors is the most that a process can have open: its hard limit if it
// runs, whichever agent started it, or else the one that it would inherit now.
func Descriptors(s engine.Scope, name string) (int, error) {
	id := IdentityOf(s, name)
	limits, err := os.ReadFile(fmt.Sprintf("/proc/%d/limits", id.PID))
	// Only afterwards can we tell whose those were.
	if state, stateErr := id.state(); stateErr != nil {
		return 0, stateErr
	} else if state == dead {
		var own unix.Rlimit
		err = unix.Getrlimit(unix.RLIMIT_NOFILE, &own)
		return int(own.Max), err
	} else if err != nil {
		return 0, err
	}
	match := hardDescriptorLimit.FindSubmatch(limits)
	if match == nil {
		return 0, fmt.Errorf("process %d shows no limit on its descriptors", id.PID)
	}
	return strconv.Atoi(string(match[1]))
}
