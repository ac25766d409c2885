package api

import (
	"errors"
	"net/http"
	"net/netip"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

type amphoraView struct {
	ID             string               `json:"id"`
	LoadBalancerID record.Optional      `json:"loadbalancer_id"`
	Status         record.AmphoraStatus `json:"status"`
	Role           record.Optional      `json:"role"`
	ComputeID      string               `json:"compute_id"`
	Zone           record.Optional      `json:"cached_zone"`
	Memory         record.Optional      `json:"compute_flavor"`
	VIP            record.Optional      `json:"ha_ip"`
	VIPPort        record.Optional      `json:"ha_port_id"`
	BaseAddress    record.Optional      `json:"vrrp_ip"`
	BasePort       record.Optional      `json:"vrrp_port_id"`
	CreatedAt      record.Time          `json:"created_at"`
	UpdatedAt      record.Time          `json:"updated_at"`

	// These are Octavia's, and say nothing here.
	ManagementAddress record.Optional `json:"lb_network_ip"`
	ImageID           record.Optional `json:"image_id"`
	CertExpiration    record.Time     `json:"cert_expiration"`
	CertBusy          bool            `json:"cert_busy"`
	VRRPInterface     record.Optional `json:"vrrp_interface"`
	VRRPID            *int            `json:"vrrp_id"`
	VRRPPriority      *int            `json:"vrrp_priority"`
}

// viewAmphora takes nil for a spare's load balancer, and for one that is gone.
func viewAmphora(a record.Amphora, lb *record.LoadBalancer, hosts []record.Host) amphoraView {
	view := amphoraView{
		ID: a.ID, LoadBalancerID: record.Optional(a.LoadBalancer), Status: a.Status, Role: record.Optional(a.Role),
		ComputeID: a.Host + "/" + model.Amphora{ID: a.ID}.Netns(), BaseAddress: addressText(a.Address), BasePort: record.Optional(a.Port),
		CreatedAt: a.CreatedAt, UpdatedAt: a.UpdatedAt,
	}
	if at := slices.IndexFunc(hosts, func(h record.Host) bool { return h.Name == a.Host }); at >= 0 {
		view.Zone = record.Optional(hosts[at].Zone)
	}
	if lb != nil {
		view.VIP, view.VIPPort = addressText(lb.VIP.Address.IP), record.Optional(lb.VIP.Address.Port)
		if limit := lb.Shape.MemoryLimit; limit > 0 {
			view.Memory = record.Optional(humanize.IBytes(uint64(limit)))
		}
	}
	return view
}

func addressText(addr netip.Addr) record.Optional {
	text, _ := addr.MarshalText() // It never fails, and is empty for no address.
	return record.Optional(text)
}

func isShown(a record.Amphora) bool { return a.IsAppliance() && a.Status != record.AmphoraDeleted }

func listAmphorae(c *call) (answer, error) {
	if !c.caller.IsAdmin() {
		return answer{}, errForbidden
	}
	var views []amphoraView
	if err := c.Store.View(c.ctx, func(tx *store.Tx) error {
		amphorae, amphoraeErr := tx.Amphorae()
		hosts, hostsErr := tx.Hosts().List()
		trees, treesErr := tx.LoadBalancers("")
		byID := map[string]*record.LoadBalancer{}
		for _, lb := range trees {
			byID[lb.ID] = lb
		}
		views = nil
		for _, a := range amphorae {
			if isShown(a) {
				views = append(views, viewAmphora(a, byID[a.LoadBalancer], hosts))
			}
		}
		return errors.Join(amphoraeErr, hostsErr, treesErr)
	}); err != nil {
		return answer{}, err
	}
	return list(c, "amphorae", views)
}

// withAmphora finds the one that the path names, for an administrator. The entry
// has no load balancer if the amphora is a spare, or has outlived it.
func (c *call) withAmphora(writes bool, use func(*store.Tx, record.Amphora, store.Entry) error) error {
	if !c.caller.IsAdmin() {
		return errForbidden
	}
	transact, id := c.Store.View, c.request.PathValue("id")
	if writes {
		transact = c.Store.Update
	}
	return transact(c.ctx, func(tx *store.Tx) error {
		a, err := tx.Amphora(id)
		if errors.Is(err, store.ErrNotFound) || err == nil && !isShown(a) {
			return notFound("Amphora", id)
		} else if err != nil {
			return err
		}
		entry, err := tx.Entry(a.LoadBalancer)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		return use(tx, a, entry)
	})
}

func showAmphora(c *call) (answer, error) {
	var view amphoraView
	err := c.withAmphora(false, func(tx *store.Tx, a record.Amphora, entry store.Entry) error {
		hosts, err := tx.Hosts().List()
		view = viewAmphora(a, entry.LoadBalancer, hosts)
		return err
	})
	return one(http.StatusOK, "amphora", c.chosenFields(view)), err
}

func showAmphoraStats(c *call) (answer, error) {
	type listenerStats struct {
		model.Statistics
		ID             string `json:"id"`
		ListenerID     string `json:"listener_id"`
		LoadBalancerID string `json:"loadbalancer_id"`
	}
	var all []listenerStats
	err := c.withAmphora(false, func(_ *store.Tx, a record.Amphora, entry store.Entry) error {
		if all = []listenerStats{}; entry.LoadBalancer != nil && a.Wanted() {
			for _, l := range entry.Listeners {
				all = append(all, listenerStats{entry.Counted[a.ID].Listeners[l.ID], a.ID, l.ID, entry.ID})
			}
		}
		return nil
	})
	return one(http.StatusOK, "amphora_stats", all), err
}

// configureAmphora has nothing to send: a host gets the current settings unasked.
func configureAmphora(c *call) (answer, error) {
	return answer{status: http.StatusAccepted}, c.withAmphora(false, func(*store.Tx, record.Amphora, store.Entry) error { return nil })
}

func failOverAmphora(c *call) (answer, error) {
	return answer{status: http.StatusAccepted}, c.withAmphora(true, replaceAmphora)
}

// deleteAmphora is a failover, since a load balancer is never left short of one.
func deleteAmphora(c *call) (answer, error) {
	return answer{status: http.StatusNoContent}, c.withAmphora(true, func(tx *store.Tx, a record.Amphora, entry store.Entry) error {
		if a.Status != record.AmphoraError {
			return conflict("Amphora %s is %s, and only one in ERROR can be deleted.", a.ID, a.Status)
		}
		return replaceAmphora(tx, a, entry)
	})
}

func replaceAmphora(tx *store.Tx, a record.Amphora, entry store.Entry) error {
	if entry.LoadBalancer == nil || !a.Wanted() {
		return conflict("Amphora %s is %s, and serves no load balancer.", a.ID, a.Status)
	}
	return failOver(tx, entry.LoadBalancer, a.ID)
}

func failOverLoadBalancer(c *call) (answer, error) {
	if !c.caller.IsAdmin() {
		return answer{}, errForbidden
	}
	return answer{status: http.StatusAccepted}, c.Store.Update(c.ctx, func(tx *store.Tx) error {
		found, err := locate(tx, loadBalancers.address(c), c.caller.MayWrite)
		if err != nil {
			return err
		}
		return failOver(tx, found.lb)
	})
}

// failOver replaces some amphorae, or with none named all.
func failOver(tx *store.Tx, lb *record.LoadBalancer, amphorae ...string) error {
	switch {
	case !lb.Provider.Capabilities().Amphorae:
		return refuse(http.StatusNotImplemented, "The %s provider has no amphorae to fail over.", lb.Provider)
	case lb.ProvisioningStatus.Pending():
		return immutable(lb.ID, "it is "+string(lb.ProvisioningStatus))
	case lb.Withheld:
		return immutable(lb.ID, "it is not served, and can only be deleted")
	}
	return tx.Failover(lb, amphorae...)
}
