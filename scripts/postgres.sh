# A private Postgres, kept in one directory. It listens only on a Unix socket, which
# reaches across network namespaces, in a directory that is closed to other users.

# Postgres refuses root. 'nobody' is shared with other daemons, so the server gets an
# id that no account has; only initdb insists on a real one.
POSTGRES_UID=65529
INITDB_UID=65534
# A set in tools.sh.
POSTGRES=${BERTH_TEST_POSTGRES_SET:-postgres}

# postgres_command UID DATA PROGRAM: sets POSTGRES_COMMAND to what runs that program on DATA.
postgres_command() {
  local uid=$1 data=$2 program=$TOOLS/$POSTGRES/bin/$3
  POSTGRES_COMMAND=(env -i PATH="$PATH" LC_ALL=C TZ=UTC)
  if ((EUID == 0)); then
    have setpriv || die "Postgres cannot run as root: install setpriv (util-linux), or run as another user"
    local become=(setpriv --reuid "$uid" --regid "$uid" --clear-groups)
    [[ $(stat -c %u "$data") == "$uid" ]] || chown -R "$uid:$uid" "$data"
    if ! "${become[@]}" test -x "$program" -a -x "$data"; then
      unshare --mount true 2>/dev/null ||
        die "Postgres runs under another user id, which cannot enter $DEV_DIR;" \
          "set BERTH_DEV_DIR to a directory that it can, such as /var/tmp/berth"
      POSTGRES_COMMAND+=(unshare --mount "$BASH" "$ROOT/scripts/expose-dirs" "$TOOLS/$POSTGRES" "$data" --)
    fi
    POSTGRES_COMMAND+=("${become[@]}")
  fi
  POSTGRES_COMMAND+=("$program" -D "$data")
}

create_postgres() {
  local dir=$1 locale=(--locale C)
  # Older releases lack this provider.
  [[ $POSTGRES != postgres ]] || locale+=(--locale-provider builtin --builtin-locale C.UTF-8)
  rm -rf "$dir/new"
  mkdir -m 700 "$dir/new"
  postgres_command "$INITDB_UID" "$dir/new" initdb
  (cd / && "${POSTGRES_COMMAND[@]}" --username postgres --auth-local trust --auth-host reject \
    --encoding UTF8 "${locale[@]}") >"$dir/initdb.log" 2>&1 || fail_with_log "$dir/initdb" "failed"
  mv "$dir/new" "$dir/data"
}

# start_postgres DIR [SERVER_OPTION...]: leaves one that is running alone.
start_postgres() {
  local dir=$1 sockets
  shift
  need_tools "$POSTGRES"
  # These would redirect psql and sqlx, as the URL does not spell everything out.
  unset PGHOST PGHOSTADDR PGPORT PGSERVICE PGOPTIONS PGSSLMODE
  if ! is_running "$dir/postgres" || [[ ! -S $(read_if_exists "$dir/sockets")/.s.PGSQL.5432 ]]; then
    stop_postgres "$dir"
    mkdir -p "$dir"
    [[ -d $dir/data ]] || create_postgres "$dir"
    # Not under DIR or TMPDIR: a socket's path is limited to about 100 bytes.
    sockets=$(mktemp -d /tmp/berth-postgres.XXXXXX)
    echo "$sockets" >"$dir/sockets"
    ((EUID != 0)) || chown "$POSTGRES_UID" "$sockets"
    postgres_command "$POSTGRES_UID" "$dir/data" postgres
    (cd / && spawn "$dir/postgres" "${POSTGRES_COMMAND[@]}" -c listen_addresses= \
      -c unix_socket_directories="$sockets" -c max_connections=300 "$@")
  fi
  await "$dir/postgres" run_sql "$dir" postgres --command 'SELECT 1'
}

stop_postgres() {
  local sockets
  stop INT "$1/postgres" # the fast shutdown, which does not wait for clients
  sockets=$(read_if_exists "$1/sockets")
  [[ $sockets != /tmp/berth-postgres.* ]] || rm -rf "$sockets"
  rm -f "$1/sockets"
}

# discard_postgres DIR: only the logs stay.
discard_postgres() {
  stop_postgres "$1"
  # Each test leaves a database of hundreds of files, and some disks take milliseconds to delete one.
  if [[ -d $1/data/base ]]; then printf '%s\0' "$1"/data/base/* | xargs -0 -n 1 -P 32 rm -rf; fi
  rm -rf "$1/data"
}

# postgres_url DIR DATABASE
postgres_url() { echo "postgres://postgres@localhost/$2?host=$(<"$1/sockets")"; }

# run_sql DIR DATABASE PSQL_OPTION...
run_sql() {
  "$TOOLS/$POSTGRES/bin/psql" --no-psqlrc --quiet --tuples-only --no-align --set ON_ERROR_STOP=1 \
    --host "$(<"$1/sockets")" --username postgres --dbname "$2" "${@:3}"
}

# ensure_database DIR NAME
ensure_database() {
  [[ -n $(run_sql "$1" postgres --command "SELECT 1 FROM pg_database WHERE datname = '$2'") ]] ||
    run_sql "$1" postgres --command "CREATE DATABASE $2"
}
