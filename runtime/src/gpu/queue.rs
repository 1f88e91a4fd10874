//! The adapter's work in order: launches and transfers are *jobs*, whose commands are logged and submitted in batches.
//!
//! The host learns of a fault only when it next waits, and by then later jobs have been submitted. So all shaders share
//! one report, and do nothing once it holds a failure: none runs on garbage, and the buffers stay as they were at the
//! fault. The host then poisons the failed job's outputs, and replays each later job that needs no poisoned input.
//! Commands that are not shaders run regardless, so they write only memory that no earlier command in the log uses,
//! or put back what they have just read.
//!
//! A job on a buffer that the user shares is submitted at once, and never replayed after it has returned: the user's own
//! work may have followed it.

use super::commands::{Command, Dispatch, Runner};
use super::{Block, Gpu, bind::BindGroups};
use crate::poison::{Claims, Failure};
use crate::{Error, memory::Memory};
use lanecast_compiler::wgsl::{Outcome, Report};
use lanecast_compiler::{Plan, interpret::Scalars};
use std::ops::Range;
use std::sync::{Arc, MutexGuard, PoisonError};

/// The commands in one submission. Fewer would cost the host more, and more would leave the adapter idle.
const BATCH: usize = 64;
/// A dispatch of this many workgroups keeps an adapter busy for as long as a submission takes. It is not kept waiting
/// for a whole batch, but only until the queue is this many times as long as what has been submitted.
const BUSY_GROUPS: u32 = 4096;
const BATCH_GROWTH: usize = 4;
/// The host waits at this many jobs or commands, which bounds the log and the time that a replay takes.
const MAX_LOGGED: usize = 1024;
/// It also waits after allocating this much, since the log keeps dropped buffers from being reused.
const MAX_ALLOCATED_BYTES: usize = 64 << 20;
/// A program that never calls `sync` must not pile up failures for it.
const MAX_UNREPORTED: usize = 64;

/// What has been asked for since the host last waited.
pub struct Log {
    /// The last is the current one. A job's ticket is its position plus one.
    jobs: Vec<Job>,
    commands: Vec<Command>,
    submitted: usize,
    pub allocated_bytes: usize,
    /// Memory for launches' locals. One launch ends before the next starts, so they can all use the same.
    pub scratch: Vec<Block>,
    pub groups: BindGroups,
    pub runner: Runner,
    /// The failures that `sync` may still have to give, oldest first.
    unreported: Vec<Failure>,
}

struct Job {
    claims: Claims,
    /// The kernel, if it is a launch.
    plan: Option<Arc<Plan>>,
    first_command: usize,
    is_shared: bool,
    failure: Option<Failure>,
}

impl Log {
    pub fn new(runner: Runner) -> Self {
        let (jobs, commands, submitted, allocated_bytes, scratch, groups, unreported) = Default::default();
        Self { jobs, commands, submitted, allocated_bytes, scratch, groups, runner, unreported }
    }

    fn current(&mut self) -> &mut Job {
        self.jobs.last_mut().expect("a queue is held only during a job")
    }

    fn fail(&mut self, jobs: Range<usize>, error: Error) {
        let failure = Failure::new(error);
        for job in &mut self.jobs[jobs] {
            job.claims.spoil(job.failure.get_or_insert_with(|| failure.clone()));
        }
        self.unreported.retain(|failure| !failure.is_reported());
        if self.unreported.len() < MAX_UNREPORTED {
            self.unreported.push(failure);
        }
    }
}

/// The log, which one thread holds for the whole of a job.
pub struct Queue<'a> {
    pub gpu: &'a Gpu,
    pub log: MutexGuard<'a, Log>,
}

impl Gpu {
    /// Does a job, of which `work` gives the commands. They may still be queued when this returns.
    pub(super) fn perform<T>(
        &self,
        claims: Claims,
        plan: Option<Arc<Plan>>,
        work: impl FnOnce(&mut Queue) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut queue = Queue { gpu: self, log: self.log.lock().unwrap_or_else(PoisonError::into_inner) };
        let first_command = queue.log.commands.len();
        let is_shared = claims.memories().any(|memory| matches!(memory, Memory::Gpu(block) if block.is_shared()));
        queue.log.jobs.push(Job { claims, plan, first_command, is_shared, failure: None });
        let result = queue.admit().and_then(|()| work(&mut queue)).and_then(|value| {
            if queue.log.jobs.len() >= MAX_LOGGED || queue.log.allocated_bytes >= MAX_ALLOCATED_BYTES {
                queue.settle()?;
            } else if is_shared {
                queue.flush()?;
            }
            Ok(value)
        });
        let result = result.map_err(|error| queue.give_up(error));
        if queue.log.commands.is_empty() {
            queue.log.jobs.clear();
        }
        result
    }
}

