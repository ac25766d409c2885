package amphora

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"path/filepath"
	"slices"

	"github.com/plumbline/plumbline/drivers/haproxy"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

const (
	// acceptedFile holds the last design that HAProxy's check passed.
	acceptedFile = "accepted.json"
	// defaultMemory is what Octavia gives an amphora. It is a limit, and reserves nothing.
	defaultMemory = 1 << 30
)

// design is all that a load balancer's amphorae are built from. The last one
// that HAProxy accepted is kept in one file, so that while a later one is
// refused the old service is not merely left alone but repaired, ports and all.
type design struct {
	// LoadBalancer loses its secrets in the file. Only Files need them.
	LoadBalancer model.LoadBalancer `json:"loadbalancer"`
	Files        []file.File        `json:"files"` // HAProxy's
}

// choose returns the design to build, and adds its files. That is the one of
// the load balancer or, if that is refused, the last that was not.
func choose(ctx context.Context, d *engine.Desired, s engine.Scope, lb model.LoadBalancer, last design) (design, error) {
	chosen, err := propose(ctx, s, lb, last)
	refused, isRefused := errors.AsType[refusal](err)
	switch {
	case isRefused && last.Files == nil:
		return design{}, engine.Invalid.Errorf("%w", refused)
	case isRefused:
		chosen = last
		d.Report(engine.Invalid.Errorf("%w; the last accepted configuration goes on serving", refused))
	case err != nil:
		return design{}, err
	}
	record, err := json.Marshal(chosen)
	d.Add(file.File{Name: acceptedFile, Content: string(record), Mode: 0o600, Secret: true})
	for _, f := range chosen.Files {
		d.Add(f)
	}
	return chosen, err
}

// lastAccepted has no files if there is none.
func lastAccepted(s engine.Scope) (last design, err error) {
	if err = rundir.ReadJSON(filepath.Join(file.Dir(s.Instance, s.Name), acceptedFile), &last); rundir.Lost(err) {
		return design{}, nil
	}
	return last, err
}

// refusal is a fault of the load balancer, and not of the host.
type refusal struct{ error }

// propose renders a load balancer and, unless that gives the last design's
// files again, has HAProxy check them under the limits that it will run with.
func propose(ctx context.Context, s engine.Scope, lb model.LoadBalancer, last design) (design, error) {
	if err := cmp.Or(checkUDP(lb), checkPrograms(lb)); err != nil {
		return design{}, err
	}
	descriptors, err := fewestDescriptors(s, lb)
	if err != nil {
		return design{}, err
	}
	next := design{LoadBalancer: lb, Files: []file.File{probeConfig(lb)}}
	config, err := haproxy.Render(lb, haproxy.Amphora{
		RunDir: process.RunDir, StateFile: process.FilesDir + "/" + stateFile, Peers: peers(lb),
		MemoryLimit: next.memory(), Descriptors: descriptors,
	})
	if err != nil {
		return design{}, refusal{err}
	}
	for _, rendered := range config.Files {
		f := file.File{Name: rendered.Name, Content: rendered.Content.Reveal(), Mode: 0o600, Secret: rendered.Secret}
		if rendered.Executable {
			f.Mode = 0o700
		}
		next.Files = append(next.Files, f)
	}
	if slices.Equal(next.Files, last.Files) && next.memory() == last.memory() {
		return next, nil
	}

	first := slotOf(lb.AmphoraeHere()[0])
	check := next.proxy("", first)
	check.Command = withProbe(haproxy.CheckCommand(first.proxy()))
	err = process.Try(ctx, check)
	if verdict, ok := errors.AsType[*process.Refusal](err); ok {
		err = refusal{haproxy.Refusal(config, verdict.Output)}
	}
	return next, err
}

// fewestDescriptors is the limit that suits all on this host, which share their files.
func fewestDescriptors(s engine.Scope, lb model.LoadBalancer) (int, error) {
	fewest := math.MaxInt
	for _, a := range lb.AmphoraeHere() {
		limit, err := process.Descriptors(s, slotOf(a).proxy())
		if err != nil {
			return 0, err
		}
		fewest = min(fewest, limit)
	}
	return fewest, nil
}

// amphoraIn is zero if the slot is empty on this host.
func (d design) amphoraIn(at slot) model.Amphora {
	for _, a := range d.LoadBalancer.AmphoraeHere() {
		if slotOf(a) == at {
			return a
		}
	}
	return model.Amphora{}
}

func (d design) memory() int64 { return cmp.Or(d.LoadBalancer.MemoryLimit, defaultMemory) }

func (d design) proxy(netns string, at slot) process.Process {
	return process.Process{
		Netns: netns, Name: at.proxy(), Daemon: at.proxy(), ReloadOn: d.Files,
		Command:  withProbe(haproxy.Command(process.RunDir, at.proxy())),
		Confined: &process.Confinement{Memory: uint64(d.memory())},
	}
}

func withProbe(command []string) []string { return append(command, "-f", probeFile) }
