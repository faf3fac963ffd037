//! Whole rollouts, with a stand-in for the scheduler and for pods that become ready at once.

use berth_model::{
    admission::{QuotaState, WaitDetails},
    workload::replacement::{Comparison, ReplacementStatus},
};
use chrono::TimeDelta;
use itertools::Itertools;

use super::*;

const CANDIDATE: u64 = 7;

struct Run {
    state: WorkloadState,
    quota: u32,
    now: DateTime<Utc>,
    requests: Comparison,
    ending: Option<EndedReplacement>,
    fewest_serving: u32,
    /// Each state of the two versions, as `old replicas+new replicas@percent`.
    states: Vec<String>,
}

impl Run {
    /// Replaces four replicas.
    fn new(quota: u32, strategy: Strategy, config: Value) -> Self {
        let (spec, config) = (json!({"replicaCount": 4}), from_value(config).unwrap());
        let state = Case::running(spec.clone()).replace_with(strategy, config, spec).state;
        Self {
            state,
            quota,
            now: DateTime::UNIX_EPOCH,
            requests: Comparison::default(),
            ending: None,
            fewest_serving: 4,
            states: Vec::new(),
        }
    }

    fn apply(&mut self, command: Command) {
        let Transition { state, mut effects } = decide(&self.state, command, self.now).unwrap();
        (self.state, self.ending) =
            (state, effects.ended_replacements.pop().or(self.ending.take()));
        let percent = |proton| self.state.traffic_percent(proton);
        let serving =
            self.state.protons().filter(|it| percent(it) > 0).map(ProtonState::ready_replicas);
        self.fewest_serving = self.fewest_serving.min(serving.sum());
        let [old, new] = [4, CANDIDATE].map(|number| self.state.proton(id(number)).unwrap());
        self.states.push(format!(
            "{}+{}@{}",
            old.ready_replicas(),
            new.ready_replicas(),
            percent(new)
        ));
    }

    fn step(&mut self) {
        for stored in self.state.reservations(&mut SizePool::default()) {
            let held = self.state.protons().filter_map(|it| it.phase()?.allocation());
            let free = self.quota - held.map(Allocation::count).sum::<u32>();
            let wanted = &stored.reservation;
            let grant = &Grant::unplaced(Assignment::default(), free.min(wanted.count));
            let launch = Launch { template: json!({}), draft_lifetime: None, provisioning: None };
            let wait = &WaitDetails {
                queue: None,
                reasons: vec![ReasonCode::InsufficientQuota.because("Full.")],
            };
            match wanted.quota_state {
                QuotaState::Admitted { .. } | QuotaState::Releasing(_) => {}
                _ if free == 0 => self.apply(Command::Wait { reservation: wanted.id, wait }),
                _ if wanted.is_scale_up => {
                    self.apply(Command::AdmitScaleUp { scale_up: wanted.id, grant })
                }
                _ => {
                    assert!(wanted.grows_to.is_some() || free >= wanted.count);
                    self.apply(Command::Admit { reservation: wanted.id, grant, launch })
                }
            }
        }
        for proton in self.state.protons().cloned().collect_vec() {
            self.apply(Command::Dispatch {
                generation: self.state.generation,
                deployment: &proton.deployment,
            });
            let report = match proton.phase() {
                Some(Phase::Releasing { .. }) => Report::Removed,
                Some(Phase::Admitted { .. }) if proton.is_shrinking() => Report::Shrunk,
                Some(Phase::Admitted { .. }) => Report::Observed(ready(proton.running_replicas())),
                _ => continue,
            };
            self.apply(Command::Report {
                generation: self.state.generation,
                reports: vec![(proton.id, report)],
            });
        }
        let requests = self.requests.clone();
        let timers =
            Timers { context: &Context::default(), runs_draft: false, requests: Some(&requests) };
        self.apply(Command::Advance(timers));
    }

    fn settle(&mut self) -> &mut Self {
        (0..40).for_each(|_| self.step());
        self
    }

    fn later(&mut self, seconds: i64) -> &mut Self {
        self.now += TimeDelta::seconds(seconds);
        self.settle()
    }

