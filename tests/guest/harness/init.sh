#!/bin/busybox sh
# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=dash
# The guest's first process: mounts the host's root under a tmpfs overlay and starts the job.
# If a step fails, init ends, the kernel panics and the host shows the console.
set -e
/bin/busybox --install -s /bin
export PATH=/bin

mkdir -p /dev /host /scratch /new
mount -t devtmpfs dev /dev
exec </dev/null >/dev/console 2>&1
for module in /modules/*.ko; do
    insmod "$module"
done

transport=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o "ro,cache=loose,$transport" host /host
mount -t tmpfs -o mode=755 scratch /scratch
mkdir /scratch/upper /scratch/work
mount -t overlay -o lowerdir=/host,upperdir=/scratch/upper,workdir=/scratch/work root /new

cd /new
mount -t proc proc proc
mount -t sysfs sys sys
mount -t bpf bpf sys/fs/bpf
mount -t cgroup2 cgroup sys/fs/cgroup
mount -t securityfs security sys/kernel/security
mount -t tracefs trace sys/kernel/tracing
mount -t debugfs debug sys/kernel/debug
mount -t devtmpfs dev dev
mkdir -p dev/pts dev/shm
mount -t devpts -o gid=5,mode=620,ptmxmode=666 pts dev/pts
mount -t tmpfs shm dev/shm
mount -t tmpfs -o mode=755 run run
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr

# The only place where the guest can write to the host. Uncached, so a write survives a crash.
mkdir run/job
mount -t 9p -o "$transport" job run/job

# A checkout or a cache under /run or /dev/shm has just been covered.
while read -r path; do
    if [ ! -d ".$path" ]; then
        mkdir -p ".$path"
        mount -o bind "/host$path" ".$path"
    fi
    # Tests run programs from the checkout as other users.
    while [ -n "$path" ]; do
        [ -n "$(find ".$path" -maxdepth 0 -perm -001)" ] || chmod o+x ".$path"
        path=${path%/*}
    done
done <run/job/visible

mkdir -p usr/lib/modules
rm -rf "usr/lib/modules/$(uname -r)"
ln -s "$(cat run/job/modules)" "usr/lib/modules/$(uname -r)"
ip link set lo up
hostname guest
cp /bin/busybox /job.sh run/
exec switch_root /new /run/busybox sh /run/job.sh
