package neutron

import (
	"cmp"
	"errors"
	"net"
	"slices"

	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/oslo/db"
	"github.com/plumbline/plumbline/state/model"
)

// The server's options that the metadata controller reads. docs/options.md lists them too.
var (
	optMetadataEnabled = config.Declare("ovn", "ovn_metadata_enabled", "false")
	optSyncMode        = config.Declare("ovn", "neutron_sync_mode", "log")
	optAuthStrategy    = config.Declare(config.DefaultSection, "auth_strategy", "keystone")
	optBindHost        = config.Declare(config.DefaultSection, "bind_host", "0.0.0.0")
	optBindPort        = config.Declare(config.DefaultSection, "bind_port", "9696")
)

// The sections that may lead to the API: our own, and the server's account.
const (
	apiSection     = "neutron"
	accountSection = "keystone_authtoken"
)

// ControllerSettings is what the files of Neutron's server tell the metadata controller.
type ControllerSettings struct {
	Northbound    string
	NorthboundTLS model.TLS
	API           openstack.Config // may be unset
	Database      Database         // zero if unset

	// Default is ovn_metadata_enabled. DefaultAssumed means that no file sets it.
	Default, DefaultAssumed bool
	Sync                    model.SyncMode

	Logging
}

// ReadControllerSettings is [ReadSettings] for a control host, which need not have a switch or a broker.
func ReadControllerSettings(program string, paths []ConfigPath) (ControllerSettings, error) {
	northbound := optNorthbound
	northbound.endpoints.Default = "tcp:127.0.0.1:6641"
	files, err := config.Load(config.WithDefaults("neutron", program, paths), slices.Concat(
		openstack.Options(apiSection), openstack.Options(accountSection), db.Options(),
		[]config.Option{
			optHost, optStatePath, optDebug, optLogFile, optLogDir,
			northbound.endpoints, northbound.certificate, northbound.key, northbound.ca,
			optMetadataEnabled, optSyncMode, optAuthStrategy, optBindHost, optBindPort,
		}))
	if err != nil {
		return ControllerSettings{}, err
	}
	r := &settingsReader{files: files}
	enabled, _ := r.line(optMetadataEnabled)
	s := ControllerSettings{
		API: r.api(), Database: db.Read(files),
		Default: r.boolean(optMetadataEnabled), DefaultAssumed: !enabled.IsSet(), Sync: r.syncMode(),
		Logging: r.logging(),
	}
	if s.Northbound, s.NorthboundTLS = r.remote(northbound); s.Northbound == "" {
		r.required(northbound.endpoints)
	}
	r.needTLS(s.Northbound, northbound)
	return s, errors.Join(r.faults...)
}

func (r *settingsReader) syncMode() model.SyncMode {
	value, ok := r.line(optSyncMode)
	mode := model.SyncMode(value.Text)
	if value.Text == "migrate" { // The server repairs then too.
		return model.SyncRepair
	} else if ok && !slices.Contains([]model.SyncMode{model.SyncOff, model.SyncLog, model.SyncRepair}, mode) {
		r.check(value.Faultf("expected off, log or repair"))
	}
	return mode
}

// api falls back on the way in that the server's own settings show.
func (r *settingsReader) api() openstack.Config {
	api, err := openstack.ReadConfig(r.files, apiSection)
	switch {
	case err != nil || api.AuthURL != "":
	case r.text(optAuthStrategy) == "noauth":
		host := r.name(optBindHost)
		if address := net.ParseIP(host); address.IsUnspecified() {
			host = "localhost"
		}
		api.Endpoint = cmp.Or(api.Endpoint, "http://"+net.JoinHostPort(host, r.name(optBindPort)))
	case r.text(config.Declare(apiSection, "auth_type", "")) == "":
		endpoint := api.Endpoint
		api, err = openstack.ReadConfig(r.files, accountSection)
		api.Endpoint = endpoint
	}
	r.check(err)
	return api
}
