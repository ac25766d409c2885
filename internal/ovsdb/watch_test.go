package ovsdb

import (
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestOnlySelectedRowsAreSent(t *testing.T) {
	inLab(t, func() {
		lab.Sh(t, "ovsdb-tool create /run/a.db")
		serve(t, "a", "a.db")
		only := func(label string) Selection {
			return Selection{queue{}, []Condition{Includes("external_ids", labelled(label))}}
		}
		came := make(chan string, 100)
		c := connect(t, Remote{Endpoints: socket("a")}, &Watch{
			Selections:  []Selection{only("first")},
			Interrupted: func() {},
			Changed:     func(_, is Row) { came <- is.(queue).ExternalIDs["label"] },
		})
		// Hints keep their order, so one for the other row would have come before.
		expect := func(label string) {
			t.Helper()
			for _, label := range []string{"other", label} {
				if err := c.Transact(t.Context(), Insert("row", queue{ExternalIDs: labelled(label)})); err != nil {
					t.Fatal(err)
				}
			}
			for got := ""; got != label; {
				select {
				case got = <-came:
					if got == "other" {
						t.Fatal("a row came that was not selected")
					}
				case <-time.After(time.Minute):
					t.Fatalf("no hint came for %s", label)
				}
			}
		}
		expect("first")
		if err := c.Follow(t.Context(), only("second"), only("third"), only("fourth")); err != nil {
			t.Fatal(err)
		}
		expect("second")
		expect("third")
		kill(t, "a")
		serve(t, "a", "a.db")
		awaitRows(t, c, 6)
		expect("fourth")
	})
}
