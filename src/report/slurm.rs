//! What `batch` adds for a cluster's own Slurm: the fidelity, what-if studies and over-requests.

use serde_json::{Value, json};
use turnaround_core::time::{readable, seconds};

use super::format::{count, merged, percent, printable, table};
use super::verdict;
use crate::protocol::batch::comparison::{BatchComparison, SlurmFindings};
use crate::protocol::batch::experiment::BatchExperiment;
use crate::protocol::batch::losers::{Group, Losers};
use crate::protocol::batch::recommendation::Recommendation;
use crate::protocol::batch::slurm::fidelity::{Closeness, Fidelity};
use crate::protocol::batch::slurm::over_requests::Requester;
use crate::protocol::gain::Gain;

const MOST_ROWS: usize = 5;

/// Sentences, and a table under them.
pub struct Section {
    pub lead: Vec<String>,
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

impl Section {
    pub fn text(&self) -> String {
        let table = (!self.rows.is_empty()).then(|| table(&self.header, 1, self.rows.clone()));
        Vec::from_iter(self.lead.iter().map(|line| printable(line)).chain(table)).join("\n")
    }
}

fn closeness_row(name: String, closeness: &Closeness) -> Vec<String> {
    let times = [
        closeness.recorded_mean_wait_s,
        closeness.emulated_mean_wait_s,
        closeness.recorded_p90_wait_s,
        closeness.emulated_p90_wait_s,
        closeness.mean_start_error_s,
        closeness.median_start_error_s,
    ];
    let correlation = closeness.rank_correlation.map_or(String::new(), |correlation| format!("{correlation:.2}"));
    [name, closeness.jobs.to_string()].into_iter().chain(times.map(readable)).chain([correlation]).collect()
}

fn of_fidelity(fidelity: &Fidelity) -> Section {
    let mut lead = vec![match fidelity.whole.fault() {
        None => "The replay of slurm is close to the log's recorded starts.".to_owned(),
        Some(fault) => format!("The replay of slurm is far from the log: {fault}. The likeliest causes:"),
    }];
    lead.extend(fidelity.causes.iter().map(|cause| format!("  - {cause}")));
    let mut rows = vec![closeness_row("all".to_owned(), &fidelity.whole)];
    let partitions = fidelity.by_partition.iter().filter(|_| fidelity.by_partition.len() > 1);
    rows.extend(partitions.map(|part| closeness_row(format!("partition {}", part.group), &part.closeness)));
    rows.extend(fidelity.by_width.iter().map(|part| closeness_row(part.group.clone(), &part.closeness)));
    rows.push(closeness_row("all, restarted daily".to_owned(), &fidelity.restarted_daily));
    let header = [
        "fidelity",
        "jobs",
        "mean wait",
        "emulated",
        "p90 wait",
        "emulated",
        "mean error",
        "median error",
        "rank correlation",
    ];
    Section { lead, header: header.into(), rows }
}

/// It comes before any gain.
pub fn fidelity(comparison: &BatchComparison, experiment: &BatchExperiment) -> Option<Section> {
    let (findings, site) = comparison.slurm.as_ref().zip(experiment.cluster.site.as_ref())?;
    let mut section = findings.fidelity.as_ref().map_or_else(
        || Section {
            lead: vec!["The replay of slurm cannot be checked: that takes recorded starts, and no --load.".to_owned()],
            header: Vec::new(),
            rows: Vec::new(),
        },
        of_fidelity,
    );
    let not_modelled = Vec::from_iter(site.model.not_modelled.iter().map(String::as_str)).join("; ");
    section.lead.extend((!not_modelled.is_empty()).then(|| format!("Not modelled: {not_modelled}.")));
    Some(section)
}

fn what_if(comparison: &BatchComparison, experiment: &BatchExperiment, gain: &Gain) -> Section {
    let sides = comparison.base.sides(gain);
    let groups = Group::all(experiment, sides);
    let [longer, shorter] = [sides, [sides[1], sides[0]]].map(|sides| percent(Losers::share(sides)));
    let lead = vec![verdict::verdict(gain, ""), format!("{shorter} of the jobs wait less, and {longer} longer.")];
    let row = |group: &Group| {
        let change = format!("{:+.0}%", 100.0 * (group.mean_wait_s / group.against_mean_wait_s - 1.0));
        let change = if group.against_mean_wait_s > 0.0 { change } else { String::new() };
        vec![
            group.group.clone(),
            group.jobs.to_string(),
            readable(group.against_mean_wait_s),
            readable(group.mean_wait_s),
            change,
        ]
    };
    // Of many users or accounts, those who win and lose the most.
    let shown = groups.chunk_by(|one, next| one.by == next.by).filter(|kind| kind.len() > 1).flat_map(|kind| {
        let mut kind = Vec::from_iter(kind);
        if kind.len() > MOST_ROWS + 1 {
            kind.sort_by(|one, other| one.added_wait_s().total_cmp(&other.added_wait_s()));
            kind.drain(3..kind.len() - 3);
        }
        kind
    });
    Section {
        lead,
        header: vec!["winners and losers", "jobs", "mean wait", "would be", "change"],
        rows: shown.map(row).collect(),
    }
}

fn over_requests(comparison: &BatchComparison, findings: &SlurmFindings) -> Option<Section> {
    let found = findings.over_requests.as_ref()?;
    let row = |kind: &str, one: &Requester| {
        let (factor, hours) = (format!("{:.1}", one.median_factor), format!("{:.0}", one.unused_cpu_s / 3600.0));
        vec![format!("{kind}{}", one.name), one.jobs.to_string(), factor, percent(one.used_share), hours]
    };
    let mut rows = vec![row("", &found.all)];
    for (kind, group) in [("user ", &found.users), ("program ", &found.programs)] {
        rows.extend(group.iter().take(MOST_ROWS).filter(|_| group.len() > 1).map(|one| row(kind, one)));
    }
    let gain = match &findings.exact_requests {
        Some(gain) => {
            let [exact, own] = comparison.base.sides(gain).map(|side| readable(side.summary.means.mean_wait_s));
            let verdict = verdict::verdict(&Gain { policy: format!("{} (oracle)", gain.policy), ..gain.clone() }, "");
            format!("With exact requests, the mean wait would be {exact}, not {own}. {verdict}")
        }
        None => "To see what exact requests would gain, add --policy slurm-clairvoyant.".to_owned(),
    };
    let lead = format!(
        "The {} with a time limit use {} of what they ask for.",
        count(found.all.jobs, "job"),
        percent(found.all.used_share)
    );
    let header = ["over-requests", "jobs", "median limit ÷ run time", "used", "unused CPU-hours"];
    Some(Section { lead: vec![lead, gain], header: header.into(), rows })
}

/// They follow the table of policies.
pub fn studies(comparison: &BatchComparison, experiment: &BatchExperiment) -> Vec<Section> {
    let Some(findings) = &comparison.slurm else { return Vec::new() };
    let what_ifs = findings.what_ifs.iter().map(|gain| what_if(comparison, experiment, gain));
    over_requests(comparison, findings).into_iter().chain(what_ifs).collect()
}

fn command(best: &Recommendation) -> String {
    format!("turnaround slurm advise --apply --policy {}", shlex::try_quote(&best.gain.policy).unwrap_or_default())
}

/// It ends the verdict.
pub fn recommendation(comparison: &BatchComparison) -> Vec<String> {
    let Some(best) = comparison.slurm.as_ref().and_then(|findings| findings.recommendation.as_ref()) else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    if let Some(gain) = &best.of_learning {
        lines.extend(gain.unreliable.is_none().then(|| verdict::verdict(gain, "")));
        let says = |share| {
            format!(
                "In this replay, slurm-sorted has {} of the gain of slurm-advised, and needs no learning.",
                percent(share)
            )
        };
        lines.extend(best.share_without_learning.map(says));
    }
    let is_said = comparison
        .base
        .gain
        .as_ref()
        .is_some_and(|gain| gain.policy == best.gain.policy && comparison.base.sides(gain)[0].learns);
    lines.extend((!is_said).then(|| verdict::verdict(&best.gain, "")));
    lines.extend(
        best.excess_wait
            .map(|ratio| format!("Under {}, the longest wait is {ratio:.2} times as long as now.", best.gain.policy)),
    );
    if best.does_harm() {
        lines.push("Advice would do harm here, so there is nothing to collect.".to_owned());
    } else {
        let lead = if best.gain.unreliable.is_none() { "To collect the gain" } else { "To try it nevertheless" };
        lines.extend((!best.conf_lines.is_empty()).then(|| format!("{lead}, set in slurm.conf:")));
        lines.extend(best.conf_lines.iter().map(|line| format!("  {line}")));
        lines.push(format!(
            "{} run, as an operator of Slurm:",
            if best.conf_lines.is_empty() { format!("{lead},") } else { "and".to_owned() }
        ));
        lines.push(format!("  {}", command(best)));
    }
    lines.iter().map(|line| printable(line)).collect()
}

/// Keys for the JSON of `batch`.
pub fn json(comparison: &BatchComparison, experiment: &BatchExperiment) -> Value {
    let Some((findings, site)) = comparison.slurm.as_ref().zip(experiment.cluster.site.as_ref()) else {
        return Value::Null;
    };
    let what_if = |gain: &Gain| {
        merged(verdict::json(gain), json!({"groups": Group::all(experiment, comparison.base.sides(gain))}))
    };
    let exact = findings.exact_requests.as_ref().map(|gain| merged(verdict::json(gain), json!({"oracle": true})));
    let advice = |best: &Recommendation| {
        json!({
            "gain": verdict::json(&best.gain),
            "gain_of_learning": best.of_learning.as_ref().map(verdict::json),
            "share_without_learning": best.share_without_learning,
            "site_factor_points": best.rule.points,
            "soft": best.rule.soft,
            "full_after_s": seconds(best.rule.full_after),
            "conf_lines": best.conf_lines,
            "command": (!best.does_harm()).then(|| command(best)),
        })
    };
    json!({
        "advice": findings.recommendation.as_ref().map(advice),
        "fidelity": findings.fidelity,
        "not_modelled": site.model.not_modelled,
        "other_gains": Value::from_iter(comparison.base.other_gains.iter().map(verdict::json)),
        "what_ifs": Value::from_iter(findings.what_ifs.iter().map(what_if)),
        "over_requests": findings.over_requests.as_ref().map(|found| merged(json!(found), json!({"exact_requests": exact}))),
    })
}
