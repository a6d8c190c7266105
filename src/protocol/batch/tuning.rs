//! The adviser's rules, tuned in the emulator on a site's training jobs.

use rayon::prelude::*;
use turnaround_core::admission::slurm::advice::{Lengths, Policy, Rule};
use turnaround_core::admission::slurm::{Adviser, Site};
use turnaround_core::engine::Job;
use turnaround_core::error::Result;
use turnaround_core::forecast::{Feed, Forecast};
use turnaround_core::metrics::quantile;
use turnaround_core::options::{Options, positive_share};
use turnaround_core::time::{self, DAY, HOUR, Nanos, SECOND, rounded};

use super::experiment::BatchExperiment;
use super::slurm::site::{Model, OwnSite};
use super::slurm::submissions::Submissions;

pub const USUAL_STRENGTH: f64 = 0.5;
/// A rule may make the longest wait this many times as long.
pub const MOST_LONGEST_WAIT: f64 = 1.25;
/// Sizes beyond this percentile, from either end, are all treated alike.
const OUTER_PERCENT: usize = 2;

/// What the user has fixed of a rule. The rest is tuned.
#[derive(Debug, Clone, Copy, Default)]
pub struct Choices {
    pub strength: Option<f64>,
    pub soft: Option<f32>,
    pub full_after: Option<Nanos>,
}

pub fn strength(text: &str) -> Result<f64, String> {
    positive_share(text).ok().filter(|&share| share < 1.0).ok_or("give a share above 0 and under 1".to_owned())
}

impl Choices {
    pub fn parse(options: &Options) -> Result<Self> {
        options.allow_only(&["strength", "soft", "full_after"])?;
        let soft = |text: &str| if text.eq_ignore_ascii_case("off") { Ok(1.0) } else { positive_share(text) };
        Ok(Self {
            strength: options.get("strength", strength)?,
            soft: options.get("soft", soft)?.map(|soft| soft as f32),
            full_after: options.get("full_after", time::parse_positive)?,
        })
    }

    /// For a site of which no job is known: it changes the order alone. Sizes go from a minute of one CPU to a day of a
    /// thousand.
    pub fn untuned(self, site: &Site) -> Rule {
        Rule {
            points: Rule::points(site, self.strength.unwrap_or(USUAL_STRENGTH)),
            log_sizes: [(time::MINUTE, 1), (DAY, 1000)]
                .map(|(limit, cpus)| Lengths::requested(limit, 1.0).log_size(cpus)),
            soft: self.soft.unwrap_or(1.0),
            full_after: self.full_after.unwrap_or(DAY),
        }
    }
}

/// As [`Choices::parse`] reads them.
impl std::fmt::Display for Choices {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let options = [
            self.strength.map(|strength| format!("strength={strength}")),
            self.soft.map(|soft| if soft < 1.0 { format!("soft={soft}") } else { "soft=off".to_owned() }),
            self.full_after.map(|wait| format!("full_after={}", time::exact(wait))),
        ];
        out.write_str(&Vec::from_iter(options.into_iter().flatten()).join(","))
    }
}

pub struct Tuner<'a, 'e> {
    experiment: &'a BatchExperiment<'e>,
    site: &'a OwnSite,
    model: Model,
    jobs: Vec<Job>,
    submissions: Submissions<'a>,
    /// Without advice.
    longest_wait: Nanos,
}

impl<'a, 'e> Tuner<'a, 'e> {
    /// Without training jobs, the rules are the untuned ones.
    pub fn policy(
        experiment: &'a BatchExperiment<'e>,
        site: &'a OwnSite,
        choices: Choices,
        learns: bool,
    ) -> Result<Policy> {
        if experiment.base.split.training.is_empty() {
            let rule = choices.untuned(&site.model.rules.site);
            return Ok(Policy {
                by_request: Rule { soft: if learns { 1.0 } else { rule.soft }, ..rule },
                by_forecast: learns.then_some(rule),
            });
        }
        let tuner = Self::new(experiment, site)?;
        if learns { tuner.by_forecast(choices) } else { tuner.by_request(choices) }
    }

    fn new(experiment: &'a BatchExperiment<'e>, site: &'a OwnSite) -> Result<Self> {
        let (jobs, model) = (experiment.tuning_jobs()?.jobs, site.advised(true)?);
        let submissions = Submissions::of_scored_alone(&experiment.cluster.trace, site, &jobs);
        let mut tuner = Self { experiment, site, model, jobs, submissions, longest_wait: 0 };
        tuner.longest_wait = tuner.cost_and_longest_wait(None)?.1;
        Ok(tuner)
    }

