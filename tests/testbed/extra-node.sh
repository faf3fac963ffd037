# Further real nodes for a cluster that has one. Each has its own containerd and kubelet, in namespaces of
# its own, and a link to the first node's network.

# use_extra_node NUMBER
use_extra_node() {
  API_HOST=$NODE_IP
  NODE_NAME=extra-$1
  NODE_IP=10.200.$1.2
  POD_CIDR=10.201.$1.0/24
}

has_own_network() { [[ $(readlink "/proc/$1/ns/net") != "$(readlink /proc/self/ns/net)" ]]; }

stop_extra_node() {
  local init
  if is_running "$1/daemons/node" && init=$(pgrep -P "$(pid_of "$1/daemons/node")"); then
    kill -KILL "$init" 2>/dev/null || true
    ends_within 60 "$1/daemons/node" || true
  fi
  remove_cgroups "$2"
  rm -rf "$1"
}

# It runs in the cluster's network, and its node dies without a word when it is told to end.
cmd_extra_node() {
  [[ $# == 2 && $2 =~ ^[1-9]$ ]] || usage_error "extra-node takes a directory and a digit"
  select_cluster "$1"
  need_up
  local home=$STATE/extra-$2 cgroup=$NAME-$2 server
  server=$(kubectl_check config view --output 'jsonpath={.clusters[0].cluster.server}')
  use_extra_node "$2"
  at_exit stop_extra_node "$home" "$cgroup"
  mkdir -p "$home/daemons" "$home/state/pki"
  cp "$PKI"/ca.{crt,key} "$home/state/pki"
  create_cgroups "$cgroup" 1G
  spawn "$home/daemons/node" env -i PATH="$PATH" BERTH_DEV_DIR="$DEV_DIR" \
    unshare --net --mount --uts --ipc --pid --mount-proc --kill-child \
    "$BASH" "$ROOT/tests/testbed/init" "$home" "$cgroup" "${server##*:}" "$2"
  await "$home/daemons/node" has_own_network "$(pid_of "$home/daemons/node")"
  ip -batch - <<BATCH
link add $NODE_NAME type veth peer name node0 netns $(pid_of "$home/daemons/node")
link set $NODE_NAME up
route add $NODE_IP dev $NODE_NAME src $API_HOST
route add $POD_CIDR via $NODE_IP src $API_HOST
BATCH
  await "$home/daemons/node" kubectl_check get node "$NODE_NAME"
  echo "started $NODE_NAME"
  while is_running "$home/daemons/node"; do sleep 1; done
}

# Runs in the node's own namespaces, once the link is there.
join_network() {
  until ip link show node0 >/dev/null 2>&1; do sleep 0.1; done
  ip -batch - <<BATCH
link set lo up
address add $NODE_IP/32 dev node0
link set node0 up
route add $API_HOST dev node0
route add default via $API_HOST
BATCH
  echo 1 >/proc/sys/net/ipv4/ip_forward
}
