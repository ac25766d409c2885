//go:build acceptance

package agent

import "testing"

func TestAcceptanceFaultAtEveryCall(t *testing.T) {
	surviveInEveryMode(t, func(handlerCall) bool { return true })
}