    fn cost_and_longest_wait(&self, adviser: Option<Adviser>) -> Result<(f64, Nanos)> {
        let starts = self.submissions.replay(&self.model, adviser, |job| job)?.starts;
        let waits = Vec::from_iter(starts.iter().zip(&self.jobs).map(|(start, job)| start - job.arrival));
        let mean_wait = waits.iter().map(|&wait| wait as f64).sum::<f64>() / waits.len() as f64;
        let cost = self.experiment.costs(&self.jobs, &starts).sum() * (mean_wait + SECOND as f64);
        Ok((cost, waits.into_iter().max().unwrap_or(0)))
    }

    fn log_sizes(&self, lengths: impl Fn(&Job, Nanos) -> Lengths) -> [f64; 2] {
        let trace = &self.experiment.cluster.trace;
        let size = |job: &Job| {
            let class = self.site.class_of(trace, job).ok()?;
            Some(lengths(job, class.limit).log_size(self.site.model.rules.shapes[class.shape].cpus))
        };
        let mut sizes = Vec::from_iter(self.jobs.iter().filter_map(size));
        [OUTER_PERCENT, 100 - OUTER_PERCENT].map(|percent| quantile(&mut sizes, percent))
    }

    /// The rule with the least product of the cost and the mean wait, among those within the bound; or else the nearest.
    fn best<'f>(
        &self,
        choices: Choices,
        first: Rule,
        softs: &[f32],
        adviser: impl Fn(Rule) -> Adviser<'f> + Sync,
    ) -> Result<Rule> {
        let softs = choices.soft.map_or(softs.to_vec(), |soft| vec![soft]);
        let patience = |share: f64| rounded(share * self.longest_wait as f64).max(HOUR);
        let waits = choices.full_after.map_or([0.25, 0.5, 0.75, 1.0].map(patience).to_vec(), |wait| vec![wait]);
        let mut rules = Vec::from_iter(
            softs.iter().flat_map(|&soft| waits.iter().map(move |&full_after| Rule { soft, full_after, ..first })),
        );
        rules.dedup();
        if let [only] = rules[..] {
            return Ok(only);
        }
        let tried = rules.into_par_iter().with_max_len(1).map(|rule| {
            let (cost, longest) = self.cost_and_longest_wait(Some(adviser(rule)))?;
            Ok(([(longest as f64 / self.longest_wait.max(HOUR) as f64).max(MOST_LONGEST_WAIT), cost], rule))
        });
        let best = tried
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .min_by(|(one, _), (other, _)| one[0].total_cmp(&other[0]).then(one[1].total_cmp(&other[1])));
        Ok(best.map_or(first, |(_, rule)| rule))
    }

    fn on_requests(&self, choices: Choices) -> Rule {
        let log_sizes = self.log_sizes(|_, limit| Lengths::requested(limit, 1.0));
        Rule { log_sizes, ..choices.untuned(&self.site.model.rules.site) }
    }

    fn by_request(&self, choices: Choices) -> Result<Policy> {
        let policy = |by_request| Policy { by_request, by_forecast: None };
        self.best(choices, self.on_requests(choices), &[1.0, 0.25, 0.1], |rule| Adviser::new(policy(rule), None, 0))
            .map(policy)
    }

    /// It falls back to the order by request, without soft limits.
    fn by_forecast(&self, choices: Choices) -> Result<Policy> {
        let by_request = self.on_requests(Choices { soft: None, ..choices });
        let predictor = self.experiment.base.predictor()?;
        let forecasts =
            predictor.forecasts_as_of_then(self.experiment.base.trace, &self.experiment.base.split.training);
        let of = |job: &Job| -> &Forecast { forecasts[job.known.row as usize].as_ref().unwrap_or(&predictor.fallback) };
        let first =
            Rule { log_sizes: self.log_sizes(|job, limit| Lengths::forecast(of(job), limit, 1.0)), ..by_request };
        let policy = |rule: Rule| Policy {
            by_request: Rule { full_after: rule.full_after, ..by_request },
            by_forecast: Some(rule),
        };
        let feed = || Some(Feed::Stored(forecasts.clone(), predictor.fallback.clone()));
        self.best(choices, first, &[1.0, 0.5, 0.3], |rule| Adviser::new(policy(rule), feed(), 0)).map(policy)
    }
}
