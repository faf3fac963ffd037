//! Table tests of single transitions. The simulation in `tests/simulation` covers their sequences.

mod handovers;
mod rollouts;

use std::time::Duration;

use berth_model::{
    admission::{Assignment, Grant, ReasonCode, SizePool, queueing::NodeName},
    cluster::ClusterName,
    identity::Namespace,
    observability::event::EventType,
    primitives::id::{ProtonId, RawId},
    runtime::autoscaling::Scaling,
    workload::{
        proton::FrozenProton,
        replacement::{Candidate, ReplacementConfig, ReplacementKind, Strategy},
        replica::{Replica, ReplicaCondition},
        status::{
            Verdict,
            WorkloadStatus::{self, *},
        },
    },
};
use serde_json::{Value, from_value, json};

use super::*;

fn id<Id: From<RawId>>(number: u64) -> Id {
    RawId::new(1, number).into()
}

fn actor() -> Actor {
    Actor { id: id(1), username: from_value(json!("ada")).unwrap() }
}

/// Makes a service of two replicas, with these fields of its spec replaced.
fn frozen(fields: Value) -> FrozenProton {
    let shape = json!({"resources": {"cpu": 1, "memory": 1000, "gpus": 0}, "containers": [], "placement": {"groups": []}});
    let mut spec = json!({
        "sizes": [{"resolved": {}, "shape": shape}], "volumes": [], "containers": [], "pullCredentials": [],
        "mode": {"service": {"port": 80}}, "replicaCount": 2, "startupTimeoutSeconds": 600,
    });
    spec.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    FrozenProton { spec: from_value(spec).unwrap(), runtime: Default::default() }
}

fn ready(count: u32) -> Observation {
    let ready =
        ReplicaCondition { kind: "Ready".into(), value: true, met: true, ..Default::default() };
    let replica = Replica { conditions: vec![ready], ..Default::default() };
    Observation {
        verdict: Verdict::new(Running, "Ready", "They are ready."),
        replicas: Some(vec![replica; count as usize]),
        log_tail: None,
        service_address: Some([10, 0, 0, 1].into()),
    }
}

/// One workload, and the effects of the last command on it.
struct Case {
    state: WorkloadState,
    effects: Effects,
}

impl Case {
    fn pending(spec: Value) -> Self {
        let attributes = json!({"name": "web", "description": "", "importance": "low", "scheduling": {}, "presets": []});
        let new = NewWorkload {
            id: id(2),
            organization: id(3),
            actor: actor(),
            attributes: from_value(attributes).unwrap(),
            priority: 0,
            proton: id(4),
            artifact: id(5),
            frozen: frozen(spec),
        };
        let Transition { state, effects } = create(new, DateTime::UNIX_EPOCH);
        Self { state, effects }
    }

    fn running(spec: Value) -> Self {
        let case = Self::pending(spec);
        let active = case.state.active.id;
        case.admit(active).run(active)
    }

    fn then(self, command: Command) -> Self {
        let Transition { state, effects } =
            decide(&self.state, command, DateTime::UNIX_EPOCH).unwrap();
        Self { state, effects }
    }

    fn admit(self, proton: ProtonId) -> Self {
        let reservation = self.state.proton(proton).unwrap().reservation.clone().unwrap();
        let Phase::Pending(Pending { count, .. }) = reservation.phase else {
            panic!("it must wait")
        };
        let grant = &Grant::unplaced(Assignment::default(), count);
        let launch =
            Launch { template: json!({"of": proton}), draft_lifetime: None, provisioning: None };
        self.then(Command::Admit { reservation: reservation.id, grant, launch })
    }

    fn run(self, proton: ProtonId) -> Self {
        let generation = self.state.generation;
        let deployment = &self.state.proton(proton).unwrap().deployment.clone();
        let observation = ready(self.state.proton(proton).unwrap().desired);
        self.then(Command::Dispatch { generation, deployment })
            .report_on(proton, Report::Observed(observation))
    }

    fn report_on(self, proton: ProtonId, report: Report) -> Self {
        let generation = self.state.generation;
        self.then(Command::Report { generation, reports: vec![(proton, report)] })
    }

