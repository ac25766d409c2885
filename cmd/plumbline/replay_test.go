package main

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// TestRecordedNeutron runs the agent on real RabbitMQ, MariaDB and OVN, against
// what a real server answered and stored.
func TestRecordedNeutron(t *testing.T) {
	lab.Need(t, "ovn-nbctl", "mariadbd", "rabbitmq-server", "swanctl", "nft")
	addHelpers(t, "testdata/neutron")
	lab.Scripts(t, "testdata/neutron")
}
