//! What `inspect` says about a trace.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};
use turnaround_core::metrics::quantile;
use turnaround_core::time::{SECOND, readable, seconds};

use super::format::{JSON_FORMAT, printable, table};
use crate::trace::Trace;

const QUANTILES: [(&str, usize); 6] = [("min", 0), ("p10", 10), ("median", 50), ("p90", 90), ("p99", 99), ("max", 100)];
/// The text lists this many; the JSON has all.
const PROGRAMS_LISTED: usize = 10;

pub fn text(trace: &Trace) -> String {
    let summary = Summary::of(trace);
    let quantiles: Vec<_> = summary.quantiles.iter().map(|(name, run)| format!("{name} {}", readable(*run))).collect();
    let mut facts = vec![("Jobs", trace.jobs.len().to_string()), ("Total run time", readable(summary.total_run))];
    match summary.span {
        Some(span) => facts.extend([
            ("Span of arrivals", readable(span)),
            ("Offered load", format!("{:.3} on one CPU", summary.total_run / span)),
        ]),
        None => facts.push(("Arrivals", "none, or all at once".to_owned())),
    }
    facts.push(("Run times", quantiles.join(", ")));
    let counts = [("Programs", summary.programs.len()), ("Users", summary.users)];
    facts.extend(counts.into_iter().filter(|&(_, count)| count > 0).map(|(name, count)| (name, count.to_string())));
    facts.extend(trace.skipped.iter().map(|(reason, rows)| ("Skipped", format!("{rows} ({reason})"))));
    facts.extend(trace.processors.map(|processors| ("Processors", processors.to_string())));
    facts.extend(trace.doubts.iter().map(|doubt| ("Warning", doubt.clone())));
    facts.extend(trace.bare_times.iter().map(|bare| ("Assumed", bare.note.clone())));
    if !trace.ignored_columns.is_empty() {
        facts.push(("Columns not read", trace.ignored_columns.join(", ")));
    }
    let mut lines = vec![format!("{}: a trace", printable(&trace.source))];
    lines.extend(facts.iter().map(|(name, value)| format!("{name:<18}{}", printable(value))));
    if !summary.programs.is_empty() {
        let rows = summary.programs.iter().take(PROGRAMS_LISTED).map(|program| {
            let (jobs, total) = (program.jobs, program.total_run);
            vec![program.name.to_owned(), jobs.to_string(), readable(total / jobs as f64), readable(total)]
        });
        lines.extend([String::new(), table(&["program", "jobs", "mean run", "total run"], 1, rows)]);
    }
    if summary.programs.len() > PROGRAMS_LISTED {
        lines.push(format!("and {} more, which --json lists", summary.programs.len() - PROGRAMS_LISTED));
    }
    lines.join("\n")
}

pub fn json(trace: &Trace) -> Value {
    let summary = Summary::of(trace);
    let quantiles: Map<_, _> = summary.quantiles.iter().map(|(name, run)| (format!("{name}_s"), json!(run))).collect();
    let program =
        |program: &Program| json!({"program": program.name, "jobs": program.jobs, "total_run_s": program.total_run});
    json!({
        "format": JSON_FORMAT,
        "kind": "trace",
        "jobs": trace.jobs.len(),
        "total_run_s": summary.total_run,
        "skipped": trace.skipped,
        "span_s": summary.span,
        "offered_load": summary.span.map(|span| summary.total_run / span),
        "run_quantiles": quantiles,
        "users": summary.users,
        "ignored_columns": trace.ignored_columns,
        "warnings": trace.doubts_with_source(),
        "assumed_unit": trace.unit_note(),
        "programs": summary.programs.iter().map(program).collect::<Vec<_>>(),
    })
}

/// Times are in seconds.
struct Summary<'a> {
    total_run: f64,
    span: Option<f64>,
    quantiles: Vec<(&'static str, f64)>,
    /// The named ones, by falling total run time.
    programs: Vec<Program<'a>>,
    users: usize,
}

struct Program<'a> {
    name: &'a str,
    jobs: u64,
    total_run: f64,
}

impl<'a> Summary<'a> {
    fn of(trace: &'a Trace) -> Self {
        let in_seconds = |total: u128| total as f64 / SECOND as f64;
        let mut by_declared = vec![(0, 0); trace.declared.len()];
        for job in &trace.jobs {
            let (jobs, run) = &mut by_declared[job.known.declared as usize];
            *jobs += 1;
            *run += u128::from(job.run);
        }
        let mut by_program = BTreeMap::<&str, (u64, u128)>::new();
        let mut users = BTreeSet::new();
        for (declared, (jobs, run)) in trace.declared.iter().zip(by_declared).filter(|(_, (jobs, _))| *jobs > 0) {
            let sums = by_program.entry(&declared.program).or_default();
            *sums = (sums.0 + jobs, sums.1 + run);
            users.extend(Some(&declared.user).filter(|user| !user.is_empty()));
        }
        let total_run = in_seconds(by_program.values().map(|&(_, run)| run).sum());
        by_program.remove("");
        let mut programs = Vec::from_iter(by_program);
        programs.sort_by_key(|&(_, (_, run))| Reverse(run));
        let program = |(name, (jobs, run))| Program { name, jobs, total_run: in_seconds(run) };

        let mut runs: Vec<_> = trace.jobs.iter().map(|job| job.run).collect();
        let nearest_rank = |(name, percent): (&'static str, usize)| (name, seconds(quantile(&mut runs, percent)));
        let span = || seconds(trace.jobs[trace.jobs.len() - 1].arrival - trace.jobs[0].arrival);
        Self {
            total_run,
            span: trace.has_arrivals().then(span),
            quantiles: QUANTILES.into_iter().map(nearest_rank).collect(),
            programs: programs.into_iter().map(program).collect(),
            users: users.len(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::{ReadOptions, read_from};

    fn trace(content: &str) -> Trace {
        read_from("t.csv", content.as_bytes(), &ReadOptions::default()).unwrap()
    }

    #[test]
    fn figures_are_those_worked_out_by_hand() {
        let trace = trace("arrival_s,run_s,program,user,note\n10,1,a,u,\n12,2,a,v,\n14,0,c,w,\n20,5,b,u,\n42,8,,,\n");
        let expected = json!({
            "format": 1, "kind": "trace", "jobs": 4, "total_run_s": 16.0, "skipped": {"no run time": 1},
            "span_s": 32.0, "offered_load": 0.5, "users": 2, "ignored_columns": ["note"], "warnings": [], "assumed_unit": null,
            "run_quantiles": {"min_s": 1.0, "p10_s": 1.0, "median_s": 2.0, "p90_s": 8.0, "p99_s": 8.0, "max_s": 8.0},
            "programs": [
                {"program": "b", "jobs": 1, "total_run_s": 5.0},
                {"program": "a", "jobs": 2, "total_run_s": 3.0},
            ],
        });
        assert_eq!(json(&trace), expected);
        let text = text(&trace);
        for part in ["0.500 on one CPU", "median 2.00 s", "1 (no run time)", "1.50 s"] {
            assert!(text.contains(part), "{text}");
        }
    }

    #[test]
    fn without_arrivals_there_is_no_load() {
        let trace = trace("run_ms\n5\n");
        assert_eq!(json(&trace)["offered_load"], Value::Null);
        assert!(!text(&trace).contains("load"));
    }
}
