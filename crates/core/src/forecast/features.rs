//! The network's inputs. A stored model depends on every line here: a change needs a new model format.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use super::curve::Reading;
use super::extras::EXTRA_INPUTS;
use super::histogram::HISTOGRAMS;
use super::history::History;
use super::memory::{EncodedJob, FeatureConfig, KIND, LEVELS, Memory, PendingJob, USER};
use super::mixture::{COMPONENTS, Logistics};
use super::neighbours::{Neighbours, OF_NEIGHBOURS};
use super::repeats::REPEATS;
use crate::time::{DAY, Nanos, seconds};

const OF_JOB: usize = 12;
const OF_CURVE: usize = 4;
const OF_HISTORY: usize = 11;
/// These come last, and format 1 lacks them.
pub const OF_FORMAT_2: usize = OF_NEIGHBOURS + 2;
pub const FEATURES: usize = OF_JOB + OF_CURVE + LEVELS * OF_HISTORY + EXTRA_INPUTS + OF_FORMAT_2;
/// In the first guess, the histograms together weigh as much as the logistic components without a size curve.
const HISTOGRAM_ODDS: f32 = 6.4;
const REPEAT_ODDS: f32 = 0.05;
/// The parts of which the network sets only the weights: the repeats, then the histograms, padded to whole vectors.
pub const FIXED_PARTS: usize = (REPEATS + HISTOGRAMS).next_multiple_of(COMPONENTS);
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
    /// A first guess at the logistic components, each at a time that the job may well repeat. The network only corrects
    /// it, which is why a few dozen runs are enough, and why forecasts can be sharp.
    pub guess: [f32; Logistics::PARAMETERS],
    /// A first guess at the odds of the fixed parts beside them. The histograms' are those of backing off.
    pub odds: [f32; FIXED_PARTS],
}

fn flag(holds: bool) -> f32 {
    f32::from(u8::from(holds))
}

/// Small counts are looked up, which is faster.
#[inline(always)]
fn log_count(count: u32) -> f32 {
    static LOGS: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|count| (count as f32).ln()));
    LOGS.get(count as usize).copied().unwrap_or_else(|| (count as f32).ln())
}

fn or(value: f32, fallback: f32) -> f32 {
    if value.is_nan() { fallback } else { value }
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
        Some(curve) => [1.0, curve.log_run, curve.doubt().ln(), (curve.points as f32).ln()],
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
        log_count(history.finished.min(64) + 1),
        runs.last[0],
        runs.last[1],
        runs.last[2],
        runs.typical.centre,
        runs.typical.spread.ln(),
        runs.peak,
        if_timed(config, log_count(history.pending.max(1))),
        log_gap,
        if_timed(config, staleness),
    ]
}

/// See [`Query::guess`].
fn first_guess(
    job: &EncodedJob,
    runs: &[PastRuns; LEVELS],
    curve: Option<Reading>,
    neighbours: &Neighbours,
    scale: Scale,
) -> [f32; Logistics::PARAMETERS] {
    let (kind, user) = (runs[KIND], runs[USER]);
    // A logistic's scale is 0.55 of its deviation.
    let log_scale = |of: Scale| of.spread.ln() - 0.6;
    let likeliest = curve.map_or((0.0, kind.last[0], -2.0), |curve| (5.0, curve.log_run, curve.doubt().ln()));
    let at_its_limit = (-1.0, or(job.log_requested, kind.peak), -3.0);
    let long =
        (-0.5, or(neighbours.longest_service + 0.7, or(job.log_requested - 1.0, scale.centre + scale.spread)), -1.0);
    let short = (-0.5, scale.centre - scale.spread, log_scale(scale) - 0.7);
    let components: [(f32, f32, f32); COMPONENTS] = [
        likeliest,
        (-0.5, or(neighbours.nearest_run, kind.last[1]), -1.5),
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

#[inline(always)]
pub fn query(
    memory: &Memory,
    pending: &PendingJob,
    curve: Option<Reading>,
    neighbours: &Neighbours,
    scale: Scale,
    config: &FeatureConfig,
) -> Query {
    let mut features = [f32::NAN; FEATURES];
    let (of_job, rest) = features.split_at_mut(OF_JOB);
    let (of_curve, rest) = rest.split_at_mut(OF_CURVE);
    let (of_histories, rest) = rest.split_at_mut(LEVELS * OF_HISTORY);
    let (of_extras, of_neighbours) = rest.split_at_mut(EXTRA_INPUTS);

    let (mut odds, mut neighbours) = ([0.0; FIXED_PARTS], neighbours);
    if let Some(back_off) = memory.back_off(&pending.encoded, config) {
        odds[..REPEATS].fill(REPEAT_ODDS);
        odds[REPEATS..].iter_mut().zip(back_off.weights()).for_each(|(odds, weight)| *odds = HISTOGRAM_ODDS * weight);
        let kind = memory.history(pending, KIND);
        let is_overtaken = kind.finished > 0 && kind.last_finisher_submitted > pending.submitted;
        of_neighbours[..OF_NEIGHBOURS].copy_from_slice(&neighbours.features);
        of_neighbours[OF_NEIGHBOURS..].copy_from_slice(&[flag(neighbours.are_known()), flag(is_overtaken)]);
    } else {
        neighbours = &Neighbours::UNKNOWN;
    }
    of_job.copy_from_slice(&job_features(pending, config));
    of_curve.copy_from_slice(&curve_features(curve));
    of_extras.copy_from_slice(&pending.encoded.extras);
    let mut runs = [PastRuns::of_all_jobs(scale); LEVELS];
    for (level, of_history) in of_histories.as_chunks_mut().0.iter_mut().enumerate() {
        let history = memory.history(pending, level);
        runs[level] = runs[level.saturating_sub(1)].narrowed_to(history);
        *of_history = history_features(history, runs[level], pending.submitted, pending.log_gaps[level], config);
    }
    Query { features, guess: first_guess(&pending.encoded, &runs, curve, neighbours, scale), odds }
}

/// What the GRU is told of a finished job, for each recurrent history. Call it before the histories record the job.
pub fn steps(
    memory: &Memory,
    pending: &PendingJob,
    log_run: f32,
    scale: Scale,
) -> [[f32; STEP_INPUTS]; RECURRENT.len()] {
    let job = &pending.encoded;
    let off_curve = memory.size_curve(job).map_or(0.0, |curve| log_run - curve.log_run);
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
