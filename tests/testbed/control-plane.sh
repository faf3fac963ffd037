# etcd, the API server, the controller manager and the scheduler, with their certificates.

run_openssl() {
  OPENSSL_CONF=/dev/null "$TOOLS/control-plane/bin/openssl" "$@" 2>"$DAEMONS/openssl.log" ||
    fail_with_log "$DAEMONS/openssl" "failed"
}

# new_certificate NAME SUBJECT OPENSSL_OPTION...
new_certificate() {
  run_openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 \
    -keyout "$PKI/$1.key" -out "$PKI/$1.crt" -subj "$2" "${@:3}"
}

# issue NAME SUBJECT [MORE_NAMES]: a client and server certificate from the cluster's CA.
issue() {
  new_certificate "$1" "$2" -CA "$PKI/ca.crt" -CAkey "$PKI/ca.key" \
    -addext basicConstraints=critical,CA:FALSE -addext extendedKeyUsage=serverAuth,clientAuth \
    -addext "subjectAltName=DNS:localhost,IP:127.0.0.1${3:+,$3}"
}

embed() { base64 <"$PKI/$1" | tr -d '\n'; }

# identity NAME SUBJECT [MORE_NAMES]: a certificate and a self-contained kubeconfig.
identity() {
  issue "$@"
  write_private "$PKI/$1.conf" <<YAML
apiVersion: v1
kind: Config
current-context: $NAME
contexts: [{name: $NAME, context: {cluster: $NAME, user: $NAME-$1}}]
clusters:
- name: $NAME
  cluster:
    server: https://${API_HOST:?}:$API_PORT
    certificate-authority-data: $(embed ca.crt)
users:
- name: $NAME-$1
  user:
    client-certificate-data: $(embed "$1.crt")
    client-key-data: $(embed "$1.key")
YAML
}

create_pki() {
  mkdir -m 700 "$PKI"
  new_certificate ca "/CN=$NAME" \
    -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign,digitalSignature
  run_openssl ecparam -name prime256v1 -genkey -noout -out "$PKI/tokens.key"
  issue etcd /CN=etcd
  # The API server shows this to the servers of aggregated APIs, such as metrics-server.
  new_certificate front-proxy /CN=front-proxy -addext extendedKeyUsage=clientAuth
  issue apiserver /CN=kube-apiserver "IP:$NODE_IP,IP:$API_SERVICE_IP,DNS:kubernetes.default.svc"
  identity admin /O=system:masters/CN=admin
  identity controller-manager /CN=system:kube-controller-manager
  identity scheduler /CN=system:kube-scheduler
  write_private "$KUBECONFIG" <"$PKI/admin.conf"
}

# start_api_server PORT API_SERVER_OPTION...
start_api_server() {
  local bin=$TOOLS/control-plane/bin etcd_port etcd peer experimental=
  API_PORT=$1
  shift
  etcd_port=$(free_port)
  etcd=https://127.0.0.1:$etcd_port
  peer=http://127.0.0.1:$(free_port)
  create_pki

  [[ $HOSTTYPE != aarch64 ]] || experimental=arm64 # etcd 3.4 wants to be told
  launch etcd env ETCD_UNSUPPORTED_ARCH="$experimental" "$bin/etcd" --data-dir "$STATE/etcd" \
    --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer" \
    --cert-file "$PKI/etcd.crt" --key-file "$PKI/etcd.key" --trusted-ca-file "$PKI/ca.crt" --client-cert-auth
  await "$DAEMONS/etcd" port_is_busy "$etcd_port"

  launch apiserver "$bin/kube-apiserver" --secure-port "$API_PORT" \
    --etcd-servers "$etcd" --etcd-cafile "$PKI/ca.crt" \
    --etcd-certfile "$PKI/apiserver.crt" --etcd-keyfile "$PKI/apiserver.key" \
    --tls-cert-file "$PKI/apiserver.crt" --tls-private-key-file "$PKI/apiserver.key" \
    --client-ca-file "$PKI/ca.crt" --authorization-mode Node,RBAC --enable-admission-plugins NodeRestriction \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file "$PKI/tokens.key" --service-account-signing-key-file "$PKI/tokens.key" \
    --kubelet-client-certificate "$PKI/admin.crt" --kubelet-client-key "$PKI/admin.key" \
    --kubelet-certificate-authority "$PKI/ca.crt" --kubelet-preferred-address-types InternalIP \
    --proxy-client-cert-file "$PKI/front-proxy.crt" --proxy-client-key-file "$PKI/front-proxy.key" \
    --requestheader-client-ca-file "$PKI/front-proxy.crt" --requestheader-allowed-names front-proxy \
    --requestheader-username-headers X-Remote-User --requestheader-group-headers X-Remote-Group \
    --service-cluster-ip-range "$SERVICE_CIDR" --allow-privileged --enable-priority-and-fairness=false "$@"
  await "$DAEMONS/apiserver" kubectl_check get --raw /readyz
}

start_controllers() {
  local bin=$TOOLS/control-plane/bin
  launch controller-manager "$bin/kube-controller-manager" --kubeconfig "$PKI/controller-manager.conf" \
    --secure-port 0 --leader-elect=false --use-service-account-credentials \
    --service-account-private-key-file "$PKI/tokens.key" --root-ca-file "$PKI/ca.crt" \
    --kube-api-qps 200 --kube-api-burst 400 --flex-volume-plugin-dir "$STATE/flexvolume"
  launch scheduler "$bin/kube-scheduler" --kubeconfig "$PKI/scheduler.conf" --secure-port 0 --leader-elect=false
}

# Pods are refused until the controllers have made their namespace's service account.
await_controllers() {
  await "$DAEMONS/controller-manager" kubectl_check get serviceaccount/default configmap/kube-root-ca.crt
  await "$DAEMONS/scheduler" true
}
