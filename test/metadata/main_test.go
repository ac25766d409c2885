// Package metadata_test runs the metadata agent on real OVN, between guests in
// namespaces and a stand-in for Nova. The metadata address exists only in the lab.
package metadata_test

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }
