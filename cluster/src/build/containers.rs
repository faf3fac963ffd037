//! The two containers of a build's pod. The daemon runs the Dockerfile and has no login. The client
//! has the logins and runs nothing of the tenant's.

use berth_model::{admission::queueing::ResourceName, primitives::quantity::Memory};
use itertools::Itertools;
use k8s_openapi::{
    DeepMerge,
    api::core::v1::{
        AppArmorProfile, Capabilities, Container, EnvVar, ResourceRequirements, SecurityContext,
        VolumeMount,
    },
    apimachinery::pkg::api::resource::Quantity,
};

use super::{
    BuildExit, BuildRequest, BuilderSettings, CLIENT_CONTAINER, DAEMON_CONTAINER, Isolation,
    RegistrySettings, render::secret_key,
};
use crate::render::container::{literal, no_gpus, plain, requirements};

/// The ids that a build's user namespace has on the node. They are above those that Kubernetes gives
/// pods and OpenShift its first projects, and below 2^31, which some programs read as negative.
const FIRST_ID: u32 = 1_500_000_000;
const ID_COUNT: u32 = 600_000_000;
/// A node must have this much free. It fits a framework's image, and the smallest disk that clouds give a node.
const DISK_REQUEST: Memory = Memory::from_mebibytes(10 << 10);
/// With a cache, the node's disk holds only the source, once packed and once unpacked.
const DISK_REQUEST_WITH_CACHE: Memory = Memory::from_mebibytes(2 << 10);

/// What both containers are made from.
#[derive(Clone, Copy)]
pub(super) struct Containers<'a> {
    pub request: BuildRequest<'a>,
    pub builder: &'a BuilderSettings,
    pub registry: &'a RegistrySettings,
    /// Why the build has no layer cache, if it has none.
    pub no_cache_cause: Option<&'a str>,
}

