//! A Kubernetes label selector.

use std::{collections::BTreeMap, slice};

use serde::{Deserialize, Serialize};

use crate::{
    api::fault::{Faults, Path},
    cluster::placement::check_labels,
    primitives::text::{is_label_value, is_qualified_name},
};

/// A label selector. An empty selector matches everything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Selector {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    match_labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Requirement {
    key: String,
    operator: Operator,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Selector {
    /// `values_of` gives the values of a label. There are several if a namespace has several names.
    pub fn matches<'a, I: Iterator<Item = &'a str>>(&self, values_of: impl Fn(&str) -> I) -> bool {
        let has_any = |key: &str, wanted: &[String]| {
            values_of(key).any(|value| wanted.iter().any(|each| each == value))
        };
        let is_met = |Requirement { key, operator, values }: &Requirement| match operator {
            Operator::In => has_any(key, values),
            Operator::NotIn => !has_any(key, values),
            Operator::Exists => values_of(key).next().is_some(),
            Operator::DoesNotExist => values_of(key).next().is_none(),
        };
        self.match_labels.iter().all(|(key, value)| has_any(key, slice::from_ref(value)))
            && self.match_expressions.iter().all(is_met)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    pub(super) fn check(&self, at: &Path, faults: &mut Faults) {
        check_labels(&at.field("matchLabels"), &self.match_labels, faults);
        for (index, Requirement { key, operator, values }) in
            self.match_expressions.iter().enumerate()
        {
            let at = at.field("matchExpressions").index(index);
            if !is_qualified_name(key) || !values.iter().all(|value| is_label_value(value)) {
                faults.invalid(at, "has a key or a value that is not valid in a Kubernetes label");
            } else if values.is_empty() == matches!(operator, Operator::In | Operator::NotIn) {
                faults.invalid(
                    at.field("values"),
                    "must be given for In and NotIn, and only for them",
                );
            }
        }
    }
}
