//! Turns untrusted documents into typed values, or into a [`Fault`] that names the field.
//!
//! Plain serde is too lax for an API: it reads `[]` as a struct, lets a NUL through to Postgres, and
//! reports only prose. Strictness lives here rather than in `deny_unknown_fields`, so that rows
//! written by a newer release still load during an upgrade.

mod documents;
mod node;

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Deserializer, de::DeserializeOwned, de::IgnoredAny};
use serde_json::Value;
use serde_path_to_error::Segment;

pub use self::documents::{YamlBooleans, parse_documents, parse_text, parse_yaml};
use crate::api::fault::{Fault, Path, PathStep};

/// For `deserialize_with`, on a field that only informs. A newer release may write a value that this one
/// does not know, and that must not make the whole object unreadable.
pub fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(deserializer)?).unwrap_or_default())
}

/// How a kind of document is read.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    ignores_unknown_fields: bool,
    /// Without this, a null field counts as omitted.
    keeps_nulls: bool,
    /// Numbers and booleans may be spelled as text, and one value stands for a list of one.
    is_textual: bool,
}

impl Dialect {
    pub const BODY: Self =
        Self { ignores_unknown_fields: false, keeps_nulls: false, is_textual: false };
    /// A body in which null means "remove".
    pub const MERGE_PATCH: Self = Self { keeps_nulls: true, ..Self::BODY };
    /// A query string or a setting.
    pub const TEXT: Self = Self { is_textual: true, ..Self::BODY };
    /// A format that someone else defines and may extend.
    pub const FOREIGN: Self = Self { ignores_unknown_fields: true, ..Self::BODY };
}

pub fn from_value<T: DeserializeOwned>(value: &Value, dialect: Dialect) -> Result<T, Fault> {
    T::deserialize(node::Node { value, dialect })
}

pub fn from_json<T: DeserializeOwned>(json: &[u8], dialect: Dialect) -> Result<T, Fault> {
    from_value(&parse_json(json)?, dialect)
}

/// Names the first few fields that [`Dialect::FOREIGN`] ignores, in a document that it accepts.
pub fn unknown_fields<T: DeserializeOwned>(mut value: Value) -> Vec<Path> {
    const MAX_FIELDS: usize = 8;
    let remove_next = || {
        let path = from_value::<T>(&value, Dialect::BODY).err()?.path;
        let (PathStep::Field(name), parents) = path.steps().split_last()? else { return None };
        let parent = parents.iter().try_fold(&mut value, |value, step| match step {
            PathStep::Field(name) => value.get_mut(name.as_str()),
            PathStep::Index(index) => value.get_mut(*index),
        });
        parent?.as_object_mut()?.remove(name.as_str())?;
        Some(path)
    };
    std::iter::from_fn(remove_next).take(MAX_FIELDS).collect()
}

/// Parses JSON, with or without a byte order mark. serde_json bounds the nesting.
pub fn parse_json(json: &[u8]) -> Result<Value, Fault> {
    /// This is deep enough for any real field, and keeps the message short when the fault is the depth itself.
    const MAX_PATH_STEPS: usize = 12;
    let malformed = |path, cause: &serde_json::Error| {
        Fault::invalid(path, format!("is not valid JSON: {cause}"))
    };

    // Invalid UTF-8 passes through, so that the parser's fault names the field that has it.
    let mut text = Vec::with_capacity(json.len());
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(json)
        .read_to_end(&mut text)
        .map_err(|cause| Fault::invalid(Path::ROOT, cause.to_string()))?;
    let mut parser = serde_json::Deserializer::from_slice(&text);
    let value = serde_path_to_error::deserialize(&mut parser).map_err(|error| {
        let path =
            error.path().iter().take(MAX_PATH_STEPS).fold(Path::ROOT, |path, step| match step {
                Segment::Seq { index } => path.index(*index),
                Segment::Map { key } => path.field(key),
                Segment::Enum { .. } | Segment::Unknown => path,
            });
        malformed(path, error.inner())
    })?;
    parser.end().map_err(|cause| malformed(Path::ROOT, &cause))?;
    Ok(value)
}

/// Stands for a field whose content is accepted and dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ignored;

