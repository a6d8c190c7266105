//! Flags that several commands share.

use std::path::{Path, PathBuf};

use turnaround_core::engine::{EVENT_BUDGET, Job, Keep, MOST_CPUS, Machine, Outcome, Ties};
use turnaround_core::error::{Result, misuse};
use turnaround_core::forecast::Model;
use turnaround_core::options::{one_of, positive_number, up_to};
use turnaround_core::time;
use turnaround_core::time::Nanos;

use crate::analysis::slices::Window;
use crate::files::{check_folder, write_atomically};
use crate::protocol::batch::cluster::Resource;
use crate::protocol::experiment::Setup;
use crate::protocol::predictor::Supplied;
use crate::trace::{External, ReadOptions, Trace};
use crate::train::Choice;
use crate::{report, saved, trace};

#[derive(clap::Args)]
#[command(next_help_heading = "Machine")]
pub struct MachineFlags {
    /// CPUs, which share one queue
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = cpus)]
    cpus: usize,
    /// What a CPU spends when it changes job, as in 5us
    #[arg(long, value_name = "TIME", default_value = "0", value_parser = time::parse)]
    switch_cost: Nanos,
    /// I/Os queue for this many devices [default: any number overlap]
    #[arg(long, value_name = "N", value_parser = |text: &str| up_to(u32::MAX as usize, text))]
    io_devices: Option<usize>,
    /// Who goes first if a quantum ends just as a job arrives: expired-first or arrivals-first
    #[arg(long, value_name = "RULE", default_value = Ties::default().name(), value_parser = |text: &str| one_of(&Ties::NAMES, text))]
    ties: Ties,
    /// Seeds the training and every draw
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Refuse a replay that needs more events than this
    #[arg(long, value_name = "N", default_value_t = EVENT_BUDGET, value_parser = large_count)]
    max_events: u64,
}

impl MachineFlags {
    pub fn setup(&self, holdout: f64) -> Setup {
        let Self { cpus, switch_cost, io_devices, ties, seed, max_events: event_budget } = *self;
        Setup { machine: Machine { cpus, switch_cost, io_devices, ties, event_budget }, ..Setup::new(holdout, seed) }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Arrivals")]
pub struct ReplayFlags {
    /// Stretch the arrivals to this offered load; without arrivals, draw a Poisson stream
    #[arg(long, value_name = "L", value_parser = positive_number)]
    load: Option<f64>,
    /// Replay sets of N jobs alone, each ready at time 0
    #[arg(long, value_name = "N", conflicts_with = "load", value_parser = clap::value_parser!(u32).range(1..))]
    together: Option<u32>,
    /// Replay a Linux trace as tasks that sleep and wake, so that a delay in one burst delays the next
    #[arg(long, conflicts_with_all = ["together", "io_devices"])]
    tasks: bool,
    #[command(flatten)]
    machine: MachineFlags,
}

impl ReplayFlags {
    pub fn setup(&self, holdout: f64) -> Setup {
        let together = self.together.map(|size| size as usize);
        Setup { load: self.load, together, tasks: self.tasks, ..self.machine.setup(holdout) }
    }
}

#[derive(clap::Args)]
pub struct PredictorFlag {
    /// What forecasts run times
    #[arg(id = "predictor", long, value_name = "NAME", value_enum, ignore_case = true, default_value = "best")]
    pub choice: Choice,
}

impl PredictorFlag {
    /// A saved model, as the user wants it.
    pub fn apply(&self, model: Model) -> Result<Model> {
        match (self.choice, &model.network) {
            (Choice::Gru, None) => misuse!("the model has no network; train it again with --predictor gru"),
            (Choice::Histogram, Some(_)) => match model.without_network() {
                Some(simple) => Ok(simple),
                None => misuse!("the model has format 1, and so no histogram; train it again"),
            },
            _ => Ok(model),
        }
    }

    pub fn load(&self, path: &Path) -> Result<Model> {
        self.apply(saved::model::load(path)?)
    }
}

#[derive(clap::Args)]
pub struct ForecastFlags {
    #[command(flatten)]
    pub predictor: PredictorFlag,
    /// Forecast with this file from `train`
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Use your own forecasts: a CSV of job, and estimate_s or quantiles such as p10_s,p50_s,p90_s
    #[arg(long, value_name = "FILE.csv", conflicts_with_all = ["model", "predictor"])]
    forecasts: Option<PathBuf>,
}

impl ForecastFlags {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.model.iter().chain(&self.forecasts)
    }

    /// Reads the trace too, with the features that the model was trained on. Without a path it takes `built_in`.
    pub fn load(
        &self,
        path: Option<&PathBuf>,
        options: &ReadOptions,
        built_in: impl FnOnce() -> Result<Trace>,
    ) -> Result<(Trace, Loaded)> {
        let model = self.model.as_deref().map(|path| self.predictor.load(path)).transpose()?;
        let mut options = options.clone();
        if let Some(trained) = model.as_ref().map(Model::features) {
            if let Some(new) =
                options.features.iter().find(|name| !trained.iter().any(|known| known.eq_ignore_ascii_case(name)))
            {
                misuse!("the model was not trained with the feature `{new}`; train one that is");
            }
            (options.features, options.features_optional) = (trained, true);
        }
        let trace = path.map_or_else(built_in, |path| read_trace(path, &options))?;
        let external = self.forecasts.as_deref().map(|path| trace::forecasts::read(path, &trace)).transpose()?;
        Ok((trace, Loaded { model, external }))
    }
}

pub struct Loaded {
    pub model: Option<Model>,
    external: Option<External>,
}

impl Loaded {
    pub fn supplied(&self) -> Option<Supplied<'_>> {
        self.external.as_ref().map(Supplied::External).or(self.model.as_ref().map(Supplied::Model))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Write each job's arrival, start and finish under each policy
    #[arg(long, value_name = "FILE.csv")]
    jobs_out: Option<PathBuf>,
    /// Write a page with charts, which works offline
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Write the schedules in the Trace Event format, which Perfetto opens
    #[arg(long, value_name = "FILE.json")]
    pub timeline: Option<PathBuf>,
    /// The time that the timeline and the Gantt chart show, as in 10s..2min
    #[arg(long, value_name = "FROM..TO", value_parser = Window::parse)]
    window: Option<Window>,
}

impl OutputFlags {
    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.jobs_out, &self.report, &self.timeline].into_iter().flatten()
    }

    pub fn writes_files(&self) -> bool {
        self.files().next().is_some()
    }

    /// Whether a file goes to standard output, in place of the usual result.
    pub fn takes_stdout(&self) -> bool {
        self.files().any(|path| path == Path::new("-"))
    }

    pub fn window(&self) -> Window {
        self.window.unwrap_or(Window::ALL)
    }

    /// Checks the outputs, and says how much of each job they need.
    pub fn check<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Keep> {
        if self.json && self.takes_stdout() {
            misuse!("--json and `-` both need standard output; name a file");
        }
        if let Some(twice) = self.files().find(|path| self.files().filter(|other| other == path).count() > 1) {
            misuse!("two outputs would both go to {}", twice.display());
        }
        let inputs = Vec::from_iter(inputs);
        self.files().try_for_each(|path| check_output(path, inputs.iter().copied()))?;
        Ok(if self.jobs_out.is_some() { Keep::Responses } else { Keep::Turnarounds })
    }

    pub fn write_jobs<'a>(
        &self,
        outcomes: impl Iterator<Item = (&'a str, &'a Outcome)>,
        trace: &Trace,
        jobs: &[Job],
    ) -> Result<()> {
        let Some(path) = &self.jobs_out else { return Ok(()) };
        write_atomically(path, |out| report::comparison::write_jobs(out, outcomes, trace, jobs))
    }
}

