use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde_json::json;
use turnaround_core::error::{Context, Result, fail, misuse};

use super::flags;
use crate::files::{write_atomically, write_text};
use crate::report::{self, JSON_FORMAT, count, printable};
use crate::sweep::{Grid, Store, slurm, work};
use crate::train::Choice;

const OUTPUTS: [&str; 2] = ["results.csv", "report.html"];
const FAILURES_LISTED: usize = 20;

/// Run a grid of traces, policies, loads, CPUs and seeds, on all cores or on Slurm
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  turnaround sweep plan.toml -o study\n  turnaround sweep plan.toml -o study --on slurm --partition short"
)]
pub struct Args {
    /// Lists of traces, policies, loads, cpus and seeds
    #[arg(value_name = "PLAN.toml")]
    plan: PathBuf,
    /// The folder for results.csv, report.html and the finished cells, from which a sweep resumes
    #[arg(short, long, value_name = "DIR", default_value = "sweep")]
    output: PathBuf,
    /// [default: all cores]
    #[arg(long, short = 'j', value_name = "N", value_parser = flags::cpus)]
    threads: Option<usize>,
    /// What forecasts run times [default: the plan's, or best]
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true)]
    predictor: Option<Choice>,
    /// Where the cells run
    #[arg(long, value_enum, ignore_case = true, default_value = "threads")]
    on: Place,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// For sbatch
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    /// For sbatch
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// For sbatch: each task's time limit
    #[arg(long, value_name = "LIMIT")]
    time: Option<String>,
    /// Any other options for sbatch, as in -- --mem=4G
    #[arg(last = true, value_name = "SBATCH-OPTION")]
    sbatch: Vec<String>,
    /// Run one task of a job array; the plan is then the array's orders.
    #[arg(long, hide = true)]
    task: Option<usize>,
    /// The length of that array.
    #[arg(long, hide = true, default_value = "1")]
    tasks: NonZeroUsize,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Place {
    #[value(alias = "local")]
    Threads,
    Slurm,
}

pub fn run(args: &Args) -> Result<()> {
    let named = [("partition", &args.partition), ("account", &args.account), ("time", &args.time)];
    let options = Vec::from_iter(
        named
            .into_iter()
            .filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)))
            .chain(args.sbatch.clone()),
    );
    if args.on != Place::Slurm && !options.is_empty() {
        misuse!("{} is for sbatch, and needs --on slurm", options[0]);
    }
    rayon::ThreadPoolBuilder::new()
        .num_threads(args.threads.unwrap_or(0))
        .build_global()
        .at("cannot start the threads")?;
    if let Some(task) = args.task {
        return slurm::run_task(&args.plan, task, args.tasks, &Store::open(&args.output)?);
    }
    let folder = std::path::absolute(&args.output).at(args.output.display())?;
    let (grid, store) = (Grid::enter(&args.plan, args.predictor)?, Store::open(&folder)?);
    let open = store.reopen(&grid.cells);
    let (all, ran) = (grid.cells.len(), open.len());
    let progress = report::progress(all, "cells").with_position((all - ran) as u64);
    match args.on {
        Place::Slurm if ran > 0 => slurm::run(open, &grid.inputs, &store, &options, &progress, report::warn)?,
        _ => work::run(&work::units(&open, &grid.inputs), &grid.inputs, &store, &progress)?,
    }
    progress.finish_and_clear();

    let row = |cell| report::sweep::row(&grid, cell, &store.get(cell).unwrap_or(Err("its result has gone".to_owned())));
    let rows = Vec::from_iter(grid.cells.iter().map(row));
    let [results, page] = OUTPUTS.map(|name| folder.join(name));
    write_atomically(&results, |out| report::sweep::write_csv(out, grid.cells[0].setting.command, &rows))?;
    write_text(&page, &report::html::sweep::page(&rows))?;
    let failed = Vec::from_iter(rows.iter().filter(|row| row["status"] == "failed"));
    let [results, page] = OUTPUTS.map(|name| args.output.join(name).display().to_string());
    match args.json {
        true => report::print_json(
            &json!({"format": JSON_FORMAT, "cells": all, "ran": ran, "failed": failed, "results": results, "report": page}),
        )?,
        false => report::print(format_args!(
            "{}: {ran} run now, and {} from before\n{}\n{}",
            count(all, "cell"),
            all - ran,
            printable(&results),
            printable(&page)
        ))?,
    }
    let mut causes = Vec::from_iter(failed.iter().map(|row| {
        ["trace", "policy", "error"].map(|key| printable(row[key].as_str().unwrap_or_default())).join(": ")
    }));
    causes.sort();
    causes.dedup();
    causes.truncate(FAILURES_LISTED);
    if !failed.is_empty() {
        fail!("{} of {} failed:\n  {}", failed.len(), count(all, "cell"), causes.join("\n  "));
    }
    Ok(())
}
