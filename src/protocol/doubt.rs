//! Why a replay cannot carry a verdict, and what to try instead.

use turnaround_core::engine::{Job, MOST_CPUS, Outcome};
use turnaround_core::metrics::interval::BLOCKS;
use turnaround_core::time::{MINUTE, Nanos, readable};

use super::workload::{Arrivals, Workload};

/// Of the jobs. Where fewer wait, policies have almost nothing to choose.
const LEAST_WAITING: f64 = 0.05;
/// A real machine's load passes 1 for a while, but not by more than this.
const MOST_LOAD: f64 = 1.1;
/// The least load that is not printed as 1.00.
pub const ABOVE_FULL: f64 = 1.005;
const USUAL_LOAD: f64 = 0.8;
/// A queue that never empties is taken to forget its state in this many mean waits.
const WAITS_TO_FORGET: f64 = 10.0;

/// What sets the size of the machine.
#[derive(Debug, Clone, Copy)]
pub enum Size {
    Cpus(usize),
    Capacity,
    /// A configuration of Slurm.
    Site,
    /// Of Taylor's machine, whose made-up jobs cannot be stretched to a load.
    Storage,
}

/// Of the scored jobs' replay.
pub struct Conditions<'a> {
    pub workload: &'a Workload<'a>,
    pub load: Option<f64>,
    pub switch_cost: Nanos,
    pub machine: Size,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Doubt {
    /// In what way the replay of a cluster's own Slurm is, and why.
    FarFromLog(String),
    /// For a capacity that was guessed.
    JobsTooLarge(u64),
    /// Than the log's, at a capacity that was guessed.
    OtherWaits {
        recorded_s: f64,
        emulated_s: f64,
    },
    FewWait {
        waiting: usize,
    },
    Overload(f64),
    /// For the makespan.
    OneCpu,
    FewJobs,
    FewStretches(usize),
}

