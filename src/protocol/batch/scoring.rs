//! Scoring batch policies by their mean bounded slowdown, or by their mean turnaround.

use std::sync::Arc;

use turnaround_core::admission::slurm::advice::Policy;
use turnaround_core::admission::{Easy, Order, Requests, Taylor};
use turnaround_core::error::Result;
use turnaround_core::time::{Nanos, SECOND, seconds};

use super::cluster::{Cluster, TOO_LARGE};
use super::experiment::BatchExperiment;
use super::figures::{Figures, outcome_and_figures, recorded};
use super::slurm::advice::Recommendation;
use super::slurm::causes;
use super::slurm::fidelity::Fidelity;
use super::slurm::over_requests::OverRequests;
use super::slurm::site::OwnSite;
use crate::protocol::compare::{Comparison, compare};
use crate::protocol::doubt::{Conditions, Doubt, Size};
use crate::protocol::gain::Gain;
use crate::protocol::scorer::{Measure, Replay, Scorer};
use crate::protocol::spec::{Lineup, PolicySpec};

/// A batch policy is fitted and replayed in one go.
pub type BatchFit = dyn Fn(&BatchExperiment) -> Result<Schedule> + Send + Sync;
pub type BatchSpec = PolicySpec<BatchFit>;
pub type BatchReplay = Replay<BatchDetail>;

impl BatchSpec {
    pub fn of(fit: impl Fn(&BatchExperiment) -> Result<Schedule> + Send + Sync + 'static) -> Self {
        Self::new(Arc::new(fit))
    }
}

#[derive(Default)]
pub struct Schedule {
    pub starts: Vec<Nanos>,
    /// The size × time that earlier jobs hold while the scored ones are there.
    pub inherited_work: f64,
    pub oracle: bool,
    /// It took the experiment's forecasts, directly or as the estimates of jobs without a request.
    pub uses_forecasts: bool,
    pub max_wait: Option<Nanos>,
    /// As it stands at the end.
    pub taylor: Option<Taylor>,
    pub on_slurm: Option<OnSlurm>,
    /// Where its machine may not be the cluster's.
    pub capacity: Option<u64>,
    pub notes: Vec<String>,
}

/// What a schedule of Slurm's emulator is of.
#[derive(Clone, Copy, PartialEq)]
pub enum OnSlurm {
    AsItIs,
    WhatIf,
    Advised(Policy),
    ExactRequests,
}

pub struct BatchDetail {
    pub schedule: Schedule,
    pub figures: Figures,
}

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
        base.gain = learned.or(what_ifs.first().or(recommendation.as_ref().map(|best| &best.gain)).cloned());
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

impl BatchExperiment<'_> {
    /// In what way the replay of its own Slurm is far from the log, and the likeliest causes.
    fn distance_from_log(&self) -> Option<(String, Vec<String>)> {
        let (cluster, waits) = (self.cluster, self.recorded_and_emulated_waits()?);
        let fault = waits.closeness().fault()?;
        Some((fault, causes::of(&cluster.trace, cluster.site.as_ref()?, &waits, cluster.recorded_peak()?)))
    }
}

impl Scorer for BatchExperiment<'_> {
    type Fit = BatchFit;
    type Detail = BatchDetail;

    fn replay(&self, spec: &BatchSpec) -> Result<BatchReplay> {
        let schedule = (spec.fit)(self)?;
        // The forecasts may be a user's own, and those may be the truth.
        let external = self.base.external().filter(|_| schedule.uses_forecasts);
        let oracle = schedule.oracle || external.is_some_and(|external| external.knows_truth);
        let all = Vec::from_iter(0..schedule.starts.len());
        let (outcome, figures) =
            outcome_and_figures(self, &all, &schedule.starts, schedule.inherited_work, schedule.capacity);
        Ok(Replay::new(spec, oracle, external.is_some(), outcome, BatchDetail { schedule, figures }))
    }

    fn measure(&self) -> Measure {
        if self.judges_slowdown() { Measure::BoundedSlowdown } else { Measure::Turnaround }
    }

    fn job_costs(&self, replay: &BatchReplay) -> Vec<f64> {
        self.costs(&self.scored.jobs, &replay.detail.schedule.starts).to_vec()
    }

    fn cost(&self, replay: &BatchReplay) -> f64 {
        self.costs(&self.scored.jobs, &replay.detail.schedule.starts).sum()
    }

    fn can_tune(&self) -> bool {
        self.cluster.synthetic.is_some() || !self.base.split.training.is_empty()
    }

    fn conditions(&self) -> Conditions<'_> {
        let machine = match self.cluster {
            Cluster { synthetic: Some(_), .. } => Size::Storage,
            Cluster { site: Some(_), .. } => Size::Site,
            _ => Size::Capacity,
        };
        Conditions { workload: &self.base.scored, load: self.offered_load(), switch_cost: 0, machine }
    }

    fn contradiction(&self) -> Option<Doubt> {
        /// On the machine that a log is from, a plain backfiller's waits are seldom further off than this.
        const MOST_FACTOR: f64 = 5.0;
        if let Some((fault, causes)) = self.distance_from_log() {
            return Some(Doubt::FarFromLog(format!("{fault}; perhaps because {}", causes[0])));
        }
        let cluster = Some(self.cluster).filter(|cluster| cluster.is_guessed)?;
        if let Some(&jobs) = cluster.trace.skipped.get(TOO_LARGE) {
            return Some(Doubt::JobsTooLarge(jobs));
        }
        let recorded_s = recorded(self)?.summary.means.mean_wait_s;
        let (starts, _) = self.starts(&mut Easy::new(Requests, Order::Arrival), &self.scored).ok()?;
        let waits = starts.iter().zip(&self.scored.jobs).map(|(start, job)| seconds(start - job.arrival));
        let emulated_s = waits.sum::<f64>() / starts.len() as f64;
        let (shorter, longer) = (recorded_s.min(emulated_s), recorded_s.max(emulated_s));
        let matters = longer > 0.1 * self.base.mean_run / SECOND as f64;
        (matters && longer > MOST_FACTOR * shorter).then_some(Doubt::OtherWaits { recorded_s, emulated_s })
    }
}
