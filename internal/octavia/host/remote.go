package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/wait"
)

// Remote links a host to controllers elsewhere, each at a HOST:PORT. The file with
// a token, whose path may be empty, is needed only until the host has joined.
func Remote(instance string, addresses []string, tokenFile string, log *slog.Logger) ([]Link, error) {
	m, err := newMember(instance, tokenFile, log)
	if err != nil {
		return nil, err
	}
	return lists.Map(addresses, func(address string) Link { return &remote{member: m, address: address} }), nil
}

type remote struct {
	member  *member
	address string

	client    *hostapi.Client
	shown     keyring // by that client
	joinAfter time.Time
	joinErr   error
	refused   time.Time
}

func (l *remote) String() string { return l.address }

func (l *remote) Route() heartbeat.Route { return heartbeat.Route{Address: l.address} }

func (l *remote) Sync(ctx context.Context, report hostapi.Report) (*hostapi.Assignment, error) {
	// A refusal costs a new handshake, and takes an operator to mend.
	if pause := applyEvery - time.Since(l.refused); pause > 0 && !wait.For(ctx, pause) {
		return nil, ctx.Err()
	}
	a, err := l.sync(ctx, report)
	if _, refused := errors.AsType[hostapi.Refusal](err); refused {
		l.refused = time.Now()
	}
	return a, err
}

func (l *remote) sync(ctx context.Context, report hostapi.Report) (*hostapi.Assignment, error) {
	if l.member.token != nil && !report.Stopping && (l.client == nil || time.Now().After(l.joinAfter)) {
		l.joinErr, l.joinAfter = l.member.join(ctx, l.address), time.Now().Add(applyEvery)
	}
	held := l.member.held()
	if held == (keyring{}) {
		return nil, fmt.Errorf("this host has not joined: %w", l.joinErr)
	} else if err := l.use(held); err != nil {
		return nil, err
	}

	a, due, err := l.client.Sync(ctx, report)
	if due {
		l.member.renewSoon(ctx, l.client, held)
	}
	if _, refused := errors.AsType[hostapi.Refusal](err); refused && l.joinErr != nil {
		return nil, fmt.Errorf("%w (and with the file's token: %w)", err, l.joinErr)
	} else if err == nil && l.joinErr != nil && !errors.Is(l.joinErr, context.Canceled) {
		l.member.warn("the token is not used, and this host keeps its certificate", l.joinErr)
	}
	return a, err
}

// use makes a new connection for a new certificate.
func (l *remote) use(held keyring) error {
	if held == l.shown {
		return nil
	}
	pair, err := held.pair()
	if err != nil {
		return err
	}
	if l.client != nil {
		l.client.Close()
	}
	l.client, l.shown = hostapi.NewClient(l.address, held.Pin, &pair), held
	return nil
}
