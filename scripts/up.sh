# ./dev up, env and down.

PUBLIC_SAMPLE_IMAGE=nginxinc/nginx-unprivileged:stable-alpine

# Sets the caller's kubeconfig, database_url and port.
parse_up_options() {
  local option value
  while (($#)); do
    option=${1%%=*}
    case $option in
      --kubeconfig | --database-url | --port) ;;
      -h | --help) usage && exit ;;
      *) usage_error "up does not take '$option'" ;;
    esac
    if [[ $1 == *=* ]]; then
      value=${1#*=}
    else
      value=${2:-}
      (($# == 1)) || shift
    fi
    shift
    [[ -n $value && $value != --* ]] || usage_error "$option needs a value"
    case $option in
      --kubeconfig)
        [[ -f $value && -r $value ]] || die "cannot read the kubeconfig $value"
        kubeconfig=$(absolute "$value")
        [[ $kubeconfig != "$UP"/* ]] || usage_error "$value is the private cluster's: leave out --kubeconfig"
        ;;
      --database-url)
        [[ $value == postgres://* || $value == postgresql://* ]] || usage_error "--database-url takes a postgres:// URL"
        database_url=$value
        ;;
      --port)
        if [[ ! $value =~ ^[1-9][0-9]{0,4}$ ]] || ((value > 65535)); then
          usage_error "--port takes a number from 1 to 65535"
        fi
        port=$value
        ;;
    esac
  done
}

# The caller's choice, unless it is only what './dev env' left from the private cluster.
own_cluster_sample_image() {
  if [[ ${KUBECONFIG:-} == "$UP"/* && ${BERTH_SAMPLE_IMAGE:-} == */testbed/sample:* ]]; then
    echo "$PUBLIC_SAMPLE_IMAGE"
  else
    echo "${BERTH_SAMPLE_IMAGE:-$PUBLIC_SAMPLE_IMAGE}"
  fi
}

# note_cluster DESCRIPTION: the database outlives the choice of cluster, and Berth follows the database.
note_cluster() {
  local last
  last=$(read_if_exists "$UP/cluster-in-use")
  if [[ -n $last && $last != "$1" ]]; then
    say "warning: the last 'up' used $last, and this one uses $1"
    say "warning: workloads that are not stopped will start there, and are not removed from the other"
  fi
  echo "$1" >"$UP/cluster-in-use"
}

# For the private cluster, whose builder is small enough to leave room for workloads.
export_build_settings() {
  export BERTH_BUILD_REGISTRY=$TESTBED_BUILD_REGISTRY BERTH_BUILD_REGISTRY_URL=$TESTBED_BUILD_REGISTRY_URL
  export BERTH_BUILD_REGISTRY_INSECURE=true BERTH_BUILDER_IMAGE=$TESTBED_REGISTRY/testbed/builder:latest
  export BERTH_BUILD_PUSH_LOGIN=pusher:push-only-secret BERTH_BUILD_PULL_LOGIN=tester:open-sesame
  export BERTH_BUILDER_CACHE_STORAGE_CLASS=build-cache
  export BERTH_BUILDER_RESOURCES=${BERTH_BUILDER_RESOURCES:-'{"cpu": 0.1, "cpuLimit": 2, "memory": "256Mi", "memoryLimit": "4Gi"}'}
}

publish_probe_image() { testbed publish "$UP/cluster" berth "$BINARY" >"$UP/probe-image"; }

# The probe needs an image of Berth. The registry keeps every image, so a new one is made only when the probe changes.
export_probe_image() {
  once_for "$UP/probe-image.stamp" "$(fingerprint <"$ROOT/server/src/network_probe.rs")" publish_probe_image
  export BERTH_NETWORK_PROBE_IMAGE=${BERTH_NETWORK_PROBE_IMAGE:-$(<"$UP/probe-image")}
}

# A cluster of the user's own has no image of Berth, so the probe cannot show that it isolates organizations.
allow_unprobed_cluster() {
  [[ -z ${BERTH_NETWORK_PROBE_IMAGE:-}${BERTH_ALLOW_UNISOLATED_TENANTS:-} ]] || return 0
  say "setting allowUnisolatedTenants, since this cluster cannot be probed without BERTH_NETWORK_PROBE_IMAGE"
  export BERTH_ALLOW_UNISOLATED_TENANTS=true
}

cmd_up() {
  local kubeconfig='' database_url='' port='' sample_image
  parse_up_options "$@"

  # What can be refused is refused before the long build, and before anything is stopped.
  [[ -n $kubeconfig ]] || need_node_or_suggest_kind
  need_rust
  lock "$UP/lock"
  if [[ -n $port ]] && port_is_taken "$UP/serve" "$port"; then
    die "port $port is in use; choose another with --port"
  fi
  need_curl
  link_clients "$UP/bin"
  [[ -z $kubeconfig ]] || check_cluster "$kubeconfig"
  note_cluster "${kubeconfig:-the private cluster}"

  build_berth
  ln -sf "$BINARY" "$UP/bin/berth"

  if [[ -n $database_url ]]; then
    export BERTH_DATABASE_URL=$database_url
  else
    start_postgres "$UP/postgres"
    ensure_database "$UP/postgres" berth
    BERTH_DATABASE_URL=$(postgres_url "$UP/postgres" berth)
    export BERTH_DATABASE_URL
  fi

  if [[ -n $kubeconfig ]]; then
    sample_image=$(own_cluster_sample_image)
    export KUBECONFIG=$kubeconfig
    allow_unprobed_cluster
  else
    testbed up "$UP/cluster"
    use_testbed "$UP/cluster"
    sample_image=$TESTBED_SAMPLE_IMAGE
    export_build_settings
    export_probe_image
    export NO_PROXY=127.0.0.1${NO_PROXY:+,$NO_PROXY}
  fi
  export BERTH_KUBECONFIG=$KUBECONFIG

  # These are for clients. Passed on, they would look like changed settings to the next 'up'.
  unset BERTH_URL BERTH_TOKEN BERTH_SAMPLE_IMAGE
  start_berth "$port"
  ensure_admin_key
  add_tiny_bundle
  [[ -n $kubeconfig ]] || offer_volumes
  save_exports "$sample_image"

  # An earlier 'up' may have started what this one does without. (The URL may be our own.)
  [[ -z $kubeconfig ]] || stop_testbed "$UP/cluster"
  [[ -z $database_url || $database_url == *"$(read_if_exists "$UP/postgres/sockets")"* ]] || stop_postgres "$UP/postgres"
  say "Berth is ready at $ORIGIN. Next: eval \"\$(./dev env)\""
}

# save_exports SAMPLE_IMAGE
save_exports() {
  {
    print_export BERTH_URL "$ORIGIN"
    print_export BERTH_TOKEN "$(<"$UP/admin-key")"
    print_export BERTH_SAMPLE_IMAGE "$1"
    print_export KUBECONFIG "$KUBECONFIG"
    echo "export PATH=$(quote "$UP/bin"):\"\$PATH\""
  } | write_private "$UP/exports"
}

cmd_env() {
  if [[ ! -e $UP/exports ]] || ! is_running "$UP/serve"; then die "Berth is not up; run './dev up'"; fi
  cat "$UP/exports"
}

cmd_down() {
  lock "$UP/lock"
  stop_berth
  stop_testbed "$UP/cluster"
  stop_postgres "$UP/postgres"
  # Also what was kept, or what a killed command left; but nothing that is in use.
  if try_lock "$TEST/lock"; then stop_test_services; else say "leaving the running './dev test' alone"; fi
  if try_lock "$SCRATCH/lock"; then discard_postgres "$SCRATCH/postgres"; fi
  say "stopped"
}
