use std::path::{Path, PathBuf};

use turnaround_core::error::{Result, fail};

use super::flags;
use crate::files::write_atomically;
use crate::protocol::batch::cluster::{Cluster, Resource};
use crate::protocol::split::{DEFAULT_HOLDOUT, Split};
use crate::report::{count, warn, warn_of_reading};
use crate::trace::{ReadOptions, Trace};
use crate::{report, trace};

/// Write any trace as Turnaround's own CSV
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround convert cluster.swf.gz --split -o jobs.csv")]
pub struct Args {
    /// The jobs, in any format; - is standard input
    trace: PathBuf,
    /// The CSV to write; - is standard output
    #[arg(short, long, value_name = "OUT.csv", default_value = "-")]
    output: PathBuf,
    /// Write the two parts of `compare` or `batch`, as OUT-training.csv and OUT-scored.csv
    #[arg(long)]
    split: bool,
    /// The share of the jobs that is scored
    #[arg(long, value_name = "SHARE", default_value_t = DEFAULT_HOLDOUT, value_parser = flags::holdout, requires = "split")]
    holdout: f64,
    /// Split as `batch` does, which first drops the jobs that cannot run; --capacity and --resource imply it
    #[arg(long, requires = "split")]
    batch: bool,
    /// As for `batch`
    #[arg(long, value_name = "N", value_parser = flags::capacity, requires = "split")]
    capacity: Option<(u64, bool)>,
    /// As for `batch`
    #[arg(long, value_enum, ignore_case = true, requires = "split")]
    resource: Option<Resource>,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(args: &Args) -> Result<()> {
    let trace = flags::read_trace(&args.trace, &args.reading)?;
    let trace =
        if args.batch || args.capacity.is_some() || args.resource.is_some() { as_batch(args, &trace)? } else { trace };
    warn_of_reading(&trace);
    if !trace.ignored_columns.is_empty() {
        warn(format_args!("{}: left out the columns {}", trace.source, trace.ignored_columns.join(", ")));
    }
    if args.split {
        return write_parts(args, &trace);
    }
    flags::check_output(&args.output, [&args.trace])?;
    write_atomically(&args.output, |out| trace::write_csv(out, &trace, &trace.jobs))
}

/// The jobs that `batch` would replay, on a machine whose size is kept if it was stated.
fn as_batch(args: &Args, trace: &Trace) -> Result<Trace> {
    let resource = flags::resource(args.resource, args.capacity.as_slice())?;
    let cluster = Cluster::of_trace(trace, resource, args.capacity.map(|(amount, _)| amount))?;
    let is_stated = cluster.resource == Resource::Processors && !cluster.is_guessed;
    let processors = cluster.capacity.amount.try_into().ok().filter(|_| is_stated).or(trace.processors);
    Ok(Trace { processors, ..cluster.trace })
}

fn write_parts(args: &Args, trace: &Trace) -> Result<()> {
    let split = Split::new(trace, args.holdout);
    if let Some(why) = &split.why_whole {
        fail!("{}: there is no split, because {why}", trace.source);
    }
    let path_of = |part: &str| match args.output.file_stem() {
        _ if args.output.is_dir() => args.output.join(format!("{part}.csv")),
        Some(stem) if args.output != Path::new("-") => {
            args.output.with_file_name(format!("{}-{part}.csv", stem.display()))
        }
        _ => PathBuf::from(format!("{part}.csv")),
    };
    let parts = [(path_of("training"), &split.training), (path_of("scored"), &split.scored)];
    parts.iter().try_for_each(|(path, _)| flags::check_output(path, [&args.trace]))?;
    parts.iter().try_for_each(|(path, jobs)| {
        write_atomically(path, |out| trace::write_csv(out, trace, jobs))?;
        report::print(format_args!("{}: {}", report::printable(&path.to_string_lossy()), count(jobs.len(), "job")))
    })
}
