use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use turnaround_core::engine::{MOST_CPUS, Machine};
use turnaround_core::error::{Result, fail, misuse};
use turnaround_core::options::up_to;
use turnaround_core::time;
use turnaround_core::time::{NEVER, Nanos};

use super::flags;
use crate::files::write_atomically;
use crate::live::findings::{Findings, io};
use crate::live::plan::{CommandList, fit_policy};
use crate::live::runner;
use crate::live::runner::{Ending, Limits, Measured};
use crate::profile::{History, Row};
use crate::protocol::experiment::Setup;
use crate::report::count;
use crate::trace::commands;
use crate::trace::commands::Commands;
use crate::{catalog, report};

/// Each started job holds two pipes, and most systems allow 1024.
const MOST_STARTED: usize = 400;

/// Run shell commands under a scheduling policy, which stops and continues them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround run jobs.txt --cpus 2 --history history.csv")]
pub struct Args {
    /// A command a line, or a CSV of command and arrival_s; - is standard input
    file: PathBuf,
    /// Jobs that run at once [default: the machine's CPUs]
    #[arg(long, short = 'j', value_name = "N", value_parser = flags::cpus)]
    cpus: Option<usize>,
    /// NAME[:key=value,…], of any policy but an oracle
    #[arg(long, value_name = "POLICY", default_value = "neural-mlfq")]
    policy: String,
    /// Forecast with this file from `train`
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    predictor: flags::PredictorFlag,
    /// A Pro-log to learn from, to which every run that succeeds is added
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// Kill a job after this long, not counting the time that it is stopped
    #[arg(long, alias = "time-limit", value_name = "TIME", value_parser = time::parse_positive)]
    timeout: Option<Nanos>,
    /// The most jobs that are started but unfinished, since stopped jobs keep their memory [default: 64, or 2 a CPU]
    #[arg(long, value_name = "N", value_parser = |text: &str| up_to(2 * MOST_CPUS, text))]
    max_started: Option<usize>,
    /// Seeds the training
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Print one JSON object; the jobs' output goes to standard error
    #[arg(long)]
    json: bool,
    /// Write each job's arrival, CPU time, start and finish
    #[arg(long, value_name = "FILE.csv")]
    jobs_out: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    runner::check_system()?;
    let spec = catalog::cpu::parse(&args.policy)?;
    let inputs = || args.model.iter().chain([&args.file]);
    if args.history.iter().chain(&args.jobs_out).any(|path| path == Path::new("-")) {
        misuse!("standard output is the jobs'; give --history and --jobs-out a file");
    }
    args.history.iter().try_for_each(|path| flags::check_output(path, inputs()))?;
    let Commands { source, commands, mut warnings } = commands::read(&args.file)?;
    let (mut history, earlier) = args.history.as_deref().map(History::open).transpose()?.unzip();
    args.jobs_out.iter().try_for_each(|path| flags::check_output(path, inputs().chain(&args.history)))?;
    let list = CommandList::new(&source, &commands, earlier.flatten());
    let learns = spec.needs_model && list.can_teach();
    let model = match &args.model {
        Some(path) => Some(args.predictor.load(path)?),
        None => {
            learns.then(|| list.learn(args.seed, args.predictor.choice, &report::training_progress())).transpose()?
        }
    };
    let cpus = args.cpus.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let limits = Limits {
        cpus,
        started: args.max_started.unwrap_or((2 * cpus).clamp(64, MOST_STARTED).max(cpus)),
        timeout: args.timeout.unwrap_or(NEVER),
    };
    let setup = Setup { machine: Machine { cpus, ..Machine::default() }, ..Setup::new(0.0, args.seed) };
    let experiment = list.experiment(setup, model.as_ref())?;
    let (fitted, stands_in) = fit_policy(&spec, &experiment)?;
    warnings.extend(stands_in.then(|| {
        format!("{} has no history to learn from, so this run is a plain MLFQ; --history FILE keeps one", spec.label)
    }));
    warnings.iter().for_each(report::warn);
    let warned = warnings.len();

    let (tasks, json, unprinted) = (list.tasks(&commands), args.json, Arc::new(AtomicUsize::new(0)));
    let ((ended, received), (printed, all_printed)) = (mpsc::channel(), mpsc::channel::<()>());
    let (jobs, backlog) = (tasks.len(), unprinted.clone());
    std::thread::spawn(move || {
        report::live::relay(received, jobs, &backlog, json);
        drop(printed);
    });
    let record = runner::run(fitted.policy(), &tasks, limits, &unprinted, |task, measured: &Measured, output| {
        let Measured { cpu, wall, peak_kib, .. } = *measured;
        let (row, succeeded) = (
            Row { declared: list.declared(task).clone(), cpu, wall, peak_kib, io: io(measured) },
            measured.ending == Ending::Exited(0),
        );
        if let Some(Err(cause)) = history.as_mut().filter(|_| succeeded).map(|history| history.append(&row)) {
            warnings.push(format!("{cause}; no more runs are added to it"));
            history = None;
        }
        unprinted.fetch_add(1, Ordering::Relaxed);
        _ = ended.send((succeeded, output));
    })?;
    drop(ended);
    // After an interruption, a reader that is stuck must not keep this process.
    _ = all_printed.recv_timeout(if record.jobs.iter().all(Option::is_some) {
        Duration::MAX
    } else {
        Duration::from_secs(1)
    });
    let finished = record.jobs.iter().flatten().count();
    let Some(findings) = Findings::of(record, &tasks, limits, &fitted, &experiment)? else {
        fail!("interrupted after {finished} of {}; those that had started were terminated", count(tasks.len(), "job"))
    };
    if findings.held_back > 0 {
        warnings.push(format!(
            "--max-started {} held back {}, which the emulator does not model",
            limits.started,
            count(findings.held_back, "job")
        ));
    }
    warnings[warned..].iter().for_each(report::warn);
    if let Some(path) = &args.jobs_out {
        write_atomically(path, |out| {
            report::comparison::write_jobs(
                out,
                [(spec.label.as_str(), &findings.outcome)].into_iter(),
                &list.trace,
                &findings.jobs,
            )
        })?;
    }
    match args.json {
        true => report::print_json(&report::live::json(
            &findings,
            &commands,
            (&spec.label, &fitted),
            &experiment,
            &warnings,
        ))?,
        false => report::print(report::live::text(&findings, if stands_in { "mlfq" } else { &spec.label }))?,
    }
    match &report::live::failures(&findings, &commands)[..] {
        [] => Ok(()),
        failures => fail!("{} of {} failed:\n  {}", failures.len(), count(tasks.len(), "job"), failures.join("\n  ")),
    }
}
