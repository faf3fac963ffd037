# shellcheck shell=sh disable=SC2153 # the pod sets the variables in capitals
# Pulls the base images and the source, has the daemon in the other container build them, and pushes the image.
# The arguments are for buildctl. The daemon gets no login, and reaches /images only through buildctl.
# The termination message is a hash of the base images, and then the image's digest.
set -eu
exec 2>&1 # two pipes would lose the order of their lines
trap 'mkdir /shared/done' EXIT

BLOBS=/images/blobs/sha256

# report_progress ACTIVITY PID: skopeo prints no progress without a terminal.
report_progress() {
  while sleep 2 && bytes=$(sed -n 's/^rchar: //p' "/proc/$2/io" 2>/dev/null); do
    echo "$1: $((${bytes:-0} / 1000000)) MB so far"
  done
}

# copy ACTIVITY LOGIN FROM TO [OPTION...]: skips the layers that TO has, and leaves the digest in /tmp/digest.
copy() {
  activity=$1 login=$2 from=$3 to=$4
  shift 4
  case $from in "docker://$INSECURE_HOST"/*) set -- "$@" --src-tls-verify=false ;; esac
  case $to in "docker://$INSECURE_HOST"/*) set -- "$@" --dest-tls-verify=false ;; esac
  echo "$activity"
  skopeo copy --quiet --retry-times 2 --preserve-digests --authfile "/secrets/$login" --digestfile /tmp/digest "$@" "$from" "$to" &
  copier=$!
  report_progress "$activity" "$copier" &
  wait "$copier"
}

# Marks the blobs of the image that was copied last as recently used.
keep_blobs() {
  manifest=$BLOBS/$(cut -d : -f 2 /tmp/digest)
  grep -Eo '[0-9a-f]{64}' "$manifest" | (cd "$BLOBS" && xargs touch --no-create "$manifest")
}

# Removes what an interrupted build left, and the least recently used blobs beyond CACHE_MB.
prune_images() {
  mkdir -p "$BLOBS"
  find /images -mindepth 1 -maxdepth 1 ! -name blobs -exec rm -rf {} +
  find "$BLOBS" -type f -printf '%T@ %k %p\n' | sort -rn |
    awk -v left="$((CACHE_MB * 1000))" '(left -= $2) < 0 { print $3 }' | xargs rm -f
}

[ -z "$NOTE" ] || echo "$NOTE"
prune_images
echo "$ARCHITECTURE" >/tmp/bases
while read -r architecture image name; do
  [ -n "$name" ] || continue
  copy "Pulling $image" pull-login "docker://$image" oci:/images:base --override-arch "$architecture" </dev/null || exit "$FETCH_FAILED"
  keep_blobs
  cat /tmp/digest >>/tmp/bases
  set -- "$@" --opt "context:$name::linux/$architecture=oci-layout://images@$(cat /tmp/digest)"
done <<LINES
$BASES
LINES
bases=$(sha256sum </tmp/bases | cut -d ' ' -f 1)
echo "$bases" >/dev/termination-log
case $BUILT_BEFORE in
  *"$bases"*) exit "$REUSABLE" ;;
esac

copy "Pulling the source" pull-login "docker://$SOURCE" dir:/tmp/source || exit "$FETCH_FAILED"
mkdir /tmp/work
# The files get the present time, or the daemon would take a changed file of the same size for its cached copy.
tar --extract --touch --no-same-owner --directory /tmp/work \
  --file "/tmp/source/$(grep -Eo '[0-9a-f]{64}' /tmp/source/manifest.json | tail -n 1)"
rm -r /tmp/source

echo "Running the Dockerfile"
until [ -S /shared/buildkitd.sock ]; do sleep 0.1; done
# With the option cmdline, the daemon ignores a '# syntax' line and runs nobody else's frontend.
{
  buildctl --addr unix:///shared/buildkitd.sock --wait --timeout 120 build --progress plain \
    --frontend dockerfile.v0 --opt cmdline=dockerfile.v0 --local context=/tmp/work/context --local dockerfile=/tmp/work \
    --oci-layout images=/images --output type=oci,tar=false,dest=/images "$@" && touch /tmp/built
} 2>&1 | sed --unbuffered '/^time=.*fsverity/d' # a warning about a feature that nothing here needs
[ -e /tmp/built ] || exit "$BUILD_FAILED"

copy "Pushing the image" push-login oci:/images:latest "docker://$DESTINATION" || exit "$PUSH_FAILED"
keep_blobs
echo "$bases $(cat /tmp/digest)" >/dev/termination-log
