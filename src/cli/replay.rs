use std::path::PathBuf;

use serde_json::json;
use turnaround_core::engine::Keep;
use turnaround_core::error::Result;

use super::compare::present;
use super::flags;
use super::flags::{ForecastFlags, OutputFlags, ReplayFlags};
use crate::analysis::explain::explain;
use crate::catalog::cpu::Listed;
use crate::protocol::built_in;
use crate::protocol::compare::each_alone;
use crate::protocol::cpu::scoring::CpuScorer;
use crate::protocol::experiment::{Experiment, Setup};
use crate::report::{comparison, schedule};
use crate::trace::ReadOptions;
use crate::{catalog, report};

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
    let keep = args.output.check(args.forecasts.paths().chain([&args.trace]))?;
    let (trace, loaded) = args.forecasts.load(Some(&args.trace), &args.reading, built_in::pro_log)?;
    let setup = Setup { predictor: args.forecasts.predictor.choice, ..args.replay.setup(args.holdout) };
    let mut experiment = Experiment::new(&trace, setup, loaded.supplied())?;
    experiment.progress = report::training_progress();
    let is_small = experiment.scored.jobs.len() <= schedule::MOST_JOBS;
    let results =
        each_alone(&CpuScorer::new(&experiment).keeping(if is_small { Keep::Responses } else { keep }), &specs);
    experiment.progress.finish_and_clear();
    let results = results?;
    let mut blocks = vec![match &results.replays[..] {
        [only] if results.skipped.is_empty() => comparison::detail(only, &experiment),
        _ => comparison::text(&results, &experiment),
    }];
    let mut stories = Vec::new();
    for replay in &results.replays {
        blocks.extend(
            (is_small && !args.output.json)
                .then(|| schedule::text(replay, &experiment, args.output.window()))
                .transpose()?,
        );
        stories.extend(args.explain.as_ref().map(|job| explain(replay, &experiment, job)).transpose()?);
    }
    blocks.extend(stories.iter().map(|story| schedule::explanation(story, &trace)));
    let more = args.explain.as_ref().map(|_| json!({"explain": stories}));
    present(&results, &experiment, &args.output, blocks.join("\n\n"), more.unwrap_or_default())
}
