package api

import (
	"errors"
	"net/http"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
)

const unlimited = -1

// limits has both of Octavia's names for two of them. Null is the default.
type limits struct {
	LoadBalancer      *int `json:"load_balancer"`
	LoadBalancerAlias *int `json:"loadbalancer"`
	Listener          *int `json:"listener"`
	Pool              *int `json:"pool"`
	Member            *int `json:"member"`
	Monitor           *int `json:"health_monitor"`
	MonitorAlias      *int `json:"healthmonitor"`
	Policy            *int `json:"l7policy"`
	Rule              *int `json:"l7rule"`
}

// namedLimit is one field of [limits].
type namedLimit struct {
	name  string
	kind  record.Kind
	value **int
}

func (l *limits) all() []namedLimit {
	return []namedLimit{
		{"load_balancer", record.KindLoadBalancer, &l.LoadBalancer},
		{"loadbalancer", record.KindLoadBalancer, &l.LoadBalancerAlias},
		{"listener", record.KindListener, &l.Listener},
		{"pool", record.KindPool, &l.Pool},
		{"member", record.KindMember, &l.Member},
		{"health_monitor", record.KindMonitor, &l.Monitor},
		{"healthmonitor", record.KindMonitor, &l.MonitorAlias},
		{"l7policy", record.KindPolicy, &l.Policy},
		{"l7rule", record.KindRule, &l.Rule},
	}
}

type quotaView struct {
	limits
	ProjectID string `json:"project_id,omitempty"`
	ID        string `json:"-" filter:"id"`
}

func (o *Options) viewQuota(quota record.Quota) quotaView {
	view := quotaView{ProjectID: quota.ProjectID, ID: quota.ProjectID}
	for _, limit := range view.all() {
		*limit.value = new(o.limit(quota, limit.kind))
	}
	return view
}

func (o *Options) limit(quota record.Quota, kind record.Kind) int {
	if own, has := quota.Limits[kind]; has {
		return own
	} else if fallback, has := o.Quotas[kind]; has {
		return fallback
	}
	return unlimited
}

func quotaOf(tx *store.Tx, project string) (record.Quota, error) {
	quota, err := tx.Quotas().Get(project)
	if errors.Is(err, store.ErrNotFound) {
		return record.Quota{ProjectID: project, Limits: map[record.Kind]int{}}, nil
	}
	return quota, err
}

// checkQuota judges what a change adds to a tree that is not stored yet.
func (o *Options) checkQuota(tx *store.Tx, lb *record.LoadBalancer) error {
	growth := map[record.Kind]int{}
	for kind, object := range lb.Objects() {
		switch object.ProvisioningStatus {
		case record.PendingCreate:
			growth[kind]++
		case record.PendingDelete:
			growth[kind]--
		}
	}
	quota, err := quotaOf(tx, lb.ProjectID)
	if err != nil {
		return err
	}
	for _, kind := range record.Kinds() {
		limit := o.limit(quota, kind)
		if growth[kind] <= 0 || limit == unlimited {
			continue
		}
		if count, err := tx.Count(lb.ProjectID, kind); err != nil {
			return err
		} else if count+growth[kind] > limit {
			return refuse(http.StatusForbidden, "Quota has been met for resources: %s", titles[kind])
		}
	}
	return nil
}

func listQuotas(c *call) (answer, error) {
	project, err := c.listedProject(c.caller.MayReadQuota)
	if err != nil {
		return answer{}, err
	}
	var all []record.Quota
	if err := c.Store.View(c.ctx, func(tx *store.Tx) (err error) {
		all, err = tx.Quotas().List()
		return err
	}); err != nil {
		return answer{}, err
	}
	var views []quotaView
	for _, quota := range all {
		if project == "" || quota.ProjectID == project {
			views = append(views, c.viewQuota(quota))
		}
	}
	return list(c, "quotas", views)
}

func showDefaultQuota(c *call) (answer, error) {
	if !c.caller.MayBrowse() {
		return answer{}, errForbidden
	}
	return one(http.StatusOK, "quota", c.viewQuota(record.Quota{})), nil
}

func showQuota(c *call) (answer, error) {
	project := c.request.PathValue("id")
	if !c.caller.MayReadQuota(project) {
		return answer{}, errForbidden
	}
	var quota record.Quota
	err := c.Store.View(c.ctx, func(tx *store.Tx) (err error) {
		quota, err = quotaOf(tx, project)
		return err
	})
	return one(http.StatusOK, "quota", c.viewQuota(quota)), err
}

func updateQuota(c *call) (answer, error) {
	project := c.request.PathValue("id")
	if !c.caller.MayWriteQuota() {
		return answer{}, errForbidden
	} else if err := checkProject(project); err != nil {
		return answer{}, err
	}
	given, err := c.body("quota")
	if err != nil {
		return answer{}, err
	}
	var quota record.Quota
	err = c.Store.Update(c.ctx, func(tx *store.Tx) (err error) {
		if quota, err = quotaOf(tx, project); err != nil {
			return err
		} else if err := setLimits(quota, given); err != nil {
			return err
		}
		return tx.Quotas().Put(project, quota)
	})
	return one(http.StatusAccepted, "quota", c.viewQuota(quota)), err
}

func setLimits(quota record.Quota, given attributes) error {
	var wanted limits
	if err := given.fill(wanted, &wanted); err != nil {
		return err
	}
	for _, limit := range wanted.all() {
		if given.has(limit.name) {
			delete(quota.Limits, limit.kind)
		}
	}
	for _, limit := range wanted.all() {
		if value := *limit.value; value != nil && *value < unlimited {
			return invalid("%s: %d is out of range: give 0 or more, or -1 for no limit", limit.name, *value)
		} else if value != nil {
			quota.Limits[limit.kind] = *value
		}
	}
	return nil
}

func resetQuota(c *call) (answer, error) {
	if !c.caller.MayWriteQuota() {
		return answer{}, errForbidden
	}
	return answer{status: http.StatusAccepted}, c.Store.Update(c.ctx, func(tx *store.Tx) error {
		return tx.Quotas().Delete(c.request.PathValue("id"))
	})
}
