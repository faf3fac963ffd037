//! Scenarios drawn at random for this project, each with what Kueue's scheduler of August 2026 decided.

use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::{preemption::PreemptionMethod, schedule_by, simulation::Simulation};

/// The cases in which Kueue evicts, but Berth's second fairness check rejects the victims.
const REJECTED_ON_SECOND_LOOK: [&str; 0] = [];

#[test]
fn every_case_agrees_with_kueue_unless_its_victims_fail_the_second_look() {
    assert_agreement(include_bytes!("cases.jsonl.gz"), 1_045);
}

#[test]
fn every_topology_case_agrees_with_kueue() {
    assert_agreement(include_bytes!("topology-cases.jsonl.gz"), 858);
}

fn assert_agreement(file: &[u8], count: usize) {
    let cases = serde_json::Deserializer::from_reader(GzDecoder::new(file));
    let cases: Vec<Value> = cases.into_iter().map(Result::unwrap).collect();
    assert_eq!(cases.len(), count);

    let (mut differing, mut unexplained) = (Vec::new(), Vec::new());
    for case in &cases {
        let simulation = Simulation::read(case).unwrap();
        let agrees = |method| {
            let report = simulation
                .report(simulation.with_snapshot(|snapshot| schedule_by(method, snapshot)));
            json!({"admit": report.admit, "evict": report.evict}) == case["expect"]
        };
        let id = case["id"].as_str().unwrap();
        match PreemptionMethod::of(&simulation.inputs.config) {
            method if agrees(method) => {}
            PreemptionMethod::Fair { strategies, .. }
                if agrees(PreemptionMethod::Fair { strategies, rechecks_fairness: false }) =>
            {
                differing.push(id)
            }
            _ => unexplained.push(format!(
                "{id}: {} for {}",
                json!(simulation.run()),
                case["expect"]
            )),
        }
    }
    assert!(
        unexplained.is_empty(),
        "{} cases differ:\n{}",
        unexplained.len(),
        unexplained.join("\n")
    );
    assert_eq!(differing, REJECTED_ON_SECOND_LOOK);
}