/// Says once what was assumed of times without a unit.
pub fn read_trace(path: &Path, options: &ReadOptions) -> Result<Trace> {
    let trace = trace::read(path, options)?;
    trace.unit_note().into_iter().for_each(report::note);
    Ok(trace)
}

/// With whether it has a unit of bytes.
pub fn capacity(text: &str) -> Result<(u64, bool), String> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = text[number.len()..].to_lowercase();
    let power = if unit.is_empty() {
        Some(0)
    } else {
        ["k", "m", "g", "t"].iter().position(|size| ["", "b", "ib"].iter().any(|end| unit == format!("{size}{end}")))
    };
    let amount = positive_number(number)? * 1024f64.powi(power.ok_or("the units are KiB, MiB, GiB and TiB")? as i32);
    Some(amount as u64)
        .filter(|whole| (1..1 << 60).contains(whole) && (!unit.is_empty() || amount.fract() == 0.0))
        .map(|whole| (whole, !unit.is_empty()))
        .ok_or("give a whole number".to_owned())
}

/// A capacity in bytes implies memory.
pub fn resource(chosen: Option<Resource>, capacities: &[(u64, bool)]) -> Result<Option<Resource>> {
    let in_bytes = capacities.iter().any(|&(_, in_bytes)| in_bytes);
    if let Some(counted) = chosen.filter(|&chosen| in_bytes && chosen != Resource::Memory) {
        misuse!("a capacity of {} has no unit", counted.unit());
    }
    Ok(chosen.or(in_bytes.then_some(Resource::Memory)))
}

pub fn cpus(text: &str) -> Result<usize, String> {
    up_to(MOST_CPUS, text)
}

/// Also reads `1e6`.
pub fn large_count(text: &str) -> Result<u64, String> {
    Some(positive_number(text)?)
        .filter(|count| count.fract() == 0.0)
        .map(|count| count as u64)
        .ok_or("give a whole number".to_owned())
}

pub fn holdout(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|share| (0.0..1.0).contains(share))
        .ok_or("give a share from 0 up to, but not, 1".to_owned())
}

/// Refuses, before any long work, an output that would replace an input or that cannot be written.
pub fn check_output<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    if output
        .canonicalize()
        .is_ok_and(|output| inputs.into_iter().flat_map(|input| input.canonicalize()).any(|input| input == output))
    {
        misuse!("{} is an input, and would be overwritten; choose another name", output.display());
    }
    check_folder(output)
}
