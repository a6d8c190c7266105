//! `turnaround profile`

use std::fs;
use std::path::{Path, PathBuf};

use clap::value_parser;
use serde_json::{Value, json};
use turnaround_core::error::{Result, fail, misuse};
use turnaround_core::time::{self, Nanos};

use crate::profile::{self, Findings, Outcome, Overrides, Settings, Sizes};
use crate::report;

/// Compile and run C programs at many input sizes, and write a Pro-log
///
/// Sources are compiled with $CC (default cc) and $CFLAGS (default -O2), and linked with libm.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround profile sort.c search.c --sizes 1e3..1e6 --runs 40 -o pro-log.csv")]
pub struct Args {
    /// C sources or ready binaries, each a program that takes the size as its one argument; or a manifest (.toml)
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
    let programs = profile::load(&args.files, &Overrides { sizes: args.sizes, runs: args.runs, repeat: args.repeat })?;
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
        report::print_json(&summary(&outcome, recorded, &name, &next))?;
    } else if !to_stdout {
        let verb = if args.append { "Added" } else { "Wrote" };
        let (table, planned) = (table(&outcome), outcome.planned);
        let [name, next] = [&*name, &next].map(report::printable);
        report::print(format_args!("{table}\n\n{verb} {recorded} of {planned} runs to {name}. Next:\n  {next}"))?;
    }
    if outcome.interrupted {
        fail!("interrupted; the runs measured so far are kept, and --append adds to them");
    }
    Ok(())
}

fn table(outcome: &Outcome) -> String {
    let readable = |time: Option<&Nanos>| time.map_or("-".to_owned(), |&time| time::readable(time::seconds(time)));
    let row = |program: &Findings| {
        vec![
            program.name.clone(),
            program.times.len().to_string(),
            program.failures.len().to_string(),
            program.blocking.to_string(),
            readable(program.times.iter().min()),
            readable(program.times.iter().max()),
        ]
    };
    report::table(
        &["Program", "Runs", "Failed", "With I/O", "Shortest", "Longest"],
        1,
        outcome.programs.iter().map(row),
    )
}

fn summary(outcome: &Outcome, recorded: usize, output: &str, next: &str) -> Value {
    let program = |program: &Findings| {
        let failures = program.failures.iter();
        let failures =
            failures.map(|run| json!({"input_type": run.input_type, "input_size": run.size, "reason": run.reason}));
        json!({
            "program": program.name,
            "runs": program.times.len(),
            "runs_with_io": program.blocking,
            "min_run_s": program.times.iter().copied().min().map(time::seconds),
            "max_run_s": program.times.iter().copied().max().map(time::seconds),
            "follows_size": program.follows_size,
            "failures": Value::from_iter(failures),
        })
    };
    json!({
        "format": report::JSON_FORMAT,
        "output": output,
        "planned": outcome.planned,
        "runs": recorded,
        "failed": outcome.programs.iter().map(|program| program.failures.len()).sum::<usize>(),
        "interrupted": outcome.interrupted,
        "programs": Value::from_iter(outcome.programs.iter().map(program)),
        "next": next,
    })
}