    fn send(&mut self, requests: u32, candidate_status: u16) -> &mut Self {
        for _ in 0..requests {
            self.requests.candidate.record(candidate_status, Duration::ZERO, 1);
            self.requests.previous.record(200, Duration::ZERO, 1);
        }
        self.settle()
    }

    fn cancel(&mut self) {
        self.apply(Command::CancelReplacement { actor: actor(), context: &Context::default() });
    }

    fn line(&self) -> Vec<(ProtonId, DateTime<Utc>)> {
        let place =
            |proton: &ProtonState| Some((proton.id, proton.reservation.as_ref()?.queued_at));
        self.state.protons().filter_map(place).collect()
    }

    fn shares(&self) -> &str {
        self.states.last().unwrap()
    }

    fn message(&self) -> &str {
        &self
            .state
            .replacement
            .as_ref()
            .or(self.ending.as_ref().map(|it| &it.replacement))
            .unwrap()
            .message
    }

    fn status(&self) -> Option<ReplacementStatus> {
        self.ending.as_ref().map(|ended| ended.status)
    }
}

#[test]
fn a_rollout_takes_as_many_replicas_at_a_time_as_the_quota_allows() {
    let cases = [
        (8, 0, 4, "4+0@0 4+4@0 4+4@100 0+4@100"),
        (6, 0, 4, "4+0@0 4+2@0 2+2@50 2+4@50 2+4@100 0+4@100"),
        (5, 0, 4, "4+0@0 4+1@0 3+1@25 3+2@25 2+2@50 2+3@50 1+3@75 1+4@75 1+4@100 0+4@100"),
        (4, 1, 3, "4+0@0 3+0@0 3+1@0 2+1@33 2+2@33 1+2@66 1+3@66 1+3@100 0+3@100 0+4@100"),
    ];
    for (quota, unavailable, fewest, states) in cases {
        let mut run = Run::new(quota, Strategy::Rolling, json!({"maxUnavailable": unavailable}));
        assert_eq!(run.settle().states.iter().dedup().join(" "), states);
        assert_eq!(
            (run.status(), run.fewest_serving),
            (Some(ReplacementStatus::Completed), fewest)
        );
    }
}

#[test]
fn without_spare_quota_a_rollout_waits_and_then_fails() {
    let mut run = Run::new(4, Strategy::Rolling, json!({}));
    assert!(run.settle().message().contains("Full."));
    assert_eq!((run.later(600).status(), run.shares()), (Some(ReplacementStatus::Failed), "4+0@0"));
}

/// Changes a workload that has waited for an hour.
fn change_while_waiting(strategy: Strategy, config: Value) -> (Run, DateTime<Utc>) {
    let queued_at = DateTime::UNIX_EPOCH - TimeDelta::hours(1);
    let mut waiting = Case::pending(json!({"replicaCount": 4}));
    waiting.state.active.reservation.as_mut().unwrap().queued_at = queued_at;
    let config = from_value(config).unwrap();
    let state = waiting.replace_with(strategy, config, json!({"replicaCount": 3})).state;
    (Run { state, ..Run::new(0, strategy, json!({})) }, queued_at)
}

#[test]
fn a_change_to_a_waiting_workload_keeps_its_place_and_starts_only_the_new_version() {
    for strategy in [Strategy::Rolling, Strategy::Recreate] {
        let (mut run, queued_at) = change_while_waiting(strategy, json!({}));
        assert_eq!(run.later(86_400).status(), None);
        assert_eq!(run.line(), [(id(CANDIDATE), queued_at)]);
        run.quota = 8;
        assert_eq!(run.settle().states.iter().dedup().join(" "), "0+0@100 0+3@100");
        assert_eq!(run.status(), Some(ReplacementStatus::Completed));
    }
}

#[test]
fn cancelling_a_change_to_a_waiting_workload_gives_the_place_back() {
    for quota in [0, 8] {
        let (mut run, queued_at) =
            change_while_waiting(Strategy::Rolling, json!({"warmupDurationMinutes": 5}));
        run.quota = quota;
        run.later(60).cancel();
        assert_eq!(run.settle().line(), [(id(4), queued_at)]);
        assert_eq!(run.status(), Some(ReplacementStatus::Failed));
    }
}

