# world.sh PLUMBLINE: two interfaces, and in OVN a router between public and lan, where a guest runs.
for name in eth0 eth1 eth2; do ip link add $name up type veth peer far-$name; done
ip address add 198.51.100.1/24 dev eth0
attach() { ovn-nbctl ls-add $1 -- lrp-add lr0 lr0-$1 $2 $3 -- lsp-add $1 $1-lr0 -- set Logical_Switch_Port $1-lr0 type=router addresses=router options:router-port=lr0-$1; }
ovn-nbctl lr-add lr0 -- set Logical_Router lr0 options:chassis=lab-chassis
attach lan 02:00:00:00:01:01 10.1.0.1/24
attach public 02:00:00:00:00:99 192.0.2.199/24
ovn-nbctl lr-nat-add lr0 snat 192.0.2.200 10.1.0.0/24 -- set Logical_Switch lan other_config:subnet=10.1.0.0/24 \
	-- lsp-add lan vm -- lsp-set-addresses vm '02:00:00:00:01:11 10.1.0.11' \
	-- set Logical_Switch_Port vm 'external_ids={"neutron:device_id"=i-0001, "neutron:project_id"=demo}'
"$1" reconcile --instance guests -f - <<END
version: 1
namespaces:
  vm:
    ports: {eth0: {ovn_port: vm, mac: "02:00:00:00:01:11", addresses: 10.1.0.11/24}}
END
ovn-sbctl wait-until Port_Binding vm up=true
