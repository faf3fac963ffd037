//! What the checks find, and how it is printed.

use std::{fmt, time::Duration};

const TIMEOUT: Duration = Duration::from_secs(30);
const TRUST_THE_CA: &str = "If a private CA signed its certificate, name that CA in the chart's privateCa, or in SSL_CERT_DIR. \
    Otherwise give the server a valid certificate for this host name.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Fine,
    /// Berth works, but something is missing or will soon fail.
    Warning,
    Problem,
}

#[derive(Debug)]
pub struct Finding {
    pub level: Level,
    fact: String,
    advice: Option<String>,
}

impl Finding {
    pub fn fine(fact: impl Into<String>) -> Self {
        Self { level: Level::Fine, fact: fact.into(), advice: None }
    }

    pub fn warning(fact: impl Into<String>, advice: impl Into<String>) -> Self {
        Self { level: Level::Warning, fact: fact.into(), advice: Some(advice.into()) }
    }

    pub fn problem(fact: impl Into<String>, advice: impl Into<String>) -> Self {
        Self { level: Level::Problem, ..Self::warning(fact, advice) }
    }

    /// `advice` is for any cause but a certificate, which each TLS client reports in an error type of its own.
    pub fn failed_call(cause: &str, advice: &str) -> Self {
        let is_untrusted =
            cause.contains("invalid peer certificate") || cause.contains("InvalidCertificate");
        Self::problem(
            format!("It cannot be used: {cause}"),
            if is_untrusted { TRUST_THE_CA } else { advice },
        )
    }
}

pub struct Section {
    title: String,
    findings: Vec<Finding>,
}

impl Section {
    pub fn new(title: impl Into<String>, findings: impl IntoIterator<Item = Finding>) -> Self {
        Self { title: title.into(), findings: findings.into_iter().collect() }
    }

    pub fn count(&self, level: Level) -> usize {
        self.findings.iter().filter(|finding| finding.level == level).count()
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.title)?;
        for Finding { level, fact, advice } in &self.findings {
            let label = match level {
                Level::Fine => "ok",
                Level::Warning => "warning",
                Level::Problem => "PROBLEM",
            };
            // A fact may quote a server, whose text must not control the terminal.
            writeln!(f, "  {label:7}  {}", fact.replace(char::is_control, " "))?;
            advice.iter().try_for_each(|advice| writeln!(f, "           {advice}"))?;
        }
        Ok(())
    }
}

/// Ends a check that hangs, so that the others are still reported.
pub async fn in_time<T, E: fmt::Display>(
    check: impl Future<Output = Result<T, E>>,
) -> Result<T, String> {
    match tokio::time::timeout(TIMEOUT, check).await {
        Ok(outcome) => outcome.map_err(|error| format!("{error:#}")),
        Err(_) => Err(format!("no answer within {} s", TIMEOUT.as_secs())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_text_cannot_add_a_line_or_control_the_terminal() {
        let section =
            Section::new("Registry", [Finding::failed_call("no\n  ok\x1b[2J", "Try again.")]);
        assert_eq!(
            section.to_string(),
            "Registry\n  PROBLEM  It cannot be used: no   ok [2J\n           Try again.\n"
        );
    }
}
