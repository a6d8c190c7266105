//! The ways to start a replay.

use super::emulator::Emulator;
use super::job::Job;
use super::jobs::Jobs;
use super::machine::{Machine, Ties, over_budget};
use super::observer::Observer;
use super::outcome::{Keep, Outcome};
use super::source::Source;
use super::{in_order, one_cpu};
use crate::error::Result;
use crate::oracle::{AnyPolicy, JobView};
use crate::policy::Policy;

/// Refuses at once what plainly needs more events than the budget. `jobs` stand for `scale` times as many.
pub fn check_budget(policy: &impl Policy, jobs: &[Job], scale: f64, machine: Machine) -> Result<()> {
    let turns = jobs.iter().map(|job| u128::from(policy.turns(job.run).max(job.io_count().saturating_mul(2))) + 1);
    // A fresh policy's timer is its period, and it goes on firing while jobs are blocked.
    let longest_blocked = jobs.iter().map(Job::io_time).max().unwrap_or(0);
    let events = turns.sum::<u128>() as f64 * scale + (longest_blocked / policy.timer().max(1)) as f64;
    if events > machine.event_budget as f64 {
        return Err(over_budget(&format!("about {events:.1e} events, more"), machine));
    }
    Ok(())
}

pub fn replay<'a, P: Policy<Sees: JobView>>(
    policy: P,
    jobs: impl Into<Jobs<'a>>,
    machine: Machine,
    keep: Keep,
) -> Result<Outcome> {
    stored(policy, jobs.into(), machine, keep, &mut ())
}

/// As [`replay`], and tells `observer` of every event.
pub fn watch<'a>(
    policy: AnyPolicy,
    jobs: impl Into<Jobs<'a>>,
    machine: Machine,
    observer: &mut dyn Observer,
) -> Result<Outcome> {
    stored(policy, jobs.into(), machine, Keep::Responses, observer)
}

/// Replays jobs that never block, as they come. The budget is enforced only as events happen.
pub fn stream<P: Policy<Sees: JobView>>(policy: P, source: &mut dyn Source, machine: Machine) -> Result<Outcome> {
    run(policy, source, Jobs::from(&[]), machine, Keep::Totals, &mut ())
}

fn stored<P: Policy<Sees: JobView>, O: Observer + ?Sized>(
    policy: P,
    jobs: Jobs,
    machine: Machine,
    keep: Keep,
    observer: &mut O,
) -> Result<Outcome> {
    check_budget(&policy, jobs.all, 1.0, machine)?;
    let firsts = jobs.tasks.map(|tasks| Vec::from_iter(tasks.firsts.iter().map(|&first| jobs.all[first as usize])));
    run(policy, &mut firsts.as_deref().unwrap_or(jobs.all), jobs, machine, keep, observer)
}

fn run<P: Policy<Sees: JobView>, O: Observer + ?Sized>(
    policy: P,
    source: &mut dyn Source,
    jobs: Jobs,
    machine: Machine,
    keep: Keep,
    observer: &mut O,
) -> Result<Outcome> {
    let outcome = Outcome::before(jobs, machine, keep);
    let is_plain = !observer.watches() && jobs.tasks.is_none() && !jobs.all.iter().any(Job::blocks);
    if is_plain && policy.serves_in_order() {
        in_order::replay(source, machine, outcome)
    } else if is_plain && machine.cpus == 1 && machine.ties == Ties::ExpiredFirst {
        one_cpu::replay(policy, source, machine, outcome)
    } else {
        Emulator::new(policy, jobs, machine, outcome, observer).run(source)
    }
}
