# The daemons that make a node: three registries, containerd, the kubelet, kube-proxy and DNS.
# They run under init, where every path is short and plain.

start_registry() {
  cat >"$STATE/registry.yml" <<YAML
version: 0.1
log: {level: warn, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: $DIR/registry}, delete: {enabled: true}}
http: {addr: "0.0.0.0:$REGISTRY_PORT", relativeurls: true}
YAML
  launch registry docker-registry serve "$STATE/registry.yml"
}

# bcrypt, the only kind of hash that a registry takes, of "open-sesame" and "push-only-secret".
write_passwords() {
  cat >"$STATE/htpasswd" <<'USERS'
tester:$2b$04$PpkxgWGw8ZGo1g9Jzcs9neVn.AzePChIVvBoC2n/cuuHh25CKdnkq
pusher:$2b$04$i9q6o5P5aLYqOT0XkePv1eODIK.WX6Wvd2FBcdK/Jzfalfks19OUy
USERS
}

# start_guarded_registry NAME PORT STORAGE
start_guarded_registry() {
  cat >"$STATE/$1.yml" <<YAML
version: 0.1
log: {level: warn, accesslog: {disabled: true}}
storage: $3
auth: {htpasswd: {realm: testbed, path: $STATE/htpasswd}}
http: {addr: "0.0.0.0:$2", relativeurls: true}
YAML
  launch "$1" docker-registry serve "$STATE/$1.yml"
}

# One is a read-only view of the open registry's storage. The other takes what Berth builds.
start_guarded_registries() {
  write_passwords
  start_guarded_registry private-registry "$PRIVATE_REGISTRY_PORT" \
    "{filesystem: {rootdirectory: $DIR/registry}, maintenance: {readonly: {enabled: true}, uploadpurging: {enabled: false}}}"
  start_guarded_registry build-registry "$BUILD_REGISTRY_PORT" \
    "{filesystem: {rootdirectory: $DIR/build-registry}, delete: {enabled: true}}"
}

start_containerd() {
  local snapshotter=overlayfs address
  # Overlays do not stack, as they would have to in a container's own file system.
  [[ $(stat --file-system --format %T "$STATE") != overlayfs ]] || snapshotter=native

  for address in "$REGISTRY" "$PRIVATE_REGISTRY" "$BUILD_REGISTRY"; do
    mkdir -p "$STATE/registries/$address"
    cat >"$STATE/registries/$address/hosts.toml" <<TOML
server = "http://$address"
[host."http://$address"] # containerd 1.6 ignores a file without a host table
TOML
  done
  mkdir -p "$STATE/cni"
  cat >"$STATE/cni/10-bridge.conflist" <<JSON
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
   "ipam": {"type": "host-local", "subnet": "$POD_CIDR", "routes": [{"dst": "$ANY_IP/0"}]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}
JSON
  cat >"$STATE/containerd.toml" <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$REGISTRY/testbed/pause:latest"
restrict_oom_score_adj = true # lowering the score needs CAP_SYS_RESOURCE
disable_apparmor = true # its profile would be loaded for the whole machine
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "$snapshotter"
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "$TOOLS/debian/usr/lib/cni"
conf_dir = "$STATE/cni"
[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "$STATE/registries"
TOML
  launch containerd containerd --config "$STATE/containerd.toml"
}

await_registries() {
  await "$DAEMONS/registry" port_is_busy "$REGISTRY_PORT"
  await "$DAEMONS/private-registry" port_is_busy "$PRIVATE_REGISTRY_PORT"
  await "$DAEMONS/build-registry" port_is_busy "$BUILD_REGISTRY_PORT"
}

# start_kubelet [KUBELET_OPTION...]
start_kubelet() {
  await "$DAEMONS/containerd" test -S /run/containerd/containerd.sock
  identity kubelet "/O=system:nodes/CN=system:node:$NODE_NAME" "IP:$NODE_IP"
  echo "nameserver 127.0.0.1" >"$STATE/resolv.conf" # nothing outside the cluster resolves
  cat >"$STATE/kubelet.yml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {x509: {clientCAFile: $PKI/ca.crt}}
tlsCertFile: $PKI/kubelet.crt
tlsPrivateKeyFile: $PKI/kubelet.key
resolvConf: $STATE/resolv.conf
clusterDNS: ["$NODE_IP"]
clusterDomain: cluster.local
cgroupDriver: cgroupfs
cgroupRoot: /$NAME
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
volumePluginDir: $STATE/flexvolume
# The disk is shared: percentages of it would evict pods and delete images.
evictionHard: {memory.available: 100Mi, nodefs.available: 200Mi}
imageGCHighThresholdPercent: 100
# A test waits for a pod to be evicted for the size of its volume.
volumeStatsAggPeriod: 10s
YAML
  launch kubelet "$TOOLS/node/bin/kubelet" --config "$STATE/kubelet.yml" \
    --kubeconfig "$PKI/kubelet.conf" --node-ip "$NODE_IP" "$@"
  await "$DAEMONS/kubelet" kubectl_check --kubeconfig "$PKI/kubelet.conf" get node "$NODE_NAME"
}

start_proxy() {
  identity proxy /CN=system:kube-proxy
  # The size of the conntrack table is machine-wide; 0 leaves it alone.
  launch proxy "$TOOLS/node/bin/kube-proxy" --kubeconfig "$PKI/proxy.conf" --proxy-mode iptables \
    --cluster-cidr "$POD_CIDR" --conntrack-max-per-core 0 --oom-score-adj 0
}

# It refuses names outside the cluster at once, and has no cache to hide a new pod behind.
start_dns() {
  cat >"$STATE/Corefile" <<COREFILE
cluster.local {
  bind $NODE_IP
  kubernetes cluster.local {
    kubeconfig $PKI/admin.conf
  }
}
COREFILE
  launch dns "$TOOLS/node/bin/coredns" -conf "$STATE/Corefile"
}

is_schedulable() {
  local ready_and_taints='jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}'
  [[ $(kubectl_check get node "$NODE_NAME" --output "$ready_and_taints") == True ]]
}

dns_is_listening() { (exec 3<>"/dev/tcp/$NODE_IP/53") 2>/dev/null; }

await_node() {
  await "$DAEMONS/dns" dns_is_listening
  await "$DAEMONS/kubelet" is_schedulable
  await "$DAEMONS/proxy" kubectl_check --server "https://$API_SERVICE_HOST" get --raw /readyz
}
