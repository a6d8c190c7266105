use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use turnaround_core::error::{Error, Result, fail};
use turnaround_core::time::{self, Nanos};

use crate::cli::flags::PredictorFlag;
use crate::protocol::batch::tuning::{USUAL_STRENGTH, strength};
use crate::report;
use crate::report::adviser;
use crate::saved::adviser::StateFolder;
use crate::slurm::adviser::round::{LiveAdviser, Settings};
use crate::slurm::adviser::training::Candidates;

/// After rounds that fail, the pause doubles up to this many intervals.
const LONGEST_PAUSE: u32 = 16;

/// Shorten waits by giving each waiting job a site factor and a soft time limit
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround slurm advise --once\n  turnaround slurm advise --apply")]
pub struct Args {
    /// Update the jobs; without it, only say what would be done
    #[arg(long)]
    apply: bool,
    /// Do one round, as for cron
    #[arg(long)]
    once: bool,
    /// Take all advice away from the waiting jobs, and stop
    #[arg(long)]
    undo: bool,
    /// The advice's greatest share of what sets two jobs' priorities apart
    #[arg(long, value_name = "SHARE", default_value_t = USUAL_STRENGTH, value_parser = strength)]
    strength: f64,
    /// slurm-sorted or slurm-advised, with any options [default: the one that wins in the emulator]
    #[arg(long, value_name = "POLICY")]
    policy: Option<String>,
    #[command(flatten)]
    predictor: PredictorFlag,
    /// Train once, on this log [default: now and then, on the last 90 days of sacct]
    #[arg(long, value_name = "LOG")]
    history: Option<PathBuf>,
    /// The folder of its state [default: $STATE_DIRECTORY, or ~/.local/state/turnaround]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// The pause between rounds
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = time::parse_positive)]
    interval: Nanos,
    /// The most jobs that one round updates
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..))]
    max_updates: u32,
    /// Print a line of JSON for each round
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    Candidates::new(args.policy.as_deref(), args.strength, true)?;
    let usual = || Some(std::env::home_dir()?.join(".local/state/turnaround"));
    let folder = args.state.clone().or(std::env::var_os("STATE_DIRECTORY").map(PathBuf::from)).or_else(usual);
    let folder = StateFolder::open(&folder.ok_or_else(|| Error::Usage("give a folder with --state".to_owned()))?)?;
    let settings = Settings {
        applies: args.apply,
        predictor: args.predictor.choice,
        policy: args.policy.clone(),
        strength: args.strength,
        history: args.history.clone(),
        max_updates: args.max_updates as usize,
    };
    let (mut live, interval) = (LiveAdviser::new(folder, settings)?, Duration::from_nanos(args.interval));
    if args.undo {
        let (changes, left) = live.undo(|| std::thread::sleep(interval.min(Duration::from_secs(1))))?;
        report::print(adviser::undone(&changes, args.json))?;
        if left > 0 {
            fail!("Slurm has kept the advice of {left} of the jobs; only its operators may change it");
        }
        return Ok(());
    }
    let (mut warned, mut pauses, mut is_first) = (HashSet::new(), 1, true);
    loop {
        match live.round() {
            Ok(round) => {
                round.warnings.iter().filter(|warning| !warned.contains(*warning)).for_each(report::warn);
                warned = round.warnings.iter().cloned().collect();
                if args.json {
                    report::print(adviser::json(&round, args.apply))?;
                } else if is_first || round.trained.is_some() || !round.changes.is_empty() {
                    report::print(adviser::text(&round, args.apply))?;
                }
                (pauses, is_first) = (1, false);
            }
            Err(cause) if args.once || matches!(cause, Error::Usage(_)) => return Err(cause),
            Err(cause) => {
                report::warn(format_args!("this round is skipped, because {cause}"));
                pauses = (2 * pauses).min(LONGEST_PAUSE);
            }
        }
        if args.once {
            return live.save();
        }
        std::thread::sleep(interval * pauses);
    }
}
