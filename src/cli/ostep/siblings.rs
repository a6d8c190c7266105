use turnaround_core::error::{Result, fail};

use super::optparse::{given, integer};
use crate::papers::textbook::draws;
use crate::papers::textbook_siblings::{
    Entrant, MOST_TURNS, Order, TICK, lottery, lottery_number, random_entrants, schedule,
};
use crate::report;
use crate::report::ostep_siblings as output;
use crate::trace::text::number;

const MOST_JOBS: usize = 1000;

#[derive(clap::Subcommand)]
pub enum Command {
    /// The book's scheduler.py: FIFO, SJF and round robin
    #[command(infer_long_args = true, args_override_self = true)]
    #[command(after_help = "Example:\n  turnaround ostep scheduler -p RR -l 5,10,15 -q 2 -c")]
    Scheduler {
        /// The policy
        #[arg(short, long, value_enum, ignore_case = true, default_value = "FIFO")]
        policy: Order,
        /// Run times, joined by commas; replaces the random ones
        #[arg(short = 'l', long, value_name = "JOBS")]
        jlist: Option<String>,
        #[command(flatten)]
        common: Common,
    },
    /// The book's lottery.py
    #[command(infer_long_args = true, args_override_self = true)]
    #[command(after_help = "Example:\n  turnaround ostep lottery -l 10:100,20:50 -s 1 -c")]
    Lottery {
        /// Random numbers of tickets stay below this
        #[arg(short = 'T', long, default_value = "100", value_parser = integer::<u32>)]
        maxticket: u32,
        /// Jobs as run:tickets, joined by commas; replaces the random ones
        #[arg(short = 'l', long, value_name = "JOBS")]
        jlist: Option<String>,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
pub struct Common {
    /// Seeds the random numbers
    #[arg(short, long, default_value = "0", allow_hyphen_values = true, value_parser = integer::<i128>)]
    seed: i128,
    /// How many random jobs
    #[arg(short, long, default_value = "3", value_parser = integer::<usize>)]
    jobs: usize,
    /// The limit of random run times
    #[arg(short, long, default_value = "10", value_parser = integer::<u32>)]
    maxlen: u32,
    /// The quantum
    #[arg(short, long, default_value = "1", value_parser = integer::<u32>)]
    quantum: u32,
    /// Solve it
    #[arg(short = 'c', long = "compute")]
    solve: bool,
    /// Solve it, and print one JSON object
    #[arg(long)]
    json: bool,
}

impl Common {
    /// The listed jobs, or else `None`.
    fn listed<T>(
        &self,
        list: &Option<String>,
        form: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<Vec<T>>> {
        let items = given(list).map(|list| Vec::from_iter(list.split(',')));
        if !(1..=MOST_JOBS).contains(&items.as_ref().map_or(self.jobs, Vec::len)) {
            fail!("there are 1 to {MOST_JOBS} jobs");
        }
        if self.quantum == 0 {
            fail!("-q: the quantum is at least 1");
        }
        let job = |item: &str| match parse(item.trim()) {
            Some(job) => Ok(job),
            None => fail!("-l: `{item}` is not {form}; jobs are joined by commas"),
        };
        items.map(|items| items.into_iter().map(job).collect()).transpose()
    }
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Scheduler { policy, jlist, common } => run_scheduler(*policy, jlist, common),
        Command::Lottery { maxticket, jlist, common } => run_lottery(*maxticket, jlist, common),
    }
}

fn run_scheduler(order: Order, list: &Option<String>, args: &Common) -> Result<()> {
    let mut draw = draws(args.seed);
    let run = |item: &str| number::scaled(item.as_bytes(), TICK).ok().filter(|&run| run > 0);
    let random = || (0..args.jobs).map(|_| ((draw() * f64::from(args.maxlen)) as u64 + 1) * TICK).collect();
    let runs = args.listed(list, "a run time above zero", run)?.unwrap_or_else(random);
    let turns =
        (args.solve || args.json).then(|| schedule(&runs, order, u64::from(args.quantum) * TICK)).transpose()?;
    let policy = match order {
        Order::Fifo => "FIFO".to_owned(),
        Order::Sjf => "SJF".to_owned(),
        Order::Rr => format!("round robin with a quantum of {}", args.quantum),
    };
    match turns.as_deref() {
        Some(turns) if args.json => report::print_json(&output::scheduler_json(&runs, turns)),
        turns => report::print(output::scheduler(&policy, &runs, turns)),
    }
}

fn run_lottery(most_tickets: u32, list: &Option<String>, args: &Common) -> Result<()> {
    let (mut draw, quantum) = (draws(args.seed), u64::from(args.quantum));
    let positive = |text: &str| text.trim().parse::<u32>().ok().filter(|&number| number > 0).map(u64::from);
    let entrant = |item: &str| {
        let (run, tickets) = item.split_once(':')?;
        Some(Entrant { run: positive(run)?, tickets: positive(tickets)? })
    };
    let entrants = match args.listed(list, "run:tickets, in whole numbers above zero", entrant)? {
        Some(listed) => listed,
        None if args.maxlen.min(most_tickets) < 2 => {
            fail!("-m and -T are at least 2, since random jobs stay below them")
        }
        None => random_entrants(&mut draw, args.jobs, args.maxlen.into(), most_tickets.into()),
    };
    let is_solved = args.solve || args.json;
    let numbers: u64 = entrants.iter().map(|job| job.run.div_ceil(if is_solved { quantum } else { 1 })).sum();
    if numbers > MOST_TURNS {
        fail!("the limit is {MOST_TURNS} random numbers; give shorter jobs");
    }
    if !is_solved {
        return report::print(output::lottery_exercise(
            &entrants,
            quantum,
            (0..numbers).map(|_| lottery_number(draw())),
        ));
    }
    let rounds = lottery(&entrants, quantum, draw);
    match args.json {
        true => report::print_json(&output::lottery_json(&entrants, &rounds)),
        false => report::print(output::lottery_solution(&entrants, quantum, &rounds)),
    }
}
