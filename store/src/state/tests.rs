use std::{collections::BTreeSet, sync::Arc};

use berth_lifecycle::*;
use berth_model::{
    admission::queueing::NodeName,
    admission::{Assignment, Displacers, Grant, QuotaState, ReasonCode, SizePool},
    workload::{
        replacement::{ReplacementKind, Strategy},
        status::{ForcedStop, StopCause, Verdict, WorkloadStatus},
    },
};
use futures::future::join_all;
use serde_json::{Value, from_value, json};

use super::{
    proton_row::ProtonRow,
    replacement_row::ReplacementRow,
    reservation_row::{ReservationRow, ScaleUpRow},
    workload_row::WorkloadRow,
    *,
};
use crate::{
    new_id,
    tests::fixtures::{TestStore, stored_spec},
};

fn at(seconds: i64) -> DateTime<Utc> {
    DateTime::from_timestamp(seconds, 1_000).unwrap()
}

fn grant() -> Grant {
    let assignment = Assignment {
        queue: from_value(json!("research")).unwrap(),
        flavors: from_value(json!({"cpu": "any"})).unwrap(),
        ..Assignment::default()
    };
    Grant::unplaced(assignment, 2)
}

/// Gives a reservation in each phase, with every optional part present in at least one.
fn phases() -> Vec<Phase> {
    let reason = ReasonCode::Preempted.because("Why.");
    let eviction = Eviction { reason: reason.clone(), not_before: at(5) };
    let mut allocation = Allocation::new(grant());
    let node: NodeName = from_value(json!("node-1")).unwrap();
    let step = HandoverStep::Draining;
    allocation.handovers = vec![Handover { node: Some(node.clone()), step, since: at(4) }];
    allocation.slots[1] = ReplicaSlot { node: Some(node.clone()) };
    let scale_up = ScaleUp {
        id: new_id(),
        version: 0,
        count: 2,
        claimed: Some(1),
        claimed_nodes: vec![node.clone()],
        reasons: vec![reason.clone()],
        queued_at: at(6),
    };
    let releasing =
        |then| Phase::Releasing { allocation: allocation.clone(), reason: reason.clone(), then };
    vec![
        Phase::Pending(Pending {
            not_before: None,
            place: WaitingPlace::InQueue(grant().assignment.queue),
            ..Pending::new(3, StartOrder::BesideOthers)
        }),
        Phase::Pending(Pending {
            not_before: Some(at(7)),
            place: WaitingPlace::Claiming(Grant { nodes: vec![node; 2], ..grant() }),
            was_refused: true,
            eviction_reason: Some(reason.clone()),
            ..Pending::new(3, StartOrder::AfterOthers)
        }),
        Phase::Admitted { allocation: Allocation::new(grant()), scale_up: None },
        releasing(AfterRelease::Stop),
        releasing(AfterRelease::Requeue(eviction.clone())),
        releasing(AfterRelease::StopEvicted(eviction)),
        releasing(AfterRelease::Finish(Verdict::new(
            WorkloadStatus::Failed,
            "Error",
            "It failed.",
        ))),
        Phase::Admitted { allocation: allocation.clone(), scale_up: Some(scale_up) },
    ]
}

