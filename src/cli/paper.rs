use std::path::PathBuf;

use turnaround_core::error::Result;

use super::flags::{MachineFlags, PredictorFlag};
use crate::papers::maste;
use crate::protocol::built_in;
use crate::protocol::experiment::Setup;
use crate::trace::ReadOptions;
use crate::{report, trace};

/// Run the experiment of Maste, Ragha and Marathe's neural MLFQ paper
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround paper pro-log.csv")]
pub struct Args {
    /// Runs of at least 20 programs; - is standard input [default: the built-in Pro-log]
    pro_log: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    predictor: PredictorFlag,
    #[command(flatten)]
    machine: MachineFlags,
}

pub fn run(args: &Args) -> Result<()> {
    let trace =
        args.pro_log.as_ref().map_or_else(built_in::pro_log, |path| trace::read(path, &ReadOptions::default()))?;
    report::warn_of_reading(&trace);
    let setup = Setup { predictor: args.predictor.choice, ..args.machine.setup(0.0) };
    let findings = maste::run(&trace, setup, &report::training_progress())?;
    match args.json {
        true => report::print_json(&report::paper::json(&findings)),
        false => report::print(report::paper::text(&findings, &report::printable(&trace.source))),
    }
}
