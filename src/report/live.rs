//! The summary of `run`.

use serde_json::{Value, json};
use turnaround_core::metrics::Summary;
use turnaround_core::time::{readable, seconds};

use super::format::{JSON_FORMAT, count, merged, percent, printable, quanta_in_seconds, table};
use crate::live::findings::Findings;
use crate::live::joblog::Skipped;
use crate::live::runner::{Ending, RunRecord};
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::experiment::Experiment;
use crate::protocol::goal::Goal;
use crate::protocol::predictor::Supplied;
use crate::trace::commands::Command;

pub struct RunReport<'a> {
    /// Those that were to run now.
    pub commands: &'a [Command],
    pub skipped: &'a [Skipped],
    pub record: &'a RunRecord,
    pub findings: Option<&'a Findings>,
    pub experiment: &'a Experiment<'a>,
}

fn status(ending: &Ending) -> String {
    match ending {
        Ending::Exited(code) => format!("exit code {code}"),
        Ending::Signalled(_, name) => format!("killed by {name}"),
        Ending::OutputLost(cause) => format!("its output could not be kept: {cause}"),
        Ending::TimedOut => "timed out (--timeout)".to_owned(),
        Ending::NotStarted(cause) => format!("could not start: {cause}"),
    }
}

impl RunReport<'_> {
    /// With whether each is from an earlier run.
    fn failures(&self) -> impl Iterator<Item = (&Command, &Ending, bool)> {
        let earlier = self.skipped.iter().map(|job| (&job.command, &job.ending, true));
        let own = self.commands.iter().zip(&self.record.jobs);
        let own = own.filter_map(|(command, job)| Some((command, &job.as_ref()?.ending, false)));
        earlier.chain(own).filter(|failure| *failure.1 != Ending::Exited(0))
    }

    fn unfinished(&self) -> usize {
        self.record.jobs.iter().filter(|job| job.is_none()).count()
    }

    /// The error, if any job has failed.
    pub fn complaint(&self) -> Option<String> {
        let line = |(command, ending, is_earlier): (&Command, &Ending, bool)| {
            let when = if is_earlier { " in an earlier run (--resume-failed repeats it)" } else { "" };
            printable(&format!("job {}, {}{when}: {}", command.name, status(ending), command.text))
        };
        let lines = Some(Vec::from_iter(self.failures().map(line))).filter(|lines| !lines.is_empty())?;
        let halted = match self.unfinished() {
            0 => String::new(),
            unfinished => format!(", and --halt left {unfinished} undone"),
        };
        let all = count(self.commands.len() + self.skipped.len(), "job");
        Some(format!("{} of {all} failed{halted}:\n  {}", lines.len(), lines.join("\n  ")))
    }

    fn own_share(&self, findings: &Findings) -> f64 {
        seconds(self.record.own_cpu) / findings.summary.means.makespan_s.max(1e-9)
    }

    pub fn text(&self, label: &str) -> Option<String> {
        let (findings, setup) = (self.findings?, self.experiment.setup);
        let row = |(name, summary): (String, &Summary)| {
            let times = [summary.means.mean_turnaround_s, summary.p99_turnaround_s, summary.means.makespan_s];
            [name].into_iter().chain(times.map(readable)).collect()
        };
        let mut rows =
            vec![(format!("{label}, measured"), &findings.summary), (format!("{label}, emulated"), &findings.emulated)];
        rows.extend((label != "fcfs").then(|| ("fcfs, emulated".to_owned(), &findings.emulated_fcfs)));
        let bound = ["lower bound", "", "", &readable(seconds(findings.least_makespan))].map(String::from).to_vec();
        let rows = rows.into_iter().map(row).chain((setup.goal == Goal::Makespan).then_some(bound));
        let table = table(&["", "mean turnaround", "p99", "makespan"], 1, rows);
        let (jobs, cpus) = (count(findings.jobs.len(), "job"), count(setup.machine.cpus, "CPU"));
        Some(format!(
            "\n{jobs} on {cpus}; the scheduler itself used {} of a CPU\n\n{table}",
            percent(self.own_share(findings))
        ))
    }

    pub fn json(&self, label: &str, fitted: &FittedPolicy, warnings: &[String]) -> Value {
        let Self { findings, experiment, .. } = *self;
        let emulated = json!({
            "emulated_mean_turnaround_s": findings.map(|found| found.emulated.means.mean_turnaround_s),
            "emulated_fcfs_mean_turnaround_s": findings.map(|found| found.emulated_fcfs.means.mean_turnaround_s),
            "emulated_makespan_s": findings.map(|found| found.emulated.means.makespan_s),
            "emulated_fcfs_makespan_s": findings.map(|found| found.emulated_fcfs.means.makespan_s),
        });
        let policy = |findings: &Findings| {
            let mut policy =
                merged(merged(json!({"policy": label, "oracle": false}), json!(findings.summary)), emulated.clone());
            if let Some(quanta) = &fitted.quanta {
                policy["quanta_s"] = quanta_in_seconds(quanta);
            }
            policy
        };
        let failure = |(command, ending, _): (&Command, &Ending, bool)| {
            let code = if let Ending::Exited(code) = ending { Some(code) } else { None };
            json!({"job": command.name, "command": command.text, "exit_code": code, "status": status(ending)})
        };
        let object = json!({
            "format": JSON_FORMAT,
            "jobs": self.commands.len() - self.unfinished(),
            "done_earlier": self.skipped.len(),
            "undone": self.unfinished(),
            "trained_on": experiment.split.training.len(),
            "predictor": experiment.in_use().map(Supplied::name),
            "skipped": {},
            "cpus": experiment.setup.machine.cpus,
            "goal": experiment.setup.goal,
            "policies": Value::from_iter(findings.map(policy)),
            "failed": Value::from_iter(self.failures().map(failure)),
            "scheduler_cpu_share": findings.map(|found| self.own_share(found)),
            "warnings": warnings,
            "mean_turnaround_s": findings.map(|found| found.summary.means.mean_turnaround_s),
            "makespan_s": findings.map(|found| found.summary.means.makespan_s),
            "lower_bound_s": findings.map(|found| seconds(found.least_makespan)),
        });
        merged(object, emulated)
    }
}
