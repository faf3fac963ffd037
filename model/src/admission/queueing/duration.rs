//! A duration as Kubernetes' documents write it.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::primitives::text::Quoted;

const MAX_HOURS: i64 = 87_600;

/// A duration such as `90s` or `1h30m`. It keeps its text, so that an export shows what was applied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct GoDuration {
    text: String,
    pub seconds: f64,
}

impl TryFrom<String> for GoDuration {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // Zero is the only duration that needs no unit.
        let parsed = if text == "0" { Some(SignedDuration::ZERO) } else { text.parse().ok() };
        let allowed = SignedDuration::ZERO..=SignedDuration::from_hours(MAX_HOURS);
        match parsed.filter(|duration| allowed.contains(duration)) {
            Some(duration) => Ok(Self { text, seconds: duration.as_secs_f64() }),
            None => Err(format!(
                "is {}; it must be a duration from 0s to {MAX_HOURS}h, such as 90s or 1h30m",
                Quoted(&text)
            )),
        }
    }
}

impl From<GoDuration> for String {
    fn from(duration: GoDuration) -> Self {
        duration.text
    }
}
