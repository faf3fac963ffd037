# ./dev bench: one benchmark, on a release build.

# Commits are durable. The caches are those of a small server.
BENCH_POSTGRES=(-c shared_buffers=1GB -c max_wal_size=4GB)

prepare_bench() {
  run_cargo bench --locked --package berth --bench system --no-run
  stop_test_services # a Postgres that was kept commits without fsync
  ulimit -n "$(ulimit -H -n)"
}

bench_with_node() {
  prepare_for_tests
  need_test_node
  prepare_bench
  start_test_postgres "${BENCH_POSTGRES[@]}"
  start_test_cluster
  if [[ $1 == gateway ]]; then
    need_tools nginx
    BERTH_TEST_NGINX_IMAGE=$(testbed publish "$TEST/cluster" nginx "$TOOLS/nginx")
    export BERTH_TEST_NGINX_IMAGE BERTH_TEST_NGINX=$TOOLS/nginx/sbin/nginx
  fi
  if [[ $1 == deploy ]]; then
    need_applications
    publish_languages_image
    BERTH_TEST_PYTHON_IMAGE=$(testbed publish-python "$TEST/cluster" "$TOOLS/applications")
    export BERTH_TEST_PYTHON_IMAGE
  fi
  run_cargo_in_cluster bench --package berth --bench system -- "$1"
}

bench_without_pods() {
  prepare_for_tests
  need_cluster_clients
  prepare_bench
  start_test_postgres "${BENCH_POSTGRES[@]}"
  if [[ $1 == fleet ]]; then # an API server slows down as it fills, so the baseline gets its own
    testbed up --api-only "$TEST/second"
    BERTH_TEST_SECOND_KUBECONFIG=$(use_testbed "$TEST/second" && echo "$KUBECONFIG")
    export BERTH_TEST_SECOND_KUBECONFIG
  fi
  testbed up --api-only "$TEST/nodeless"
  use_testbed "$TEST/nodeless"
  export BERTH_TEST_KUBECONFIG=$KUBECONFIG BERTH_TEST_IMAGE=registry.example/sample:1
  run_contained run_cargo bench --locked --package berth --bench system -- "$1"
}

# bench_packing PODS_FILE [NODES_FILE]
bench_packing() {
  local file files=()
  for file; do files+=("$(absolute "$file")"); done
  need_rust
  run_cargo bench --locked --package berth-admission --bench packing -- "${files[@]}"
}

cmd_bench() {
  (($# == 1)) || [[ ${1:-} == packing || ${1:-} == routing ]] || usage_error "bench takes the name of a benchmark"
  case $1 in
    pass) need_rust && run_cargo bench --locked --package berth-admission --bench pass ;;
    packing) bench_packing "${@:2}" ;;
    routing)
      [[ $# == 2 && -r $2 ]] || usage_error "routing takes the file of a trace"
      BERTH_BENCH_TRACE=$(absolute "$2") bench_with_node routing
      ;;
    simulation) need_rust && run_cargo bench --locked --package berth-simulation --bench simulation ;;
    admission | create | fleet | read | topology | upload | users) bench_without_pods "$1" ;;
    deploy | faults | gateway | logs | moves | neighbours | start | wake) bench_with_node "$1" ;;
    *) die "there is no benchmark '$1'; docs/performance.md lists them" ;;
  esac
}
