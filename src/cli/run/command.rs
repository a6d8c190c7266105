use std::sync::mpsc;
use std::time::Duration;

use turnaround_core::engine::Machine;
use turnaround_core::error::{Context, Result, fail};
use turnaround_core::forecast::Model;

use super::args::Args;
use crate::files::write_atomically;
use crate::live::findings::Findings;
use crate::live::joblog::{JobLog, Skipped, resume, strangers};
use crate::live::plan::{CommandList, fit_policy};
use crate::live::recorder::{Logs, Recorder};
use crate::live::runner::{Limits, RunRecord};
use crate::live::{runner, shell};
use crate::profile::History;
use crate::protocol::cpu::scoring::CpuSpec;
use crate::protocol::experiment::{Experiment, Setup};
use crate::report::count;
use crate::report::live::RunReport;
use crate::trace::commands;
use crate::{catalog, report};

pub fn run(args: &Args) -> Result<()> {
    runner::check_system()?;
    let limits = args.limits();
    let (spec, shell) = (catalog::cpu::parse(args.policy(limits))?, shell::find(&args.shell)?);
    args.check_outputs()?;
    let mut file = commands::read(&args.file)?;
    let joblog = args.joblog().map(|(path, appends)| JobLog::open(path, appends)).transpose()?;
    let resumed = joblog.as_ref().filter(|_| args.resumes());
    file.warnings.extend(resumed.and_then(|joblog| strangers(joblog, &file.commands)));
    let skipped = resumed.map_or(Vec::new(), |joblog| resume(joblog, &mut file.commands, args.resume_failed));
    let mut warnings = [file.warnings.clone(), shell::warnings(&shell, &file)].concat();

    let (history, past) = args.history().map(History::open).transpose()?.unzip();
    let list = CommandList::new(&file.source, &file.commands, past.unwrap_or_default(), limits.runs_to_end);
    let model = model(args, &spec, &list)?;
    let machine = Machine { cpus: limits.cpus, ..Machine::default() };
    let experiment =
        list.experiment(Setup { machine, goal: args.goal, ..Setup::new(0.0, args.seed) }, model.as_ref())?;
    let (stand_in, in_words) =
        if limits.runs_to_end { ("fcfs", "keeps the file's order") } else { ("mlfq", "is a plain MLFQ") };
    let (fitted, stands_in) = fit_policy(&spec, stand_in, &experiment)?;
    if stands_in && !file.commands.is_empty() {
        let remedy = if history.is_some() { "the next one will learn from it" } else { "--history FILE keeps one" };
        warnings.push(format!("there is no history to learn from, so this run {in_words}; {remedy}"));
    }
    warnings.iter().for_each(report::warn);
    if !skipped.is_empty() {
        report::note(format_args!(
            "the joblog holds {}; {} left to run",
            count(skipped.len(), "job"),
            file.commands.len()
        ));
    }

    let tasks = list.tasks();
    let run_jobs = |recorder: &mut Recorder| runner::run(fitted.policy(), &tasks, &shell, limits, recorder);
    let Executed { record, mut later_warnings, is_output_whole } =
        execute(args, &list, &skipped, Logs { history, joblog }, &experiment, run_jobs)?;
    later_warnings.extend(warnings_of_waits(args, limits, &record));
    later_warnings.iter().for_each(report::warn);
    warnings.extend(later_warnings);
    if record.was_interrupted {
        let (finished, all) = (record.jobs.iter().flatten().count(), count(file.commands.len(), "job"));
        let sequel = if args.joblog().is_some() { ", and --resume goes on from here" } else { "" };
        fail!("interrupted after {finished} of {all}; those that had started were terminated{sequel}");
    }

    let findings = Findings::of(&record, &tasks, limits, &fitted, &experiment)?;
    if let (Some(path), Some(Findings { outcome, jobs, .. })) = (&args.jobs_out, &findings) {
        let outcomes = [(spec.label.as_str(), outcome)].into_iter();
        write_atomically(path, |out| report::comparison::write_jobs(out, outcomes, &list.trace, jobs))?;
    }
    let (findings, experiment) = (findings.as_ref(), &experiment);
    let summary = RunReport { commands: &file.commands, skipped: &skipped, record: &record, findings, experiment };
    if args.json {
        report::print_json(&summary.json(&spec.label, &fitted, &warnings))?;
    } else if let Some(text) = summary.text(if stands_in { stand_in } else { &spec.label }) {
        report::print_aside(&text);
    }
    match summary.complaint() {
        Some(complaint) => fail!("{complaint}"),
        None if !is_output_whole => fail!("some of the jobs' output could not be written"),
        None => Ok(()),
    }
}

fn model(args: &Args, spec: &CpuSpec, list: &CommandList) -> Result<Option<Model>> {
    let learn = || list.learn(args.seed, args.predictor.choice, &report::training_progress());
    match &args.model {
        Some(path) => args.predictor.load(path).map(Some),
        None => (spec.needs_model && list.can_teach()).then(learn).transpose(),
    }
}

struct Executed {
    record: RunRecord,
    later_warnings: Vec<String>,
    is_output_whole: bool,
}

/// Runs the jobs, beside a thread that prints their output.
fn execute(
    args: &Args,
    list: &CommandList,
    skipped: &[Skipped],
    logs: Logs,
    experiment: &Experiment,
    run_jobs: impl FnOnce(&mut Recorder) -> Result<RunRecord>,
) -> Result<Executed> {
    let ((news, received), (relayed, all_relayed)) = (mpsc::channel(), mpsc::channel());
    let mut recorder = Recorder::new(list, logs, args.halt, args.keep_order, news)?;
    let (progress, backlog, json) =
        (report::progress(list.commands.len(), "jobs"), recorder.backlog_counter(), args.json);
    recorder.time_left = (!progress.is_hidden()).then(|| list.time_left(experiment));
    let relay = move || relayed.send(report::relay::relay(received, &progress, &backlog, json));
    std::thread::Builder::new().spawn(relay).at("cannot prepare the run")?;

    recorder.begin(skipped)?;
    let record = run_jobs(&mut recorder)?;
    let (later_warnings, _outputs) = recorder.finish();
    // After an interruption, a reader that is stuck must not keep this process.
    let patience = if record.was_interrupted { Duration::from_secs(1) } else { Duration::MAX };
    let is_output_whole = all_relayed.recv_timeout(patience).unwrap_or(false);
    Ok(Executed { record, later_warnings, is_output_whole })
}

fn warnings_of_waits(args: &Args, limits: Limits, record: &RunRecord) -> impl Iterator<Item = String> {
    let by_cap = (record.held_back > 0).then(|| {
        let (cap, held_back) = (args.cap_flag(limits), count(record.held_back, "job"));
        format!("{cap} {} held back {held_back}, which the emulator does not model", limits.started)
    });
    let by_shortage = record.ran_short_at.map(|jobs| {
        format!("jobs waited, since the limits on open files or processes left room for {jobs} at once; see ulimit -n and -u")
    });
    by_cap.into_iter().chain(by_shortage)
}
