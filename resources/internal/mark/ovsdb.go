package mark

// The keys in the external_ids of an OVSDB row.
const (
	InstanceKey = "plumbline-instance"
	scopeKey    = "plumbline-scope"
)

// ExternalIDs returns the mark of an OVSDB row.
func (o Owner) ExternalIDs() map[string]string {
	return map[string]string{InstanceKey: o.Instance, scopeKey: o.Scope}
}

// InExternalIDs is the reverse of [Owner.ExternalIDs].
func InExternalIDs(ids map[string]string) Owner { return Parse(ids[InstanceKey] + "/" + ids[scopeKey]) }
