use std::path::PathBuf;

use turnaround_core::admission::slurm::Request;
use turnaround_core::admission::slurm::site::Memory;
use turnaround_core::error::{Result, fail, misuse};
use turnaround_core::time::{self, Nanos};

use crate::analysis::starts::backtest::Backtest;
use crate::cli::flags;
use crate::protocol::batch::cluster::Cluster;
use crate::protocol::split::DEFAULT_HOLDOUT;
use crate::report::eta;
use crate::site::{SiteFiles, values};
use crate::slurm::eta::estimate;
use crate::slurm::queue::QueuedJob;
use crate::trace::ReadOptions;
use crate::{report, saved};

/// Forecast when waiting jobs will start and end
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround slurm eta 4711\n  turnaround slurm eta --cpus 64 --time 4h\n  \
                        turnaround slurm eta --backtest my-cluster")]
pub struct Args {
    /// Jobs, arrays or tasks, as in 4711 or 4711_3 [default: all waiting jobs]
    #[arg(value_name = "JOBID", value_delimiter = ',')]
    jobs: Vec<String>,
    /// Only this user's jobs; for a new job, its owner [default: you]
    #[arg(short, long, value_name = "NAME")]
    user: Option<String>,
    /// Forecast run times with this file from `train` or from the adviser
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Seeds every draw
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    new: NewJob,
    #[command(flatten)]
    test: Test,
    #[command(flatten)]
    site: SiteFiles,
}

#[derive(clap::Args)]
#[command(next_help_heading = "A job that is not yet submitted")]
struct NewJob {
    /// Its CPUs
    #[arg(long, value_name = "N", value_parser = values::positive)]
    cpus: Option<u32>,
    /// Its time limit, as in 4h or 4:00:00
    #[arg(long, value_name = "TIME", value_parser = limit)]
    time: Option<Nanos>,
    /// Its nodes [default: any number]
    #[arg(long, value_name = "N", value_parser = values::positive)]
    nodes: Option<u32>,
    /// Its GPUs
    #[arg(long, value_name = "N", value_parser = values::count)]
    gpus: Option<u32>,
    /// Its memory on each node, as in 64G
    #[arg(long, value_name = "SIZE", value_parser = values::memory)]
    mem: Option<u64>,
    /// Its partition
    #[arg(short, long, value_name = "NAME")]
    partition: Option<String>,
    /// Its account
    #[arg(short = 'A', long, value_name = "NAME")]
    account: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Testing the forecasts on a log")]
struct Test {
    /// A log, or a folder from `slurm export`
    #[arg(long, value_name = "LOG", conflicts_with_all = ["jobs", "user", "NewJob"])]
    backtest: Option<PathBuf>,
    /// The share of its jobs that is scored
    #[arg(long, value_name = "SHARE", default_value_t = DEFAULT_HOLDOUT, value_parser = flags::holdout, requires = "backtest")]
    holdout: f64,
    /// Take the starts of the replay of `slurm`, in place of the recorded ones
    #[arg(long, requires = "backtest")]
    emulated: bool,
    /// Score at most this many of the jobs that waited, evenly spaced
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = values::positive, requires = "backtest")]
    max_jobs: u32,
}

fn limit(text: &str) -> Result<Nanos, String> {
    values::time(text).ok().filter(|&time| time > 0).map_or_else(|| time::parse_positive(text), Ok)
}

impl NewJob {
    fn job(&self, user: Option<&String>) -> Option<QueuedJob> {
        let [partition, account] = [&self.partition, &self.account].map(|name| name.clone().unwrap_or_default());
        let request = Request {
            account,
            partition,
            cpus: self.cpus.unwrap_or(0),
            gpus: self.gpus.unwrap_or(0),
            nodes: self.nodes,
            memory: self.mem.map(Memory::PerNode),
            limit: self.time,
            ..Request::default()
        };
        let user = user.cloned().or_else(|| ["USER", "LOGNAME"].iter().find_map(|name| std::env::var(name).ok()));
        (request != Request::default()).then(|| QueuedJob {
            id: "new".to_owned(),
            is_flexible: Some(self.nodes.is_none()),
            request: Request { user: user.unwrap_or_default(), cpus: request.cpus.max(1), ..request },
            priority: 1,
            ..QueuedJob::default()
        })
    }
}

pub fn run(args: &Args) -> Result<()> {
    let model = args.model.as_deref().map(saved::model::load).transpose()?;
    if model.as_ref().is_some_and(|model| !model.features().is_empty()) {
        misuse!("the model was trained with --feature, whose values `eta` does not have");
    }
    if let Some(log) = &args.test.backtest {
        let mut files = args.site.clone();
        let log = files.complete_from(log)?;
        let Some(config) = files.read()? else {
            misuse!("--backtest needs --slurm-conf, or a folder from `slurm export`")
        };
        let trace = flags::read_trace(&log, &ReadOptions { keeps_slurm_details: true, ..ReadOptions::default() })?;
        let Test { holdout, emulated, max_jobs, .. } = args.test;
        let test = Backtest { holdout, is_emulated: emulated, max_jobs: max_jobs as usize, seed: args.seed };
        let found =
            test.run(&Cluster::of_site(&trace, &config)?, model.as_ref(), |jobs| report::progress(jobs, "jobs"))?;
        trace.doubts_with_source().iter().for_each(report::warn);
        return if args.json {
            report::print_json(&eta::backtest_json(&found))
        } else {
            report::print(eta::backtest_text(&found, &trace.source))
        };
    }
    if args.site != SiteFiles::default() {
        misuse!("the files of a cluster are for --backtest; without it, Slurm itself is asked");
    }
    let new = args.new.job(args.user.as_ref());
    let names =
        |id: &String, job: &QueuedJob| [&job.id, &job.number().to_string(), &job.record.to_string()].contains(&id);
    let takes_all = args.jobs.is_empty() && new.is_none();
    let is_chosen = |job: &QueuedJob| match takes_all {
        true => job.start.is_none() && args.user.as_ref().is_none_or(|user| *user == job.request.user),
        false => args.jobs.iter().any(|id| names(id, job)),
    };
    let answer = estimate(is_chosen, new, model.as_ref(), args.seed)?;
    answer.warnings.iter().for_each(report::warn);
    if let Some(missing) = args.jobs.iter().find(|id| !answer.estimates.iter().any(|estimate| names(id, &estimate.job)))
    {
        fail!("no job {missing} is waiting or running");
    }
    if args.json { report::print_json(&eta::json(&answer)) } else { report::print(eta::text(&answer)) }
}
