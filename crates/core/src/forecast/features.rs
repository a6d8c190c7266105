//! The network's inputs. A stored model depends on every line here: a change needs a new model format.

use std::f32::consts::TAU;

use super::curve::Reading;
use super::distribution::{COMPONENTS, Mixture};
use super::extras::EXTRA_INPUTS;
use super::memory::{KIND, LEVELS, PROGRAM, PendingJob, Recall, USER};
use crate::time::{DAY, seconds};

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
fn size_curve(recall: &Recall, pending: &PendingJob) -> Option<Reading> {
    let log_size = Some(pending.encoded.log_size).filter(|size| !size.is_nan())?;
    let read = |level: usize| recall.memory.curves[pending.encoded.histories[level] as usize].read(log_size);
    read(KIND).filter(|reading| reading.points >= 3).or_else(|| read(PROGRAM))
}

pub fn query(recall: &Recall, pending: &PendingJob, scale: Scale) -> Query {
    let job = &pending.encoded;
    let timed = |value: f32| if recall.feature_config.timed { value } else { f32::NAN };
    let mut features = [f32::NAN; FEATURES];
    let (of_job, rest) = features.split_at_mut(OF_JOB);
    let (of_curve, rest) = rest.split_at_mut(OF_CURVE);
    let (of_histories, of_extras) = rest.split_at_mut(LEVELS * OF_HISTORY);
    of_extras.copy_from_slice(&job.extras);

    let (sine, cosine) = ((pending.submitted % DAY) as f32 * (TAU / DAY as f32)).sin_cos();
    let (has_request, has_size) = (flag(!job.log_requested.is_nan()), flag(!job.log_size.is_nan()));
    of_job[..7].copy_from_slice(&[
        has_request,
        job.log_requested,
        job.log_width,
        has_size,
        job.log_size,
        timed(sine),
        timed(cosine),
    ]);
    of_job[7..].copy_from_slice(&job.log_sections);

    // A history without a finished job borrows from the broader one before it.
    let mut last = [[scale.centre; 3]; LEVELS];
    let mut typical = [scale; LEVELS];
    let mut peak = scale.centre + scale.spread;
    for (level, inputs) in of_histories.as_chunks_mut::<OF_HISTORY>().0.iter_mut().enumerate() {
        let history = recall.history(pending, level);
        let (broader, deviation) = (level.saturating_sub(1), history.variance.sqrt());
        let mut staleness = f32::NAN;
        (last[level], typical[level]) = (last[broader], typical[broader]);
        if history.finished > 0 {
            let spread = deviation + typical[broader].spread / (2.0 + history.finished as f32).powi(2) + 0.03;
            (last[level], typical[level], peak) = (history.last, Scale { centre: history.mean, spread }, history.peak);
            staleness = (1.0 + seconds(pending.submitted.abs_diff(history.last_finisher_submitted)) as f32).ln();
        }
        *inputs = [
            flag(history.finished > 0),
            (1.0 + history.finished.min(64) as f32).ln(),
            last[level][0],
            last[level][1],
            last[level][2],
            typical[level].centre,
            typical[level].spread.ln(),
            peak,
            timed((history.pending.max(1) as f32).ln()),
            pending.log_gaps[level],
            timed(staleness),
        ];
    }

    let (kind, user) = (typical[KIND], typical[USER]);
    let mut likeliest = (0.0, last[KIND][0], -2.0);
    of_curve[0] = 0.0;
    if let Some(curve) = size_curve(recall, pending) {
        let doubt = (0.02 + 0.5 * curve.scatter + 0.05 * curve.reach + curve.reach / curve.points.pow(2) as f32).ln();
        of_curve.copy_from_slice(&[1.0, curve.log_run, doubt, (curve.points as f32).ln()]);
        likeliest = (5.0, curve.log_run, doubt);
    }
    // A logistic's scale is 0.55 of its deviation.
    let log_scale = |of: Scale| of.spread.ln() - 0.6;
    let components: [(f32, f32, f32); COMPONENTS] = [
        likeliest,
        (-0.5, last[KIND][1], -1.5),
        (0.5, kind.centre, log_scale(kind)),
        (-0.5, last[USER][0], -1.5),
        (0.0, user.centre, log_scale(user)),
        (-1.0, or(job.log_requested, peak), -3.0),
        (-0.5, or(job.log_requested - 1.0, scale.centre + scale.spread), -1.0),
        (-0.5, scale.centre - scale.spread, log_scale(scale) - 0.7),
    ];
    let mut guess = [0.0; _];
    for (part, (logit, centre, log_scale)) in components.into_iter().enumerate() {
        (guess[part], guess[COMPONENTS + part], guess[2 * COMPONENTS + part]) = (logit, centre, log_scale);
    }
    Query { features, guess }
}

/// What the GRU is told of a finished job, for each recurrent history. Call it before the histories record the job.
pub fn steps(
    recall: &Recall,
    pending: &PendingJob,
    log_run: f32,
    scale: Scale,
) -> [[f32; STEP_INPUTS]; RECURRENT.len()] {
    let job = &pending.encoded;
    let off_curve = size_curve(recall, pending).map_or(0.0, |curve| log_run - curve.log_run);
    let bounded = |value: f32| or(value, 0.0).clamp(-3.0, 3.0);
    RECURRENT.map(|level| {
        let history = recall.history(pending, level);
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
