package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/octavia/cloud"
	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/oslo/db"
	"github.com/plumbline/plumbline/internal/trust"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

func validateCommand() *cobra.Command {
	var in input
	cmd := &cobra.Command{
		Use:   "validate (-f FILE | --config-file FILE...)",
		Short: "Check a file, without root and without touching anything",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cloud, err := in.isCloud(cmd); err != nil {
				return err
			} else if cloud {
				return validateSettings(in)
			}
			intent, err := load(in.path, file.Options{SkipUnreadableKeys: true, CheckClientTLS: true, Reader: file.AnyReader})
			if err != nil {
				return err
			}
			_, err = fmt.Printf("Valid: %s.\n", summary(intent))
			return err
		},
	}
	in.addFlags(cmd)
	return cmd
}

func summary(intent model.Intent) string {
	connections := 0
	for _, vpn := range intent.VPNs {
		connections += len(vpn.Connections)
	}
	parts := []string{count(len(intent.Bridges), "bridge"), count(len(intent.Namespaces), "namespace"), count(len(intent.VPNs), "VPN"), count(connections, "connection")}
	if len(intent.LoadBalancers) > 0 {
		parts = append(parts, count(len(intent.LoadBalancers), "load balancer"))
	}
	if len(intent.Subnets) > 0 {
		parts = append(parts, count(len(intent.Subnets), "subnet"))
	}
	if intent.Metadata != nil {
		parts = append(parts, "metadata")
	}
	return strings.Join(parts, ", ")
}

func validateSettings(in input) error {
	all, err := in.settings()
	if err != nil {
		return err
	}
	if err := errors.Join(all.checkTLSFiles(), in.checkAccountTLSFiles()); err != nil {
		return err
	}
	var out strings.Builder
	if vpn := all.vpn; vpn.L3 {
		fmt.Fprintf(&out, "Valid: host %s, %s, in the L3 agent's routers.\n", vpn.Host, vpn.Backend)
		if vpn.Rival != "" {
			warn("only a dry run is possible:", vpn.Rival)
		}
	} else if in.services.has(model.MainService) {
		fmt.Fprintf(&out, "Valid: host %s, %s, Open vSwitch at %s, Southbound database at %s.\n", vpn.Host, vpn.Backend, vpn.OVS, vpn.Southbound)
	}
	if m := all.metadata.Intent; m.Metadata != nil {
		fmt.Fprintf(&out, "Valid: metadata from %s, Open vSwitch at %s, Southbound database at %s.\n", m.Metadata.Nova.URL, m.OVS, m.Cluster.Southbound)
	}
	if in.services.has(model.MetadataControllerService) {
		c := all.controller
		fmt.Fprintf(&out, "Valid: metadata by default %t, sync mode %s, Northbound database at %s.\n", c.Default, c.Sync, c.Northbound)
		if !c.API.IsSet() {
			warn("no file says how to reach Neutron's API, so the controller needs --source db and keeps no ports")
		}
	}
	_, err = fmt.Print(out.String())
	return err
}

// checkTLSFiles opens what a run leaves to each connection.
func (s cloudSettings) checkTLSFiles() error {
	var faults []error
	check := func(peer string, used bool, files model.TLS) {
		if used {
			faults = append(faults, tlsFault(peer, trust.CheckFiles(files.Certificate, files.Key, files.CA)))
		}
	}
	database := func(name, endpoints string, files model.TLS) {
		check(name, strings.Contains(","+endpoints, ",ssl:"), files)
	}
	metadata, broker := s.metadata.Intent, s.vpn.Messaging.TLS
	database("Open vSwitch", cmp.Or(s.vpn.OVS, metadata.OVS), cmp.Or(s.vpn.OVSTLS, metadata.OVSTLS))
	database("the Southbound database", cmp.Or(s.vpn.Southbound, metadata.Cluster.Southbound), cmp.Or(s.vpn.SouthboundTLS, metadata.Cluster.TLS))
	database("the Northbound database", s.controller.Northbound, s.controller.NorthboundTLS)
	check("RabbitMQ", broker.Enabled, model.TLS{Certificate: broker.CertFile, Key: broker.KeyFile, CA: broker.CAFile})
	if m := metadata.Metadata; m != nil {
		check("Nova", true, m.Nova.TLS)
	}
	return errors.Join(faults...)
}

// checkAccountTLSFiles opens those of the database and of Keystone's clients, whichever
// service is asked for: Neutron's files and Octavia's name them alike.
func (in *input) checkAccountTLSFiles() error {
	options := db.Options()
	for _, section := range cloud.AccountSections() {
		options = append(options, openstack.Options(section)...)
	}
	files, err := config.Load(config.WithDefaults("neutron", in.programName(), in.configs), options)
	if err != nil {
		return err
	}
	faults := []error{tlsFault("the database", db.Read(files).CheckTLSFiles())}
	for _, section := range cloud.AccountSections() {
		account, _ := openstack.ReadConfig(files, section) // Its other faults are for the service that uses it.
		faults = append(faults, tlsFault("["+section+"]", account.CheckTLSFiles()))
	}
	return errors.Join(faults...)
}

// tlsFault only warns of a file that this user may not read.
func tlsFault(peer string, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		warn("the TLS files for", peer, "were not checked:", err)
	} else if err != nil {
		return fmt.Errorf("the TLS files for %s: %w", peer, err)
	}
	return nil
}
