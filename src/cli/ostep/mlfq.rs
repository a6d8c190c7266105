use std::path::Path;

use turnaround_core::engine;
use turnaround_core::engine::{Keep, Machine};
use turnaround_core::error::{Context, Result, fail};
use turnaround_core::oracle::AnyPolicy;
use turnaround_core::policy::{Mlfq, Table};

use super::optparse::{given, integer};
use crate::cli::flags::large_count;
use crate::files::write_atomically;
use crate::papers::textbook::{Entry, Exercise, random_jobs};
use crate::report;
use crate::report::ostep;

const MOST_JOBS: i64 = 1_000_000;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Seeds the random jobs
    #[arg(short, long, default_value = "0", allow_hyphen_values = true, value_parser = integer::<i128>)]
    seed: i128,
    /// How many levels
    #[arg(short = 'n', long = "numQueues", value_name = "N", default_value = "3", value_parser = integer::<i64>)]
    levels: i64,
    /// The quantum of every level, in ticks
    #[arg(short, long, default_value = "10", value_parser = integer::<i64>)]
    quantum: i64,
    /// The quanta that a job may use at each level
    #[arg(short, long, default_value = "1", value_parser = integer::<i64>)]
    allotment: i64,
    /// Quanta, top level first, as in 10,20,40; replaces -q and -n
    #[arg(short = 'Q', long = "quantumList", value_name = "LIST", allow_hyphen_values = true)]
    quanta: Option<String>,
    /// Allotments, top level first; replaces -a
    #[arg(short = 'A', long = "allotmentList", value_name = "LIST", allow_hyphen_values = true)]
    allotments: Option<String>,
    /// How many random jobs
    #[arg(short = 'j', long = "numJobs", value_name = "N", default_value = "3", value_parser = integer::<i64>)]
    jobs: i64,
    /// Random run times stay below this
    #[arg(short = 'm', long, default_value = "100", value_parser = integer::<i64>)]
    maxlen: i64,
    /// Random times between I/Os stay below this; 0 for no I/O
    #[arg(short = 'M', long, default_value = "10", value_parser = integer::<i64>)]
    maxio: i64,
    /// The period at which every job returns to the top; 0 for never
    #[arg(short = 'B', long, default_value = "0", value_parser = integer::<i64>)]
    boost: i64,
    /// The length of every I/O
    #[arg(short, long, default_value = "5", value_parser = integer::<i64>)]
    iotime: i64,
    /// Starting an I/O renews a job's quantum and allotment
    #[arg(short = 'S', long)]
    stay: bool,
    /// A job returns from I/O to the head of its queue
    #[arg(short = 'I', long)]
    iobump: bool,
    /// Jobs as start,run,ioFreq, joined by colons; replaces the random ones
    // `--j` is a unique prefix in the original, which has no --json.
    #[arg(short = 'l', long, alias = "j", value_name = "JOBS", allow_hyphen_values = true)]
    jlist: Option<String>,
    /// Solve it: print the trace and the statistics
    #[arg(short = 'c')]
    solve: bool,
    /// Solve it, and print one JSON object
    #[arg(long)]
    json: bool,
    /// Refuse a run that needs more events than this
    #[arg(long, value_name = "N", default_value_t = engine::EVENT_BUDGET, value_parser = large_count)]
    max_events: u64,
    #[arg(hide = true)]
    ignored_words: Vec<String>,
}

fn list(flag: &str, text: &str) -> Result<Vec<i64>> {
    text.split(',').map(|item| item.trim().parse().at(format_args!("{flag}: `{item}` is not an integer"))).collect()
}

fn levels(args: &Args) -> Result<Vec<(i64, i64)>> {
    let quanta = given(&args.quanta).map(|text| list("-Q", text)).transpose()?;
    let count = quanta.as_ref().map_or(args.levels, |quanta| quanta.len() as i64);
    let count @ 1..=Table::MOST_LEVELS = count.max(0) as usize else {
        fail!("an MLFQ has 1 to {} levels, not {count}", Table::MOST_LEVELS);
    };
    let allotments = given(&args.allotments).map(|text| list("-A", text)).transpose()?;
    match &allotments {
        Some(given) if given.len() != count => fail!("-A has {} allotments for {count} levels", given.len()),
        Some(given) if given[..count - 1].iter().any(|&allotment| allotment <= 0) => {
            fail!("-A: only the last allotment may be below 1")
        }
        _ => {}
    }
    let allotments = allotments.unwrap_or(vec![args.allotment; count]);
    Ok(quanta.unwrap_or(vec![args.quantum; count]).into_iter().zip(allotments).collect())
}

fn jobs(args: &Args) -> Result<Vec<Entry>> {
    let entry = |text: &str| match list("-l", text).as_deref() {
        Ok(&[start, run, io_every]) => Ok(Entry { start, run, io_every }),
        _ => fail!("-l: `{text}` is not three integers start,run,ioFreq; jobs are joined by a colon"),
    };
    match given(&args.jlist) {
        Some(text) => text.split(':').map(entry).collect(),
        None if args.jobs > MOST_JOBS => fail!("-j: the limit is {MOST_JOBS} jobs"),
        None => Ok(random_jobs(args.seed, args.jobs.max(0) as usize, args.maxlen, args.maxio)),
    }
}

pub fn run(args: &Args) -> Result<()> {
    let (levels, jobs) = (levels(args)?, jobs(args)?);
    let exercise =
        Exercise { levels, jobs, boost: args.boost, io_time: args.iotime, stay: args.stay, bump: args.iobump };
    let stdout = Path::new("-");
    if !args.solve && !args.json {
        return write_atomically(stdout, |out| {
            ostep::write_listing(out, &exercise)?;
            writeln!(out, "{}", ostep::TASK)
        });
    }
    let (jobs, machine) = (exercise.trace()?, Machine { event_budget: args.max_events, ..Machine::default() });
    // Solving it first means that a refusal comes before any output.
    let outcome = engine::replay(Mlfq::new(exercise.table()), &jobs, machine, Keep::Responses)?;
    if args.json {
        return report::print_json(&ostep::json(&exercise, &jobs, &outcome));
    }
    if jobs[0].arrival.saturating_add(outcome.makespan) > args.max_events {
        fail!("the trace would have over {} lines; --json gives the answers without it", args.max_events);
    }
    write_atomically(stdout, |out| {
        ostep::write_listing(out, &exercise)?;
        let mut ticks = ostep::Ticks::new(out, &exercise, &jobs);
        engine::watch(AnyPolicy::new(Mlfq::new(exercise.table())), &jobs, machine, &mut ticks)
            .map_err(std::io::Error::other)?;
        ticks.written?;
        ostep::write_statistics(out, &exercise, &jobs, &outcome)
    })
}
