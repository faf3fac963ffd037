//! What goes wrong. Some faults hit a worker between two of its steps, and the others come at any time.

use berth_model::primitives::id::WorkloadId;
use itertools::Itertools;
use rand::RngExt;

use crate::{Guard, agenda::Task, queues::QUEUES, world::World};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// A worker dies in the middle of a run or of a scheduler's pass.
    Crash,
    /// A run stalls, and continues with what it read before. It may lose its lease meanwhile.
    StaleJob,
    /// A job is handed out again while its first run continues.
    RepeatedJob,
    /// The scheduler stalls between a pass and its commit, and may lose the leadership meanwhile.
    StaleDecision,
    /// A node stops answering, so its pods cannot end until it returns.
    LostNode,
    NodeDrain,
    /// Somebody else's pod takes room on a node.
    ForeignPod,
    QueueDrain,
    /// A restore or a failover loses the latest commits.
    DatabaseGoesBack,
}

impl Fault {
    pub const ALL: [Self; 9] = [
        Self::Crash,
        Self::StaleJob,
        Self::RepeatedJob,
        Self::StaleDecision,
        Self::LostNode,
        Self::NodeDrain,
        Self::ForeignPod,
        Self::QueueDrain,
        Self::DatabaseGoesBack,
    ];
}

impl World {
    /// Gives the task back, unless a fault has ended or delayed it.
    pub fn maybe_interrupt(&mut self, task: Task) -> Option<Task> {
        let percent = match &task {
            _ if self.is_calm => return Some(task),
            Task::ContinueRun(run) if run.is_about_to_write() => 12,
            Task::ContinueRun(_) => 2,
            Task::CommitPass(pass) if pass.growing_workload().is_some() => 60,
            Task::CommitPass(_) => 15,
            _ => return Some(task),
        };
        if !self.agenda.chance(percent) {
            return Some(task);
        }
        let Task::ContinueRun(run) = &task else {
            self.interrupt_scheduler(task);
            return None;
        };
        let workload = run.workload;
        let fault = [Fault::Crash, Fault::StaleJob, Fault::RepeatedJob];
        let fault = self.agenda.choose(fault).unwrap();
        self.count(fault, Some(workload));
        if fault == Fault::RepeatedJob {
            self.agenda.after(0..1, Task::RedeliverJob(workload));
            return Some(task);
        }
        let loses_lease = fault == Fault::Crash || self.agenda.chance(70);
        if loses_lease && self.jobs.is_newest(run) {
            self.agenda.after(1..5, Task::RedeliverJob(workload));
        }
        if fault == Fault::StaleJob {
            if self.agenda.chance(30) {
                self.agenda.after(0..2, Task::RacingUserAction(workload));
            }
            self.agenda.after(if loses_lease { 2..40 } else { 2..10 }, task);
        }
        None
    }

    fn interrupt_scheduler(&mut self, commit: Task) {
        let fault = if self.agenda.chance(30) { Fault::Crash } else { Fault::StaleDecision };
        self.count(fault, None);
        if fault == Fault::StaleDecision {
            if let Task::CommitPass(pass) = &commit
                && let Some(workload) = pass.growing_workload()
            {
                self.agenda.after(0..1, Task::RacingUserAction(workload));
            }
            self.agenda.after(1..10, commit);
        }
        if fault == Fault::Crash || self.agenda.chance(30) {
            self.elect_new_leader();
        }
    }

    pub fn inject_fault(&mut self) {
        self.agenda.after(0..20, Task::InjectFault);
        let (fault, has_hit) = match self.agenda.random.random_range(0..100) {
            0..20 => (Fault::LostNode, self.cluster.lose_node(&mut self.agenda)),
            20..50 => (Fault::NodeDrain, self.cluster.drain_node(&mut self.agenda)),
            50..60 => (Fault::QueueDrain, self.drain_queue()),
            60..72 => (Fault::DatabaseGoesBack, self.restore_backup()),
            72..86 if self.cluster.are_nodes_limited => {
                (Fault::ForeignPod, self.cluster.start_foreign_pod(&mut self.agenda))
            }
            _ => return self.backup = self.database.clone(),
        };
        if has_hit {
            self.count(fault, None);
        }
    }

    fn drain_queue(&mut self) -> bool {
        let holders = self.database.workloads.values().filter(|it| it.active.admitted().is_some());
        let names = holders.filter_map(|it| it.active.reservation.as_ref()?.queue());
        let in_use = names.filter_map(|name| QUEUES.iter().position(|it| it.name == &**name));
        let Some(queue) = self.agenda.choose(in_use) else { return false };
        self.set_draining_queue(Some(queue));
        self.agenda.after(2..20, Task::EndQueueDrain);
        true
    }

    /// This follows `join_timeline` in the migrations, and the workers' `follow_timelines`.
    fn restore_backup(&mut self) -> bool {
        if self.backup.workloads == self.database.workloads {
            return false;
        }
        self.database = self.backup.clone();
        self.cluster.mark_lost_time();
        // A failover takes longer than any call that was under way.
        self.agenda.remove(|task| matches!(task, Task::ContinueRun(run) if run.is_dispatched()));
        self.jobs.clear();
        self.elect_new_leader();
        self.revise_scheduler_inputs();
        if self.has_guard(Guard::Survey) {
            self.await_survey();
        }
        for workload in self.database.workloads.keys().copied().collect_vec() {
            self.wake(workload);
        }
        true
    }

    fn count(&mut self, fault: Fault, workload: Option<WorkloadId>) {
        self.last_faults.extend(workload.map(|id| (id, self.agenda.now)));
        *self.coverage.faults.entry(fault).or_default() += 1;
        self.note(workload, || format!("FAULT {fault:?}"));
    }
}
