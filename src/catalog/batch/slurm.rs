//! The user's own Slurm, as it is and as it could be.

use std::collections::BTreeSet;

use turnaround_core::admission::slurm::Adviser;
use turnaround_core::admission::slurm::advice::Rule;
use turnaround_core::engine::slurm::SlurmJob;
use turnaround_core::error::{Error, Result};
use turnaround_core::options::Options;
use turnaround_core::oracle::exact_limit;

use crate::protocol::batch::experiment::BatchExperiment;
use crate::protocol::batch::scoring::{BatchSpec, OnSlurm, Schedule};
use crate::protocol::batch::slurm::site::{Model, OwnSite};
use crate::protocol::batch::slurm::submissions::Starts;
use crate::protocol::batch::tuning::{Choices, Tuner};
use crate::site::WhatIf;

pub fn site<'a>(experiment: &BatchExperiment<'a>) -> Result<&'a OwnSite> {
    experiment.cluster.site.as_ref().ok_or_else(|| Error::Refused("it needs a log and --slurm-conf".to_owned()))
}

pub fn schedule(model: &Model, Starts { starts, other_work, is_rough }: Starts, kind: OnSlurm) -> Schedule {
    const ROUGH: &str = "to save time, the plans far down long queues were rough; --exact-backfill makes all exact";
    Schedule {
        starts,
        inherited_work: other_work,
        capacity: Some(model.capacity),
        on_slurm: Some(kind),
        notes: Vec::from_iter(is_rough.then(|| ROUGH.to_owned())),
        ..Schedule::default()
    }
}

pub fn slurm(options: &Options) -> Result<BatchSpec> {
    let Some((label, changes)) = options.unparsed() else {
        return Ok(BatchSpec::of(|experiment| {
            let site = site(experiment)?;
            Ok(schedule(&site.model, experiment.own_slurm(site)?.clone(), OnSlurm::AsItIs))
        }));
    };
    let what_if = WhatIf::parse(label, changes)?;
    let digest = what_if.digest();
    let spec = BatchSpec::of(move |experiment| {
        let site = site(experiment)?;
        let (model, submissions) = (site.under(&what_if.applied_to(&site.config))?, experiment.submissions(site));
        let is_moved = |job: &_| {
            model.rules.classes[OwnSite::request_of(&experiment.cluster.trace, job)].is_ok_and(|class| class.is_moved)
        };
        let moved = experiment.scored.jobs.iter().filter(|job| is_moved(job)).count();
        let mut notes = Vec::from_iter(
            (moved > 0)
                .then(|| format!("{moved} of the jobs went to another partition, since theirs could not run them")),
        );
        let is_new = |entry: &&String| !site.model.not_modelled.contains(*entry);
        let unfollowed = BTreeSet::from_iter(model.not_modelled.iter().filter(is_new).chain(&what_if.without_effect));
        notes.extend(unfollowed.into_iter().map(|setting| format!("the emulator does not follow {setting}")));
        let mut schedule = schedule(&model, submissions.replay(&model, None, |job| job)?, OnSlurm::WhatIf);
        schedule.notes.extend(notes);
        Ok(schedule)
    });
    Ok(BatchSpec { digest, ..spec })
}

/// `slurm-advised` if it `learns`, and else `slurm-sorted`.
pub fn advised(options: &Options, learns: bool) -> Result<BatchSpec> {
    let choices = Choices::parse(options)?;
    let spec = BatchSpec::of(move |experiment| {
        let (site, base) = (site(experiment)?, &experiment.base);
        let feed = learns.then(|| base.feed()).transpose()?;
        let policy = Tuner::policy(experiment, site, choices, learns)?;
        let (model, submissions) = (site.advised(false)?, experiment.submissions(site));
        let starts = submissions.replay(&model, Some(Adviser::new(policy, feed, submissions.handover())), |job| job)?;
        let mut schedule = Schedule { uses_forecasts: learns, ..schedule(&model, starts, OnSlurm::Advised(policy)) };
        let Rule { points, soft, full_after, .. } = policy.by_forecast.unwrap_or(policy.by_request);
        let rule = Choices { strength: None, soft: Some(soft), full_after: Some(full_after) };
        let how = if base.split.training.is_empty() { ", untuned since no job trains" } else { "" };
        schedule.notes.push(format!("site factors of up to {points}, and {rule}{how}"));
        Ok(schedule)
    });
    Ok(if learns { spec.learning(true) } else { spec })
}

pub fn slurm_clairvoyant(options: &Options) -> Result<BatchSpec> {
    options.allow_only(&[])?;
    Ok(BatchSpec::of(|experiment| {
        let site = site(experiment)?;
        let exact = |mut job: SlurmJob| {
            job.submission.class.limit = if job.run > 0 { exact_limit(job.run) } else { job.submission.class.limit };
            job
        };
        let starts = experiment.submissions(site).replay(&site.model, None, exact)?;
        Ok(Schedule { oracle: true, ..schedule(&site.model, starts, OnSlurm::ExactRequests) })
    }))
}
