# A subnet for the load balancer API, with stand-ins for a client and a web server.
#   plumbline serve --auth none -f api.yaml &
#   curl -H 'X-Project-Id: demo' --json @api-request.json http://127.0.0.1:9876/v2/lbaas/loadbalancers
#   ip netns exec client busybox wget -qO- http://10.1.0.100/
version: 1

bridges: {lan: {}}

subnets:
  lan: {id: 3f0b7c1e-5a44-4c0e-9d11-0a0000000001, bridge: lan, cidr: 10.1.0.0/24, allocation: 10.1.0.100-10.1.0.199}

namespaces:
  client:
    ports: {eth0: {bridge: lan, addresses: [10.1.0.10/24]}}
  server:
    ports: {eth0: {bridge: lan, addresses: [10.1.0.11/24]}}
    files: {index.html: {content: "hello from the server\n"}}
    processes: {web: {command: [busybox, httpd, -f, -p, "8080"]}}
