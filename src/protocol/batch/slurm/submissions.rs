//! All the jobs that Slurm sees in a replay: the scored ones, the earlier ones, and those that never finished.

use std::borrow::Cow;

use turnaround_core::admission::slurm::{Adviser, Rejection, Submission};
use turnaround_core::engine::Job;
use turnaround_core::engine::slurm::{SlurmEmulator, SlurmJob};
use turnaround_core::error::{Error, Result};
use turnaround_core::job::{Arrival, Declared};
use turnaround_core::time::{NEVER, Nanos};

use super::site::{Model, OwnSite};
use crate::trace::Trace;
use crate::trace::slurm_details::{Detail, declared};

pub struct Submitted<'a> {
    /// An index into the site's requests.
    pub request: usize,
    pub eligible: Nanos,
    /// As in [`SlurmJob`].
    pub run: Nanos,
    pub cancelled: Nanos,
    /// Its place among the scored jobs.
    pub scored: Option<u32>,
    /// Of a job of the trace.
    pub known: Option<Arrival>,
    pub recorded_start: Option<Nanos>,
    pub detail: Option<&'a Detail>,
    serial: u32,
}

impl Submitted<'_> {
    pub fn declared<'t>(&self, trace: &'t Trace) -> Cow<'t, Declared> {
        match (self.known, trace.slurm.as_ref().map(|details| &details.asked[self.request])) {
            (Some(known), _) => Cow::Borrowed(&trace.declared[known.declared as usize]),
            (None, asked) => Cow::Owned(asked.map(|asked| declared(&asked.request, &asked.name)).unwrap_or_default()),
        }
    }

    pub fn under(&self, model: &Model) -> Result<SlurmJob, Rejection> {
        let submission =
            Submission { class: model.rules.classes[self.request]?, serial: self.serial, eligible: self.eligible };
        Ok(SlurmJob {
            submission,
            run: self.run,
            soft_limit: None,
            cancelled: self.cancelled,
            known: self.known.filter(|_| self.scored.is_some()),
        })
    }
}

pub struct Submissions<'a> {
    /// In the order in which they become eligible.
    pub all: Vec<Submitted<'a>>,
    /// What was added to the scored jobs' times to put them behind the earlier ones. It may wrap around.
    shift: Nanos,
    /// The times are the log's, so its outages and its unfinished jobs fit in.
    pub is_as_recorded: bool,
    scored: usize,
}

/// Of the scored jobs.
#[derive(Clone)]
pub struct Starts {
    pub starts: Vec<Nanos>,
    /// The CPUs × time that other jobs hold while those are there.
    pub other_work: f64,
    /// Some of backfilling's plans were.
    pub is_rough: bool,
}

