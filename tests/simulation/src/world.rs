//! Everything that one run consists of, and its main loop.

use std::{collections::BTreeMap, rc::Rc, time::Duration};

use berth_lifecycle::Context;
use berth_model::primitives::id::{OrganizationId, RawId, WorkloadId};

use crate::{
    Coverage, FAULTS_PER_SEED, Guard, Invariant, Violation,
    agenda::{Agenda, Task, Time},
    cluster::Cluster,
    database::Database,
    invariants::Checked,
    job_queue::JobQueue,
    queues,
    scheduler::Scheduler,
    survey::Survey,
    trace::Trace,
};

/// After the last fault, everything must come to rest within this time and these steps.
const SETTLING_TIME: Duration = Duration::from_hours(2);
const SETTLING_STEPS: u64 = 50_000;

pub struct World {
    pub agenda: Agenda,
    pub database: Database,
    /// An earlier copy of the database, which a fault may bring back.
    pub backup: Database,
    pub context: Rc<Context>,
    pub jobs: JobQueue,
    pub scheduler: Scheduler,
    pub survey: Survey,
    pub cluster: Cluster,
    /// The organization of every workload that was ever created, which a namespace tells in a real cluster.
    pub owners: BTreeMap<WorkloadId, OrganizationId>,
    /// Since when each job has had some of its pods on nodes, and others not.
    pub partial_gangs: BTreeMap<WorkloadId, Time>,
    /// When a fault last hit a run of each workload.
    pub last_faults: BTreeMap<WorkloadId, Time>,
    pub coverage: Coverage,
    pub trace: Trace,
    /// Users and faults have stopped.
    pub is_calm: bool,
    removed_guard: Option<Guard>,
    last_id: u64,
}

impl World {
    pub fn new(seed: u64, removed_guard: Option<Guard>, trace: Trace) -> Self {
        let mut agenda = Agenda::new(seed);
        for task in [Task::UserAction, Task::InjectFault, Task::Survey] {
            agenda.soon(task);
        }
        let are_nodes_limited = seed % 2 == 1;
        let mut world = Self {
            scheduler: Scheduler::new(agenda.chance(30), are_nodes_limited),
            agenda,
            database: Database::default(),
            backup: Database::default(),
            context: Rc::new(queues::context()),
            jobs: JobQueue::default(),
            survey: Survey::default(),
            cluster: Cluster::new(are_nodes_limited),
            partial_gangs: BTreeMap::new(),
            last_faults: BTreeMap::new(),
            owners: BTreeMap::new(),
            coverage: Coverage::default(),
            trace,
            is_calm: false,
            removed_guard,
            last_id: 0,
        };
        if are_nodes_limited && world.has_guard(Guard::Placement) {
            world.report_nodes();
        }
        world
    }

    pub fn run(&mut self) -> Checked {
        while self.coverage.total_faults() < FAULTS_PER_SEED {
            self.step()?;
        }
        self.is_calm = true;
        self.note(None, || "users and faults stop".into());
        let (deadline, last_step) =
            (self.agenda.now + SETTLING_TIME, self.coverage.steps + SETTLING_STEPS);
        while !self.agenda.is_empty() {
            self.step()?;
            if self.agenda.now > deadline || self.coverage.steps > last_step {
                self.check_settled()?;
                return Err(Violation::new(Invariant::Settles, None, "the work never ends"));
            }
        }
        self.check_settled()
    }

    fn step(&mut self) -> Checked {
        let task = self.agenda.pop().unwrap();
        if matches!(task, Task::Cluster(_) | Task::InjectFault) {
            self.watch_nodes();
        }
        if let Some(task) = self.maybe_interrupt(task) {
            self.perform(task)?;
        }
        // This stands for the workers' watches.
        for workload in self.cluster.take_changed_workloads() {
            self.wake(workload);
        }
        self.coverage.steps += 1;
        self.check_invariants()
    }

    fn perform(&mut self, task: Task) -> Checked {
        match task {
            Task::UserAction | Task::RacingUserAction(_) | Task::InjectFault if self.is_calm => {}
            Task::UserAction => self.act_as_user()?,
            Task::RacingUserAction(workload) => self.change_workload(workload)?,
            Task::InjectFault => self.inject_fault(),
            Task::EndQueueDrain => self.set_draining_queue(None),
            Task::ReportNodes => self.report_nodes(),
            Task::Schedule => self.schedule()?,
            Task::CommitPass(pass) => self.commit_pass(&pass)?,
            Task::JobDue(workload) => self.begin_run_if_due(workload),
            Task::RedeliverJob(workload) => self.begin_run(workload),
            Task::ContinueRun(run) => self.continue_run(run)?,
            Task::Survey => self.survey()?,
            Task::DeleteUnknownObjects => self.delete_unknown_objects(),
            Task::Cluster(task) => self.cluster.perform(task, &mut self.agenda),
        }
        Ok(())
    }

    pub fn has_guard(&self, guard: Guard) -> bool {
        self.removed_guard != Some(guard)
    }

    pub fn new_id<Id: From<RawId>>(&mut self) -> Id {
        self.last_id += 1;
        RawId::new(0, self.last_id).into()
    }

    pub fn note(&mut self, workload: impl Into<Option<WorkloadId>>, text: impl FnOnce() -> String) {
        self.trace.add(self.agenda.now, workload.into(), text);
    }
}