    fn report(self, report: Report) -> Self {
        let active = self.state.active.id;
        self.report_on(active, report)
    }

    fn stop(self) -> Self {
        self.then(Command::Stop { actor: actor() })
    }

    fn preempt(self) -> Self {
        let reservation = self.state.active.reservation.as_ref().unwrap().id;
        let (reason, displacers) = (ReasonCode::Preempted.because("Gone."), &Default::default());
        self.then(Command::Preempt { reservation, reason, displacers })
    }

    fn replace(self, spec: Value) -> Self {
        self.replace_by(Strategy::Rolling, spec)
    }

    fn replace_by(self, strategy: Strategy, spec: Value) -> Self {
        self.replace_with(strategy, Default::default(), spec)
    }

    fn replace_with(self, strategy: Strategy, config: ReplacementConfig, spec: Value) -> Self {
        let new = NewReplacement {
            id: id(6),
            kind: ReplacementKind::Settings,
            strategy,
            config,
            proton: id(7),
            artifact: id(5),
            candidate: Candidate { frozen: frozen(spec), capped_from: None, images: None },
        };
        self.then(Command::Replace {
            actor: actor(),
            new: new.into(),
            context: &Context::default(),
        })
    }

    /// Takes every step that is due.
    fn advance(mut self) -> Self {
        let timers = Timers { context: &Context::default(), runs_draft: false, requests: None };
        while self.state.next_step_in(timers, DateTime::UNIX_EPOCH) == Some(Duration::ZERO) {
            self = self.then(Command::Advance(timers));
        }
        self
    }

    fn events(&self) -> Vec<EventType> {
        self.effects.events.iter().map(|event| event.kind).collect()
    }
}

fn exited(status: WorkloadStatus) -> Report {
    let outcome = JobOutcome::Exited {
        verdict: Verdict::new(status, "Exited", "It ended."),
        exit_code: Some(i32::from(status == Failed)),
        log_tail: Vec::new(),
        has_stuck_pods: false,
    };
    Report::JobEnded(JobEnd { outcome, replicas: Vec::new(), period: None })
}

#[test]
fn each_transition_has_its_status_its_events_and_its_duties() {
    use EventType as E;
    let (waiting, service) = (|| Case::pending(json!({})), || Case::running(json!({})));
    let job = || Case::running(json!({"mode": {"job": {"maxRetries": 1}}}));
    let delete = || Command::Delete { actor: actor() };
    let removed = |case: Case| case.report(Report::Removed);
    // The last columns say whether it holds quota, wakes the reconciler, and invalidates routes.
    let cases = [
        (waiting(), Submitted, vec![E::Created], [false, false, false]),
        (waiting().admit(id(4)), Provisioning, vec![E::Admitted], [true, true, false]),
        (service(), Running, vec![E::Running], [true, false, false]),
        (waiting().stop(), Stopped, vec![E::StopRequested, E::Stopped], [false, false, false]),
        (waiting().admit(id(4)).stop(), Stopped, vec![E::StopRequested, E::Stopped], [false; 3]),
        (waiting().stop().stop(), Stopped, vec![], [false, false, false]),
        (waiting().then(delete()), Stopped, vec![E::Deleted, E::Stopped], [false, true, true]),
        (service().stop(), Stopping, vec![E::StopRequested], [true, true, true]),
        (removed(service().stop()), Stopped, vec![E::Stopped], [false, false, false]),
        (service().preempt(), Interrupted, vec![E::Preempted], [true, true, true]),
        (removed(service().preempt()), Interrupted, vec![], [false, false, true]),
        (removed(service().preempt().stop()), Stopped, vec![E::Stopped], [false, false, false]),
        (
            job().report(exited(Failed)),
            Provisioning,
            vec![E::NotReady, E::Retried],
            [true, true, false],
        ),
        (
            job().report(exited(Failed)).report(exited(Failed)),
            Stopping,
            vec![],
            [true, true, false],
        ),
        (removed(job().report(exited(Succeeded))), Succeeded, vec![E::Succeeded], [false; 3]),
        (
            removed(job().preempt().report(exited(Succeeded))),
            Succeeded,
            vec![E::Succeeded],
            [false; 3],
        ),
    ];
    for (row, (case, status, events, duties)) in cases.into_iter().enumerate() {
        let Case { state, effects } = &case;
        let found =
            [state.active.holds_quota(), effects.wakes_reconciler, effects.invalidates_routes];
        assert_eq!((state.status(), case.events(), found), (status, events, duties), "row {row}");
    }
}

