#!/bin/busybox sh
# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=dash
# The systemd guest's first process: mounts its disk, and leaves in /run a unit for the host's commands.
set -e
/bin/busybox --install -s /bin
export PATH=/bin

mkdir -p /dev /new
mount -t devtmpfs dev /dev
exec </dev/null >/dev/console 2>&1
for module in /modules/*.ko; do
    insmod "$module"
done

mount -t ext4 /dev/vda /new
cd /new
mount -t tmpfs -o mode=755 run run
mkdir -p run/job run/systemd/system
mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000 job run/job
cp /job.sh run/
cat >run/systemd/system/job.service <<UNIT
[Unit]
After=multi-user.target
[Service]
ExecStart=/bin/sh /run/job.sh
UNIT
exec switch_root /new /sbin/init
