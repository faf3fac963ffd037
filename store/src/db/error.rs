use std::{sync::Arc, time::Duration};

use berth_lifecycle::Refusal;
use berth_model::{
    api::{
        fault::{Fault, Faults},
        revision::Revision,
    },
    identity::limits::LimitExceeded,
    primitives::id::WorkloadId,
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The most blocking ids that an error lists.
pub(crate) const MAX_LISTED_IDS: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It does not exist, or the caller may not see it.
    #[error("There is no such {0}.")]
    NotFound(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    Conflict(String),
    #[error("It has changed since it was read: its ETag is now {0}.")]
    Changed(Revision),
    /// An `If-Match` found nothing, or an `If-None-Match` found something.
    #[error("{0}")]
    Precondition(&'static str),
    /// The request breaks a rule for which the API contract answers 400.
    #[error("{0}")]
    Rule(String),
    /// The request breaks a rule for which the API contract answers 422.
    #[error("{0}")]
    Unprocessable(String),
    #[error(
        "Some events since that id have been deleted, or the database was restored to an earlier time. List the workloads, and stream from the present."
    )]
    CursorLost,
    #[error(
        "No worker is running, so this would never proceed. An operator must start `berth work`, or set the chart's taskWorkers.enabled."
    )]
    NoWorker,
    #[error(
        "The change was committed, but not every gateway has confirmed it, and one may still act as before. Check that Postgres is up, and read the resource again."
    )]
    Unacknowledged,
    #[error("This call waited {0:?} behind the organization's other calls. Send fewer at once.")]
    Busy(Duration),
    #[error("{0}")]
    Keyring(&'static str),
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
    #[error(transparent)]
    Invalid(#[from] Faults),
    #[error("An upload's temporary file failed: {0}")]
    Spool(#[from] std::io::Error),
    #[error("The object store failed: {0}")]
    ObjectStore(String),
    #[error("The stored rows of the workload {0} cannot be decoded.")]
    Unreadable(WorkloadId),
    #[error("database: {0}")]
    Database(#[source] Arc<sqlx::Error>),
}

impl Error {
    /// Whether the database is unreachable or overloaded, as opposed to rejecting a wrong
    /// statement.
    pub fn is_unavailable(&self) -> bool {
        // SQLSTATE classes: connection, read-only or idle transaction, rollback, resources, operator.
        const TRANSIENT: [&str; 5] = ["08", "25", "40", "53", "57"];
        let Self::Database(error) = self else { return false };
        match &**error {
            sqlx::Error::Database(error) => error
                .code()
                .is_some_and(|code| TRANSIENT.iter().any(|class| code.starts_with(class))),
            sqlx::Error::Io(_)
            | sqlx::Error::Tls(_)
            | sqlx::Error::PoolTimedOut
            | sqlx::Error::PoolClosed => true,
            _ => false,
        }
    }

    /// Whether Postgres itself refused a statement, so that its transaction surely did not commit.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self, Self::Database(error) if error.as_database_error().is_some())
            && !self.is_unavailable()
    }

    /// Whether a stored value did not have the shape that this release expects.
    pub(crate) fn is_decode(&self) -> bool {
        let Self::Database(error) = self else { return false };
        matches!(**error, sqlx::Error::ColumnDecode { .. } | sqlx::Error::Decode(_))
    }

    /// Copies the error for each caller of a batch. Only a database error can fail a whole batch.
    pub(crate) fn shared(&self) -> Self {
        match self {
            Self::Database(error) => Self::Database(Arc::clone(error)),
            other => sqlx::Error::Protocol(other.to_string()).into(),
        }
    }

    /// Refuses to delete `what` while workloads use it.
    pub(crate) fn refuse_if_in_use(what: &str, workloads: &[WorkloadId]) -> Result<()> {
        let named: Vec<_> = workloads.iter().take(MAX_LISTED_IDS).map(WorkloadId::as_str).collect();
        match workloads.len() {
            0 => Ok(()),
            count => Err(Self::Conflict(format!(
                "The {what} is used by {count} workloads: {}.",
                named.join(", ")
            ))),
        }
    }

    /// Makes a function for `map_err` that turns a unique violation into a conflict with this
    /// message.
    pub(crate) fn conflict_if_taken(message: &str) -> impl FnOnce(sqlx::Error) -> Self {
        move |error| match error.as_database_error() {
            Some(cause) if cause.is_unique_violation() => Self::Conflict(message.into()),
            _ => error.into(),
        }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(Arc::new(error))
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Conflict(message) => Self::Conflict(message),
            Refusal::NotPromotable(_) => Self::Unprocessable(refusal.to_string()),
            Refusal::NoReplacement => Self::NotFound("active replacement"),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Invalid(fault.into())
    }
}

impl From<apalis_postgres::Error> for Error {
    fn from(error: apalis_postgres::Error) -> Self {
        match error {
            apalis_postgres::Error::Database(error) => error.into(),
            other => sqlx::Error::Protocol(other.to_string()).into(),
        }
    }
}
