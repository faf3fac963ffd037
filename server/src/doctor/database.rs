//! Checks Postgres, and what it holds about keys and workers.

use berth_store::{DatabaseFacts, Store};
use secrecy::ExposeSecret;

use super::report::{Finding, Section, in_time};
use crate::{keys, process, settings::Settings};

const TITLE: &str = "Postgres";
const USUAL_ADVICE: &str = "Check databaseUrl, and the server that it names.";
/// Postgres keeps this many for superusers by default, and the chart leaves them out of its sum.
const RESERVED_CONNECTIONS: u32 = 3;

/// Also opens the store, unless that would migrate it.
pub async fn check(settings: &Settings) -> (Section, Option<Store>) {
    let facts = match in_time(berth_store::examine(settings.database_url.expose_secret())).await {
        Ok(facts) => facts,
        Err(cause) => {
            return (Section::new(TITLE, [Finding::failed_call(&cause, USUAL_ADVICE)]), None);
        }
    };
    let mut findings = vec![
        Finding::fine(format!("It is version {}, and takes writes.", facts.version)),
        connections(&facts, settings.database_max_connections),
        schema(&facts),
    ];
    if facts.pending_migrations > 0 {
        return (Section::new(TITLE, findings), None);
    }
    let store = in_time(process::open_store(settings)).await;
    match &store {
        Ok(store) => {
            findings.extend([encryption_keys(store, settings).await, workers(store).await])
        }
        Err(cause) => findings.push(Finding::failed_call(cause, USUAL_ADVICE)),
    }
    (Section::new(TITLE, findings), store.ok())
}

/// `assumed` is the `max_connections` for which the install was sized.
fn connections(facts: &DatabaseFacts, assumed: Option<u32>) -> Finding {
    let (open, max) = (facts.open_connections, i64::from(facts.max_connections));
    let fact = format!("It allows {max} connections, and {open} are open.");
    let setting = max + i64::from(RESERVED_CONNECTIONS);
    match assumed {
        Some(assumed) if i64::from(assumed) > setting => Finding::warning(
            format!("{fact} Berth was sized for {assumed}, and may run out during an upgrade."),
            format!("Set the chart's database.maxConnections to {setting}, or raise the limit."),
        ),
        _ if open * 10 > max * 9 => {
            Finding::warning(fact, "Raise max_connections, or lower databaseConnections.")
        }
        _ => Finding::fine(fact),
    }
}

fn schema(facts: &DatabaseFacts) -> Finding {
    match facts {
        DatabaseFacts { pending_migrations: 0, .. } => Finding::fine("Its schema is up to date."),
        DatabaseFacts { unavailable_extensions: missing, .. } if !missing.is_empty() => {
            Finding::problem(
                format!("It lacks the extensions {}.", missing.join(" and ")),
                "Install Postgres's contrib package on the server.",
            )
        }
        DatabaseFacts { may_create_tables: false, .. } => Finding::problem(
            "Berth's user may not create tables, so it cannot migrate the schema.",
            "Make that user the database's owner.",
        ),
        DatabaseFacts { pending_migrations, .. } => Finding::warning(
            format!(
                "{pending_migrations} migrations have not run, so keys, workers and registered clusters are not checked."
            ),
            "Start Berth, or run `berth migrate`.",
        ),
    }
}

async fn encryption_keys(store: &Store, settings: &Settings) -> Finding {
    match in_time(keys::check(store, &settings.lost_keys)).await {
        Ok(()) => Finding::fine("No stored secret lacks its encryption key."),
        Err(cause) => Finding::problem(cause, "No server starts until that is done."),
    }
}

async fn workers(store: &Store) -> Finding {
    match store.check_live_worker().await {
        Ok(()) => Finding::fine("A worker leads the scheduler."),
        Err(berth_store::Error::NoWorker) => Finding::problem(
            "No worker leads the scheduler, so no workload starts.",
            "Start `berth work`, or read the workers' log.",
        ),
        Err(error) => Finding::failed_call(&error.to_string(), USUAL_ADVICE),
    }
}

#[cfg(test)]
mod tests {
    use super::{super::report::Level::*, *};

    fn usual() -> DatabaseFacts {
        DatabaseFacts {
            version: "18.1".into(),
            max_connections: 97,
            open_connections: 30,
            unavailable_extensions: Vec::new(),
            may_create_tables: true,
            pending_migrations: 0,
        }
    }

    #[test]
    fn connections_must_suffice_now_and_for_what_the_chart_assumed() {
        for (open_connections, assumed, level) in
            [(30, None, Fine), (30, Some(100), Fine), (30, Some(101), Warning), (88, None, Warning)]
        {
            let facts = DatabaseFacts { open_connections, ..usual() };
            assert_eq!(connections(&facts, assumed).level, level, "{open_connections} {assumed:?}");
        }
    }

    #[test]
    fn a_schema_that_is_behind_is_a_problem_only_if_it_cannot_be_migrated() {
        let behind = || DatabaseFacts { pending_migrations: 2, ..usual() };
        let cases = [
            (DatabaseFacts { may_create_tables: false, ..usual() }, Fine),
            (behind(), Warning),
            (DatabaseFacts { may_create_tables: false, ..behind() }, Problem),
            (DatabaseFacts { unavailable_extensions: vec!["hstore".into()], ..behind() }, Problem),
        ];
        for (facts, level) in cases {
            assert_eq!(schema(&facts).level, level);
        }
    }
}
