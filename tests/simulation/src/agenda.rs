//! The simulation's clock, its source of chance, and the tasks that are due.

use std::{collections::BTreeMap, ops::Range, time::Duration};

use berth_model::primitives::id::WorkloadId;
use chrono::{DateTime, Utc};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::{cluster::ClusterTask, reconciler::Run, scheduler::Pass};

pub type Time = DateTime<Utc>;

/// One step of the simulation. Nothing else happens while a task runs.
pub enum Task {
    UserAction,
    /// A user changes a workload while a worker that has read it is stalled.
    RacingUserAction(WorkloadId),
    InjectFault,
    EndQueueDrain,
    ReportNodes,
    Schedule,
    CommitPass(Box<Pass>),
    /// The workload's job is due, unless a sooner one has taken its place.
    JobDue(WorkloadId),
    /// The job queue hands out a job again, whether or not its last run has ended.
    RedeliverJob(WorkloadId),
    ContinueRun(Box<Run>),
    Survey,
    DeleteUnknownObjects,
    Cluster(ClusterTask),
}

pub struct Agenda {
    pub now: Time,
    pub random: StdRng,
    /// Tasks that are due at the same time run in the order in which they were added.
    tasks: BTreeMap<(Time, u64), Task>,
    added: u64,
}

impl Agenda {
    pub fn new(seed: u64) -> Self {
        let random = StdRng::seed_from_u64(seed);
        Self { now: Time::UNIX_EPOCH, random, tasks: BTreeMap::new(), added: 0 }
    }

    /// Takes the next task, and moves the clock to it.
    pub fn pop(&mut self) -> Option<Task> {
        let ((time, _), task) = self.tasks.pop_first()?;
        self.now = time;
        Some(task)
    }

    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    pub fn at(&mut self, time: Time, task: Task) {
        self.added += 1;
        self.tasks.insert((time.max(self.now), self.added), task);
    }

    /// Adds a task after a random delay in this range of seconds.
    pub fn after(&mut self, seconds: Range<u64>, task: Task) {
        let delay = self.random.random_range(seconds.start * 1_000..seconds.end * 1_000);
        self.at(self.now + Duration::from_millis(delay), task);
    }

    /// Adds a task after the time that one call to a server takes.
    pub fn soon(&mut self, task: Task) {
        let delay = self.random.random_range(1..200);
        self.at(self.now + Duration::from_millis(delay), task);
    }

    pub fn remove(&mut self, is_removed: impl Fn(&Task) -> bool) -> Vec<Task> {
        self.tasks.extract_if(.., |_, task| is_removed(task)).map(|(_, task)| task).collect()
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.random_ratio(percent, 100)
    }

    pub fn choose<T>(&mut self, options: impl IntoIterator<Item = T>) -> Option<T> {
        let mut options = Vec::from_iter(options);
        (!options.is_empty())
            .then(|| options.swap_remove(self.random.random_range(0..options.len())))
    }
}