impl Conditions<'_> {
    /// What speaks against a verdict on these two outcomes. An interval `from_blocks` of jobs takes them for independent.
    pub fn doubt(&self, pair: [&Outcome; 2], has_interval: bool, from_blocks: bool) -> Option<Doubt> {
        let jobs = &self.workload.jobs;
        let waits = pair.map(|outcome| self.waits(outcome));
        let waiting = waits.iter().map(|waits| waits.iter().filter(|&&wait| wait > 0).count()).max().unwrap_or(0);
        if (waiting as f64) < LEAST_WAITING * jobs.len() as f64 {
            return Some(Doubt::FewWait { waiting });
        }
        let overload = self.load.filter(|&load| load >= ABOVE_FULL);
        if let Some(load) = overload.filter(|&load| self.only_grows(load)) {
            return Some(Doubt::Overload(load));
        }
        if !has_interval {
            return Some(Doubt::FewJobs);
        }
        let stretches = from_blocks.then(|| waits.iter().map(|waits| stretches(jobs, waits)).max())??;
        (stretches < BLOCKS).then(|| overload.map_or(Doubt::FewStretches(stretches), Doubt::Overload))
    }

    /// Whether the queue surely does, at a `load` above 1.
    fn only_grows(&self, load: f64) -> bool {
        load > MOST_LOAD || self.workload.arrivals != Arrivals::Recorded
    }

    /// A job's own switch is no wait for another, and neither is the time to Slurm's next pass.
    fn waits(&self, outcome: &Outcome) -> Vec<Nanos> {
        let delay = if matches!(self.machine, Size::Site) { MINUTE } else { self.switch_cost };
        let wait = |(index, job): (usize, &Job)| outcome.wait(index, job).saturating_sub(delay);
        self.workload.jobs.iter().enumerate().map(wait).collect()
    }

    /// The reason, with what to try.
    pub fn explain(&self, doubt: Doubt) -> String {
        const GUESSED: &str = "the capacity was guessed";
        const STATE_IT: &str = "give the machine's size with --capacity";
        let jobs = self.workload.jobs.len();
        match doubt {
            Doubt::FarFromLog(how) => format!("the replay of slurm is far from the log: {how}"),
            Doubt::JobsTooLarge(jobs) => {
                format!("{GUESSED}, and is too small for {jobs} of the log's jobs; {STATE_IT}")
            }
            Doubt::OtherWaits { recorded_s, emulated_s } => format!(
                "{GUESSED}, and gives a mean wait of {} under easy where the log records {}; {STATE_IT}, and use a log \
                 of all its jobs",
                readable(emulated_s),
                readable(recorded_s)
            ),
            Doubt::FewWait { .. } if jobs == 1 => "a single job waits for no other; use more jobs".to_owned(),
            Doubt::FewWait { waiting: 0 } => format!("no job ever waits; {}", self.how_to_crowd()),
            Doubt::FewWait { waiting } => {
                format!("almost no job ever waits ({waiting} of {jobs}); {}", self.how_to_crowd())
            }
            Doubt::OneCpu => "on one CPU, every order ends at the same time; give --cpus".to_owned(),
            Doubt::Overload(load) => self.overload(load),
            Doubt::FewJobs => format!("there are too few jobs for an interval; {}", self.how_to_lengthen()),
            Doubt::FewStretches(found) => format!(
                "there are too few independent stretches of waiting ({found}, where an interval needs {BLOCKS}); {}",
                self.how_to_lengthen()
            ),
        }
    }

    pub fn overload(&self, load: f64) -> String {
        let remedy = match (self.machine, self.workload.arrivals) {
            (Size::Storage, _) => "a larger --capacity".to_owned(),
            (Size::Cpus(cpus), Arrivals::Recorded) => match (load * cpus as f64 / USUAL_LOAD).ceil() {
                enough if enough <= MOST_CPUS as f64 => format!("--load {USUAL_LOAD} or --cpus {enough}"),
                _ => format!("--load {USUAL_LOAD}"),
            },
            _ => format!("--load {USUAL_LOAD}"),
        };
        let grows = if self.only_grows(load) { "only grows" } else { "may keep growing" };
        format!("the offered load is {load:.2}, above 1, so the queue {grows}; try {remedy}")
    }

    fn how_to_crowd(&self) -> String {
        let smaller = if matches!(self.machine, Size::Cpus(_)) { "fewer --cpus" } else { "a smaller --capacity" };
        match (self.machine, self.workload.arrivals) {
            (Size::Storage, _) => format!("try {smaller}"),
            (_, Arrivals::Sets(_)) => "try larger sets with --together".to_owned(),
            _ if self.load.is_none_or(|load| load < USUAL_LOAD - 0.005) => format!("try --load {USUAL_LOAD}"),
            (Size::Cpus(1) | Size::Site, _) => "try a higher --load".to_owned(),
            _ => format!("try {smaller}"),
        }
    }

    fn how_to_lengthen(&self) -> &'static str {
        match (self.machine, self.workload.arrivals) {
            (Size::Storage, _) => "try more --hours",
            (_, Arrivals::AllAtOnce) if self.workload.jobs.len() >= BLOCKS => {
                "the jobs all arrive at once, so try --load 0.8"
            }
            (_, Arrivals::Stretched(_) | Arrivals::Poisson(_)) if self.workload.jobs.len() >= BLOCKS => {
                "use a longer trace, or a lower --load"
            }
            _ => "use a longer trace",
        }
    }
}

/// How many independent stretches the waits make. Waits that overlap form one
/// group. It counts once, or more often if it is many times longer than its jobs' mean wait.
fn stretches(jobs: &[Job], waits: &[Nanos]) -> usize {
    let mut waiting = jobs.iter().zip(waits).filter(|(_, wait)| **wait > 0).peekable();
    let mut found = 0;
    while let Some(start) = waiting.peek().map(|(job, _)| job.arrival) {
        let (mut end, mut count, mut total_wait) = (start, 0.0, 0.0);
        while let Some((job, &wait)) = waiting.next_if(|(job, _)| job.arrival <= end) {
            end = end.max(job.arrival.saturating_add(wait));
            (count, total_wait) = (count + 1.0, total_wait + wait as f64);
        }
        found += (((end - start) as f64 / (WAITS_TO_FORGET * total_wait / count)) as usize).max(1);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stretches_of(arrivals_and_waits: impl Iterator<Item = (Nanos, Nanos)>) -> usize {
        let (jobs, waits): (Vec<Job>, Vec<Nanos>) =
            arrivals_and_waits.map(|(arrival, wait)| (Job::plain(0, arrival, 1), wait)).unzip();
        stretches(&jobs, &waits)
    }

    #[test]
    fn a_burst_counts_once_and_a_standing_queue_by_its_length() {
        let bursts = (0..300).map(|job| (job / 100 * 10_000, job % 100));
        assert_eq!(stretches_of(bursts), 3);
        // 1,001 long, with waits of 2.
        assert_eq!(stretches_of((0..1000).map(|job| (job, 2))), 50);
        assert_eq!(stretches_of((0..1000).map(|job| (job, 0))), 0);
    }
}
