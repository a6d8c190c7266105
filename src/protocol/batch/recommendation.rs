//! Which of the advised policies a cluster should run, and what it takes to.

use turnaround_core::admission::slurm::advice::{Policy, Rule};
use turnaround_core::error::Result;

use super::experiment::BatchExperiment;
use super::scoring::BatchReplay;
use super::scoring::OnSlurm;
use super::slurm::site::OwnSite;
use super::tuning::MOST_LONGEST_WAIT;
use crate::protocol::gain::Gain;
use crate::protocol::scorer::Scorer;
use crate::site::syntax::Setting;

/// By how much it lengthens the longest wait of `own`, the cluster as it is, if that is over the bound.
fn excess_wait(replay: &BatchReplay, own: &BatchReplay) -> Option<f64> {
    const NEGLIGIBLE_S: f64 = 3600.0;
    let [longest, before] = [replay, own].map(|replay| replay.detail.figures.max_wait_s);
    Some(longest / before.max(NEGLIGIBLE_S)).filter(|&ratio| ratio > MOST_LONGEST_WAIT)
}

/// The one with the least cost, of those within the bound on the longest wait; or else the one nearest to the bound.
fn winner<'a>(
    experiment: &BatchExperiment,
    own: &BatchReplay,
    advised: impl Iterator<Item = &'a BatchReplay>,
) -> Option<&'a BatchReplay> {
    let scored = advised.map(|replay| ([excess_wait(replay, own).unwrap_or(0.0), experiment.cost(replay)], replay));
    scored
        .min_by(|(one, _), (other, _)| one[0].total_cmp(&other[0]).then(one[1].total_cmp(&other[1])))
        .map(|(_, replay)| replay)
}

pub fn policy_of(replay: &BatchReplay) -> Option<Policy> {
    let Some(OnSlurm::Advised(policy)) = replay.detail.schedule.on_slurm else { return None };
    Some(policy)
}

pub struct Recommendation {
    /// Of the winner, against the cluster as it is.
    pub gain: Gain,
    pub rule: Rule,
    pub excess_wait: Option<f64>,
    /// Of `slurm-advised` against `slurm-sorted`.
    pub of_learning: Option<Gain>,
    /// The part of the gain of `slurm-advised` that `slurm-sorted` has too, if there is one.
    pub share_without_learning: Option<f64>,
    /// What `slurm.conf` must have, and does not.
    pub conf_lines: Vec<String>,
}

impl Recommendation {
    /// `None` if none of the `replays` is advised. An oracle is no candidate.
    pub fn new<'a>(
        experiment: &BatchExperiment,
        site: &OwnSite,
        own: &BatchReplay,
        replays: impl Iterator<Item = &'a BatchReplay>,
    ) -> Result<Option<Self>> {
        let advised = Vec::from_iter(replays.filter(|replay| policy_of(replay).is_some() && !replay.is_oracle()));
        let Some((best, policy)) =
            winner(experiment, own, advised.iter().copied()).and_then(|best| Some((best, policy_of(best)?)))
        else {
            return Ok(None);
        };
        let [learned, sorted] = [true, false].map(|learns| advised.iter().find(|replay| replay.learns == learns));
        let of_learning =
            learned.zip(sorted).map(|(learned, sorted)| Gain::between(experiment, learned, sorted)).transpose()?;
        let saved = |replay: &BatchReplay| experiment.cost(own) - experiment.cost(replay);
        let savings = learned
            .zip(sorted)
            .map(|(learned, sorted)| (saved(learned), saved(sorted)))
            .filter(|&(learned, _)| learned > 0.0);
        let rule = policy.by_forecast.unwrap_or(policy.by_request);
        Ok(Some(Self {
            gain: Gain::between(experiment, best, own)?.against_own_slurm(),
            rule,
            excess_wait: excess_wait(best, own),
            of_learning: of_learning
                .map(|gain| Gain { opponent_is: Some("the same advice without forecasts"), ..gain }),
            share_without_learning: savings.map(|(learned, sorted)| (sorted / learned).clamp(0.0, 1.0)),
            conf_lines: conf_lines(site, rule),
        }))
    }

    pub fn does_harm(&self) -> bool {
        self.gain.unreliable.is_none() && self.gain.interval.is_some_and(|[_, high]| high < 0.0)
    }
}

fn conf_lines(site: &OwnSite, rule: Rule) -> Vec<String> {
    const SOFT_LIMITS: &str = "time_min_as_soft_limit";
    let mut lines = Vec::new();
    if !site.model.rules.site.priority.is_multifactor {
        lines.push("PriorityType=priority/multifactor".to_owned());
        let weights =
            site.config.conf.lines.iter().flatten().filter(|setting| setting.name().starts_with("priorityweight"));
        lines.extend(weights.filter(|weight| weight.value != "0").map(|weight| format!("#{weight}")));
    }
    let mut parameters = Vec::from_iter(
        site.config.global("schedulerparameters").into_iter().flat_map(Setting::items).map(|item| item.to_string()),
    );
    if rule.soft < 1.0 && !parameters.iter().any(|item| item.eq_ignore_ascii_case(SOFT_LIMITS)) {
        parameters.push(SOFT_LIMITS.to_owned());
        lines.push(format!("SchedulerParameters={}", parameters.join(",")));
    }
    lines
}
