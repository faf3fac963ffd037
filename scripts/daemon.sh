# Background processes and locks. A daemon is named by a path: DAEMON.pid records
# which process it is, and DAEMON.log holds its output.

PATIENCE=${BERTH_DEV_TIMEOUT:-120} # seconds that one daemon may take to become ready
LOG_LINES=25

# birth PID: tells a live process from any other that had or will have its id.
birth() {
  if [[ $OSTYPE == linux* ]]; then
    # Ticks since boot: unlike the date that ps derives, they ignore changes of the clock.
    sed 's/.*) //' "/proc/$1/stat" 2>/dev/null |
      awk -v boot="$(</proc/sys/kernel/random/boot_id)" '$1 != "Z" { print boot "+" $20 }'
  else
    LC_ALL=C TZ=UTC ps -o state= -o lstart= -p "$1" | awk '$1 !~ /^Z/ { $1 = ""; print }'
  fi || true
}

# A record is "PID BIRTH".
record_of() { echo "$1 $(birth "$1")"; }
record_is_live() { [[ $1 == [0-9]*' '?* && $(record_of "${1%% *}") == "$1" ]]; }

is_running() { record_is_live "$(recall "$1.pid")"; }
pid_of() { cut -d ' ' -f 1 "$1.pid"; }

# spawn DAEMON COMMAND...: starts it apart from the caller's terminal, signals and pipes.
spawn() (
  daemon=$1
  shift
  exec </dev/null >"$daemon.log" 2>&1
  for fd in /dev/fd/*; do
    fd=${fd##*/}
    ((fd <= 2)) || eval "exec $fd>&-"
  done
  if have setsid; then
    setsid "$@" &
  else
    set -m # at least a process group of its own, deaf to the terminal's hang-up
    trap '' HUP
    "$@" &
  fi
  record_of $! >"$daemon.pid"
)

# give_up DAEMON PROBLEM
give_up() {
  say "${1##*/} $2. The end of $1.log:"
  tail -n "$LOG_LINES" "$1.log" | sed 's/^/    /' >&2
  exit 1
}

# await DAEMON COMMAND...: retries the command for as long as the daemon may still come up.
await() {
  local daemon=$1 deadline=$((SECONDS + PATIENCE))
  shift
  until "$@" >/dev/null 2>&1; do
    is_running "$daemon" || give_up "$daemon" "ended before it was ready"
    ((SECONDS < deadline)) || give_up "$daemon" "was not ready after $PATIENCE s"
    sleep 0.2
  done
  is_running "$daemon" || give_up "$daemon" "ended" # someone else answered on its port
}

send() { if is_running "$2"; then kill "-$1" "$(pid_of "$2")" 2>/dev/null || true; fi; }

# ends_within SECONDS DAEMON
ends_within() {
  local deadline=$((SECONDS + $1))
  while is_running "$2"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.1
  done
}

# stop SIGNAL DAEMON...: signals them all at once, and kills those that then take too long.
stop() {
  local signal=$1 daemon
  shift
  for daemon; do send "$signal" "$daemon"; done
  for daemon; do
    if ! ends_within 40 "$daemon"; then
      say "${daemon##*/} did not stop; killing it"
      send KILL "$daemon"
      ends_within 10 "$daemon" || die "cannot end process $(pid_of "$daemon") (${daemon##*/})"
    fi
    rm -f "$daemon.pid"
  done
}

# try_lock PATH: a symbolic link, as it is made in one step together with its holder's record.
try_lock() {
  local holder
  mkdir -p "${1%/*}" || die "cannot write to ${1%/*}"
  if holder=$(readlink "$1") && ! record_is_live "$holder"; then
    [[ $(readlink "$1") != "$holder" ]] || rm -f "$1"
  fi
  [[ -w ${1%/*} ]] || die "cannot write to ${1%/*}; does it belong to another user?"
  ln -s "$(record_of $$)" "$1" 2>/dev/null || return 1
  at_exit unlock "$1"
}

# lock PATH: holds it until 'unlock' or the end of the script.
lock() {
  try_lock "$1" && return
  say "waiting for process $(readlink "$1" | cut -d ' ' -f 1), which holds $1"
  until try_lock "$1"; do sleep 1; done
}

unlock() { [[ $(readlink "$1") != "$$ "* ]] || rm -f "$1"; }
