# What the slow tests of a release install from: its package, its git history, its images and a package index.

INSTALLS=$DEV_DIR/installs
INDEX=$TOOLS/index
INDEX_WHEELS=(flask==3.1.2 colorama uv)
INDEX_NPM_PACKAGE=is-number@7.0.0

# Three optimized builds would take most of an hour, and would show no more.
use_quick_release_profile() {
  export CARGO_TARGET_DIR=$INSTALLS/target CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off
}

# build_berth_image REFERENCE: the stand-in for the Rust image borrows this machine's toolchain and downloaded crates.
# shellcheck disable=SC2016 # mmdebstrap expands the hook
build_berth_image() {
  local rust cargo_home=${CARGO_HOME:-$HOME/.cargo}
  rust=$(rustc --print sysroot)
  debian_root "$DEBIAN_SUITE-cc" --include gcc,libc6-dev &&
    debian_root "$DEBIAN_SUITE-libc" --variant extract --include base-files,libc6,libgcc-s1 \
      --extract-hook 'install -D -m 644 /etc/ssl/certs/ca-certificates.crt "$1/etc/ssl/certs/ca-certificates.crt"' &&
    import_image rust "$TOOLS/$DEBIAN_SUITE-cc.tar" --env "PATH=$rust/bin:/usr/bin" --env "CARGO_HOME=$cargo_home" \
      --env CARGO_NET_OFFLINE=true --env "CARGO_TARGET_DIR=$CARGO_TARGET_DIR" \
      --env CARGO_PROFILE_RELEASE_OPT_LEVEL=0 --env CARGO_PROFILE_RELEASE_LTO=off &&
    import_image base "$TOOLS/$DEBIAN_SUITE-libc.tar" &&
    run_buildah build --build-arg RUST_IMAGE=localhost/rust --build-arg BASE_IMAGE=localhost/base \
      --volume "$rust:$rust:ro" --volume "$cargo_home:$cargo_home" --volume "$CARGO_TARGET_DIR:$CARGO_TARGET_DIR" \
      --file "$ROOT/helm/images/berth.Dockerfile" --tag "$1" "$ROOT" &&
    testbed exec "$TEST/cluster" "${BUILDAH[@]}" push --tls-verify=false "$1" &&
    run_buildah rmi --all --force
}

prepare_installs() {
  export BERTH_TEST_PACKAGE=$INSTALLS/package BERTH_TEST_GIT_BINARY=$INSTALLS/git/bin/berth
  export BERTH_TEST_DOCKERFILE_IMAGE=$TESTBED_REGISTRY/testbed/berth:dockerfile-$$
  (
    use_quick_release_profile
    "$ROOT/dev" package "$BERTH_TEST_PACKAGE"
    cd / && cargo install --force --locked --git "file://$ROOT" --root "$INSTALLS/git" berth
    say "building helm/images/berth.Dockerfile"
    build_berth_image "$BERTH_TEST_DOCKERFILE_IMAGE" </dev/null >"$TOOLS/buildah.log" 2>&1 ||
      fail_with_log "$TOOLS/buildah" "could not build it"
  )
}

# Static files, laid out as pip, uv and npm expect of an index.
download_index() {
  local wheel name
  rm -rf "$INDEX"
  mkdir -p "$INDEX"
  {
    "$TOOLS/python/bin/python" -I -m pip download --dest "$INDEX" --python-version 3.13 --only-binary :all: "${INDEX_WHEELS[@]}" &&
      npm pack --pack-destination "$INDEX" "$INDEX_NPM_PACKAGE"
  } </dev/null >"$INDEX.log" 2>&1 || fail_with_log "$INDEX" "could not be downloaded"
  for wheel in "$INDEX"/*.whl; do
    name=$(basename "$wheel" | cut -d - -f 1 | tr A-Z_ a-z-)
    mkdir -p "$INDEX/simple/$name"
    mv "$wheel" "$INDEX/simple/$name/"
  done
}

# Debian with Python and Node.js, whose installers use the index that a test serves.
publish_languages_image() {
  debian_root "$DEBIAN_SUITE-languages" --include python3-pip,npm </dev/null >"$TOOLS/mmdebstrap.log" 2>&1 ||
    fail_with_log "$TOOLS/mmdebstrap" "could not make an image with Python and Node.js"
  BERTH_TEST_LANGUAGES_IMAGE=$(testbed publish "$TEST/cluster" debian "$TOOLS/$DEBIAN_SUITE-languages.tar")
  export BERTH_TEST_LANGUAGES_IMAGE
}

need_index() {
  need_tools python
  need_node
  once_for "$INDEX.downloaded" "${INDEX_WHEELS[*]} $INDEX_NPM_PACKAGE" download_index
  export BERTH_TEST_INDEX=$INDEX
}
