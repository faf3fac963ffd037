# The node's network has no link to the host's, but a Unix socket crosses over:
#   host's loopback -> STATE/SERVICE.sock -> node's loopback
# Both ends run in STATE and name the socket from there, as its full path may be too long.

# relay_from_node SERVICE PORT
relay_from_node() {
  (cd "$STATE" && launch "$1-socket" "$TOOLS/node/bin/socat" \
    "UNIX-LISTEN:$1.sock,fork,backlog=1024" "TCP4:127.0.0.1:$2,nodelay")
  await "$DAEMONS/$1-socket" test -S "$STATE/$1.sock"
}

# relay_to_host DAEMON SERVICE PORT
relay_to_host() {
  (cd "$STATE" && spawn "$1" env -i "$TOOLS/node/bin/socat" \
    "TCP4-LISTEN:$3,bind=127.0.0.1,fork,reuseaddr,nodelay,backlog=1024" "UNIX-CONNECT:$2.sock")
  await "$1" port_is_busy "$3"
}
