# Sourced by the scripts that make Debian roots, from the mirror that apt uses here.
PATH=$PATH:/usr/sbin:/sbin
cache=/var/cache/plumbline-lab
export DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8

die() { echo "${0##*/}: $*" >&2; exit 1; }

# bootstrap SUITE ROOT makes a minimal root, whose apt works as this machine's does and starts no service.
bootstrap() (
    command -v debootstrap >/dev/null || apt-get install -qq --no-install-recommends --no-remove debootstrap
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
    [ -n "$mirror" ] || die "apt knows no Debian mirror: run apt-get update"
    case $mirror in mirror+file:*) mirror=$(awk '!/^#/ && NF {print $1; exit}' "${mirror#mirror+file:}") ;; esac
    eval "$(apt-config shell proxy Acquire::http::Proxy)"
    [ -z "${proxy:-}" ] || export http_proxy=$proxy

    rm -rf --one-file-system "$2"
    mkdir -p "$2"
    apart debootstrap --variant=minbase "$1" "$2" "$mirror" </dev/null &>"$2.log" || die "$(tail -n 20 "$2.log")"
    rm "$2.log"
    apt-config dump | sed -n '/^Acquire::\(http\|Check\)/p' > "$2/etc/apt/apt.conf.d/host"
    printf '#!/bin/sh\nexit 101\n' > "$2/usr/sbin/policy-rc.d"
    chmod 755 "$2/usr/sbin/policy-rc.d"
)

# apart COMMAND... runs in namespaces of its own, so that no mount or process outlasts it. It shares the network.
apart() { unshare --mount --uts --ipc --pid --fork --kill-child "$@"; }
