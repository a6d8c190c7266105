use super::heap::{Entry, Heap};
use super::interface::{Policy, Stop, Turn};
use crate::error::Result;
use crate::forecast::{Average, Bursts};
use crate::job::{Slot, put};
use crate::options::{Options, one_of, positive_share};
use crate::time::{NEVER, Nanos};

/// Where `sprpt` gets its estimates.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Estimator {
    Recent(Average),
    /// The median of the forecast.
    Forecast,
    /// The median of the histogram's forecast.
    Histogram,
}

pub struct SprptOptions {
    /// `None` if the options imply none.
    pub estimator: Option<Estimator>,
}

impl SprptOptions {
    pub fn parse(options: &Options) -> Result<Self> {
        options.allow_only(&["predictor", "alpha"])?;
        let alpha = options.get("alpha", positive_share)?;
        let ewma = Estimator::Recent(Average::Exponential(alpha.unwrap_or(0.5)));
        let choices = [
            ("last2", Estimator::Recent(Average::LastTwo)),
            ("ewma", ewma),
            ("forecast", Estimator::Forecast),
            ("histogram", Estimator::Histogram),
        ];
        Ok(Self { estimator: options.get("predictor", |text| one_of(&choices, text))?.or(alpha.map(|_| ewma)) })
    }
}

/// Least estimated remaining CPU time first, the earliest arrival among equals: SJF, SRPT or SPRPT, by its source.
///
/// A job that outlives its estimate has it doubled. Left at zero remaining, it would hold the CPU however long it ran.
pub struct Shortest<B, const PREEMPTS: bool> {
    bursts: B,
    jobs: Vec<Estimate>,
    ready: Heap,
    arrivals: u64,
}

struct Estimate {
    total: Nanos,
    service: Nanos,
    ticket: u64,
}

impl<B, const PREEMPTS: bool> Shortest<B, PREEMPTS> {
    pub fn new(bursts: B) -> Self {
        Self { bursts, jobs: Vec::new(), ready: Heap::default(), arrivals: 0 }
    }
}

impl<B: Bursts, const PREEMPTS: bool> Policy for Shortest<B, PREEMPTS> {
    type Sees = B::Sees;

    fn preempts(&self) -> bool {
        PREEMPTS
    }

    #[inline(always)]
    fn arrive(&mut self, slot: Slot, job: B::Sees, _now: Nanos) {
        let total = self.bursts.estimate(slot, job).max(1);
        put(&mut self.jobs, slot, Estimate { total, service: 0, ticket: self.arrivals });
        self.ready.push(Entry::new(total, self.arrivals, slot));
        self.arrivals += 1;
    }

    #[inline(always)]
    fn wake(&mut self, slot: Slot, _now: Nanos) {
        let job = &mut self.jobs[slot];
        while job.total <= job.service {
            job.total = job.total.saturating_mul(2);
        }
        self.ready.push(Entry::new(job.total - job.service, job.ticket, slot));
    }

    #[inline(always)]
    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        self.jobs[slot].service += used;
        match why {
            Stop::Preempted | Stop::Expired => self.wake(slot, now),
            Stop::Blocked => {}
            Stop::Finished => self.bursts.finished(slot, self.jobs[slot].service),
        }
    }

    #[inline(always)]
    fn pick(&mut self, _now: Nanos) -> Option<Turn> {
        let next = self.ready.pop()?;
        Some(Turn { slot: next.slot(), slice: if PREEMPTS { next.key() } else { NEVER } })
    }
}
