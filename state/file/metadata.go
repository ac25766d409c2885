package file

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

// readMetadata merges the networks of every file. Each other key stands in one.
func readMetadata(all *value, roots []*value) *model.Metadata {
	var sections []*value
	for _, root := range roots {
		if section := root.get("metadata"); section != nil {
			section.fields("enabled", "nova", "rate_limit", "networks", "sync")
			sections = append(sections, section)
		}
	}
	if len(sections) == 0 {
		return nil
	}
	if !slices.ContainsFunc(roots, func(root *value) bool {
		return cmp.Or(root.get("ovn").get("northbound"), root.get("ovn").get("southbound")) != nil
	}) {
		sections[0].report(sections[0].start(), "", "needs ovn.northbound and ovn.southbound")
	}
	merged := &value{step: "metadata"}
	all.adopt(merged)
	for _, key := range []string{"enabled", "nova", "rate_limit", "sync"} {
		if given := givenOnce(roots, "metadata", key); given != nil {
			merged.adopt(given)
		}
	}
	merged.adopt(mergeSection(sections, "networks", nil))

	m := &model.Metadata{
		Enabled:   merged.get("enabled").boolean(true),
		Networks:  map[string]model.MetadataSetting{},
		Nova:      readNova(merged.get("nova")),
		RateLimit: readRateLimit(merged.get("rate_limit")),
		Sync:      cmp.Or(choice(merged.get("sync"), model.SyncOff, model.SyncLog, model.SyncRepair), model.SyncLog),
	}
	for _, network := range merged.get("networks").children {
		m.Networks[network.step] = readMetadataSetting(network)
	}
	return m
}

func readMetadataSetting(v *value) model.MetadataSetting {
	v.fields("metadata_enabled", "addresses")
	setting := model.MetadataSetting{Addresses: each(v.get("addresses").items(), readAddress)}
	// Null is the attribute's third value, but a bare key may be a file that was cut short.
	if enabled := v.get("metadata_enabled"); enabled != nil && (!isNull(enabled.node) || enabled.node.Value == "") {
		setting.Switch = model.SwitchOf(enabled.boolean(true))
	}
	return setting
}

func readNova(v *value) model.Nova {
	v.fields(novaKeys()...)
	nova := model.Nova{URL: model.DefaultNovaURL, Insecure: v.get("insecure").boolean(false)}
	if text, ok := v.get("url").scalar("a URL"); ok {
		nova.URL = strings.TrimRight(text, "/")
	}
	nova.SharedSecret, _ = readSecret(v, "shared_secret")
	nova.TLS = readClientTLS(v.get("tls"), (*value).get)
	return nova
}

func novaKeys() []string {
	return []string{"url", "shared_secret", "shared_secret_file", "tls", "insecure"}
}

func readRateLimit(v *value) *model.RateLimit {
	if v == nil {
		return nil
	}
	v.fields("ip_versions", "base_window_duration", "base_query_rate_limit", "burst_window_duration", "burst_query_rate_limit")
	window := func(name string) model.RateWindow {
		return model.RateWindow{
			Duration: v.get(name + "_window_duration").duration(model.DefaultRateWindow),
			Requests: v.get(name + "_query_rate_limit").number(model.DefaultRateLimit),
		}
	}
	versions := v.get("ip_versions")
	limit := &model.RateLimit{IPv4: versions == nil, IPv6: versions == nil, Base: window("base"), Burst: window("burst")}
	for _, item := range versions.items() {
		switch text, ok := item.scalar("4 or 6"); {
		case text == "4":
			limit.IPv4 = true
		case text == "6":
			limit.IPv6 = true
		case ok:
			item.refuse("%q is not 4 or 6", text)
		}
	}
	if versions != nil && len(versions.children) == 0 {
		versions.refuseKey("is empty, which would limit nothing: leave rate_limit out")
	}
	return limit
}
