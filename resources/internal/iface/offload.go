package iface

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ChecksumOffload reports whether the interface leaves outgoing checksums to
// its hardware.
func (i *Interface) ChecksumOffload() (bool, error) {
	on, err := i.ethtool(unix.ETHTOOL_GTXCSUM, 0)
	return on != 0, err
}

// SetChecksumOffload is "ethtool -K NAME tx on" or "off".
func (i *Interface) SetChecksumOffload(on bool) error {
	var value uint32
	if on {
		value = 1
	}
	_, err := i.ethtool(unix.ETHTOOL_STXCSUM, value)
	return err
}

func (i *Interface) ethtool(command, value uint32) (uint32, error) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(socket) }()
	type ethtoolValue struct{ command, value uint32 }
	request := struct { // struct ifreq
		name [unix.IFNAMSIZ]byte
		data *ethtoolValue
		_    [16]byte
	}{data: &ethtoolValue{command, value}}
	copy(request.name[:], i.Name)
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(socket), unix.SIOCETHTOOL, uintptr(unsafe.Pointer(&request))); errno != 0 {
		return 0, fmt.Errorf("checksum offload of %s: %w", i.Name, errno)
	}
	return request.data.value, nil
}
