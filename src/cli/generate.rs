use std::io;
use std::io::Write;
use std::path::PathBuf;

use rayon::prelude::*;
use serde_json::json;
use turnaround_core::engine::{BATCH, Job};
use turnaround_core::error::{Result, misuse};
use turnaround_core::job::{Arrival, Declared};
use turnaround_core::options::up_to;
use turnaround_core::time::{NEVER, readable};

use super::flags;
use super::flags::MachineFlags;
use crate::analysis::{homework, streamed};
use crate::catalog::cpu::Listed;
use crate::files::write_atomically;
use crate::protocol::cpu::scoring::CpuSpec;
use crate::protocol::experiment::Setup;
use crate::protocol::split::DEFAULT_HOLDOUT;
use crate::report::JSON_FORMAT;
use crate::trace::{Column, CsvWriter, Facts, ReadOptions, Trace};
use crate::workload::synthetic::{Sizes, Synthetic, parse_gaps};
use crate::{catalog, report, trace};

/// Write a seeded synthetic trace, or replay one without storing it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround generate --jobs 1e5 --load 0.8 --sizes exp:mean=1s -o jobs.csv\n  \
                        turnaround generate --homework --no-ties --seed 7")]
pub struct Args {
    /// How many jobs
    #[arg(long, value_name = "N", default_value_t = 10_000, default_value_if("homework", "true", "5"), value_parser = job_count)]
    jobs: u32,
    /// The expected load on the CPUs
    #[arg(long, value_name = "L", default_value_t = 0.8, value_parser = turnaround_core::options::positive_number)]
    load: f64,
    /// exp:mean=1s, hyperexp:mean=1s,cv=3, lognormal:mean=1s,sigma=1 or pareto:min=10ms,max=100s,alpha=1.1
    #[arg(long, value_name = "DISTRIBUTION", default_value = "exp:mean=1s")]
    sizes: String,
    /// Draw the runs of this Pro-log, or of any trace
    #[arg(long, value_name = "TRACE", conflicts_with_all = ["sizes", "replay"])]
    from: Option<PathBuf>,
    /// poisson, or bursty:jobs=10,speedup=20
    #[arg(long, value_name = "PROCESS", default_value = "poisson")]
    arrivals: String,
    /// The CSV to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-", conflicts_with = "replay")]
    output: PathBuf,
    /// Replay the jobs under this policy, and print the means; repeat it for several
    #[arg(long, value_name = "POLICY")]
    replay: Vec<String>,
    /// Print one JSON object
    #[arg(long, requires = "replay")]
    json: bool,
    #[command(flatten)]
    homework: HomeworkFlags,
    #[command(flatten)]
    machine: MachineFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Homework")]
struct HomeworkFlags {
    /// Write an exercise in small whole numbers, of 5 jobs unless --jobs says otherwise
    #[arg(long, conflicts_with_all = ["load", "sizes", "from", "arrivals", "replay"])]
    homework: bool,
    /// Give each job this many CPU bursts, with I/O between them
    #[arg(long, value_name = "N", default_value_t = 1, requires = "homework", value_parser = |text: &str| up_to(5, text))]
    bursts: usize,
    /// Leave no tie under fcfs, sjf, srpt, hrrn, priority, or rr with a quantum of 2, 3 or 4
    #[arg(long, requires = "homework")]
    no_ties: bool,
    /// Leave no tie under this policy instead; repeat it for several
    #[arg(long = "for", value_name = "POLICY", requires = "no_ties")]
    policies: Vec<String>,
}

fn job_count(text: &str) -> Result<u32, String> {
    Some(flags::large_count(text)?)
        .filter(|&jobs| jobs <= 4_000_000_000)
        .map(|jobs| jobs as u32)
        .ok_or("give at most 4e9".into())
}

pub fn run(args: &Args) -> Result<()> {
    let setup = args.machine.setup(DEFAULT_HOLDOUT);
    if args.homework.homework {
        return write_homework(args, setup);
    }
    let (sizes, gaps) = (Sizes::parse(&args.sizes)?, parse_gaps(&args.arrivals)?);
    flags::check_output(&args.output, &args.from)?;
    let pool = args.from.as_deref().map(|path| trace::read(path, &ReadOptions::default())).transpose()?;
    pool.iter().for_each(report::warn_of_reading);
    let sizes = pool.as_ref().map_or(sizes, |pool| Sizes::DrawnFrom(&pool.jobs));
    let jobs = Synthetic::new(args.jobs, sizes, gaps, args.load * setup.machine.cpus as f64, setup.seed)?;
    match args.replay.is_empty() {
        true => write_atomically(&args.output, |out| write(out, jobs, pool.as_ref())),
        false => replay(args, &jobs, setup),
    }
}

fn write_homework(args: &Args, setup: Setup) -> Result<()> {
    let HomeworkFlags { bursts, no_ties, policies, .. } = &args.homework;
    if args.jobs > homework::MOST_JOBS {
        misuse!("an exercise has at most {} jobs", homework::MOST_JOBS);
    }
    let usual = homework::USUAL_POLICIES.into_iter().filter(|_| *no_ties && policies.is_empty());
    let policies =
        usual.chain(policies.iter().map(String::as_str)).map(catalog::cpu::parse).collect::<Result<Vec<_>>>()?;
    let jobs = homework::draw(args.jobs, *bursts, &policies, setup.machine, setup.seed)?;
    write_atomically(&args.output, |out| {
        let later = (1..*bursts).map(|number| format!(",io{number},cpu{}", number + 1));
        writeln!(
            out,
            "job,arrival,priority,{}{}",
            if *bursts > 1 { "cpu1" } else { "burst" },
            String::from_iter(later)
        )?;
        for (job, name) in jobs.iter().zip('A'..) {
            let bursts = Vec::from_iter(job.bursts.iter().map(u64::to_string)).join(",");
            writeln!(out, "{name},{},{},{bursts}", job.arrival, job.priority)?;
        }
        Ok(())
    })
}

fn write(out: &mut dyn Write, mut jobs: Synthetic, pool: Option<&Trace>) -> io::Result<()> {
    let mut columns = pool.map_or(vec![Column::Job, Column::Run], |pool| trace::used_columns(pool, &pool.jobs));
    if !columns.contains(&Column::Arrival) {
        columns.insert(1, Column::Arrival);
    }
    let (mut writer, mut batch, nothing) =
        (CsvWriter::new(out, &columns, pool.map_or(&[], |pool| &pool.features))?, Vec::new(), Declared::default());
    let mut written = 0;
    while jobs.jobs_left() > 0 {
        jobs.draw(BATCH, &mut batch);
        for job in batch.drain(..) {
            if job.arrival == NEVER {
                return Err(io::Error::other("the arrivals pass 584 years, the limit of the clock"));
            }
            let drawn = pool.map(|pool| Facts { wait: None, ..Facts::of(pool, &job) });
            writer.write(
                "",
                &Job { known: Arrival { row: written, ..job.known }, ..job },
                drawn.unwrap_or(Facts::declaring(&nothing)),
            )?;
            written += 1;
        }
    }
    writer.finish()
}

fn replay(args: &Args, jobs: &Synthetic, setup: Setup) -> Result<()> {
    let mut specs = catalog::cpu::parse_list(&args.replay, Listed::Always)?;
    specs.retain(|spec| !spec.learns || args.replay.contains(&spec.label));
    let results = specs.par_iter().map(|spec| streamed::replay(spec, jobs.clone(), setup));
    let results = specs.iter().zip(results.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?);
    if args.json {
        let policy = |(spec, (oracle, means)): (&CpuSpec, _)| {
            report::merged(json!({"policy": spec.label, "oracle": oracle}), json!(means))
        };
        let policies = Vec::from_iter(results.map(policy));
        return report::print_json(&json!({"format": JSON_FORMAT, "jobs": args.jobs, "policies": policies}));
    }
    let rows = results.map(|(spec, (oracle, means))| {
        vec![
            format!("{}{}", spec.label, if oracle { " (oracle)" } else { "" }),
            readable(means.mean_turnaround_s),
            format!("{:.2}", means.mean_slowdown),
            readable(means.mean_response_s),
            means.switches.to_string(),
        ]
    });
    report::print(report::table(&["policy", "mean turnaround", "slowdown", "response", "switches"], 1, rows))
}
