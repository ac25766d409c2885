# Gives a machine its view of Debian 13. Arguments: its host name, and that root.
mount --make-shared /run # so that a namespace named in either root has its name in both
mkdir -p /run/lab/upper /run/lab/work /run/lab/root /run/lock /run/mysqld /run/openvswitch /run/ovn /var/lib/neutron

# What Debian 13's programs write stays in memory.
root=/run/lab/root
mount -t overlay -o "lowerdir=$2,upperdir=/run/lab/upper,workdir=/run/lab/work" root $root
mount --make-unbindable $root
for path in /run /proc /sys /var/lib/neutron; do mount --bind $path $root$path; done
mount --rbind /dev $root/dev
echo "127.0.0.1 localhost $1" >$root/etc/hosts
: >$root/etc/resolv.conf
