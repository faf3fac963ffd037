# ./dev package: the files of a release.

TEST_CRATES=(--exclude berth-fuzz --exclude berth-sample --exclude berth-simulation)

# build_from_crates CRATES_DIR VERSION: builds the binary from the packaged crates alone, which shows that they are whole.
build_from_crates() {
  local sources crate patches=() target
  target=$(target_dir)
  sources=$(mktemp -d) # outside the repository, where cargo finds no workspace
  at_exit rm -rf "$sources"
  for crate in "$1"/*.crate; do
    tar -xzf "$crate" -C "$sources"
    crate=$(basename "$crate" "-$2.crate")
    [[ $crate == berth ]] || patches+=(--config "patch.crates-io.$crate.path='$sources/$crate-$2'")
  done
  (cd "$sources/berth-$2" && cargo build --release --target-dir "$target" "${patches[@]}")
}

cmd_package() {
  (($# <= 1)) || usage_error "package takes a directory"
  local output version name
  need_rust
  need_tools helm
  output=$(absolute "${1:-$(target_dir)/dist}")
  version=$(run_cargo pkgid --package berth | sed 's/.*@//')
  name=berth-$version-$(rustc -vV | sed -n 's/^host: //p')
  mkdir -p "$output/crates" "$output/$name"
  rm -f "$output"/crates/*.crate "$(target_dir)"/package/*.crate

  # Cargo's own verification would compile the dependencies anew for each crate.
  run_cargo package --locked --workspace "${TEST_CRATES[@]}" --no-verify --allow-dirty --quiet
  cp "$(target_dir)"/package/*.crate "$output/crates/"
  build_from_crates "$output/crates" "$version"

  cp "$(target_dir)/release/berth" "$ROOT/README.md" "$ROOT/CHANGELOG.md" "$output/$name/"
  tar -czf "$output/$name.tar.gz" -C "$output" "$name"
  rm -r "${output:?}/$name"
  KUBECONFIG=/dev/null "$TOOLS/helm/bin/helm" package "$ROOT/helm/berth" --destination "$output" \
    --version "$version" --app-version "$version" >/dev/null
  (cd "$output" && shasum -a 256 "$name.tar.gz" "berth-$version.tgz" crates/*.crate >SHA256SUMS)
  say "wrote the release to $output"
}
