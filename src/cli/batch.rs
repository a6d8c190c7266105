use std::path::PathBuf;

use turnaround_core::error::{Error, Result, misuse};
use turnaround_core::options::positive_number;

use super::flags;
use super::flags::{ForecastFlags, OutputFlags};
use crate::catalog::batch::Subject;
use crate::files::{write_atomically, write_text};
use crate::protocol::batch::cluster::{Cluster, Resource};
use crate::protocol::batch::comparison::BatchComparison;
use crate::protocol::batch::experiment::{BatchExperiment, BatchSettings};
use crate::protocol::batch::parameters::Parameters;
use crate::protocol::experiment::Setup;
use crate::protocol::scorer::Scorer;
use crate::protocol::split::DEFAULT_HOLDOUT;
use crate::protocol::warnings;
use crate::report::batch;
use crate::report::html::pages;
use crate::saved::taylor::SavedStates;
use crate::site::{Config, SiteFiles};
use crate::trace::ReadOptions;
use crate::{catalog, report};

/// Replay jobs that hold processors or storage until they end: your own Slurm, backfilling, and Taylor's learning machine
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  turnaround batch cluster.swf.gz\n  turnaround batch jobs.sacct --slurm-conf slurm.conf\n  turnaround batch --hours 500 --capacity 500,700,900"
)]
pub struct Args {
    /// The jobs, or a folder from `slurm export`; - is standard input [default: Taylor's made-up jobs]
    trace: Option<PathBuf>,
    /// NAME[:key=value,…], as in taylor:weights=0/1/0; repeat it for several, or give `all`
    #[arg(long, value_name = "POLICY")]
    policy: Vec<String>,
    /// Processors, GPUs, or memory in KiB or as in 64GiB; several, as in 500,700, make a study [default: the trace's, or 700]
    #[arg(long, alias = "capacities", value_name = "N", value_delimiter = ',', value_parser = flags::capacity)]
    capacity: Vec<(u64, bool)>,
    /// What a trace's jobs hold [default: processors, or memory if they declare only that]
    #[arg(long, value_enum, ignore_case = true, requires = "trace")]
    resource: Option<Resource>,
    /// Stretch the arrivals to this share of the capacity; without arrivals, draw a Poisson stream
    #[arg(long, value_name = "L", value_parser = positive_number, requires = "trace")]
    load: Option<f64>,
    /// The share of a trace's jobs that is scored; 0 scores all and trains on none
    #[arg(long, value_name = "SHARE", default_value_t = DEFAULT_HOLDOUT, value_parser = flags::holdout)]
    holdout: f64,
    /// Start the scored jobs on an empty machine, not behind the training jobs
    #[arg(long)]
    cold_start: bool,
    /// Seeds the training and every draw
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    forecasts: ForecastFlags,
    #[command(flatten)]
    parameters: Parameters,
    /// Read the model's parameters from this file; flags win over it
    #[arg(long, value_name = "FILE.toml")]
    config: Option<PathBuf>,
    /// Save the weights and probabilities that were learned
    #[arg(long, value_name = "FILE.toml")]
    save: Option<PathBuf>,
    /// Start from what --save wrote
    #[arg(long, value_name = "FILE.toml", conflicts_with = "weights")]
    resume: Option<PathBuf>,
    #[command(flatten)]
    site: SiteFiles,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(args: &Args) -> Result<()> {
    let (config, trace) = match &args.trace {
        Some(path) if path.extension().is_some_and(|found| found.eq_ignore_ascii_case("toml")) => (Some(path), None),
        trace => (args.config.as_ref(), trace.as_ref()),
    };
    let mut site_files = args.site.clone();
    let trace = trace.map(|path| site_files.complete_from(path)).transpose()?;
    let trace = trace.as_ref();
    let subject = match (trace, &site_files.slurm_conf) {
        (None, None) => Subject::MadeUpJobs,
        (Some(_), None) => Subject::Trace,
        (None, Some(_)) => misuse!("--slurm-conf needs a log of jobs"),
        _ if !args.capacity.is_empty() || args.resource.is_some() => {
            misuse!(
                "slurm.conf says what the machine has, so leave out --capacity and --resource; try --policy slurm:conf=FILE"
            )
        }
        _ if args.load.is_some() && !args.site.outages.is_empty() => {
            misuse!("--load moves the jobs away from --outages")
        }
        _ => Subject::Site,
    };
    let lineup = catalog::batch::lineup(&args.policy, subject)?;
    let site = site_files.read()?;
    let from_file = config.map(|path| Parameters::load(path)).transpose()?.unwrap_or_default();
    let parameters = args.parameters.or(&from_file).checked().map_err(Error::Usage)?;
    if trace.is_some() && parameters.shape_the_queue() {
        misuse!(
            "hours, jobs per hour, noise, classes and devices shape Taylor's made-up jobs, and do not apply to a trace"
        );
    }
    if args.capacity.len() > 1 && (args.save.is_some() || args.output.writes_files()) {
        misuse!("a study of several capacities prints a table; to write files, give one capacity");
    }
    let resource = flags::resource(args.resource, &args.capacity)?;
    let inputs =
        || trace.into_iter().chain(config).chain(args.forecasts.paths()).chain(site.iter().flat_map(Config::files));
    args.output.check(inputs().chain(&args.resume))?;
    args.save.iter().try_for_each(|path| flags::check_output(path, inputs()))?;
    let saved = args.resume.as_deref().map(SavedStates::load).transpose()?.unwrap_or_default();
    let reading = ReadOptions { keeps_slurm_details: site.is_some(), ..args.reading.clone() };
    let (read, loaded) = args.forecasts.load(trace, &reading, || Ok(Default::default()))?;
    let trace = trace.map(|_| read);
    let capacities = if args.capacity.is_empty() {
        vec![parameters.capacity]
    } else {
        args.capacity.iter().map(|&(amount, _)| Some(amount)).collect()
    };
    let cluster = |&capacity| match &trace {
        Some(trace) if let Some(site) = &site => Cluster::of_site(trace, site),
        Some(trace) => Cluster::of_trace(trace, resource, capacity),
        None => Cluster::synthetic(&parameters, capacity, args.seed),
    };
    let clusters = capacities.iter().map(cluster).collect::<Result<Vec<Cluster>>>()?;
    let setup =
        Setup { load: args.load, predictor: args.forecasts.predictor.choice, ..Setup::new(args.holdout, args.seed) };
    let settings = BatchSettings { parameters: &parameters, saved: &saved, cold_start: args.cold_start };
    let evaluate = |cluster| {
        let experiment =
            BatchExperiment::new(cluster, setup, loaded.supplied(), settings, report::training_progress())?;
        let comparison = BatchComparison::new(&experiment, &lineup);
        experiment.base.progress.finish_and_clear();
        Ok((comparison?, experiment))
    };
    let results = clusters.iter().map(evaluate).collect::<Result<Vec<_>>>()?;

    let (comparison, experiment) = &results[0];
    let mut warnings =
        [experiment.cluster.trace.doubts_with_source(), warnings::of_forecasts(&experiment.base, true)].concat();
    warnings.extend(warnings::of_load(&experiment.conditions()));
    warnings.extend(experiment.cluster.site.iter().flat_map(|site| site.model.doubts.clone()));
    if let jobs @ 1.. = experiment.cluster.ignored_gpu_jobs() {
        warnings.push(format!(
            "{jobs} of the jobs have GPUs, which are ignored; count them with --resource gpus or --slurm-conf"
        ));
    }
    let afresh = batch::learners(comparison)
        .filter(|(replay, _)| args.resume.is_some() && !saved.policies.contains_key(replay.name));
    warnings.extend(
        afresh.map(|(replay, _)| format!("the file of --resume has nothing for {}, which starts afresh", replay.name)),
    );
    warnings.iter().for_each(report::warn);
    if let Some(path) = &args.save {
        let learned = batch::learners(comparison)
            .map(|(replay, taylor)| (replay.name.to_owned(), taylor.adaptation.state.clone()));
        if batch::learners(comparison).next().is_none() {
            misuse!("--save needs taylor-correction or taylor-reinforcement among the policies");
        }
        SavedStates::save(saved.policies.clone().into_iter().chain(learned).collect(), path)?;
    }
    let outcomes = comparison.base.replays.iter().map(|replay| (replay.label.as_str(), &replay.outcome));
    args.output.write_jobs(outcomes, experiment.base.trace, &experiment.scored.jobs)?;
    if let Some(path) = &args.output.timeline {
        write_atomically(path, |out| report::timeline::of_batch(out, comparison, experiment, args.output.window()))?;
    }
    if let Some(path) = &args.output.report {
        write_text(path, &pages::of_batch(comparison, experiment, &batch::json(comparison, experiment, &warnings)))?;
    }
    match (args.output.json, results.len()) {
        _ if args.output.takes_stdout() => Ok(()),
        (false, 1) => report::print(batch::text(comparison, experiment)),
        (false, _) => report::print(batch::study(&Vec::from_iter(
            results.iter().map(|(comparison, experiment)| (comparison, experiment)),
        ))),
        (true, count) => {
            let mut object = batch::json(comparison, experiment, &warnings);
            if count > 1 {
                object["study"] =
                    results.iter().map(|(comparison, experiment)| batch::json(comparison, experiment, &[])).collect();
            }
            report::print_json(&object)
        }
    }
}
