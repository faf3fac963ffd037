# Builds helm/images with buildah, on stand-ins for their base images that are made here from Debian's packages.

DEBIAN_SUITE=trixie
BUILDKIT_VERSION=$(sed -n 's|^ARG BUILDKIT_IMAGE=.*:||p' "$ROOT/helm/images/builder.Dockerfile")

# The images stay in a store of their own, apart from the machine's.
BUILDAH=(env BUILDAH_ISOLATION=chroot buildah --root "$TOOLS/buildah/storage" --runroot "$TOOLS/buildah/run" --storage-driver vfs)
run_buildah() { "${BUILDAH[@]}" "$@"; }

# import_image NAME FOLDER_OR_TAR_FILE [CONFIG_OPTION...]
import_image() {
  local container
  container=$(run_buildah from scratch) &&
    run_buildah add --quiet "$container" "$2" / &&
    run_buildah config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin "${@:3}" "$container" &&
    run_buildah commit --quiet --rm "$container" "localhost/$1"
}

# debian_root NAME [MMDEBSTRAP_OPTION...]: makes TOOLS/NAME.tar, unless it is there.
debian_root() {
  [[ ! -e $TOOLS/$1.tar ]] || return 0
  mmdebstrap --variant apt --format tar --keyring /usr/share/keyrings/debian-archive-keyring.gpg \
    --dpkgopt 'path-exclude=/usr/share/doc/*' --dpkgopt 'path-exclude=/usr/share/man/*' \
    --dpkgopt 'path-exclude=/usr/share/locale/*' "${@:2}" "$DEBIAN_SUITE" "$TOOLS/$1.new" &&
    mv "$TOOLS/$1.new" "$TOOLS/$1.tar"
}

# BuildKit's go.mod has directives that 'go install MODULE@VERSION' refuses, so it is installed from its own directory.
install_buildkit() {
  local module=github.com/moby/buildkit@$BUILDKIT_VERSION
  say "installing $module"
  {
    go -C "$TOOLS" mod download "$module" &&
      GOBIN=$TOOLS/buildkit/usr/bin go -C "$GOPATH/pkg/mod/$module" install -ldflags '-s -w' ./cmd/buildkitd ./cmd/buildctl
  } </dev/null >"$TOOLS/buildkit.log" 2>&1 || fail_with_log "$TOOLS/buildkit" "could not be installed"
}

# build_builder_root DIR: the files of builder.Dockerfile's image.
build_builder_root() {
  need_go
  once_for "$TOOLS/buildkit.installed" "$BUILDKIT_VERSION" install_buildkit
  say "building helm/images/builder.Dockerfile"
  {
    debian_root "$DEBIAN_SUITE" &&
      import_image debian "$TOOLS/$DEBIAN_SUITE.tar" &&
      import_image buildkit "$TOOLS/buildkit" &&
      run_buildah build --build-arg DEBIAN_IMAGE=localhost/debian --build-arg BUILDKIT_IMAGE=localhost/buildkit \
        --file "$ROOT/helm/images/builder.Dockerfile" --output "$1" "$ROOT/helm/images" &&
      run_buildah rmi --all --force
  } </dev/null >"$TOOLS/buildah.log" 2>&1 || fail_with_log "$TOOLS/buildah" "could not build it"
}
