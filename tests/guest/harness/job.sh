# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=dash
# Process 1 on the guest's final root: runs the host's command, and reaps orphans while it waits.

mkfifo /run/stdout /run/stderr
cat /run/stdout >>/run/job/stdout &
relay_stdout=$!
cat /run/stderr >>/run/job/stderr &
relay_stderr=$!

/bin/sh /run/job/command >/run/stdout 2>/run/stderr
status=$?

# A daemon that the command left behind would keep the pipes open for ever.
for _ in $(seq 50); do
    [ -d /proc/$relay_stdout ] || [ -d /proc/$relay_stderr ] || break
    sleep 0.1
done
echo $status >/run/job/status
/run/busybox poweroff -f
