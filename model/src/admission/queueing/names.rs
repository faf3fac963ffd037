//! The names in configuration documents. They follow Kubernetes' rules, so they are safe in any message.

use std::{borrow::Borrow, fmt, ops::Deref, sync::Arc};

use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

use crate::primitives::text::{Quoted, is_dns_label, is_dns_subdomain, is_qualified_name};

const SUBDOMAIN: &str =
    "at most 253 lowercase letters, digits, - and ., with a letter or digit at each end";

macro_rules! names {
    ($($(#[$doc:meta])* $name:ident: $is_valid:ident, $rule:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, ToSchema, sqlx::Type)]
        #[serde(try_from = "String")]
        #[schema(value_type = String)]
        #[sqlx(transparent, no_pg_array)]
        pub struct $name(pub(crate) Arc<str>);

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                match $is_valid(&text) {
                    true => Ok(Self(text.into())),
                    false => Err(format!("is {}; it must be {}", Quoted(&text), $rule)),
                }
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                self
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self)
            }
        }
    )*};
}

names! {
    /// The name of a ResourceFlavor.
    FlavorName: is_dns_subdomain, SUBDOMAIN;
    /// The name of a ClusterQueue or of a LocalQueue.
    QueueName: is_dns_subdomain, SUBDOMAIN;
    /// The name of a cluster.
    ClusterName: is_dns_label, "at most 63 lowercase letters, digits and -, with a letter or digit at each end";
    /// The name of a Cohort.
    CohortName: is_dns_subdomain, SUBDOMAIN;
    /// The name of a WorkloadPriorityClass.
    ClassName: is_dns_subdomain, SUBDOMAIN;
    /// The name of a preset.
    PresetName: is_dns_subdomain, SUBDOMAIN;
    /// The name of a PersistentVolumeClaim.
    ClaimName: is_dns_subdomain, SUBDOMAIN;
    /// The name of a RuntimeClass.
    RuntimeClassName: is_dns_subdomain, SUBDOMAIN;
    /// The name of a Topology.
    TopologyName: is_dns_subdomain, SUBDOMAIN;
    /// The name of an AdmissionCheck or of a ProvisioningRequestConfig.
    CheckName: is_dns_subdomain, SUBDOMAIN;
    /// The name of a Kubernetes node.
    NodeName: is_dns_subdomain, SUBDOMAIN;
    /// The node label that stands for a level of a Topology.
    LevelName: is_qualified_name, "a node label such as topology.kubernetes.io/zone";
    /// A Kubernetes resource, such as `cpu` or `nvidia.com/gpu`.
    ResourceName: is_qualified_name, "a resource such as cpu, memory or nvidia.com/gpu";
}

impl QueueName {
    /// The LocalQueue that a workload joins unless it names another.
    pub const DEFAULT: &str = "default";
}

impl LevelName {
    pub const HOSTNAME: &str = "kubernetes.io/hostname";
}

impl ResourceName {
    pub const CPU: &str = "cpu";
    pub const MEMORY: &str = "memory";
    pub const STORAGE: &str = "ephemeral-storage";
    /// A queue that covers this resource is charged 1 for each pod.
    pub const PODS: &str = "pods";

    /// Whether this is an extended resource, such as a GPU.
    pub fn is_device(&self) -> bool {
        self.contains('/')
    }

    /// Whether messages call this device a GPU.
    pub fn is_gpu(&self) -> bool {
        self.is_device() && (self.contains("gpu") || self.starts_with("nvidia.com/mig-"))
    }

    pub fn is_huge_pages(&self) -> bool {
        self.starts_with("hugepages-")
    }

    pub fn is_bytes(&self) -> bool {
        [Self::MEMORY, Self::STORAGE].contains(&&**self) || self.is_huge_pages()
    }

    pub fn pods() -> Self {
        Self(Self::PODS.into())
    }
}
