//! Where the pods of workloads and builds may connect to.
//!
//! A NetworkPolicy can only allow, and policies add up. So a metadata address is blocked by leaving it out
//! of what is allowed, and Berth allows nothing to a pod that someone else's egress policy selects.

use berth_model::{
    api::fault::{Faults, Path},
    primitives::id::InstallId,
};
use ipnet::IpNet;
use itertools::Itertools;
use k8s_openapi::{
    api::networking::v1::{
        IPBlock, NetworkPolicy, NetworkPolicyEgressRule, NetworkPolicyPeer, NetworkPolicyPort,
        NetworkPolicySpec,
    },
    apimachinery::pkg::{
        apis::meta::v1::{LabelSelector, LabelSelectorRequirement},
        util::intstr::IntOrString,
    },
};
use kube::api::ObjectMeta;
use serde::Deserialize;

use super::{selecting, unless_empty};
use crate::labels::{self, Labels};

const DEFAULT_METADATA_CIDRS: [&str; 11] = [
    // The whole link-local range, which has nearly every cloud's metadata service and the agents
    // that hand out credentials.
    "169.254.0.0/16",
    "168.63.129.16/32",       // Azure's WireServer
    "100.100.100.200/32",     // Alibaba Cloud
    "192.0.0.192/32",         // Oracle Cloud, formerly
    "fd00:ec2::254/128",      // AWS
    "fd00:ec2::23/128",       // EKS Pod Identity
    "fd20:ce::254/128",       // Google Cloud
    "fd00:c1::a9fe:a9fe/128", // Oracle Cloud
    "fd00:a9fe:a9fe::1/128",  // Akamai
    "fd00:42::42/128",        // Scaleway
    "fe80::a9fe:a9fe/128",    // OpenStack
];

/// The addresses that Berth's egress rules never allow. DNS is the exception, because some clouds
/// serve it from these addresses.
#[derive(Clone, Debug, Deserialize)]
pub struct MetadataCidrs(Vec<IpNet>);

impl Default for MetadataCidrs {
    fn default() -> Self {
        Self(DEFAULT_METADATA_CIDRS.iter().filter_map(|cidr| cidr.parse().ok()).collect())
    }
}

/// The `egress` of a NetworkPolicy, as an admin gives it. By default it allows everything.
#[derive(Clone, Debug, Deserialize)]
pub struct EgressRules(Vec<NetworkPolicyEgressRule>);

impl Default for EgressRules {
    fn default() -> Self {
        Self(vec![NetworkPolicyEgressRule::default()])
    }
}

impl EgressRules {
    pub fn check(&self, faults: &mut Faults) {
        for (index, rule) in self.0.iter().enumerate() {
            let at = Path::ROOT.index(index);
            for (index, peer) in rule.to.iter().flatten().enumerate() {
                if let Some(cause) = peer_fault(peer) {
                    faults.invalid(at.field("to").index(index), cause);
                }
            }
            for (index, port) in rule.ports.iter().flatten().enumerate() {
                if let Some(cause) = port_fault(port) {
                    faults.invalid(at.field("ports").index(index), cause);
                }
            }
        }
    }
}

fn peer_fault(peer: &NetworkPolicyPeer) -> Option<&'static str> {
    let has_selector = peer.namespace_selector.is_some() || peer.pod_selector.is_some();
    match &peer.ip_block {
        None if has_selector => None,
        Some(block) if !has_selector => parse_block(block)
            .is_none()
            .then_some("needs a cidr such as 10.0.0.0/8, and each except must be a part of it"),
        _ => Some("needs either an ipBlock, or a namespaceSelector or podSelector"),
    }
}

fn port_fault(port: &NetworkPolicyPort) -> Option<&'static str> {
    let is_number = |number| (1..=65_535).contains(number);
    match (&port.port, &port.end_port) {
        _ if !matches!(port.protocol.as_deref(), None | Some("TCP" | "UDP" | "SCTP")) => {
            Some("must have the protocol TCP, UDP or SCTP")
        }
        (None | Some(IntOrString::String(_)), None) => None,
        (Some(IntOrString::Int(first)), last)
            if is_number(first)
                && last.as_ref().is_none_or(|last| is_number(last) && first <= last) =>
        {
            None
        }
        _ => Some("needs a port from 1 to 65535, and no endPort below it"),
    }
}

fn parse_block(block: &IPBlock) -> Option<(IpNet, Vec<IpNet>)> {
    let parse = |text: &String| text.parse().ok().as_ref().map(IpNet::trunc);
    let cidr = parse(&block.cidr)?;
    let part = |text| parse(text).filter(|part| cidr.contains(part) && *part != cidr);
    Some((cidr, block.except.iter().flatten().map(part).collect::<Option<_>>()?))
}

/// The destinations that an install allows for workloads, or for builds.
#[derive(Clone, Debug, Default)]
pub struct Egress {
    pub rules: EgressRules,
    pub metadata: MetadataCidrs,
}

