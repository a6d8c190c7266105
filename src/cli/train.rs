use std::path::{Path, PathBuf};

use serde_json::json;
use turnaround_core::error::{Result, misuse};
use turnaround_core::options::{not_negative, up_to};

use super::flags;
use crate::analysis::accuracy;
use crate::files::write_text;
use crate::papers::set_networks::add_networks;
use crate::protocol::predictor::Supplied;
use crate::protocol::split::{DEFAULT_HOLDOUT, Split};
use crate::protocol::warnings;
use crate::trace::ReadOptions;
use crate::train::elman::{ElmanOptions, Optimiser};
use crate::train::sets::TRAINING_SETS;
use crate::train::{Choice, TrainOptions, train};
use crate::{report, saved, trace};

/// Train a run-time predictor on a trace's earlier jobs, and save it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround train pro-log.csv -o model.safetensors")]
pub struct Args {
    /// The jobs, in any format; - is standard input
    trace: PathBuf,
    /// The model to write
    #[arg(short, long, value_name = "MODEL", default_value = "model.safetensors")]
    output: PathBuf,
    /// The share of the jobs that is left out, as `compare` leaves it; 0 trains on all
    #[arg(long, value_name = "SHARE", default_value_t = DEFAULT_HOLDOUT, value_parser = flags::holdout)]
    holdout: f64,
    /// Seeds the weights and the batches
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    predictor: flags::PredictorFlag,
    /// Score your own forecasts beside the model: a CSV of job, and estimate_s or quantiles such as p10_s
    #[arg(long, value_name = "FILE.csv")]
    forecasts: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write a page with charts, which works offline
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// elman adds the paper's networks for sets of nine jobs to the model
    #[arg(long, value_enum, ignore_case = true, default_value = "gru")]
    network: Network,
    #[command(flatten)]
    elman: ElmanFlags,
    #[command(flatten)]
    reading: ReadOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Network {
    Gru,
    Elman,
}

#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "With --network elman")]
struct ElmanFlags {
    /// [default: lm]
    #[arg(long, value_enum, ignore_case = true, alias = "optimizer")]
    optimiser: Option<Optimiser>,
    /// Hidden units; of several, as in 9,18,27, the best on validation sets is kept [default: 27]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = |text: &str| up_to(64, text))]
    hidden: Vec<usize>,
    /// Training sets, drawn from the training jobs [default: 300]
    #[arg(long, value_name = "N", value_parser = |text: &str| up_to(5000, text))]
    sets: Option<usize>,
    /// Stop when the mean squared error of the log turnaround is below this [default: 1e-4]
    #[arg(long, value_name = "ERROR", value_parser = not_negative)]
    goal: Option<f64>,
    /// Stop when an epoch changes the error by less than this share [default: 1e-5]
    #[arg(long, value_name = "SHARE", value_parser = not_negative)]
    min_change: Option<f64>,
    /// Stop after this many epochs [default: 30 for lm, 1000 for adam]
    #[arg(long, value_name = "N", value_parser = |text: &str| up_to(100_000, text))]
    epochs: Option<usize>,
}

impl ElmanFlags {
    fn options(&self, seed: u64) -> ElmanOptions {
        let usual = ElmanOptions::new(self.optimiser.unwrap_or(Optimiser::Lm), seed);
        ElmanOptions {
            goal: self.goal.unwrap_or(usual.goal),
            least_change: self.min_change.unwrap_or(usual.least_change),
            epochs: self.epochs.unwrap_or(usual.epochs),
            hidden_sizes: if self.hidden.is_empty() { usual.hidden_sizes } else { self.hidden.clone() },
            ..usual
        }
    }
}

pub fn run(args: &Args) -> Result<()> {
    if args.output == Path::new("-")
        || args.report.as_ref().is_some_and(|report| report == Path::new("-") || *report == args.output)
    {
        misuse!("give the model a file, and the report another");
    }
    if args.network != Network::Elman && args.elman != ElmanFlags::default() {
        misuse!("--optimiser, --hidden, --sets, --goal, --min-change and --epochs need --network elman");
    }
    args.report
        .iter()
        .chain([&args.output])
        .try_for_each(|path| flags::check_output(path, args.forecasts.iter().chain([&args.trace])))?;
    let trace = flags::read_trace(&args.trace, &args.reading)?;
    report::warn_of_reading(&trace);
    let external = args.forecasts.as_deref().map(|path| trace::forecasts::read(path, &trace)).transpose()?;
    let split = Split::new(&trace, args.holdout);
    let (training, held_out) = split.for_fitting();
    let progress = report::training_progress();
    let model = train(&trace, training, TrainOptions::new(args.seed, args.predictor.choice), &progress);
    progress.finish_and_clear();
    let mut model = model?;
    let (sets, options) = (args.elman.sets.unwrap_or(TRAINING_SETS), args.elman.options(args.seed));
    let set_scores = match args.network {
        Network::Elman => add_networks(&mut model, &trace, (training, held_out), sets, &options)?,
        Network::Gru => Vec::new(),
    };
    saved::model::save(&model, &args.output)?;

    let errors = accuracy::of_model(&model, &trace, held_out);
    let mut scores = Vec::from_iter(errors.score(accuracy::name_of(&model)));
    if model.network.is_some() && !held_out.is_empty() {
        let histogram = train(&trace, training, TrainOptions::new(args.seed, Choice::Histogram), &progress)?;
        scores.extend(accuracy::of_model(&histogram, &trace, held_out).score(accuracy::name_of(&histogram)));
    }
    if let Some(external) = &external {
        warnings::of_supplied(Supplied::External(external), &trace, held_out).iter().for_each(report::warn);
        scores.extend(accuracy::of_external(external, held_out));
    }
    scores.extend(accuracy::of_rivals(&trace, training, held_out));

    let name = args.output.to_string_lossy();
    let scored =
        json!({"held_out": held_out.len(), "accuracy": scores, "set_accuracy": set_scores, "skipped": trace.skipped});
    let figures = report::merged(report::model::json(&model), scored);
    if let Some(path) = &args.report {
        write_text(path, &report::html::pages::of_training(&model, &errors, &scores, &figures))?;
    }
    if args.json {
        return report::print_json(&figures);
    }
    let mut accuracy = match held_out {
        [] => "No job was held out, so there is no accuracy to report.".to_owned(),
        _ => format!("On the held-out jobs:\n\n{}", report::accuracy::text(&scores)),
    };
    if !set_scores.is_empty() {
        accuracy += &format!("\n\n{}", report::paper::accuracy(&set_scores));
    }
    let quoted = report::printable(&shlex::try_quote(&name).unwrap_or_default());
    report::print(format_args!(
        "{}\n\n{accuracy}\n\nNext:\n  turnaround predict {} --model {quoted}",
        report::model::text(&model, &name),
        trace.as_arguments()
    ))
}
