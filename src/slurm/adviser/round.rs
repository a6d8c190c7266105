//! One round of the adviser. Slurm's own state is read afresh each time, so a round that fails costs only itself.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use turnaround_core::admission::slurm::advice::{Advice, Trust};
use turnaround_core::error::Result;
use turnaround_core::time::{DAY, HOUR, MINUTE, NEVER, Nanos};

use super::changes::{self, Change};
use super::hooks::Hooks;
use super::learning::Learner;
use super::training::{Candidates, NAMES};
use crate::protocol::gain::Gain;
use crate::saved::adviser::{State, StateFolder};
use crate::slurm::queue::{self, QueuedJob};
use crate::slurm::{client, cluster};
use crate::trace::{self, ReadOptions};
use crate::train::Choice;

/// The database is asked, and the forecaster saved, no more often than this.
const LEARNING_PERIOD: Nanos = 2 * MINUTE;
const SAVING_PERIOD: Nanos = HOUR;
/// The database may hear of an end this much later.
const DATABASE_DELAY: Nanos = 10 * MINUTE;
const HISTORY: Nanos = 90 * DAY;

pub struct Settings {
    pub applies: bool,
    pub policy: Option<String>,
    pub strength: f64,
    pub predictor: Choice,
    /// A log to train on, once, in place of the database's.
    pub history: Option<PathBuf>,
    pub max_updates: usize,
}

#[derive(Default)]
pub struct Report {
    pub now: Nanos,
    /// Set if it has just trained: the gain that the emulator expects, if there was a history to replay.
    pub trained: Option<Option<Gain>>,
    /// `None` if it gives no advice.
    pub policy: Option<&'static str>,
    /// `None` if it has no model.
    pub predictor: Option<&'static str>,
    pub waiting: usize,
    pub changes: Vec<Change>,
    /// They are left for later rounds.
    pub deferred: usize,
    pub trust: Trust,
    pub warnings: Vec<String>,
}

pub struct LiveAdviser {
    settings: Settings,
    folder: StateFolder,
    state: State,
    learner: Option<Learner>,
    /// The queue of the last round.
    queue: Vec<QueuedJob>,
    learned_until: Nanos,
    /// Without `--apply`: what it has already said that it would do.
    proposed: HashMap<String, Change>,
}

impl LiveAdviser {
    pub fn new(folder: StateFolder, settings: Settings) -> Result<Self> {
        let (state, learner) = (folder.state()?, folder.model()?.map(Learner::new));
        let (queue, proposed) = Default::default();
        Ok(Self { settings, folder, learned_until: state.learned_until, state, learner, queue, proposed })
    }

    pub fn round(&mut self) -> Result<Report> {
        let now = cluster::now()?;
        let (hooks, mut report) = (Hooks::read(now)?, Report { now, ..Report::default() });
        report.warnings.extend(hooks.no_site_factors.map(|why| format!("there are no site factors, because {why}")));
        report.warnings.extend(hooks.no_soft_limits.map(|why| format!("there are no soft limits, because {why}")));
        let Settings { policy, strength, history, predictor, .. } = &self.settings;
        let candidates = Candidates::new(policy.as_deref(), *strength, hooks.no_soft_limits.is_none())?;
        let asked = format!("{} {history:?} {predictor:?}", candidates.labels());
        if asked != self.state.trained_for || now >= self.state.next_training {
            self.train(&candidates, asked, &mut report)?;
        } else if let Err(cause) = self.learn(now) {
            report.warnings.push(format!("nothing is learned for now, because {cause}"));
        }
        self.queue = queue::read(false)?;
        self.learner.iter_mut().for_each(|learner| learner.see(&self.queue));
        let factors = if hooks.has_multifactor { queue::site_factors()? } else { HashMap::new() };
        let waiting = Vec::from_iter(self.queue.iter().filter(|job| job.start.is_none()));
        let overdue_after = self.state.policy.map_or(NEVER, |policy| policy.overdue_after());
        let is_overdue = waiting.iter().any(|job| {
            job.waits_for_nodes() && job.eligible.is_some_and(|since| now.saturating_sub(since) >= overdue_after)
        });
        let change = |job: &&QueuedJob| {
            changes::toward(self.advice(job, &hooks, is_overdue, now), job, &factors, &self.state.given)
        };
        let mut changes = Vec::from_iter(waiting.iter().filter_map(change));
        changes.sort_by_key(|change| std::cmp::Reverse(change.urgency));
        report.waiting = waiting.len();
        if self.settings.applies {
            report.deferred = changes.len().saturating_sub(self.settings.max_updates);
            changes.truncate(self.settings.max_updates);
            report.warnings.extend(self.apply(&changes)?);
        } else {
            let last = std::mem::replace(
                &mut self.proposed,
                changes.iter().map(|change| (change.job.clone(), change.clone())).collect(),
            );
            changes.retain(|change| last.get(&change.job) != Some(change));
        }
        let policy = self.state.policy.map(|policy| NAMES[usize::from(policy.uses_forecasts(&self.state.trust))]);
        let predictor = self.learner.as_ref().map(Learner::predictor_name);
        Ok(Report { changes, policy, predictor, trust: self.state.trust, ..report })
    }

