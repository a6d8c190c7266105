//! The network's inputs. A stored model depends on every line here: a change needs a new model format.

use std::f32::consts::TAU;

use super::curve::Reading;
use super::distribution::{COMPONENTS, Mixture};
use super::extras::EXTRA_INPUTS;
use super::history::History;
use super::memory::{EncodedJob, FeatureConfig, KIND, LEVELS, Memory, PROGRAM, PendingJob, USER};
use crate::time::{DAY, Nanos, seconds};

const OF_JOB: usize = 12;
const OF_CURVE: usize = 4;
const OF_HISTORY: usize = 11;
pub const FEATURES: usize = OF_JOB + OF_CURVE + LEVELS * OF_HISTORY + EXTRA_INPUTS;
pub const STEP_INPUTS: usize = 8;

/// The histories that have a recurrent state.
pub const RECURRENT: [usize; 2] = [USER, KIND];

/// Where the training jobs' log run times lie.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Scale {
    pub centre: f32,
    pub spread: f32,
}

/// All that a forecast is made from, but for the recurrent states.
#[derive(Debug, Clone, Copy)]
pub struct Query {
    /// NaN where unknown.
    pub features: [f32; FEATURES],
    /// A first guess at the mixture, each component at a time that the job may well repeat. The network only corrects
    /// it, which is why a few dozen runs are enough, and why forecasts can be sharp.
    pub guess: [f32; Mixture::PARAMETERS],
}

fn flag(holds: bool) -> f32 {
    f32::from(u8::from(holds))
}

fn or(value: f32, fallback: f32) -> f32 {
    if value.is_nan() { fallback } else { value }
}

/// The curve of the job's own kind, or that of its program while the kind has too few points.
fn size_curve(memory: &Memory, pending: &PendingJob) -> Option<Reading> {
    let log_size = Some(pending.encoded.log_size).filter(|size| !size.is_nan())?;
    let read = |level: usize| memory.curves[pending.encoded.histories[level] as usize].read(log_size);
    read(KIND).filter(|reading| reading.points >= 3).or_else(|| read(PROGRAM))
}

/// The log of the scale of the curve's likely error.
fn log_doubt(curve: Reading) -> f32 {
    (0.02 + 0.5 * curve.scatter + 0.05 * curve.reach + curve.reach / curve.points.pow(2) as f32).ln()
}

/// The log run times of one history. One without a finished job borrows those of the broader history before it.
#[derive(Clone, Copy)]
struct PastRuns {
    /// The latest first.
    last: [f32; 3],
    typical: Scale,
    peak: f32,
}

impl PastRuns {
    fn of_all_jobs(scale: Scale) -> Self {
        Self { last: [scale.centre; 3], typical: scale, peak: scale.centre + scale.spread }
    }

    fn narrowed_to(self, history: &History) -> Self {
        if history.finished == 0 {
            return self;
        }
        let borrowed_spread = self.typical.spread / (2.0 + history.finished as f32).powi(2);
        let spread = history.variance.sqrt() + borrowed_spread + 0.03;
        Self { last: history.last, typical: Scale { centre: history.mean, spread }, peak: history.peak }
    }
}

/// For a feature that only means something where jobs have arrival times.
fn if_timed(config: &FeatureConfig, value: f32) -> f32 {
    if config.timed { value } else { f32::NAN }
}

fn job_features(pending: &PendingJob, config: &FeatureConfig) -> [f32; OF_JOB] {
    let job = &pending.encoded;
    let (sine, cosine) = ((pending.submitted % DAY) as f32 * (TAU / DAY as f32)).sin_cos();
    let [text, data, rodata, bss, size] = job.log_sections;
    [
        flag(!job.log_requested.is_nan()),
        job.log_requested,
        job.log_width,
        flag(!job.log_size.is_nan()),
        job.log_size,
        if_timed(config, sine),
        if_timed(config, cosine),
        text,
        data,
        rodata,
        bss,
        size,
    ]
}

fn curve_features(curve: Option<Reading>) -> [f32; OF_CURVE] {
    match curve {
        Some(curve) => [1.0, curve.log_run, log_doubt(curve), (curve.points as f32).ln()],
        None => [0.0, f32::NAN, f32::NAN, f32::NAN],
    }
}

