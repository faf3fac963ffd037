# ./dev bench: one benchmark, on a release build.

bench_system() {
  prepare_for_node
  run_cargo bench --locked --package berth --bench system --no-run
  stop_test_services # a Postgres that was kept commits without fsync
  start_test_services
  run_cargo_in_cluster bench --package berth --bench system -- "$1"
}

cmd_bench() {
  (($# == 1)) || misuse "bench takes the name of a benchmark"
  case $1 in
    pass) need_rust && run_cargo bench --locked --package berth-admission --bench pass ;;
    upload | wake) bench_system "$1" ;;
    *) die "there is no benchmark '$1'; there are: pass, upload, wake" ;;
  esac
}
