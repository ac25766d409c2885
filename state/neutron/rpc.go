package neutron

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/oslo/messaging"
)

const (
	serverTopic = "ipsec_driver"
	agentTopic  = "ipsec_agent"

	// parallelCalls keeps a cold start from taking all of the server's workers.
	parallelCalls = 4
)

// rpcServer is Neutron's VPN plugin, as its agents reach it.
type rpcServer struct {
	client   *messaging.Client
	host     string
	exchange string
	linkless bool // the gateways have no ports of their own
}

func (r rpcServer) call(ctx context.Context, method string, args, result any) error {
	err := r.client.Call(ctx, serverTopic, method, args, result)
	if errors.Is(err, messaging.ErrNoConsumer) {
		return fmt.Errorf("nobody consumes %s on the exchange %s: Neutron's RPC server is not running, "+
			"has no VPN plugin among its service_plugins, or has another control_exchange or virtual host", serverTopic, r.exchange)
	} else if remote, raised := errors.AsType[*messaging.RemoteError](err); raised && remote.Class == "AgentNotFoundByTypeHost" {
		return fmt.Errorf("the server has %w", noL3Agent(r.host))
	} else if raised && remote.Class == "ValueError" {
		return fmt.Errorf("%w; a / in a connection's id causes that, and reconcile --dry-run names it", err)
	}
	return err
}

func (r rpcServer) fetch(ctx context.Context, known map[string]routerLinks) (cloud, error) {
	c := cloud{links: map[string]routerLinks{}, unknown: map[string]error{}}
	if err := r.call(ctx, "get_vpn_services_on_host", map[string]string{"host": r.host}, &c.services); err != nil {
		return cloud{}, err
	} else if c.services == nil {
		return cloud{}, errors.New("get_vpn_services_on_host: the answer is not a list")
	} else if r.linkless {
		return c, nil
	}

	var mu sync.Mutex
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(parallelCalls)
	subnetOf := r.subnets(ctx)
	for router := range c.byRouter() {
		calls.Go(func() error {
			links, fresh := known[router]
			var err error
			if !fresh {
				links, err = r.linksOf(ctx, router, subnetOf)
			}
			mu.Lock()
			defer mu.Unlock()
			switch _, refused := errors.AsType[*messaging.RemoteError](err); {
			case refused:
				c.unknown[router] = err
			case err != nil:
				return err // A server that does not answer will not for the next router either.
			default:
				c.links[router] = links
			}
			return nil
		})
	}
	return c, calls.Wait()
}

func (r rpcServer) linksOf(ctx context.Context, router string, subnetOf func(id string) (subnet, error)) (routerLinks, error) {
	links := routerLinks{subnets: map[string]subnet{}}
	err := r.call(ctx, "get_vpn_transit_network_details", map[string]string{"router_id": router}, &links)
	for _, ip := range links.Gateway.FixedIPs {
		if err == nil {
			links.subnets[ip.SubnetID], err = subnetOf(ip.SubnetID)
		}
	}
	return links, err
}

// subnets returns a look-up that asks for each subnet once.
func (r rpcServer) subnets(ctx context.Context) func(id string) (subnet, error) {
	var answers sync.Map
	return func(id string) (subnet, error) {
		answer, _ := answers.LoadOrStore(id, sync.OnceValues(func() (s subnet, err error) {
			err = r.call(ctx, "get_subnet_info", map[string]string{"subnet_id": id}, &s) // null if it has gone
			return s, err
		}))
		return answer.(func() (subnet, error))()
	}
}

func (r rpcServer) updateStatus(ctx context.Context, reports []serviceReport) error {
	return r.call(ctx, "update_status", map[string][]serviceReport{"status": reports}, nil)
}

// serve takes the server's notices until ctx ends. Each is answered at once: a
// server that is kept waiting for vpnservice_added_to_agent unbinds the router.
func (r rpcServer) serve(ctx context.Context, in *inbox) {
	method := func(post func(*mail, notice)) func(json.RawMessage) error {
		return func(args json.RawMessage) error {
			var n notice
			if json.Unmarshal(args, &n) != nil {
				n = notice{} // It is only a hint, and a fetch tells the rest.
			}
			in.post(func(m *mail) { post(m, n) })
			return nil
		}
	}
	updated := method(func(m *mail, n notice) { m.refetch, m.updated = true, append(m.updated, n.Router.ID) })
	r.client.Serve(ctx, messaging.Server{
		Topic: agentTopic + "." + r.host, Host: r.host,
		Methods: map[string]func(json.RawMessage) error{
			"vpnservice_updated":        updated,
			"vpnservice_added_to_agent": updated,
			"agent_updated":             updated,
			"vpnservice_removed_from_agent": method(func(m *mail, n notice) {
				m.refetch, m.released = m.refetch || n.RouterID == "", append(m.released, n.RouterID)
			}),
		},
		Connected: func() { in.post(func(m *mail) { m.refetch, m.reconnected = true, true }) },
	})
}

// notice is the arguments of the server's messages, as far as they matter.
type notice struct {
	Router struct {
		ID string `json:"id"`
	} `json:"router"`
	RouterID string `json:"router_id"`
}