impl<'a> Submissions<'a> {
    /// The first of the `scored` jobs comes at `handover` on the clock of the `earlier` ones.
    pub fn new(
        trace: &'a Trace,
        site: &OwnSite,
        earlier: &[Job],
        handover: Nanos,
        scored: &[Job],
        is_as_recorded: bool,
    ) -> Self {
        let shift = handover.wrapping_sub(scored[0].arrival);
        let of_job = |job: &Job, scored: Option<u32>, eligible: Nanos| Submitted {
            request: OwnSite::request_of(trace, job),
            eligible,
            run: job.run,
            cancelled: NEVER,
            scored,
            known: Some(job.known),
            recorded_start: trace.recorded_wait(job).map(|wait| eligible.saturating_add(wait)),
            detail: trace.slurm.as_ref().map(|details| &details.rows[job.known.row as usize]),
            serial: 0,
        };
        let mut all = Vec::from_iter(earlier.iter().map(|job| of_job(job, None, job.arrival)));
        all.extend((0..).zip(scored).map(|(place, job)| of_job(job, Some(place), job.arrival.wrapping_add(shift))));
        // Without earlier jobs, those that came before the scored ones are left out, unless there were none to leave out.
        let first = if earlier.is_empty() && scored.len() < trace.jobs.len() { handover } else { 0 };
        let unfinished = trace
            .slurm
            .iter()
            .filter(|_| is_as_recorded && trace.has_arrivals())
            .flat_map(|details| &details.unfinished);
        let was_queued = |job: &Submitted| (first..site.end).contains(&job.eligible) && job.cancelled > job.eligible;
        let others = unfinished.map(|job| Submitted {
            request: job.detail.asked as usize,
            eligible: job.eligible,
            run: job.start.map_or(0, |start| site.end.saturating_sub(start)),
            cancelled: job.end.filter(|_| job.start.is_none()).unwrap_or(site.end),
            scored: None,
            known: None,
            recorded_start: job.start,
            detail: Some(&job.detail),
            serial: 0,
        });
        all.extend(others.filter(was_queued).filter(|job| site.model.rules.classes[job.request].is_ok()));
        all.sort_by_key(|job| job.eligible);
        let order = |(index, job): (usize, &Submitted)| match job.detail.filter(|detail| detail.number > 0) {
            Some(detail) => ((if is_as_recorded { detail.submitted } else { job.eligible }, detail.number), index),
            None => ((job.eligible, index as u64), index),
        };
        let mut order = Vec::from_iter(all.iter().enumerate().map(order));
        order.sort_unstable();
        for (serial, tasks) in (0..).zip(order.chunk_by(|one, next| one.0 == next.0)) {
            tasks.iter().for_each(|&(_, index)| all[index].serial = serial);
        }
        Self { all, shift, is_as_recorded, scored: scored.len() }
    }

    /// Without outages and unfinished jobs, which may be of a later time than these jobs.
    pub fn of_scored_alone(trace: &'a Trace, site: &OwnSite, jobs: &[Job]) -> Self {
        Self::new(trace, site, &[], jobs[0].arrival, jobs, false)
    }

    /// When the first scored job comes.
    pub fn handover(&self) -> Nanos {
        self.all.iter().find(|job| job.scored.is_some()).map_or(0, |job| job.eligible)
    }

    /// `edit` may change each job first. A job that is not scored and cannot run is left out.
    pub fn replay(
        &self,
        model: &Model,
        adviser: Option<Adviser>,
        edit: impl Fn(SlurmJob) -> SlurmJob,
    ) -> Result<Starts> {
        let mut rejected = self.all.iter().filter(|job| job.scored.is_some()).filter_map(|job| job.under(model).err());
        if let Some(first) = rejected.next() {
            let jobs = 1 + rejected.count();
            return Err(Error::Refused(format!("{jobs} of the jobs could never start, such as one {}", first.words())));
        }
        let jobs = || self.all.iter().filter_map(|job| Some((job, job.under(model).ok()?)));
        let outages = if self.is_as_recorded { &model.outages[..] } else { &[] };
        let mut emulator = SlurmEmulator::new(&model.rules, outages);
        emulator.adviser = adviser;
        emulator.run(jobs().map(|(_, job)| edit(job)), |_, _| false);
        let (is_rough, all_starts) = (emulator.controller.has_planned_roughly(), emulator.starts);
        let (mut starts, mut first, mut last) = (vec![0; self.scored], NEVER, 0);
        for (place, job, start) in
            jobs().zip(&all_starts).filter_map(|((job, _), &start)| Some((job.scored?, job, start)))
        {
            if start.saturating_add(job.run) == NEVER {
                return Err(Error::Refused(
                    "it stalls: a job waits, and nothing that happens lets it start".to_owned(),
                ));
            }
            starts[place as usize] = start.wrapping_sub(self.shift);
            (first, last) = (first.min(job.eligible), last.max(start + job.run));
        }
        let others = jobs().zip(&all_starts).filter(|((job, _), _)| job.scored.is_none());
        let work = others.map(|((_, job), &start)| {
            let held = start.saturating_add(job.run).min(last).saturating_sub(start.max(first));
            f64::from(model.rules.shapes[job.submission.class.shape].cpus) * held as f64
        });
        Ok(Starts { starts, other_work: work.sum(), is_rough })
    }
}
