# testbed/pause, testbed/busybox, testbed/sample and testbed/builder. Each is one tar file and
# two JSON documents, which tar and curl pack and push.

SAMPLE=$ROOT/tests/sample
BUSYBOX=$TOOLS/debian/usr/bin/busybox
BUILDER=$TOOLS/builder-image
OCI=application/vnd.oci.image

digest() { echo "sha256:$(sha256sum <"$1" | cut -d ' ' -f 1)"; }

# descriptor MEDIA_TYPE FILE
descriptor() { echo "{\"mediaType\": \"$OCI.$1\", \"digest\": \"$(digest "$2")\", \"size\": $(stat -c %s "$2")}"; }

# pack_image DIR ROOT_FILE_SYSTEM CONFIG_FIELDS
pack_image() {
  mkdir "$1"
  tar --create --file "$1/layer" --directory "$2" --sort name --mtime @0 --owner 0 --group 0 --numeric-owner .
  cat >"$1/config" <<JSON
{"os": "linux", "architecture": "$(dpkg --print-architecture)",
 "config": {"Env": ["PATH=${IMAGE_PATH:-/bin}"], $3},
 "history": [{"created_by": "testbed"}], "rootfs": {"type": "layers", "diff_ids": ["$(digest "$1/layer")"]}}
JSON
  gzip --fast --no-name "$1/layer"
  cat >"$1/manifest" <<JSON
{"schemaVersion": 2, "mediaType": "$OCI.manifest.v1+json",
 "config": $(descriptor config.v1+json "$1/config"),
 "layers": [$(descriptor layer.v1.tar+gzip "$1/layer.gz")]}
JSON
}

create_busybox_root() {
  local applet
  mkdir -p "$1"/{bin,etc,root,www}
  mkdir -m 1777 "$1/tmp"
  cp "$BUSYBOX" "$1/bin/"
  for applet in $("$BUSYBOX" --list); do
    [[ $applet == busybox ]] || ln -s busybox "$1/bin/$applet"
  done
  printf '%s\n' root:x:0:0::/root:/bin/sh sample:x:1000:1000::/tmp:/bin/sh >"$1/etc/passwd"
  printf '%s\n' root:x:0: sample:x:1000: >"$1/etc/group"
  echo ok >"$1/www/index.html"
}

add_sample() {
  local program
  need_rust
  # With --workspace and --examples, its dependencies have the features that the tests' build has already compiled.
  run_cargo build --locked --workspace --examples --bin berth-sample >&2
  program=$(target_dir)/debug/berth-sample
  install --strip "$program" "$1/bin/sample"
  add_libraries "$1" "$program"
}

# add_libraries ROOT_FILE_SYSTEM FILE...: the libraries of those programs, at the same paths.
add_libraries() {
  local file
  ldd "${@:2}" | sed -n 's|^\t\(.* => \)\?\(/.*\) (0x.*|\2|p' | sort -u |
    while IFS= read -r file; do install -D "$file" "$1$file"; done
}

# add_linked ROOT_FILE_SYSTEM FILE...: those programs and their libraries, at the same paths.
add_linked() {
  local file
  for file in "${@:2}"; do install -D "$file" "$1$file"; done
  add_libraries "$@"
}

# trust_registries ROOT_FILE_SYSTEM
trust_registries() {
  printf '[[registry]]\nlocation = "%s"\ninsecure = true\n' "$REGISTRY" "$PRIVATE_REGISTRY" >"$1/etc/containers/registries.conf"
}

# The image that ships, but for its trust in the test bed's registries.
pack_builder() {
  rm -rf "$BUILDER"
  mkdir "$BUILDER"
  build_builder_root "$BUILDER/root"
  trust_registries "$BUILDER/root"
  pack_image "$BUILDER/builder" "$BUILDER/root" '"Cmd": ["buildkitd", "--version"]'
  rm -rf "$BUILDER/root"
}

# Sets IMAGES to a directory that holds them all, named after their inputs.
build_images() {
  IMAGES=$DEV_DIR/images/$(cat "$SAMPLE"/src/*.rs "$SAMPLE/Cargo.toml" "$BUSYBOX" "${BASH_SOURCE[0]}" | fingerprint)
  lock "$DEV_DIR/images/lock"
  if [[ ! -d $IMAGES ]]; then
    local new=$DEV_DIR/images/new
    say "building the images"
    rm -rf "$new"
    create_busybox_root "$new/root"
    pack_image "$new/pause" "$new/root" '"Cmd": ["sleep", "2147483647"]'
    pack_image "$new/busybox" "$new/root" '"Cmd": ["httpd", "-f", "-v", "-p", "8080", "-h", "/www"]'
    add_sample "$new/root"
    # As a volume, /tmp is writable under a read-only root too.
    pack_image "$new/sample" "$new/root" \
      '"Cmd": ["/bin/sample"], "User": "1000:1000", "Volumes": {"/tmp": {}}, "ExposedPorts": {"8080/tcp": {}}'
    rm -rf "$new/root"
    mv "$new" "$IMAGES"
  fi
  unlock "$DEV_DIR/images/lock"
  once_for "$BUILDER.packed" "$(fingerprint <"$ROOT/helm/images/builder.Dockerfile")" pack_builder
}

# call_registry PATH CURL_OPTION...
call_registry() {
  (cd "$STATE" && local_curl --fail --show-error --max-time 60 --unix-socket registry.sock "${@:2}" "http://registry$1")
}

# push_image NAME TAG
push_image() {
  local image=$IMAGES/$1 api=/v2/testbed/$1 blob upload
  # The tag already points at this manifest.
  if call_registry "$api/manifests/$2" --header "Accept: $OCI.manifest.v1+json" 2>/dev/null |
    cmp -s - "$image/manifest"; then return; fi
  for blob in "$image/layer.gz" "$image/config"; do
    upload=$(call_registry "$api/blobs/uploads/" --request POST --dump-header - | tr -d '\r' | sed -n 's/^location: //Ip')
    call_registry "$upload&digest=$(digest "$blob")" --request PUT \
      --header 'Content-Type: application/octet-stream' --data-binary "@$blob"
  done
  call_registry "$api/manifests/$2" --request PUT \
    --header "Content-Type: $OCI.manifest.v1+json" --data-binary "@$image/manifest"
}

push_images() {
  local name version=${IMAGES##*/}
  for name in pause busybox sample; do push_image "$name" latest; done
  IMAGES=$BUILDER push_image builder latest
  # Under a new tag, a node that has the previous sample still pulls this one.
  push_image sample "$version"
  echo "$REGISTRY/testbed/sample:$version" >"$STATE/sample-image"
}
