//! A trace as the jobs of one machine: what each holds, and which the machine can run at all.

use std::collections::BTreeMap;
use std::ops::Range;

use turnaround_core::admission::Need;
use turnaround_core::engine::Job;
use turnaround_core::error::{Result, fail, misuse};
use turnaround_core::job::Declared;
use turnaround_core::time::{NEVER, Nanos};

use super::parameters::Parameters;
use super::slurm::site::OwnSite;
use crate::site::Config;
use crate::trace::Trace;
use crate::workload::taylor::JobQueue;

pub const TOO_LARGE: &str = "too large for the machine";

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Resource {
    #[value(alias = "cpus")]
    Processors,
    #[value(alias = "storage")]
    Memory,
    #[value(alias = "gpu")]
    Gpus,
}

impl Resource {
    /// What its amounts count.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Processors => "processors",
            Self::Memory => "KiB",
            Self::Gpus => "GPUs",
        }
    }
}

pub struct Cluster {
    /// The jobs that can run. A run time includes I/O, and is cut to the job's limit.
    pub trace: Trace,
    pub resource: Resource,
    pub capacity: Need,
    /// Where the capacity comes from.
    pub origin: &'static str,
    /// Neither the user nor the log has stated the capacity.
    pub is_guessed: bool,
    /// Whether requested times are limits.
    pub limited: bool,
    pub cut_to_limit: usize,
    /// For made-up jobs: their rules, and each one's devices by row.
    pub synthetic: Option<(JobQueue, Vec<u32>)>,
    /// Whether no job says what it needs, so that each is taken to need 1.
    pub unit_jobs: bool,
    pub site: Option<OwnSite>,
    /// By how much a job may outlive its request.
    grace: Nanos,
}

fn amount(declared: &Declared, resource: Resource) -> Option<u64> {
    match resource {
        Resource::Processors => declared.width.map(u64::from),
        Resource::Memory => declared.storage.map(|storage| storage.ceil().min(1e15) as u64),
        Resource::Gpus => Some(declared.gpus.into()),
    }
    .filter(|&amount| amount > 0)
}

/// The most that was held at once in the recorded schedule.
fn peak_use(trace: &Trace, need: impl Fn(&Job) -> Option<u64>) -> Option<u64> {
    let mut changes = BTreeMap::<Nanos, i128>::new();
    let is_irregular = |job: &&Job| trace.irregular_rows.binary_search(&job.known.row).is_ok();
    for job in trace.jobs.iter().filter(|job| !is_irregular(job)) {
        if let Some((wait, need)) = trace.recorded_wait(job).zip(need(job)) {
            let start = job.arrival.saturating_add(wait);
            *changes.entry(start).or_default() += i128::from(need);
            *changes.entry(start.saturating_add(job.run)).or_default() -= i128::from(need);
        }
    }
    let held = changes.into_values().scan(0, |held, change| {
        *held += change;
        Some(*held)
    });
    // Whenever an irregular job ran, it did fit.
    let widest =
        trace.jobs.iter().filter(is_irregular).filter(|job| trace.recorded_wait(job).is_some()).filter_map(need);
    widest.chain(held.max().and_then(|peak| peak.try_into().ok())).max()
}

impl Cluster {
    pub fn synthetic(parameters: &Parameters, capacity: Option<u64>, seed: u64) -> Result<Self> {
        let rules = parameters.job_queue();
        let (trace, mut devices) = rules.draw(seed)?;
        if parameters.devices.is_none() {
            devices.fill(0);
        }
        let capacity = Need { amount: capacity.unwrap_or(700), devices: parameters.devices.unwrap_or(0) };
        let synthetic = Some((rules, devices));
        Self {
            trace,
            resource: Resource::Memory,
            capacity,
            origin: "",
            is_guessed: false,
            limited: false,
            cut_to_limit: 0,
            synthetic,
            unit_jobs: false,
            site: None,
            grace: 0,
        }
        .filtered()
    }

    pub fn of_trace(trace: &Trace, resource: Option<Resource>, capacity: Option<u64>) -> Result<Self> {
        Self::unfiltered(trace, resource, capacity)?.filtered()
    }

    /// The textbook's policies get all the CPUs of its partitions as one pool.
    pub fn of_site(trace: &Trace, config: &Config) -> Result<Self> {
        let site = OwnSite::new(trace, config)?;
        let cluster = Self::unfiltered(trace, Some(Resource::Processors), Some(site.model.capacity))?;
        Self { origin: "from slurm.conf", grace: site.grace(trace), site: Some(site), ..cluster }.filtered()
    }

