#!/bin/busybox sh
# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=dash
# The arm64 guest's init. Runs each script in /steps, and writes one line for it to the console.
/bin/busybox --install -s /bin
export PATH=/bin:/usr/bin
mkdir -p /dev /proc /sys /tmp /run
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
exec </dev/null >/dev/console 2>&1
cd /tmp || exit

for step in /steps/*; do
    sh "$step" >/run/stdout 2>/run/stderr
    status=$?
    echo "verdict:${step##*/}:$status:$(base64 -w0 /run/stdout):$(base64 -w0 /run/stderr):"
done
poweroff -f
