# ./dev generate: the files that are derived from the code and committed.

SCRATCH=$DEV_DIR/scratch

# Has sqlx describe every query against a freshly migrated database, into SCRATCH/sqlx.
describe_queries() {
  local migration
  lock "$SCRATCH/lock"
  discard_postgres "$SCRATCH/postgres"
  at_exit discard_postgres "$SCRATCH/postgres"
  start_postgres "$SCRATCH/postgres" -c fsync=off
  for migration in "$ROOT"/migrations/*.sql; do
    run_sql "$SCRATCH/postgres" postgres --file "$migration" >/dev/null
  done

  rm -rf "$SCRATCH/sqlx"
  mkdir "$SCRATCH/sqlx"
  touch "$ROOT/store/src/lib.rs" # the macros write only while they are compiled
  BERTH_SQLX_DATABASE_URL=$(postgres_url "$SCRATCH/postgres" postgres) \
  SQLX_OFFLINE=false SQLX_OFFLINE_DIR=$SCRATCH/sqlx \
    run_cargo check --locked --workspace
}

cmd_generate() {
  need_rust
  describe_queries
  rm -rf "$ROOT/store/.sqlx"
  mv "$SCRATCH/sqlx" "$ROOT/store/.sqlx"

  build_berth
  "$BINARY" openapi >"$SCRATCH/openapi.yaml"
  mkdir -p "$ROOT/openapi"
  mv "$SCRATCH/openapi.yaml" "$ROOT/openapi/openapi.yaml"
  say "wrote store/.sqlx and openapi/openapi.yaml"
}
