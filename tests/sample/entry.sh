#!/bin/sh
# /bin/sample in the image. Safe Rust cannot catch a signal with std alone, so this
# script does: on SIGTERM it closes the server's standard input, and the server drains.
# shellcheck shell=sh
set -eu
trap 'exit 0' TERM INT

# /dev/shm is writable for any user, even under a read-only root.
pipe=$(mktemp -u /dev/shm/sample.XXXXXX)
mkfifo "$pipe"
/bin/sample-server <"$pipe" &
server=$!
exec 3>"$pipe"
trap 'exec 3>&-' TERM INT
rm "$pipe"

# A signal interrupts the wait, so wait again until the server has really ended.
while
  wait "$server" && exit 0
  status=$?
  kill -0 "$server" 2>/dev/null
do :; done
# The server may have ended just after an interruption; then only this has its status.
wait "$server" || exit "$status"
