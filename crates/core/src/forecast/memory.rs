//! The histories of all users and programs, and how a job finds its own.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::bins::Bins;
use super::curve::{Curve, Reading};
use super::distribution::log_seconds;
use super::extras::{EXTRA_INPUTS, Extra};
use super::histogram::{BackOff, Histograms, Places};
use super::history::History;
use super::repeats::{RECENT, REPEATS, RecentRuns};
use crate::job::{Arrival, Declared, OwnPast};
use crate::time::{Nanos, seconds};

/// A job has three histories, from the broadest to the narrowest.
pub const USER: usize = 0;
pub const PROGRAM: usize = 1;
/// Its user, program, input type, requested time and width together.
pub const KIND: usize = 2;
pub const LEVELS: usize = 3;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Memory {
    places: FxHashMap<u64, u32>,
    pub keys: Vec<u64>,
    pub histories: Vec<History>,
    pub curves: Vec<Curve>,
    /// One for each history.
    pub recent_runs: Vec<RecentRuns>,
    pub histograms: Histograms,
}

/// What a model does without, in an ablation.
#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Omitted {
    /// Holds every GRU state at zero.
    pub recurrence: bool,
    pub sections: bool,
    pub input_size: bool,
}

/// How a model looks at jobs.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct FeatureConfig {
    /// False for a model of jobs without arrivals, to which times and backlogs mean nothing.
    pub timed: bool,
    pub omitted: Omitted,
    pub extras: Vec<Extra>,
    /// Of the histograms. A model of format 1 has none, and is not widened beyond the sizes that it has seen.
    #[serde(default)]
    pub bins: Option<Bins>,
}

/// A [`Declared`] in the terms of the network. What is unknown is NaN.
#[derive(Debug, Clone, Copy)]
pub struct EncodedJob {
    pub histories: [u32; LEVELS],
    pub histograms: Places,
    /// The history of its user, or of its program where users have no names.
    pub owner: u32,
    pub log_requested: f32,
    pub log_width: f32,
    pub log_size: f32,
    pub log_sections: [f32; 5],
    pub extras: [f32; EXTRA_INPUTS],
    pub own_past: Option<OwnPast>,
}

/// An unfinished job, as it stood when it was submitted.
#[derive(Debug, Clone, Copy)]
pub struct PendingJob {
    pub encoded: EncodedJob,
    pub submitted: Nanos,
    /// The log of the seconds since the submission before it, in each history.
    pub log_gaps: [f32; LEVELS],
}

impl Memory {
    pub fn restore(
        keys: Vec<u64>,
        histories: Vec<History>,
        curves: Vec<Curve>,
        recent_runs: Vec<RecentRuns>,
        histograms: Histograms,
    ) -> Self {
        Self { places: keys.iter().copied().zip(0..).collect(), keys, histories, curves, recent_runs, histograms }
    }

    /// Whether the job's user has finished a job; where users have no names, whether its program has.
    pub fn knows(&self, declared: &Declared) -> bool {
        let place = self.places.get(&keys(declared, &[])[owner_level(declared)]);
        place.is_some_and(|&place| self.histories[place as usize].finished > 0)
    }

    /// For each of the job's histories: how many jobs have finished in it, and their least and largest input size.
    pub fn evidence(&self, declared: &Declared, config: &FeatureConfig) -> [(u32, Option<[f64; 2]>); LEVELS] {
        keys(declared, &config.extras).map(|key| match self.places.get(&key) {
            Some(&place) => (self.histories[place as usize].finished, self.curves[place as usize].sizes()),
            None => (0, None),
        })
    }

    /// Whether the input is over ten times larger or smaller than any that its program has run.
    pub fn is_far_from_known_sizes(&self, declared: &Declared) -> bool {
        let curve = self.places.get(&keys(declared, &[])[PROGRAM]).map(|&place| &self.curves[place as usize]);
        curve
            .zip(declared.input_size)
            .is_some_and(|(curve, size)| curve.overshoot(size.ln_1p() as f32).abs() > std::f32::consts::LN_10)
    }

    pub fn submit(&mut self, encoded: EncodedJob, submitted: Nanos, config: &FeatureConfig) -> PendingJob {
        let log_gaps = encoded.histories.map(|place| {
            let before = std::mem::replace(&mut self.histories[place as usize].last_submitted, submitted);
            let gap = submitted.checked_sub(before).filter(|_| config.timed);
            gap.map_or(f32::NAN, |gap| (1.0 + seconds(gap) as f32).ln())
        });
        let pending = PendingJob { encoded, submitted, log_gaps };
        self.count_pending(&pending, 1);
        pending
    }

    /// Adds `change` to the unfinished jobs in each of the job's histories.
    pub fn count_pending(&mut self, pending: &PendingJob, change: i32) {
        for place in pending.encoded.histories {
            let history = &mut self.histories[place as usize];
            history.pending = history.pending.saturating_add_signed(change);
        }
    }

    #[inline]
    pub fn history(&self, pending: &PendingJob, level: usize) -> &History {
        &self.histories[pending.encoded.histories[level] as usize]
    }

