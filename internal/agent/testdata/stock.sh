# Shell functions for a gateway as neutron-ovn-vpn-agent makes it, and the world around it.
#
#   lan (10.1.0.10) -- transit -- qvpn-ROUTER -- public -- peer (10.2.0.1)
#
# The peer is the default router too, so it sees whatever leaves in clear.
router=7c1d3a52-0b7e-4c55-9f0e-5d2f6a8b9c01
ns=qvpn-$router
state=/var/lib/neutron/ipsec/$router
vg_id=aaaaaaaa-1111-4111-8111-111111111111 vg=vgaaaaaaaa-111 vg_mac=fa:16:3e:00:00:01
vr_id=bbbbbbbb-2222-4222-8222-222222222222 vr=vrbbbbbbbb-222 vr_mac=fa:16:3e:00:00:02

# guest NAME SWITCH MAC ADDRESS INNER_ADDRESS GATEWAY
guest() {
	ip netns add $1
	ip link add $1 up type veth peer name eth0 address $3 netns $1
	ip netns exec $1 ethtool -K eth0 tx off >/dev/null
	printf '%s\n' 'link set lo up' 'link set eth0 up' "addr add $4 dev eth0" "addr add $5 dev lo" "route add default via $6" | ip -n $1 -batch -
	ovn-nbctl lsp-add $2 $1 -- lsp-set-addresses $1 $3
	ovs-vsctl add-port br-int $1 -- set Interface $1 external_ids:iface-id=$1
}

world() {
	ovn-nbctl ls-add public -- lsp-add public $vg_id -- lsp-set-addresses $vg_id $vg_mac \
		-- ls-add transit -- lsp-add transit $vr_id -- lsp-set-addresses $vr_id $vr_mac
	guest peer public fa:16:3e:00:00:03 192.0.2.2/24 10.2.0.1/32 192.0.2.1
	ip netns exec peer iptables -A OUTPUT -o eth0 -d 10.1.0.0/24 -m policy --dir out --pol none -j DROP # its own leaks
	guest lan transit fa:16:3e:00:00:04 169.254.0.1/28 10.1.0.10/32 169.254.0.2
}

# plug internal|veth NAME ID MAC ADDRESS
plug() {
	ids="external_ids:iface-id=$3 external_ids:iface-status=active external_ids:attached-mac=\"$4\""
	if [ $1 = veth ]; then
		tap=tap${2#v?}
		ip link add $tap up type veth peer name $2 address $4 netns $ns
		ip netns exec $ns ethtool -K $2 rx off tx off >/dev/null
		ovs-vsctl add-port br-int $tap -- set Interface $tap $ids
	else
		ovs-vsctl add-port br-int $2 -- set Interface $2 type=internal $ids
		ip link set $2 address $4 netns $ns
	fi
	ip -n $ns link set $2 up
	ip -n $ns addr add $5 brd + dev $2
}

# stock_network internal|veth
stock_network() {
	ip netns add $ns
	ip -n $ns link set lo up
	ip netns exec $ns sysctl -qw net.ipv4.ip_forward=1
	plug $1 $vg $vg_id $vg_mac 192.0.2.1/24
	plug $1 $vr $vr_id $vr_mac 169.254.0.2/28
	ip -n $ns route add default via 192.0.2.2 dev $vg proto static
	ip -n $ns route add 10.1.0.0/24 via 169.254.0.1 metric 100 proto static
	# For its own ESP, charon 5.9 needs an address in the local prefix.
	ip -n $ns addr add 10.1.0.254/32 dev lo
	ovn-nbctl --wait=hv sync
}

wrapped() {
	ip netns exec $ns sh -ec 'mount --bind $0/etc /etc; mount --bind $0/var/run /var/run; exec "$@"' $state "$@"
}

ipsec() { wrapped /usr/sbin/ipsec "$@"; }

# stock_daemon PLUGIN...
stock_daemon() {
	mkdir -p $state/var/run $state/etc/alternatives
	cp -P /etc/alternatives/iptables $state/etc/alternatives
	echo "charon {
		load = random nonce openssl kdf hmac pem pubkey $* kernel-netlink socket-default stroke updown
	}" >$state/etc/strongswan.conf
	echo '192.0.2.1 192.0.2.2 : PSK "a key"' >$state/etc/ipsec.secrets
	echo 'conn site
	keyexchange=ikev2
	authby=psk
	mobike=no
	left=192.0.2.1
	leftsubnet=10.1.0.0/24
	leftfirewall=yes
	right=192.0.2.2
	rightsubnet=10.2.0.0/24
	auto=route
	ike=aes128-sha256-modp2048
	esp=aes128-sha256-modp2048' >$state/etc/ipsec.conf
	ipsec start
}

stock_pluto() {
	programs=/usr/libexec/ipsec
	mkdir -p $state/var/run/pluto $state/etc /var/lib/ipsec/nss
	[ -e /var/lib/ipsec/nss/key4.db ] || certutil -N --empty-password -d sql:/var/lib/ipsec/nss
	echo '192.0.2.1 192.0.2.2 : PSK "a key"' >$state/etc/ipsec.secrets
	echo "conn site
	left=192.0.2.1
	leftnexthop=%defaultroute
	leftsubnet=10.1.0.0/24
	leftupdown=\"$programs/_updown --route yes\"
	right=192.0.2.2
	rightsubnets={ 10.2.0.0/24 }
	auto=start
	mtu=1500
	authby=secret
	ikev2=insist
	ike=aes128-sha256;modp2048
	phase2alg=aes128-sha256;modp2048" >$state/etc/ipsec.conf
	rm -f $state/var/run/pluto/pluto.pid $state/var/run/pluto/pluto.ctl # as the stock agent does, for one that was killed
	wrapped $programs/pluto --use-xfrm --uniqueids --logfile $state/pluto.log >/dev/null 2>&1
}

# pluto adds its route with the tunnel. Until then, this tells how far it has come.
stock_pluto_is_up() {
	leftovers | grep -q mtu && return
	tail -n 20 $state/pluto.log
	ip netns pids $ns
	ip -n $ns -s address
	ip -n $ns neighbour
	return 1
}

# What adoption must leave as it is.
identities() {
	ip -n $ns -o link | grep -o '^[0-9]*: v[gr][^:@]*'
	ovs-vsctl --bare --columns=_uuid,name,ofport list Interface | sort
	ovs-vsctl --bare --columns=external_ids list Interface | grep -o 'ovn-installed-ts=[0-9]*' | sort
	ovn-sbctl --bare --columns=_uuid,chassis list Port_Binding | sort
}

# What the stock agent and its daemon have put in the namespace.
leftovers() {
	ip -n $ns rule | grep 'lookup 220' || true
	ip -n $ns route show table all | grep 'table 220\|via .* proto static\|^10\.2\..* mtu 1500' || true
	ip -n $ns xfrm policy | grep '^src 10\.9\.' || true
	ip netns exec $ns iptables-save | grep reqid || true
}
