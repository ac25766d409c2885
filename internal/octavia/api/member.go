package api

import (
	"net/http"
	"reflect"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/state/model"
)

var members = resource[*record.Member, memberView]{
	key: "member", listKey: "members", nestedIn: record.KindPool,
	view: viewMember, add: addMember,
	edit: func(_ place, m *record.Member, given attributes) error {
		return given.fill(record.DefaultMember(), &m.MemberSettings)
	},
}

type memberView struct {
	common
	record.MemberSpec
	VNICType string `json:"vnic_type"`
	PoolID   string `json:"-" filter:"pool_id"`
}

func viewMember(at place, m *record.Member) memberView {
	return memberView{at.common(), m.MemberSpec, "normal", at.parent.Head().ID}
}

func addMember(b *builder, parent record.Node, given attributes) (*record.Member, error) {
	pool, m := parent.(*record.Pool), &record.Member{Object: record.NewObject(), MemberSpec: record.DefaultMember()}
	var rest struct {
		SRIOV bool `json:"request_sriov"`
	}
	if err := readNew(b, given, &m.MemberSpec, &rest, "address", "protocol_port"); err != nil {
		return nil, err
	} else if rest.SRIOV {
		return nil, unsupported("request_sriov")
	}
	if pool.Monitor == nil {
		m.OperatingStatus = model.OperatingNoMonitor
	}
	pool.Members = append(pool.Members, m)
	return m, nil
}

// replaceMembers is the batch update.
func replaceMembers(c *call) (answer, error) {
	additive, err := c.flag("additive_only")
	if err != nil {
		return answer{}, err
	}
	envelope, err := c.envelope(members.listKey)
	if err != nil {
		return answer{}, err
	}
	var batch struct {
		Members []attributes `json:"members"`
	}
	if err := envelope.fill(struct{}{}, &batch); err != nil {
		return answer{}, err
	}
	_, err = c.change(address{kind: record.KindPool, id: c.request.PathValue("parent")}, func(at place) error {
		pool := at.node.(*record.Pool)
		listed := &record.Pool{Monitor: pool.Monitor}
		if err := addEach(newBuilder(at.lb), listed, "members", batch.Members, addMember); err != nil {
			return err
		}
		return merge(pool, listed.Members, batch.Members, additive)
	})
	return answer{status: http.StatusAccepted}, err
}

// merge matches members by address and port. given has the attributes of each that is listed.
func merge(pool *record.Pool, listed []*record.Member, given []attributes, additive bool) error {
	unlisted, seen := map[record.Endpoint]*record.Member{}, map[record.Endpoint]bool{}
	for _, m := range pool.Members {
		unlisted[m.Endpoint()] = m
	}
	for index, m := range listed {
		key := m.Endpoint()
		if seen[key] {
			return invalid("members: port %d of %s is listed twice", key.Port, key.Address)
		}
		old := unlisted[key]
		seen[key] = true
		delete(unlisted, key)
		if old != nil && (m.SubnetID == "" || m.SubnetID == old.SubnetID) {
			updateListed(old, m.MemberSettings, given[index])
			continue
		} else if old != nil {
			record.Remove(old)
		}
		pool.Members = append(pool.Members, m)
	}
	for _, m := range unlisted {
		if !additive {
			record.Remove(m)
		}
	}
	return nil
}

// updateListed resets what the list leaves out, as Octavia does, but for the name and the tags.
func updateListed(m *record.Member, wanted record.MemberSettings, given attributes) {
	if !given.has("name") {
		wanted.Name = m.Name
	}
	if !given.has("tags") {
		wanted.Tags = m.Tags
	}
	if m.ProvisioningStatus == record.Error || !reflect.DeepEqual(wanted, m.MemberSettings) {
		record.Edit(m)
		m.MemberSettings = wanted
	}
}
