//! The facts from outside a workload that its transitions depend on.

use std::collections::BTreeMap;

use berth_model::{
    admission::queueing::{ClassName, DocumentKind, PriorityClass, Requeuing},
    cluster::ClusterName,
    identity::Namespace,
    workload::{Importance, WorkloadAttributes},
};

/// The install's configuration and clusters, as they apply to one organization.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub priorities: Priorities,
    pub requeuing: Requeuing,
    pub allows_root_images: bool,
    pub clusters: BTreeMap<ClusterName, ClusterContext>,
}

#[derive(Clone, Debug)]
pub struct ClusterContext {
    pub namespace: Namespace,
    pub is_unreachable: bool,
    pub is_draining: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Priorities {
    /// The value of each class.
    pub values: BTreeMap<String, i32>,
    /// The value of the `globalDefault` PriorityClass, or 0. The importances count up from it.
    pub base: i32,
    /// The classes that the organization may use. `None` allows all.
    pub allowed: Option<Vec<ClassName>>,
}

impl Context {
    pub(crate) fn is_unreachable(&self, cluster: &ClusterName) -> bool {
        self.clusters.get(cluster).is_some_and(|cluster| cluster.is_unreachable)
    }
}

impl Priorities {
    /// Takes the classes of both kinds. Where they share a name, the WorkloadPriorityClass counts.
    pub fn new(
        mut classes: Vec<(DocumentKind, String, PriorityClass)>,
        allowed: Option<Vec<ClassName>>,
    ) -> Self {
        // Kubernetes too takes the lowest, should there be several.
        let defaults = classes.iter().filter(|(.., class)| class.global_default);
        let base = defaults.map(|(.., class)| class.value).min().unwrap_or(0);
        classes.sort_by_key(|(kind, ..)| *kind == DocumentKind::WorkloadPriorityClass);
        let mut values = BTreeMap::new();
        values.extend(classes.into_iter().map(|(_, name, class)| (name, class.value)));
        Self { values, base, allowed }
    }

    pub fn allows(&self, class: &str) -> bool {
        self.allowed.as_ref().is_none_or(|allowed| allowed.iter().any(|name| **name == *class))
    }

    /// Takes the workload's own class, or else the class of its importance, or else that of `low`. A
    /// class that the organization may not use is skipped.
    pub fn priority_of(&self, workload: &WorkloadAttributes) -> i32 {
        let own = workload.scheduling.priority_class.as_deref().filter(|class| self.allows(class));
        own.and_then(|class| self.values.get(class).copied()).unwrap_or_else(|| {
            let of_importance = importance_class(workload.importance);
            let (class, default) = match self.allows(of_importance.0) {
                true => of_importance,
                false => importance_class(Importance::Low),
            };
            self.values.get(class).copied().unwrap_or(self.base.saturating_add(default))
        })
    }
}

/// Gives the class that stands for an importance, and what it adds to the base unless an admin defines the class.
fn importance_class(importance: Importance) -> (&'static str, i32) {
    match importance {
        Importance::Low => ("importance-low", 0),
        Importance::Moderate => ("importance-moderate", 100),
        Importance::High => ("importance-high", 200),
        Importance::Critical => ("importance-critical", 300),
    }
}
