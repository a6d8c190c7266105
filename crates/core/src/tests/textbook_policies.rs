//! Schedules that were worked out on paper.

use rand::{RngExt, SeedableRng};

use super::support::{gantt, jobs, multilevel, plain};
use crate::engine::{BurstLists, Jobs, Keep, Machine, Tasks, Ties};
use crate::forecast::{Average, Recent};
use crate::job::Declared;
use crate::policy::{Fcfs, Mlfq, PriorityOptions, RoundRobin, Shortest, StrideOptions, Table};
use crate::random::Random;
use crate::{engine, oracle};

fn with_priorities(priorities: &[f64]) -> Vec<Declared> {
    priorities.iter().map(|&priority| Declared { priority: Some(priority), ..Declared::default() }).collect()
}

#[test]
fn priority_runs_in_either_direction_with_or_without_preemption() {
    let (declared, jobs) = (with_priorities(&[2.0, 1.0, 3.0]), jobs(&[(0, 4), (1, 2), (2, 1)]));
    let chart = |options| gantt(plain::<PriorityOptions>(options, &declared, 1), &jobs);
    assert_eq!(chart(""), "AAAABBC");
    assert_eq!(chart("highest=max"), "AAAACBB");
    assert_eq!(chart("preempt=true"), "ABBAAAC");
    assert_eq!(chart("preempt=true,highest=max"), "AACAABB");
}

#[test]
fn equals_take_turns_and_only_a_real_preemption_costs_a_place() {
    let declared = with_priorities(&[2.0, 2.0, 3.0, 1.0]);
    let jobs = jobs(&[(0, 5), (0, 4), (1, 1), (5, 1)]);
    let chart = |options| gantt(plain::<PriorityOptions>(options, &declared, 1), &jobs);
    assert_eq!(chart("preempt=true,quantum=2ns"), "AABBADBBAAC");
    assert_eq!(chart("preempt=true"), "AAAAADBBBBC");
    let jobs = super::support::jobs(&[(0, 3), (2, 1), (2, 1), (2, 1)]);
    assert_eq!(gantt(plain::<PriorityOptions>("preempt=true,quantum=4ns", &declared, 1), &jobs), "AADBAC");
}

#[test]
fn ageing_lets_a_low_job_past() {
    // B rises from 4 by one every 2: it has 2 at time 4, before C arrives with that, and 1 at time 6.
    let declared = with_priorities(&[2.0, 4.0, 2.0, 1.0]);
    let jobs = jobs(&[(0, 8), (0, 2), (5, 1), (20, 1)]);
    let chart = |options| gantt(plain::<PriorityOptions>(options, &declared, 1), &jobs)[..11].to_owned();
    assert_eq!(chart(""), "AAAAAAAACBB");
    assert_eq!(chart("ageing=2ns"), "AAAAAAAABBC");
    assert_eq!(chart("ageing=2ns,preempt=true"), "AAAAAABBCAA");
}

#[test]
fn hrrn_takes_the_highest_ratio_of_all_that_wait() {
    let mut random = Random::seed_from_u64(1);
    let mut times = Vec::from_iter((0..400).map(|_| (random.random_range(0..3000), random.random_range(1..40u64))));
    times.sort_by_key(|job| job.0);
    let (mut waiting, mut now, mut expected) = (Vec::from_iter(0..times.len()), 0, vec![0; times.len()]);
    while let Some(&oldest) = waiting.first() {
        now = times[oldest].0.max(now);
        let beats = |a: usize, b: usize| (now - times[a].0) * times[b].1 > (now - times[b].0) * times[a].1;
        let ready = waiting.iter().copied().filter(|&job| times[job].0 <= now);
        let next = ready.fold(oldest, |best, job| if beats(job, best) { job } else { best });
        waiting.retain(|&job| job != next);
        now += times[next].1;
        expected[next] = now - times[next].0;
    }
    let outcome = engine::replay(oracle::hrrn(), &jobs(&times), Machine::default(), Keep::Turnarounds).unwrap();
    assert_eq!(outcome.turnarounds, expected);
}

