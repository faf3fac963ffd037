//! The model of a workload's reconcile job. It follows `workers/src/reconcile`, with one step for each
//! call to the database or the cluster.

mod planning;
mod reports;

use std::{mem, rc::Rc, time::Duration};

use berth_cluster::{
    LiveObjects,
    plan::{Plan, Write},
};
use berth_lifecycle::{Command, DesiredDeployment, Report};
use berth_model::{
    primitives::id::{ProtonId, WorkloadId},
    workload::proton::Site,
};
use itertools::Itertools;

use self::planning::Round;
use crate::{
    Guard, Invariant, Violation,
    agenda::Task,
    database::timers,
    invariants::Checked,
    trace::{name_of, short},
    world::World,
};

const MAX_ROUNDS: u32 = 12;
const RETRY_DELAY: Duration = Duration::from_secs(1);
/// A replacement has fewer steps than this.
const MAX_ADVANCES: u32 = 10;

pub struct Run {
    pub workload: WorkloadId,
    pub number: u64,
    step: Step,
    /// The Deployments that are left. The last is the one being worked on.
    sites: Vec<Site>,
    /// Counts the rounds on the present Deployment, and at the end the calls of `Advance`.
    repeats: u32,
    again_in: Option<Duration>,
}

#[derive(Default)]
enum Step {
    #[default]
    ListDeployments,
    ReadObjects,
    ReadGoal(Box<LiveObjects>),
    Dispatch {
        generation: i64,
        plan: Box<Plan>,
    },
    Write(Box<Plan>),
    Report {
        generation: i64,
        reports: Vec<(ProtonId, Report)>,
    },
    Advance,
    Done,
}

impl Run {
    pub fn new(workload: WorkloadId, number: u64) -> Self {
        let step = Step::ListDeployments;
        Self { workload, number, step, sites: Vec::new(), repeats: 0, again_in: None }
    }

    /// Whether its next step acts on something that it has read earlier.
    pub fn is_about_to_write(&self) -> bool {
        matches!(self.step, Step::Dispatch { .. } | Step::Write(_) | Step::Report { .. })
    }

    pub fn is_dispatched(&self) -> bool {
        matches!(self.step, Step::Write(_))
    }

    fn site(&self) -> &Site {
        self.sites.last().unwrap()
    }

    fn look_again_in(&mut self, delay: impl Into<Option<Duration>>) {
        self.again_in = self.again_in.into_iter().chain(delay.into()).min();
    }

    fn next_round(&mut self) -> Step {
        self.repeats += 1;
        if self.repeats < MAX_ROUNDS {
            return Step::ReadObjects;
        }
        self.look_again_in(RETRY_DELAY);
        self.next_deployment()
    }

    fn next_deployment(&mut self) -> Step {
        self.sites.pop();
        self.repeats = 0;
        if self.sites.is_empty() { Step::Advance } else { Step::ReadObjects }
    }
}

impl World {
    pub fn continue_run(&mut self, mut run: Box<Run>) -> Checked {
        run.step = match mem::take(&mut run.step) {
            Step::ListDeployments => {
                run.sites =
                    self.deployments(run.workload).into_iter().rev().map(|it| it.site).collect();
                if run.sites.is_empty() { Step::Advance } else { Step::ReadObjects }
            }
            // The objects come first and the goal after, or their versions would be no fence.
            Step::ReadObjects => Step::ReadGoal(self.read_objects(run.site()).into()),
            Step::ReadGoal(live) => self.read_goal(&mut run, &live)?,
            Step::Dispatch { generation, plan } => match self.dispatch(&run, generation)? {
                true => Step::Write(plan),
                false => run.next_round(),
            },
            Step::Write(plan) => {
                self.write(&run, *plan);
                run.next_round()
            }
            Step::Report { generation, reports } => {
                self.report(&run, generation, reports)?;
                run.next_deployment()
            }
            Step::Advance | Step::Done => self.advance(&mut run)?,
        };
        match run.step {
            Step::Done => self.end_run(&run, run.again_in),
            _ => self.agenda.soon(Task::ContinueRun(run)),
        }
        Ok(())
    }

    fn deployments(&self, workload: WorkloadId) -> Vec<DesiredDeployment> {
        let state = self.database.get(workload);
        state.map(|state| state.deployments(&self.context, self.agenda.now)).unwrap_or_default()
    }

    pub fn read_objects(&self, site: &Site) -> LiveObjects {
        let mut live = self.cluster.read(site);
        if !self.has_guard(Guard::WaitForTerminatingPods) {
            live.pods.retain(|pod| pod.metadata.deletion_timestamp.is_none());
        }
        if !self.has_guard(Guard::PodDeletionTime) && live.job.is_some() {
            live.pods.iter_mut().for_each(|pod| pod.metadata.deletion_timestamp = None);
        }
        live
    }