/// Gives every field that a transition may change a value other than its first one.
fn change_everything(state: &mut WorkloadState) {
    let attributes = json!({"name": "other", "description": "New.", "importance": "high", "scheduling": {"cannotBorrow": true}, "presets": []});
    state.attributes = from_value(attributes).unwrap();
    (state.revision, state.generation) = (state.revision.next(), 7);
    state.draining = DrainingPods { names: vec!["pod".into()], round: 3 };
    state.forced_stop = Some(ForcedStop { cause: StopCause::Idle, message: "Idle.".into() });
    (state.updated_at, state.deleted_at) = (at(1), Some(at(2)));

    let candidate = ProtonState { id: new_id(), reservation: None, ..state.active.clone() };
    state.replacement = Some(ReplacementState {
        id: new_id(),
        kind: ReplacementKind::Settings,
        strategy: Strategy::Recreate,
        config: Default::default(),
        requested_by: new_id(),
        candidate: candidate.id,
        previous: state.active.id,
        was_stopped: true,
        previous_grant: Some(grant()),
        phase: ReplacementPhase::Staged,
        rollout: from_value(
            json!({"servingReplicas": 2, "isGradual": true, "step": 1, "failure": "Slow."}),
        )
        .unwrap(),
        since: at(3),
        message: "Warming up.".into(),
        switched_at: Some(at(4)),
        created_at: at(3),
    });
    state.others.push(candidate);

    let verdict = Verdict::new(WorkloadStatus::Errored, "Error", "It crashed.");
    state.active = ProtonState {
        updated_at: at(1),
        runtime: Arc::new(from_value(json!({"containerGroups": [{"replicaCount": 3}]})).unwrap()),
        desired: 3,
        scaled_at: at(2),
        template: Some(Arc::new(json!({"spec": {}}))),
        images: [("main".into(), Default::default())].into(),
        expires_at: Some(at(3)),
        diverted_percent: 5,
        replica_limit: Some(2),
        location: Some(Location { cluster: Default::default(), has_objects: true }),
        status: verdict.status,
        reason: verdict.reason.clone(),
        summary: verdict.summary.clone(),
        replicas: Some(Arc::new(vec![Default::default()])),
        log_tail: vec!["a \"quoted\", {braced} line".into(), "NULL".into()],
        last_failure: Some(LastFailure { verdict, since: at(4) }),
        service_address: Some([10, 0, 0, 1].into()),
        reached_pod: Some("pod".into()),
        requeues: 2,
        retries: 1,
        exit_code: Some(3),
        awaits_jobs: true,
        rerun_at: Some(at(8)),
        running_since: Some(at(5)),
        unready_since: Some(at(6)),
        ..state.active.clone()
    };
    let reservation = state.active.reservation.as_mut().unwrap();
    reservation.scheduling = state.attributes.scheduling.clone();
    (reservation.priority, reservation.queued_at, reservation.since) = (9, at(7), at(8));
    (reservation.awaited_since, reservation.grows_back_to) = (Some(at(9)), Some(4));
    reservation.mobility =
        from_value(json!({"hasSharedVolumes": true, "pausedUntil": at(9)})).unwrap();
    reservation.displacers = Displacers { demand: u64::MAX, workloads: [new_id()].into() };
    let flavor = json!({"name": "any", "failures": 1, "retryAt": at(9)});
    let failed = json!({"refusedNodes": ["a", "b"], "nodesToLeave": ["a"], "unprovisionedFlavors": [flavor]});
    reservation.failed_starts = from_value(failed).unwrap();
    reservation.provisioning =
        from_value(json!({"name": "a", "flavor": "any", "config": {"provisioningClassName": "b"}}))
            .unwrap();
}

impl TestStore {
    /// Saves a state that no command needs to have led to, and gives it.
    async fn force(&self, id: WorkloadId, edit: impl FnOnce(&mut WorkloadState)) -> WorkloadState {
        let mut tx = self.store.pool.begin().await.unwrap();
        let mut locked = LockedWorkloads::lock(&mut tx, &[id]).await.unwrap();
        let state = &mut locked.changes.get_mut(&id).unwrap().current;
        edit(state);
        let saved = state.clone();
        locked.save(&mut tx).await.unwrap().commit(tx).await.unwrap();
        saved
    }

    async fn force_phase(&self, id: WorkloadId, phase: Phase) -> WorkloadState {
        self.force(id, |state| state.active.reservation.as_mut().unwrap().phase = phase).await
    }
}

/// Triggers raise the versions, so those differ from what was saved.
fn without_versions(mut state: WorkloadState) -> WorkloadState {
    let reservation = state.active.reservation.as_mut().unwrap();
    reservation.version = 0;
    if let Phase::Admitted { scale_up: Some(scale_up), .. } = &mut reservation.phase {
        scale_up.version = 0;
    }
    state
}

#[tokio::test]
async fn every_state_is_loaded_as_it_was_saved_and_every_column_has_a_field() {
    let test = TestStore::new().await;
    let id = test.create(stored_spec()).await;
    let mut saved = test.force(id, change_everything).await;
    // A row leaves out its null columns, and no phase has them all.
    let mut reservation_row = serde_json::Map::new();
    for phase in phases() {
        assert_eq!(without_versions(test.load(id).await), without_versions(saved));
        saved = test.force_phase(id, phase).await;
        let row = ReservationRow::of(saved.active.id, saved.active.reservation.as_ref().unwrap());
        reservation_row.append(json!(row).as_object_mut().unwrap());
    }
    let state = test.load(id).await;
    assert_eq!(without_versions(state.clone()), without_versions(saved));

    let (proton, reservation) = (&state.active, state.active.reservation.as_ref().unwrap());
    let task = Some(berth_lifecycle::TaskOf { array: id, index: 0 });
    let rows = [
        ("workloads", json!(WorkloadRow::of(&WorkloadState { task, ..state.clone() }))),
        ("protons", json!(ProtonRow::of(id, proton))),
        ("reservations", json!(reservation_row)),
        ("scale_ups", json!(ScaleUpRow::of(reservation))),
        ("replacements", json!(ReplacementRow::of(id, state.replacement.as_ref().unwrap()))),
    ];
    for (table, row) in rows {
        // A trigger sets `host_label`.
        let columns = sqlx::query_scalar(
            "SELECT column_name::text FROM information_schema.columns
             WHERE table_name = $1 AND is_generated = 'NEVER' AND column_name <> 'host_label'",
        );
        let columns: Vec<String> = columns.bind(table).fetch_all(&test.store.pool).await.unwrap();
        let fields: BTreeSet<_> = row.as_object().unwrap().keys().cloned().collect();
        assert_eq!(fields, BTreeSet::from_iter(columns), "{table}");
    }
}