#[test]
fn a_start_is_refused_with_advice_unless_the_workload_is_stopped_or_on_its_way_up() {
    let cases = [
        (Stopped, Ok(true)),
        (Running, Ok(false)),
        (Errored, Err("stop it first")),
        (Stopping, Err("start it once it has stopped")),
        (Interrupted, Err("it restarts by itself once it is admitted")),
        (Succeeded, Err("create a new workload instead")),
    ];
    for (status, expected) in cases {
        let mut state = Case::pending(json!({})).stop().state;
        state.active.status = status;
        let start = Command::Start { actor: actor(), context: &Context::default() };
        let found = decide(&state, start, DateTime::UNIX_EPOCH).map(|next| next.state != state);
        let refusal = |advice| Refusal::Conflict(format!("The workload is {status}; {advice}."));
        assert_eq!(found, expected.map_err(refusal));
    }
}

#[test]
fn a_report_or_a_decision_from_before_a_change_is_stale() {
    let running = Case::running(json!({}));
    let (generation, read) =
        (running.state.generation, running.state.reservations(&mut SizePool::default()));
    assert!(running.state.is_unchanged(&read[0]));
    let stopping = running.stop();
    assert!(!stopping.state.is_unchanged(&read[0]));
    let before = stopping.state.clone();
    let late =
        stopping.then(Command::Report { generation, reports: vec![(id(4), Report::Removed)] });
    assert_eq!(late.state, before);
}

#[test]
fn objects_that_are_seen_are_recorded_although_their_dispatch_was_lost() {
    for (service_address, expected) in [(None, Stopped), (Some([10, 0, 0, 1].into()), Stopping)] {
        let verdict = Verdict::new(Launching, "Starting", "No replica is ready.");
        let seen =
            Observation { verdict, replicas: Some(Vec::new()), log_tail: None, service_address };
        let observed = Case::pending(json!({})).admit(id(4)).report(Report::Observed(seen));
        assert_eq!(observed.stop().state.status(), expected);
    }
}

#[test]
fn a_start_wakes_the_reconciler_while_another_proton_is_being_released() {
    for (is_candidate_gone, wakes) in [(false, true), (true, false)] {
        let replacing = Case::running(json!({})).replace(json!({})).admit(id(7)).run(id(7));
        let mut stopped = replacing.stop().report(Report::Removed);
        if is_candidate_gone {
            stopped = stopped.report_on(id(7), Report::Removed);
        }
        let started = stopped.then(Command::Start { actor: actor(), context: &Context::default() });
        assert_eq!(started.effects.wakes_reconciler, wakes);
    }
}

#[test]
fn a_lower_count_takes_over_the_running_replicas_with_their_nodes() {
    let mut case = Case::running(json!({"replicaCount": 3}));
    let allocation = case.state.active.phase_mut().unwrap().allocation_mut().unwrap();
    for (slot, node) in allocation.slots.iter_mut().zip(["a", "b", "c"]) {
        slot.node = Some(node.to_owned().try_into().unwrap());
    }
    let case = case.replace(json!({"replicaCount": 2})).admit(id(7)).run(id(7)).advance();
    let nodes = |proton: &ProtonState| -> String {
        let slots = &proton.phase().unwrap().allocation().unwrap().slots;
        slots.iter().flat_map(|slot| slot.node.as_deref().map(str::to_owned)).collect()
    };
    let (new, old) = (&case.state.active, &case.state.others[0]);
    assert_eq!((new.id, nodes(new), nodes(old)), (id(7), "ab".into(), "c".into()));
    assert_eq!((old.is_releasing(), &new.template), (true, &old.template));
    let done = case.report_on(id(4), Report::Removed).advance();
    assert_eq!(done.events(), [EventType::ReplacementCompleted]);
}

