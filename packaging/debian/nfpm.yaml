# packaging/build-package sets the variables, and runs nfpm beside the usr tree that it has staged.
name: plumbline
version: ${DEBIAN_VERSION}
version_schema: none
arch: ${ARCH}
section: net
priority: optional
maintainer: Plumbline maintainers <maintainers@users.noreply.plumbline.example>
homepage: https://github.com/plumbline/plumbline
description: |-
  agent that keeps a host's network services as declared
  Plumbline runs site-to-site IPsec gateways, with their namespaces, links,
  routes and firewall rules, from YAML files, and repairs whatever drifts.

depends:
  - init-system-helpers (>= 1.52)
  - iptables
  - procps # the unit's kill
  # The two back ends' packages conflict.
  - libstrongswan-standard-plugins | libreswan
  - strongswan-charon | libreswan
  - strongswan-swanctl | libreswan # the vici plugin
recommends:
  - haproxy (>= 2.6)
  - iputils-ping # PING health monitors
  - keepalived
  - libcharon-extra-plugins | libreswan
  - libstrongswan-extra-plugins | libreswan

contents:
  - {src: usr, dst: /usr, type: tree}
  - {src: debian/default, dst: /etc/default/plumbline, type: config, file_info: {mode: 0644}}
  - {dst: /etc/plumbline, type: dir, file_info: {mode: 0700}}

scripts:
  postinstall: debian/postinst
  preremove: debian/prerm
  postremove: debian/postrm
