//! Charts of how the same jobs fared under several policies.

use std::collections::BTreeMap;

use maud::{Markup, html};
use turnaround_core::engine::Job;
use turnaround_core::metrics::interval;
use turnaround_core::metrics::interval::BLOCKS;
use turnaround_core::time::{Nanos, readable, seconds};

use super::axis::Unit;
use super::chart;
use super::chart::{COLOURS, Estimate, Series, Style};
use crate::report::format::percent;
use crate::trace::Trace;

const SIZE_BANDS: usize = 12;
/// This many winners are named, and as many losers.
const NAMED: usize = 6;

pub struct Turnarounds<'a> {
    pub label: String,
    /// By job.
    pub turnarounds: &'a [Nanos],
}

/// Each policy's label, and its figure for each job.
pub fn means(measure: (&str, Unit), policies: impl Iterator<Item = (String, Vec<f64>)>) -> Markup {
    let estimate = |(index, (name, values)): (usize, (String, Vec<f64>))| {
        let value = values.iter().sum::<f64>() / values.len() as f64;
        let span = interval::of_mean_in_blocks(&values).unwrap_or([value; 2]);
        Estimate { name, value, span, colour: COLOURS[index % COLOURS.len()] }
    };
    let caption = format!(
        "Lines are 95% intervals over {BLOCKS} blocks of consecutive jobs. The gain is surer than they suggest, since all policies meet the same jobs."
    );
    chart::dots(
        "The policies",
        (measure.0, measure.1, true),
        &Vec::from_iter(policies.enumerate().map(estimate)),
        &caption,
    )
}

pub fn distributions(policies: &[Turnarounds]) -> Markup {
    let series = |turnarounds_of: &Turnarounds| {
        let mut sorted = turnarounds_of.turnarounds.to_vec();
        sorted.sort_unstable();
        let steps = sorted.len().min(200);
        let ranks = [1].into_iter().chain((1..=steps).map(|step| step * sorted.len() / steps));
        Series::new(
            &turnarounds_of.label,
            Style::Line,
            ranks.map(|rank| (seconds(sorted[rank - 1]), rank as f64 / sorted.len() as f64)),
        )
    };
    let axes = [("turnaround", Unit::Seconds, true), ("share of jobs done", Unit::Share, false)];
    chart::lines(
        "Turnaround of all jobs",
        axes,
        &Vec::from_iter(policies.iter().map(series)),
        &[],
        "Further left is better.",
    )
}

pub fn slowdown_by_size(jobs: &[Job], policies: &[Turnarounds]) -> Markup {
    let (least, most) =
        jobs.iter().fold((f64::MAX, 0f64), |(least, most), job| (least.min(job.run as f64), most.max(job.run as f64)));
    let band = |job: &Job| {
        (((job.run as f64 / least).ln() / (most / least).ln() * SIZE_BANDS as f64) as usize).min(SIZE_BANDS - 1)
    };
    let series = |turnarounds_of: &Turnarounds| {
        let mut sums = [[0.0; 3]; SIZE_BANDS];
        for (job, &turnaround) in jobs.iter().zip(turnarounds_of.turnarounds) {
            let [count, run, slowdown] = &mut sums[band(job)];
            (*count, *run, *slowdown) =
                (*count + 1.0, *run + seconds(job.run), *slowdown + turnaround as f64 / job.run as f64);
        }
        Series::new(
            &turnarounds_of.label,
            Style::Line,
            sums.map(|[count, run, slowdown]| (run / count, slowdown / count)),
        )
    };
    let axes = [("run time", Unit::Seconds, true), ("mean slowdown", Unit::Number, true)];
    chart::lines(
        "Who pays: slowdown by job size",
        axes,
        &Vec::from_iter(policies.iter().map(series)),
        &[],
        "Slowdown is turnaround ÷ run time; 1 means no wait.",
    )
}

/// For programs and for users, where the trace names them: a chart and its table.
pub fn winners_and_losers(trace: &Trace, jobs: &[Job], ours: &Turnarounds, theirs: &Turnarounds) -> Vec<Markup> {
    let by = |noun: &str| {
        let mut sums = BTreeMap::<&str, [f64; 3]>::new();
        for (index, job) in jobs.iter().enumerate() {
            let declared = trace.declared_by(job);
            let [count, before, after] =
                sums.entry(if noun == "user" { &declared.user } else { &declared.program }).or_default();
            (*count, *before, *after) =
                (*count + 1.0, *before + seconds(theirs.turnarounds[index]), *after + seconds(ours.turnarounds[index]));
        }
        sums.remove("");
        let mut groups = Vec::from_iter(sums);
        groups.sort_by(|(_, a), (_, b)| (a[2] - a[1]).total_cmp(&(b[2] - b[1])));
        let all = Some(groups.len()).filter(|&all| all > 0)?;
        groups.drain(NAMED.min(all)..all.saturating_sub(NAMED).max(NAMED.min(all)));
        let estimate = |&(name, [_, before, after]): &(&str, [f64; 3])| {
            let change = after / before - 1.0;
            Estimate {
                name: name.to_owned(),
                value: change,
                span: [0.0, change],
                colour: COLOURS[if change > 0.0 { 3 } else { 0 }],
            }
        };
        let caption = format!(
            "{} against {}: the {} of {all} that save the most time in all, and the least. Left of zero is a gain.",
            ours.label,
            theirs.label,
            groups.len()
        );
        let chart = chart::dots(
            &format!("Which {noun}s win and lose"),
            ("change in mean turnaround", Unit::Share, false),
            &Vec::from_iter(groups.iter().map(estimate)),
            &caption,
        );
        let row = |&(name, [count, before, after]): &(&str, [f64; 3])| {
            vec![
                name.to_owned(),
                count.to_string(),
                readable(before / count),
                readable(after / count),
                percent(after / before - 1.0),
            ]
        };
        Some([
            chart,
            html! { div { h3 { "Their mean turnaround" } (super::page::table(&[noun, "jobs", "before", "after", "change"], groups.iter().map(row))) } },
        ])
    };
    ["program", "user"].into_iter().filter_map(by).flatten().collect()
}
