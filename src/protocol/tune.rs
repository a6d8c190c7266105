//! The search for the best fixed MLFQ.

use rustc_hash::FxHashSet;
use turnaround_core::engine;
use turnaround_core::engine::{Keep, Machine};
use turnaround_core::error::{Error, Result};
use turnaround_core::metrics::quantile;
use turnaround_core::policy::{Mlfq, Table};
use turnaround_core::time::{Nanos, rounded};

use super::workload::Workload;
use crate::workload::mean_run;

/// The search replays at most this many of the latest jobs.
const MOST_JOBS: usize = 200_000;
/// A table that needs more events than this for each job is passed over.
const EVENTS_PER_JOB: u64 = 200;

pub struct Tuned {
    pub table: Table,
    /// On the jobs that it was tuned on, in nanoseconds.
    pub mean_turnaround: f64,
    pub tables_tried: usize,
}

struct Search<'a> {
    workload: &'a Workload<'a>,
    machine: Machine,
    tried: FxHashSet<Table>,
    best: Table,
    least: f64,
}

impl Search<'_> {
    /// Says whether the table is hopeless: far behind the best, or over the budget.
    fn offer(&mut self, table: Table) -> Result<bool> {
        if !self.tried.insert(table.clone()) {
            return Ok(false);
        }
        match self.workload.replay(|jobs| engine::replay(Mlfq::new(table.clone()), jobs, self.machine, Keep::Totals)) {
            // The margin keeps the simpler table, which came first, when the gain is noise.
            Ok(outcome) if outcome.mean_turnaround() < self.least * 0.9995 => {
                (self.best, self.least) = (table, outcome.mean_turnaround());
                Ok(false)
            }
            Ok(outcome) => Ok(outcome.mean_turnaround() > self.least * 1.05),
            Err(Error::Refused(_)) => Ok(true),
            Err(other) => Err(other),
        }
    }

    fn vary(&mut self, change: impl FnOnce(&mut Table)) -> Result<bool> {
        let mut table = self.best.clone();
        change(&mut table);
        self.offer(table)
    }
}

/// Tries the number of levels with geometric ladders of quanta, then each quantum by itself, the I/O rules and the boost.
pub fn tune(training: &Workload, machine: Machine) -> Result<Tuned> {
    let workload = &training.latest(MOST_JOBS);
    let jobs = &workload.jobs[..];
    let sleeps = workload.sets().flat_map(|set| set.all.iter().map(move |job| set.io_count(job)));
    let ios = sleeps.fold(workload.tasks.as_ref().map_or(0, |_| jobs.len() as u64), u64::saturating_add);
    let event_budget =
        (EVENTS_PER_JOB * jobs.len() as u64).saturating_add(ios.saturating_mul(2)).min(machine.event_budget);
    let mut runs: Vec<Nanos> = jobs.iter().map(|job| job.run).collect();
    let mut search = Search {
        workload,
        machine: Machine { event_budget, ..machine },
        tried: FxHashSet::default(),
        best: Table::of_quanta([]),
        least: f64::INFINITY,
    };

    let (firsts, lasts) = ([5, 30, 60, 85], [100, 99, 92, 75]);
    let [firsts, lasts] = [firsts, lasts].map(|percents| percents.map(|percent| quantile(&mut runs, percent) as f64));
    search.offer(Table::of_quanta([rounded(lasts[0] * 2.0)]))?;
    for levels in [1, 2, 3, 5, 8, 12, 16] {
        for (first, last) in firsts.into_iter().flat_map(|first| lasts.map(|last| (first, last.max(first)))) {
            let quantum =
                |level: u32| rounded(first * (last / first).powf(f64::from(level) / f64::from(levels.max(2) - 1)));
            search.offer(Table::of_quanta((0..levels).map(quantum)))?;
        }
    }
    if search.least.is_infinite() {
        return Err(Error::Refused("every table needs more events than the budget; raise --max-events".to_owned()));
    }
    for factor in [4.0, 2.0, 1.4, 1.15] {
        for level in 0..search.best.levels.len() {
            let quantum = search.best.levels[level].quantum as f64;
            for changed in [quantum * factor, quantum / factor] {
                search.vary(|table| table.levels[level].quantum = rounded(changed))?;
            }
        }
    }
    for (io_stay, io_bump) in [(true, false), (false, true), (true, true)].into_iter().filter(|_| ios > 0) {
        search.vary(|table| (table.io_stay, table.io_bump) = (io_stay, io_bump))?;
    }
    for mean_runs in [4096.0, 1024.0, 256.0, 64.0, 16.0, 4.0] {
        // Each boost sends the whole queue down the levels again, so in an overload the shorter periods cost dearly.
        if search.vary(|table| table.boost = Some(rounded(mean_runs * mean_run(jobs))))? {
            break;
        }
    }
    Ok(Tuned { table: search.best, mean_turnaround: search.least, tables_tried: search.tried.len() })
}
