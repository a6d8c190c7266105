//! `turnaround profile`

use std::fs;
use std::path::{Path, PathBuf};

use clap::value_parser;
use turnaround_core::error::{Result, fail, misuse};
use turnaround_core::time::{self, Nanos};

use crate::profile::{self, Overrides, Settings, Sizes};
use crate::report;

/// Compile and run C programs at many input sizes, and write a Pro-log
///
/// Sources are compiled with $CC (default cc) and $CFLAGS (default -O2), and linked with libm.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround profile sort.c search.c --sizes 1e3..1e6 --runs 40 -o pro-log.csv")]
pub struct Args {
    /// C sources, ready binaries or names on PATH, each a program that takes the size as its one argument; or a manifest (.toml)
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A range to draw input sizes from (1e3..1e6), or exactly these (1000,2000)
    #[arg(long)]
    sizes: Option<Sizes>,
    /// How many sizes to draw from the range for each program [default: 40]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// How often to run each size [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    repeat: Option<u32>,
    /// More flags for the compiler; with {size} in them, as in '-DN={size}', each size gets its own build
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    cflags: Vec<String>,
    /// The Pro-log to write
    #[arg(short, long, value_name = "FILE", default_value = "pro-log.csv")]
    output: PathBuf,
    /// Add to the Pro-log instead of replacing it
    #[arg(long)]
    append: bool,
    /// The wall time after which a run is killed
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = time::parse)]
    timeout: Nanos,
    /// Seeds the sizes and the order of the runs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let output = args.output.as_path();
    let to_stdout = output == Path::new("-");
    if args.timeout == 0 {
        misuse!("--timeout must be above zero");
    }
    if to_stdout && args.json {
        misuse!("--json and `-o -` both need standard output; write the Pro-log to a file");
    }
    if fs::canonicalize(output)
        .is_ok_and(|output| args.files.iter().flat_map(fs::canonicalize).any(|file| file == output))
    {
        misuse!("-o would overwrite {}, which is to be profiled", output.display());
    }
    let Some(cflags) = shlex::split(&args.cflags.join(" ")) else { misuse!("a quote in --cflags is not closed") };
    let programs =
        profile::load(&args.files, &Overrides { cflags, sizes: args.sizes, runs: args.runs, repeat: args.repeat })?;
    let settings = Settings { output, append: args.append, seed: args.seed, time_limit: args.timeout };
    let outcome = profile::run(&programs, &settings, report::warn)?;

    let recorded: usize = outcome.programs.iter().map(|program| program.times.len()).sum();
    if recorded == 0 {
        let cause = if outcome.interrupted { "interrupted before a run was measured" } else { "no run succeeded" };
        fail!("{cause}, so nothing is written to {}", output.display());
    }
    let name = output.to_string_lossy();
    let next = format!("turnaround compare {}", shlex::try_quote(&name).unwrap_or_default());
    if args.json {
        report::print_json(&report::profile::json(&outcome, recorded, &name, &next))?;
    } else if !to_stdout {
        let verb = if args.append { "Added" } else { "Wrote" };
        let (table, planned) = (report::profile::text(&outcome), outcome.planned);
        let [name, next] = [&*name, &next].map(report::printable);
        report::print(format_args!("{table}\n\n{verb} {recorded} of {planned} runs to {name}. Next:\n  {next}"))?;
    }
    if outcome.interrupted {
        fail!("interrupted; the runs measured so far are kept, and --append adds to them");
    }
    Ok(())
}
