# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=dash
# Runs each script that the host names on the second serial port, and answers with its status.

export HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive
exec 3<>/dev/ttyS1
stty raw -echo <&3
echo ready >&3
while read -r name <&3; do
    sh -e "/run/job/$name.sh" >"/run/job/$name.out" 2>"/run/job/$name.err" 3>&-
    echo $? >&3
done
