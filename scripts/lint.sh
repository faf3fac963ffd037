# ./dev lint: runs every check, then names those that failed.

# Libraries are known by their name, programs by their first line.
shell_files() {
  local file
  find . \( -name .git -o -name .dev -o -name target -o -name node_modules -o -path ".${DEV_DIR#"$ROOT"}" \) -prune \
    -o -type f \( -name '*.sh' -o -perm -u+x \) -print |
    while IFS= read -r file; do
      if [[ $file == *.sh ]] || sed 1q "$file" | grep -Eq '^#!.*[/ ](ba)?sh$'; then printf '%s\0' "$file"; fi
    done
}

lint_shell() (cd "$ROOT" && shell_files | xargs -0 "$TOOLS/shellcheck/bin/shellcheck")

run_ruff() (cd "$ROOT" && "$TOOLS/ruff/bin/ruff" "$@" --no-cache tests/bench tests/clients tests/slow openapi/examples)

run_mypy() { MYPYPATH=$CLIENTS/python "$GENERATORS/bin/mypy" --strict --follow-imports silent --cache-dir "$TOOLS/mypy-cache" "$OPENAPI"/examples/*.py; }

lint_go() (cd "$OPENAPI/examples/go" && diff /dev/null <(gofmt -d .) && go vet)

lint_java() {
  run_jar com.google.googlejavaformat:google-java-format:1.28.0:jar:all-deps --dry-run --set-exit-if-changed "$OPENAPI"/examples/*.java &&
    javac -Xlint:all -Werror -classpath "$JAVA_CLIENT_CLASSPATH" -d "$TOOLS/java-classes" "$OPENAPI"/examples/*.java
}

lint_chart() (cd "$ROOT" && KUBECONFIG=/dev/null "$TOOLS/helm/bin/helm" lint --strict helm/berth --set postgres.enabled=true)

lint_query_data() {
  diff -rq "$ROOT/store/.sqlx" "$SCRATCH/sqlx" && return
  say "store/.sqlx is out of date; run './dev generate'"
  return 1
}

# check NAME COMMAND...: adds to the caller's list of what failed.
check() {
  say "checking $1"
  "${@:2}" || failed="${failed:+$failed, }$1"
}

cmd_lint() {
  local failed=
  need_rust
  need_tools shellcheck ruff helm
  need_clients
  check formatting run_cargo fmt --all --check
  check "shell scripts" lint_shell
  check Python run_ruff check
  check "Python formatting" run_ruff format --check
  check "Python types" run_mypy
  check "JavaScript, TypeScript and CSS" run_node biome ci --error-on-warnings
  check "their types" run_node tsc
  check Go lint_go
  check Java lint_java
  check "the OpenAPI document" run_node redocly lint --config openapi/redocly.yaml openapi/openapi.yaml
  check "the chart" lint_chart
  # One compilation serves both checks.
  start_scratch_database
  check clippy describe_queries clippy -- -D warnings
  [[ $failed == *clippy* ]] || check "query data" lint_query_data
  [[ -z $failed ]] || die "failed: $failed"
  say "all checks passed"
}
