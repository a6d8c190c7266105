use rand::{RngExt, SeedableRng};

use super::support::{BatchJob, batch_jobs, starts};
use crate::admission::{
    Adaptation, Admission, Easy, LastTwo, LearnedState, Method, Need, Order, Requests, Scale, Taylor, Valuation,
};
use crate::engine::{Inherited, WarmStart};
use crate::job::{Arrival, Declared};
use crate::oracle::JobView;
use crate::random::Random;
use crate::time::{HOUR, NEVER, SECOND};

fn warm_start(capacity: u64, earlier: &[BatchJob], later: &[BatchJob]) -> WarmStart {
    let (jobs, requests) = batch_jobs(earlier);
    WarmStart::new(jobs, requests, later[0][0] * SECOND, later.len(), Need { amount: capacity, devices: 0 })
}

/// Of all jobs, in whole seconds.
fn warm_starts(
    policy: &mut impl Admission<Sees: JobView>,
    capacity: u64,
    rows: &[BatchJob],
    earlier: usize,
) -> Vec<u64> {
    let (earlier, later) = rows.split_at(earlier);
    let (jobs, requests) = batch_jobs(later);
    let starts = warm_start(capacity, earlier, later).replay(policy, &jobs, &requests).unwrap();
    starts.concat().into_iter().map(|start| start / SECOND).collect()
}

#[test]
fn easy_goes_on_as_if_there_were_no_handover() {
    for seed in 0..300 {
        let (mut random, mut clock) = (Random::seed_from_u64(seed), 0);
        // Small numbers make ties, and some jobs outlive their requests.
        let rows = Vec::from_iter((0..60).map(|_| {
            clock += random.random_range(0..4);
            [clock, random.random_range(1..12), random.random_range(1..16), random.random_range(1..=6)]
        }));
        let easy = || Easy::new(Requests, Order::Arrival);
        let earlier = random.random_range(0..60);
        assert_eq!(warm_starts(&mut easy(), 8, &rows, earlier), starts(&mut easy(), 8, &rows), "seed {seed}");
    }
}

#[test]
fn no_policy_delays_an_inherited_job() {
    // The wide job is promised second 100. Short narrow ones would keep it waiting for ever, and their requests of 45 s
    // let only those that arrive by second 55 pass it.
    let narrow = (1..30).map(|job| [10 * job, 15, 45, 1]);
    let rows = Vec::from_iter([[0, 100, 100, 1], [1, 50, 50, 4]].into_iter().chain(narrow));
    assert_eq!(warm_start(4, &rows[..2], &rows[2..]).inherited(), Inherited { running: 1, waiting: 1 });

    let mut express = Easy::new(Requests, Order::Sorted(NEVER));
    express.express = Some(HOUR);
    let mut last_two = LastTwo::new(&vec![Declared::default(); rows.len()]);
    (0..2).for_each(|_| last_two.record(Arrival { submitted: 0, row: 0, declared: 0 }, SECOND));
    let adaptation = Adaptation {
        method: Method::Fixed,
        state: LearnedState { weights: [0.0, 0.0, 1.0], probabilities: None },
        step: 0.0,
        theta: 0.5,
        random: Random::seed_from_u64(1),
    };
    let scale = Scale { most_amount: 4, most_estimate: HOUR, large: 2, long: HOUR, period: HOUR };
    for starts in [
        warm_starts(&mut express, 4, &rows, 2),
        warm_starts(&mut Easy::new(last_two, Order::SortedBackfill), 4, &rows, 2),
        warm_starts(&mut Taylor::new(scale, Valuation::Corrected, adaptation, 1, 100), 4, &rows, 2),
    ] {
        assert_eq!(starts[..7], [0, 100, 10, 20, 30, 40, 50]);
        assert_eq!(starts[7..].iter().min(), Some(&150));
    }
    assert_eq!(warm_starts(&mut Easy::new(Requests, Order::NoBackfill), 4, &rows, 2)[..3], [0, 100, 150]);
}
