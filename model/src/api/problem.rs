//! The body of every error response.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    api::fault::{Fault, FaultCode, Faults, PathStep},
    identity::sign_in::OrganizationChoice,
};

/// Why a request was refused. Some clients read `detail` and others `message`, so both are sent.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// The cause, as one sentence.
    pub message: String,
    pub detail: ProblemDetail,
    /// The organizations to choose from, if a token was refused because it names several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub organizations: Vec<OrganizationChoice>,
}

/// The cause as text or, for a request that failed validation, one entry per fault.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum ProblemDetail {
    Text(String),
    Fields(Vec<FieldProblem>),
}

/// One validation error. It is given in both forms that clients expect: `path`, `message`, `code`
/// and `loc`, `msg`, `type`.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FieldProblem {
    #[schema(examples("runtime.containerGroups[0].replicaCount"))]
    pub path: String,
    pub message: String,
    pub code: FaultCode,
    pub loc: Vec<PathStep>,
    pub msg: String,
    #[serde(rename = "type")]
    pub kind: FaultCode,
}

/// The part of a request that a fault is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Body,
    Query,
}

impl Problem {
    pub fn text(message: String) -> Self {
        Self { detail: ProblemDetail::Text(message.clone()), message, organizations: Vec::new() }
    }

    pub fn fields(part: Part, faults: &Faults) -> Self {
        let fields = faults.iter().map(|fault| FieldProblem::new(part, fault)).collect();
        Self { detail: ProblemDetail::Fields(fields), ..Self::text(faults.to_string()) }
    }
}

impl FieldProblem {
    fn new(part: Part, fault: &Fault) -> Self {
        let root = match part {
            Part::Body => "body",
            Part::Query => "query",
        };
        let steps = fault.path.steps();
        Self {
            path: if steps.is_empty() { root.into() } else { fault.path.to_string() },
            message: fault.message.clone(),
            code: fault.code,
            loc: [PathStep::Field(root.into())].into_iter().chain(steps.iter().cloned()).collect(),
            msg: fault.message.clone(),
            kind: fault.code,
        }
    }
}
