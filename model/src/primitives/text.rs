//! Text that people type, and text that comes back from clusters.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::api::fault::{Faults, Path};

pub const MAX_NAME_CHARS: usize = 5_000;
pub const MAX_DESCRIPTION_CHARS: usize = 10_000;

/// Any text of 1 to 5,000 characters. It is never used as a Kubernetes name or label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(try_from = "String")]
#[schema(min_length = 1, max_length = 5000)]
#[sqlx(transparent)]
pub struct Name(String);

/// Any text of up to 10,000 characters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(try_from = "String")]
#[schema(max_length = 10000)]
#[sqlx(transparent)]
pub struct Description(String);

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Refuses a name that shows as nothing, for the things that people find only by their name.
    pub fn check_not_blank(&self, at: Path, faults: &mut Faults) {
        if self.0.trim().is_empty() {
            faults.invalid(at, "must not be only spaces");
        }
    }
}

impl Description {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.is_empty() {
            return Err("must not be empty".into());
        }
        at_most(MAX_NAME_CHARS, text).map(Self)
    }
}

impl TryFrom<String> for Description {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        at_most(MAX_DESCRIPTION_CHARS, text).map(Self)
    }
}

fn at_most(limit: usize, text: String) -> Result<String, String> {
    match text.chars().count() {
        length if length > limit => Err(format!("has {length} characters; the limit is {limit}")),
        _ => Ok(text),
    }
}

/// Formats untrusted text for a message: quoted, escaped and truncated.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", excerpt(self.0, 80))
    }
}

/// Truncates `text`, and replaces NUL characters, which Postgres cannot store.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    let mut chars = text.chars().map(|c| if c == '\0' { char::REPLACEMENT_CHARACTER } else { c });
    let mut start: String = chars.by_ref().take(max_chars).collect();
    if chars.next().is_some() {
        start.push('…');
    }
    start
}

/// Whether `text` is a valid RFC 1123 label in Kubernetes.
pub fn is_dns_label(text: &str) -> bool {
    is_word(text, |c| c.is_ascii_lowercase() || c.is_ascii_digit(), "-")
}

/// Whether `text` is a valid name for most kinds of Kubernetes object.
pub fn is_dns_subdomain(text: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_part = |part: &str| {
        part.starts_with(is_letter)
            && part.ends_with(is_letter)
            && part.chars().all(|c| is_letter(c) || c == '-')
    };
    text.len() <= 253 && text.split('.').all(is_part)
}

/// Whether `text` is a valid Kubernetes label value.
pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_word(text, |c| c.is_ascii_alphanumeric(), "-_.")
}

/// Whether `text` is a valid Kubernetes label key, taint key or resource name.
pub fn is_qualified_name(text: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && is_label_value(name);
    match text.split_once('/') {
        Some((domain, name)) => is_dns_subdomain(domain) && is_name(name),
        None => is_name(text),
    }
}

fn is_word(text: &str, is_letter: fn(char) -> bool, allowed_inside: &str) -> bool {
    text.len() <= 63
        && text.starts_with(is_letter)
        && text.ends_with(is_letter)
        && text.chars().all(|c| is_letter(c) || allowed_inside.contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_measured_in_characters() {
        assert!(Name::try_from("🚢".repeat(5_000)).is_ok());
        assert_eq!(
            Name::try_from("a".repeat(5_001)),
            Err("has 5001 characters; the limit is 5000".into())
        );
        assert!(Name::try_from(String::new()).is_err());
    }

    #[test]
    fn an_excerpt_is_short_and_storable() {
        assert_eq!(excerpt("a\0é", 3), "a\u{fffd}é");
        assert_eq!(excerpt("éééé", 3), "ééé…");
        assert_eq!(Quoted("a\n\u{1b}[2J").to_string(), r#""a\n\u{1b}[2J""#);
    }

    #[test]
    fn qualified_names_follow_kubernetes() {
        for good in ["accel", "nvidia.com/gpu", "nvidia.com/mig-1g.5gb", "A_b"] {
            assert!(is_qualified_name(good), "{good}");
        }
        for bad in ["", "/gpu", "nvidia.com/", "a/b/c", "Nvidia.com/gpu", "-a", "a b"] {
            assert!(!is_qualified_name(bad), "{bad}");
        }
    }
}
