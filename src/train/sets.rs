//! What the paper's two networks learn from: random sets of the training jobs.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use turnaround_core::engine;
use turnaround_core::engine::{Job, Keep, Machine};
use turnaround_core::error::Result;
use turnaround_core::forecast::sets::{Member, SET, input_sequence, mean_burst};
use turnaround_core::forecast::{Distribution, Elman, Forecast, Forecaster, Model};
use turnaround_core::oracle::{AnyPolicy, TrueBursts};
use turnaround_core::policy::{Dtq, QueueAssignment, Rules};
use turnaround_core::random::Random;
use turnaround_core::time::Nanos;

use super::elman::{ElmanOptions, Optimiser, fit};
use super::sequence::Sequence;
use super::views::replay_unqueued;
use crate::trace::Trace;
use crate::workload::mean_io;

/// The proposer's sets are drawn from this many training jobs.
pub const POOL: usize = 2000;
/// As in the paper.
pub const TRAINING_SETS: usize = 300;
/// Run times drawn from each forecast, to find what a quantum is worth on average.
const DRAWS: usize = 48;
/// The proposer learns from about this many answers.
const ANSWERS: usize = 450;

/// Nine jobs ready at time 0, all different where there are enough.
pub fn draw_set(jobs: &[Job], random: &mut Random) -> Vec<Job> {
    let chosen: Vec<&Job> = jobs.sample(random, SET).collect();
    chosen.into_iter().cycle().take(SET).map(|job| Job { arrival: 0, ..*job }).collect()
}

/// Sorted by burst.
pub fn members(trace: &Trace, jobs: &[Job], burst: impl Fn(&Job) -> Nanos) -> Vec<Member> {
    let mut set: Vec<Member> = jobs.iter().map(|job| Member::new(burst(job), trace.declared_by(job))).collect();
    set.sort_by_key(|job| job.burst);
    set
}

/// A random fifth validates.
fn split<T: Clone>(all: &[T], random: &mut Random) -> [Vec<T>; 2] {
    let mut training = all.to_vec();
    training.shuffle(random);
    let validation = training.split_off(all.len() - all.len().div_ceil(5));
    [if training.is_empty() { validation.clone() } else { training }, validation]
}

/// Priorities follow the order of bursts, since the network is not shown them.
pub const SHOWN_RULES: Rules = Rules { own_priorities: false, ..Rules::PAPER };

/// Training and validation sets, from different jobs, each with its mean turnaround under `dtq` on true bursts.
pub fn turnaround_sequences(trace: &Trace, jobs: &[Job], sets: usize, seed: u64) -> Result<[Vec<Sequence>; 2]> {
    let mut random = Random::seed_from_u64(seed);
    let [training, validation] = split(jobs, &mut random);
    let mut sequence = |jobs: &[Job]| {
        let jobs = draw_set(jobs, &mut random);
        let outcome = engine::replay(
            AnyPolicy::new(Dtq::new(TrueBursts, &trace.declared, SHOWN_RULES, None)),
            &jobs,
            Machine::default(),
            Keep::Totals,
        )?;
        let set = members(trace, &jobs, |job| job.run);
        Ok(Sequence {
            inputs: input_sequence(&set),
            targets: vec![((outcome.mean_turnaround() - mean_io(&jobs)).max(1.0) / mean_burst(&set)).ln()],
        })
    };
    let training = (0..sets).map(|_| sequence(&training)).collect::<Result<_>>()?;
    Ok([training, (0..sets.div_ceil(3)).map(|_| sequence(&validation)).collect::<Result<_>>()?])
}

/// A job as the policy would see it, and run times that it might have.
#[derive(Clone)]
pub struct JobDraws {
    member: Member,
    runs: [Nanos; DRAWS],
}

impl JobDraws {
    pub fn new(member: Member, forecast: &Forecast) -> Self {
        let runs = std::array::from_fn(|draw| forecast.quantile((draw as f32 + 0.5) / DRAWS as f32));
        Self { member: Member { burst: forecast.quantile(0.5), ..member }, runs }
    }
}

/// One pass of the search, in which each answer is the quantum with the least turnaround on average over the draws.
fn proposal_sequence(pool: &[JobDraws], size: usize, rules: Rules, random: &mut Random) -> Sequence {
    let mut jobs: Vec<JobDraws> = (0..size).map(|_| pool[random.random_range(0..pool.len())].clone()).collect();
    jobs.sort_by_key(|job| job.member.burst);
    jobs.iter_mut().for_each(|job| job.runs.shuffle(random));
    let set: Vec<Member> = jobs.iter().map(|job| job.member).collect();
    let mut sequence = Sequence { inputs: Vec::new(), targets: Vec::new() };
    QueueAssignment::new(&set, rules).search(|assignment, query| {
        let mut trial = assignment.clone();
        let cost = |output: f64| {
            trial.quanta[query.queue] = query.as_quantum(output);
            (0..DRAWS).map(|draw| trial.mean_turnaround(|job| jobs[job].runs[draw])).sum::<f64>()
        };
        let outputs: Vec<f64> = (-4..=12).map(|step| f64::from(step) / 4.0).collect();
        let costs: Vec<f64> = outputs.iter().copied().map(cost).collect();
        // Many quanta are about as good as the best, and their middle is a steadier target than any one of them.
        let least = costs.iter().copied().fold(f64::MAX, f64::min);
        let weights = costs.iter().map(|cost| (-(cost / least - 1.0) / 0.003).exp());
        let target =
            weights.clone().zip(outputs).map(|(weight, output)| weight * output).sum::<f64>() / weights.sum::<f64>();
        sequence.inputs.push(query.inputs());
        sequence.targets.push(target);
        query.as_quantum(target)
    });
    sequence
}

/// Half its sets are full, and the others of any size, as on a stream.
pub fn proposer(pool: &[JobDraws], rules: Rules, seed: u64) -> Elman {
    // The network sees nine jobs of a set, so larger sets would cost much and teach little.
    let (most, mut random) = (rules.set.min(3 * SET), Random::seed_from_u64(seed));
    let sets = ANSWERS / rules.queues.min(most);
    let [training, validation] = split(pool, &mut random);
    let [training, validation] = [(training, sets), (validation, sets / 2)].map(|(pool, sets)| {
        let mut sequence = |number: usize| {
            let size = if number.is_multiple_of(2) { most } else { random.random_range(1..=most) };
            proposal_sequence(&pool, size, rules, &mut random)
        };
        Vec::from_iter((0..sets).map(&mut sequence))
    });
    fit(&training, &validation, &ElmanOptions { epochs: 10, ..ElmanOptions::new(Optimiser::Lm, seed) }).0
}

/// The later training jobs, each forecast before it enters the memory.
pub fn forecast_training_jobs(model: &Model, trace: &Trace, training: &[Job]) -> Vec<JobDraws> {
    let (without_memory, mut pool) = (Model { memory: Default::default(), ..model.clone() }, Vec::new());
    let (mut arrived, every) = (0, training.len().div_ceil(2 * POOL));
    replay_unqueued(Forecaster::new(without_memory), trace, training, |index, forecast| {
        arrived += 1;
        if arrived > training.len() / 2 && (training.len() - arrived).is_multiple_of(every) {
            pool.push(JobDraws::new(Member::new(1, trace.declared_by(&training[index])), &Forecast::from(forecast)));
        }
    });
    pool
}
