# The packages of Python, Node.js, Go and Java that the clients, the console's checks and the tests use.

# once_for STAMP_FILE STAMP COMMAND...: runs the command, unless it was last run for that stamp.
once_for() {
  [[ $(read_if_exists "$1") != "$2" ]] || return 0
  lock "$1.lock"
  if [[ $(read_if_exists "$1") != "$2" ]]; then
    rm -f "$1"
    "${@:3}"
    printf '%s\n' "$2" >"$1"
  fi
  unlock "$1.lock"
}

# install_environment NAME REQUIREMENTS
install_environment() {
  local prefix=$TOOLS/$1
  say "installing ${2#"$ROOT"/}"
  rm -rf "$prefix"
  # With -I, nothing on the caller's PYTHONPATH passes for installed.
  {
    "$TOOLS/python/bin/python" -I -m venv "$prefix" &&
      "$prefix/bin/python" -I -m pip install --no-input --no-compile --requirement "$2"
  } </dev/null >"$prefix.log" 2>&1 || fail_with_log "$prefix" "could not be installed"
}

# need_environment NAME REQUIREMENTS: a virtual environment. It links to its Python, so it goes stale with that too.
need_environment() {
  need_tools python
  once_for "$TOOLS/$1.installed" "$(tool_stamp python && cat "$2")" install_environment "$@"
}

install_node_packages() {
  say "installing package.json"
  (cd "$ROOT" && npm ci --ignore-scripts --no-audit --no-fund) </dev/null >"$TOOLS/npm.log" 2>&1 ||
    fail_with_log "$TOOLS/npm" "could not install them"
}

need_node() {
  need_tools nodejs
  PATH=$TOOLS/nodejs/bin:$PATH
  [[ -d $ROOT/node_modules ]] || rm -f "$TOOLS/npm.installed"
  once_for "$TOOLS/npm.installed" "$(fingerprint <"$ROOT/package-lock.json")" install_node_packages
}

# run_node PROGRAM ARGUMENT...: one of package.json's, with its telemetry off.
run_node() (
  cd "$ROOT" &&
    REDOCLY_TELEMETRY=off REDOCLY_SUPPRESS_UPDATE_NOTICE=true exec "node_modules/.bin/$1" "${@:2}"
)

need_go() {
  need_tools go
  PATH=$TOOLS/go/bin:$PATH
  unset GOROOT
  export CGO_ENABLED=0 GOTOOLCHAIN=local GOFLAGS=-modcacherw GOCACHE=$TOOLS/go-cache GOPATH=$TOOLS/go-path
}

# A JDK that is already installed knows the machine's certificates, which one from conda-forge may not.
need_java() {
  if have mvn && have javac && javac --release 17 --version >/dev/null 2>&1; then return; fi
  need_tools java
  PATH=$TOOLS/java/lib/jvm/bin:$TOOLS/java/bin:$PATH
  export JAVA_HOME=$TOOLS/java/lib/jvm
}

MAVEN_DEPENDENCY_PLUGIN=org.apache.maven.plugins:maven-dependency-plugin:3.8.1

# run_jar GROUP:ARTIFACT:VERSION[:jar:CLASSIFIER] ARGUMENT...: a program from Maven Central.
run_jar() {
  local folder=$TOOLS/jars/${1//:/-}
  mkdir -p "$TOOLS/jars"
  once_for "$folder.installed" "$1" install_jar "$1" "$folder"
  java -XX:TieredStopAtLevel=1 -jar "$folder"/*.jar "${@:2}"
}

# install_jar COORDINATES FOLDER
install_jar() {
  mvn --batch-mode "$MAVEN_DEPENDENCY_PLUGIN:copy" -Dartifact="$1" -DoutputDirectory="$2" \
    </dev/null >"$2.log" 2>&1 || fail_with_log "$2" "could not be installed"
}

need_chromium() {
  have chromium && return
  say "installing chromium with apt"
  export DEBIAN_FRONTEND=noninteractive
  {
    apt-get update || true
    apt-get --yes -o DPkg::Lock::Timeout=120 install --no-install-recommends --no-remove chromium fonts-dejavu-core
  } </dev/null >"$TOOLS/chromium.log" 2>&1 || fail_with_log "$TOOLS/chromium" "could not be installed; put one on PATH"
}
