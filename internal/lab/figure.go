package lab

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// Figure prints a benchmark's result, with the load under which it was taken.
func Figure(name, format string, args ...any) {
	loads, _ := os.ReadFile("/proc/loadavg")
	load, _, _ := strings.Cut(string(loads), " ")
	fmt.Printf("%-40s %s (load average %s)\n", name, fmt.Sprintf(format, args...), load)
}

// Median takes the higher of the two in the middle of an even number.
func Median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// Spread describes the times of several runs.
func Spread(times []time.Duration) string {
	return fmt.Sprintf("median %d ms, from %d to %d ms in %d runs",
		Median(times).Milliseconds(), slices.Min(times).Milliseconds(), slices.Max(times).Milliseconds(), len(times))
}
