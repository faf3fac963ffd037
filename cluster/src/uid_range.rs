//! OpenShift gives each namespace a range of user and group ids, and refuses a pod that asks for any other.

use std::borrow::Cow;

use k8s_openapi::api::core::v1::{Namespace, Pod, PodTemplateSpec};
use kube::{Api, ResourceExt};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Cluster, LiveObjects, Result, images::containers_mut};

const UID_RANGE: &str = "openshift.io/sa.scc.uid-range";
const GROUP_RANGES: &str = "openshift.io/sa.scc.supplemental-groups";

/// The first ids of a namespace's ranges, which OpenShift itself would choose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AssignedIds {
    pub user: u32,
    group: u32,
}

impl AssignedIds {
    fn of(namespace: &Namespace) -> Option<Self> {
        // A range is written `start/size` or `start-end`.
        let start = |key| namespace.annotations().get(key)?.split(['/', '-']).next()?.parse().ok();
        let user = start(UID_RANGE)?;
        Some(Self { user, group: start(GROUP_RANGES).unwrap_or(user) })
    }

    /// Gives `None` if the template stays as it is.
    fn apply(self, mut template: PodTemplateSpec, pods: &[Pod]) -> Option<PodTemplateSpec> {
        let pod = template.spec.as_mut()?;
        // An organization that may run root images depends on a constraint that an admin has granted.
        let context =
            pod.security_context.as_mut().filter(|it| it.run_as_non_root == Some(true))?;
        // Pods that were admitted with other ids also have such a constraint, and a new template would restart them.
        let group_of = |pod: &Pod| pod.spec.as_ref()?.security_context.as_ref()?.fs_group;
        if pods.iter().any(|pod| group_of(pod) == context.fs_group) {
            return None;
        }
        (context.run_as_user, context.fs_group) = (Some(self.user.into()), Some(self.group.into()));
        for context in containers_mut(pod).filter_map(|each| each.security_context.as_mut()) {
            (context.run_as_user, context.run_as_group) = (None, None);
        }
        Some(template)
    }
}

impl Cluster {
    /// Gives a stored template the ids that the namespace demands, if it demands any.
    pub async fn with_assigned_ids<'a>(
        &self,
        namespace: &str,
        template: &'a Value,
        live: &LiveObjects,
    ) -> Result<Cow<'a, Value>> {
        let fitted = match self.assigned_ids(namespace).await? {
            Some(ids) => ids.apply(PodTemplateSpec::deserialize(template)?, &live.pods),
            None => None,
        };
        Ok(fitted.map_or(Cow::Borrowed(template), |fitted| Cow::Owned(json!(fitted))))
    }

    pub(crate) async fn assigned_ids(&self, name: &str) -> Result<Option<AssignedIds>> {
        let namespace = match self.cache.get("", name).await.flatten() {
            None => Api::<Namespace>::all(self.client.clone()).get_opt(name).await?,
            cached => cached,
        };
        Ok(namespace.as_ref().and_then(AssignedIds::of))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::from_value;

    use super::*;

    #[test]
    fn the_first_id_of_each_range_is_taken() {
        let ids = |user, group| Some(AssignedIds { user, group });
        for (annotations, expected) in [
            (json!({UID_RANGE: "1000680000/10000"}), ids(1_000_680_000, 1_000_680_000)),
            (json!({UID_RANGE: "500-599", GROUP_RANGES: "7/3,20/5"}), ids(500, 7)),
            (json!({UID_RANGE: "many"}), None),
            (json!({}), None),
        ] {
            let namespace = from_value(json!({"metadata": {"annotations": annotations}})).unwrap();
            assert_eq!(AssignedIds::of(&namespace), expected, "{annotations}");
        }
    }

    #[test]
    fn ids_are_replaced_unless_the_pod_may_be_root_or_runs_already() {
        let spec = |pod: Value, container: Value| json!({"spec": {"securityContext": pod, "containers": [{"name": "a", "securityContext": container}]}});
        let usual = spec(
            json!({"runAsNonRoot": true, "fsGroup": 1_000}),
            json!({"runAsUser": 1_000, "runAsGroup": 1_000}),
        );
        let fitted = spec(json!({"runAsNonRoot": true, "fsGroup": 7, "runAsUser": 500}), json!({}));
        let apply = |template: &Value, pods: Value| {
            let pods: Vec<Pod> = from_value(pods).unwrap();
            let ids = AssignedIds { user: 500, group: 7 };
            json!(ids.apply(from_value(template.clone()).unwrap(), &pods))
        };
        assert_eq!(apply(&usual, json!([])), fitted);
        assert_eq!(apply(&usual, json!([fitted])), fitted);
        assert_eq!(apply(&usual, json!([usual])), Value::Null);
        assert_eq!(apply(&spec(json!({}), json!({})), json!([])), Value::Null);
    }
}
