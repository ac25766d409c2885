#!/bin/bash
# Brings up two sites, breaks them, and repairs them. It runs in namespaces of
# its own, so the machine's network is never touched and nothing stays behind.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH="$PWD/bin:$PATH:/usr/sbin:/sbin"

if [ "${1:-}" != sealed ]; then
	[ "$(id -u)" = 0 ] || { echo "the demo needs root: sudo make demo" >&2; exit 1; }
	exec unshare --net --mount --pid --fork --kill-child --mount-proc bash examples/demo.sh sealed
fi
mount -t tmpfs -o mode=755 run /run
ip link set lo up
file=examples/two-sites.yaml

say() { printf '\n== %s\n' "$*"; }
show() { printf '$ %s\n' "$*"; "$@" </dev/null; }
# expect STATUS COMMAND... fails the demo unless the command exits so.
expect() {
	local want=$1 got=0
	shift
	show "$@" || got=$?
	[ "$got" = "$want" ] || { echo "the demo expected exit status $want, but got $got" >&2; exit 1; }
}
traffic() {
	show ip netns exec pc-b ping -c 2 -i 0.2 -W 5 10.1.0.10
	show ip netns exec pc-b busybox wget -qO- http://10.1.0.10:8080/
}

say "Two sites, from $file"
show plumbline reconcile -f $file --wait 60s | sed -n '1p;$p'

say "Traffic between their hosts, while we listen on the wire between the gateways"
tcpdump -i wan -n -t -l --immediate-mode ip >/run/wire 2>/run/wire.log &
listener=$!
until grep -qs listening /run/wire.log; do kill -0 $listener; sleep 0.05; done
traffic
show plumbline status

say "Break it: kill one gateway's daemon, and delete a host's route"
pid=$(ip netns pids qvpn-site-a)
show kill -9 "$pid"
while [ -e "/proc/$pid/ns/net" ]; do sleep 0.05; done
show ip -n pc-b route del default

say "The plan finds both"
expect 2 plumbline reconcile -f $file --dry-run

say "Repair"
show plumbline reconcile -f $file --wait 60s | sed -n '1p;$p'
traffic
expect 0 plumbline reconcile -f $file --dry-run

say "What crossed the wire"
kill -INT $listener
wait $listener
grep -m 3 ESP\( /run/wire
clear=$(grep -cvE 'ESP\(|isakmp|igmp|^$' /run/wire || true)
echo "$(grep -c ESP\( /run/wire) encrypted packets, $clear in clear"
[ "$clear" = 0 ]

say "Clean up"
show plumbline destroy --yes | sed -n '1p;$p'
[ -z "$(ip netns list)" ]
