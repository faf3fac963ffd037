//! Reads the documents in a user's files, and finds the line that a field is on.

use std::{
    fmt,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    rc::Rc,
};

use berth_model::{
    admission::queueing::{Document, DocumentKind},
    api::fault::PathStep,
    decode::{YamlBooleans, parse_documents, parse_yaml},
};
use itertools::Itertools;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;
use serde_saphyr::Spanned;

use crate::{Failure, Result, failure::Exit};

/// The server has the same limit.
const MAX_BYTES: u64 = 8 << 20;

pub struct Manifest {
    pub body: Value,
    file: Rc<Source>,
    /// The document's index in the file, followed by its path within any list that holds it.
    steps: Vec<PathStep>,
}

struct Source {
    name: String,
    bytes: Vec<u8>,
}

/// Returns the YAML and JSON files directly inside a folder, by name, or else the path itself.
pub fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if path == "-" || !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let refuse = |cause: &dyn fmt::Display| {
        Exit::Refused.because(format_args!("{}: {cause}", path.display()))
    };
    let entries =
        fs::read_dir(path).and_then(|entries| entries.map_ok(|entry| entry.path()).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|error| refuse(&error))?;
    files.retain(|file| {
        let is_manifest = |end| file.extension().is_some_and(|own| own.eq_ignore_ascii_case(end));
        ["yaml", "yml", "json"].into_iter().any(is_manifest) && file.is_file()
    });
    files.sort();
    if files.is_empty() { Err(refuse(&"has no .yaml, .yml or .json file")) } else { Ok(files) }
}

pub fn read(path: &Path) -> Result<Vec<Manifest>> {
    let (is_piped, mut bytes) = (path == "-", Vec::new());
    let name = if is_piped { "standard input".into() } else { path.display().to_string() };
    let refuse = |cause: &dyn fmt::Display| Exit::Refused.because(format_args!("{name}: {cause}"));
    let input: Box<dyn Read> = if is_piped {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(|error| refuse(&error))?)
    };
    if input.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|error| refuse(&error))? as u64
        > MAX_BYTES
    {
        return Err(refuse(&format_args!("is larger than the limit of {} MiB", MAX_BYTES >> 20)));
    }
    let documents = parse_documents(&bytes).map_err(|fault| refuse(&fault))?;
    if documents.is_empty() {
        return Err(refuse(&"has no document"));
    }
    let file = Rc::new(Source { name, bytes });
    let each = documents
        .into_iter()
        .enumerate()
        .flat_map(|(index, body)| flatten_list(body, vec![PathStep::Index(index)]));
    Ok(each.map(|(body, steps)| Manifest { body, file: Rc::clone(&file), steps }).collect())
}

/// Returns the items of an array or of a `List`, or else the document itself.
fn flatten_list(mut body: Value, steps: Vec<PathStep>) -> Vec<(Value, Vec<PathStep>)> {
    let below = |step: PathStep| [steps.as_slice(), &[step]].concat();
    match body {
        Value::Array(items) => items
            .into_iter()
            .enumerate()
            .map(|(index, item)| (item, below(PathStep::Index(index))))
            .collect(),
        _ if body["kind"].as_str().is_some_and(|kind| kind.ends_with("List"))
            && body["items"].is_array() =>
        {
            flatten_list(body["items"].take(), below(PathStep::Field("items".into())))
        }
        _ => vec![(body, steps)],
    }
}

impl Manifest {
    /// Either field is enough, so that the server can name the other as missing.
    pub fn is_admin_document(&self) -> bool {
        ["apiVersion", "kind"].iter().any(|field| !self.body[field].is_null())
    }

    /// Gives the document this namespace, if its kind can have one and it names none.
    pub fn default_namespace_to(&mut self, namespace: &str) -> Result {
        if !self.is_admin_document() {
            let cause = "--namespace cannot apply to a workload, which always belongs to your own organization";
            return Err(self.with_location(Exit::Refused.because(cause)));
        }
        let may_have_one = DocumentKind::deserialize(&self.body["kind"])
            .is_ok_and(DocumentKind::may_have_organization);
        let metadata = self.body.get_mut("metadata").and_then(Value::as_object_mut);
        if let Some(metadata) = metadata.filter(|_| may_have_one) {
            let own = metadata.entry("namespace").or_insert(Value::Null);
            if own.is_null() || own == "" {
                *own = namespace.into();
            }
        }
        Ok(())
    }

    /// Whether the server would refer to this admin's document as `label`. The document is read as plain JSON,
    /// because the server has just found it invalid.
    pub fn has_label(&self, label: &str) -> bool {
        let [kind, namespace, name] = ["/kind", "/metadata/namespace", "/metadata/name"]
            .map(|pointer| self.body.pointer(pointer).and_then(Value::as_str));
        let name = if kind == Some("Configuration") { Some(Document::SOLE_NAME) } else { name };
        [namespace, None]
            .into_iter()
            .any(|scope| [kind, scope, name].iter().flatten().join("/") == label)
    }

    /// Names the file and, if it can be found, the line of the field at `steps` or of its nearest parent.
    pub fn locate(&self, steps: &[PathStep]) -> String {
        let line = || {
            let mut documents: Vec<Spanned<Outline>> =
                parse_yaml(&self.file.bytes, YamlBooleans::TrueAndFalse).ok()?;
            documents.retain(|document| !matches!(document.value, Outline::Null));
            let [PathStep::Index(first), rest @ ..] = self.steps.as_slice() else { return None };
            let mut node = documents.get(*first)?;
            for step in rest.iter().chain(steps) {
                let Outline::Parent(children) = &node.value else { break };
                let Some((_, child)) = children.iter().find(|(key, _)| key == step) else { break };
                node = child;
            }
            Some(node.referenced.line())
        };
        line().map_or_else(
            || self.file.name.clone(),
            |line| format!("{}, line {line}", self.file.name),
        )
    }

    /// Puts the file and the line in front of each fault.
    pub fn with_location(&self, failure: Failure) -> Failure {
        let message = match failure.faults.as_slice() {
            [] => format!("{}: {failure}", self.locate(&[])),
            faults => faults
                .iter()
                .map(|(steps, message)| format!("{}: {message}", self.locate(steps)))
                .join("\n"),
        };
        failure.exit.because(message)
    }
}

/// A document's keys and indexes, without its values.
enum Outline {
    Null,
    Leaf,
    Parent(Vec<(PathStep, Spanned<Outline>)>),
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::Null)
    }
}

macro_rules! leaves {
    ($($visit:ident: $kind:ty),*) => {$(
        fn $visit<E>(self, _: $kind) -> Result<Self, E> {
            Ok(Self::Leaf)
        }
    )*};
}

impl<'de> Visitor<'de> for Outline {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    leaves!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(Self::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose()).enumerate();
        items
            .map(|(index, item)| Ok((PathStep::Index(index), item?)))
            .try_collect()
            .map(Self::Parent)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let fields = std::iter::from_fn(|| fields.next_entry::<String, _>().transpose());
        fields.map_ok(|(key, value)| (PathStep::Field(key), value)).try_collect().map(Self::Parent)
    }
}
