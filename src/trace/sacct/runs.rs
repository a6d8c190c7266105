//! Counting each run of a job once, however many dumps have it.

use std::num::NonZeroU64;

use rustc_hash::FxHashSet;
use turnaround_core::error::Result;
use turnaround_core::time::Nanos;

use super::clock::{ClockChanges, Span};
use super::job::Unfinished;
use crate::trace::builder::{Builder, Entry};
use crate::trace::slurm_details::{Detail, SlurmDetails, UnfinishedJob};
use crate::trace::text::lines::Place;

#[derive(Default)]
pub struct Run {
    /// `None` if it cannot be told from other jobs.
    pub submission: Option<NonZeroU64>,
    pub unfinished: Option<Unfinished>,
    /// Only where it has no start to tell it from the next run.
    pub is_requeued: bool,
    pub span: Span,
    pub arrival: Option<Nanos>,
    /// `None` if it is to be skipped.
    pub declared: Option<u32>,
    pub detail: Option<Box<Detail>>,
}

/// They wait here until the end, since a later row may say more about the same run.
#[derive(Default)]
pub struct Runs {
    runs: Vec<Run>,
    /// Each run's ID and a NUL, which no ID keeps.
    ids: String,
}

impl Runs {
    pub fn len(&self) -> usize {
        self.runs.len()
    }

    pub fn add(&mut self, id: &str, run: Run) {
        self.ids.extend(id.split('\0'));
        self.ids.push('\0');
        self.runs.push(run);
    }

    fn with_ids(&self) -> impl Iterator<Item = (&Run, &str)> {
        self.runs.iter().zip(self.ids.split('\0'))
    }

    /// For each run, whether another row says the same or more.
    fn repeats(&self) -> Vec<bool> {
        let keyed = self.runs.iter().enumerate().filter_map(|(index, run)| Some((run.submission?, index as u32)));
        let mut by_submission = Vec::from_iter(keyed);
        by_submission.sort_unstable_by_key(|&(submission, _)| submission);
        let mut is_repeat = vec![false; self.runs.len()];
        for rows in by_submission.chunk_by_mut(|one, next| one.0 == next.0).filter(|rows| rows.len() > 1) {
            rows.sort_unstable();
            let rows = rows.iter().map(|&(_, index)| (index as usize, &self.runs[index as usize]));
            // A run that has finished is further than the same run before it did.
            let furthest =
                rows.clone().max_by_key(|(_, run)| (run.span.start, run.unfinished.is_none(), run.span.elapsed));
            let mut seen = FxHashSet::default();
            for (index, run) in rows {
                is_repeat[index] = match run.unfinished {
                    Some(_) => furthest.is_some_and(|(furthest, _)| furthest != index),
                    None => !seen.insert((run.span.start.unwrap_or(run.span.run()), run.is_requeued)),
                };
            }
        }
        is_repeat
    }

    /// The tasks of an array may differ only in the part of their IDs that was cut.
    fn has_twins(&self) -> bool {
        let (is_nameless, mut seen) =
            (|run: &Run| run.submission.is_none() && run.declared.is_some(), FxHashSet::default());
        let mut nameless = self.with_ids().filter(|(run, _)| is_nameless(run));
        self.runs.iter().any(is_nameless)
            && nameless.any(|(run, id)| !seen.insert((id, run.span.start, run.span.run())))
    }

    pub fn finish(self, builder: &mut Builder, mut details: Option<SlurmDetails>, place: Place) -> Result<()> {
        if self.has_twins() {
            builder.doubt(
                "rows without a whole JobID look alike, and each counts as a job; if dumps overlap, record them with -P"
                    .to_owned(),
            );
        }
        let changes = ClockChanges::find(self.runs.iter().filter(|run| run.unfinished.is_none()).map(|run| &run.span));
        if changes.is_proven {
            builder.doubt(
                "the clock went back during the log, so some arrivals and waits are an hour off; record it with TZ=UTC"
                    .to_owned(),
            );
        }
        let mut irregular = Vec::new();
        for ((run, id), is_repeat) in self.with_ids().zip(self.repeats()) {
            let &Run { unfinished, span, arrival, declared, .. } = run;
            if let Some((details, detail)) = details.as_mut().zip(run.detail.as_deref().cloned()).filter(|_| !is_repeat)
            {
                let start = span.start.filter(|_| unfinished == Some(Unfinished::StillRunning));
                match (declared, arrival) {
                    (Some(_), _) => details.rows.push(detail),
                    (None, Some(eligible)) => {
                        details.unfinished.push(UnfinishedJob { detail, eligible, start, end: span.end })
                    }
                    (None, None) => {}
                }
            }
            let Some(declared) = declared.filter(|_| !is_repeat) else {
                let reason = match unfinished {
                    _ if is_repeat => "repeated job",
                    Some(Unfinished::StillRunning) => "still running",
                    _ => "never started",
                };
                builder.skip(reason, 1);
                continue;
            };
            let times = span.start.zip(arrival);
            if times.is_some_and(|(start, arrival)| start < arrival) || changes.is_irregular(&span) {
                irregular.push(builder.trace().jobs.len() as u32);
            }
            let wait = times.map(|(start, arrival)| start.saturating_sub(arrival));
            builder.push(
                id,
                Entry { arrival: arrival.unwrap_or(0), run: span.run(), wait, declared, ..Entry::default() },
                place,
            )?;
            if unfinished == Some(Unfinished::StillRunning) {
                builder.set_elapsed(span.run());
            }
        }
        builder.set_irregular_rows(irregular);
        builder.set_slurm_details(details);
        Ok(())
    }
}
