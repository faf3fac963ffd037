# ./dev test: runs the tests, beside a Postgres and clusters that './dev up' does not share.

TEST=$DEV_DIR/test
# Autovacuum would visit every test's database each minute, long after the test has ended.
TEST_POSTGRES=(-c fsync=off -c autovacuum=off -c max_connections=500)

stop_test_services() {
  local crashable
  for crashable in "$TEST"/crashable-*; do discard_postgres "$crashable" && rm -rf "$crashable"; done
  discard_postgres "$TEST/postgres"
  stop_testbed "$TEST/second"
  stop_testbed "$TEST/nodeless"
  stop_testbed "$TEST/cluster"
  rm -rf "$TEST"/{cluster,second}/{registry,build-registry}
}

# end_group ID: gives the group's processes three seconds to leave.
end_group() {
  local deadline=$((SECONDS + 3))
  kill -TERM -- "-$1" 2>/dev/null || return 0
  while kill -0 -- "-$1" 2>/dev/null && ((SECONDS < deadline)); do sleep 0.1; done
  kill -KILL -- "-$1" 2>/dev/null || true
}

# Runs a command in a process group that ends with this script, so that neither an
# interruption nor a failed test leaves a server behind.
run_contained() {
  set -m
  "$@" </dev/null &
  set +m
  at_exit end_group $!
  wait $!
}

prepare_for_tests() {
  need_rust
  lock "$TEST/lock"
  export BERTH_DEV_DIR=$DEV_DIR BERTH_TEST_TOOLS=$TOOLS
  unset BERTH_URL BERTH_TOKEN BERTH_SAMPLE_IMAGE # no test may find the Berth of './dev up'
}

need_cluster_clients() {
  link_clients "$TEST/bin"
  PATH=$TEST/bin:$PATH
}

need_test_node() {
  local reason
  reason=$(why_no_node)
  [[ -z $reason ]] || die "these tests run real pods, and a node cannot start here: $reason." \
    "'./dev test --quick' runs the tests that need no node"
  need_cluster_clients
}

# start_test_postgres [POSTGRES_OPTION...]
start_test_postgres() {
  if [[ ${BERTH_TEST_KEEP:-} == 1 ]]; then
    at_exit say "keeping the tests' Postgres and clusters; './dev down' stops them"
  else
    at_exit stop_test_services
  fi
  is_running "$TEST/postgres/postgres" || discard_postgres "$TEST/postgres"
  start_postgres "$TEST/postgres" "$@"
  BERTH_TEST_DATABASE_URL=$(postgres_url "$TEST/postgres" postgres)
  export BERTH_TEST_DATABASE_URL
}

start_test_cluster() {
  testbed up "$TEST/cluster"
  use_testbed "$TEST/cluster"
  export BERTH_TEST_KUBECONFIG=$KUBECONFIG BERTH_TEST_CLUSTER_DIR=$TEST/cluster
  export BERTH_TEST_REGISTRY=$TESTBED_REGISTRY BERTH_TEST_IMAGE=$TESTBED_SAMPLE_IMAGE
  export BERTH_TEST_PRIVATE_REGISTRY=$TESTBED_PRIVATE_REGISTRY BERTH_TEST_BUILD_REGISTRY=$TESTBED_BUILD_REGISTRY
}

# The other clusters start inside the first one's network, because the tests run there.
testbed_inside() { testbed exec "$TEST/cluster" "$BASH" "$ROOT/tests/testbed/testbed" "$@"; }

# The tests cannot reach its pods' addresses, as with a cluster in another network.
start_second_cluster() {
  testbed_inside up --no-enforcer "$TEST/second"
  BERTH_TEST_SECOND_KUBECONFIG=$(use_testbed "$TEST/second" && echo "$KUBECONFIG")
  export BERTH_TEST_SECOND_KUBECONFIG
}

start_nodeless_cluster() {
  testbed_inside up --control-plane-only "$TEST/nodeless"
  BERTH_TEST_NODELESS_KUBECONFIG=$(use_testbed "$TEST/nodeless" && echo "$KUBECONFIG")
  export BERTH_TEST_NODELESS_KUBECONFIG
}

