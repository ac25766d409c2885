// Package serve_test tries the controller of the load balancer API on one host.
package serve_test

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }
