//! Advice for a waiting job: a site factor and a soft time limit. The emulator and the live adviser both decide here.

use serde::{Deserialize, Serialize};

use super::site::Site;
use crate::forecast::Distribution;
use crate::time::{MINUTE, NEVER, Nanos, SECOND, seconds};

/// Advice moves in steps, so that a small change of forecast costs the controller no update.
const FACTOR_STEPS: f64 = 64.0;
const AGE_STEPS: u64 = 8;
const SOFT_STEPS_IN_A_DOUBLING: f64 = 3.0;
/// A job without a limit is ordered as if it had this one.
const LONGEST: Nanos = 30 * 24 * 60 * MINUTE;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Advice {
    /// From 1 to the rule's `points`; 0 is none.
    pub site_factor: u32,
    /// Whole minutes, below the job's limit.
    pub soft_limit: Option<Nanos>,
}

/// Field names are keys of the adviser's state.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// The greatest site factor.
    pub points: u32,
    /// The [`Lengths::log_size`] that gets all of it at once, and the one that gets none.
    pub log_sizes: [f64; 2],
    /// The soft limit is this share of the request, or this quantile of the forecast. At 1 there is none.
    pub soft: f32,
    /// A job that has waited this long has the greatest factor, whatever its size, and is overdue.
    pub full_after: Nanos,
}

/// How long a job is taken to be.
#[derive(Debug, Clone, Copy)]
pub struct Lengths {
    for_order: Nanos,
    for_plan: Nanos,
    limit: Nanos,
}

impl Lengths {
    pub fn requested(limit: Nanos, soft: f32) -> Self {
        let for_plan = if limit == NEVER || soft >= 1.0 { NEVER } else { (limit as f64 * f64::from(soft)) as Nanos };
        Self { for_order: limit.min(LONGEST), for_plan, limit }
    }

    /// The order goes by the short end of the forecast, since a job that may be short has the most to lose.
    pub fn forecast(forecast: &impl Distribution, limit: Nanos, soft: f32) -> Self {
        let [low, high] = [0.1, 0.5].map(|share| forecast.quantile(share).min(limit) as f64);
        let for_plan = if soft < 1.0 { forecast.quantile(soft) } else { NEVER };
        Self { for_order: (low * high).sqrt() as Nanos, for_plan, limit }
    }

    /// Of CPUs × length.
    pub fn log_size(&self, cpus: u32) -> f64 {
        f64::from(cpus.max(1)).ln() + seconds(self.for_order.max(10 * SECOND)).ln()
    }
}

impl Rule {
    /// The points that are this share of all that can set two jobs' priorities apart.
    pub fn points(site: &Site, strength: f64) -> u32 {
        const WITHOUT_WEIGHTS: f64 = 10_000.0;
        let (weights, partitions, qos) = (&site.priority, &site.partitions, &site.accounts.qos);
        let if_any = |differ: bool, weight: f64| if differ { weight } else { 0.0 };
        let others = weights.age
            + weights.fair_share
            + weights.size
            + weights.association
            + weights.tres.iter().sum::<f64>()
            + if_any(partitions.iter().any(|one| one.job_factor != partitions[0].job_factor), weights.partition)
            + if_any(qos.iter().any(|one| one.priority != qos[0].priority), weights.qos);
        let others = if weights.is_multifactor && others > 0.0 { others } else { WITHOUT_WEIGHTS };
        (others * strength / (1.0 - strength)).clamp(1.0, 2e9) as u32
    }

    pub fn advise(&self, lengths: Lengths, cpus: u32, waited: Nanos) -> Advice {
        let [small, large] = self.log_sizes;
        let own = ((large - lengths.log_size(cpus)) / (large - small).max(1e-9)).clamp(0.0, 1.0);
        // Age counts for little at first, so that it does not blur the order.
        let age = ((waited / self.age_step()).min(AGE_STEPS) as f64 / AGE_STEPS as f64).powi(3);
        let share = ((own + (1.0 - own) * age) * FACTOR_STEPS).round() / FACTOR_STEPS;
        let doublings = (lengths.for_plan.max(MINUTE) as f64 / MINUTE as f64).log2();
        let minutes = ((doublings * SOFT_STEPS_IN_A_DOUBLING).round() / SOFT_STEPS_IN_A_DOUBLING).exp2().round();
        let soft_limit = (minutes as Nanos).saturating_mul(MINUTE);
        Advice {
            site_factor: ((share * f64::from(self.points)) as u32).max(1),
            soft_limit: Some(soft_limit).filter(|&soft| soft.max(lengths.for_plan) < lengths.limit.min(LONGEST)),
        }
    }

    fn age_step(&self) -> Nanos {
        (self.full_after / AGE_STEPS).max(1)
    }

    /// The wait at which age next changes the advice.
    pub fn next_step(&self, waited: Nanos) -> Option<Nanos> {
        let steps = waited / self.age_step() + 1;
        (steps <= AGE_STEPS).then(|| steps.saturating_mul(self.age_step()))
    }
}

/// The rule for requests, and the one for forecasts if there are any.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub by_request: Rule,
    pub by_forecast: Option<Rule>,
}

impl Policy {
    /// A job that has waited this long for nodes is overdue.
    pub fn overdue_after(&self) -> Nanos {
        self.by_forecast.unwrap_or(self.by_request).full_after
    }

    /// The rule for a job, and its lengths. Forecasts are used only while they are trusted. Jobs that outlive their soft
    /// limits can put a wide job off for ever, so while one `is_overdue`, there are none.
    pub fn judge(
        &self,
        forecast: Option<&impl Distribution>,
        limit: Nanos,
        trust: &Trust,
        is_overdue: bool,
    ) -> (Rule, Lengths) {
        let soft = |rule: Rule| if is_overdue { 1.0 } else { rule.soft };
        match self.by_forecast.zip(forecast).filter(|_| trust.holds()) {
            Some((rule, forecast)) => (rule, Lengths::forecast(forecast, limit, soft(rule))),
            None => (self.by_request, Lengths::requested(limit, soft(self.by_request))),
        }
    }

    pub fn uses_forecasts(&self, trust: &Trust) -> bool {
        self.by_forecast.is_some() && trust.holds()
    }
}

/// Whether forecasts have lately been nearer to the run times than requests have. Errors are of logarithms, and a
/// request is first scaled by the usual share that jobs use, since that changes no order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Trust {
    pub jobs: u64,
    pub forecast_error: f64,
    pub request_error: f64,
    log_used_share: f64,
}

impl Trust {
    const RECENT_JOBS: u64 = 300;
    const LEAST_JOBS: u64 = 30;

    pub fn record(&mut self, median: Nanos, limit: Nanos, run: Nanos) {
        let [median, limit, run] =
            [median.min(limit), limit.min(LONGEST), run].map(|time| seconds(time.max(10 * SECOND)).ln());
        self.jobs += 1;
        let weight = 1.0 / self.jobs.min(Self::RECENT_JOBS) as f64;
        self.forecast_error += weight * ((run - median).abs() - self.forecast_error);
        self.request_error += weight * ((run - limit - self.log_used_share).abs() - self.request_error);
        self.log_used_share += weight * (run - limit - self.log_used_share);
    }

    pub fn holds(&self) -> bool {
        self.jobs < Self::LEAST_JOBS || self.forecast_error < self.request_error
    }
}
