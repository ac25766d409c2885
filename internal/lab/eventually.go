package lab

import (
	"fmt"
	"testing"
	"time"
)

// patience is how long a condition may take. It allows for an emulated guest on
// a busy machine, and costs nothing when the condition holds.
const patience = 60 * time.Second

// Eventually polls until cond returns nil. After a minute it fails the test
// with the last error.
func Eventually(t testing.TB, what string, cond func() error) {
	t.Helper()
	must(t, poll(what, cond))
}

func poll(what string, cond func() error) error {
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := cond()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %v for %s: %w", patience, what, err)
		}
		time.Sleep(pause)
	}
}
