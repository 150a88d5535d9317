# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=sh
# Serves the current folder on the socket web.sock, until the script that read this one ends.

# The arguments go before nginx's command.
serve() {
    "$@" nginx -p . -e stderr -c "$HERE/nginx.conf" &
    server=$!
    trap 'kill $server; wait' EXIT
    while [ ! -S web.sock ] && kill -0 $server; do sleep 0.1; done
}
