package gateway

import (
	"errors"
	"fmt"
	"net"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// Kernel says which IPsec protocols the running kernel implements.
type Kernel struct{ ESP, AH bool }

// ProbeKernel installs an SA of each protocol in a namespace that nobody else
// can see. No list of modules or options tells as much.
func ProbeKernel() (Kernel, error) {
	var k Kernel
	err := netns.Fresh(func() error {
		handle, err := netlink.NewHandle(unix.NETLINK_XFRM)
		if errors.Is(err, unix.EPROTONOSUPPORT) {
			return nil
		} else if err != nil {
			return err
		}
		defer handle.Close()

		state := netlink.XfrmState{
			Src: net.IPv4(192, 0, 2, 1), Dst: net.IPv4(192, 0, 2, 2), Spi: 256, Mode: netlink.XFRM_MODE_TUNNEL,
			Proto: netlink.XFRM_PROTO_AH, Auth: &netlink.XfrmStateAlgo{Name: "hmac(sha256)", Key: make([]byte, 32), TruncateLen: 128},
		}
		if k.AH, err = supported(handle.XfrmStateAdd(&state)); err != nil {
			return err
		}
		state.Proto, state.Crypt = netlink.XFRM_PROTO_ESP, &netlink.XfrmStateAlgo{Name: "cbc(aes)", Key: make([]byte, 16)}
		k.ESP, err = supported(handle.XfrmStateAdd(&state))
		return err
	})
	if err != nil {
		return Kernel{}, fmt.Errorf("find out whether the kernel has ESP: %w", err)
	}
	return k, nil
}

func supported(err error) (bool, error) {
	for _, lacking := range []error{unix.EPROTONOSUPPORT, unix.ENOSYS, unix.ENOENT, unix.EOPNOTSUPP} {
		if errors.Is(err, lacking) {
			return false, nil
		}
	}
	return err == nil, err
}
