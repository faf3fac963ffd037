# shellcheck shell=sh
# Unpacks SOURCE into /work, and pulls the base images that the arguments name.
# It reports a hash of those, and ends with REUSE_EXIT_CODE if that is among BUILT_BEFORE.
set -eu

# The transport is spelled out, so that no image's name can stand for a local file.
pull() {
  # A digest says it all, and the transport refuses a tag beside one.
  set -- "$(printf '%s\n' "$1" | sed 's|:[^:/@]*@|@|')"
  case $1 in
    "$INSECURE_HOST"/*) buildah pull --quiet --tls-verify=false "docker://$1" ;;
    *) buildah pull --quiet "docker://$1" ;;
  esac
}

: >/tmp/bases
for base; do
  echo "Pulling $base"
  pull "$base" >>/tmp/bases
done
bases=$(sha256sum </tmp/bases | cut -d ' ' -f 1)
echo "$bases" >/dev/termination-log
case $BUILT_BEFORE in
  *"$bases"*) exit "$REUSE_EXIT_CODE" ;;
esac

echo "Fetching the source"
source_id=$(pull "$SOURCE")
mkdir /tmp/unpack
echo "FROM $source_id" >/tmp/unpack/Dockerfile
buildah build --quiet --pull-never --output /work /tmp/unpack >/dev/null
buildah rmi --force "$source_id" >/dev/null
