use rand::SeedableRng;

use super::support::{batch_jobs, starts};
use crate::admission::{Adaptation, LearnedState, Method, Need, Scale, Taylor, Valuation, Weights};
use crate::engine::batch;
use crate::error::Error;
use crate::random::Random;
use crate::time::SECOND;

const SCALE: Scale =
    Scale { most_amount: 10, most_estimate: 100 * SECOND, large: 5, long: 50 * SECOND, period: 1000 * SECOND };

fn adaptation(method: Method, weights: Weights) -> Adaptation {
    let state = LearnedState { weights, probabilities: None };
    Adaptation { method, state, step: 0.5, theta: 0.75, random: Random::seed_from_u64(1) }
}

fn fixed(weights: Weights) -> Taylor {
    Taylor::new(SCALE, Valuation::Corrected, adaptation(Method::Fixed, weights), 1, 100)
}

#[test]
fn each_weight_favours_its_own_kind_of_job() {
    // One fits at a time. c·r is 0.18, 0.81, 0.36 and 0.12.
    let jobs = [[0, 1, 20, 9], [0, 1, 90, 9], [0, 1, 60, 6], [0, 1, 15, 8]];
    assert_eq!(starts(&mut fixed([1.0, 0.0, 0.0]), 10, &jobs), [2, 0, 1, 3]);
    assert_eq!(starts(&mut fixed([0.0, 1.0, 0.0]), 10, &jobs), [1, 3, 2, 0]);
    assert_eq!(starts(&mut fixed([0.0, 0.0, 1.0]), 10, &jobs), [2, 3, 0, 1]);
    // The values are 0.28, 0.455, 0.38 and 0.29.
    assert_eq!(starts(&mut fixed([0.5, 0.2, 0.3]), 10, &jobs), [3, 0, 1, 2]);
    // They are 0.326, 0.242, 0.392 and 0.379.
    assert_eq!(starts(&mut fixed([0.2, 0.3, 0.5]), 10, &jobs), [2, 3, 0, 1]);
}

#[test]
fn a_job_that_is_worth_nothing_is_still_admitted() {
    assert_eq!(starts(&mut fixed([0.0, 1.0, 0.0]), 10, &[[3, 1, 100, 1]]), [3]);
}

#[test]
fn the_printed_value_stalls_at_equal_weights() {
    let (jobs, requests) = batch_jobs(&[[0, 1, 20, 9], [0, 1, 90, 9]]);
    let mut printed = Taylor::new(SCALE, Valuation::Printed, adaptation(Method::Fixed, [1.0 / 3.0; 3]), 1, 100);
    let result = batch::replay(&mut printed, &jobs, &requests, Need { amount: 10, devices: 0 });
    assert!(matches!(result, Err(Error::Refused(why)) if why.contains("no waiting job (of 2)")));
}

#[test]
fn a_bounded_window_is_counted_and_still_fills_the_machine() {
    let mut policy = Taylor::new(SCALE, Valuation::Corrected, adaptation(Method::Fixed, [0.0, 1.0, 0.0]), 1, 2);
    assert_eq!((starts(&mut policy, 10, &[[0, 1, 10, 1]; 6]), policy.bounded), (vec![0; 6], 2));
}

#[test]
fn a_job_waits_for_devices_too() {
    let (jobs, mut requests) = batch_jobs(&[[0, 5, 10, 1], [1, 5, 10, 1], [2, 5, 10, 1]]);
    requests.iter_mut().zip([2, 2, 1]).for_each(|(request, devices)| request.need.devices = devices);
    let starts = batch::replay(&mut fixed([0.0, 1.0, 0.0]), &jobs, &requests, Need { amount: 10, devices: 3 });
    assert_eq!(starts.unwrap(), [0, 5 * SECOND, 2 * SECOND]);
}

#[test]
fn a_late_job_moves_the_weights_toward_its_kind_at_the_end_of_its_period() {
    let history = |[estimate, amount]: [u64; 2], blocked_for: u64, group| {
        let mut policy =
            Taylor::new(SCALE, Valuation::Corrected, adaptation(Method::Correction, [0.5, 0.25, 0.25]), group, 100);
        let last = [3500, 1, 1, 1];
        starts(&mut policy, 10, &[[7, blocked_for + 1, 1, 10], [8, 1, estimate, amount], last, [4007, 1, 1, 1]]);
        Vec::from_iter(policy.history.into_iter().map(|(time, weights)| (time / SECOND, weights)))
    };
    let unmoved = [0.5, 0.25, 0.25];
    for (job, moved) in [
        ([50, 5], [0.25, 0.375, 0.375]),
        ([51, 5], [0.25, 0.125, 0.625]),
        ([50, 6], [0.25, 0.625, 0.125]),
        ([51, 6], [0.75, 0.125, 0.125]),
    ] {
        assert_eq!(history(job, 60, 1), [(7, unmoved), (1007, moved), (4007, moved)]);
        assert_eq!(history(job, job[0], 1)[1].1, unmoved, "a wait as long as the estimate is on time");
    }
    // It ends at 1007, which belongs to the first period, or at 1008.
    assert_eq!([998, 999].map(|wait| history([51, 6], wait, 1)[1].1 == unmoved), [false, true]);
    // Together the two are large (8), short (26 s) and late (30 s).
    assert_eq!(history([51, 6], 60, 2)[1].1, [0.25, 0.625, 0.125]);
    assert_eq!(history([51, 6], 60, 3)[1].1, unmoved);
}

#[test]
fn reinforcement_rewards_the_trainers_decision_and_punishes_another() {
    let after = |chances: [f64; 5]| {
        let mut learner = adaptation(Method::Reinforcement, [1.0, 0.0, 0.0]);
        learner.state.probabilities = Some([chances; 8]);
        learner.learn(true, false, true);
        (learner.state.probabilities.unwrap()[5], learner.state.weights)
    };
    assert_eq!(after([1.0, 0.0, 0.0, 0.0, 0.0]), ([1.0, 0.0, 0.0, 0.0, 0.0], [0.5, 0.5, 0.0]));
    assert_eq!(after([0.0, 1.0, 0.0, 0.0, 0.0]), ([0.0625, 0.75, 0.0625, 0.0625, 0.0625], [0.5, 0.0, 0.5]));
}
