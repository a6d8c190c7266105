use std::path::{Path, PathBuf};

use serde_json::json;
use turnaround_core::error::Result;
use turnaround_core::time::{SECOND, readable, seconds};

use super::flags;
use super::flags::ReplayFlags;
use crate::files::write_atomically;
use crate::protocol::experiment::Experiment;
use crate::protocol::split::DEFAULT_HOLDOUT;
use crate::protocol::warnings;
use crate::report;
use crate::report::{JSON_FORMAT, count};
use crate::saved::mlfq_table;
use crate::trace::ReadOptions;

/// Search for the best fixed MLFQ table on a trace's training jobs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround tune jobs.csv --load 0.8 -o table.toml\n  \
                        turnaround compare jobs.csv --load 0.8 --policy mlfq:table=table.toml")]
pub struct Args {
    /// The jobs, in any format; - is standard input
    trace: PathBuf,
    /// Save the table, for --policy mlfq:table=FILE
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The share of the jobs that is left out, as `compare` leaves it; 0 tunes on all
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
    let output = args.output.as_deref().filter(|&path| path != Path::new("-"));
    output.map(|path| flags::check_output(path, [&args.trace])).transpose()?;
    let trace = flags::read_trace(&args.trace, &args.reading)?;
    let experiment = Experiment::new(&trace, args.replay.setup(args.holdout), None)?;
    warnings::of_experiment(&experiment, false).iter().for_each(report::warn);
    let jobs = experiment.split.for_fitting().0;
    let tuned = experiment.tune_on(jobs)?;
    let (table, mean_turnaround_s) = (&tuned.table, tuned.mean_turnaround / SECOND as f64);
    let text = format!(
        "# The best of {} tables on {}, with a mean turnaround of {}.\n{}",
        tuned.tables_tried,
        count(jobs.len(), "training job"),
        readable(mean_turnaround_s),
        mlfq_table::to_toml(table)
    );
    output.map(|path| write_atomically(path, |out| writeln!(out, "{text}"))).transpose()?;
    if !args.json {
        return report::print(text);
    }
    report::print_json(&json!({
        "format": JSON_FORMAT,
        "trained_on": jobs.len(),
        "skipped": trace.skipped,
        "tables_tried": tuned.tables_tried,
        "mean_turnaround_s": mean_turnaround_s,
        "quanta_s": report::quanta_in_seconds(&table.quanta()),
        "allotments": Vec::from_iter(table.levels.iter().map(|level| level.allotment)),
        "boost_s": table.boost.map(seconds),
        "io_stay": table.io_stay,
        "io_bump": table.io_bump,
    }))
}
