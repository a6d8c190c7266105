use std::path::{Path, PathBuf};

use serde_json::json;
use turnaround_core::error::{Result, misuse};
use turnaround_core::time::Nanos;

use super::compare::{Shown, present};
use super::flags;
use super::flags::{ForecastFlags, OutputFlags, ReplayFlags};
use crate::analysis::explain::explain;
use crate::analysis::job_rows::unit;
use crate::analysis::marking::mark;
use crate::catalog::cpu::Listed;
use crate::protocol::built_in;
use crate::protocol::compare::each_alone;
use crate::protocol::cpu::scoring::CpuScorer;
use crate::protocol::experiment::{Experiment, Setup};
use crate::protocol::split::LEAST_JOBS;
use crate::report::steps::Narrator;
use crate::report::{comparison, marking, schedule};
use crate::trace::ReadOptions;
use crate::{catalog, report, trace};

/// Replay every job of a trace under one policy, in detail
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround replay jobs.csv --policy mlfq:quanta=10ms/20ms/40ms,boost=1s")]
pub struct Args {
    /// The jobs, in any format; - is standard input
    trace: PathBuf,
    /// NAME[:key=value,…], as in rr:quantum=10ms; repeat it for several
    #[arg(long, value_name = "POLICY", required = true)]
    policy: Vec<String>,
    /// Tell this job's forecast, its queues, and whom it waited for
    #[arg(long, value_name = "JOB")]
    explain: Option<String>,
    /// List each decision, with the ready jobs and the reason
    #[arg(long)]
    steps: bool,
    /// Mark a student's answers: a table with the columns job and finish
    #[arg(long, value_name = "ANSWERS.csv")]
    check: Option<PathBuf>,
    #[command(flatten)]
    forecasts: ForecastFlags,
    /// Replay only this share of the jobs, and train on the others
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = flags::holdout)]
    holdout: f64,
    #[command(flatten)]
    replay: ReplayFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(args: &Args) -> Result<()> {
    let specs = catalog::cpu::parse_list(&args.policy, Listed::Always)?;
    if args.check.is_some() && specs.len() > 1 {
        misuse!("--check marks the answers for one policy, and {} are given", specs.len());
    }
    let keep = args.output.check(args.forecasts.paths().chain([&args.trace]).chain(&args.check))?;
    let (trace, loaded) = args.forecasts.load(Some(&args.trace), &args.reading, built_in::pro_log)?;
    let setup = Setup { predictor: args.forecasts.predictor.choice, ..args.replay.setup(args.holdout) };
    let mut experiment = Experiment::new(&trace, setup, loaded.supplied())?;
    experiment.progress = report::training_progress();
    let answers = args.check.as_deref().map(|path| read_answers(path, &experiment)).transpose()?;
    let results = each_alone(&CpuScorer::in_detail(&experiment, keep), &specs);
    experiment.progress.finish_and_clear();
    let results = results?;
    let mut shown = Shown::new(match &results.replays[..] {
        [only] if results.skipped.is_empty() => comparison::detail(only, &experiment),
        _ => comparison::text(&results, &experiment),
    });
    shown.add_schedules(&results, &experiment, &args.output, args.steps)?;
    if let Some(job) = &args.explain {
        let stories = results.replays.iter().map(|replay| explain(replay, &experiment, job));
        let stories = stories.collect::<Result<Vec<_>>>()?;
        shown.blocks.extend(stories.iter().map(|story| schedule::explanation(story, &trace)));
        shown.keys["explain"] = json!(stories);
    }
    if let Some(answers) = answers {
        let replay = &results.replays[0];
        let (marked, narrator) = (mark(replay, &experiment, &answers)?, Narrator::new(replay, &experiment));
        shown.blocks.push(marking::text(&marked, &narrator));
        shown.keys["check"] = marking::json(&marked, &narrator);
    }
    present(&results, &experiment, &args.output, shown)
}

fn read_answers(path: &Path, experiment: &Experiment) -> Result<Vec<Option<Nanos>>> {
    if !experiment.is_small() {
        misuse!("--check marks a table of under {LEAST_JOBS} jobs");
    }
    let names = Vec::from_iter(experiment.scored.jobs.iter().map(|job| experiment.trace.name_of(job).into_owned()));
    let (source, input) = trace::open(path)?;
    trace::answers::read(&source, input, &names, unit(experiment).1)
}
