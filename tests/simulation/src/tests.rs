use std::env;

use super::*;

#[test]
fn the_invariants_hold_through_ten_thousand_faults() {
    let seeds = 0..10_000 / FAULTS_PER_SEED;
    let coverage = run_all(seeds, 2).unwrap_or_else(|failure| panic!("{failure}"));
    println!("{coverage:#?}");
    assert!(coverage.total_faults() >= 10_000);
    assert!(coverage.faults.values().all(|count| *count >= 50), "{:#?}", coverage.faults);
    assert!(coverage.states.values().all(|count| *count > 0), "{:#?}", coverage.states);
}

/// This test also prints the whole trace of the seed that `BERTH_SIMULATION_SEED` names.
#[test]
fn the_same_seed_gives_the_same_trace() {
    let seed = env::var("BERTH_SIMULATION_SEED").map_or(0, |seed| seed.parse().unwrap());
    let [first, second, other] =
        [seed, seed, seed + 1].map(|seed| trace_of(seed, None).lines_about(None));
    println!("{}", first.join("\n"));
    assert!(first == second && first != other);
    run(seed, None).unwrap_or_else(|failure| panic!("{failure}"));
}

/// Finds a seed that passes with the guard, and that breaks `invariant` without it.
fn assert_caught(guard: Guard, invariant: Invariant) {
    let mut failures = (0..300).filter_map(|seed| run(seed, Some(guard)).err());
    let failure = failures.find(|failure| failure.violation.invariant == invariant);
    let failure =
        failure.unwrap_or_else(|| panic!("no seed breaks {invariant:?} without {guard:?}"));
    println!("{failure}");
    assert!((1..=TRACE_LINES).contains(&failure.trace.len()));
    run(failure.seed, None).unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn without_the_generation_a_stale_report_overwrites_a_newer_status() {
    assert_caught(Guard::Generation, Invariant::StatusIsExplained);
}

#[test]
fn without_reservation_versions_a_stale_decision_grants_unwanted_quota() {
    assert_caught(Guard::ReservationVersion, Invariant::GrantIsWanted);
}

#[test]
fn without_resource_versions_a_stale_write_starts_pods_without_quota() {
    assert_caught(Guard::ResourceVersion, Invariant::PodsWithinReservation);
}

#[test]
fn without_a_dispatch_objects_are_not_recorded() {
    assert_caught(Guard::Dispatch, Invariant::ObjectsAreRecorded);
}

#[test]
fn without_waiting_for_terminating_pods_quota_is_released_early() {
    assert_caught(Guard::WaitForTerminatingPods, Invariant::ReleaseFollowsPods);
}

#[test]
fn without_the_time_of_a_deletion_an_evicted_job_succeeds() {
    assert_caught(Guard::PodDeletionTime, Invariant::SucceededMeansCompleted);
}

#[test]
fn without_the_survey_the_quota_of_unknown_pods_is_given_out_again() {
    assert_caught(Guard::Survey, Invariant::PodsWithinQuota);
}

#[test]
fn without_placement_a_gang_sits_half_started() {
    assert_caught(Guard::Placement, Invariant::GangsAreWhole);
}

#[test]
fn without_wake_ups_work_is_forgotten() {
    assert_caught(Guard::WakeUp, Invariant::WorkHasJob);
}

#[test]
fn without_invalidations_a_gateway_keeps_a_wrong_route() {
    assert_caught(Guard::RouteInvalidation, Invariant::RoutesAreInvalidated);
}
