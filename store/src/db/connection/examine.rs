//! Looks at a database without migrating it.

use sqlx::{Connection, migrate::Migrate};

use super::{ConnectError, connect_if_suitable, migrators, options};

pub struct DatabaseFacts {
    pub version: String,
    /// The lowest of the limits of the server, the database and the user.
    pub max_connections: i32,
    pub open_connections: i64,
    /// The extensions that the migrations create, and that the server does not offer.
    pub unavailable_extensions: Vec<String>,
    pub may_create_tables: bool,
    pub pending_migrations: usize,
}

/// Fails for the same servers as a start does.
pub async fn examine(url: &str) -> Result<DatabaseFacts, ConnectError> {
    let mut connection = connect_if_suitable(&options(url)?).await?;
    let server = sqlx::query!(
        r#"SELECT current_setting('server_version') AS "version!",
                  least(current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int,
                        (SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database()),
                        (SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = current_user)) AS "max_connections!",
                  (SELECT count(*) FROM pg_stat_activity WHERE datid IS NOT NULL AND usesysid IS NOT NULL) AS "open_connections!",
                  array(SELECT unnest('{hstore,pgcrypto}'::text[]) EXCEPT SELECT name FROM pg_available_extensions) AS "unavailable!",
                  has_database_privilege(current_database(), 'CREATE')
                      AND coalesce(has_schema_privilege(current_schema(), 'CREATE'), false) AS "may_create!""#,
    );
    let server = server.fetch_one(&mut connection).await?;
    let mut pending_migrations = 0;
    for migrator in migrators() {
        // An empty database lacks the table.
        let applied = connection.list_applied_migrations(&migrator.table_name).await;
        let applied = applied.unwrap_or_default();
        let is_applied = |version| applied.iter().any(|each| each.version == version);
        pending_migrations += migrator.iter().filter(|each| !is_applied(each.version)).count();
    }
    connection.close().await?;
    Ok(DatabaseFacts {
        version: server.version,
        max_connections: server.max_connections,
        open_connections: server.open_connections,
        unavailable_extensions: server.unavailable,
        may_create_tables: server.may_create,
        pending_migrations,
    })
}