impl Queue<'_> {
    fn admit(&mut self) -> Result<(), Error> {
        // Poison may spread only when no earlier job is left to replay.
        if self.log.current().claims.obstacle().is_some() {
            self.settle()?;
        }
        let job = self.log.current();
        job.claims.admit().map_err(|failure| job.failure.insert(failure).report())
    }

    /// Fails the current job. A fault in what was queued before `error` arose comes first.
    fn give_up(&mut self, error: Error) -> Error {
        self.settle().err().unwrap_or_else(|| {
            self.log.fail(0..1, error);
            self.status().expect_err("the job has just failed")
        })
    }

    /// Queues a shader. `slots` gives its launch buffer, from the job's ticket.
    pub fn dispatch(&mut self, dispatch: Dispatch, slots: impl Fn(u32) -> Scalars) -> Result<(), Error> {
        let is_large = dispatch.workgroups.iter().product::<u32>() >= BUSY_GROUPS;
        let offset = loop {
            let slots = slots(self.log.jobs.len() as u32);
            match self.log.runner.place(&slots) {
                Some(offset) => break offset,
                None => self.settle()?,
            }
        };
        self.push(Command::Dispatch { dispatch, offset })?;
        let is_due = self.log.commands.len() > BATCH_GROWTH * self.log.submitted;
        if is_large && is_due && !self.gpu.clock.is_running() { self.flush() } else { Ok(()) }
    }

    pub fn push(&mut self, command: Command) -> Result<(), Error> {
        self.log.commands.push(command);
        match self.log.commands.len() {
            MAX_LOGGED.. => self.settle(),
            logged if logged - self.log.submitted >= BATCH => self.flush(),
            _ => Ok(()),
        }
    }

    /// Submits what is queued.
    pub fn flush(&mut self) -> Result<(), Error> {
        if self.gpu.clock.is_running() {
            return self.settle();
        }
        let log = &mut *self.log;
        let unsent = std::mem::replace(&mut log.submitted, log.commands.len())..;
        let submitted = log.runner.submit(self.gpu, &log.commands[unsent]);
        submitted.or_else(|error| self.empty_log(Err(error)))
    }

    /// Waits for all that is queued. It is an error only if the current job has failed.
    pub fn settle(&mut self) -> Result<(), Error> {
        let ran = if self.log.commands.is_empty() { Ok(()) } else { self.run_log() };
        self.empty_log(ran)
    }

    /// The oldest failure that the program has not been given. It stands for the later ones too.
    pub fn take_unreported(&mut self) -> Option<Failure> {
        self.log.unreported.drain(..).find(|failure| !failure.is_reported())
    }

    fn run_log(&mut self) -> Result<(), Error> {
        let logged = self.log.commands.len();
        let Some(failed) = self.run(self.log.submitted..logged)? else { return Ok(()) };
        let (fault, current) = (self.log.jobs[failed].failure.clone(), self.log.jobs.len() - 1);
        // One at a time, because each may fail too and decide about the next.
        for position in failed + 1..=current {
            let end = self.log.jobs.get(position + 1).map_or(logged, |next| next.first_command);
            let job = &mut self.log.jobs[position];
            job.failure = job.claims.admit().err();
            if job.is_shared && position < current {
                // A transfer has run regardless, and a launch has done nothing.
                if let Some(fault) = fault.as_ref().filter(|_| job.plan.is_some()) {
                    job.claims.spoil(job.failure.get_or_insert_with(|| fault.clone()));
                }
                continue;
            }
            let commands = job.first_command..end;
            if job.failure.is_none() && !commands.is_empty() {
                self.run(commands)?;
            }
        }
        Ok(())
    }

    /// Submits `commands`, waits for all, and gives the position of the job that failed, if one did.
    fn run(&mut self, commands: Range<usize>) -> Result<Option<usize>, Error> {
        let log = &mut *self.log;
        log.runner.run(self.gpu, &log.commands[commands])?;
        let Some((ticket, outcome)) = Report(log.runner.report()).failure() else { return Ok(None) };
        let position = ticket as usize - 1;
        let plan = log.jobs[position].plan.as_ref().expect("only a launch has shaders");
        let error = match outcome {
            Outcome::Faulted(fault) => Error::fault(plan.module(), fault),
            Outcome::LoopCutShort => self.gpu.failure(format_args!(
                "it cut a loop of `{}` short, as older versions of Mesa do after 65,535 rounds; \
                 update the driver, or launch on the CPU",
                plan.host().name
            )),
        };
        log.fail(position..position + 1, error);
        Ok(Some(position))
    }

    /// Leaves only the current job. If the driver has failed, nothing in the log is known to have run.
    fn empty_log(&mut self, ran: Result<(), Error>) -> Result<(), Error> {
        let log = &mut *self.log;
        if let Err(error) = ran {
            log.fail(0..log.jobs.len(), error);
        }
        log.jobs.drain(..log.jobs.len() - 1);
        log.commands.clear();
        log.scratch.clear();
        log.groups.forget_stale(self.gpu);
        log.runner.rewind();
        (log.current().first_command, log.submitted, log.allocated_bytes) = (0, 0, 0);
        self.status()
    }

    fn status(&mut self) -> Result<(), Error> {
        self.log.current().failure.as_ref().map_or(Ok(()), |failure| Err(failure.report()))
    }
}