#[tokio::test]
async fn an_undecodable_workload_fails_no_other_and_stays_charged() {
    let test = TestStore::new().await;
    let (broken, sound) = (test.create(stored_spec()).await, test.create(stored_spec()).await);
    let admitted = Phase::Admitted { allocation: Allocation::new(grant()), scale_up: None };
    test.force_phase(broken, admitted).await;
    test.execute(format!("UPDATE protons SET runtime = '7' WHERE workload_id = '{broken}'")).await;

    let (term, mut sizes) = (test.store.try_become_leader().await.unwrap(), SizePool::default());
    let update = test.store.take_scheduler_update(term.unwrap(), None, &mut sizes).await.unwrap();
    let reservations = update.unwrap().reservations.into_iter().map(|stored| stored.reservation);
    let [waiting, charged] = reservations.collect_array().unwrap();
    assert_eq!((waiting.workload, charged.workload), (sound, broken));
    assert_eq!((charged.count, &charged.sizes[0].requests().len()), (2, &3));
    for (resource, amount) in waiting.sizes[0].requests() {
        assert_eq!(charged.sizes[0].of(resource), Some(*amount));
    }
    let is_in_its_queue = |state: &QuotaState| matches!(state, QuotaState::Admitted { assignment, .. } if *assignment == grant().assignment);
    assert!(is_in_its_queue(&charged.quota_state));

    let stops = join_all([broken, sound].map(|id| test.store.stop_workload(&test.admin, id))).await;
    assert!(matches!(stops[..], [Err(Error::Unreadable(_)), Ok(true)]), "{stops:?}");

    let mut tx = test.store.pool.begin().await.unwrap();
    let all = LockedWorkloads::lock(&mut tx, &[broken, sound]).await.unwrap();
    assert!(all.require_readable().unwrap_err().to_string().contains(broken.as_str()));
}

#[tokio::test]
async fn reasons_that_a_newer_release_wrote_leave_a_workload_readable_and_evicted() {
    let test = TestStore::new().await;
    let id = test.create(stored_spec()).await;
    let newer = json!({"code": "FromTheFuture", "message": "Why."});
    test.execute(format!(
        "UPDATE protons SET hindrance = '{newer}', replicas = '[7]';
         UPDATE reservations SET state = 'releasing', returns = true, setback = '{newer}', reasons = '[{newer}]'"
    ))
    .await;
    let state = test.load(id).await;
    let phase = state.active.phase();
    assert!(
        matches!(phase, Some(Phase::Releasing { then: AfterRelease::Requeue(_), .. })),
        "{phase:?}"
    );
    assert!(test.store.stop_workload(&test.admin, id).await.unwrap());
}

#[test]
fn the_statuses_of_a_row_are_spelled_as_in_postgres() {
    use berth_model::{admission::AdmissionState, workload::replacement::ReplacementStatus};
    fn check<T: serde::de::DeserializeOwned>(name: &str) {
        let schema = include_str!("../../../migrations/0001_initial.sql");
        let values = schema.split(&format!("CREATE TYPE {name} AS ENUM")).nth(1).unwrap();
        for value in values.split(';').next().unwrap().split('\'').skip(1).step_by(2) {
            assert!(from_value::<T>(Value::from(value)).is_ok(), "{name} {value}");
        }
    }
    check::<WorkloadStatus>("workload_status");
    check::<AdmissionState>("admission_state");
    check::<berth_model::workload::Importance>("importance");
    check::<ReplacementStatus>("replacement_status");
    check::<ReplacementKind>("replacement_kind");
    check::<Strategy>("replacement_strategy");
}
