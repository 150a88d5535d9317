#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
# What the DaemonSet's pod does. The node's /opt/keywall is at /node, and the ConfigMap at /config.
set -eu

# By rename, and into the same folders: running containers have them mounted.
put() {
    mkdir -p "${2%/*}"
    cmp -s "$1" "$2" && return
    cp -p "$1" "$2.new"
    mv "$2.new" "$2"
}

install_on_node() {
    for file in /usr/lib/keywall/* /usr/lib/keywall-runc/*; do
        put "$file" "/node/${file#/usr/}"
    done
    # The program finds the monitor from the path of its ld.so, so that stands in bin.
    put /lib64/ld-linux-x86-64.so.2 /node/bin/ld.so
    put /usr/bin/keywall-runc /node/lib/keywall-runc/keywall-runc
    for name in keywall-runc keywall-crun; do
        cat >"/$name" <<END
#!/bin/sh
exec /opt/keywall/bin/ld.so --library-path /opt/keywall/lib/keywall-runc --argv0 $name \\
    /opt/keywall/lib/keywall-runc/keywall-runc "\$@"
END
        chmod 755 "/$name"
        put "/$name" "/node/bin/$name"
    done
}

# Keywall trusts no folder that others can write, and a ConfigMap's volume is one.
copy_policies() {
    version=$(readlink /config/..data)
    rm -rf /etc/keywall/policies.d/* /etc/keywall/profiles.d
    mkdir /etc/keywall/profiles.d
    for file in "/config/$version"/*; do
        name=${file##*/}
        case $name in
        policy.*) cp "$file" "/etc/keywall/policies.d/${name#policy.}" || return ;;
        profile.*) cp "$file" "/etc/keywall/profiles.d/${name#profile.}" || return ;;
        esac
    done
    # The kubelet removes a version once it has published the next.
    [ "$version" = "$(readlink /config/..data)" ] && copied=$version
}

write_metrics() {
    if keywall metrics >/metrics/new; then
        mv /metrics/new /metrics/metrics.txt
    else
        rm -f /metrics/metrics.txt
    fi
}

# A refused reload leaves the old policies in force, and shows in the log and the metrics.
tend() {
    for _ in 1 2 3 4 5; do
        sleep 3
        if [ "$copied" != "$(readlink /config/..data)" ] && copy_policies; then
            keywall reload || [ -S /run/keywall/runtime.sock ] || copied=
        fi
    done
    write_metrics
}

case ${1:-} in
run)
    # One that a killed daemon has left would pass the startup probe.
    keywall status >/dev/null 2>&1 || rm -f /run/keywall/runtime.sock
    install_on_node
    until copy_policies; do sleep 1; done
    while true; do tend; done &
    exec keywalld --containers-only
    ;;
metrics)
    echo '.txt:text/plain; version=0.0.4' >/tmp/httpd.conf
    trap 'exit 0' TERM
    httpd -f -p "$2" -h /metrics -c /tmp/httpd.conf &
    wait $!
    ;;
*)
    echo "usage: keywall-node run | metrics [ADDRESS:]PORT" >&2
    exit 2
    ;;
esac
