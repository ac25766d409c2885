package neutron

import (
	"errors"
	"os"
	"regexp"
	"slices"

	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/oslo/db"
	"github.com/plumbline/plumbline/internal/oslo/messaging"
	"github.com/plumbline/plumbline/state/model"
)

var oneWord = regexp.MustCompile(`^\S+$`)

// ConfigPath is one --config-file or --config-dir.
type ConfigPath = config.Path

// Database is the way to Neutron's database.
type Database = db.Database

// Settings is what Neutron's configuration files tell a VPN agent.
type Settings struct {
	Host      string
	Backend   string // "strongswan" or "libreswan"
	L3        bool   // the legacy flavour, whose gateways live in the L3 agent's namespaces
	Messaging messaging.Config
	Database  Database // zero if unset

	OVS, Southbound, Northbound          string // endpoints, with commas; Northbound may be empty
	OVSTLS, SouthboundTLS, NorthboundTLS model.TLS
	IntegrationBridge                    string
	UseVeth                              bool

	// Rival says where the L3 agent is told to run the VPNs itself, if it is. Only a dry run is possible then.
	Rival string

	StateDir        string // where the stock agent keeps its gateways
	StrictProposals bool
	Logging
}

// Logging is what the files say of any agent's log.
type Logging struct {
	Debug           bool
	LogFile, LogDir string // may be empty
}

func (r *settingsReader) logging() Logging {
	return Logging{Debug: r.boolean(optDebug), LogFile: r.text(optLogFile), LogDir: r.text(optLogDir)}
}

// ReadSettings reads paths, which are in command-line order, as the stock
// agent called program would. Its error has one line for each fault.
func ReadSettings(program string, paths []ConfigPath) (Settings, error) {
	files, err := config.Load(config.WithDefaults("neutron", program, paths), declaredOptions())
	if err != nil {
		return Settings{}, err
	}
	r := &settingsReader{files: files}
	s := Settings{
		Host:            r.name(optHost),
		Messaging:       r.messaging(),
		Database:        db.Read(files),
		StateDir:        r.required(optConfigBaseDir),
		StrictProposals: r.boolean(optStrictProposals),
		Logging:         r.logging(),
	}
	driver := r.deviceDriver(program)
	s.Backend, s.L3 = driver.backend, driver.l3
	if s.L3 {
		s.Rival = r.rival()
	} else {
		r.switches(&s)
	}
	r.refuse(driver)
	for _, value := range files.Undeclared(optStrictProposals.Section) { // No other program reads it.
		r.check(value.Faultf("there is no such option; the section has only %s", optStrictProposals.Name))
	}
	if len(r.faults) > 0 {
		return Settings{}, errors.Join(r.faults...)
	}
	return s, nil
}

// settingsReader collects faults, so that one run shows them all. No fault
// quotes a value: indentation or substitution can put a password into any.
type settingsReader struct {
	files  *config.Config
	faults []error
}

// check notes a fault once, however many options refer to the faulty one.
func (r *settingsReader) check(err error) bool {
	if err != nil && !slices.ContainsFunc(r.faults, func(f error) bool { return f.Error() == err.Error() }) {
		r.faults = append(r.faults, err)
	}
	return err == nil
}

func (r *settingsReader) value(option config.Option) (config.Value, bool) {
	value, err := r.files.Get(option.Key)
	return value, r.check(err)
}

func (r *settingsReader) line(option config.Option) (config.Value, bool) {
	value, ok := r.value(option)
	return value, ok && r.check(value.OneLine())
}

func (r *settingsReader) text(option config.Option) string {
	value, _ := r.line(option)
	return value.Text
}

func (r *settingsReader) required(option config.Option) string {
	value, ok := r.line(option)
	if ok && value.Text == "" {
		r.check(value.Faultf("the value is empty"))
	}
	return value.Text
}

func (r *settingsReader) boolean(option config.Option) bool {
	value, ok := r.line(option)
	if !ok {
		return false
	}
	on, err := value.Bool()
	r.check(err)
	return on
}

// name is for a value that cannot hold a space, where one betrays a comment.
func (r *settingsReader) name(option config.Option) string {
	value, ok := r.line(option)
	if ok && !oneWord.MatchString(value.Text) {
		r.check(value.Faultf("expected one word; a comment needs a line of its own"))
	}
	return value.Text
}

func hostname() string {
	name, _ := os.Hostname() // an empty one is refused as the option's value
	return name
}