#[test]
fn each_fixed_queue_keeps_its_own_policy() {
    let (declared, jobs) = (with_priorities(&[2.0, 2.0, 1.0, 1.0]), jobs(&[(0, 4), (1, 1), (2, 3), (2, 2)]));
    let chart = |options| gantt(multilevel(options, &declared), &jobs);
    assert_eq!(chart("queues=rr/fcfs,quantum=2ns"), "AACCDDCAAB");
    assert_eq!(chart("queues=sjf/sjf"), "AADDCCCAAB");
    assert_eq!(chart("queues=fcfs/srpt"), "ABCCCDDAAA");
    assert_eq!(chart("queues=fcfs/rr,quantum=3ns"), "AACCCDDABA");
    assert_eq!(chart("queues=fcfs/fcfs,preempt=false"), "AAAACCCDDB");
}

#[test]
fn stride_gives_the_order_of_the_passes() {
    let declared = [100.0, 50.0, 250.0].map(|tickets| Declared { tickets: Some(tickets), ..Declared::default() });
    let chart = gantt(plain::<StrideOptions>("quantum=1ns", &declared, 1), &jobs(&[(0, 9), (0, 9), (0, 20)]));
    assert_eq!(&chart[..16], "ABCCCACC".repeat(2));
    // C joins with A's pass, and the two tie again at time 8.
    let declared = [300.0, 50.0, 300.0].map(|tickets| Declared { tickets: Some(tickets), ..Declared::default() });
    let chart = gantt(plain::<StrideOptions>("quantum=2ns", &declared, 1), &jobs(&[(0, 5), (1, 2), (6, 5)]));
    assert_eq!(chart, "AABBAACCACCC");
}

#[test]
fn the_rule_for_ties_decides_who_goes_first() {
    let jobs = jobs(&[(0, 3), (2, 2)]);
    let replay = |ties| {
        let machine = Machine { ties, ..Machine::default() };
        let outcome = engine::replay(RoundRobin::new(2), &jobs, machine, Keep::Turnarounds).unwrap();
        (outcome.turnarounds, outcome.had_ties)
    };
    assert_eq!([Ties::ExpiredFirst, Ties::ArrivalsFirst].map(replay), [(vec![3, 3], true), (vec![5, 2], true)]);
    assert!(!engine::replay(RoundRobin::new(3), &jobs, Machine::default(), Keep::Totals).unwrap().had_ties);
}

#[test]
fn policies_that_work_from_bursts_take_the_next_one() {
    let (mut all, mut lists) = (jobs(&[(0, 0), (0, 0)]), BurstLists::default());
    lists.add(&mut all[0], &[1, 1, 6]);
    lists.add(&mut all[1], &[3, 2, 1]);
    let jobs = Jobs { all: &all, lists: &lists, tasks: None };
    assert_eq!(gantt(oracle::sjf(), jobs), "ABBBAAAAAAB");
    assert_eq!(gantt(oracle::srpt(), jobs), "ABBBAABAAAA");
    // At time 2 A is expected to need (9 + 1) ÷ 2, and B 9 − 1.
    assert_eq!(gantt(Shortest::new(Recent::by_job(Average::Exponential(0.5), 2, 9), true), jobs), "ABAAAAAABB..B");
}

#[test]
fn an_io_that_queues_for_a_device_is_no_wait_for_the_cpu() {
    let (mut all, mut lists) = (jobs(&[(0, 0), (1, 0)]), BurstLists::default());
    lists.add(&mut all[0], &[3, 4, 2]);
    lists.add(&mut all[1], &[2, 1, 3]);
    let machine = Machine { io_devices: Some(1), ..Machine::default() };
    let jobs = Jobs { all: &all, lists: &lists, tasks: None };
    let outcome = engine::replay(Fcfs::default(), jobs, machine, Keep::Responses).unwrap();
    assert_eq!((&outcome.turnarounds[..], outcome.wait(1, &all[1])), (&[9, 11][..], 3));
}

#[test]
fn a_delay_in_one_job_of_a_task_delays_the_next_and_its_level_lasts() {
    let (all, tasks) = (jobs(&[(0, 3), (0, 2), (3, 1), (3, 2)]), Tasks::new(vec![None, Some((2, 1)), None, None]));
    let jobs = Jobs { all: &all, lists: BurstLists::NONE, tasks: Some(&tasks) };
    let outcome = engine::replay(Fcfs::default(), jobs, Machine::default(), Keep::Responses).unwrap();
    assert_eq!((outcome.arrivals, outcome.responses), (vec![0, 0, 6, 3], vec![0, 3, 1, 2]));
    // C follows B, which has used up the top level.
    assert_eq!(gantt(Mlfq::new(Table::of_quanta([2, 9])), jobs), "AABBDDAC");
}
