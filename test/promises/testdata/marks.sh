# Prints each mark that Plumbline has left in the kernel, Open vSwitch and OVN, and the names of its files.
in_namespace() {
	$1 ip -o link | sed -nE 's/^[0-9]+: ([^:@]+).* group ([^ ]+) .* alias (.*)/link \1 group \2 alias \3/p'
	$1 ip -N route show table all | sed -nE 's/^(.*) (via|dev) .*(proto 20[12]).*/route \3/p'
	$1 ip -N rule | grep -E 'proto 20[12]' | tr '\t' ' '
	$1 iptables-save | grep plumbline: || true
	$1 nft list table inet plumbline 2>/dev/null | grep -oE 'chain .*|comment .*' || true
}
in_namespace env | sed 's/^/host: /'
for name in $(ls /run/netns); do in_namespace "ip netns exec $name" | sed "s/^/$name: /"; done

external_ids() {
	for table in $2; do
		$1 --format=csv --data=bare --no-headings --columns=external_ids list $table | tr -d '"' | tr ' ' '\n' | grep ^plumbline | sed "s/^/$table: /"
	done
}
external_ids ovs-vsctl Port
external_ids ovn-nbctl 'NB_Global Address_Set Load_Balancer Load_Balancer_Health_Check Logical_Switch Logical_Switch_Port Logical_Router_Port Logical_Router_Static_Route'

cat /proc/[0-9]*/environ 2>/dev/null | tr '\0' '\n' | grep -a ^PLUMBLINE_OWNER= | sed 's/^/process: /'
find /run/plumbline /var/lib/plumbline ! -type d ! -path '*/files/*' ! -name '*.log' -printf 'file: %p %l\n' | sed -E 's/:[0-9]+ /:INODE /; s/ $//'
