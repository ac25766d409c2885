package lab

import (
	"cmp"

	"github.com/plumbline/plumbline/internal/netns"
)

// hostLabel stands for the lab's own namespace in scripts and messages.
const hostLabel = "host"

func label(namespace string) string { return cmp.Or(namespace, hostLabel) }

func unlabel(label string) string {
	if label == hostLabel {
		return netns.Host
	}
	return label
}
