package neutron

import (
	"maps"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/oslo/config"
)

const (
	driverPackage = "neutron_vpnaas.services.vpn.device_drivers."
	l3Program     = "neutron-vpn-agent"
)

// deviceDriver is what a class of the stock agent stands for.
type deviceDriver struct {
	backend string
	l3      bool
}

var deviceDrivers = map[string]deviceDriver{
	"ovn_ipsec.OvnStrongSwanDriver":     {backend: "strongswan"},
	"ovn_ipsec.OvnLibreSwanDriver":      {backend: "libreswan"},
	"strongswan_ipsec.StrongSwanDriver": {backend: "strongswan", l3: true},
	"libreswan_ipsec.LibreSwanDriver":   {backend: "libreswan", l3: true},
}

func (r *settingsReader) deviceDriver(program string) deviceDriver {
	driver := deviceDrivers["ovn_ipsec.OvnStrongSwanDriver"]
	if program == l3Program {
		driver = deviceDrivers["libreswan_ipsec.LibreSwanDriver"]
	}
	values, err := r.files.All(optDeviceDriver.Key)
	if !r.check(err) {
		return driver
	}
	var first string
	for _, value := range values {
		class, inPackage := strings.CutPrefix(value.Text, driverPackage)
		named, known := deviceDrivers[class]
		switch {
		case !r.check(value.OneLine()):
		case !inPackage || !known:
			r.check(value.Faultf("this driver is not supported; name one of %s in %s",
				strings.Join(slices.Sorted(maps.Keys(deviceDrivers)), ", "), strings.TrimSuffix(driverPackage, ".")))
		case first == "":
			first, driver = class, named
		case class != first:
			r.check(value.Faultf("only one driver is supported, and %s is named too; the option adds up over all files", first))
		}
	}
	return driver
}

func (r *settingsReader) rival() string {
	if value, ok := r.value(optExtensions); ok && slices.Contains(value.List(), "vpnaas") {
		return value.Faultf("the L3 agent runs the VPNs itself: remove vpnaas, and restart it").Error()
	}
	return ""
}

// optionLimit is an option that would change what the stock agent does, and
// that cannot be honoured beyond its usual values.
type optionLimit struct {
	option  config.Option
	applies func(deviceDriver) bool
	usual   func(value string) bool
	why     string
}

var configSourceLimit = optionLimit{
	config.Declare(config.DefaultSection, "config_source", ""),
	func(deviceDriver) bool { return true },
	oneOf(""),
	"only files and the environment are read",
}

var optionLimits = []optionLimit{
	configSourceLimit,
	{
		config.Declare(config.DefaultSection, "interface_driver", "openvswitch"),
		func(d deviceDriver) bool { return !d.l3 },
		oneOf("openvswitch", "neutron.agent.linux.interface.OVSInterfaceDriver"),
		"ports are plugged as by the openvswitch driver",
	},
	{
		config.Declare("strongswan", "default_config_area", "/etc/strongswan.d"),
		runs("strongswan"),
		oneOf("/etc/strongswan.d", "/etc/strongswan/strongswan.d", "/usr/share/strongswan/templates/config/strongswan.d"),
		"Plumbline writes all of charon's settings itself",
	},
	templateLimit("strongswan", "strongswan", "ipsec_config_template", "ipsec.conf.template"),
	templateLimit("strongswan", "strongswan", "strongswan_config_template", "strongswan.conf.template"),
	templateLimit("strongswan", "strongswan", "ipsec_secret_template", "ipsec.secret.template"),
	templateLimit("libreswan", "libreswan", "ipsec_config_template", "ipsec.conf.template"),
	templateLimit("libreswan", "libreswan", "ipsec_secret_template", "ipsec.secret.template"),
	// Before 2026.2 the Libreswan drivers took Openswan's templates.
	templateLimit("libreswan", "openswan", "ipsec_config_template", "ipsec.conf.template"),
	templateLimit("libreswan", "openswan", "ipsec_secret_template", "ipsec.secret.template"),
}

func templateLimit(backend, section, name, file string) optionLimit {
	bundled := "/neutron_vpnaas/services/vpn/device_drivers/template/" + section + "/" + file
	return optionLimit{
		config.Declare(section, name, ""),
		runs(backend),
		func(path string) bool { return strings.HasSuffix(path, bundled) },
		"Plumbline uses no templates, so what this one changes would be lost",
	}
}

func runs(backend string) func(deviceDriver) bool {
	return func(d deviceDriver) bool { return d.backend == backend }
}

func oneOf(values ...string) func(string) bool {
	return func(value string) bool { return slices.Contains(values, strings.TrimSuffix(value, "/")) }
}

func (r *settingsReader) refuse(driver deviceDriver) {
	for _, limit := range optionLimits {
		if limit.applies(driver) {
			r.refuseValue(limit)
		}
	}
}

func (r *settingsReader) refuseValue(limit optionLimit) {
	if value, ok := r.line(limit.option); ok && value.Text != "" && !limit.usual(value.Text) {
		r.check(value.Faultf("this value is not supported: %s", limit.why))
	}
}
