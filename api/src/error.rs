//! Every way that a request can fail, and its status.

use std::num::NonZeroU32;

use actix_web::{
    HttpResponse, ResponseError,
    http::{StatusCode, header},
};
use berth_auth::Denial;
use berth_model::api::{
    fault::{Fault, Faults},
    problem::{Part, Problem},
};
use berth_overload::Overload;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error("This key is over its limit of {per_second} requests a second.")]
    TooFast { per_second: NonZeroU32, retry_in_seconds: u64 },
    #[error(transparent)]
    Overloaded(#[from] Overload),
    #[error("There is nothing at this path.")]
    NoSuchPath,
    #[error("This path takes only {0}.")]
    WrongMethod(String),
    #[error("The body is larger than the limit of {0} bytes.")]
    TooLarge(usize),
    #[error("The body did not arrive in time.")]
    SlowBody,
    #[error("{1}")]
    Invalid(Part, Faults),
    #[error("{0}")]
    BadHeader(&'static str),
    #[error("{0}")]
    Unavailable(String),
    #[error("Berth failed: {0}")]
    Internal(String),
    #[error(transparent)]
    Store(berth_store::Error),
}

impl From<berth_store::Error> for Error {
    fn from(error: berth_store::Error) -> Self {
        match error {
            berth_store::Error::Invalid(faults) => faults.into(),
            other => Self::Store(other),
        }
    }
}

impl From<berth_auth::Error> for Error {
    fn from(error: berth_auth::Error) -> Self {
        match error {
            berth_auth::Error::Denied(denial) => denial.into(),
            berth_auth::Error::Store(error) => error.into(),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Store(error.into())
    }
}

impl From<Faults> for Error {
    fn from(faults: Faults) -> Self {
        Self::Invalid(Part::Body, faults)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Faults::from(fault).into()
    }
}

impl Error {
    pub fn in_query(faults: impl Into<Faults>) -> Self {
        Self::Invalid(Part::Query, faults.into())
    }

    pub fn internal(cause: impl ToString) -> Self {
        Self::Internal(cause.to_string())
    }

    fn problem(&self) -> Problem {
        match self {
            Self::Invalid(part, faults) => Problem::fields(*part, faults),
            Self::Denied(denial) => Problem {
                organizations: denial.choices().to_vec(),
                ..Problem::text(denial.to_string())
            },
            // Database errors go to the log, not to the caller.
            Self::Store(error) if error.is_unavailable() => {
                Problem::text("The database is unavailable. Try again.".into())
            }
            Self::Store(berth_store::Error::Database(_)) => Problem::text(
                "Berth had an internal error. An admin can find the cause in the log, under \
                 this response's x-request-id."
                    .into(),
            ),
            other => Problem::text(other.to_string()),
        }
    }
}

impl ResponseError for Error {
    fn status_code(&self) -> StatusCode {
        use berth_store::Error as Store;
        match self {
            Self::Denied(Denial::IssuerUnavailable) => StatusCode::SERVICE_UNAVAILABLE,
            Self::Denied(_) => StatusCode::UNAUTHORIZED,
            Self::TooFast { .. }
            | Self::Overloaded(Overload::Organization(_) | Overload::OrganizationBytes)
            | Self::Store(Store::Busy(_)) => StatusCode::TOO_MANY_REQUESTS,
            Self::Store(Store::Forbidden(_) | Store::Limit(_)) => StatusCode::FORBIDDEN,
            Self::NoSuchPath | Self::Store(Store::NotFound(_)) => StatusCode::NOT_FOUND,
            Self::WrongMethod(_) => StatusCode::METHOD_NOT_ALLOWED,
            Self::SlowBody => StatusCode::REQUEST_TIMEOUT,
            Self::Store(Store::Conflict(_)) => StatusCode::CONFLICT,
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Invalid(..) | Self::Store(Store::Invalid(_)) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::Store(Store::Unprocessable(_)) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::BadHeader(_) | Self::Store(Store::Rule(_)) => StatusCode::BAD_REQUEST,
            Self::Store(Store::CursorLost) => StatusCode::GONE,
            Self::Store(Store::Changed(_) | Store::Precondition(_)) => {
                StatusCode::PRECONDITION_FAILED
            }
            Self::Unavailable(_)
            | Self::Overloaded(Overload::Process(_) | Overload::ProcessBytes)
            | Self::Store(Store::Unacknowledged)
            | Self::Store(Store::NoWorker | Store::Keyring(_) | Store::Spool(_)) => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            Self::Store(error) if error.is_unavailable() => StatusCode::SERVICE_UNAVAILABLE,
            Self::Internal(_)
            | Self::Store(Store::Database(_) | Store::ObjectStore(_) | Store::Unreadable(_)) => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
        }
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status_code());
        match self {
            _ if self.status_code() == StatusCode::UNAUTHORIZED => {
                response.insert_header((header::WWW_AUTHENTICATE, "Bearer"))
            }
            Self::TooFast { retry_in_seconds, .. } => {
                response.insert_header((header::RETRY_AFTER, *retry_in_seconds))
            }
            Self::WrongMethod(allowed) => response.insert_header((header::ALLOW, allowed.as_str())),
            _ if matches!(self.status_code().as_u16(), 429 | 503) => {
                response.insert_header((header::RETRY_AFTER, "1"))
            }
            _ => &mut response,
        }
        .json(self.problem())
    }
}
