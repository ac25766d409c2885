//go:build acceptance

package ovnbalancer_test

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestAcceptanceOnOVN2503(t *testing.T) {
	addHelpers(t)
	lab.UseOVN2503(t)
	lab.Scripts(t, "testdata")
}
