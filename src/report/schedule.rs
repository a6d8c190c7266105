//! A small schedule in the terminal: the textbook's chart and table, and one job's story.

use turnaround_core::engine::Job;
use turnaround_core::error::Result;
use turnaround_core::metrics::Means;
use turnaround_core::time::{Nanos, from_seconds};

use super::format::{count, printable, table, time_in, trimmed};
use super::terminal::{EMPTY_WINDOW, warn};
use crate::analysis::explain::{Blocker, Explanation, Stay};
use crate::analysis::job_rows::{JobRow, job_rows, unit};
use crate::analysis::slices;
use crate::analysis::slices::{Slice, Window};
use crate::protocol::cpu::scoring::CpuReplay;
use crate::protocol::experiment::Experiment;
use crate::trace::Trace;

const MOST_SLICES: usize = 300;
const WIDTH: usize = 100;
const MOST_LISTED: usize = 30;

pub fn in_unit(time: Nanos, unit: Nanos) -> String {
    trimmed(time as f64 / unit as f64)
}

/// One CPU's boxes, each over the time at which it starts. They are not to scale.
fn lane(slices: &[Slice], experiment: &Experiment, start: Nanos, spell: impl Fn(Nanos) -> String) -> String {
    let (mut boxes, mut clock, mut last_job) = (Vec::new(), start, None);
    for slice in slices {
        let switch = if last_job.is_some_and(|last| last != slice.job) {
            experiment.setup.machine.switch_cost.min(slice.from - clock)
        } else {
            0
        };
        boxes.extend((clock + switch < slice.from).then(|| ("idle".to_owned(), clock)));
        boxes.extend((switch > 0).then(|| ("switch".to_owned(), slice.from - switch)));
        let queue = slice.queue.map_or(String::new(), |queue| format!(" q{queue}"));
        boxes.push((printable(&experiment.trace.name_of(&experiment.scored.jobs[slice.job])) + &queue, slice.from));
        (clock, last_job) = (slice.to, Some(slice.job));
    }
    let (mut lines, mut names, mut times) = (Vec::new(), String::new(), String::new());
    for (name, from) in boxes {
        let (name, from) = (format!("| {name} "), spell(from));
        let width = name.chars().count().max(from.len() + 1);
        if !times.is_empty() && times.len() + width > WIDTH {
            lines.extend([std::mem::take(&mut names) + "|", std::mem::take(&mut times) + &from]);
        }
        names += &format!("{name:<width$}");
        times += &format!("{from:<width$}");
    }
    lines.extend([names + "|", times + &spell(clock)]);
    lines.join("\n")
}

/// The outcome must have kept its responses.
pub fn text(replay: &CpuReplay, experiment: &Experiment, window: Window) -> Result<String> {
    let (name, unit) = unit(experiment);
    let spell = |time| in_unit(time, unit);
    let (slices, is_cut) = slices::first_slices(&replay.detail, experiment, window, MOST_SLICES)?;
    if slices.is_empty() {
        warn(EMPTY_WINDOW);
    }
    let numbers_queues = replay.name != "multilevel" && slices.iter().any(|slice| slice.queue.is_some());
    let legend = if numbers_queues { "; q0 is the top queue" } else { "" };
    let mut lines = vec![format!("{}, in {name}{legend}:", printable(&super::comparison::label(replay, experiment)))];
    for cpu in 0..=slices.iter().map(|slice| slice.cpu).max().unwrap_or(0) {
        lines.extend((experiment.setup.machine.cpus > 1).then(|| format!("CPU {cpu}")));
        lines.push(lane(
            &Vec::from_iter(slices.iter().filter(|slice| slice.cpu == cpu).copied()),
            experiment,
            window.from,
            spell,
        ));
    }
    lines.extend(is_cut.then(|| "The chart stops here; --window shows a later part, and --timeline all.".to_owned()));
    Ok(format!("{}\n\n{}", lines.join("\n"), table(&HEADER, 1, cells(replay, experiment))))
}

pub const HEADER: [&str; 7] = ["job", "arrival", "burst", "finish", "turnaround", "wait", "response"];

/// A row for each job, and one of means.
pub fn cells(replay: &CpuReplay, experiment: &Experiment) -> Vec<Vec<String>> {
    let (rows, (_, unit)) = (job_rows(&replay.outcome, experiment), unit(experiment));
    let spell = |time| in_unit(time, unit);
    let cells = |(row, job): (&JobRow, &Job)| {
        let listed = Vec::from_iter(experiment.trace.burst_lists.of(job).iter().copied().map(spell));
        let bursts = if listed.is_empty() { spell(row.run) } else { listed.join("/") };
        let results = [row.finish, row.turnaround, row.wait, row.response].map(spell);
        [row.name.clone(), spell(row.arrival), bursts].into_iter().chain(results).collect()
    };
    let Means { mean_turnaround_s, mean_wait_s, mean_response_s, .. } = replay.summary.means;
    let means = [mean_turnaround_s, mean_wait_s, mean_response_s].map(|mean| spell(from_seconds(mean)));
    let means = ["mean", "", "", ""].map(String::from).into_iter().chain(means).collect();
    rows.iter().zip(experiment.scored.jobs.iter()).map(cells).chain([means]).collect()
}

pub fn explanation(story: &Explanation, trace: &Trace) -> String {
    let time = |time_s| time_in(trace, time_s);
    let [arrival, run, turnaround, wait] = [story.arrival_s, story.run_s, story.turnaround_s, story.wait_s].map(time);
    let forecast = story.forecast.as_ref().map_or("The policy uses no forecast distribution.".to_owned(), |forecast| {
        let [low, median, high] = [forecast.p10_s, forecast.median_s, forecast.p90_s].map(time);
        format!("Its forecast on arrival: {median} (10–90%: {low} to {high}).")
    });
    let listed = |header: &[&str], first_figure, rows: Vec<Vec<String>>| {
        let more = rows
            .len()
            .checked_sub(MOST_LISTED + 1)
            .map_or(String::new(), |more| format!("\nand {} more, which --json lists", more + 1));
        table(header, first_figure, rows.into_iter().take(MOST_LISTED)) + &more
    };
    let stay = |stay: &Stay| {
        vec![
            stay.queue.unwrap_or(0).to_string(),
            stay.why.to_owned(),
            time(stay.from_s),
            time(stay.used_s),
            stay.turns.to_string(),
        ]
    };
    let blocker = |other: &Blocker| vec![other.job.clone(), other.program.clone(), time(other.wait_s)];
    let waited = match story.waited_for.len() {
        0 => "It waited for no other job.".to_owned(),
        others => format!(
            "It waited for {}:\n{}",
            count(others, "job"),
            listed(&["job", "program", "for"], 2, story.waited_for.iter().map(blocker).collect())
        ),
    };
    format!(
        "Job {} under {}: it arrived at {arrival}, needed {run}, waited {wait}, and so took {turnaround}.\n{forecast}\n\n{}\n\n{waited}",
        printable(&story.job),
        printable(&story.policy),
        listed(&["queue", "why", "first ran at", "CPU used", "turns"], 2, story.queues.iter().map(stay).collect()),
    )
}
