//! Why a replay may be far from its log.

use turnaround_core::admission::slurm::Rejection;
use turnaround_core::admission::slurm::site::Site;
use turnaround_core::engine::Job;
use turnaround_core::time::{NEVER, readable, seconds};

use super::fidelity::Waits;
use super::site::OwnSite;
use super::unrecorded_outages;
use crate::trace::Trace;

const MOST_OUTAGES_NAMED: usize = 3;

/// The likeliest first. `peak` is the most CPUs that the log had in use at once.
pub fn of(trace: &Trace, site: &OwnSite, waits: &Waits, peak: u64) -> Vec<String> {
    let (model, closeness) = (&site.model, waits.closeness());
    let (capacity, waits_too_little) =
        (model.capacity, closeness.emulated_mean_wait_s < closeness.recorded_mean_wait_s);
    let mut causes = Vec::new();
    let mut cause = |holds: bool, text: String| causes.extend(holds.then_some(text));
    cause(
        peak > capacity + capacity / 50,
        format!(
            "the log had {peak} CPUs in use at once, and slurm.conf has {capacity}; give the configuration of that time"
        ),
    );
    let outages = outages(trace, site, waits);
    cause(outages.is_some(), outages.unwrap_or_default());
    cause(
        waits_too_little && 10 * peak < 9 * capacity,
        format!(
            "the log never had more than {peak} of the {capacity} CPUs in use; nodes may have been down, or limits, memory or other jobs held the rest"
        ),
    );
    let rejected: u64 = Rejection::ALL.iter().filter_map(|reason| trace.skipped.get(reason.words())).sum();
    cause(
        rejected > 0,
        format!("{rejected} of the log's jobs could not run under this configuration, and were left out"),
    );
    let others = trace.skipped.contains_key("other partition");
    cause(others, "--partition leaves out jobs that may share these nodes".to_owned());
    cause(
        trace.slurm.is_none(),
        "the log is not one of Slurm's, so its waits may be those of another scheduler".to_owned(),
    );
    let rules = &model.rules.site;
    let priority = &rules.priority;
    cause(
        site.config.accounts.is_none()
            && (priority.is_multifactor && priority.fair_share > 0.0 || rules.enforces_limits),
        "the accounts' shares and limits are unknown; give them with --accounts".to_owned(),
    );
    cause(
        site.config.qos.is_none() && (priority.is_multifactor && priority.qos > 0.0 || rules.enforces_limits),
        "the priorities and limits of the QOS are unknown; give them with --qos".to_owned(),
    );
    let lacking = lacking_fields(trace, rules);
    cause(!lacking.is_empty(), format!("the log lacks {}; `turnaround slurm export` records all", lacking.join(", ")));
    let mut topics = Vec::from_iter(model.not_modelled.iter().map(|entry| entry.split(" (").next().unwrap_or(entry)));
    topics.dedup();
    cause(!topics.is_empty(), format!("the emulator has no model of {}", topics.join("; ")));
    let first_wait = trace.recorded_wait(&trace.jobs[0]).map_or(0.0, seconds);
    cause(
        first_wait > 600.0,
        format!(
            "the log's first job waited {}, behind jobs that the log does not have; use a longer log",
            readable(first_wait)
        ),
    );
    cause(
        true,
        "the configuration may have changed during the log, which also has neither the usage from before it nor what \
         administrators did by hand"
            .to_owned(),
    );
    causes
}

/// Those that the log shows among the scored jobs, and that were not given.
fn outages(trace: &Trace, site: &OwnSite, waits: &Waits) -> Option<String> {
    let first = waits.0.first().map_or(NEVER, |(job, _): &(&Job, _)| job.arrival);
    let mut found = unrecorded_outages::find(trace, site.model.capacity);
    found.retain(|new| {
        new.to > first && !site.model.outages.iter().any(|old| (old.from..old.to).contains(&new.from.midpoint(new.to)))
    });
    found.sort_by_key(|outage| std::cmp::Reverse(outage.to - outage.from));
    let named = found
        .iter()
        .take(MOST_OUTAGES_NAMED)
        .map(|outage| format!("{outage} ({})", readable(seconds(outage.to - outage.from))));
    let more =
        found.len().checked_sub(MOST_OUTAGES_NAMED + 1).map_or(String::new(), |more| format!(" and {} more", more + 1));
    (!found.is_empty()).then(|| {
        let named = Vec::from_iter(named).join(", ");
        format!(
            "nothing started in {named}{more}, though there was room, which looks like an outage; add --outages auto"
        )
    })
}

fn lacking_fields(trace: &Trace, site: &Site) -> Vec<&'static str> {
    let Some(details) = &trace.slurm else { return Vec::new() };
    let needs: [(_, &[&str], _); 7] = [
        ("Eligible", &["eligible"], true),
        ("Timelimit", &["timelimit", "timelimitraw"], true),
        ("Partition", &["partition"], site.partitions.len() > 1),
        ("QOS", &["qos"], site.accounts.qos.len() > 1),
        ("ReqMem", &["reqmem", "reqtres", "alloctres"], site.selection.counts_memory),
        (
            "AllocTRES",
            &["alloctres", "reqtres", "reqgres", "allocgres"],
            site.nodes.iter().any(|node| node.capacity.gpus > 0),
        ),
        ("Constraints", &["constraints"], site.nodes.iter().any(|node| node.features != site.nodes[0].features)),
    ];
    let lacks = |fields: &[&str]| !fields.iter().any(|&field| details.fields.contains(field));
    needs.into_iter().filter(|(_, fields, is_needed)| *is_needed && lacks(fields)).map(|(name, ..)| name).collect()
}
