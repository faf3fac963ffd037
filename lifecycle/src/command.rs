//! Everything that can happen to a workload.

use std::{collections::HashMap, net::IpAddr, ops::Range, sync::Arc, time::Duration};

use berth_model::{
    admission::{
        Assignment, Displacers, Evacuation, Grant, Reason, ReplicaMove, WaitDetails,
        queueing::{NodeName, Provisioning},
    },
    artifact::Artifact,
    cluster::ClusterName,
    observability::event::EventType,
    primitives::{
        id::{
            ArtifactId, OrganizationId, ProtonId, ReplacementId, ReservationId, UserId, WorkloadId,
        },
        text::Name,
    },
    runtime::{autoscaling::Scaling, job::TaskCounts, volume::ClaimGrant},
    workload::{
        WorkloadAttributes, WorkloadPatch,
        proton::{FrozenProton, ResolvedImages},
        replacement::{Candidate, Comparison, ReplacementConfig, ReplacementKind, Strategy},
        replica::Replica,
        status::{ForcedStop, Verdict, WorkloadStatus},
    },
};
use chrono::{DateTime, Utc};

use crate::Context;

#[derive(Debug)]
pub enum Command<'a> {
    // From the workload's users.
    Update {
        actor: Actor,
        patch: &'a WorkloadPatch,
        context: &'a Context,
    },
    Start {
        actor: Actor,
        context: &'a Context,
    },
    Stop {
        actor: Actor,
    },
    Delete {
        actor: Actor,
    },
    Replace {
        actor: Actor,
        new: Box<NewReplacement>,
        context: &'a Context,
    },
    CancelReplacement {
        actor: Actor,
        context: &'a Context,
    },
    AdvanceReplacement {
        actor: Actor,
    },
    /// Records that `artifact`, the draft that the workload runs, is being locked.
    Promote {
        actor: Actor,
        id: ReplacementId,
        artifact: &'a Artifact,
    },
    RerunFailedTasks {
        actor: Actor,
        context: &'a Context,
    },

    // From the reconcile job of an array, or of a job that waits for others.
    FollowDependencies {
        dependencies: &'a [Dependency],
        context: &'a Context,
    },
    FollowTasks {
        counts: TaskCounts,
        wait: Option<&'a str>,
    },
    /// Stops or deletes a task for its array.
    EndTask {
        is_deleted: bool,
    },

    // From platform admins.
    /// Stops the workload for an admin, or for a rule that an admin has set.
    ForceStop {
        admin: Option<Actor>,
        stop: ForcedStop,
    },
    WarnIdle(&'a str),
    OrganizationSuspended {
        admin: UserId,
    },
    OrganizationDeleted {
        admin: UserId,
    },
    /// Stops the workload if it mounts more than `grants` allow.
    EnforceVolumeGrants {
        grants: &'a [ClaimGrant],
        admin: Option<UserId>,
    },
    ClusterRemoved(&'a ClusterName),

    // From the scheduler. A `ReservationId` may also name a scale-up.
    Admit {
        reservation: ReservationId,
        grant: &'a Grant,
        launch: Launch,
    },
    AdmitScaleUp {
        scale_up: ReservationId,
        grant: &'a Grant,
    },
    /// Gives each of the reservation's replicas its node.
    Move {
        reservation: ReservationId,
        nodes: &'a [Option<NodeName>],
    },
    /// Moves a replica so that another workload fits. `waiter` describes that one to this workload's users.
    MakeRoom {
        reservation: ReservationId,
        replica: &'a ReplicaMove,
        waiter: String,
    },
    Evacuate {
        reservation: ReservationId,
        step: &'a Evacuation,
    },
    /// Records that somebody waits for the quota or the nodes of the pods that the reservation is removing.
    Hurry {
        reservation: ReservationId,
    },
    Wait {
        reservation: ReservationId,
        wait: &'a WaitDetails,
    },
    /// Keeps the quota that others are giving up for this reservation.
    Claim {
        reservation: ReservationId,
        claim: &'a Grant,
        reason: &'a Reason,
    },
    /// Charges a workload that ran without a queue to the queue that its organization now has.
    Adopt {
        reservation: ReservationId,
        assignment: &'a Assignment,
    },
    Preempt {
        reservation: ReservationId,
        reason: Reason,
        displacers: &'a Displacers,
    },
    /// Takes a replica from each of these nodes. The service keeps running on the others.
    PreemptReplicas {
        reservation: ReservationId,
        nodes: &'a [Option<NodeName>],
        reason: Reason,
    },
    /// Evicts the proton for a reason other than preemption, such as the drain of its queue.
    Requeue {
        reservation: ReservationId,
        reason: &'a Reason,
    },
    /// Evicts the proton from a lost cluster, and frees its quota without waiting for its pods.
    Abandon {
        reservation: ReservationId,
        reason: &'a Reason,
    },

    // From the first survey after a restore or a failover, if that found unknown pods.
    /// Requeues what has fewer pods in `cluster` than it was admitted for. `pods` counts them by Deployment.
    RequeueIfShortOfPods {
        cluster: &'a ClusterName,
        pods: &'a HashMap<String, usize>,
    },

    // From the autoscaler and the gateway.
    Scale {
        proton: ProtonId,
        scaling: Scaling,
        context: &'a Context,
    },
    /// Records an event about something that keeps the autoscaler from acting.
    ScalingBlocked {
        proton: ProtonId,
        kind: EventType,
        message: &'a str,
        wish: Option<Scaling>,
    },

    // From the reconciler. `generation` is the one that it read.
    /// Records that the Deployment's objects may exist from now on. It comes before any write to Kubernetes.
    /// A survey also sends it for the objects that it finds.
    Dispatch {
        generation: i64,
        deployment: &'a str,
    },
    RecordImages {
        generation: i64,
        deployment: &'a str,
        found: &'a ResolvedImages,
        /// The template with the users that were found.
        template: Arc<serde_json::Value>,
    },
    /// Records where the Deployment's pods are, if that is not where they were placed.
    RecordNodes {
        generation: i64,
        deployment: &'a str,
        nodes: &'a [Option<NodeName>],
    },
    /// Records that kube-scheduler will not bind a pod to the node that it was placed on.
    RecordRefusal {
        generation: i64,
        deployment: &'a str,
        node: &'a NodeName,
        cause: &'a str,
    },
    RecordReachedPod {
        proton: ProtonId,
        pod: &'a str,
    },
    SetDrainingPods {
        deployment: &'a str,
        pods: &'a [String],
    },
    Report {
        generation: i64,
        reports: Vec<(ProtonId, Report)>,
    },
    /// Takes the next step that time, or a change of status, has made due.
    Advance(Timers<'a>),
}

/// A job that another waits for. One that was deleted before it succeeded is `terminated`.
#[derive(Debug)]
pub struct Dependency {
    pub name: String,
    pub status: WorkloadStatus,
    pub summary: String,
}

/// The user who gave a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Actor {
    pub id: UserId,
    pub username: Name,
}

#[derive(Debug)]
pub struct NewWorkload {
    pub id: WorkloadId,
    pub organization: OrganizationId,
    pub actor: Actor,
    pub attributes: WorkloadAttributes,
    pub priority: i32,
    pub proton: ProtonId,
    pub artifact: ArtifactId,
    pub frozen: FrozenProton,
}

#[derive(Debug)]
pub struct NewReplacement {
    pub id: ReplacementId,
    pub kind: ReplacementKind,
    pub strategy: Strategy,
    pub config: ReplacementConfig,
    pub proton: ProtonId,
    pub artifact: ArtifactId,
    pub candidate: Candidate,
}

/// What the workers add to an admission.
#[derive(Debug)]
pub struct Launch {
    /// The proton ignores it if it joins a Deployment that already has a template.
    pub template: serde_json::Value,
    /// How long a service may run while its artifact is a draft.
    pub draft_lifetime: Option<Duration>,
    pub provisioning: Option<Provisioning>,
}

/// What decides whether a timed step is due.
#[derive(Clone, Copy, Debug)]
pub struct Timers<'a> {
    pub context: &'a Context,
    /// Whether the artifact of the active proton is a draft.
    pub runs_draft: bool,
    /// The requests to both versions so far, while a canary is being judged.
    pub requests: Option<&'a Comparison>,
}

