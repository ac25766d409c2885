package metadata

import (
	"context"
	"errors"

	"github.com/plumbline/plumbline/drivers/metadata/internal/proxy"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

var errNotListening = errors.New("the proxy does not listen there")

// ProxyStatus asks an instance's proxy how it is doing. The networks are left empty.
func ProxyStatus(ctx context.Context, instance string) model.MetadataStatus {
	status := model.MetadataStatus{Status: model.Active, Instance: instance, Responses: map[int]uint64{}, Networks: map[string]model.MetadataNetworkStatus{}}
	report, err := proxyOf(instance).Report(ctx)
	if err != nil {
		status.Status, status.Reason = model.Down, err.Error()
		return status
	}
	status.PID, status.Responses, status.NovaError = report.PID, report.Responses, report.NovaError
	return status
}

// NetworkStatus asks an instance's proxy whether it serves a network.
func NetworkStatus(ctx context.Context, instance, network string) model.MetadataNetworkStatus {
	status := model.MetadataNetworkStatus{Status: model.Down, Namespace: model.MetadataPrefix + network, Listeners: []string{}}
	site, err := proxyOf(instance).Describe(ctx, network)
	var now proxy.Place
	if site != nil {
		now, err = proxy.PlaceOf(*site)
	}
	switch {
	case err != nil:
		status.Reason = err.Error()
	case site == nil:
		status.Reason = errNotListening.Error()
	case now != site.Place:
		status.Reason = "its interface or namespace has gone"
	default:
		status.Status, status.Listeners, status.Guests = model.Active, addressesOf(*site), len(site.Guests)
	}
	return status
}

// Log returns the recent output of an instance's proxy.
func Log(instance string) ([]byte, error) {
	return process.ReadLog(engine.Scope{Instance: instance, Name: model.MetadataProxyScope}, process.Process{Name: processName})
}