#[test]
fn time_in_line_does_not_count_against_the_warm_up() {
    let (mut run, _) = change_while_waiting(Strategy::Rolling, json!({"warmupDurationMinutes": 5}));
    run.later(86_400).quota = 4;
    run.settle().state.active.status = Launching;
    run.apply(Command::Advance(Timers {
        context: &Context::default(),
        runs_draft: false,
        requests: None,
    }));
    assert_eq!(run.state.replacement.unwrap().phase, ReplacementPhase::Initializing);
}

#[test]
fn a_canary_leaves_a_waiting_version_in_line() {
    let (mut run, queued_at) = change_while_waiting(Strategy::Canary, json!({}));
    assert_eq!(run.settle().line(), [(id(4), queued_at), (id(CANDIDATE), run.now)]);
}

#[test]
fn a_cancellation_at_any_point_keeps_the_same_capacity_on_the_way_back() {
    for (quota, unavailable) in [(8, 0), (6, 0), (5, 0), (4, 1)] {
        for steps in 0..40 {
            let mut run =
                Run::new(quota, Strategy::Rolling, json!({"maxUnavailable": unavailable}));
            (0..steps).for_each(|_| run.step());
            if run.state.replacement.is_none() {
                break;
            }
            run.cancel();
            let states = run.settle().states.iter().dedup().join(" ");
            assert_eq!(
                (run.status(), run.shares()),
                (Some(ReplacementStatus::Failed), "4+0@0"),
                "{states}"
            );
            assert!(run.fewest_serving >= 4 - unavailable, "{states}");
        }
    }
}

#[test]
fn a_rollout_that_stalls_goes_back_and_says_why() {
    let mut run = Run::new(5, Strategy::Rolling, json!({}));
    while !run.states.contains(&"3+1@25".into()) {
        run.step();
    }
    run.step();
    run.quota = 4;
    assert!(run.settle().message().contains("The others wait: Full."));
    run.later(600).later(600);
    assert!(run.message().contains("got no quota for more replicas"));
    assert_eq!((run.status(), run.shares()), (Some(ReplacementStatus::Failed), "4+0@0"));
}

#[test]
fn a_canary_step_needs_its_time_and_its_requests_or_a_person() {
    let steps = json!([{"percent": 10, "holdSeconds": 60}, {"percent": 50}]);
    let mut run = Run::new(8, Strategy::Canary, json!({"steps": steps}));
    assert_eq!(run.settle().shares(), "4+1@10");
    assert!(run.send(99, 200).later(60).message().contains("too little traffic"));
    assert_eq!(run.send(1, 200).shares(), "4+2@50");
    assert!(run.send(500, 200).later(9_999).message().contains("waits to be advanced"));
    run.apply(Command::AdvanceReplacement { actor: actor() });
    assert_eq!(
        (run.settle().status(), run.shares()),
        (Some(ReplacementStatus::Completed), "0+4@100")
    );
}

#[test]
fn a_worse_canary_loses_its_traffic_at_once_also_when_quota_is_short() {
    for (quota, before) in [(8, "4+2@50"), (5, "3+2@50")] {
        let mut run = Run::new(quota, Strategy::Canary, json!({"steps": [{"percent": 50}]}));
        assert_eq!(run.settle().shares(), before);
        assert_eq!(
            (run.send(50, 500).status(), run.shares()),
            (Some(ReplacementStatus::Failed), "4+0@0")
        );
        assert!(run.message().contains("50 server errors in 50 requests"), "{}", run.message());
    }
}

#[test]
fn a_kept_version_takes_the_traffic_back_without_a_new_pod() {
    let kept = || {
        let mut run = Run::new(8, Strategy::Rolling, json!({"keepOldVersionMinutes": 2}));
        assert_eq!(run.settle().later(119).shares(), "4+4@100");
        run
    };
    assert_eq!(kept().later(1).shares(), "0+4@100");
    let mut run = kept();
    run.cancel();
    run.step();
    assert_eq!(run.shares(), "4+4@0");
}

