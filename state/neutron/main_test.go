package neutron

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }
