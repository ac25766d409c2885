version: "2"

run:
  build-tags: [acceptance, bench, man]

linters:
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - forbidigo
    - gochecknoinits
    - gocritic
    - govet
    - ineffassign
    - misspell # with no locale it takes British and American spelling alike
    - nilnesserr
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unparam
    - unused
    - usetesting
  settings:
    depguard:
      # The table of imports in docs/architecture.md. cmd and internal/agent are
      # wiring, and tests assemble layers, so they may import any layer.
      rules:
        engine:
          list-mode: strict
          files: ["${base-path}/engine/**", "!$test"]
          allow:
            - $gostd
            - github.com/hashicorp/go-multierror
            - github.com/plumbline/plumbline/engine
            - github.com/plumbline/plumbline/internal/secret
        model:
          list-mode: strict
          files: ["${base-path}/state/model/**", "!$test"]
          allow:
            - $gostd
            - github.com/plumbline/plumbline/internal/secret
        resources:
          list-mode: lax
          files: ["${base-path}/resources/**", "!$test"]
          deny:
            - {pkg: github.com/plumbline/plumbline/drivers, desc: a kind does not know who uses it}
            - {pkg: github.com/plumbline/plumbline/state, desc: a kind does not know of intent}
        drivers:
          list-mode: lax
          files: ["${base-path}/drivers/**", "!$test"]
          allow: [github.com/plumbline/plumbline/state/model]
          deny:
            - {pkg: github.com/plumbline/plumbline/state, desc: "a driver knows intent, not where it comes from"}
        sources:
          list-mode: lax
          files: ["${base-path}/state/**", "${base-path}/internal/octavia/**", "!$test"]
          allow: [github.com/plumbline/plumbline/state/model, github.com/plumbline/plumbline/state/octavia]
          deny:
            - {pkg: github.com/plumbline/plumbline/drivers, desc: a source yields intent and never touches the host}
            - {pkg: github.com/plumbline/plumbline/engine, desc: a source yields intent and never touches the host}
            - {pkg: github.com/plumbline/plumbline/resources, desc: a source yields intent and never touches the host}
            - {pkg: github.com/plumbline/plumbline/state, desc: sources share only the model}
        clients:
          list-mode: lax
          files: ["${base-path}/internal/**", "!${base-path}/internal/agent/**", "!${base-path}/internal/doctor/**", "!${base-path}/internal/lab/**", "!${base-path}/internal/octavia/**", "!$test"]
          deny:
            - {pkg: github.com/plumbline/plumbline/drivers, desc: shared clients lie below every layer}
            - {pkg: github.com/plumbline/plumbline/engine, desc: shared clients lie below every layer}
            - {pkg: github.com/plumbline/plumbline/resources, desc: shared clients lie below every layer}
            - {pkg: github.com/plumbline/plumbline/state, desc: shared clients lie below every layer}
        wiring:
          list-mode: lax
          files: ["$all", "!${base-path}/cmd/**", "!${base-path}/internal/agent/**", "!$test"]
          deny:
            - {pkg: github.com/plumbline/plumbline/internal/agent, desc: only the command uses the wiring}
        lab:
          list-mode: lax
          files: ["$all", "!${base-path}/internal/lab/**", "!$test"]
          deny:
            - {pkg: github.com/plumbline/plumbline/internal/lab, desc: the lab is for tests}
        yaml:
          list-mode: lax
          files: ["$all", "!${base-path}/state/file/**"]
          deny:
            - {pkg: gopkg.in/yaml.v3, desc: state/file alone knows this library's traps}
        ovsdb:
          list-mode: lax
          files: ["$all", "!${base-path}/internal/ovsdb/**"]
          deny:
            - {pkg: github.com/ovn-org/libovsdb, desc: internal/ovsdb alone knows this library's traps}
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: >-
            ^netlink\.(Addr|Bridge|Chain|Class|Conntrack|Filter|Link|Neigh|Qdisc|Route|Rule|Xfrm)\w*(Add|Append|By[A-Z]|Change|Del|Flush|Get|List|Modify|Replace|Set[A-Z]|Subscribe)\w*$
          pkg: ^github\.com/vishvananda/netlink$
          msg: acts on whichever namespace the thread is in; use the handle of netns.Netlink
        - pattern: ^netlink\.(Xfrm(Policy|State)Update|[GS]etNetNsIdBy\w+|SetPromisc\w+|SetSocketTimeout)$
          pkg: ^github\.com/vishvananda/netlink$
          msg: acts on whichever namespace the thread is in; use the handle of netns.Netlink
    gocritic:
      enabled-tags: [diagnostic]
      disabled-checks:
        - commentedOutCode # takes examples in comments for code
        - sloppyReassign # named results are assigned on purpose
    govet:
      enable: [nilness, unusedwrite]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: exported
          # Methods mostly implement the engine's interfaces, which hold the contract.
          arguments: [disable-checks-on-methods]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: ^internal/netns/
        linters: [gochecknoinits]
      - text: netlink\.\w+(Get|Subscribe)Options` # types, not functions
        linters: [forbidigo]

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/plumbline/plumbline]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
