#!/bin/bash
# The least that brings the benchmark's tunnels up: no firewall, no marks, no checks.
# bare.sh ESP_PLUGINS reads one line for each pair: NAME OUTER INNER PREFIX, twice.
set -eu
dir=/run/bare
if [ "$1" = pair ]; then
	gateway() { # NAME OUTER INNER PREFIX PEER_OUTER PEER_PREFIX START_ACTION
		mkdir $dir/$1
		ip netns add $1
		ip link add v-$1 up master wan type veth peer name external netns $1
		ip -n $1 -batch - <<-END
			link set lo up
			link set external up
			address add $2/16 dev external
			address add $3/24 dev external
		END
		cat >$dir/$1/swanctl.conf <<-END
			connections { peer {
				remote_addrs = $5
				proposals = aes256gcm16-prfsha256-ecp256
				local { auth = psk }
				remote { auth = psk }
				children { peer {
					local_ts = $4
					remote_ts = $6
					esp_proposals = aes256gcm16
					start_action = $7
				} }
			} }
			secrets { ike { secret = key } }
		END
		echo "$(<$dir/strongswan.conf)" >$dir/$1/charon.conf
		STRONGSWAN_CONF=/run/charon.conf ip netns exec $1 sh -c "mount --bind $dir/$1 /run; exec /usr/lib/ipsec/charon" >$dir/$1/log 2>&1 &
		# The socket is there a moment before charon listens on it.
		until [ -S $dir/$1/charon.vici ] &&
			STRONGSWAN_CONF=$dir/strongswan.conf swanctl --load-all --file $dir/$1/swanctl.conf --uri unix://$dir/$1/charon.vici >/dev/null 2>&1
		do sleep 0.005; done
	}
	gateway $6 $7 $8 $9 $3 $5 none
	gateway $2 $3 $4 $5 $7 $9 start
	until grep -qs 'CHILD_SA.*established' $dir/$2/charon.log; do sleep 0.005; done
	exit
fi

mkdir $dir
cat >$dir/strongswan.conf <<END
charon {
	load = random nonce openssl kdf xcbc cmac $1 socket-default vici
	filelog { log {
		path = /run/charon.log
		flush_line = yes
	} }
}
swanctl { load = random nonce }
END
ip link add wan up type bridge
xargs -P 8 -L 1 timeout --foreground 60 bash "$0" pair