#[test]
fn the_quota_that_a_rollout_frees_is_claimed_for_it() {
    let mut run = Run::new(5, Strategy::Rolling, json!({}));
    while run.state.active.admitted().unwrap().count() == 4 {
        run.step();
    }
    assert_eq!(run.state.others[0].scale_up().unwrap().claimed, Some(1));
}

#[test]
fn replicas_that_were_admitted_after_the_request_are_kept_too() {
    let mut run = Run::new(5, Strategy::Rolling, json!({}));
    run.state.replacement.as_mut().unwrap().rollout = Rollout::default();
    assert_eq!(
        (run.settle().status(), run.fewest_serving),
        (Some(ReplacementStatus::Completed), 4)
    );
}

#[test]
fn a_canary_takes_down_only_the_replicas_that_its_step_needs() {
    let config = json!({"steps": [{"percent": 10}], "maxUnavailable": 3});
    assert_eq!(Run::new(4, Strategy::Canary, config).settle().shares(), "3+1@10");
}

#[test]
fn a_version_whose_candidate_is_preempted_asks_for_its_minimum_again() {
    for (least, missing) in [(None, 3), (Some(3), 2)] {
        let mut run = Run::new(5, Strategy::Rolling, json!({}));
        run.state.active.reservation.as_mut().unwrap().scheduling.min_replica_count = least;
        while run.state.active.admitted().unwrap().count() > 1 {
            run.step();
        }
        let reservation = run.state.others[0].reservation.as_ref().unwrap().id;
        run.apply(Command::Requeue {
            reservation,
            reason: &ReasonCode::Disrupted.because("Gone."),
        });
        assert_eq!((run.state.active.scale_up().unwrap().count, run.shares()), (missing, "1+0@0"));
    }
}

#[test]
fn webhooks_hear_of_a_rollback_only_if_the_previous_version_is_back() {
    let (running, stopped) = (|| Case::running(json!({})), Case::pending(json!({})).stop());
    for (case, strategy, is_rolled_back) in [
        (running(), Strategy::Rolling, true),
        (running(), Strategy::Recreate, true),
        (stopped, Strategy::Rolling, false),
    ] {
        let state = case.replace_by(strategy, json!({"startupTimeoutSeconds": 60})).state;
        let timers = Timers { context: &Context::default(), runs_draft: false, requests: None };
        let timed_out = DateTime::UNIX_EPOCH + TimeDelta::minutes(2);
        let Transition { state, effects } =
            decide(&state, Command::Advance(timers), timed_out).unwrap();
        let failure =
            effects.events.iter().find(|event| event.kind == EventType::ReplacementFailed);
        assert_eq!(
            state.notice_of(failure.unwrap(), timed_out).is_some(),
            is_rolled_back,
            "{strategy:?}"
        );
    }
}

#[test]
fn the_time_for_warming_up_counts_from_the_latest_admission() {
    for (phase, seconds) in [(ReplacementPhase::Submitted, 60), (ReplacementPhase::Initializing, 0)]
    {
        let mut run = Run::new(8, Strategy::Rolling, json!({"warmupDurationMinutes": 60}));
        run.settle().state.replacement.as_mut().unwrap().phase = phase;
        let rollout = &run.later(60).state.replacement.as_ref().unwrap().rollout;
        assert_eq!(rollout.admitted_at.unwrap().timestamp(), seconds, "{phase:?}");
    }
}

#[test]
fn a_canary_takes_the_place_in_line_only_if_a_volume_turns_it_into_recreate() {
    let volume = json!({"volumes": [{"claimName": "data", "mountPath": "/data"}]});
    for (spec, strategy) in [(json!({}), Strategy::Canary), (volume, Strategy::Recreate)] {
        let case = Case::running(spec.clone()).preempt().replace_by(Strategy::Canary, spec);
        let open = case.state.replacement.unwrap();
        assert_eq!(open.strategy, strategy);
        assert_eq!(open.rollout.place_in_line.is_some(), strategy == Strategy::Recreate);
    }
}
