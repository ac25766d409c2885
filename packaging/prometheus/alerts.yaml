# Alert rules for plumbline run --metrics. PlumblineDown expects the scrape job to be named plumbline.
groups:
  - name: plumbline
    rules:
      - alert: PlumblineDown
        expr: up{job="plumbline"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The agent does not answer. Tunnels may be up, but nothing repairs them.

      - alert: PlumblineGatewayDown
        # A gateway with no enabled connection is not missed.
        expr: plumbline_vpn_up == 0 and on (job, instance, vpn) plumbline_vpn_connection_enabled == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Gateway {{ $labels.vpn }} is not as declared; see plumbline status.

      - alert: PlumblineConnectionDown
        # The cause is no label here, since each change of it would restart the wait.
        expr: plumbline_vpn_connection_up == 0 and plumbline_vpn_connection_enabled == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Connection {{ $labels.vpn }}/{{ $labels.connection }} is down; plumbline status gives the cause.

      - alert: PlumblineConnectionPartial
        expr: plumbline_vpn_connection_up == 1 and ignoring (cause) plumbline_vpn_connection_cause
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Connection {{ $labels.vpn }}/{{ $labels.connection }} carries only some of its prefixes.

      - alert: PlumblineLoadBalancerDown
        expr: plumbline_loadbalancer_up == 0 and plumbline_loadbalancer_enabled == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Load balancer {{ $labels.loadbalancer }} has a listener or pool that takes no traffic; see plumbline status.

      - alert: PlumblineAmphoraDown
        # A pair that has lost one stays up.
        expr: plumbline_loadbalancer_amphora_status{status="DOWN"} and on (job, instance, loadbalancer) plumbline_loadbalancer_up == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Load balancer {{ $labels.loadbalancer }} has no standby; see plumbline status.

      - alert: PlumblineRouterWithoutHost
        # The metrics of its connections have gone with its host.
        expr: plumbline_cluster_routers{place="nowhere"} > 0 or plumbline_cluster_failover_suspended == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Some router's gateway has no live host, and cannot be moved; see plumbline status.

      - alert: PlumblineSourceInvalid
        expr: plumbline_source_valid == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The desired state has an error, so the last good one stands in; see plumbline status.

      - alert: PlumblineRemovalHeld
        # No wait: the hold ends by itself after five minutes.
        expr: plumbline_removals_held > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} scopes are about to be removed. Restore the file if that is a mistake."

      - alert: PlumblineScopesUnconverged
        expr: sum without (phase) (plumbline_scopes{phase=~"pending|waiting|failed|deleting"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} scopes do not converge; see plumbline status."

      - alert: PlumblineScopesPaused
        expr: plumbline_scopes{phase="paused"} > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} scopes are still paused, and get no repairs until plumbline resume."

      - alert: PlumblineDriftKeepsReturning
        expr: max_over_time(plumbline_scopes_slowed[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A daemon keeps crashing, or another tool undoes the repairs; see the agent's log.