    fn advice(&self, job: &QueuedJob, hooks: &Hooks, is_overdue: bool, now: Nanos) -> Advice {
        let Some((policy, eligible)) = self.state.policy.zip(job.eligible) else { return Advice::default() };
        let forecast =
            self.learner.as_ref().filter(|_| policy.by_forecast.is_some()).and_then(|learner| learner.forecast(job));
        let (rule, lengths) = policy.judge(forecast.as_ref(), job.limit(), &self.state.trust, is_overdue);
        let Advice { site_factor, soft_limit } = rule.advise(lengths, job.request.cpus, now.saturating_sub(eligible));
        Advice {
            site_factor: if hooks.no_site_factors.is_none() { site_factor } else { 0 },
            soft_limit: soft_limit.filter(|_| hooks.allow_soft_limit(job, now)),
        }
    }

    /// The state is written first, so that after a crash it names all that may have been changed. Returns Slurm's
    /// complaint, if it has one.
    fn apply(&mut self, changes: &[Change]) -> Result<Option<String>> {
        let (present, known) =
            (HashSet::<u64>::from_iter(self.queue.iter().map(QueuedJob::number)), self.state.given.len());
        self.state.given.retain(|number, _| present.contains(number));
        changes.iter().for_each(|change| change.record(&mut self.state.given));
        if !changes.is_empty() || self.state.given.len() < known {
            self.folder.save(&self.state)?;
        }
        client::update(&Vec::from_iter(changes.iter().map(Change::command)))
    }

    fn train(&mut self, candidates: &Candidates, asked: String, report: &mut Report) -> Result<()> {
        let now = report.now;
        let history = match &self.settings.history {
            Some(path) => {
                Some(trace::read(path, &ReadOptions { keeps_slurm_details: true, ..ReadOptions::default() })?)
            }
            None => cluster::history(now.saturating_sub(HISTORY), false).unwrap_or_else(|cause| {
                report.warnings.push(format!("there is no history to train on, because {cause}"));
                None
            }),
        };
        // A database that is down is no reason to give up a policy that was trained for this.
        if history.is_none() && asked == self.state.trained_for && self.learner.is_some() {
            self.state.next_training = now + HOUR;
            return Ok(());
        }
        let trained = candidates.train(&cluster::config()?, history.as_ref(), self.settings.predictor)?;
        let span = history.as_ref().map_or(0, |trace| now.saturating_sub(trace.jobs[0].arrival));
        let next_training = if self.settings.history.is_some() { NEVER } else { now + (span / 4).clamp(HOUR, 7 * DAY) };
        let given = std::mem::take(&mut self.state.given);
        self.state = State {
            policy: trained.policy,
            trained_for: asked,
            next_training,
            trust: trained.trust,
            given,
            ..State::default()
        };
        (self.learner, self.learned_until, report.trained) = (trained.model.map(Learner::new), now, Some(trained.gain));
        self.save()
    }

    fn learn(&mut self, now: Nanos) -> Result<()> {
        let Some(learner) = self.learner.as_mut().filter(|_| now >= self.learned_until + LEARNING_PERIOD) else {
            return Ok(());
        };
        let ended = cluster::history(self.learned_until.saturating_sub(DATABASE_DELAY), true)?;
        ended.iter().for_each(|ended| _ = learner.learn(ended, &mut self.state.trust));
        learner.keep_only(&self.queue);
        self.learned_until = now;
        if now >= self.state.learned_until + SAVING_PERIOD { self.save() } else { Ok(()) }
    }

    /// The model goes first. If the state is then lost, the model still knows which jobs it has learned.
    pub fn save(&mut self) -> Result<()> {
        self.learner.iter().try_for_each(|learner| self.folder.save_model(&learner.model()))?;
        self.state.learned_until = self.learned_until;
        self.folder.save(&self.state)
    }

    /// Takes all its advice away from the waiting jobs. Returns the changes, and how many jobs still have some.
    pub fn undo(&mut self, mut pause: impl FnMut()) -> Result<(Vec<Change>, usize)> {
        let hooks = Hooks::read(cluster::now()?)?;
        let mut withdrawals = |is_check: bool| {
            self.queue = queue::read(false)?;
            let mut factors = if hooks.has_multifactor { queue::site_factors()? } else { HashMap::new() };
            let change = |job: &QueuedJob| {
                // `sprio` does not show the factor of a job that is held, which is then taken to be ours.
                let ours = self.state.given.get(&job.number())?.site_factors.first().filter(|_| !is_check);
                ours.into_iter().for_each(|&factor| _ = factors.entry(job.record).or_insert(factor.into()));
                changes::toward(Advice::default(), job, &factors, &self.state.given)
            };
            Ok(Vec::from_iter(self.queue.iter().filter(|job| job.start.is_none()).filter_map(change)))
        };
        let changes = withdrawals(false)?;
        for (place, batch) in changes.chunks(self.settings.max_updates).enumerate() {
            (place > 0).then(&mut pause);
            client::update(&Vec::from_iter(batch.iter().map(Change::command)))?;
        }
        Ok((changes, withdrawals(true)?.len()))
    }
}
