use std::path::{Path, PathBuf};

use turnaround_core::engine::MOST_CPUS;
use turnaround_core::error::{Result, misuse};
use turnaround_core::options::up_to;
use turnaround_core::time;
use turnaround_core::time::{NEVER, Nanos};

use crate::catalog::cpu::LONGEST_FIRST;
use crate::cli::flags;
use crate::live::halt::Halt;
use crate::live::runner::Limits;
use crate::protocol::goal::Goal;

const FOLDER_HISTORY: &str = ".turnaround-history.csv";
/// By default, on however many CPUs.
const MOST_STARTED: usize = 400;

/// Run shell commands so that they end early on average, or so that the last one does
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround run jobs.txt -j 8 --goal makespan --history history.csv")]
pub struct Args {
    /// A command a line, or a CSV of command and arrival_s; - is standard input
    pub file: PathBuf,
    /// What to shorten; for the makespan, the longest jobs start first, and none is ever stopped
    #[arg(long, value_enum, ignore_case = true, default_value = "turnaround")]
    pub goal: Goal,
    /// Never let more than N jobs exist, as in make and xargs
    #[arg(long, short = 'j', value_name = "N", value_parser = flags::cpus)]
    jobs: Option<usize>,
    /// Jobs that compute at once; others may be stopped, or waiting for I/O [default: that of -j, or the machine's CPUs]
    #[arg(long, value_name = "N", value_parser = flags::cpus)]
    cpus: Option<usize>,
    /// The most jobs that are started but unfinished, since stopped jobs keep their memory [default: 64, or 2 a CPU]
    #[arg(long, value_name = "N", value_parser = |text: &str| up_to(2 * MOST_CPUS, text))]
    max_started: Option<usize>,
    /// The shell that runs each command, such as bash
    #[arg(long, value_name = "PROGRAM", default_value = "/bin/sh")]
    pub shell: PathBuf,

    /// NAME[:key=value,…], of any policy but an oracle [default: neural-mlfq; with -j, sprpt:predictor=forecast; for the makespan, longest-first]
    #[arg(long, value_name = "POLICY", help_heading = "Learning")]
    policy: Option<String>,
    /// A Pro-log to learn from, to which every run that succeeds is added [default: .turnaround-history.csv, if it exists]
    #[arg(long, value_name = "FILE", help_heading = "Learning")]
    history: Option<PathBuf>,
    /// Leave this folder's history alone
    #[arg(long, conflicts_with = "history", help_heading = "Learning")]
    no_history: bool,
    /// Forecast with this file from `train`
    #[arg(long, value_name = "FILE", help_heading = "Learning")]
    pub model: Option<PathBuf>,
    /// Seeds the training
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Learning")]
    pub seed: u64,

    /// Kill a job after this long, not counting the time that it is stopped
    #[arg(long, alias = "time-limit", value_name = "TIME", value_parser = time::parse_positive, help_heading = "Failures")]
    timeout: Option<Nanos>,
    /// Start a job that fails up to N more times
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Failures")]
    retries: u32,
    /// After a failure, start no more jobs (soon), or end all (now); also as in soon,fail=3 or now,fail=10%
    #[arg(long, value_name = "WHEN", default_value = "never", num_args = 0..=1, default_missing_value = "soon", help_heading = "Failures")]
    pub halt: Halt,
    /// Log each job as it ends, in GNU parallel's format; +FILE appends
    #[arg(long, value_name = "FILE", help_heading = "Failures")]
    joblog: Option<PathBuf>,
    /// Skip the jobs that the joblog holds
    #[arg(long, requires = "joblog", help_heading = "Failures")]
    resume: bool,
    /// Skip only those that succeeded
    #[arg(long, requires = "joblog", help_heading = "Failures")]
    pub resume_failed: bool,

    /// Print the jobs' output in the order of the file
    #[arg(long, short = 'k', help_heading = "Output")]
    pub keep_order: bool,
    /// Print one JSON object; the jobs' output goes to standard error
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// Write each job's arrival, CPU time, start and finish
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    pub jobs_out: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Learning")]
    pub predictor: flags::PredictorFlag,
}

impl Args {
    pub fn policy(&self, limits: Limits) -> &str {
        self.policy.as_deref().unwrap_or(match self.goal {
            Goal::Makespan => LONGEST_FIRST,
            // neural-mlfq tries a job that may be short, which pays only if it can be stopped again.
            Goal::Turnaround if limits.runs_to_end => "sprpt:predictor=forecast",
            Goal::Turnaround => "neural-mlfq",
        })
    }

    pub fn history(&self) -> Option<&Path> {
        self.history.as_deref().or(Some(Path::new(FOLDER_HISTORY)).filter(|file| !self.no_history && file.is_file()))
    }

    pub fn resumes(&self) -> bool {
        self.resume || self.resume_failed
    }

    /// With whether its rows are kept.
    pub fn joblog(&self) -> Option<(&Path, bool)> {
        let path = self.joblog.as_deref()?;
        let appended = path.to_str().and_then(|name| name.strip_prefix('+')).map(Path::new);
        Some((appended.unwrap_or(path), appended.is_some() || self.resumes()))
    }

    pub fn limits(&self) -> Limits {
        let cpus =
            self.cpus.or(self.jobs).unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let cap = [self.jobs, self.max_started].into_iter().flatten().min();
        let started = cap.unwrap_or((2 * cpus).clamp(64, MOST_STARTED).max(cpus));
        // With no room for one more job, stopping one would gain nothing.
        let runs_to_end = self.goal == Goal::Makespan || self.jobs.is_some_and(|jobs| jobs <= cpus);
        let cpus = if runs_to_end { cpus.min(started) } else { cpus };
        Limits { cpus, started, runs_to_end, timeout: self.timeout.unwrap_or(NEVER), retries: self.retries }
    }

    /// The flag that caps the jobs that exist.
    pub fn cap_flag(&self, limits: Limits) -> &'static str {
        if self.jobs == Some(limits.started) { "-j" } else { "--max-started" }
    }

    /// No file may be written over an input, or over another one.
    pub fn check_outputs(&self) -> Result<()> {
        let outputs = [self.history(), self.joblog().map(|(path, _)| path), self.jobs_out.as_deref()];
        let mut taken = Vec::from_iter(self.model.iter().chain([&self.file]).cloned());
        for output in outputs.into_iter().flatten() {
            if output == Path::new("-") {
                misuse!("standard output is the jobs'; give --history, --joblog and --jobs-out a file");
            }
            flags::check_output(output, &taken)?;
            if taken.iter().any(|other| std::path::absolute(other).ok() == std::path::absolute(output).ok()) {
                misuse!("two outputs would both go to {}", output.display());
            }
            taken.push(output.to_owned());
        }
        Ok(())
    }
}
