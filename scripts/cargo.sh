# Building the workspace.

need_rust() {
  have cargo || die "Rust is needed: install it from https://rustup.rs"
  have "${CC:-cc}" || have cc ||
    die "a C compiler is needed: 'apt-get install build-essential', or on macOS 'xcode-select --install'"
  # Cargo runs in ROOT, but the caller meant a path from where they are.
  [[ -z ${CARGO_TARGET_DIR:-} ]] || CARGO_TARGET_DIR=$(absolute "$CARGO_TARGET_DIR")
  # Or sqlx would check queries against that database instead of store/.sqlx.
  unset DATABASE_URL BERTH_SQLX_DATABASE_URL
}

run_cargo() { (cd "$ROOT" && exec cargo "$@"); }

target_dir() {
  if [[ -n ${CARGO_TARGET_DIR:-} ]]; then
    echo "$CARGO_TARGET_DIR"
  else # Cargo's configuration files may move it too.
    run_cargo metadata --locked --no-deps --format-version 1 |
      sed -n 's/.*"target_directory":"\([^"]*\)".*/\1/p'
  fi
}

# Sets BINARY.
build_berth() {
  run_cargo build --locked --workspace
  BINARY=$(target_dir)/debug/berth
  [[ -x $BINARY ]] || die "the build left no $BINARY"
}
