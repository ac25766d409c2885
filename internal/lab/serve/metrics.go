package serve

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// Metric waits until the metrics at an address have a series, given with its labels, and returns its value.
func (s *Site) Metric(address, series string) (value float64) {
	s.Helper()
	s.Eventually(series, func() error {
		response, err := (&http.Client{Timeout: Patience, Transport: &http.Transport{DisableKeepAlives: true}}).Get("http://" + address + "/metrics")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		for line := range strings.Lines(string(text)) {
			if number, found := strings.CutPrefix(line, series+" "); found {
				value, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
				return err
			}
		}
		return errors.Join(err, errors.New("it is not there"))
	})
	return value
}

// AwaitMetric waits until they have the line.
func (s *Site) AwaitMetric(address, line string) {
	s.Helper()
	series, want, _ := strings.Cut(line, " ")
	s.AwaitText(series, want, func() string { return fmt.Sprint(s.Metric(address, series)) })
}
