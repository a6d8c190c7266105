//! A small schedule in the terminal: the textbook's chart and table, and one job's story.

use turnaround_core::error::Result;
use turnaround_core::time::{MICROSECOND, MILLISECOND, MINUTE, Nanos, SECOND};

use super::format::{count, printable, table, time_in, trimmed};
use super::terminal::{EMPTY_WINDOW, warn};
use crate::analysis::explain::{Blocker, Explanation, Stay};
use crate::analysis::slices;
use crate::analysis::slices::{Slice, Window};
use crate::protocol::cpu::scoring::CpuReplay;
use crate::protocol::experiment::Experiment;
use crate::trace::Trace;

pub const MOST_JOBS: usize = 40;
const MOST_SLICES: usize = 150;
const WIDTH: usize = 100;
const MOST_LISTED: usize = 30;

/// The unit that the jobs seem to have been typed in.
fn unit(experiment: &Experiment) -> (&'static str, Nanos) {
    let in_whole_seconds =
        experiment.scored.jobs.iter().all(|job| job.run.is_multiple_of(SECOND) && job.arrival.is_multiple_of(SECOND));
    match experiment.mean_run as Nanos {
        _ if experiment.trace.is_exercise() => ("the table's units", MILLISECOND),
        mean if in_whole_seconds || mean >= MINUTE => ("s", SECOND),
        mean if mean < MILLISECOND / 10 => ("us", MICROSECOND),
        _ => ("ms", MILLISECOND),
    }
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
    let ((name, unit), origin) = (unit(experiment), slices::origin(experiment));
    let spell = |time: Nanos| trimmed(time as f64 / unit as f64);
    let (slices, is_cut) = slices::first_slices(&replay.detail, experiment, window, MOST_SLICES)?;
    if slices.is_empty() {
        warn(EMPTY_WINDOW);
    }
    let legend = if slices.iter().any(|slice| slice.queue.is_some()) { "; q0 is the top queue" } else { "" };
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
    // Sets follow one another, as in the chart.
    let mut turnarounds = replay.outcome.turnarounds.iter();
    let set_starts = experiment.scored.sets().scan(0, |clock: &mut Nanos, set| {
        let start = *clock;
        *clock = clock.saturating_add(turnarounds.by_ref().take(set.len()).copied().max()?);
        Some(std::iter::repeat_n(start, set.len()))
    });
    let mut offsets = set_starts.flatten();
    let rows = experiment.scored.jobs.iter().zip(&replay.outcome.turnarounds).zip(&replay.outcome.responses).map(
        |((job, &turnaround), &response)| {
            let (arrival, wait) = (job.arrival - origin + offsets.next().unwrap_or(0), turnaround - job.service());
            [experiment.trace.name_of(job).into_owned()]
                .into_iter()
                .chain([arrival, job.run, arrival + turnaround, turnaround, wait, response].map(spell))
                .collect()
        },
    );
    Ok(format!(
        "{}\n\n{}",
        lines.join("\n"),
        table(&["job", "arrival", "burst", "finish", "turnaround", "wait", "response"], 1, rows)
    ))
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
