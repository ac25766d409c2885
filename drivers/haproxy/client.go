package haproxy

import (
	"context"
	"fmt"
	"io"
	"net"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// patience bounds a command whose context does not.
	patience = 10 * time.Second
	// longestAnswer is enough for some 100,000 servers.
	longestAnswer = 64 << 20
)

// Client asks a running HAProxy. Each call is a connection of its own. The
// master does not answer while it reloads.
type Client struct {
	RunDir string // as in [Amphora]
	// Dial connects to a Unix socket, given the path that HAProxy knows it by.
	Dial func(ctx context.Context, path string) (net.Conn, error)
}

func (c Client) ask(ctx context.Context, socket, command string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := c.Dial(ctx, path.Join(c.RunDir, socket))
	if err != nil {
		return "", fmt.Errorf("reach HAProxy: %w", err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()

	request := command + "\n"
	if socket == masterSocket {
		request = command + "; quit\n" // it would wait for more
	}
	var answer []byte
	if _, err = io.WriteString(conn, request); err == nil {
		answer, err = io.ReadAll(io.LimitReader(conn, longestAnswer))
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("ask HAProxy to %s: %w", command, err)
	case !strings.HasSuffix(string(answer), "\n\n"):
		return "", fmt.Errorf("ask HAProxy to %s: its answer was cut short", command)
	}
	return string(answer), nil
}

func unexpected(command, answer string) error {
	first, _, _ := strings.Cut(answer, "\n")
	return fmt.Errorf("ask HAProxy to %s: it answered %.200q", command, first)
}

// Ping succeeds if the worker that takes new connections answers.
func (c Client) Ping(ctx context.Context) error {
	_, err := c.ask(ctx, statsSocket, "show version")
	return err
}

// Detain keeps that worker from ending after a reload, until the result is
// closed or ten seconds have passed.
func (c Client) Detain(ctx context.Context) (io.Closer, error) {
	return c.Dial(ctx, path.Join(c.RunDir, statsSocket))
}

// ServerState returns the content for [Amphora.StateFile] that lets the next
// worker know which members are down. It fits any later configuration.
func (c Client) ServerState(ctx context.Context) (string, error) {
	const command = "show servers state"
	answer, err := c.ask(ctx, statsSocket, command)
	if err != nil {
		return "", err
	}
	if !strings.HasPrefix(answer, "1\n") { // the format's version
		return "", unexpected(command, answer)
	}
	return answer, nil
}

// Processes is a master's account of itself. The pids are those of its own PID namespace.
type Processes struct {
	// Reloads counts attempts. Failed counts those that have failed since the last that did not.
	Reloads, Failed int
	Master          int
	Worker          int   // the one that takes new connections, or 0
	OldWorkers      []int // those that finish theirs, the newest first
}

var (
	masterPattern = regexp.MustCompile(`(?m)^(\d+) +master +(\d+) \[failed: (\d+)\]`)
	workerPattern = regexp.MustCompile(`(?m)^(\d+) +worker +(\d+) `)
)

// Processes asks the master.
func (c Client) Processes(ctx context.Context) (Processes, error) {
	const command = "show proc"
	answer, err := c.ask(ctx, masterSocket, command)
	if err != nil {
		return Processes{}, err
	}
	master := masterPattern.FindStringSubmatch(answer)
	if master == nil {
		return Processes{}, unexpected(command, answer)
	}
	processes := Processes{Master: number(master[1]), Reloads: number(master[2]), Failed: number(master[3])}
	current, old, _ := strings.Cut(answer, "# old workers\n")
	if worker := workerPattern.FindStringSubmatch(current); worker != nil {
		processes.Worker = number(worker[1])
	}
	workers := workerPattern.FindAllStringSubmatch(old, -1)
	slices.SortFunc(workers, func(a, b []string) int { return number(a[2]) - number(b[2]) }) // by the reloads that each has seen
	for _, worker := range workers {
		processes.OldWorkers = append(processes.OldWorkers, number(worker[1]))
	}
	return processes, nil
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