impl<'de> Deserialize<'de> for Ignored {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        IgnoredAny::deserialize(deserializer).map(|_| Self)
    }
}

/// For `deserialize_with`: tells a null field, `Some(None)`, from an omitted one.
pub fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde_json::json;

    use super::*;
    use crate::api::fault::FaultCode::{self, *};

    #[derive(Debug, Default, PartialEq, Deserialize)]
    struct Ship {
        name: String,
        #[serde(default)]
        holds: Vec<Hold>,
        #[serde(default)]
        flags: BTreeMap<String, String>,
        #[serde(default)]
        crew: Vec<u16>,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    struct Hold {
        cargo: Option<Cargo>,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    enum Cargo {
        Tea,
    }

    fn fault(json: &str) -> (String, FaultCode, String) {
        let fault = from_json::<Ship>(json.as_bytes(), Dialect::BODY).unwrap_err();
        (fault.path.to_string(), fault.code, fault.message)
    }

    #[test]
    fn a_fault_names_its_field_and_cause() {
        let cases = [
            (r#"{}"#, "name", Missing, "is required"),
            (r#"{"name": null}"#, "name", Missing, "is required"),
            (r#"{"name": 1}"#, "name", Invalid, "must be a string, not a number"),
            (r#"{"name": "a\u0000"}"#, "name", Invalid, "must not contain a NUL character"),
            (r#"{"name": "a", "mast": 1}"#, "mast", ExtraForbidden, "is not a known field"),
            (r#"["a"]"#, "", Invalid, "must be an object, not a list"),
            (
                r#"{"name": "a", "holds": [{}, []]}"#,
                "holds[1]",
                Invalid,
                "must be an object, not a list",
            ),
            (
                r#"{"name": "a", "holds": [{"cargo": "Rum"}]}"#,
                "holds[0].cargo",
                Invalid,
                r#"is "Rum"; it must be one of: Tea"#,
            ),
            (
                r#"{"name": "a", "flags": {"\u0000": ""}}"#,
                "flags.\u{fffd}",
                Invalid,
                "must not contain a NUL character",
            ),
            (
                r#"{"name": "a", "crew": [70000]}"#,
                "crew[0]",
                Invalid,
                "is 70000; it must be a whole number from 0 to 65535",
            ),
            (
                r#"{"name": "a", "crew": [1.5]}"#,
                "crew[0]",
                Invalid,
                "is 1.5; it must be a whole number from 0 to 65535",
            ),
            (
                r#"{"name": "a", "crew": ["1"]}"#,
                "crew[0]",
                Invalid,
                "must be a whole number, not a string",
            ),
        ];
        for (json, path, code, message) in cases {
            assert_eq!(fault(json), (path.into(), code, message.into()), "{json}");
        }
    }

    #[test]
    fn broken_json_is_located() {
        let (path, _, message) = fault("{\"name\": \"a\",\r\n \"holds\": [{\"cargo\": Tea}]}");
        assert_eq!(path, "holds[0].cargo");
        assert!(message.contains("line 2 column"), "{message}");
        assert!(fault(r#"{"name": "a"} {}"#).2.contains("trailing characters"));
    }

    #[test]
    fn deep_nesting_is_refused_with_a_short_path() {
        let (path, _, message) = fault(&format!(r#"{{"holds": {}"#, "[".repeat(100_000)));
        assert!(path.starts_with("holds[0]") && path.len() < 100, "{path}");
        assert!(message.contains("recursion limit"), "{message}");
    }

    #[test]
    fn dialects_differ_only_where_they_say() {
        let ship = Ship { name: "a".into(), crew: vec![3], ..Ship::default() };
        let read = |value, dialect| from_value::<Ship>(&value, dialect).ok();
        let cases = [
            (json!({"name": "a", "crew": [3.0], "holds": null, "mast": null}), Dialect::BODY),
            (json!({"name": "a", "crew": "3"}), Dialect::TEXT),
            (json!({"name": "a", "crew": [3], "mast": 1}), Dialect::FOREIGN),
        ];
        for (value, dialect) in cases {
            assert_eq!(read(value.clone(), dialect).as_ref(), Some(&ship));
            assert_eq!(read(value, Dialect::MERGE_PATCH), None);
        }
    }
}
