//! A preset is a named, partial runtime and scheduling block. It is applied once, when a workload
//! is created.

mod merge;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

pub use self::merge::{Attribution, apply};
use crate::{
    admission::queueing::{PresetName, Scheduling},
    api::fault::{Faults, Path},
    decode::{self, Dialect, Ignored},
    primitives::text::Description,
    runtime::Runtime,
};

pub const MAX_PRESETS_PER_ORGANIZATION: u32 = 200;
pub const MAX_PRESETS_PER_WORKLOAD: usize = 16;
const MAX_BYTES: usize = 32 << 10;

/// A partial runtime and scheduling block. Berth stores it as written, so omitted fields stay
/// unset.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
#[schema(as = PresetInput)]
pub struct Preset {
    pub description: Description,
    pub patch_strategy: PatchStrategy,
    /// The runtime fields to set. The preset's group applies to the artifact's group whatever its
    /// name, and a container named `primary` applies to the artifact's primary container.
    /// Containers that the artifact does not have are ignored, and so is `job` for a service.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Runtime>)]
    pub runtime: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Scheduling>)]
    pub scheduling: Option<Map<String, Value>>,
    /// `name` and `scope` are ignored, so that a client can write back what it read.
    #[serde(skip_serializing)]
    name: Ignored,
    #[serde(skip_serializing)]
    scope: Ignored,
}

/// How a preset is merged with a request. With `post_merge`, the preset wins, field by field. With
/// `pre_merge`, the request wins. With `replace`, each block in the preset replaces the request's
/// whole block. With `isnull`, the preset fills only unset fields, and so never adds to a list of
/// volumes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PatchStrategy {
    #[default]
    PostMerge,
    PreMerge,
    Replace,
    #[serde(rename = "isnull")]
    IsNull,
}

/// A preset that the caller's organization can use.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Preset)]
pub struct NamedPreset {
    pub name: PresetName,
    pub scope: PresetScope,
    #[serde(flatten)]
    pub preset: Preset,
}

/// Who owns a preset. An organization's preset overrides an install preset with the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum PresetScope {
    Organization,
    Install,
}

impl Preset {
    /// Validates the preset. References to bundles and queues are checked later, when it is used.
    pub fn check(&self, at: &Path, faults: &mut Faults) {
        let [runtime, scheduling] = [&self.runtime, &self.scheduling]
            .map(|block| Value::from(block.clone().unwrap_or_default()));
        let bytes = runtime.to_string().len() + scheduling.to_string().len();
        if bytes > MAX_BYTES {
            return faults.invalid(
                at.clone(),
                format!("has {bytes} bytes of runtime and scheduling; the limit is {MAX_BYTES}"),
            );
        }
        match decode::from_value::<Runtime>(&runtime, Dialect::BODY) {
            Ok(runtime) => runtime.check(&at.field("runtime"), faults),
            Err(fault) => faults.push(fault.under(&at.field("runtime"))),
        }
        match decode::from_value::<Scheduling>(&scheduling, Dialect::BODY) {
            Ok(scheduling) => scheduling.check(at, None, faults),
            Err(fault) => faults.push(fault.under(&at.field("scheduling"))),
        }
    }
}

#[cfg(test)]
mod tests;
