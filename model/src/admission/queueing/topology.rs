//! How a flavor's nodes are grouped into racks and blocks, and how close a workload wants its pods.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::LevelName;
use crate::api::fault::{Faults, Path};

const MAX_LEVELS: usize = 16;

/// The node labels that group nodes into domains, widest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Topology {
    pub levels: Vec<TopologyLevel>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TopologyLevel {
    pub node_label: LevelName,
}

/// How close to each other a workload's pods must be. Each level is a `nodeLabel` of a Topology. At most
/// one of `required`, `preferred` and `unconstrained` may be set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct TopologyRequest {
    /// All pods share one domain of this level, or the workload waits.
    pub required: Option<LevelName>,
    /// All pods share one domain of this level if possible, and otherwise as few domains as possible.
    pub preferred: Option<LevelName>,
    /// The pods go wherever there is room.
    pub unconstrained: bool,
    /// Each run of `sliceSize` pods shares one domain of this level.
    pub slice_level: Option<LevelName>,
    /// The number of pods in a slice. It must divide the replica count.
    #[schema(minimum = 1)]
    pub slice_size: Option<u32>,
}

impl Topology {
    pub fn labels(&self) -> impl Iterator<Item = &LevelName> + Clone {
        self.levels.iter().map(|level| &level.node_label)
    }

    /// Gives 0 for the widest level.
    pub fn position(&self, level: &LevelName) -> Option<usize> {
        self.labels().position(|label| label == level)
    }

    /// Says why the request cannot be met in this topology, as the end of a sentence about it.
    pub fn mismatch(&self, request: &TopologyRequest) -> Option<String> {
        if let Some(level) = request.levels().find(|level| self.position(level).is_none()) {
            return Some(format!("has no level {level}, only {}", self.labels().join(", ")));
        }
        let (level, slice_level) = request.level().zip(request.slice_level.as_ref())?;
        (self.position(slice_level) < self.position(level)).then(|| {
            format!("has the sliceLevel {slice_level} above {level}, so no slice fits in a domain")
        })
    }

    pub(super) fn check(&self, at: &Path, faults: &mut Faults) {
        let (at, count) = (at.field("levels"), self.levels.len());
        if !(1..=MAX_LEVELS).contains(&count) {
            return faults
                .invalid(at, format!("has {count} levels; it must have 1 to {MAX_LEVELS}"));
        }
        for (index, label) in self.labels().enumerate() {
            let at = at.index(index).field("nodeLabel");
            if self.position(label) != Some(index) {
                faults.invalid(at, "is given twice");
            } else if **label == *LevelName::HOSTNAME && index + 1 < count {
                faults.invalid(at, format!("is {label}, which can only be the last level"));
            }
        }
    }
}

impl TopologyRequest {
    /// Gives the level that is required or preferred.
    pub fn level(&self) -> Option<&LevelName> {
        self.required.as_ref().or(self.preferred.as_ref())
    }

    pub fn levels(&self) -> impl Iterator<Item = &LevelName> {
        self.level().into_iter().chain(&self.slice_level)
    }

    pub fn pods_per_slice(&self) -> u32 {
        self.slice_size.unwrap_or(1).max(1)
    }

    /// Whether a placement can break the request, and not just serve it less well.
    pub fn is_binding(&self) -> bool {
        self.required.is_some() || self.pods_per_slice() > 1
    }

    /// Says why the request can be met in none of the install's topologies.
    pub fn mismatch_with_all(&self, topologies: &[Topology]) -> Option<String> {
        let causes: Option<Vec<_>> =
            topologies.iter().map(|topology| topology.mismatch(self)).collect();
        Some(match causes?.as_slice() {
            [] => "names a level, but no admin has applied a Topology".into(),
            causes => {
                format!("fits no Topology: one {}", causes.iter().unique().join("; another "))
            }
        })
    }

    /// `replicas` is `None` in a preset, which does not know the count.
    pub fn check(&self, at: &Path, replicas: Option<u32>, faults: &mut Faults) {
        let kinds = [self.required.is_some(), self.preferred.is_some(), self.unconstrained];
        if kinds.into_iter().filter(|is_set| *is_set).count() > 1 {
            faults
                .invalid(at.clone(), "can have only one of required, preferred and unconstrained");
        }
        match (&self.slice_level, self.slice_size, replicas) {
            (Some(_), None, _) => {
                faults.missing(at.field("sliceSize"), "is required with sliceLevel")
            }
            (None, Some(_), _) => {
                faults.missing(at.field("sliceLevel"), "is required with sliceSize")
            }
            (_, Some(0), _) => faults.invalid(at.field("sliceSize"), "must be at least 1"),
            (_, Some(size), Some(count)) if !count.is_multiple_of(size) => faults.invalid(
                at.field("sliceSize"),
                format!("is {size}, which does not divide the count of {count}"),
            ),
            _ => {}
        }
    }
}