    fn unfiltered(trace: &Trace, resource: Option<Resource>, capacity: Option<u64>) -> Result<Self> {
        let declares = |resource| trace.declared.iter().any(|job| amount(job, resource).is_some());
        let usual = if !declares(Resource::Processors) && declares(Resource::Memory) {
            Resource::Memory
        } else {
            Resource::Processors
        };
        let resource = resource.unwrap_or(usual);
        match resource {
            Resource::Memory if !declares(resource) => fail!("{}: no job declares its memory", trace.source),
            Resource::Gpus if !declares(resource) => {
                fail!("{}: no job declares GPUs, which are in sacct's AllocTRES or a CSV's column `gpus`", trace.source)
            }
            _ => {}
        }
        let unit_jobs = !declares(resource);
        let need = |job: &Job| amount(trace.declared_by(job), resource).or(unit_jobs.then_some(1));
        let header = trace.processors.filter(|_| resource == Resource::Processors);
        let largest = trace.jobs.iter().filter_map(need).max().filter(|_| resource == Resource::Memory);
        let stated = (capacity.map(|given| (given, "as given")))
            .or(header.map(|processors| (processors.into(), "from the header")));
        let found = stated
            .or_else(|| Some((peak_use(trace, need)?, "inferred from the peak use in the log")))
            .or(largest.map(|largest| (2 * largest, "twice the largest job, as in Taylor's model")));
        let Some((amount, origin)) = found else {
            let (source, unit) = (&trace.source, resource.unit());
            misuse!("{source} does not say how many {unit} its machine has; give the number with --capacity")
        };
        let limited = 2 * trace.jobs.iter().filter(|job| trace.declared_by(job).requested_time().is_some()).count()
            >= trace.jobs.len();
        let (trace, capacity, is_guessed) = (trace.clone(), Need { amount, devices: 0 }, stated.is_none());
        let (cut_to_limit, synthetic, site, grace) = Default::default();
        Ok(Self {
            trace,
            resource,
            capacity,
            origin,
            is_guessed,
            limited,
            cut_to_limit,
            synthetic,
            unit_jobs,
            site,
            grace,
        })
    }

    /// The most that the log had in use at once.
    pub fn recorded_peak(&self) -> Option<u64> {
        peak_use(&self.trace, |job| Some(self.need(job).amount))
    }

    /// How many of its jobs have GPUs that no policy takes into account.
    pub fn ignored_gpu_jobs(&self) -> usize {
        let is_ignored = self.site.is_none() && self.resource != Resource::Gpus;
        self.trace.jobs.iter().filter(|job| is_ignored && self.trace.declared_by(job).gpus > 0).count()
    }

    /// 0 where it is unknown.
    pub fn need(&self, job: &Job) -> Need {
        let amount = amount(self.trace.declared_by(job), self.resource).unwrap_or(self.unit_jobs.into());
        Need { amount, devices: self.synthetic.as_ref().map_or(0, |(_, devices)| devices[job.known.row as usize]) }
    }

    pub fn requested(&self, job: &Job) -> Option<Nanos> {
        self.trace.declared_by(job).requested_time()
    }

    pub fn limit(&self, job: &Job) -> Nanos {
        self.requested(job).filter(|_| self.limited).map_or(NEVER, |limit| limit.saturating_add(self.grace))
    }

    /// Size × run time, summed.
    pub fn work(&self, jobs: &[Job]) -> f64 {
        jobs.iter().map(|job| self.need(job).amount as f64 * job.run as f64).sum()
    }

    /// The part of their work that jobs with these starts do in `period`.
    pub fn work_within<'a>(&self, starts: impl Iterator<Item = (&'a Job, Nanos)>, period: Range<Nanos>) -> f64 {
        let work = |(job, start): (&Job, Nanos)| {
            let held = start.saturating_add(job.run).min(period.end).saturating_sub(start.max(period.start));
            self.need(job).amount as f64 * held as f64
        };
        starts.map(work).sum()
    }

    /// The load on one CPU of jobs that put `load` on the machine.
    pub fn as_one_cpu(&self, jobs: &[Job], load: f64) -> f64 {
        load * self.capacity.amount as f64 * jobs.iter().map(|job| job.run as f64).sum::<f64>() / self.work(jobs)
    }

    fn filtered(mut self) -> Result<Self> {
        for job in std::mem::take(&mut self.trace.jobs) {
            let (need, limit) = (self.need(&job), self.limit(&job));
            let class = self.site.as_ref().map(|site| site.class_of(&self.trace, &job));
            let has_limit = limit != NEVER || class.is_some() || self.trace.declared_by(&job).unlimited;
            let reason = match need.amount {
                0 if self.resource == Resource::Gpus => "no GPUs declared",
                0 if self.resource == Resource::Memory => "no memory declared",
                0 => "no processors declared",
                _ if let Some(Err(rejection)) = class => rejection.words(),
                _ if !need.fits(self.capacity) => TOO_LARGE,
                _ if self.limited && !has_limit => "no time limit",
                _ => {
                    let held = job.service();
                    self.cut_to_limit += usize::from(held > limit);
                    self.trace.jobs.push(Job { run: held.min(limit), io_every: 0, io: 0, ..job });
                    continue;
                }
            };
            *self.trace.skipped.entry(reason).or_default() += 1;
        }
        if self.trace.jobs.is_empty() {
            let (source, skipped) = (&self.trace.source, self.trace.skipped_rows().unwrap_or_default());
            if let Some(site) = &self.site {
                fail!("{source}: no job can run under {}; {skipped}", site.config.source());
            }
            fail!("{source}: nothing can ever be admitted at a capacity of {}; {skipped}", self.capacity.amount);
        }
        Ok(self)
    }
}