#[test]
fn a_rollback_claims_no_more_than_the_previous_proton_asks_for() {
    let scaler = json!({"least": 1, "most": 4, "goals": [], "idleSeconds": 60, "downDelaySeconds": 60, "metricsPath": "/", "metricsPort": 80});
    for (spec, claimed) in
        [(json!({"replicaCount": 3}), 3), (json!({"replicaCount": 1, "scaler": scaler}), 1)]
    {
        let mut case = Case::running(spec);
        case.state.active.desired = 3;
        case.state.active.phase_mut().unwrap().allocation_mut().unwrap().slots =
            vec![Default::default(); 3];
        let replaced = case.replace_by(Strategy::Recreate, json!({"startupTimeoutSeconds": 60}));
        let state = replaced.admit(id(7)).report_on(id(4), Report::Removed).state;
        let namespace = Namespace { organization: id(3), name: "team".into(), is_bound: false };
        let cluster = ClusterContext { namespace, is_unreachable: false, is_draining: false };
        let context =
            &Context { clusters: [(ClusterName::default(), cluster)].into(), ..Context::default() };
        let cancel = Command::CancelReplacement { actor: actor(), context };
        let state = decide(&state, cancel, DateTime::UNIX_EPOCH).unwrap().state;
        let Some(Phase::Pending(Pending { place: WaitingPlace::Claiming(claim), .. })) =
            state.active.phase()
        else {
            panic!("it must claim its quota")
        };
        assert_eq!(claim.count, claimed);
    }
}

#[test]
fn waking_from_zero_leaves_the_empty_deployment_to_the_scheduler() {
    let scaler = json!({"least": 0, "most": 4, "goals": [], "idleSeconds": 60, "downDelaySeconds": 60, "metricsPath": "/", "metricsPort": 80});
    let scale = |case: Case, from, to| {
        let (scaling, context) = (Scaling::between(from, to), &Context::default());
        case.then(Command::Scale { proton: id(4), scaling, context })
    };
    let grown = scale(Case::running(json!({"replicaCount": 1, "scaler": scaler})), 1, 3);
    let wanted = grown.state.reservations(&mut SizePool::default());
    let counts = wanted.iter().map(|it| (it.reservation.is_scale_up, it.reservation.count));
    assert!(counts.eq([(true, 2), (false, 1)]));

    let at_zero = scale(grown, 3, 0).report(Report::Shrunk);
    assert!(at_zero.state.active.is_scaled_to_zero());
    let waking = scale(at_zero, 0, 1);
    assert!(waking.state.active.is_pending() && !waking.effects.wakes_reconciler);
    assert_eq!(scale(waking, 0, 1).events(), []);
}

#[test]
fn after_a_restore_only_a_queues_workload_that_lacks_pods_is_requeued() {
    for (queue, pods, is_requeued) in
        [(json!("a"), 1, true), (json!("a"), 2, false), (json!(null), 1, false)]
    {
        let mut case = Case::running(json!({}));
        let held = case.state.active.phase_mut().unwrap().allocation_mut().unwrap();
        held.assignment.queue = from_value(queue).unwrap();
        let pods = &[(case.state.active.deployment.clone(), pods)].into();
        let case = case.then(Command::RequeueIfShortOfPods { cluster: &Default::default(), pods });
        assert_eq!(case.state.active.is_releasing(), is_requeued);
    }
}

#[test]
fn after_a_restore_a_rollback_does_not_take_back_the_quota_that_is_being_released() {
    let mut case = Case::running(json!({}));
    let held = case.state.active.phase_mut().unwrap().allocation_mut().unwrap();
    held.assignment.queue = from_value(json!("a")).unwrap();
    let (cluster, pods) = (&Default::default(), &Default::default());
    let state = case
        .replace_by(Strategy::Recreate, json!({"startupTimeoutSeconds": 60}))
        .admit(id(7))
        .then(Command::RequeueIfShortOfPods { cluster, pods })
        .then(Command::CancelReplacement { actor: actor(), context: &Context::default() })
        .state;
    assert_eq!(state.active.id, id(4));
    assert!(matches!(
        state.active.phase(),
        Some(Phase::Releasing { then: AfterRelease::Requeue(_), .. })
    ));
}

