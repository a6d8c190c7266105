use super::heap::{Entry, Heap};
use super::interface::{Criterion, Policy, Preemption, Stop, Turn};
use crate::error::Result;
use crate::forecast::{Average, Bursts, Horizon};
use crate::job::{Slot, put};
use crate::options::{Options, one_of, positive_share, yes_or_no};
use crate::time::{NEVER, Nanos, parse_positive};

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
    /// Where an average starts.
    pub first_guess: Option<Nanos>,
    pub preempts: bool,
}

impl SprptOptions {
    pub fn parse(options: &Options) -> Result<Self> {
        options.allow_only(&["predictor", "alpha", "first_guess", "preempt"])?;
        let alpha = options.get("alpha", positive_share)?;
        let ewma = Estimator::Recent(Average::Exponential(alpha.unwrap_or(0.5)));
        let choices = [
            ("last2", Estimator::Recent(Average::LastTwo)),
            ("ewma", ewma),
            ("forecast", Estimator::Forecast),
            ("histogram", Estimator::Histogram),
        ];
        let first_guess = options.get("first_guess", parse_positive)?;
        let implied = (alpha.is_some() || first_guess.is_some()).then_some(ewma);
        let estimator = options.get("predictor", |text| one_of(&choices, text))?.or(implied);
        if first_guess.is_some() && !matches!(estimator, Some(Estimator::Recent(_))) {
            return Err(options.mistake("first_guess applies only to ewma and last2"));
        }
        Ok(Self { estimator, first_guess, preempts: options.get("preempt", yes_or_no)?.unwrap_or(true) })
    }
}

/// Least estimated remaining CPU time first, the earliest arrival among equals: SJF, SRPT or SPRPT, by its source.
///
/// A job that outlives its estimate has it doubled. Left at zero remaining, it would hold the CPU however long it ran.
pub struct Shortest<B> {
    bursts: B,
    preempts: bool,
    jobs: Vec<Estimate>,
    ready: Heap,
    arrivals: u64,
}

struct Estimate {
    total: Nanos,
    service: Nanos,
    ticket: u64,
}

impl<B> Shortest<B> {
    pub fn new(bursts: B, preempts: bool) -> Self {
        Self { bursts, preempts, jobs: Vec::new(), ready: Heap::default(), arrivals: 0 }
    }
}

impl<B: Bursts> Policy for Shortest<B> {
    type Sees = B::Sees;

    fn preemption(&self) -> Preemption {
        if self.preempts { Preemption::Last } else { Preemption::Never }
    }

    /// When it would end.
    fn standing(&self, slot: Slot, from: Nanos, _pick: u64) -> (u64, u64) {
        let job = &self.jobs[slot];
        (from.saturating_add(job.total - job.service), job.ticket)
    }

    #[inline(always)]
    fn may_lose_cpu(&self, slot: Slot, used: Nanos) -> bool {
        let job = &self.jobs[slot];
        self.ready.peek().is_some_and(|next| next.key() < job.total - job.service - used)
    }

    fn horizon(&self) -> Horizon {
        B::HORIZON
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        self.ready.sorted().into_iter().map(|entry| (entry.slot(), Criterion::Remaining(entry.key()))).collect()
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
        if why == Stop::Finished {
            return self.bursts.finished(slot, self.jobs[slot].service + used);
        }
        self.jobs[slot].service += used;
        if why != Stop::Blocked {
            self.wake(slot, now);
        }
    }

    #[inline(always)]
    fn pick(&mut self, _now: Nanos) -> Option<Turn> {
        let next = self.ready.pop()?;
        Some(Turn { slot: next.slot(), slice: if self.preempts { next.key() } else { NEVER } })
    }
}