impl Containers<'_> {
    pub fn daemon(self) -> Container {
        let own = [
            plain("ROOT_ID", &self.root_id().to_string()),
            plain("ID_COUNT", &ID_COUNT.to_string()),
            self.cache_share(2),
        ];
        // With SYS_ADMIN, the runtime's seccomp profile allows mounts and namespaces. Its AppArmor profile never does.
        let mut capabilities = vec!["SYS_ADMIN".to_owned()];
        capabilities
            .extend((self.request.isolation == Isolation::OwnNode).then(|| "NET_ADMIN".into()));
        let mut security = SecurityContext {
            run_as_user: Some(0),
            capabilities: Some(Capabilities { add: Some(capabilities), drop: None }),
            app_armor_profile: Some(AppArmorProfile {
                type_: "Unconfined".into(),
                localhost_profile: None,
            }),
            ..Default::default()
        };
        security.merge_from(self.builder.security_context.clone());
        let mut resources = requirements(&self.builder.size);
        let disk =
            if self.no_cache_cause.is_some() { DISK_REQUEST } else { DISK_REQUEST_WITH_CACHE };
        let disk = Quantity(disk.min(self.builder.disk).bytes().to_string());
        resources.requests.get_or_insert_default().insert(ResourceName::STORAGE.into(), disk);
        Container {
            name: DAEMON_CONTAINER.into(),
            security_context: Some(security),
            resources: Some(resources),
            ..self.running(
                include_str!("buildkitd.sh"),
                [],
                own,
                [cache_mount("buildkit", "/cache")],
            )
        }
    }

    pub fn client(self) -> Container {
        let Self { request, registry, .. } = self;
        let bases = (request.plan.bases.iter())
            .map(|base| format!("{} {} {}", base.architecture, base.image, base.context));
        let note =
            self.no_cache_cause.map(|cause| format!("This build has no layer cache: {cause}."));
        let own = [
            plain("ARCHITECTURE", &request.architecture.to_string()),
            plain("BASES", &{ bases }.join("\n")),
            plain("BUILT_BEFORE", &request.built_before.join(" ")),
            plain("SOURCE", request.source_image),
            plain("DESTINATION", request.destination),
            plain(
                "INSECURE_HOST",
                if registry.is_insecure { registry.location.host() } else { "" },
            ),
            plain("NOTE", &note.unwrap_or_default()),
            self.cache_share(4),
        ];
        let security = SecurityContext {
            // Volumes belong to root, and the daemon's socket to the group of the daemon's root.
            run_as_user: Some(0),
            run_as_group: Some(self.root_id().into()),
            allow_privilege_escalation: Some(false),
            capabilities: Some(Capabilities { add: None, drop: Some(vec!["ALL".into()]) }),
            se_linux_options: self.builder.security_context.se_linux_options.clone(),
            ..Default::default()
        };
        // The daemon's limit on the disk counts for the whole pod.
        let mut limits = requirements(&self.builder.size).limits;
        limits.get_or_insert_default().remove(ResourceName::STORAGE);
        let requests = [("cpu", "10m"), ("memory", "32Mi")]
            .map(|(name, it)| (name.into(), Quantity(it.into())));
        let mounts = [cache_mount("images", "/images"), mount("secrets", "/secrets")];
        Container {
            name: CLIENT_CONTAINER.into(),
            security_context: Some(security),
            resources: Some(ResourceRequirements {
                requests: Some(requests.into()),
                limits,
                claims: None,
            }),
            ..self.running(include_str!("build.sh"), self.buildctl_arguments(), own, mounts)
        }
    }

    fn buildctl_arguments(self) -> impl Iterator<Item = String> {
        let BuildRequest { id, options, architecture, may_reuse, .. } = self.request;
        let arguments = options.build_args.iter().flatten();
        let secrets = options.secrets().iter().enumerate();
        // The label makes the image this build's alone, so that deleting it takes nothing from another.
        [format!("--opt=platform=linux/{architecture}"), format!("--opt=label:berth/build={id}")]
            .into_iter()
            .chain(options.target().map(|target| format!("--opt=target={target}")))
            .chain(arguments.map(|(name, value)| format!("--opt=build-arg:{name}={value}")))
            .chain(secrets.map(|(index, it)| {
                format!("--secret=id={},src=/secrets/{}", it.id, secret_key(index))
            }))
            .chain((!may_reuse).then(|| "--no-cache".into()))
    }

    fn running(
        self,
        script: &str,
        arguments: impl IntoIterator<Item = String>,
        variables: impl IntoIterator<Item = EnvVar>,
        mounts: impl IntoIterator<Item = VolumeMount>,
    ) -> Container {
        let command = ["sh", "-c", script, "sh"].map(String::from).into_iter().chain(arguments);
        let common = [no_gpus(), plain("SSL_CERT_DIR", "/etc/ssl/certs:/ca")];
        Container {
            image: self.builder.image.clone(),
            command: Some(command.map(|word| literal(&word)).collect()),
            env: Some(BuildExit::variables().chain(common).chain(variables).collect()),
            volume_mounts: Some(
                [mount("shared", "/shared"), mount("ca", "/ca")]
                    .into_iter()
                    .chain(mounts)
                    .collect(),
            ),
            ..Default::default()
        }
    }

    fn root_id(self) -> u32 {
        match self.request.isolation {
            Isolation::UserNamespace => FIRST_ID,
            Isolation::OwnNode => 0,
        }
    }

    /// Half of the disk is kept for unpacked layers and a quarter for packed ones. The rest is for the build itself.
    fn cache_share(self, divisor: u64) -> EnvVar {
        plain("CACHE_MB", &(self.builder.disk.bytes() / divisor / 1_000_000).to_string())
    }
}

fn mount(volume: &str, path: &str) -> VolumeMount {
    VolumeMount { name: volume.into(), mount_path: path.into(), ..Default::default() }
}

/// Each container sees only its own folder of the cache.
fn cache_mount(folder: &str, path: &str) -> VolumeMount {
    VolumeMount { sub_path: Some(folder.into()), ..mount("cache", path) }
}