    fn read_goal(&mut self, run: &mut Run, live: &LiveObjects) -> Checked<Step> {
        let goal = self.deployments(run.workload).into_iter().find(|it| it.site == *run.site());
        let Some(goal) = goal else { return Ok(run.next_deployment()) };
        let (generation, round) = (goal.generation, self.plan_round(&goal, live)?);
        Ok(match round {
            Round::Run(plan) if self.has_guard(Guard::Dispatch) => {
                Step::Dispatch { generation, plan }
            }
            Round::Run(plan) | Round::Remove(plan) => Step::Write(plan),
            Round::Settled | Round::Draining => {
                let findings = self.examine(&goal, live, matches!(round, Round::Draining));
                run.look_again_in(findings.again_in);
                run.look_again_in(live.awaits_binding().then_some(RETRY_DELAY));
                Step::Report { generation, reports: findings.reports }
            }
        })
    }

    /// Returns whether the run may write.
    fn dispatch(&mut self, run: &Run, generation: i64) -> Checked<bool> {
        if !self.jobs.is_newest(run) {
            return Ok(false);
        }
        let generation = self.generation_to_pass(run, generation);
        self.commit(
            run.workload,
            Command::Dispatch { generation, deployment: &run.site().deployment },
        )?;
        Ok(self.database.get(run.workload).is_some_and(|state| state.generation == generation))
    }

    fn write(&mut self, run: &Run, plan: Plan) {
        let (site, is_late_create) = (run.site(), plan.creates() && !self.jobs.is_newest(run));
        let kind =
            plan.deployment.as_ref().map(name_of_write).or(plan.job.as_ref().map(name_of_write));
        let owner = self.owners.get(&run.workload).copied();
        let checks_versions = self.has_guard(Guard::ResourceVersion);
        self.cluster.execute(site, owner, plan, checks_versions, &mut self.agenda);
        let objects = self.cluster.all_mut().find(|objects| objects.site == *site);
        let pods = objects.map_or((0, 0), |objects| {
            objects.has_late_create |= is_late_create;
            (objects.requested_pods(), objects.pods_on_nodes())
        });
        self.note(run.workload, || {
            let (kind, name, (requested, present)) =
                (kind.unwrap_or("write"), short(&site.deployment), pods);
            format!(
                "run {}: {kind} d{name}, which asks for {requested} pods and has {present}",
                run.number
            )
        });
    }

    fn report(&mut self, run: &Run, generation: i64, reports: Vec<(ProtonId, Report)>) -> Checked {
        if !self.jobs.is_newest(run) {
            return Ok(());
        }
        if reports
            .iter()
            .any(|(_, report)| !matches!(report, Report::Observed(_) | Report::StillThere(_)))
        {
            self.note(run.workload, || {
                let names = reports
                    .iter()
                    .map(|(id, it)| format!("p{} {}", short(id.as_str()), name_of(it)));
                format!("run {}: reports {}", run.number, names.format(", "))
            });
        }
        let generation = self.generation_to_pass(run, generation);
        self.commit(run.workload, Command::Report { generation, reports })
    }

    fn generation_to_pass(&self, run: &Run, read: i64) -> i64 {
        let present = self.database.get(run.workload).map(|state| state.generation);
        present.filter(|_| !self.has_guard(Guard::Generation)).unwrap_or(read)
    }

    fn advance(&mut self, run: &mut Run) -> Checked<Step> {
        let (id, context) = (run.workload, Rc::clone(&self.context));
        if self.database.get(id).is_some_and(|state| state.can_be_purged()) {
            self.note(id, || format!("run {}: purges the workload", run.number));
            self.database.purge(id);
        }
        self.commit(id, Command::Advance(timers(&context)))?;
        let state = self.database.get(id);
        let next = state.and_then(|state| state.next_step_in(timers(&context), self.agenda.now));
        run.repeats += 1;
        match next {
            Some(Duration::ZERO) if run.repeats < MAX_ADVANCES => Ok(Step::Advance),
            Some(Duration::ZERO) => {
                Err(Violation::new(Invariant::AdvanceEnds, id, "another step is always due"))
            }
            later => {
                run.look_again_in(later);
                Ok(Step::Done)
            }
        }
    }
}

fn name_of_write<K>(write: &Write<K>) -> &'static str {
    match write {
        Write::Create(_) => "create",
        Write::Replace(_) => "replace",
        Write::Delete(_) => "delete",
    }
}
