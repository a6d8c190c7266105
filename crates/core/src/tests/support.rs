use ndarray::{Array1, Array2};

use crate::admission::{Admission, Need, ResourceRequest};
use crate::engine;
use crate::engine::{Event, Job, Jobs, Keep, Machine, batch};
use crate::forecast::features::Scale;
use crate::forecast::memory::FeatureConfig;
use crate::forecast::network::{Dense, FeatureScaler, LAYERS, Network};
use crate::forecast::{
    Average, Declares, Description, Feed, Forecast, Forecaster, Model, Quantiles, Recent, TraceForecaster, log_seconds,
};
use crate::job::Declared;
use crate::options::Options;
use crate::oracle::{AnyPolicy, JobView, TrueBursts};
use crate::policy::{DefaultQuanta, Multilevel, MultilevelOptions, PlainOptions, Policy, Surroundings};
use crate::time::{NEVER, Nanos, SECOND};

/// From each job's arrival and run time. Each declares something of its own.
pub fn jobs(times: &[(Nanos, Nanos)]) -> Vec<Job> {
    let job = |(row, &(arrival, run)): (u32, &(Nanos, Nanos))| {
        let mut job = Job::plain(row, arrival, run);
        job.known.declared = row;
        job
    };
    (0..).zip(times).map(job).collect()
}

pub fn in_seconds(times: &[(u64, u64)]) -> Vec<Job> {
    jobs(&Vec::from_iter(times.iter().map(|&(arrival, run)| (arrival * SECOND, run * SECOND))))
}

pub fn programs(count: usize) -> Vec<Declared> {
    (0..count).map(|program| Declared { program: format!("p{program}"), ..Declared::default() }).collect()
}

/// The first estimate of each job of [`jobs`].
pub fn estimates(of_each: &[Nanos]) -> Recent {
    let mut recent = Recent::new(Average::LastTwo, &programs(of_each.len()), 1);
    jobs(&Vec::from_iter(of_each.iter().map(|&run| (0, run)))).iter().for_each(|job| recent.record(job.known, job.run));
    recent
}

pub fn plain<'a, O: PlainOptions>(options: &str, declared: &'a [Declared], cpus: usize) -> O::Policy<'a> {
    let options = O::parse(&Options::parse(&format!("policy:{options}")).unwrap()).unwrap();
    options.suit(&Vec::from_iter(declared)).unwrap().build(Surroundings {
        quanta: DefaultQuanta::ScaledTo(4.0),
        declared,
        cpus,
        seed: 1,
    })
}

pub fn multilevel<'a>(options: &str, declared: &'a [Declared]) -> Multilevel<'a, TrueBursts> {
    let options = MultilevelOptions::parse(&Options::parse(&format!("multilevel:{options}")).unwrap()).unwrap();
    Multilevel::new(
        TrueBursts,
        declared,
        options.suit(&Vec::from_iter(declared), DefaultQuanta::ScaledTo(4.0)).unwrap(),
    )
}

pub fn events<'a>(
    policy: impl Policy<Sees: JobView>,
    jobs: impl Into<Jobs<'a>>,
    machine: Machine,
) -> Vec<(Nanos, Event)> {
    let mut events = Vec::new();
    engine::watch(AnyPolicy::new(policy), jobs, machine, &mut events).unwrap();
    events
}

/// A letter for each nanosecond of one CPU, from A for the first job; a dot where it idles.
pub fn gantt<'a>(policy: impl Policy<Sees: JobView>, jobs: impl Into<Jobs<'a>>) -> String {
    let mut chart = String::new();
    for (now, event) in events(policy, jobs, Machine::default()) {
        if let Event::Stopped { job, from, .. } = event {
            chart += &".".repeat(from as usize - chart.len());
            chart.extend((from..now).map(|_| char::from(b'A' + job as u8)));
        }
    }
    chart
}

/// The queue in which a job had each of its turns.
pub fn queues(policy: impl Policy<Sees: JobView>, jobs: &[Job], chosen: usize) -> Vec<usize> {
    let queue = |(_, event)| match event {
        Event::Stopped { job, place, .. } if job == chosen => Some(place.unwrap().queue),
        _ => None,
    };
    events(policy, jobs, Machine::default()).into_iter().filter_map(queue).collect()
}

/// On one CPU, in whole seconds.
pub fn finishes(policy: impl Policy<Sees: JobView>, jobs: &[Job]) -> Vec<u64> {
    let outcome = engine::replay(policy, jobs, Machine::default(), Keep::Turnarounds).unwrap();
    jobs.iter().zip(outcome.turnarounds).map(|(job, time)| (job.arrival + time + SECOND / 2) / SECOND).collect()
}

/// Nearly certain of its time.
pub fn sharp(run: Nanos) -> Forecast {
    Forecast::Quantiles(Quantiles::through([(0.5, log_seconds(run))]))
}

pub fn stored(forecasts: impl IntoIterator<Item = Forecast>) -> Feed<'static> {
    Feed::Stored(forecasts.into_iter().map(Some).collect(), sharp(1))
}

/// Its weights are zero, so it gives the first guess from the histories. It expects `typical` of a new program.
pub fn untrained(typical: Nanos, declared: &[Declared]) -> TraceForecaster<'_> {
    let layers = LAYERS
        .map(|(_, inputs, outputs)| Dense { weight: Array2::zeros((inputs, outputs)), bias: Array1::zeros(outputs) });
    let scaler = FeatureScaler { least: [0.0; _], most: [0.0; _], mean: [0.0; _], factor: [0.0; _] };
    let description = Description {
        trace: String::new(),
        trained_on: 0,
        names: Default::default(),
        overrun_share: 0.0,
        contest: None,
        seed: 0,
        feature_config: FeatureConfig { timed: true, omitted: Default::default(), extras: Vec::new(), bins: None },
        scale: Scale { centre: log_seconds(typical), spread: 0.2 },
        declares: Declares { input_size: 0.0, requested: 0.0 },
        interval: [0.1, 0.9],
        stale_interval: [0.1, 0.9],
        advantage: 1.0,
        validation_losses: Vec::new(),
    };
    let model = Model {
        description,
        network: Some(Network { layers, scaler }),
        memory: Default::default(),
        run_times: Quantiles::around(log_seconds(typical)),
        sample: Vec::new(),
        fingerprints: Vec::new(),
        sets: None,
    };
    TraceForecaster::new(Forecaster::new(model), declared)
}

/// A batch job's arrival, run time and requested time in seconds, and its processors.
pub type BatchJob = [u64; 4];

pub fn batch_jobs(rows: &[BatchJob]) -> (Vec<Job>, Vec<ResourceRequest>) {
    let request = |(id, &[arrival, _, requested, amount]): (usize, &BatchJob)| ResourceRequest {
        id,
        submitted: arrival * SECOND,
        need: Need { amount, devices: 0 },
        estimate: requested * SECOND,
        limit: NEVER,
    };
    (
        in_seconds(&Vec::from_iter(rows.iter().map(|row| (row[0], row[1])))),
        rows.iter().enumerate().map(request).collect(),
    )
}

/// In whole seconds.
pub fn starts(policy: &mut impl Admission<Sees: JobView>, capacity: u64, rows: &[BatchJob]) -> Vec<u64> {
    let (jobs, requests) = batch_jobs(rows);
    let starts = batch::replay(policy, &jobs, &requests, Need { amount: capacity, devices: 0 }).unwrap();
    starts.into_iter().map(|start| start / SECOND).collect()
}
