package messaging

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
)

// link makes one purpose's connections, one after another, and logs when it
// goes from working to failing or back.
type link struct {
	config  *Config
	purpose string
	log     *slog.Logger
	brokers []Broker // the next to try comes first

	mu      sync.Mutex
	failing bool
	// logged has the sorts of fault that this outage has shown: each code with
	// which a broker refused, and zero for all else.
	logged map[int]bool
}

func newLink(config *Config, purpose string, log *slog.Logger) *link {
	l := &link{config: config, purpose: purpose, log: log.With("for", purpose), brokers: slices.Clone(config.URL.Brokers)}
	l.logged = map[int]bool{}
	l.shuffle() // so that a cloud's agents spread over its brokers
	return l
}

func (l *link) shuffle() {
	rand.Shuffle(len(l.brokers), func(i, j int) { l.brokers[i], l.brokers[j] = l.brokers[j], l.brokers[i] })
}

// connect tries each broker once, until prepare succeeds on one. It is not for
// concurrent use.
func (l *link) connect(ctx context.Context, prepare func(*connection) error) (*connection, error) {
	if l.config.Shuffle {
		l.shuffle()
	}
	var failures []string
	var sorts []int
	for range l.brokers {
		broker := l.brokers[0]
		l.brokers = append(l.brokers[1:], broker)
		conn, err := l.try(ctx, broker, prepare)
		if err == nil {
			l.connected(conn)
			return conn, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		failures = append(failures, fmt.Sprintf("%s: %v", broker.address(), err))
		sorts = append(sorts, refusalCode(err))
	}
	slices.Sort(failures) // the same fault reads the same each time
	err := errors.New("cannot use RabbitMQ at " + strings.Join(failures, "; nor at "))
	l.failed(err, sorts)
	return nil, err
}

func (l *link) try(ctx context.Context, broker Broker, prepare func(*connection) error) (*connection, error) {
	conn, err := dial(ctx, l.config, broker, l.purpose)
	if err != nil {
		return nil, err
	}
	if err := conn.within(ctx, declareTimeout, func() error { return prepare(conn) }); err != nil {
		conn.close(err)
		return nil, err
	}
	return conn, nil
}

func (l *link) connected(conn *connection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	level := slog.LevelDebug
	if l.failing {
		level = slog.LevelInfo
	}
	l.failing = false
	clear(l.logged)
	l.log.Log(context.Background(), level, "connected to RabbitMQ", "broker", conn.broker)
}

func (l *link) lost(conn *connection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failing = true
	l.log.Warn("lost the connection to RabbitMQ", "broker", conn.broker, "error", context.Cause(conn.life))
}

func (l *link) failed(err error, sorts []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.ContainsFunc(sorts, func(sort int) bool { return !l.logged[sort] }) {
		l.log.Warn("cannot connect to RabbitMQ", "error", err)
	}
	l.failing = true
	for _, sort := range sorts {
		l.logged[sort] = true
	}
}
