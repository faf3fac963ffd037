# shellcheck shell=sh
# Starts BuildKit's daemon, which runs the Dockerfile's steps. Only these lines run as the node's root.
# The daemon runs in a user namespace whose root is ROOT_ID on the node, unless that is 0.
set -eu
exec 2>&1

# Kubernetes covers parts of /proc, and the kernel lets a user namespace mount /proc for a RUN step
# only if some mount of it is uncovered. Nobody can enter the directory that holds this one.
mkdir -m 700 /run/hidden
mkdir /run/hidden/proc
mount -t proc proc /run/hidden/proc || exit "$CANNOT_MOUNT"

# BuildKit calls runc, for which crun stands in because it can do without a cgroup: the pod's is read-only.
# The default seccomp profile refuses pivot_root and keyrings. In a user namespace BuildKit leaves out /sys,
# where programs count their processors.
cat >/usr/local/bin/runc <<'SCRIPT'
#!/bin/sh
for word; do
  shift
  set -- "$@" "$word"
  [ "$word" != run ] || set -- "$@" --no-pivot --no-new-keyring
  [ "$ROOT_ID" = 0 ] || [ ! -f "$word/config.json" ] || sed -i \
    's|"mounts":\[|&{"source":"/sys","destination":"/sys","type":"bind","options":["rbind","ro"]},|' "$word/config.json"
done
exec crun --cgroup-manager=disabled "$@"
SCRIPT
chmod +x /usr/local/bin/runc

# Files belong to their user namespace, so each ROOT_ID has its own cache.
install -d -o "$ROOT_ID" -g "$ROOT_ID" "/cache/$ROOT_ID" /run/buildkit
export XDG_RUNTIME_DIR=/run/buildkit PATH=/usr/local/bin:/usr/bin

if [ "$ROOT_ID" = 0 ]; then
  set --
else
  set -- unshare --user --mount --map-users "0:$ROOT_ID:$ID_COUNT" --map-groups "0:$ROOT_ID:$ID_COUNT" --setuid 0 --setgid 0
  "$@" true || exit "$NO_USER_NAMESPACE"
fi

# The daemon ends when the other container says that it is done, so that the Job ends without a worker.
# shellcheck disable=SC2016 # the inner shell expands these
exec "$@" sh -ec '
  [ "$ROOT_ID" = 0 ] || set -- --rootless
  buildkitd "$@" --root "/cache/$ROOT_ID" --addr unix:///shared/buildkitd.sock --containerd-worker=false \
    --oci-worker-net host --oci-worker-gc-keepstorage "$CACHE_MB,0,$CACHE_MB" &
  while [ ! -e /shared/done ] && kill -0 $! 2>/dev/null; do sleep 0.1; done
  [ -e /shared/done ] || exit 1
  kill $! && wait $! || true
'
