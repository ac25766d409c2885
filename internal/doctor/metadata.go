package doctor

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/plumbline/plumbline/drivers/metadata"
	"github.com/plumbline/plumbline/resources/iptables"
	"github.com/plumbline/plumbline/state/model"
)

// metadataService finds only notes: the switch may listen elsewhere, and most need no checksum rule.
func metadataService(ctx context.Context, privileged bool) []Finding {
	_, err := os.Stat(strings.TrimPrefix(model.DefaultOVS, "unix:"))
	if errors.Is(err, os.ErrNotExist) {
		err = errors.New("none listens at " + model.DefaultOVS)
	}
	findings := []Finding{check("Open vSwitch", Note, err, "for metadata, apt-get install ovn-host, of version 22.06 or later")}
	if restore, err := iptables.Program("iptables-restore"); err == nil && privileged {
		err = tryRules(ctx, restore, "*mangle\n-A POSTROUTING "+metadata.ChecksumRule+"\n")
		findings = append(findings, check("checksum target", Note, err, "for metadata on a userspace switch, modprobe xt_CHECKSUM"))
	}
	return findings
}
