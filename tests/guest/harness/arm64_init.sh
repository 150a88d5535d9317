#!/bin/busybox sh
# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=dash
# The arm64 guest's init. Runs each script in /steps, and writes one line for it to the console.
export PATH=/sbin:/bin:/usr/bin:/usr/local/bin
if [ $$ = 1 ]; then
    /bin/busybox --install -s /bin
    mkdir -p /dev /proc /sys /tmp /run
    mount -t devtmpfs dev /dev
    mount -t proc proc /proc
    mount -t sysfs sys /sys
    # That unit runs this script again.
    if [ -e /etc/systemd/system/steps.service ]; then
        touch /etc/machine-id # or a first boot's questions would wait for answers
        exec /lib/systemd/systemd --unit=steps.service --show-status=no
    fi
fi
exec </dev/null >/dev/console 2>&1
cd /tmp || exit

for step in /steps/*; do
    sh "$step" >/run/stdout 2>/run/stderr
    status=$?
    echo "verdict:${step##*/}:$status:$(base64 -w0 /run/stdout):$(base64 -w0 /run/stderr):"
done
poweroff -f
