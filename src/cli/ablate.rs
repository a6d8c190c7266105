use std::path::PathBuf;

use turnaround_core::error::Result;

use super::flags;
use super::flags::ReplayFlags;
use crate::analysis::ablation::ablate;
use crate::protocol::experiment::{Experiment, NEEDS_HOLDOUT};
use crate::protocol::split::DEFAULT_HOLDOUT;
use crate::protocol::{built_in, warnings};
use crate::report;
use crate::trace::ReadOptions;

/// Measure what each part of neural-mlfq contributes, by taking it away
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround ablate pro-log.csv --load 0.8")]
pub struct Args {
    /// The jobs; - is standard input [default: the built-in Pro-log, at load 0.8]
    trace: Option<PathBuf>,
    /// The share of the jobs that is scored
    #[arg(long, value_name = "SHARE", default_value_t = DEFAULT_HOLDOUT, value_parser = flags::holdout)]
    holdout: f64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    replay: ReplayFlags,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(args: &Args) -> Result<()> {
    let mut setup = args.replay.setup(args.holdout);
    let trace = match &args.trace {
        Some(path) => flags::read_trace(path, &args.reading)?,
        None => built_in::pro_log_for(&mut setup)?,
    };
    let experiment = Experiment::new(&trace, setup, None)?;
    experiment.training(NEEDS_HOLDOUT)?;
    warnings::of_experiment(&experiment, false).iter().for_each(report::warn);
    let ablation = ablate(&trace, setup, &report::training_progress())?;
    match args.json {
        true => report::print_json(&report::ablation::json(&ablation, &experiment)),
        false => report::print(report::ablation::text(&ablation, &experiment)),
    }
}