    /// The curve of the job's own kind, or that of its program while the kind has too few points.
    #[inline]
    pub fn size_curve(&self, job: &EncodedJob) -> Option<Reading> {
        let log_size = Some(job.log_size).filter(|size| !size.is_nan())?;
        let read = |level: usize| self.curves[job.histories[level] as usize].read(log_size);
        read(KIND).filter(|reading| reading.points >= 3).or_else(|| read(PROGRAM))
    }

    #[inline(always)]
    pub fn back_off(&self, job: &EncodedJob, config: &FeatureConfig) -> Option<BackOff<'_>> {
        Some(self.histograms.back_off(&job.histograms, config.bins?, job.log_requested))
    }

    /// The recent runs of its kind and of its user, and its request. A history without runs borrows the broader one's.
    #[inline(always)]
    pub fn repeatable(&self, job: &EncodedJob, typical: f32) -> [f32; REPEATS] {
        let or = |level: usize, broader: RecentRuns| match job.histories[level] as usize {
            place if self.histories[place].finished > 0 => self.recent_runs[place],
            _ => broader,
        };
        let mut of_user = or(USER, [typical; _]);
        let of_kind = or(KIND, or(PROGRAM, of_user));
        if !job.log_requested.is_nan() {
            // A job that is killed is logged as ending just after its limit.
            of_user[RECENT - 1] = job.log_requested + 0.003;
        }
        bytemuck::cast([of_kind, of_user])
    }

    /// Updates everything but the recurrent states.
    pub fn finish(&mut self, pending: &PendingJob, log_run: f32, config: &FeatureConfig) {
        if let Some(bins) = config.bins {
            self.histograms.record(&pending.encoded.histograms, bins, log_run);
        }
        for (level, place) in pending.encoded.histories.into_iter().enumerate() {
            let recent = &mut self.recent_runs[place as usize];
            let earlier = if self.histories[place as usize].finished == 0 { [log_run; _] } else { *recent };
            recent[0] = log_run;
            recent[1..].copy_from_slice(&earlier[..RECENT - 1]);
            self.histories[place as usize].record(pending.submitted, log_run);
            if level != USER && !pending.encoded.log_size.is_nan() {
                self.curves[place as usize].add(pending.encoded.log_size, log_run);
            }
        }
    }

    /// Starts the histories that the job is the first of.
    pub fn encode(&mut self, declared: &Declared, config: &FeatureConfig) -> EncodedJob {
        let keys = keys(declared, &config.extras);
        let histories = keys.map(|key| {
            *self.places.entry(key).or_insert_with(|| {
                self.keys.push(key);
                self.histories.push(History::EMPTY);
                self.recent_runs.push([0.0; _]);
                self.curves.push(Curve::default());
                self.keys.len() as u32 - 1
            })
        });
        let log = |value: Option<f64>| value.map_or(f32::NAN, |value| value.ln_1p() as f32);
        let sizes = if config.omitted.sections { [0; 5] } else { declared.sections.sizes() };
        EncodedJob {
            histories,
            histograms: config.bins.map_or([0; _], |_| self.histograms.places_of(declared, keys[USER], keys[KIND])),
            owner: histories[owner_level(declared)],
            log_requested: declared.requested_time().map_or(f32::NAN, log_seconds),
            log_width: log(declared.width.map(f64::from)),
            log_size: log(declared.input_size.filter(|_| !config.omitted.input_size)),
            extras: Extra::inputs(&config.extras, declared),
            own_past: declared.own_past,
            log_sections: sizes.map(|size| log((sizes != [0; 5]).then_some(size as f64))),
        }
    }
}

fn owner_level(declared: &Declared) -> usize {
    if declared.user.is_empty() && !declared.program.is_empty() { PROGRAM } else { USER }
}

/// Models store these, so they must never change.
fn keys(declared: &Declared, extras: &[Extra]) -> [u64; LEVELS] {
    let Declared { user, program, input_type, requested, width, .. } = declared;
    let (requested, width) = (requested.unwrap_or(0), width.unwrap_or(0));
    // Many logs name no programs; a user's time limit is then the best sign of which one it is.
    let stand_in = if program.is_empty() { requested } else { 0 };
    let texts = [
        format!("user\0{user}"),
        format!("program\0{user}\0{program}\0{stand_in}"),
        format!("kind\0{user}\0{program}\0{input_type}\0{requested}\0{width}{}", Extra::key(extras, declared)),
    ];
    texts.map(|text| xxh3_64(text.as_bytes()))
}

/// Encodes each of a trace's distinct declarations once. It serves one memory, and the clones that are made with it.
#[derive(Clone)]
pub struct EncodingCache<'a> {
    declared: &'a [Declared],
    encoded: Vec<Option<EncodedJob>>,
}

impl<'a> EncodingCache<'a> {
    pub fn new(declared: &'a [Declared]) -> Self {
        Self { declared, encoded: vec![None; declared.len()] }
    }

    pub fn submit(&mut self, memory: &mut Memory, job: Arrival, config: &FeatureConfig) -> PendingJob {
        let index = job.declared as usize;
        let encoded = *self.encoded[index].get_or_insert_with(|| memory.encode(&self.declared[index], config));
        memory.submit(encoded, job.submitted, config)
    }
}
