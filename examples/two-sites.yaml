# yaml-language-server: $schema=../docs/plumbline.schema.json
#
# Two sites on one machine, each with a gateway and a host behind it.
#
#   pc-a ------ site-a ====== site-b ------ pc-b
#        lan-a          wan          lan-b
#
#   sudo plumbline reconcile -f examples/two-sites.yaml --wait 30s
#   sudo ip netns exec pc-b busybox wget -qO- http://10.1.0.10:8080/
#   sudo plumbline destroy
version: 1

bridges:
  wan: {}
  lan-a: {}
  lan-b: {}

vpns:
  site-a:
    external: {bridge: wan, addresses: [192.0.2.1/24]}
    internal: {bridge: lan-a, addresses: [10.1.0.1/24]}
    connections:
      to-b:
        peer_address: 192.0.2.2
        psk: "only for this example"      # a real key belongs in a psk_file
        local_cidrs: [10.1.0.0/24]
        peer_cidrs: [10.2.0.0/24]
  site-b:
    external: {bridge: wan, addresses: [192.0.2.2/24]}
    internal: {bridge: lan-b, addresses: [10.2.0.1/24]}
    connections:
      to-a:
        peer_address: 192.0.2.1
        psk: "only for this example"
        local_cidrs: [10.2.0.0/24]
        peer_cidrs: [10.1.0.0/24]

namespaces:
  pc-a:
    ports:
      eth0: {bridge: lan-a, addresses: [10.1.0.10/24], gateway: 10.1.0.1}
    files:
      index.html: {content: "hello from site A\n"}
    processes:
      web: {command: [busybox, httpd, -f, -p, "8080"], files: [index.html]}
  pc-b:
    ports:
      eth0: {bridge: lan-b, addresses: [10.2.0.10/24], gateway: 10.2.0.1}