# publish_berth_image CLUSTER_DIR: an image of the binary that was just built. Its name is the same in each cluster.
publish_berth_image() {
  BERTH_TEST_BERTH_IMAGE=$(testbed publish "$1" berth "$(target_dir)/debug/berth")
  export BERTH_TEST_BERTH_IMAGE
}

publish_chart_images() {
  publish_berth_image "$TEST/cluster"
  BERTH_TEST_POSTGRES_IMAGE=$(testbed publish "$TEST/cluster" postgres "$TOOLS/postgres")
  export BERTH_TEST_POSTGRES_IMAGE
}

# The cluster's network reaches no package registry, so compile before this.
run_cargo_in_cluster() {
  run_contained testbed exec "$TEST/cluster" env --chdir "$ROOT" cargo "$1" --locked --offline "${@:2}"
}

# is_selected PATTERN: whether a test in SELECTED has a name that starts with that regular expression.
is_selected() { grep -Eq "^($1)" <<<"$SELECTED"; }

# Installs and starts what the end-to-end tests in SELECTED use, and nothing else.
prepare_selected_tests() {
  need_test_node
  if is_selected clients::vendor; then
    need_environment vendor-clients "$ROOT/tests/clients/requirements.txt"
    export BERTH_TEST_PYTHON=$TOOLS/vendor-clients/bin/python
  fi
  if is_selected clients::generated; then
    need_clients
    export BERTH_TEST_SCHEMATHESIS=$GENERATORS/bin/schemathesis
  fi
  if is_selected 'clients::(console|sessions)'; then
    need_node
    need_chromium
  fi
  if is_selected 'faults::.*pgbouncer'; then need_pgbouncer; fi
  if is_selected 'observability::object_store|operations::doctor'; then
    need_tools minio
    export BERTH_TEST_MINIO=$TOOLS/minio/bin/minio
  fi
  if is_selected operations::postgres; then need_tools oldest-postgres unsupported-postgres; fi
  if is_selected operations::alerts; then need_tools prometheus; fi
  start_test_cluster
  if is_selected operations::chart::an_operator; then publish_chart_images; fi
  if is_selected 'clusters::(placement|registration)|nodes::growth::an_autoscaler|operations::(alerts|doctor)'; then start_nodeless_cluster; fi
  if is_selected 'clusters::(placement|isolation::each_cluster)'; then start_second_cluster; fi
  if is_selected clusters::isolation::each_cluster; then
    publish_berth_image "$TEST/second"
    publish_berth_image "$TEST/cluster"
  fi
}

# run_quick_tests [TEST_ARGUMENT...]: the unit tests, the simulation and tests/quick.
run_quick_tests() {
  RUST_TEST_THREADS=${RUST_TEST_THREADS:-4} run_contained run_cargo test --locked --workspace --tests --no-fail-fast -- "$@"
}

# run_all_tests [TEST_ARGUMENT...]
run_all_tests() {
  local status=0
  run_cargo test --locked --workspace --tests --no-run
  run_cargo test --locked --workspace --test e2e --no-run
  SELECTED=$(run_cargo test --locked --quiet --workspace --test e2e -- --list "$@" | sed -n 's/: test$//p')
  start_test_postgres "${TEST_POSTGRES[@]}"
  run_quick_tests "$@" || status=$?
  if [[ -n $SELECTED ]]; then
    prepare_selected_tests
    # These tests mostly wait for pods, so it takes more of them than there are cores to keep the cores busy.
    # More than four only starve each other.
    export RUST_TEST_THREADS=${RUST_TEST_THREADS:-4}
    run_cargo_in_cluster test --workspace --test e2e -- "$@" > >(tee "$TEST/e2e.log") || status=$?
    # The servers' logs follow each failure, and would push its cause out of sight.
    grep -A 4 ' panicked at ' "$TEST/e2e.log" | cut -c 1-500 || true
  fi
  return "$status"
}

cmd_test() {
  prepare_for_tests
  case ${1:-} in
    --quick)
      start_test_postgres "${TEST_POSTGRES[@]}"
      run_quick_tests "${@:2}"
      ;;
    --slow) run_slow_tests "${@:2}" ;;
    *) run_all_tests "$@" ;;
  esac
}
