//! A cluster's configuration together with the requests of a log.

use std::collections::BTreeSet;

use turnaround_core::admission::slurm::resources::NodeSet;
use turnaround_core::admission::slurm::site::Priority;
use turnaround_core::admission::slurm::{Class, Moving, Rejection, Request, Rules};
use turnaround_core::engine::Job;
use turnaround_core::engine::slurm::Outage;
use turnaround_core::error::Result;
use turnaround_core::time::{MINUTE, Nanos};

use super::{requests, unrecorded_outages};
use crate::site::{Config, Description, Nodes};
use crate::trace::Trace;

/// A replay has about as many backfill passes as jobs. They share this many steps of exact planning, which take some
/// twenty seconds, though each gets at least a few.
const EXACT_STEPS: u64 = 4_000_000_000;
pub const FEW_EXACT_STEPS: u64 = 3000;

/// One configuration, ready for replays.
pub struct Model {
    pub rules: Rules,
    pub nodes: Nodes,
    pub outages: Vec<Outage>,
    /// The CPUs of the partitions that have jobs.
    pub capacity: u64,
    pub not_modelled: BTreeSet<String>,
    pub doubts: Vec<String>,
}

impl Model {
    pub fn new(description: Description, requests: &[Request], moving: Moving, exact_steps: u64) -> Self {
        let Description { mut site, nodes, not_modelled, doubts } = description;
        site.passes.backfill.exact_steps = exact_steps;
        let (rules, mut used) = (Rules::new(&site, requests, moving), NodeSet::new());
        let partitions =
            BTreeSet::from_iter(rules.classes.iter().flatten().map(|class| rules.lanes[class.lane].partition));
        partitions.into_iter().for_each(|partition| used.union_with(&site.partitions[partition].nodes));
        let capacity = used.ones().map(|node| u64::from(site.nodes[node].capacity.cpus)).sum();
        Self { rules, nodes, outages: Vec::new(), capacity, not_modelled: not_modelled.0, doubts }
    }

    fn with_outages(self, config: &Config, end: Nanos) -> Self {
        Self { outages: config.outages.iter().map(|outage| outage.on(&self.nodes, end)).collect(), ..self }
    }
}

pub struct OwnSite {
    pub config: Config,
    pub model: Model,
    pub requests: Vec<Request>,
    /// The last time in the log.
    pub end: Nanos,
}

impl OwnSite {
    pub fn new(trace: &Trace, config: &Config) -> Result<Self> {
        let (description, mut config) = (config.describe()?, config.clone());
        let (requests, listed_qos) =
            (requests::of_trace(trace, &description.site), description.site.accounts.qos.len());
        let exact_steps = (EXACT_STEPS / trace.jobs.len() as u64).max(FEW_EXACT_STEPS);
        let exact_steps = if config.is_exact { u64::MAX } else { exact_steps };
        let mut model = Model::new(description, &requests, Moving::Unplaced, exact_steps);
        let in_log = trace.slurm.iter().flat_map(|details| &details.unmodelled);
        model.not_modelled.extend(in_log.map(|what| format!("{what} (in the log)")));
        if config.finds_outages {
            config.outages.extend(unrecorded_outages::find(trace, model.capacity));
        }
        let start = |job: &Job| job.arrival.saturating_add(trace.recorded_wait(job).unwrap_or(0));
        let ends = trace.jobs.iter().map(|job| start(job).saturating_add(job.run));
        let end = ends.chain(trace.slurm.as_ref().map(|details| details.end)).max().unwrap_or(0);
        let (first, qos) = (trace.jobs[0].arrival, &model.rules.site.accounts.qos[listed_qos..]);
        if let Some(listing) = config.qos.as_ref().filter(|_| !qos.is_empty()) {
            let (path, names) =
                (listing.path.display(), Vec::from_iter(qos.iter().map(|qos| qos.name.as_str())).join(", "));
            model.doubts.push(format!("{path} lacks the QOS {names}, which get no priority and no limits"));
        }
        if !config.outages.is_empty() && config.outages.iter().all(|outage| outage.to < first || outage.from > end) {
            model
                .doubts
                .push("no outage is within the time of the log; give dates, or seconds on the log's clock".to_owned());
        }
        Ok(Self { model: model.with_outages(&config, end), config, requests, end })
    }

    /// The same jobs under another configuration.
    pub fn under(&self, config: &Config) -> Result<Model> {
        let exact_steps = self.model.rules.site.passes.backfill.exact_steps;
        Ok(Model::new(config.describe()?, &self.requests, Moving::Any, exact_steps).with_outages(config, self.end))
    }

    /// As the adviser needs it: a site factor counts only in `priority/multifactor`, which without weights keeps the
    /// order of submission. For the many replays of tuning, fewer plans are exact.
    pub fn advised(&self, is_for_tuning: bool) -> Result<Model> {
        let (mut description, own) = (self.config.describe()?, &self.model.rules.site);
        if !own.priority.is_multifactor {
            description.site.priority = Priority::default();
        }
        let exact_steps = own.passes.backfill.exact_steps.min(if is_for_tuning { FEW_EXACT_STEPS } else { u64::MAX });
        Ok(Model::new(description, &self.requests, Moving::Unplaced, exact_steps).with_outages(&self.config, self.end))
    }

    /// With fewer exact plans.
    pub fn for_many_replays(&self) -> Result<Model> {
        let exact_steps = if self.config.is_exact { u64::MAX } else { FEW_EXACT_STEPS };
        Ok(Model::new(self.config.describe()?, &self.requests, Moving::Unplaced, exact_steps)
            .with_outages(&self.config, self.end))
    }

    /// An index into the requests.
    pub fn request_of(trace: &Trace, job: &Job) -> usize {
        trace.slurm.as_ref().map_or(job.known.declared, |details| details.rows[job.known.row as usize].asked) as usize
    }

    pub fn class_of(&self, trace: &Trace, job: &Job) -> Result<Class, Rejection> {
        self.model.rules.classes[Self::request_of(trace, job)]
    }

    pub fn partition_of(&self, trace: &Trace, job: &Job) -> &str {
        let rules = &self.model.rules;
        self.class_of(trace, job).map_or("", |class| &rules.site.partitions[rules.lanes[class.lane].partition].name)
    }

    pub fn account_of(&self, trace: &Trace, job: &Job) -> &str {
        let (rules, class) = (&self.model.rules, self.class_of(trace, job));
        class.map_or("", |class| &rules.site.accounts.associations[rules.lanes[class.lane].association].member.account)
    }

    /// By how much the jobs of a log of Slurm may outlive their limits. It looks at limits only now and then.
    pub fn grace(&self, trace: &Trace) -> Nanos {
        const DELAY: Nanos = 10 * MINUTE;
        let passes = &self.model.rules.site.passes;
        let overruns =
            trace.jobs.iter().filter_map(|job| job.run.checked_sub(trace.declared_by(job).requested_time()?));
        let allowed = passes.over_time.saturating_add(passes.kill_wait).saturating_add(DELAY);
        overruns.max().filter(|_| trace.slurm.is_some()).unwrap_or(0).min(allowed)
    }
}
