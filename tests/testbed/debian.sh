# The parts of a node that conda-forge lacks.

# Unpacked under TOOLS, not installed: they would start system services, or replace
# the machine's busybox or Docker's containerd and runc.
UNPACKED_PACKAGES=(busybox-static containerd containernetworking-plugins docker-registry runc)
INSTALLED_PACKAGES=(buildah iproute2 ipset iptables libseccomp2 mmdebstrap procps)

missing_packages() {
  local package
  for package in "${INSTALLED_PACKAGES[@]}"; do
    dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -qx installed || echo "$package"
  done
}

is_unpacked() { [[ $(read_if_exists "$TOOLS/debian/.installed") == "${UNPACKED_PACKAGES[*]}" ]]; }

apt_get() {
  DEBIAN_FRONTEND=noninteractive apt-get --yes --quiet -o DPkg::Lock::Timeout=120 "$@" \
    </dev/null >>"$TOOLS/apt.log" 2>&1
}

unpack_packages() {
  local prefix=$TOOLS/debian deb
  say "unpacking ${UNPACKED_PACKAGES[*]}"
  rm -rf "$prefix"
  mkdir -p "$prefix/debs"
  (cd "$prefix/debs" && apt_get -o APT::Sandbox::User=root download "${UNPACKED_PACKAGES[@]}") ||
    fail_with_log "$TOOLS/apt" "could not download them"
  for deb in "$prefix"/debs/*.deb; do dpkg-deb --extract "$deb" "$prefix"; done
  rm -rf "$prefix/debs"
  # Later releases keep it under /usr.
  [[ -e $prefix/usr/bin/busybox ]] || mv "$prefix/bin/busybox" "$prefix/usr/bin/"
  echo "${UNPACKED_PACKAGES[*]}" >"$prefix/.installed"
}

need_debian_packages() {
  local missing
  if is_unpacked && [[ -z $(missing_packages) ]]; then return; fi
  lock "$TOOLS/lock"
  # One broken source fails the update, although the others may have all we need.
  apt_get update || say "'apt-get update' failed; trying the package lists as they are"
  mapfile -t missing < <(missing_packages)
  if ((${#missing[@]})); then
    say "installing ${missing[*]} with apt"
    apt_get install --no-install-recommends --no-remove "${missing[@]}" || fail_with_log "$TOOLS/apt" "could not install them"
  fi
  is_unpacked || unpack_packages
  unlock "$TOOLS/lock"
}
