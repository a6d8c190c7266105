//! Exercises of `scheduler.py` and `lottery.py`, the textbook's two other simulators. All jobs are ready at time 0.

use turnaround_core::engine;
use turnaround_core::engine::{Event, Job, Machine};
use turnaround_core::error::{Result, fail};
use turnaround_core::oracle::{self, AnyPolicy};
use turnaround_core::policy::{Fcfs, RoundRobin};
use turnaround_core::time::{MILLISECOND, Nanos};

/// Run times may have fractions.
pub const TICK: Nanos = MILLISECOND;
/// Every turn is kept and printed.
pub const MOST_TURNS: u64 = 1_000_000;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
#[value(rename_all = "UPPER")]
pub enum Order {
    Fifo,
    Sjf,
    Rr,
}

pub struct Turn {
    pub job: usize,
    pub from: Nanos,
    pub to: Nanos,
}

pub fn schedule(runs: &[Nanos], order: Order, quantum: Nanos) -> Result<Vec<Turn>> {
    let jobs = Vec::from_iter(runs.iter().zip(0..).map(|(&run, row)| Job::plain(row, 0, run)));
    let policy = match order {
        Order::Fifo => AnyPolicy::new(Fcfs::default()),
        Order::Sjf => AnyPolicy::new(oracle::sjf()),
        Order::Rr if runs.iter().map(|run| u128::from(run.div_ceil(quantum))).sum::<u128>() > MOST_TURNS.into() => {
            fail!("the limit is {MOST_TURNS} turns; give a longer quantum")
        }
        Order::Rr => AnyPolicy::new(RoundRobin::new(quantum)),
    };
    let mut events = Vec::new();
    engine::watch(policy, &jobs, Machine::default(), &mut events)?;
    let turn =
        |(to, event)| if let Event::Stopped { job, from, .. } = event { Some(Turn { job, from, to }) } else { None };
    Ok(events.into_iter().filter_map(turn).collect())
}

#[derive(Clone, Copy)]
pub struct Entrant {
    pub run: u64,
    pub tickets: u64,
}

/// Both limits are at least 2, since a draw of zero is repeated.
pub fn random_entrants(draw: &mut impl FnMut() -> f64, count: usize, longest: u64, most_tickets: u64) -> Vec<Entrant> {
    let mut below =
        |most: u64| std::iter::repeat_with(|| (draw() * most as f64) as u64).find(|&drawn| drawn > 0).unwrap_or(1);
    (0..count).map(|_| Entrant { run: below(longest), tickets: below(most_tickets) }).collect()
}

pub fn lottery_number(draw: f64) -> u64 {
    (draw * 1_000_001.0) as u64
}

pub struct Round {
    pub number: u64,
    /// Of the unfinished jobs.
    pub tickets: u64,
    pub winner: usize,
    /// The winner's, after the round.
    pub left: u64,
    pub end: u64,
}

/// The book's clock moves a whole quantum even if the winner needs less, so the emulator cannot stand in here.
pub fn lottery(entrants: &[Entrant], quantum: u64, mut draw: impl FnMut() -> f64) -> Vec<Round> {
    let (mut unfinished, mut rounds) = (Vec::from_iter(entrants.iter().copied().enumerate()), Vec::new());
    while let tickets @ 1.. = unfinished.iter().map(|(_, job)| job.tickets).sum() {
        let (number, mut counted) = (lottery_number(draw()), 0);
        let wins = |(_, job): &(usize, Entrant)| {
            counted += job.tickets;
            counted > number % tickets
        };
        let place = unfinished.iter().position(wins).expect("every ticket has a holder");
        let (winner, job) = &mut unfinished[place];
        job.run = job.run.saturating_sub(quantum);
        rounds.push(Round {
            number,
            tickets,
            winner: *winner,
            left: job.run,
            end: (rounds.len() as u64 + 1) * quantum,
        });
        if job.run == 0 {
            unfinished.remove(place);
        }
    }
    rounds
}
