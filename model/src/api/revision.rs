//! Conditional updates: `ETag` and `If-Match`.

use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Counts the changes that users make to a resource. A stop or a start counts, but the status
/// changes that follow it do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[sqlx(transparent)]
pub struct Revision(i64);

/// Formats the revision as an `ETag`.
impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0)
    }
}

impl Revision {
    pub const FIRST: Self = Self(1);

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// Gives the revision of a resource that has no counter. It changes whenever the content does.
    pub fn of_content(content: &impl Serialize) -> Self {
        let hash = xxh3_64(&serde_json::to_vec(content).unwrap_or_default());
        Self((hash >> 1).cast_signed())
    }

    /// Whether an `If-Match` header matches this revision. A weak tag matches too, because
    /// compressing proxies weaken tags.
    pub fn is_among(self, if_match: &str) -> bool {
        let own = self.to_string();
        if_match
            .split(',')
            .map(|tag| tag.trim().trim_start_matches("W/"))
            .any(|tag| tag == "*" || tag == own)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_revision_matches_its_own_tag_or_any() {
        let cases = [
            (r#""7""#, true),
            (r#""6", W/"7""#, true),
            ("*", true),
            (r#""77""#, false),
            ("7", false),
            ("", false),
        ];
        for (header, expected) in cases {
            assert_eq!(super::Revision(7).is_among(header), expected, "{header}");
        }
    }
}
