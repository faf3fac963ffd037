//! The settings of uploads and builds.

use berth_cluster::{BuilderSettings, CacheStorage, Egress, RegistrySettings};
use berth_model::{
    artifact::{build::check_image, source::SourceLimits},
    primitives::{
        quantity::{Cpu, Memory},
        text::{is_dns_label, is_dns_subdomain},
    },
    runtime::{ResourceAllocation, sizing},
};
use berth_workers::{BuildSettings, RegistryFiles};

use super::{Error, Number, Schema, http_url, invalid_setting, text_or};

const DEFAULT_DISK: Memory = Memory::from_mebibytes(40 << 10);
const INVALID_NAME: &str = "is not a name that Kubernetes accepts";

pub fn settings(given: &Schema) -> Result<BuildSettings, Error> {
    let logins = [
        ("buildPushLogin", &given.build_push_login, &given.build_push_login_file),
        ("buildPullLogin", &given.build_pull_login, &given.build_pull_login_file),
    ];
    if let Some((name, ..)) =
        logins.iter().find(|(_, login, file)| login.is_some() && file.is_some())
    {
        return Err(invalid_setting(name)(format!("must not be set together with {name}File")));
    }
    Ok(BuildSettings {
        registry: given.build_registry.clone().map(|location| RegistrySettings {
            location,
            is_insecure: given.build_registry_insecure,
            push_login: given.build_push_login.clone(),
            pull_login: given.build_pull_login.clone(),
            extra_ca: String::new(),
        }),
        files: RegistryFiles {
            push_login: given.build_push_login_file.clone(),
            pull_login: given.build_pull_login_file.clone(),
            extra_ca: given.builder_ca_directory.clone(),
        },
        registry_url: http_url("buildRegistryUrl", &given.build_registry_url)?,
        builder: builder(given)?,
        timeout: given.build_timeout_seconds.seconds(),
        max_concurrent: given.max_concurrent_builds.non_zero(),
    })
}

fn builder(given: &Schema) -> Result<BuilderSettings, Error> {
    let image = given.builder_image.clone();
    image
        .iter()
        .try_for_each(|image| check_image(image, None))
        .map_err(invalid_setting("builderImage"))?;
    let namespace = text_or(&given.builder_namespace, "berth-builds");
    if !is_dns_label(&namespace) {
        return Err(invalid_setting("builderNamespace")(INVALID_NAME));
    }
    if given.builder_runtime_class_name.as_deref().is_some_and(|name| !is_dns_subdomain(name)) {
        return Err(invalid_setting("builderRuntimeClassName")(INVALID_NAME));
    }
    let cache = match (given.builder_cache_enabled, given.builder_cache_storage_class.clone()) {
        (Some(false), _) => CacheStorage::Off,
        (_, None) => CacheStorage::DefaultClass,
        (_, Some(class)) if is_dns_subdomain(&class) => CacheStorage::Class(class),
        (_, Some(_)) => return Err(invalid_setting("builderCacheStorageClass")(INVALID_NAME)),
    };
    let mut allocation = given.builder_resources;
    if allocation == ResourceAllocation::default() {
        allocation = ResourceAllocation {
            cpu: Some(Cpu::from_millicores(500)),
            cpu_limit: Some(Cpu::from_millicores(2_000)),
            memory: Some(Memory::from_mebibytes(1 << 10)),
            memory_limit: Some(Memory::from_mebibytes(4 << 10)),
            ..allocation
        };
    }
    let disk = given.builder_disk.unwrap_or(DEFAULT_DISK);
    Ok(BuilderSettings {
        image,
        namespace,
        size: sizing::of_builder(allocation, disk).map_err(invalid_setting("builderResources"))?,
        security_context: given.builder_security_context.clone(),
        node_selector: given.builder_node_selector.clone(),
        runtime_class: given.builder_runtime_class_name.clone(),
        tolerations: given.builder_tolerations.clone(),
        disk,
        cache,
        egress: Egress {
            rules: given.build_egress.clone(),
            metadata: given.metadata_cidrs.clone(),
        },
    })
}

pub fn source_limits(given: &Schema) -> SourceLimits {
    let defaults = SourceLimits::default();
    SourceLimits {
        max_bytes: given.max_source_bytes.unwrap_or(defaults.max_bytes),
        max_files: given.max_source_files.map_or(defaults.max_files, Number::get),
        max_stored_bytes: given.max_stored_source_bytes.unwrap_or(defaults.max_stored_bytes),
    }
}
