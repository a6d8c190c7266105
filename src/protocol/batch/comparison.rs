//! Several batch policies side by side, with what the log records and what it shows of its own Slurm.

use turnaround_core::error::Result;

use super::experiment::BatchExperiment;
use super::figures::{Figures, recorded};
use super::recommendation::Recommendation;
use super::scoring::{BatchDetail, BatchFit, BatchReplay, OnSlurm};
use super::slurm::fidelity::Fidelity;
use super::slurm::over_requests::OverRequests;
use super::slurm::site::OwnSite;
use crate::protocol::compare::{Comparison, compare};
use crate::protocol::gain::Gain;
use crate::protocol::spec::Lineup;

pub struct BatchComparison {
    pub base: Comparison<BatchDetail>,
    /// What happened on the real machine.
    pub recorded: Option<Figures>,
    pub slurm: Option<SlurmFindings>,
}

/// Each gain is against the cluster's own Slurm.
pub struct SlurmFindings {
    pub fidelity: Option<Fidelity>,
    pub what_ifs: Vec<Gain>,
    pub over_requests: Option<OverRequests>,
    pub exact_requests: Option<Gain>,
    pub recommendation: Option<Recommendation>,
}

impl BatchComparison {
    pub fn new(experiment: &BatchExperiment, lineup: &Lineup<BatchFit>) -> Result<Self> {
        let mut base = compare(experiment, lineup)?;
        let slurm = experiment.cluster.site.as_ref().map(|site| SlurmFindings::new(experiment, site, &mut base));
        Ok(Self { slurm: slurm.transpose()?, base, recorded: recorded(experiment) })
    }
}

impl SlurmFindings {
    /// It also makes the cluster's own Slurm the opponent in the verdict. The gain against another one follows it.
    fn new(experiment: &BatchExperiment, site: &OwnSite, base: &mut Comparison<BatchDetail>) -> Result<Self> {
        let of_kind = |kind| base.replays.iter().filter(move |replay| replay.detail.schedule.on_slurm == Some(kind));
        experiment.own_slurm(site)?;
        let own = of_kind(OnSlurm::AsItIs).next().expect("`slurm` is in every lineup for a site");
        let against_own = |replay: &BatchReplay| Gain::between(experiment, replay, own).map(Gain::against_own_slurm);
        let recommendation = Recommendation::new(experiment, site, own, base.all())?;
        let what_ifs = of_kind(OnSlurm::WhatIf).map(against_own).collect::<Result<Vec<_>>>()?;
        let exact_requests = of_kind(OnSlurm::ExactRequests).next().map(against_own).transpose()?;
        let learned = base.gain.as_ref().map(|gain| against_own(base.sides(gain)[0])).transpose()?;
        // The textbook's policies have an easier machine, and so are no opponents for advice.
        let is_textbook = |gain: &Gain| base.sides(gain)[0].detail.schedule.on_slurm.is_none();
        let against_best = base.gain.clone().filter(|gain| gain.against != own.label && is_textbook(gain));
        let of_site = what_ifs.first().or(recommendation.as_ref().map(|best| &best.gain));
        base.conclude(experiment, learned.or(of_site.cloned()))?;
        base.other_gains.extend(against_best);
        let trace = &experiment.cluster.trace;
        let fidelity = experiment.recorded_and_emulated_waits().map(|waits| {
            let causes = experiment.distance_from_log().map(|(_, causes)| causes).unwrap_or_default();
            Fidelity::new(trace, site, experiment.submissions(site), &waits, causes)
        });
        Ok(Self {
            fidelity,
            what_ifs,
            over_requests: OverRequests::of(trace, &experiment.scored.jobs),
            exact_requests,
            recommendation,
        })
    }
}
