//! A replay as unbroken stretches of work, for charts and timelines.

use turnaround_core::engine;
use turnaround_core::engine::{Event, Machine, Observer};
use turnaround_core::error::Result;
use turnaround_core::policy::{Criterion, Stop};
use turnaround_core::time::{DAY, NEVER, Nanos, parse};

use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::experiment::Experiment;

/// A job on one CPU, in one queue. `job` is its place among the scored jobs.
#[derive(Debug, Clone, Copy)]
pub struct Slice {
    pub job: usize,
    pub cpu: usize,
    pub from: Nanos,
    pub to: Nanos,
    pub queue: Option<usize>,
    pub why: Stop,
}

#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub from: Nanos,
    pub to: Nanos,
}

impl Window {
    pub const ALL: Self = Self { from: 0, to: NEVER };

    pub fn parse(text: &str) -> Result<Self, String> {
        let (from, to) = text.split_once("..").ok_or("write FROM..TO, as in 10s..2min")?;
        let end = |text: &str, open| if text.trim().is_empty() { Ok(open) } else { parse(text) };
        Some(Self { from: end(from, 0)?, to: end(to, NEVER)? })
            .filter(|window| window.from < window.to)
            .ok_or("FROM must be before TO".to_owned())
    }

    pub fn clip(self, slice: Slice) -> Option<Slice> {
        Some(Slice { from: slice.from.max(self.from), to: slice.to.min(self.to), ..slice })
            .filter(|slice| slice.from < slice.to)
    }
}

/// What is shown as time 0: the trace's own, or the first arrival where that follows training jobs or is a date.
pub fn origin(experiment: &Experiment) -> Nanos {
    Some(experiment.scored.jobs[0].arrival)
        .filter(|&first| !experiment.split.training.is_empty() || first > 3650 * DAY)
        .unwrap_or(0)
}

struct Shifted<'a> {
    observer: &'a mut dyn Observer,
    origin: Nanos,
    /// Sets follow one another.
    jobs_before: usize,
    time_before: Nanos,
}

impl Shifted<'_> {
    fn shown(&self, time: Nanos) -> Nanos {
        (time - self.origin).saturating_add(self.time_before)
    }
}

impl Observer for Shifted<'_> {
    fn see(&mut self, now: Nanos, mut event: Event) {
        let (Event::Arrived { job } | Event::Woke { job } | Event::Stopped { job, .. }) = &mut event;
        *job += self.jobs_before;
        if let Event::Stopped { from, .. } = &mut event {
            *from = self.shown(*from);
        }
        self.observer.see(self.shown(now), event);
    }

    fn watches_picks(&self, now: Nanos) -> bool {
        self.observer.watches_picks(self.shown(now))
    }

    fn see_pick(&mut self, now: Nanos, job: usize, mut ready: Vec<(usize, Criterion)>) {
        ready.iter_mut().for_each(|(job, _)| *job += self.jobs_before);
        self.observer.see_pick(self.shown(now), job + self.jobs_before, ready);
    }
}

/// Replays the scored jobs again, on the clock that is shown.
pub fn watch(
    fitted: &FittedPolicy,
    experiment: &Experiment,
    machine: Machine,
    observer: &mut dyn Observer,
) -> Result<()> {
    let mut shifted = Shifted { observer, origin: origin(experiment), jobs_before: 0, time_before: 0 };
    for set in experiment.scored.sets() {
        let outcome = engine::watch(fitted.policy(), set, machine, &mut shifted)?;
        shifted.jobs_before += set.all.len();
        shifted.time_before = shifted.time_before.saturating_add(outcome.makespan);
    }
    Ok(())
}

pub fn events(fitted: &FittedPolicy, experiment: &Experiment, see: impl FnMut(Nanos, Event)) -> Result<()> {
    struct Events<F>(F);
    impl<F: FnMut(Nanos, Event)> Observer for Events<F> {
        fn see(&mut self, now: Nanos, event: Event) {
            self.0(now, event);
        }
    }
    watch(fitted, experiment, experiment.setup.machine, &mut Events(see))
}

/// Each CPU's slices come in order.
pub fn for_each_slice(fitted: &FittedPolicy, experiment: &Experiment, mut see: impl FnMut(Slice)) -> Result<()> {
    let mut open: Vec<Option<Slice>> = vec![None; experiment.setup.machine.cpus];
    events(fitted, experiment, |to, event| {
        let Event::Stopped { job, cpu, from, place, why } = event else { return };
        let slice = Slice { job, cpu, from, to, queue: place.map(|place| place.queue), why };
        match &mut open[cpu] {
            _ if from == to => {}
            Some(last) if (last.job, last.to, last.queue) == (job, from, slice.queue) => {
                (last.to, last.why) = (to, why)
            }
            last => last.replace(slice).into_iter().for_each(&mut see),
        }
    })?;
    open.into_iter().flatten().for_each(see);
    Ok(())
}

/// The first `most` slices in the window, and whether there are more.
pub fn first_slices(
    fitted: &FittedPolicy,
    experiment: &Experiment,
    window: Window,
    most: usize,
) -> Result<(Vec<Slice>, bool)> {
    let (mut kept, mut cut) = (Vec::new(), None);
    for_each_slice(fitted, experiment, |slice| {
        // Slices that began before the cut still come later, from other CPUs.
        kept.extend(Window { to: cut.unwrap_or(window.to), ..window }.clip(slice));
        cut = cut.or((kept.len() > most).then(|| kept.iter().map(|slice| slice.to).max().unwrap_or(window.to)));
    })?;
    let shown = Window { to: cut.unwrap_or(window.to), ..window };
    Ok((kept.into_iter().filter_map(|slice| shown.clip(slice)).collect(), cut.is_some()))
}
