mod mlfq;
mod optparse;
mod siblings;

use turnaround_core::error::Result;

/// The MLFQ simulator of the OSTEP textbook, and its two others: their flags, seeds and answers
#[derive(clap::Args)]
#[command(infer_long_args = true, args_override_self = true, allow_negative_numbers = true)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(after_help = "Example:\n  turnaround ostep -l 0,150,0:100,50,5 -q 10 -B 50 -c")]
pub struct Args {
    #[command(subcommand)]
    sibling: Option<siblings::Command>,
    #[command(flatten)]
    mlfq: mlfq::Args,
}

pub fn run(args: &Args) -> Result<()> {
    args.sibling.as_ref().map_or_else(|| mlfq::run(&args.mlfq), siblings::run)
}
