# Unit tests for promtool test rules.
rule_files: [alerts.yaml]

tests:
  - name: a restart is no outage
    interval: 1m
    input_series:
      - {series: 'up{job="plumbline"}', values: 1 0 1 0 0 0}
      - {series: 'up{job="other"}', values: 0x5}
    alert_rule_test:
      - {alertname: PlumblineDown, eval_time: 4m}
      - alertname: PlumblineDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: plumbline}
            exp_annotations: {summary: "The agent does not answer. Tunnels may be up, but nothing repairs them."}

  - name: only what is meant to be up is missed
    interval: 1m
    input_series:
      - {series: 'plumbline_vpn_up{vpn="a"}', values: 0x5}
      - {series: 'plumbline_vpn_connection_up{vpn="a",connection="x"}', values: 0x5}
      - {series: 'plumbline_vpn_connection_enabled{vpn="a",connection="x"}', values: 1x5}
      - {series: 'plumbline_vpn_up{vpn="off"}', values: 0x5}
      - {series: 'plumbline_vpn_connection_up{vpn="off",connection="x"}', values: 0x5}
      - {series: 'plumbline_vpn_connection_enabled{vpn="off",connection="x"}', values: 0x5}
    alert_rule_test:
      - alertname: PlumblineGatewayDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, vpn: a}
            exp_annotations: {summary: Gateway a is not as declared; see plumbline status.}
      - {alertname: PlumblineConnectionDown, eval_time: 4m}
      - alertname: PlumblineConnectionDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, vpn: a, connection: x}
            exp_annotations: {summary: Connection a/x is down; plumbline status gives the cause.}

  - name: a connection is partial if it is up and has a cause, even a changing one
    interval: 1m
    input_series:
      - {series: 'plumbline_vpn_connection_up{vpn="a",connection="whole"}', values: 1x10}
      - {series: 'plumbline_vpn_connection_up{vpn="a",connection="down"}', values: 0x10}
      - {series: 'plumbline_vpn_connection_cause{vpn="a",connection="down",cause="no_answer"}', values: 1x10}
      - {series: 'plumbline_vpn_connection_up{vpn="a",connection="x"}', values: 1x10}
      - {series: 'plumbline_vpn_connection_cause{vpn="a",connection="x",cause="negotiating"}', values: 1 1 stale}
      - {series: 'plumbline_vpn_connection_cause{vpn="a",connection="x",cause="prefixes_refused"}', values: _ _ 1x8}
    alert_rule_test:
      - alertname: PlumblineConnectionPartial
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, vpn: a, connection: x}
            exp_annotations: {summary: Connection a/x carries only some of its prefixes.}

  - name: a bad file may be mended first, and a held removal cannot wait
    interval: 1m
    input_series:
      - {series: plumbline_source_valid, values: 0x5}
      - {series: plumbline_removals_held, values: 0 7}
    alert_rule_test:
      - {alertname: PlumblineSourceInvalid, eval_time: 4m}
      - alertname: PlumblineSourceInvalid
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The desired state has an error, so the last good one stands in; see plumbline status."}
      - {alertname: PlumblineRemovalHeld, eval_time: 0m}
      - alertname: PlumblineRemovalHeld
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 7 scopes are about to be removed. Restore the file if that is a mistake.}

  - name: scopes that move between bad phases, and a forgotten pause
    interval: 1m
    input_series:
      - {series: 'plumbline_scopes{phase="ready"}', values: 9x60}
      - {series: 'plumbline_scopes{phase="waiting"}', values: 2x4 0x55}
      - {series: 'plumbline_scopes{phase="failed"}', values: 0x4 2x55}
      - {series: 'plumbline_scopes{phase="paused"}', values: 3x60}
    alert_rule_test:
      - alertname: PlumblineScopesUnconverged
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 2 scopes do not converge; see plumbline status.}
      - {alertname: PlumblineScopesPaused, eval_time: 59m}
      - alertname: PlumblineScopesPaused
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, phase: paused}
            exp_annotations: {summary: "3 scopes are still paused, and get no repairs until plumbline resume."}

  - name: a fight with lulls counts, and one bout does not
    interval: 1m
    input_series:
      - {series: 'plumbline_scopes_slowed{instance="fight"}', values: 1 0 0 1 0 0 1 0 0 1 0}
      - {series: 'plumbline_scopes_slowed{instance="bout"}', values: 1 0x9}
    alert_rule_test:
      - alertname: PlumblineDriftKeepsReturning
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: fight}
            exp_annotations: {summary: "A daemon keeps crashing, or another tool undoes the repairs; see the agent's log."}

  - name: a router without a host counts once a failover would be over
    interval: 1m
    input_series:
      - {series: 'plumbline_cluster_routers{instance="a",place="nowhere"}', values: 1x2}
      - {series: 'plumbline_cluster_routers{instance="b",place="nowhere"}', values: 0 1 0}
      - {series: 'plumbline_cluster_routers{instance="b",place="here"}', values: 5x2}
    alert_rule_test:
      - alertname: PlumblineRouterWithoutHost
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, place: nowhere}
            exp_annotations: {summary: "Some router's gateway has no live host, and cannot be moved; see plumbline status."}

  - name: a load balancer is missed if it is enabled, and its standby if it still serves
    interval: 1m
    input_series:
      - {series: 'plumbline_loadbalancer_enabled{loadbalancer="off"}', values: 0x5}
      - {series: 'plumbline_loadbalancer_up{loadbalancer="off"}', values: 0x5}
      - {series: 'plumbline_loadbalancer_enabled{loadbalancer="down"}', values: 1x5}
      - {series: 'plumbline_loadbalancer_up{loadbalancer="down"}', values: 0x5}
      - {series: 'plumbline_loadbalancer_amphora_status{loadbalancer="down",amphora="down-1",status="DOWN"}', values: 1x5}
      - {series: 'plumbline_loadbalancer_enabled{loadbalancer="half"}', values: 1x5}
      - {series: 'plumbline_loadbalancer_up{loadbalancer="half"}', values: 1x5}
      - {series: 'plumbline_loadbalancer_amphora_status{loadbalancer="half",amphora="half-1",status="DOWN"}', values: 1x5}
      - {series: 'plumbline_loadbalancer_amphora_status{loadbalancer="half",amphora="half-2",status="ACTIVE"}', values: 1x5}
    alert_rule_test:
      - alertname: PlumblineLoadBalancerDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, loadbalancer: down}
            exp_annotations: {summary: Load balancer down has a listener or pool that takes no traffic; see plumbline status.}
      - alertname: PlumblineAmphoraDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, loadbalancer: half, amphora: half-1, status: DOWN}
            exp_annotations: {summary: Load balancer half has no standby; see plumbline status.}
