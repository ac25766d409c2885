# Runs its arguments as root under Debian's stock kernel in QEMU, and exits with their status.
#   CACHE       where packaging/install-deps unpacked the kernel and busybox
#   WORK        an empty directory
#   SYSTEMD=1   boots systemd as process 1, with none of this machine's services enabled
#   APPARMOR=1  enforces Debian's profiles for charon and swanctl
set -euo pipefail
kernel=$CACHE/kernel
version=$(ls "$kernel/lib/modules")

mkdir -p "$WORK"/initrd/{bin,modules,lower,upper,root}
cp "$(find "$CACHE/busybox" -type f -path '*/bin/busybox')" "$WORK/initrd/bin/"
n=10
for module in $(modprobe -d "$kernel" -S "$version" --show-depends -a virtio_pci 9pnet_virtio 9p overlay |
    awk '/^insmod/ && !seen[$2]++ {print $2}'); do
    cp "$module" "$WORK/initrd/modules/$((n++))-${module##*/}"
done

# The guest sees this machine's files, and keeps whatever it writes in its own memory.
cat > "$WORK/initrd/init" <<END
#!/bin/busybox sh
for m in /modules/*; do /bin/busybox insmod \$m; done
/bin/busybox mount -t 9p -o trans=virtio,version=9p2000.L,ro,cache=loose,msize=512000 root /lower
/bin/busybox mount -t tmpfs upper /upper; /bin/busybox mkdir /upper/files /upper/scratch
/bin/busybox mount -t overlay -o lowerdir=/lower,upperdir=/upper/files,workdir=/upper/scratch root /root
/bin/busybox mount -t devtmpfs dev /root/dev
exec /bin/busybox switch_root /root /bin/bash -e $WORK/boot
END
chmod +x "$WORK/initrd/init"
(cd "$WORK/initrd" && find . | cpio -o -H newc --quiet) > "$WORK/initrd.cpio"

cat > "$WORK/boot" <<END
export PATH=$(printf %q "$PATH")
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t tmpfs -o mode=755 run /run
# Ciphers and netfilter parts load on demand, so this kernel's modules must be where modprobe looks.
mkdir -p /lib/modules/$version; mount --bind $kernel/lib/modules/$version /lib/modules/$version
modprobe -a tun veth bridge xfrm_user esp4 esp6 authenc echainiv seqiv gcm
# The first SA loads more of them, which on a busy machine would outlast a test's IKE exchange.
ip xfrm state add dst 127.0.0.1 proto esp spi 256 aead 'rfc4106(gcm(aes))' 0x$(printf %040d 1) 128
ip xfrm state flush
if [ -n "$APPARMOR" ]; then
    mount -t securityfs securityfs /sys/kernel/security
    apparmor_parser --skip-cache /etc/apparmor.d/usr.lib.ipsec.charon /etc/apparmor.d/usr.sbin.swanctl
fi
if [ -z "$SYSTEMD" ]; then
    mount -t cgroup2 cgroup /sys/fs/cgroup; ln -s /proc/self/fd /dev/fd; ip link set lo up
    exec /bin/bash $WORK/command
fi
mount -t tmpfs -o mode=755 units /etc/systemd/system; : > /etc/fstab; echo 0123456789abcdef0123456789abcdef > /etc/machine-id
mount -t tmpfs wants /lib/systemd/system/sysinit.target.wants # one of its jobs would empty /tmp
ln -s /dev/null /etc/systemd/system/tmp.mount # and on Debian 13 this would hide it
printf '[Unit]\nFailureAction=poweroff-immediate\nWants=systemd-journald.service dbus.socket\n[Service]\nEnvironment="PATH=%s"\nExecStart=/bin/bash $WORK/command\n' "\$PATH" > /etc/systemd/system/guest.service
exec /lib/systemd/systemd --unit=guest.service
END

cat > "$WORK/command" <<END
export HOME=/root
cd $(printf %q "$PWD")
$(printf '%q ' "$@") </dev/null >/dev/ttyS1 2>&1
status=\$?
[ \$status = 0 ] || dmesg | grep 'apparmor="DENIED"' >/dev/ttyS1
echo \$status >/dev/ttyS2
stty -F /dev/ttyS1 sane; stty -F /dev/ttyS2 sane # each waits for its port's output to drain
echo o > /proc/sysrq-trigger; sleep infinity
END

# The guest counts this machine's cycles, and on a busy machine would measure their rate wrongly.
khz=$(awk '/^cpu MHz/ {printf "%d", $4 * 1000; exit}' /proc/cpuinfo)

# In QEMU's mount namespace the lab's empty /var/lib gives way to the machine's, which dpkg needs.
# norandmaps lets the emulator reuse translated library code from one process to the next, which is several times faster.
# With two CPUs, QEMU 7.2 now and then hangs a kernel that patches its own code.
unshare --mount --pid --fork --kill-child sh -ec 'umount -n --lazy /var/lib; exec "$@"' sh \
    qemu-system-x86_64 -accel tcg -cpu max -smp 1 -m 2048 -display none -no-reboot -nic none \
    -kernel "$kernel/boot/vmlinuz-$version" -initrd "$WORK/initrd.cpio" \
    -append "tsc_early_khz=$khz "'console=ttyS0 quiet panic=-1 mitigations=off norandmaps tsc=reliable init_on_alloc=0 cryptomgr.notests' \
    -virtfs local,path=/,mount_tag=root,security_model=none,readonly=on,multidevs=remap \
    -serial "file:$WORK/console" -serial stdio -serial "file:$WORK/status" </dev/null | sed -u 's/\r$//'
status=$(tr -dc 0-9 < "$WORK/status")
[ -n "$status" ] || { echo "the guest stopped early:"; tail -40 "$WORK/console"; exit 1; } >&2
exit "$status"
