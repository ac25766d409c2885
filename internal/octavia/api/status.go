package api

import (
	"net/http"
	"net/netip"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/state/model"
)

// statusNode is any object of a status tree.
type statusNode struct {
	ID                 string                `json:"id"`
	Name               string                `json:"name"`
	ProvisioningStatus record.Status         `json:"provisioning_status"`
	OperatingStatus    model.OperatingStatus `json:"operating_status"`

	Listeners    []statusNode      `json:"listeners,omitzero"`
	Pools        []statusNode      `json:"pools,omitzero"`
	Members      []statusNode      `json:"members,omitzero"`
	Monitor      *statusNode       `json:"health_monitor,omitzero"`
	Address      netip.Addr        `json:"address,omitzero"`
	ProtocolPort int               `json:"protocol_port,omitzero"`
	Type         model.MonitorType `json:"type,omitzero"`
}

func statusOf(object record.Object, name string) statusNode {
	return statusNode{ID: object.ID, Name: name, ProvisioningStatus: object.ProvisioningStatus, OperatingStatus: object.OperatingStatus}
}

func showStatusTree(c *call) (answer, error) {
	found, err := c.find(loadBalancers.address(c))
	if err != nil {
		return answer{}, err
	}
	lb, root := found.lb, statusOf(found.lb.Object, found.lb.Name)
	root.Listeners = lists.Map(lb.Listeners, func(l *record.Listener) statusNode {
		node := statusOf(l.Object, l.Name)
		node.Pools = []statusNode{}
		for _, pool := range lb.Pools {
			if l.Uses(pool) {
				node.Pools = append(node.Pools, poolStatus(pool))
			}
		}
		return node
	})
	return one(http.StatusOK, "statuses", map[string]statusNode{"loadbalancer": root}), nil
}

func poolStatus(pool *record.Pool) statusNode {
	node := statusOf(pool.Object, pool.Name)
	node.Members = lists.Map(pool.Members, func(m *record.Member) statusNode {
		member := statusOf(m.Object, m.Name)
		member.Address, member.ProtocolPort = m.Address, m.ProtocolPort
		return member
	})
	if m := pool.Monitor; m != nil {
		node.Monitor = new(statusOf(m.Object, m.Name))
		node.Monitor.Type = m.Type
	}
	return node
}

func showLoadBalancerStats(c *call) (answer, error) {
	found, err := c.find(loadBalancers.address(c))
	if err != nil {
		return answer{}, err
	}
	return one(http.StatusOK, "stats", found.lb.Stats()), nil
}

func showListenerStats(c *call) (answer, error) {
	found, err := c.find(listeners.address(c))
	if err != nil {
		return answer{}, err
	}
	return one(http.StatusOK, "stats", found.node.(*record.Listener).Stats), nil
}
