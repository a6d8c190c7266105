//! The user's own Slurm, as it is and as it could be.

use std::collections::BTreeSet;

use turnaround_core::engine::slurm::SlurmJob;
use turnaround_core::error::{Error, Result};
use turnaround_core::options::Options;
use turnaround_core::oracle::exact_limit;

use crate::protocol::batch::experiment::BatchExperiment;
use crate::protocol::batch::scoring::{BatchSpec, OnSlurm, Schedule};
use crate::protocol::batch::slurm::site::{Model, OwnSite};
use crate::protocol::batch::slurm::submissions::Starts;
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
        let mut schedule = schedule(&model, submissions.replay(&model, |job| job)?, OnSlurm::WhatIf);
        schedule.notes.extend(notes);
        Ok(schedule)
    });
    Ok(BatchSpec { digest, ..spec })
}

pub fn slurm_clairvoyant(options: &Options) -> Result<BatchSpec> {
    options.allow_only(&[])?;
    Ok(BatchSpec::of(|experiment| {
        let site = site(experiment)?;
        let exact = |mut job: SlurmJob| {
            job.submission.class.limit = if job.run > 0 { exact_limit(job.run) } else { job.submission.class.limit };
            job
        };
        let starts = experiment.submissions(site).replay(&site.model, exact)?;
        Ok(Schedule { oracle: true, ..schedule(&site.model, starts, OnSlurm::ExactRequests) })
    }))
}