/// What the reconciler found of one proton.
#[derive(Clone, Debug)]
pub enum Report {
    Observed(Observation),
    JobEnded(JobEnd),
    Provisioned,
    ProvisioningFailed(String),
    /// Says whether several nodes can mount all of its volumes.
    VolumesAreShared(bool),
    /// The replicas that are moving are no longer needed.
    SuccessorsReady,
    /// The pods that a scale-down or a handover removed are gone.
    Shrunk,
    /// Its pods and objects are gone.
    Removed,
    StillThere(Reason),
    /// Its release has passed its deadline, and is completed although pods may remain.
    ReleaseForced(Reason),
}

/// What was found of a proton that should run. A field that is `None` keeps its stored value.
#[derive(Clone, Debug)]
pub struct Observation {
    pub verdict: Verdict,
    pub replicas: Option<Vec<Replica>>,
    pub log_tail: Option<Vec<String>>,
    pub service_address: Option<IpAddr>,
}

/// The end of one attempt of a job.
#[derive(Clone, Debug)]
pub struct JobEnd {
    pub outcome: JobOutcome,
    pub replicas: Vec<Replica>,
    /// When its pods ran, if all of them have ended.
    pub period: Option<Range<DateTime<Utc>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JobOutcome {
    /// The pods ended by themselves. The verdict is `succeeded` or `failed`.
    Exited {
        verdict: Verdict,
        exit_code: Option<i32>,
        log_tail: Vec<String>,
        has_stuck_pods: bool,
    },
    /// The cluster took a pod away. The job waits for admission again, as it does after a preemption.
    Disrupted {
        cause: String,
        backoff: Duration,
    },
    DeadlineExceeded,
}
