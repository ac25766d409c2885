//go:build acceptance

package octavia

import "testing"

func TestAcceptanceManyHistories(t *testing.T) { checkHistories(t, 100) }
