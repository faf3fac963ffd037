# shellcheck shell=sh
# Runs the Dockerfile in /work, and leaves the image in /archive.
set -eu
exec 2>&1 # two pipes would lose the order of their lines

[ ! -f /work/ignore ] || set -- --ignorefile /work/ignore
buildah build --pull-never --format docker --tag localhost/built --file /work/Dockerfile "$@" /work/context
# Not in one step, which fails for a Dockerfile that has nothing after FROM.
buildah push --quiet localhost/built docker-archive:/archive/image.tar