fn history_features(
    history: &History,
    runs: PastRuns,
    submitted: Nanos,
    log_gap: f32,
    config: &FeatureConfig,
) -> [f32; OF_HISTORY] {
    let staleness = match history.finished {
        0 => f32::NAN,
        _ => (1.0 + seconds(submitted.abs_diff(history.last_finisher_submitted)) as f32).ln(),
    };
    [
        flag(history.finished > 0),
        (1.0 + history.finished.min(64) as f32).ln(),
        runs.last[0],
        runs.last[1],
        runs.last[2],
        runs.typical.centre,
        runs.typical.spread.ln(),
        runs.peak,
        if_timed(config, (history.pending.max(1) as f32).ln()),
        log_gap,
        if_timed(config, staleness),
    ]
}

/// See [`Query::guess`].
fn first_guess(
    job: &EncodedJob,
    runs: &[PastRuns; LEVELS],
    curve: Option<Reading>,
    scale: Scale,
) -> [f32; Mixture::PARAMETERS] {
    let (kind, user) = (runs[KIND], runs[USER]);
    // A logistic's scale is 0.55 of its deviation.
    let log_scale = |of: Scale| of.spread.ln() - 0.6;
    let likeliest = curve.map_or((0.0, kind.last[0], -2.0), |curve| (5.0, curve.log_run, log_doubt(curve)));
    let at_its_limit = (-1.0, or(job.log_requested, kind.peak), -3.0);
    let long = (-0.5, or(job.log_requested - 1.0, scale.centre + scale.spread), -1.0);
    let short = (-0.5, scale.centre - scale.spread, log_scale(scale) - 0.7);
    let components: [(f32, f32, f32); COMPONENTS] = [
        likeliest,
        (-0.5, kind.last[1], -1.5),
        (0.5, kind.typical.centre, log_scale(kind.typical)),
        (-0.5, user.last[0], -1.5),
        (0.0, user.typical.centre, log_scale(user.typical)),
        at_its_limit,
        long,
        short,
    ];
    let mut guess = [0.0; _];
    for (part, (logit, centre, log_scale)) in components.into_iter().enumerate() {
        (guess[part], guess[COMPONENTS + part], guess[2 * COMPONENTS + part]) = (logit, centre, log_scale);
    }
    guess
}

pub fn query(memory: &Memory, pending: &PendingJob, scale: Scale, config: &FeatureConfig) -> Query {
    let mut features = [f32::NAN; FEATURES];
    let (of_job, rest) = features.split_at_mut(OF_JOB);
    let (of_curve, rest) = rest.split_at_mut(OF_CURVE);
    let (of_histories, of_extras) = rest.split_at_mut(LEVELS * OF_HISTORY);

    let curve = size_curve(memory, pending);
    of_job.copy_from_slice(&job_features(pending, config));
    of_curve.copy_from_slice(&curve_features(curve));
    of_extras.copy_from_slice(&pending.encoded.extras);
    let mut runs = [PastRuns::of_all_jobs(scale); LEVELS];
    for (level, of_history) in of_histories.as_chunks_mut().0.iter_mut().enumerate() {
        let history = memory.history(pending, level);
        runs[level] = runs[level.saturating_sub(1)].narrowed_to(history);
        *of_history = history_features(history, runs[level], pending.submitted, pending.log_gaps[level], config);
    }
    Query { features, guess: first_guess(&pending.encoded, &runs, curve, scale) }
}

/// What the GRU is told of a finished job, for each recurrent history. Call it before the histories record the job.
pub fn steps(
    memory: &Memory,
    pending: &PendingJob,
    log_run: f32,
    scale: Scale,
) -> [[f32; STEP_INPUTS]; RECURRENT.len()] {
    let job = &pending.encoded;
    let off_curve = size_curve(memory, pending).map_or(0.0, |curve| log_run - curve.log_run);
    let bounded = |value: f32| or(value, 0.0).clamp(-3.0, 3.0);
    RECURRENT.map(|level| {
        let history = memory.history(pending, level);
        let change = if history.finished > 0 { (log_run - history.last[0]).abs() } else { 1.0 };
        let inputs = [
            flag(level == USER),
            (log_run - scale.centre) / scale.spread,
            (log_run - job.log_requested) / 3.0 + 1.0,
            flag(log_run > job.log_requested - 0.05),
            (change + 0.02).ln() / 2.0,
            job.log_width / 3.0,
            pending.log_gaps[level] / 4.0 - 1.5,
            2.0 * off_curve,
        ];
        inputs.map(bounded)
    })
}