#[test]
fn the_active_proton_gets_the_traffic_that_no_other_takes() {
    let mut state = Case::running(json!({})).replace(json!({})).state;
    state.others[0].diverted_percent = 10;
    assert!(state.protons().map(|proton| state.traffic_percent(proton)).eq([90, 10]));
}

#[test]
fn a_priority_comes_from_the_first_class_that_the_organization_may_use() {
    let values = [("urgent", 900), ("importance-low", -5), ("importance-moderate", 50)];
    let cases = [
        (json!(null), json!("urgent"), "high", 900),
        (json!(null), json!("deleted"), "high", 200),
        (json!(null), json!(null), "moderate", 50),
        (json!(["importance-high"]), json!("urgent"), "high", 200),
        (json!([]), json!("urgent"), "critical", -5),
    ];
    for (allowed, class, importance, expected) in cases {
        let priorities = Priorities {
            values: values.map(|(name, value)| (name.into(), value)).into(),
            base: 0,
            allowed: from_value(allowed).unwrap(),
        };
        let mut attributes = Case::pending(json!({})).state.attributes;
        attributes.scheduling.priority_class = from_value(class).unwrap();
        attributes.importance = from_value(json!(importance)).unwrap();
        assert_eq!(priorities.priority_of(&attributes), expected, "{attributes:?}");
    }
}

#[test]
fn a_priority_class_counts_where_no_workload_priority_class_does() {
    let classes = json!([
        ["WorkloadPriorityClass", "both", {"value": 1}],
        ["PriorityClass", "both", {"value": 2}],
        ["PriorityClass", "pods", {"value": 3}],
        ["PriorityClass", "usual", {"value": 1_000, "globalDefault": true}],
    ]);
    let priorities = Priorities::new(from_value(classes).unwrap(), None);
    let cases = [
        (Some("both"), "low", 1),
        (Some("pods"), "high", 3),
        (None, "low", 1_000),
        (None, "high", 1_200),
    ];
    for (class, importance, expected) in cases {
        let mut attributes = Case::pending(json!({})).state.attributes;
        attributes.scheduling.priority_class = from_value(json!(class)).unwrap();
        attributes.importance = from_value(json!(importance)).unwrap();
        assert_eq!(priorities.priority_of(&attributes), expected, "{class:?} {importance}");
    }
}

#[test]
fn a_job_is_queued_for_the_newest_reachable_cluster() {
    let choose = |clusters: &[(&str, bool)]| {
        job_cluster((0..).zip(clusters).map(|(second, (name, is_unreachable))| ClusterInUse {
            name: ClusterName::try_from(name.to_string()).unwrap(),
            is_unreachable: *is_unreachable,
            proton_created_at: DateTime::from_timestamp(second, 0).unwrap(),
        }))
    };
    assert_eq!(&*choose(&[]), "default");
    assert_eq!(&*choose(&[("old", false), ("new", false)]), "new");
    assert_eq!(&*choose(&[("old", false), ("new", true)]), "old");
}

#[test]
fn refusals_are_remembered_until_every_replica_is_ready_and_then_requeue_a_bound_service() {
    let node: NodeName = from_value(json!("a")).unwrap();
    let placed = |topology: Value| {
        let mut case = Case::running(json!({}));
        let reservation = case.state.active.reservation.as_mut().unwrap();
        reservation.scheduling = from_value(json!({"topology": topology})).unwrap();
        let Phase::Admitted { allocation, .. } = &mut reservation.phase else { panic!() };
        allocation.slots[0].node = Some(node.clone());
        case
    };
    let refuse = |case: Case| {
        let (generation, deployment) =
            (case.state.generation, &case.state.active.deployment.clone());
        case.then(Command::RecordRefusal { generation, deployment, node: &node, cause: "Full." })
    };
    let see_ready = |case: Case, count| case.report(Report::Observed(ready(count)));
    for (topology, ready, expected) in [
        (json!({"required": "rack"}), 1, Interrupted),
        (json!({"required": "rack"}), 2, Running),
        (json!({"preferred": "rack"}), 1, Running),
    ] {
        let case = (0..4).fold(placed(topology), |case, _| refuse(see_ready(case, ready)));
        assert_eq!(case.state.active.status, expected, "{ready} ready");
    }
}
