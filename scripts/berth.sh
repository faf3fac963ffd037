# The Berth processes of './dev up'. Their state is in UP.

UP=$DEV_DIR/up

# choose_port DAEMON [FAVOURITE [FILE]]: the port it had last, while nobody else has taken it. FILE holds that port.
choose_port() {
  local port
  port=$(read_if_exists "${3:-$1.port}")
  port=${port:-${2:-$(free_port)}}
  if port_is_taken "$1" "$port" "${3:-}"; then
    say "port $port is in use; ${1##*/} gets another"
    port=$(free_port)
  fi
  echo "$port"
}

# port_is_taken DAEMON PORT [FILE]: by anything but that daemon.
port_is_taken() {
  if is_running "$1" && [[ $(read_if_exists "${3:-$1.port}") == "$2" ]]; then return 1; fi
  port_is_busy "$2"
}

# Whatever a running process would have to restart for.
settings_fingerprint() {
  local name
  {
    cat "$BINARY" "$BERTH_KUBECONFIG" ${BERTH_CONFIG:+"$BERTH_CONFIG"}
    for name in $(compgen -e | grep -E '^(BERTH_|LRS_)' | grep -Ev '^BERTH_(DEV|TEST)_' | sort); do
      echo "$name=${!name}"
    done
  } | fingerprint
}

# The key is kept for as long as the database, whose credentials are unreadable without it.
export_default_settings() {
  if [[ -z ${BERTH_ENCRYPTION_KEYS:-} ]]; then
    [[ -s $UP/encryption-key ]] || od -An -v -N32 -tx1 /dev/urandom | tr -d ' \n' | write_private "$UP/encryption-key"
    BERTH_ENCRYPTION_KEYS=$(<"$UP/encryption-key")
  fi
  export BERTH_ENCRYPTION_KEYS BERTH_ROUTES_ENABLED=${BERTH_ROUTES_ENABLED:-true}
}

# run_once COMMAND PROBLEM: runs a berth command that ends by itself.
run_once() { "$BINARY" "$1" </dev/null 2>"$UP/$1.log" || fail_with_log "$UP/$1" "$2"; }

# start_berth [PORT]: takes BERTH_DATABASE_URL and BERTH_KUBECONFIG; sets ORIGIN.
start_berth() {
  local port=${1:-} worker_port gateway_port settings daemon
  export_default_settings
  run_once migrate "could not prepare the database" >&2

  [[ -n $port ]] || port=$(choose_port "$UP/serve" 8080)
  worker_port=$(choose_port "$UP/work")
  gateway_port=$(choose_port "$UP/serve" "$((port == 8082 ? 8083 : 8082))" "$UP/gateway.port")
  ORIGIN=http://127.0.0.1:$port
  export BERTH_LISTEN=127.0.0.1:$port BERTH_WORKER_LISTEN=127.0.0.1:$worker_port
  export BERTH_GATEWAY_LISTEN=127.0.0.1:$gateway_port BERTH_WORKLOAD_DOMAIN=${BERTH_WORKLOAD_DOMAIN:-apps.localhost:$gateway_port}
  export BERTH_SHUTDOWN_TIMEOUT_SECONDS=${BERTH_SHUTDOWN_TIMEOUT_SECONDS:-5} # an open stream must not hold up 'down'
  export BERTH_DIAL_MODE=portForward # the host has no route to pods

  settings=$(settings_fingerprint)
  [[ $(read_if_exists "$UP/settings") == "$settings" ]] || stop_berth
  echo "$settings" >"$UP/settings"
  echo "$port" >"$UP/serve.port"
  echo "$worker_port" >"$UP/work.port"
  echo "$gateway_port" >"$UP/gateway.port"
  for daemon in serve work; do
    is_running "$UP/$daemon" || spawn "$UP/$daemon" "$BINARY" "$daemon"
  done
  await "$UP/serve" local_curl --fail "$ORIGIN/readyz"
  await "$UP/work" local_curl --fail "http://$BERTH_WORKER_LISTEN/readyz"
}

stop_berth() {
  rm -f "$UP/exports" # they describe these processes
  stop TERM "$UP/serve" "$UP/work"
}

# call_api PATH [CURL_OPTION...]: prints the status, and leaves the body in UP/api.log.
call_api() {
  : >"$UP/api.log"
  # The key goes through a pipe, as anyone can read a command line.
  echo "header = \"Authorization: Bearer $(<"$UP/admin-key")\"" |
    local_curl --config - --output "$UP/api.log" --write-out '%{http_code}' "${@:2}" "$ORIGIN/api/v2$1" || true
}

ensure_admin_key() {
  local status=401 key
  [[ ! -s $UP/admin-key ]] || status=$(call_api /version)
  if [[ $status == 401 ]]; then
    key=$(run_once bootstrap "could not make an admin key")
    echo "$key" | write_private "$UP/admin-key"
    status=$(call_api /version)
  fi
  [[ $status == 200 ]] || fail_with_log "$UP/serve" "answered $status to the admin key"
}

# Every default bundle takes a whole core, and a small machine has room for one such pod.
add_tiny_bundle() {
  local status
  [[ $(call_api /admin/bundles/cpu.tiny) != 200 ]] || return 0 # it may have been edited since
  status=$(call_api /admin/bundles/cpu.tiny --request PUT --header 'Content-Type: application/json' --data \
    '{"name":"CPU Tiny","description":"50m CPU | 64MB RAM","cpu_count":0.05,"memory_mb":64,"use_cases":["workload"]}')
  [[ $status == 20[01] ]] || fail_with_log "$UP/serve" "refused the bundle cpu.tiny with $status $(<"$UP/api.log")"
}

# The private cluster has no provisioner, so a few folders wait for claims. Each serves one volume.
offer_volumes() {
  local number organization
  for number in {1..8}; do
    mkdir -p "$UP/disks/$number"
    chmod 777 "$UP/disks/$number"
    cat <<YAML
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk-$number},
 spec: {accessModes: [ReadWriteOnce, ReadWriteMany], capacity: {storage: 10Gi}, hostPath: {path: "$UP/disks/$number"}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: build-cache-$number},
 spec: {accessModes: [ReadWriteOnce], capacity: {storage: 40Gi}, storageClassName: build-cache,
        hostPath: {path: /var/lib/build-cache-$number, type: DirectoryOrCreate}}}
YAML
  done | "$UP/bin/kubectl" apply --filename - >/dev/null
  call_api /account/info >/dev/null
  organization=$(sed 's/.*"orgId":"\([^"]*\)".*/\1/' "$UP/api.log")
  [[ $(call_api "/admin/organizations/$organization" --request PATCH --data '{"maxVolumeBytes": "80Gi"}') == 200 ]] ||
    fail_with_log "$UP/serve" "refused maxVolumeBytes: $(<"$UP/api.log")"
}
