# Images for installing the chart and for benchmarks, made of programs on this machine.

# fill_berth ROOT_FILE_SYSTEM BINARY
fill_berth() {
  add_linked "$1" "$2"
  strip "$1$2"
  ln -s "$2" "$1/bin/berth"
  install -D -m 644 /etc/ssl/certs/ca-certificates.crt "$1/etc/ssl/certs/ca-certificates.crt"
}

# fill_postgres ROOT_FILE_SYSTEM PREFIX
fill_postgres() {
  local programs=("$2"/bin/{initdb,pg_dump,pg_isready,pg_restore,postgres,psql})
  add_linked "$1" "${programs[@]}" "$2"/lib/{dict_snowball,hstore,pgcrypto,plpgsql}.so
  ln -s "${programs[@]}" "$1/bin/"
  tar --create --directory "$2" --exclude share/doc --exclude share/man --exclude share/terminfo share |
    tar --extract --directory "$1$2"
  echo postgres:x:999:999::/tmp:/bin/sh >>"$1/etc/passwd"
}

# fill_nginx ROOT_FILE_SYSTEM PREFIX
fill_nginx() {
  add_linked "$1" "$2/sbin/nginx"
  ln -s "$2/sbin/nginx" "$1/bin/"
}

# fill_buildah ROOT_FILE_SYSTEM BINARY: the builder of the last release.
fill_buildah() {
  add_linked "$1" "$2"
  ln -s "$2" "$1/bin/buildah"
  mkdir -p "$1/etc/containers"
  install -d -m 1777 "$1/var/tmp"
  echo '{"default": [{"type": "insecureAcceptAnything"}]}' >"$1/etc/containers/policy.json"
  trust_registries "$1"
}

# fill_debian ROOT_FILE_SYSTEM TAR_FILE: pip and uv are pointed at the index that a test serves on the node.
fill_debian() {
  local index=http://$NODE_IP:$INDEX_PORT/simple
  rm -rf "${1:?}"/*
  tar --extract --file "$2" --directory "$1" --exclude './dev/*'
  printf '[global]\nindex-url = %s\ntrusted-host = %s\n' "$index" "$NODE_IP" >"$1/etc/pip.conf"
  mkdir "$1/etc/uv"
  printf 'index-url = "%s"\n' "$index" >"$1/etc/uv/uv.toml"
  # shellcheck disable=SC2034 # pack_image reads it
  IMAGE_PATH=/usr/local/bin:/usr/bin
}

# The tag follows the input, so an image is made once.
cmd_publish() {
  [[ $# == 3 && $2 =~ ^(berth|buildah|debian|postgres|nginx)$ ]] || usage_error "publish takes a directory, berth, buildah, debian, postgres or nginx, and a path"
  select_cluster "$1"
  need_up
  local name=$2 tag
  tag=$(stat --format '%n %y' "$3" "${BASH_SOURCE[0]}" | fingerprint)
  if ! call_registry "/v2/testbed/$name/manifests/$tag" --header "Accept: $OCI.manifest.v1+json" &>/dev/null; then
    IMAGES=$(mktemp -d "$STATE/image.XXXXXX")
    at_exit rm -rf "$IMAGES"
    create_busybox_root "$IMAGES/root"
    "fill_$name" "$IMAGES/root" "$3"
    pack_image "$IMAGES/$name" "$IMAGES/root" "\"Cmd\": [\"$name\"]"
    push_image "$name" "$tag"
  fi
  echo "$REGISTRY/testbed/$name:$tag"
}
