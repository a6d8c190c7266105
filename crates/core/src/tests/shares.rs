//! Each job's share of the CPU, against the bound that its policy's theory states.

use rand::{RngExt, SeedableRng};

use super::support::{events, gantt, jobs, plain};
use crate::engine::{BurstLists, Event, Jobs, Machine};
use crate::job::{Arrival, Declared};
use crate::policy::{CfsOptions, EevdfOptions, LotteryOptions, Policy, StrideOptions};
use crate::random::Random;
use crate::time::{MICROSECOND, MILLISECOND, Nanos};

const SPAN: Nanos = 3000 * MILLISECOND;
/// From Linux's table.
const NICE_WEIGHTS: [(i8, u32); 6] = [(-10, 9548), (-3, 1991), (0, 1024), (1, 820), (5, 335), (19, 15)];

/// Two to six jobs whose tickets equal their weights.
fn for_random_weights(check: impl Fn(&[Declared], &[f64])) {
    for seed in 0..20 {
        let mut random = Random::seed_from_u64(seed);
        let chosen = Vec::from_iter((0..2 + seed % 5).map(|_| NICE_WEIGHTS[random.random_range(0..6)]));
        let declare = |&(nice, weight): &(i8, u32)| Declared {
            nice: Some(nice.into()),
            tickets: Some(weight.into()),
            ..Declared::default()
        };
        check(&Vec::from_iter(chosen.iter().map(declare)), &Vec::from_iter(chosen.iter().map(|job| job.1.into())));
    }
}

/// The service of each job after every slice, while all are runnable.
fn services(policy: impl Policy<Sees = Arrival>, count: usize, cpus: usize) -> Vec<Vec<f64>> {
    let (mut served, mut all) = (vec![0.0; count], Vec::new());
    for (now, event) in events(policy, &jobs(&vec![(0, SPAN); count]), Machine { cpus, ..Machine::default() }) {
        if let (Event::Stopped { job, from, .. }, ..SPAN) = (event, now) {
            served[job] += (now - from) as f64;
            all.push(served.clone());
        }
    }
    all
}

/// What each job is owed, of all the service so far.
fn lags(served: &[f64], weights: &[f64]) -> Vec<f64> {
    let per_weight = served.iter().sum::<f64>() / weights.iter().sum::<f64>();
    served.iter().zip(weights).map(|(served, weight)| weight * per_weight - served).collect()
}

/// Whether service ÷ weight never differs between two jobs by more than the `allowance` of the one that leads.
fn keep_pace(history: &[Vec<f64>], weights: &[f64], allowance: impl Fn(usize) -> f64) -> bool {
    history.iter().all(|served| {
        let least = (0..weights.len()).map(|job| served[job] / weights[job]).fold(f64::MAX, f64::min);
        (0..weights.len()).all(|job| served[job] / weights[job] - least <= allowance(job) * 1.001)
    })
}

#[test]
fn lottery_stays_within_four_binomial_deviations() {
    for_random_weights(|declared, weights| {
        let history = services(plain::<LotteryOptions>("quantum=1ms", declared, 1), weights.len(), 1);
        for (lag, weight) in lags(&history[history.len() - 1], weights).into_iter().zip(weights) {
            let chance = weight / weights.iter().sum::<f64>();
            let deviation = (history.len() as f64 * chance * (1.0 - chance)).sqrt();
            assert!(lag.abs() / MILLISECOND as f64 <= 4.0 * deviation, "{weights:?}");
        }
    });
}

#[test]
fn under_stride_no_job_leads_another_by_more_than_a_quantum() {
    for_random_weights(|declared, weights| {
        let history = services(plain::<StrideOptions>("quantum=1ms", declared, 1), weights.len(), 1);
        assert!(keep_pace(&history, weights, |job| MILLISECOND as f64 / weights[job]), "{weights:?}");
    });
}

#[test]
fn under_cfs_no_job_leads_another_by_more_than_a_slice_and_the_others_start() {
    for_random_weights(|declared, weights| {
        let history = services(plain::<CfsOptions>("", declared, 1), weights.len(), 1);
        let slice =
            |job: usize, among: &[f64]| (6e6 * weights[job] / among.iter().sum::<f64>()).max(0.75e6) / weights[job];
        let latest_start = (0..weights.len()).map(|job| slice(job, &weights[..=job])).fold(0.0, f64::max);
        assert!(keep_pace(&history, weights, |job| slice(job, weights) + latest_start), "{weights:?}");
    });
}

#[test]
fn under_eevdf_no_lag_passes_a_slice() {
    for_random_weights(|declared, weights| {
        let history = services(plain::<EevdfOptions>("", declared, 1), weights.len(), 1);
        let worst =
            history.iter().flat_map(|served| lags(served, weights)).fold(0.0, |worst, lag| lag.abs().max(worst));
        // Virtual time is rounded, which can shift a share by a hundred-thousandth.
        assert!(worst <= (700 * MICROSECOND + SPAN / 100_000) as f64, "{weights:?}: {worst}");
    });
}

#[test]
fn shares_hold_on_many_cpus() {
    let declared =
        Vec::from_iter((0..60).map(|job| Declared { nice: Some((job % 2 * 5).into()), ..Declared::default() }));
    let weights = [1024.0, 335.0].repeat(30);
    for cpus in [2, 16] {
        let eevdf = services(plain::<EevdfOptions>("", &declared, cpus), 60, cpus);
        for history in [eevdf, services(plain::<CfsOptions>("", &declared, cpus), 60, cpus)] {
            let last = &history[history.len() - 1];
            assert!(lags(last, &weights).into_iter().all(|lag| lag.abs() < 30e6), "{cpus}: {last:?}");
        }
    }
}

#[test]
fn a_job_that_wakes_preempts_only_if_it_is_owed_enough() {
    let (declared, mut all, mut lists) =
        (vec![Declared::default(); 2], jobs(&[(0, 0), (0, 16)]), BurstLists::default());
    lists.add(&mut all[0], &[1, 9, 1]);
    let jobs = Jobs { all: &all, lists: &lists, tasks: None };
    // A starts a whole period behind and B half of one. A wakes at 14, with a credit of half a period.
    let cfs = |granularity| {
        let options = format!("latency=8ns,min_granularity=1ns,wakeup_granularity={granularity}");
        gantt(plain::<CfsOptions>(&options, &declared, 1), jobs)
    };
    assert_eq!(cfs("1ns"), "BBBBABBBBBBBBBABBB");
    assert_eq!(cfs("9ns"), "BBBBABBBBBBBBBBBBA");
    // A wakes at 10 without lag, so B is still eligible and ends its slice at 12.
    assert_eq!(gantt(plain::<EevdfOptions>("slice=7ns", &declared, 1), jobs), "ABBBBBBBBBBBABBBBB");
}
