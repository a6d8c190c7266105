use std::path::PathBuf;

use turnaround_core::error::Result;
use turnaround_core::forecast::sets::SET;

use super::flags::{ForecastFlags, ReplayFlags};
use crate::analysis::predict::predict;
use crate::protocol::predictor::Supplied;
use crate::protocol::{built_in, warnings};
use crate::report;
use crate::trace::ReadOptions;

/// Forecast each job's run time and queue, the queues' quanta, and the mean turnaround
///
/// Without --model or --forecasts, it uses the model of the built-in Pro-log.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround predict jobs.csv --model model.safetensors")]
pub struct Args {
    /// The jobs, which need no run times; - is standard input
    trace: PathBuf,
    #[command(flatten)]
    forecasts: ForecastFlags,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    replay: ReplayFlags,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(args: &Args) -> Result<()> {
    let reading = ReadOptions { run_times_optional: true, ..args.reading.clone() };
    let (trace, loaded) = args.forecasts.load(Some(&args.trace), &reading, built_in::pro_log)?;
    report::warn_of_reading(&trace);
    let built_in = args.forecasts.predictor.apply(built_in::model()?)?;
    let supplied = loaded.supplied().unwrap_or(Supplied::Model(&built_in));
    let mut warnings = warnings::of_supplied(supplied, &trace, &trace.jobs);
    if let Supplied::Model(model) = supplied
        && !model.description.takes_requests_as_limits()
    {
        warnings.push(format!(
            "{:.0}% of the model's training jobs ran far past their requested time, so it is not taken for a limit",
            100.0 * model.description.overrun_share
        ));
    }
    let blocking = trace.jobs.iter().filter(|job| job.io_every > 0).count();
    if blocking > 0 && loaded.model.as_ref().is_none_or(|model| model.sets.is_none()) {
        let blocking = report::count(blocking, "job");
        warnings.push(format!(
            "the file records I/O for {blocking}, which is not forecast, so the mean turnaround is too low"
        ));
    }
    warnings.iter().for_each(report::warn);
    let setup = args.replay.setup(0.0);
    let prediction = predict(&trace, supplied, setup)?;
    if trace.jobs.len() < SET && loaded.model.as_ref().is_some_and(|model| model.sets.is_some()) {
        report::warn("the Elman network needs nine jobs or more, so only the model's other predictor was used");
    }
    match args.json {
        true => {
            let figures = report::prediction::json(&prediction, &trace, &warnings);
            report::print_json(&report::merged(figures, serde_json::json!({"predictor": supplied.name()})))
        }
        false => report::print(report::prediction::text(&prediction, &trace, setup.machine.cpus)),
    }
}
