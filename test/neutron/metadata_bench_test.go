//go:build bench

package neutron

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/wait"
)

const (
	servedNetworks = 100
	newNetworks    = 5
	askers         = 8
	askFor         = 5 * time.Second
)

// instance is the one guest of a network. Its id is its port's.
type instance struct {
	cloud.Guest
	id string
}

type metadataBench struct {
	*cloud.Cloud
	host       *cloud.Host
	southbound *ovsdb.Client
	served     []instance
}

// TestBenchMetadata measures Plumbline and the stock agent in turn, on the same host and networks.
func TestBenchMetadata(t *testing.T) {
	if !cloud.Isolate(t) {
		return
	}
	lab.Binary(t)
	b := &metadataBench{Cloud: cloud.NewOVN(t)}
	b.host = b.AddHost(t, "")
	var err error
	b.southbound, err = ovsdb.New(ovsdb.Remote{Endpoints: "tcp:" + cloud.Controller + ":6642"}, ovsdb.Database{Name: "OVN_Southbound", Tables: []ovsdb.Row{binding{}, chassis{}}}, nil)
	must(t, err)
	defer b.southbound.Close()
	b.served = b.addNetworks(t, servedNetworks)
	b.host.Bind(t, lists.Map(b.served, func(i instance) string { return i.id })...)
	spare := b.addNetworks(t, newNetworks)
	b.Sync(t)

	t.Run("plumbline", func(t *testing.T) {
		b.measure(t, b.host.StartMetadata, spare)
		_, err := b.host.Run(lab.Binary(t), "destroy", "--instance", "neutron")
		must(t, err)
	})
	t.Run("stock", func(t *testing.T) { b.measure(t, b.host.StartStockMetadata, spare) })
}

// addNetworks writes the rows that Neutron would.
func (b *metadataBench) addNetworks(t *testing.T, count int) (instances []instance) {
	const guestMAC, portMAC = "fa:16:3e:00:00:05", "fa:16:3e:00:00:02"
	var script strings.Builder
	for range count {
		network, port, id := uuid.NewString(), uuid.NewString(), uuid.NewString()
		fmt.Fprintf(&script, `ovn-nbctl ls-add neutron-%[1]s -- lsp-add neutron-%[1]s %[2]s -- lsp-add neutron-%[1]s %[3]s \
			-- set Logical_Switch_Port %[2]s type=localport 'addresses="%[4]s 10.0.0.2"' \
				external_ids:neutron\\:{cidrs=10.0.0.2/24,device_owner='"network:distributed"',device_id=ovnmeta-%[1]s,network_name=neutron-%[1]s,mtu=1400} \
			-- set Logical_Switch_Port %[3]s 'addresses="%[5]s 10.0.0.5"' \
				external_ids:neutron\\:{cidrs=10.0.0.5/24,device_owner='"compute:lab"',device_id=%[3]s,network_name=neutron-%[1]s,project_id=lab}
			`, network, port, id, portMAC, guestMAC)
		guest := b.host.NewGuest(t, id, guestMAC)
		// A lost ARP request would cost a second, whichever agent runs.
		lab.Sh(t, fmt.Sprintf(`ip -n %[1]s address add 10.0.0.5/24 dev eth0; ip -n %[1]s route add 169.254.169.254 via 10.0.0.2
			ip -n %[1]s neighbour add 10.0.0.2 dev eth0 lladdr %[2]s`, guest, portMAC))
		instances = append(instances, instance{guest, id})
	}
	b.Sh(t, script.String())
	return instances
}

func (b *metadataBench) measure(t *testing.T, start func(testing.TB) *cloud.Process, spare []instance) {
	figure := func(name, format string, args ...any) {
		load, _ := os.ReadFile("/proc/loadavg")
		fmt.Printf("%-9s  %-32s %-40s load %.5s\n", path.Base(t.Name()), name, fmt.Sprintf(format, args...), load)
	}
	began := time.Now()
	agent := start(t)
	for _, i := range b.served {
		until(t, func() error { return cloud.KnowsItself(i.Client(time.Second, false), i.id) })
	}
	figure("cold start", "%v", time.Since(began).Round(100*time.Millisecond))
	figure("requests, a connection each", "%s", b.requestRate(t, false))
	figure("requests, kept alive", "%s", b.requestRate(t, true))
	memory, _ := megabytes(t, b.host)
	figure("memory (PSS)", "%.0f MB", memory)

	times := lists.Map(spare, func(i instance) time.Duration { return b.firstAnswer(t, i) })
	slices.Sort(times)
	figure("binding, to first answer", "median %v, slowest %v", times[len(times)/2], times[len(times)-1])
	agent.Stop(t)
	for _, i := range spare {
		b.host.Sh(t, "ovs-vsctl del-port tap"+i.id[:8])
	}
}

// requestRate counts the right answers. Under this load the stock agent now and then gives another.
func (b *metadataBench) requestRate(t *testing.T, keepAlive bool) string {
	var answers, failures atomic.Int64
	var all sync.WaitGroup
	began := time.Now()
	for _, i := range b.served[:askers] {
		all.Go(func() {
			client := i.Client(time.Minute, keepAlive)
			defer client.CloseIdleConnections()
			for time.Since(began) < askFor {
				if err := cloud.KnowsItself(client, i.id); err == nil {
					answers.Add(1)
				} else if failures.Add(1) == 1 && path.Base(t.Name()) == "plumbline" {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	return fmt.Sprintf("%.0f a second; %d failed", float64(answers.Load())/time.Since(began).Seconds(), failures.Load())
}

type binding struct {
	UUID    string  `ovsdb:"_uuid"`
	Port    string  `ovsdb:"logical_port"`
	Chassis *string `ovsdb:"chassis"`
}

func (binding) Table() string { return "Port_Binding" }

type chassis struct {
	UUID string `ovsdb:"_uuid"`
	Name string `ovsdb:"name"`
}

func (chassis) Table() string { return "Chassis" }

// firstAnswer binds a network's first port, and counts from when the Southbound database has that.
func (b *metadataBench) firstAnswer(t *testing.T, i instance) time.Duration {
	var hosts []chassis
	must(t, b.southbound.Transact(t.Context(), ovsdb.Select(&hosts)))
	b.Sync(t)
	var took time.Duration
	var guest errgroup.Group
	guest.Go(func() error {
		err := b.southbound.Transact(t.Context(), ovsdb.Await[binding](time.Minute, ovsdb.Equal("logical_port", i.id), ovsdb.Equal("chassis", &hosts[0].UUID)))
		if err != nil {
			return err
		}
		// An attempt begins every 10 ms, since the kernel would repeat a lost one only after a second.
		bound, answered := time.Now(), make(chan struct{}, 1)
		for attempts := time.Tick(10 * time.Millisecond); time.Since(bound) < time.Minute; {
			select {
			case <-answered:
				took = time.Since(bound).Round(time.Millisecond)
				return nil
			case <-attempts:
			}
			go func() {
				if cloud.KnowsItself(i.Client(500*time.Millisecond, false), i.id) == nil {
					wait.Nudge(answered)
				}
			}()
		}
		return fmt.Errorf("%s gets no answer", i.Guest)
	})
	b.host.Bind(t, i.id)
	must(t, guest.Wait())
	return took
}
