//! Merges bundles from their three sources: the built-in list, the admin API and the environment.

use std::collections::{BTreeMap, HashSet};

use super::{Bundle, BundleSource, WORKLOAD_USE_CASE};
use crate::{
    api::fault::{Faults, Path},
    cluster::placement::NodeGroups,
    primitives::quantity::{Cpu, Memory},
};

/// The name, cores and mebibytes of each built-in bundle.
const BUILT_IN: [(&str, u64, u32); 14] = [
    ("nano", 1, 128),
    ("micro", 1, 256),
    ("small", 1, 512),
    ("medium", 1, 1_024),
    ("large", 2, 1_536),
    ("xlarge", 2, 2_048),
    ("2xlarge", 2, 3_072),
    ("3xlarge", 2, 4_096),
    ("4xlarge", 2, 6_144),
    ("5xlarge", 2, 8_192),
    ("6xlarge", 2, 10_240),
    ("7xlarge", 2, 12_288),
    ("8xlarge", 2, 14_336),
    ("16xlarge", 4, 28_672),
];

pub(super) fn describe(cpu: Cpu, memory_mb: u32) -> String {
    format!("{cpu} CPU | {} RAM", Memory::from_mebibytes(memory_mb))
}

fn built_in(size: &str, cores: u64, memory_mb: u32) -> Option<Bundle> {
    let cpu_count = Cpu::from_millicores(cores * 1_000);
    Some(Bundle {
        extra_resources: Default::default(),
        id: format!("cpu.{size}"),
        name: format!("CPU {size}").try_into().ok()?,
        description: describe(cpu_count, memory_mb).try_into().ok(),
        cpu_count,
        memory_mb,
        cpu_limit: None,
        memory_limit_mb: None,
        burst_factor: None,
        use_cases: vec![WORKLOAD_USE_CASE.into()],
        gpu_count: None,
        gpu_maker: None,
        gpu_memory_mb: None,
        gpu_type_label: None,
        gpu_resource_name: None,
        is_default: false,
        source: BundleSource::BuiltIn,
    })
}

/// The bundles set by environment variables. They override all others.
#[derive(Clone, Debug, Default)]
pub struct EnvironmentBundles(Vec<Bundle>);

impl EnvironmentBundles {
    /// Adds the bundles from one environment variable.
    pub fn extend(
        &mut self,
        source: BundleSource,
        bundles: Vec<Bundle>,
        node_groups: &NodeGroups,
    ) -> Result<(), Faults> {
        Faults::collect(|faults| {
            let mut ids: HashSet<_> = self.0.iter().map(|bundle| &bundle.id).collect();
            for (index, bundle) in bundles.iter().enumerate() {
                let at = Path::ROOT.index(index);
                bundle.check(&at, node_groups, faults);
                if !ids.insert(&bundle.id) {
                    faults.invalid(at.field("id"), "is also the id of an earlier bundle");
                }
            }
        })?;
        self.0.extend(bundles.into_iter().map(|bundle| Bundle { source, ..bundle }));
        Ok(())
    }

    /// The variable that sets the bundle `id`, if one does.
    pub fn variable_setting(&self, id: &str) -> Option<&'static str> {
        self.0.iter().find(|bundle| bundle.id == id)?.source.variable()
    }
}

/// A change that an admin made to one bundle through the API.
#[derive(Clone, Debug)]
pub enum BundleEdit {
    Put(Box<Bundle>),
    Removed(String),
}

/// Every bundle of the install, smallest first.
#[derive(Debug)]
pub struct Catalog(Vec<Bundle>);

impl Catalog {
    pub fn new(edits: Vec<BundleEdit>, environment: &EnvironmentBundles) -> Self {
        let keyed = |bundle: Bundle| (bundle.id.clone(), bundle);
        let shipped =
            BUILT_IN.into_iter().filter_map(|(size, cores, mb)| built_in(size, cores, mb));
        let mut by_id: BTreeMap<_, _> = shipped.map(keyed).collect();
        for edit in edits {
            match edit {
                BundleEdit::Put(bundle) => by_id.insert(bundle.id.clone(), *bundle),
                BundleEdit::Removed(id) => by_id.remove(&id),
            };
        }
        by_id.extend(environment.0.iter().cloned().map(keyed));

        let mut bundles: Vec<_> = by_id.into_values().collect();
        bundles.sort_by_key(|bundle| {
            let size = bundle.resources();
            (size.gpus, bundle.gpu_memory(), size.cpu, size.memory)
        });
        Self(bundles)
    }

    pub fn get(&self, id: &str) -> Option<&Bundle> {
        self.iter().find(|bundle| bundle.id == id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Bundle> {
        self.0.iter()
    }

    pub fn for_workloads(&self) -> impl Iterator<Item = &Bundle> {
        self.iter().filter(|bundle| bundle.serves(WORKLOAD_USE_CASE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bundle(size: &str, memory_mb: u32) -> Bundle {
        Bundle { source: BundleSource::Api, ..built_in(size, 1, memory_mb).unwrap() }
    }

    #[test]
    fn only_cpu_bundles_ship() {
        let catalog = Catalog::new(Vec::new(), &EnvironmentBundles::default());
        assert_eq!(catalog.for_workloads().count(), BUILT_IN.len());
        assert!(catalog.iter().all(|bundle| bundle.resources().gpus == 0));
    }

    #[test]
    fn the_environment_beats_admins_who_beat_the_built_in() {
        let mut environment = EnvironmentBundles::default();
        let set = vec![bundle("small", 1), bundle("large", 2)];
        environment.extend(BundleSource::CpuVariable, set, &NodeGroups::default()).unwrap();
        let edits = vec![
            BundleEdit::Put(bundle("small", 3).into()),
            BundleEdit::Put(bundle("nano", 4).into()),
            BundleEdit::Removed("cpu.micro".into()),
            BundleEdit::Removed("cpu.large".into()),
        ];
        let catalog = Catalog::new(edits, &environment);

        let sizes = ["small", "large", "nano", "micro", "medium"]
            .map(|size| catalog.get(&format!("cpu.{size}")).map(|bundle| bundle.memory_mb));
        assert_eq!(sizes, [Some(1), Some(2), Some(4), None, Some(1_024)]);
        assert_eq!(environment.variable_setting("cpu.small"), Some("LRS_CPU_CONTAINER_SIZES"));
        assert_eq!(environment.variable_setting("cpu.nano"), None);
    }

    #[test]
    fn an_id_is_set_once_across_both_variables() {
        let mut environment = EnvironmentBundles::default();
        let mut set =
            |source| environment.extend(source, vec![bundle("a", 1)], &NodeGroups::default());
        set(BundleSource::CpuVariable).unwrap();
        let refusal = set(BundleSource::GpuVariable).unwrap_err().to_string();
        assert_eq!(refusal, "[0].id: is also the id of an earlier bundle");
    }
}
