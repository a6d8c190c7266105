use std::path::PathBuf;

use turnaround_core::error::Result;

use crate::report;
use crate::report::{count, printable};
use crate::slurm::export::{Exported, export};

/// Collect the cluster's jobs, configuration, accounts and outages in a folder for `batch`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround slurm export -o my-cluster --anonymise\n  turnaround batch my-cluster")]
pub struct Args {
    /// The folder
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The first day, as in 2026-01-01 or now-30days
    #[arg(long, value_name = "TIME", default_value = "now-90days")]
    since: String,
    /// Replace all names with numbers, except those of nodes, features and licences
    #[arg(long, alias = "anonymize")]
    anonymise: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let Exported { jobs, warnings } = export(&args.output, &args.since, args.anonymise)?;
    warnings.iter().for_each(report::warn);
    let folder = printable(&shlex::try_quote(&args.output.to_string_lossy()).unwrap_or_default());
    report::print(format_args!(
        "Wrote {} to {folder}. Replay them with:\n  turnaround batch {folder}",
        count(jobs, "job")
    ))
}