impl Egress {
    /// Renders the egress policy. DNS and the peers in `always` are allowed however narrow the
    /// rules are. `others` are the namespace's other policies.
    pub(crate) fn policy<'a>(
        &self,
        install: InstallId,
        metadata: ObjectMeta,
        always: Vec<NetworkPolicyPeer>,
        others: impl Iterator<Item = &'a NetworkPolicy>,
    ) -> NetworkPolicy {
        let own = labels::of_install(install);
        let exclusions: Option<Vec<_>> = others
            .filter_map(|policy| policy.spec.as_ref())
            .filter(|spec| spec.policy_types.iter().flatten().any(|kind| kind == "Egress"))
            .filter_map(|spec| {
                match overlap(&own, &spec.pod_selector.clone().unwrap_or_default()) {
                    Overlap::None => None,
                    Overlap::All => Some(None),
                    Overlap::Those(requirement) => Some(Some(negated(requirement))),
                }
            })
            .collect();
        let always =
            unless_empty(always).map(|to| NetworkPolicyEgressRule { to: Some(to), ports: None });
        let rules =
            always.iter().chain(&self.rules.0).filter_map(|rule| self.without_metadata(rule));
        let spec = NetworkPolicySpec {
            policy_types: Some(vec!["Egress".into()]),
            // If another policy selects all the pods, this one has no rules. It then allows
            // nothing, and keeps the pods isolated if the other policy is deleted.
            egress: exclusions.is_some().then(|| [dns()].into_iter().chain(rules).collect()),
            pod_selector: Some(LabelSelector {
                match_expressions: exclusions.and_then(unless_empty),
                ..selecting(own)
            }),
            ingress: None,
        };
        NetworkPolicy { metadata, spec: Some(spec) }
    }

    /// Removes the metadata addresses from a rule. Returns `None` if no destination is left,
    /// because Kubernetes reads an empty list as "everywhere".
    fn without_metadata(&self, rule: &NetworkPolicyEgressRule) -> Option<NetworkPolicyEgressRule> {
        let peers = rule.to.clone().and_then(unless_empty).unwrap_or_else(everywhere);
        let peers = peers.into_iter().filter_map(|peer| {
            let Some(block) = &peer.ip_block else { return Some(peer) };
            let (cidr, except) = parse_block(block)?;
            let blocked = self.metadata.0.iter().map(IpNet::trunc);
            if blocked.clone().any(|blocked| blocked.contains(&cidr)) {
                return None;
            }
            let except = except.into_iter().chain(blocked.filter(|blocked| cidr.contains(blocked)));
            Some(addresses(cidr, except.unique().map(|part| part.to_string()).collect()))
        });
        // The API server fills the protocol in, and the policy should compare equal afterwards.
        let ports = rule.ports.iter().flatten().cloned().map(|port| NetworkPolicyPort {
            protocol: port.protocol.or_else(|| Some("TCP".into())),
            ..port
        });
        Some(NetworkPolicyEgressRule {
            to: Some(unless_empty(peers.collect())?),
            ports: unless_empty(ports.collect()),
        })
    }
}

/// Allows DNS to any address, because resolvers can run as pods, on nodes, or at the metadata
/// address. OpenShift's listen on 5353, and a policy sees the pod's port rather than the Service's.
fn dns() -> NetworkPolicyEgressRule {
    let ports = [53, 5_353].into_iter().cartesian_product(["UDP", "TCP"]);
    let ports = ports.map(|(port, protocol)| NetworkPolicyPort {
        protocol: Some(protocol.into()),
        port: Some(IntOrString::Int(port)),
        end_port: None,
    });
    NetworkPolicyEgressRule { to: None, ports: Some(ports.collect()) }
}

/// Returns peers that match every destination. Pods are listed separately, because with Cilium an
/// `ipBlock` matches no pod.
fn everywhere() -> Vec<NetworkPolicyPeer> {
    let pods =
        NetworkPolicyPeer { namespace_selector: Some(Default::default()), ..Default::default() };
    let all = [IpNet::V4(Default::default()), IpNet::V6(Default::default())];
    [pods].into_iter().chain(all.map(|cidr| addresses(cidr, Vec::new()))).collect()
}

fn addresses(cidr: IpNet, except: Vec<String>) -> NetworkPolicyPeer {
    let block = IPBlock { cidr: cidr.to_string(), except: unless_empty(except) };
    NetworkPolicyPeer { ip_block: Some(block), ..Default::default() }
}

/// Which of Berth's pods another policy selects.
enum Overlap {
    None,
    All,
    /// The policy selects at most the pods that meet this requirement.
    Those(LabelSelectorRequirement),
}

/// Works out which of Berth's pods a selector matches. All of them have the labels in `own`. Their
/// other labels vary, and webhooks may add more.
fn overlap(own: &Labels, selector: &LabelSelector) -> Overlap {
    let equalities = selector.match_labels.iter().flatten().map(|(key, value)| {
        let values = Some(vec![value.clone()]);
        LabelSelectorRequirement { key: key.clone(), operator: "In".into(), values }
    });
    let (decided, open): (Vec<_>, Vec<_>) = equalities
        .chain(selector.match_expressions.clone().unwrap_or_default())
        .partition(|requirement| own.contains_key(&requirement.key));
    let is_met = |requirement: &LabelSelectorRequirement| {
        let is_listed = requirement
            .values
            .iter()
            .flatten()
            .any(|value| own.get(&requirement.key) == Some(value));
        match requirement.operator.as_str() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            operator => operator == "Exists",
        }
    };
    if !decided.iter().all(is_met) {
        return Overlap::None;
    }
    // A selector cannot negate several requirements at once, so use the one that the fewest of
    // Berth's pods meet.
    let breadth = |requirement: &LabelSelectorRequirement| match (
        requirement.operator.as_str(),
        requirement.key.starts_with("berth/"),
    ) {
        ("In" | "Exists", false) => 0,
        ("In" | "DoesNotExist", true) => 1,
        ("NotIn", true) => 2,
        _ => 3,
    };
    open.into_iter().min_by_key(breadth).map_or(Overlap::All, Overlap::Those)
}

fn negated(requirement: LabelSelectorRequirement) -> LabelSelectorRequirement {
    let operator = match requirement.operator.as_str() {
        "In" => "NotIn",
        "NotIn" => "In",
        "Exists" => "DoesNotExist",
        _ => "Exists",
    };
    LabelSelectorRequirement { operator: operator.into(), ..requirement }
}

#[cfg(test)]
mod tests;
