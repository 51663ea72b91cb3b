#!/bin/sh
# PID 1 of a guest. The kernel sets $node and $port from its command line.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:/applets

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t devtmpfs devtmpfs /dev
ln -s nvme0n1 /dev/root
mkdir -p /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
mount -t tmpfs tmpfs /run
mount --make-rshared /
modprobe -a virtio_pci virtio_blk virtio_net overlay veth

hostname "$node"
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
ip route add default via 10.0.2.2

# Runs each line that the host sends, and answers with its output and exit code.
(
  stty -echo
  while read -r line; do
    sh -c "$line" < /dev/null 2>&1
    printf '\nexit code %s\n' $?
  done
) <> /dev/ttyS2 >&0 &

containerd > /var/log/containerd.log 2>&1 &
until ctr version > /dev/null 2>&1; do sleep 1; done
# The root disk keeps its state over a power cut, as a real node's does.
if [ -e /image.tar ]; then
  ctr --namespace k8s.io images import /image.tar && sync && rm /image.tar && sync
fi

echo "Starting the kubelet"
while true; do
  kubelet --config /etc/kubelet.json --kubeconfig /etc/kubeconfig --node-ip 10.0.2.15 --housekeeping-interval 1m \
    --port "$port" --cloud-provider external >> /var/log/kubelet.log 2>&1
  sleep 2
done
