use std::path::PathBuf;

use serde_json::{Value, json};
use turnaround_core::error::{Result, misuse};

use super::flags;
use super::flags::{ForecastFlags, OutputFlags, ReplayFlags};
use crate::analysis::decisions::decisions;
use crate::catalog::cpu::Listed;
use crate::files::{write_atomically, write_text};
use crate::protocol::compare::compare;
use crate::protocol::cpu::scoring::{CpuComparison, CpuScorer};
use crate::protocol::experiment::{Experiment, Setup};
use crate::protocol::goal::Goal;
use crate::protocol::split::DEFAULT_HOLDOUT;
use crate::protocol::{built_in, warnings};
use crate::report::html::pages;
use crate::report::schedule;
use crate::report::steps::Narrator;
use crate::trace::ReadOptions;
use crate::train::Choice;
use crate::{catalog, report};

/// Train on a trace's earlier jobs, and replay the later ones under fixed and learned policies
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround compare cluster.swf.gz --load 0.8")]
pub struct Args {
    /// The jobs, in any format; - is standard input [default: the built-in Pro-log and its model, at load 0.8]
    trace: Option<PathBuf>,
    /// NAME[:key=value,…], as in rr:quantum=10ms; repeat it for several, or give `all`
    #[arg(long, value_name = "POLICY")]
    policy: Vec<String>,
    /// Also state each learned policy's gain against this one; repeat it for several
    #[arg(long, value_name = "POLICY")]
    against: Vec<String>,
    /// What policies are judged by; for the makespan, all jobs are ready at once
    #[arg(long, value_enum, ignore_case = true, default_value = "turnaround")]
    goal: Goal,
    /// List each decision, with the ready jobs and the reason
    #[arg(long)]
    steps: bool,
    #[command(flatten)]
    forecasts: ForecastFlags,
    /// The share of the jobs that is scored; 0 scores all and trains on none
    #[arg(long, value_name = "SHARE", default_value_t = DEFAULT_HOLDOUT, value_parser = flags::holdout)]
    holdout: f64,
    #[command(flatten)]
    replay: ReplayFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(args: &Args) -> Result<()> {
    let (goal, predictor) = (args.goal, args.forecasts.predictor.choice);
    let mut setup = Setup { goal, predictor, ..args.replay.setup(args.holdout) };
    let mut lineup = match goal {
        Goal::Makespan if setup.load.is_some() || setup.tasks || setup.machine.io_devices.is_some() => misuse!(
            "--goal makespan is for jobs that are all ready at once and keep their CPUs, so it takes no --load, --tasks \
             or --io-devices"
        ),
        Goal::Makespan => catalog::cpu::makespan_lineup(&args.policy, &args.against)?,
        Goal::Turnaround => {
            let shown = if setup.together.is_some() { Listed::InSets } else { Listed::Always };
            catalog::cpu::lineup(catalog::cpu::parse_list(&args.policy, shown)?, &args.against)?
        }
    };
    let keep = args.output.check(args.trace.iter().chain(args.forecasts.paths()))?;
    let (mut trace, mut loaded) =
        args.forecasts.load(args.trace.as_ref(), &args.reading, || built_in::pro_log_for(&mut setup))?;
    if goal == Goal::Makespan {
        trace.jobs.iter_mut().for_each(|job| *job = job.holding_cpu());
    }
    // Another split would score the built-in model on its own training jobs, and it forecasts no time in I/O.
    let fits_built_in = args.holdout == DEFAULT_HOLDOUT && predictor != Choice::Histogram && goal == Goal::Turnaround;
    if args.trace.is_none() && loaded.supplied().is_none() && fits_built_in {
        loaded.model = Some(built_in::model()?);
    }
    let mut experiment = Experiment::new(&trace, setup, loaded.supplied())?;
    experiment.progress = report::training_progress();
    if args.policy.is_empty() && goal == Goal::Turnaround {
        catalog::cpu::add_linux(&mut lineup, &experiment)?;
    }
    let comparison = compare(&CpuScorer::in_detail(&experiment, keep), &lineup);
    experiment.progress.finish_and_clear();
    let comparison = comparison?;
    let mut shown = Shown::new(report::comparison::text(&comparison, &experiment));
    shown.add_schedules(&comparison, &experiment, &args.output, args.steps)?;
    present(&comparison, &experiment, &args.output, shown)
}

/// The blocks of the text, and the keys that the JSON has besides the usual ones.
pub struct Shown {
    pub blocks: Vec<String>,
    pub keys: Value,
}

impl Shown {
    pub fn new(text: String) -> Self {
        Self { blocks: vec![text], keys: json!({}) }
    }

    /// For each policy: the chart and the rows of a small table, and the `steps` on request.
    pub fn add_schedules(
        &mut self,
        comparison: &CpuComparison,
        experiment: &Experiment,
        output: &OutputFlags,
        steps: bool,
    ) -> Result<()> {
        let mut all_steps = Vec::new();
        for replay in &comparison.replays {
            if experiment.is_small() && !output.json {
                self.blocks.push(schedule::text(replay, experiment, output.window())?);
            }
            if steps {
                let made = decisions(&replay.detail, experiment, experiment.setup.machine, output.window())?;
                let narrator = Narrator::new(replay, experiment);
                // The list can be long, so it is spelled out only in the forms that are wanted. A report holds the JSON.
                if !output.json {
                    self.blocks.push(narrator.text(&report::comparison::label(replay, experiment), &made));
                }
                if output.json || output.report.is_some() {
                    all_steps.push(narrator.json(&replay.label, &made));
                }
            }
        }
        if steps {
            self.keys["steps"] = all_steps.into();
        }
        Ok(())
    }
}

/// Writes the files, and prints the text or the JSON.
pub fn present(comparison: &CpuComparison, experiment: &Experiment, output: &OutputFlags, shown: Shown) -> Result<()> {
    let warnings = warnings::of_experiment(experiment, comparison.replays.iter().any(|replay| replay.learns));
    warnings.iter().for_each(report::warn);
    let figures = report::merged(report::comparison::json(comparison, experiment, &warnings), shown.keys);
    let outcomes = comparison.replays.iter().map(|replay| (replay.label.as_str(), &replay.outcome));
    output.write_jobs(outcomes, experiment.trace, &experiment.scored.jobs)?;
    if let Some(path) = &output.timeline {
        write_atomically(path, |out| report::timeline::of_cpus(out, comparison, experiment, output.window()))?;
    }
    if let Some(path) = &output.report {
        write_text(path, &pages::of_comparison(comparison, experiment, output.window(), &figures)?)?;
    }
    if !output.json && !output.takes_stdout() {
        return report::print(shown.blocks.join("\n\n"));
    }
    comparison.skipped.iter().for_each(|(label, why)| report::warn(format_args!("skipped {label}: {why}")));
    if output.json { report::print_json(&figures) } else { Ok(()) }
}
