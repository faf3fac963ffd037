# Addresses and paths that the host and the node agree on.
# shellcheck disable=SC2034 # the files that are sourced beside this one use them

# Every node has a network namespace of its own, so all can have the same addresses.
NODE_NAME=testbed
NODE_IP=10.200.0.1
API_HOST=127.0.0.1
POD_CIDR=10.201.0.0/24
SERVICE_CIDR=10.202.0.0/16
API_SERVICE_IP=10.202.0.1
REGISTRY_IP=$NODE_IP
ANY_IP=0.0.0.0
API_SERVICE_HOST=$API_SERVICE_IP
# Only the registries keep an IPv4 address, since containerd takes no other in an image's name.
if [[ -n ${TESTBED_IPV6:-} ]]; then
  NODE_IP=fd00:200::1
  POD_CIDR=fd00:201::/64
  SERVICE_CIDR=fd00:202::/112
  API_SERVICE_IP=fd00:202::1
  ANY_IP=::
  API_SERVICE_HOST=[$API_SERVICE_IP]
fi
REGISTRY_PORT=5000
REGISTRY=$REGISTRY_IP:$REGISTRY_PORT # plain HTTP; one name for tests, containerd and pods
PRIVATE_REGISTRY_PORT=5001
PRIVATE_REGISTRY=$REGISTRY_IP:$PRIVATE_REGISTRY_PORT # the same images, behind a password
BUILD_REGISTRY_PORT=5002
BUILD_REGISTRY=$REGISTRY_IP:$BUILD_REGISTRY_PORT # images of its own, behind a password
INDEX_PORT=5003 # a test serves packages of Python and Node.js here

PATH=$PATH:/usr/sbin:/sbin

# use_dir DIR
use_dir() {
  DIR=$1
  DAEMONS=$DIR/daemons # process records and logs
  STATE=$DIR/state     # all that 'down' throws away
  PKI=$STATE/pki
  export KUBECONFIG=$STATE/kubeconfig KUBECACHEDIR=$STATE/kube-cache
}

# kubectl for readiness checks, which must not hang.
kubectl_check() { "$TOOLS/kubectl/bin/kubectl" --kubeconfig "$KUBECONFIG" --request-timeout 5s "$@"; }

# launch NAME COMMAND...: a daemon of this cluster, with a bare environment.
# Most daemons are written in Go, and GOGC trades some of their memory for processor time.
launch() { spawn "$DAEMONS/$1" env -i PATH="$PATH" HOME="$STATE" GOGC=300 "${@:2}"; }
