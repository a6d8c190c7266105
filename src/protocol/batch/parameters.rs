//! Every parameter of Taylor's model, from flags, a file or a policy's options.

use std::path::Path;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde::Deserialize;
use turnaround_core::admission::{TaylorOptions, Valuation, Weights, parse_weights};
use turnaround_core::error::{Context, Result};
use turnaround_core::options::{Options, not_negative};

use crate::files;
use crate::workload::taylor::{Class, JobQueue};

const MOST_JOBS: u64 = 10_000_000;
const MOST_DEVICES: u32 = 64;
/// Two years.
const MOST_MINUTES: u32 = 1_000_000;

#[derive(Debug, Clone, Default, Deserialize, clap::Args)]
#[serde(deny_unknown_fields)]
#[command(next_help_heading = "Taylor's model")]
pub struct Parameters {
    /// Hours of arrivals [default: 1000]
    #[arg(long, value_name = "N")]
    hours: Option<u32>,
    /// Jobs that arrive at the start of each hour [default: 8]
    #[arg(long, value_name = "N")]
    #[serde(alias = "jobs-per-hour")]
    jobs_per_hour: Option<u32>,
    #[arg(skip)]
    pub capacity: Option<u64>,
    /// I/O devices, a second constraint; a job of the default classes needs 0 to 2
    #[arg(long, value_name = "N")]
    pub devices: Option<u32>,
    /// The deviation of a run time, as a share of its estimate [default: 0.163]
    #[arg(long, value_name = "SHARE")]
    noise: Option<f64>,
    /// A class of jobs in place of the six, as in A:share=0.5,storage=1/100,minutes=1/15,devices=0/2; repeat it
    #[arg(long, value_name = "CLASS", value_parser = class)]
    #[serde(default, alias = "classes")]
    class: Vec<Class>,
    /// The first weights of storage × time, short time and small storage [default: 1/1/1]
    #[arg(long, value_name = "W1/W2/W3", value_parser = parse_weights)]
    weights: Option<Weights>,
    /// The value of a job [default: corrected]
    #[arg(long, ignore_case = true, value_parser = valuations())]
    value: Option<Valuation>,
    /// How far a decision moves the weights [default: 0.05]
    #[arg(long, value_name = "SHARE")]
    step: Option<f64>,
    /// How much of a probability survives one reinforcement [default: 0.9]
    #[arg(long, value_name = "SHARE")]
    theta: Option<f64>,
    /// Average this many finished jobs before adapting [default: 1]
    #[arg(long, value_name = "N")]
    group: Option<usize>,
    /// The knapsack takes at most this many of the oldest jobs that fit [default: 1000; for a trace, 100]
    #[arg(id = "knapsack_window", long = "knapsack-window", value_name = "N")]
    window: Option<usize>,
    /// A job is large above this [default: half the largest; for a trace, the median]
    #[arg(long, value_name = "AMOUNT")]
    pub large: Option<u64>,
    /// A job is long above this many minutes [default: as for --large]
    #[arg(long, value_name = "MINUTES")]
    pub long: Option<f64>,
}

fn valuations() -> impl TypedValueParser<Value = Valuation> {
    let corrected = PossibleValue::new("corrected").help("w1·c·r + w2·(1 − r) + w3·(1 − c)");
    let printed = PossibleValue::new("printed").help("w1·c·r − w2·r − w3·c, which is negative at equal weights");
    PossibleValuesParser::new([corrected, printed]).try_map(|text| Valuation::parse(&text))
}

fn class(text: &str) -> Result<Class> {
    let options = Options::parse(text)?;
    options.allow_only(&["share", "storage", "minutes", "devices"])?;
    let range = |text: &str| {
        let ends: Result<Vec<u32>, _> = text.split('/').map(|end| end.trim().parse()).collect();
        ends.ok().and_then(|ends| ends.try_into().ok()).ok_or("give the least and the most, as in 1/100".to_owned())
    };
    let incomplete = || options.mistake("a class needs share, storage and minutes");
    Ok(Class {
        name: text.split(':').next().unwrap_or_default().to_owned(),
        share: options.get("share", not_negative)?.ok_or_else(incomplete)?,
        storage: options.get("storage", range)?.ok_or_else(incomplete)?,
        minutes: options.get("minutes", range)?.ok_or_else(incomplete)?,
        devices: options.get("devices", range)?.unwrap_or(Class::usual_devices()),
    })
}

impl Parameters {
    pub fn load(path: &Path) -> Result<Self> {
        files::read_toml::<Self>(path)?.checked().at(path.display())
    }

    pub fn for_policies(&self) -> TaylorOptions {
        let Self { weights, value, window, step, theta, group, .. } = *self;
        TaylorOptions { weights, value, window, step, theta, group }
    }

    /// These where they are given, and `others` elsewhere.
    pub fn or(&self, others: &Self) -> Self {
        macro_rules! merged {
            ($($field:ident),*) => {
                Self { $($field: self.$field.or(others.$field),)* class: if self.class.is_empty() { others } else { self }.class.clone() }
            };
        }
        merged!(hours, jobs_per_hour, capacity, devices, noise, weights, value, step, theta, group, window, large, long)
    }

    /// Whether any is given that only the made-up jobs have.
    pub fn shape_the_queue(&self) -> bool {
        self.hours.or(self.jobs_per_hour).or(self.devices).is_some() || self.noise.is_some() || !self.class.is_empty()
    }

    pub fn job_queue(&self) -> JobQueue {
        JobQueue {
            hours: self.hours.unwrap_or(1000),
            jobs_per_hour: self.jobs_per_hour.unwrap_or(8),
            noise: self.noise.unwrap_or(0.163),
            classes: if self.class.is_empty() { Class::six() } else { self.class.clone() },
        }
    }

    pub fn checked(self) -> Result<Self, String> {
        self.for_policies().checked()?;
        let queue = self.job_queue();
        let jobs = u64::from(queue.hours) * u64::from(queue.jobs_per_hour);
        let all_classes = |holds: fn(&Class) -> bool| queue.classes.iter().all(holds);
        let rules = [
            (
                (1..=MOST_JOBS).contains(&jobs) && queue.hours <= 1_000_000,
                "hours × jobs per hour is 1 to 10 million, in at most a million hours",
            ),
            (self.capacity != Some(0), "the capacity is above 0"),
            (self.devices.is_none_or(|devices| devices <= MOST_DEVICES), "there are at most 64 devices"),
            ((0.0..=10.0).contains(&queue.noise), "the noise is 0 to 10"),
            (self.long.is_none_or(|long| long >= 0.0), "`long` is not negative"),
            (all_classes(|class| class.share >= 0.0), "a class's share is not negative"),
            (
                (queue.classes.iter().map(|class| class.share).sum::<f64>() - 1.0).abs() < 0.005,
                "the classes' shares sum to 1",
            ),
            (
                all_classes(|class| {
                    [class.storage, class.minutes, class.devices].iter().all(|range| range.is_sorted())
                }),
                "a range has its least first",
            ),
            (
                all_classes(|class| class.storage[0] > 0 && class.minutes[0] > 0 && class.minutes[1] <= MOST_MINUTES),
                "storage is at least 1, and minutes are 1 to a million",
            ),
        ];
        rules.into_iter().find(|rule| !rule.0).map_or(Ok(self), |(_, rule)| Err(format!("out of range: {rule}")))
    }
}
