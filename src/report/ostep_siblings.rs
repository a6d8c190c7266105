//! The output of `ostep scheduler` and `ostep lottery`.

use serde_json::{Value, json};
use turnaround_core::time::{NEVER, Nanos, decimal};

use super::format::{JSON_FORMAT, table, trimmed};
use crate::papers::textbook_siblings::{Entrant, Round, TICK, Turn};

const CHECK: &str = "Add -c to check your answer.";
const FIGURES: [&str; 4] = ["run", "response", "turnaround", "wait"];

fn numbered<const CELLS: usize>(rows: impl Iterator<Item = [String; CELLS]>) -> impl Iterator<Item = Vec<String>> {
    rows.enumerate().map(|(job, cells)| [job.to_string()].into_iter().chain(cells).collect())
}

/// Each job's [`FIGURES`], in ticks.
fn figures(runs: &[Nanos], turns: &[Turn]) -> Vec<[f64; 4]> {
    let mut spans = vec![(NEVER, 0); runs.len()];
    turns.iter().for_each(|turn| spans[turn.job] = (spans[turn.job].0.min(turn.from), turn.to));
    let ticks = |(&run, (start, end))| [run, start, end, end - run].map(|time: Nanos| time as f64 / TICK as f64);
    runs.iter().zip(spans).map(ticks).collect()
}

/// Without `turns` it sets the exercise.
pub fn scheduler(policy: &str, runs: &[Nanos], turns: Option<&[Turn]>) -> String {
    let listing = table(&["job", "run time"], 0, numbered(runs.iter().map(|&run| [decimal(run, TICK)])));
    let listing = format!("These jobs are all ready at time 0, and the policy is {policy}.\n\n{listing}");
    let Some(turns) = turns else {
        return format!("{listing}\n\nWork out each job's response time, turnaround time and wait.\n{CHECK}");
    };
    let turn = |turn: &Turn| vec![decimal(turn.from, TICK), decimal(turn.to, TICK), turn.job.to_string()];
    let figures = figures(runs, turns);
    let mean = |column: usize| format!("{:.2}", figures.iter().map(|job| job[column]).sum::<f64>() / runs.len() as f64);
    let means = ["mean".to_owned()].into_iter().chain((0..FIGURES.len()).map(mean)).collect();
    let rows = numbered(figures.iter().map(|job| job.map(trimmed))).chain([means]);
    let (trace, results) =
        (table(&["from", "to", "job"], 0, turns.iter().map(turn)), table(&[&["job"], &FIGURES[..]].concat(), 0, rows));
    format!("{listing}\n\nThe schedule:\n{trace}\n\n{results}")
}

pub fn scheduler_json(runs: &[Nanos], turns: &[Turn]) -> Value {
    let job = |figures: [f64; 4]| Value::from_iter(FIGURES.into_iter().zip(figures));
    json!({"format": JSON_FORMAT, "jobs": Value::from_iter(figures(runs, turns).into_iter().map(job))})
}

fn finishes(jobs: usize, rounds: &[Round]) -> Vec<u64> {
    let mut finishes = vec![0; jobs];
    rounds.iter().for_each(|round| finishes[round.winner] = round.end);
    finishes
}

fn lottery_listing(entrants: &[Entrant], quantum: u64) -> String {
    let rows = numbered(entrants.iter().map(|job| [job.run, job.tickets].map(|number| number.to_string())));
    let listing = table(&["job", "run time", "tickets"], 0, rows);
    format!("These jobs are all ready at time 0, and each draw is for a quantum of {quantum}.\n\n{listing}")
}

pub fn lottery_exercise(entrants: &[Entrant], quantum: u64, numbers: impl Iterator<Item = u64>) -> String {
    format!(
        "{}\n\nTake each random number modulo the tickets of the unfinished jobs, and count through those jobs in order.\n\
         Work out when each job finishes. You may not need all the numbers.\n\n{}\n{CHECK}",
        lottery_listing(entrants, quantum),
        String::from_iter(numbers.map(|number| format!("Random {number}\n"))),
    )
}

pub fn lottery_solution(entrants: &[Entrant], quantum: u64, rounds: &[Round]) -> String {
    let round = |&Round { number, tickets, winner, left, end }: &Round| {
        Vec::from([end - quantum, number, tickets, number % tickets, winner as u64, left].map(|cell| cell.to_string()))
    };
    let draws = table(&["time", "random", "tickets", "winning ticket", "job", "left"], 0, rounds.iter().map(round));
    let finishes = numbered(finishes(entrants.len(), rounds).into_iter().map(|finish| [finish.to_string()]));
    format!(
        "{}\n\nThe draws:\n{draws}\n\n{}",
        lottery_listing(entrants, quantum),
        table(&["job", "finish"], 0, finishes)
    )
}

pub fn lottery_json(entrants: &[Entrant], rounds: &[Round]) -> Value {
    let job = |(job, finish): (&Entrant, u64)| json!({"run": job.run, "tickets": job.tickets, "finish": finish});
    json!({"format": JSON_FORMAT, "jobs": Value::from_iter(entrants.iter().zip(finishes(entrants.len(), rounds)).map(job))})
}
