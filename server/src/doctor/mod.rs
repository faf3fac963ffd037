//! `berth doctor`: checks an install against everything that it depends on, and says what to change.

mod clusters;
mod database;
mod registry;
mod report;

use std::io::{self, Write};

use anyhow::{Result, ensure};
use berth_auth::{Issuer, IssuerSettings};
use berth_store::Objects;

use self::report::{Finding, Level, Section, in_time};
use crate::settings::Settings;

pub async fn run(settings: Settings) -> Result<()> {
    let install = async {
        let (database, store) = database::check(&settings).await;
        (database, clusters::check(&settings, store.as_ref()).await)
    };
    let ((database, clusters), registry, issuer, objects) = tokio::join!(
        install,
        registry::check(&settings.workers.builds),
        check_issuer(settings.issuer.clone()),
        check_objects(&settings.objects),
    );
    let sections = [database].into_iter().chain(clusters).chain([registry]);
    let sections = Vec::from_iter(sections.chain(issuer).chain(objects));
    for section in &sections {
        writeln!(io::stdout(), "{section}")?;
    }
    let count = |level| sections.iter().map(|section| section.count(level)).sum::<usize>();
    let summary =
        format!("Problems: {}. Warnings: {}.", count(Level::Problem), count(Level::Warning));
    ensure!(count(Level::Problem) == 0, summary);
    Ok(writeln!(io::stdout(), "{summary}")?)
}

async fn check_issuer(settings: Option<IssuerSettings>) -> Option<Section> {
    let counted = match Issuer::new(settings?) {
        Ok(issuer) => in_time(issuer.count_keys()).await,
        Err(error) => Err(error.to_string()),
    };
    let finding = match counted {
        Ok(0) => Finding::problem(
            "It publishes no key that Berth can use.",
            "Have the provider sign tokens with an RSA or an elliptic-curve key.",
        ),
        Ok(_) => Finding::fine("It publishes its signing keys."),
        Err(cause) => {
            Finding::failed_call(&cause, "Set oidcIssuer to exactly the `iss` of its tokens.")
        }
    };
    Some(Section::new("Identity provider", [finding]))
}

async fn check_objects(objects: &Objects) -> Option<Section> {
    if !objects.exist() {
        return None;
    }
    let finding = match in_time(objects.try_out()).await {
        Ok(()) => Finding::fine("Berth can write, read and delete objects."),
        Err(cause) => Finding::failed_call(&cause, "Check objectStoreUrl and the AWS_ variables."),
    };
    Some(Section::new("Object store", [finding]))
}
