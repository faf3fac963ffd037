# metrics-server, for the slow tests. Neither Debian nor conda-forge has it.

METRICS_SERVER=sigs.k8s.io/metrics-server/cmd/metrics-server@v0.8.1

# Without optimizations it compiles in about half the time.
install_metrics_server() {
  say "installing $METRICS_SERVER"
  GOBIN=$TOOLS/metrics-server/bin go install -gcflags 'all=-N -l -dwarf=false' -ldflags '-s -w' "$METRICS_SERVER" \
    </dev/null >"$TOOLS/metrics-server.log" 2>&1 || fail_with_log "$TOOLS/metrics-server" "could not be installed"
}

need_metrics_server() {
  need_go
  once_for "$TOOLS/metrics-server.installed" "$METRICS_SERVER" install_metrics_server
}
