//! Counting each run of a job once, however many dumps have it.

use rustc_hash::{FxHashMap, FxHashSet};
use turnaround_core::error::Result;
use turnaround_core::time::Nanos;

use super::clock::{ClockChanges, Span};
use super::job::STILL_RUNNING;
use crate::trace::builder::{Builder, Entry};
use crate::trace::text::lines::Place;

const REPEATED_JOB: &str = "repeated job";

#[derive(Default)]
pub struct Run {
    pub id: Box<str>,
    /// `None` if it cannot be told from other jobs.
    pub submission: Option<u64>,
    /// The reason to skip a job that had not finished.
    pub unfinished: Option<&'static str>,
    pub is_requeued: bool,
    pub span: Span,
    /// `None` if it is to be skipped.
    pub entry: Option<Entry>,
}

/// They wait here until the end, since a later row may say more about the same run.
#[derive(Default)]
pub struct Runs {
    runs: Vec<Run>,
    /// Each submission, with what tells its runs apart.
    finished: FxHashSet<(u64, Nanos, bool)>,
    /// For each submission, its unfinished row that had come furthest.
    furthest: FxHashMap<u64, usize>,
}

impl Runs {
    pub fn len(&self) -> usize {
        self.runs.len()
    }

    pub fn add(&mut self, run: Run, builder: &mut Builder) {
        match (run.submission, run.unfinished) {
            (None, _) => {}
            (Some(submission), None) => {
                let (time, is_requeued) =
                    run.span.start.map_or((run.span.run(), run.is_requeued), |start| (start, false));
                if !self.finished.insert((submission, time, is_requeued)) {
                    return builder.skip(REPEATED_JOB, 1);
                }
            }
            (Some(submission), Some(_)) => {
                let progress = |run: &Run| (run.span.start, run.span.elapsed);
                let furthest = self.furthest.entry(submission).or_insert(self.runs.len());
                if self.runs.get(*furthest).is_some_and(|other| progress(other) <= progress(&run)) {
                    *furthest = self.runs.len();
                }
            }
        }
        self.runs.push(run);
    }

    pub fn finish(self, builder: &mut Builder, place: Place) -> Result<()> {
        let Self { runs, finished, mut furthest } = self;
        drop(finished);
        for run in runs.iter().filter(|run| run.unfinished.is_none()) {
            let is_outdated = |&index: &usize| runs[index].span.start <= run.span.start;
            if let Some(submission) = run.submission.filter(|key| furthest.get(key).is_some_and(is_outdated)) {
                furthest.remove(&submission);
            }
        }
        warn_of_twins(&runs, builder);
        let changes = ClockChanges::find(runs.iter().filter(|run| run.unfinished.is_none()).map(|run| &run.span));
        if changes.is_proven {
            builder.doubt(
                "the clock went back during the log, so some arrivals and waits are an hour off; record it with TZ=UTC"
                    .to_owned(),
            );
        }
        let mut irregular = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            let is_repeat = run.unfinished.and(run.submission).is_some_and(|key| furthest.get(&key) != Some(&index));
            match run.entry.filter(|_| !is_repeat) {
                Some(entry) => {
                    let starts_early = run.span.start.is_some_and(|start| start < entry.arrival);
                    if starts_early || changes.is_irregular(&run.span) {
                        irregular.push(builder.trace().jobs.len() as u32);
                    }
                    builder.push(&run.id, entry, place)?;
                    if run.unfinished == Some(STILL_RUNNING) {
                        builder.set_elapsed(entry.run);
                    }
                }
                None => builder.skip(run.unfinished.filter(|_| !is_repeat).unwrap_or(REPEATED_JOB), 1),
            }
        }
        builder.set_irregular_rows(irregular);
        Ok(())
    }
}

/// The tasks of an array may differ only in the part of their IDs that was cut.
fn warn_of_twins(runs: &[Run], builder: &mut Builder) {
    let mut seen = FxHashSet::default();
    let mut nameless = runs.iter().filter(|run| run.submission.is_none() && run.entry.is_some());
    if nameless.any(|run| !seen.insert((&run.id, run.span.start, run.span.run()))) {
        builder.doubt(
            "rows without a whole JobID look alike, and each counts as a job; if dumps overlap, record them with -P"
                .to_owned(),
        );
    }
}
