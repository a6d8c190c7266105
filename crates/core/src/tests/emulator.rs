use std::sync::Arc;

use rand::SeedableRng;

use super::support::{events, jobs, multilevel, plain, programs, untrained};
use crate::engine::naive::Case;
use crate::engine::{Event, Job, Keep, Machine, Outcome, naive};
use crate::error::Error;
use crate::forecast::{Average, Guard, OnlineSurvival, Quantiles, Recent, log_seconds};
use crate::job::Declared;
use crate::oracle::{AnyPolicy, JobView, TrueBursts};
use crate::policy::{
    AdaptiveRr, Bands, CfsOptions, Dtq, EevdfOptions, Fcfs, GittinsMlfq, Las, LotteryOptions, Middle, Mlfq, Policy,
    Preemption, PriorityOptions, RoundRobin, Rules, Shortest, Stop, StrideOptions, Table,
};
use crate::random::Random;
use crate::time::NEVER;
use crate::{engine, oracle};

fn assert_matches_naive<P: Policy<Sees: JobView>>(name: &str, fresh: impl Fn(usize) -> P) {
    // Where only the last are handed back, the schedule must be the same on any number of CPUs.
    let most_cpus = if fresh(1).preemption() == Preemption::LastOfMany { 3 } else { 13 };
    for seed in 0..600 {
        let cpus = if seed % 5 == 0 { 1 } else { 1 + seed as usize % most_cpus };
        let case = Case::new(&mut Random::seed_from_u64(seed), seed, cpus, (1 + seed as u32 % 11) * cpus as u32);
        let fast = engine::replay(AnyPolicy::new(fresh(cpus)), case.jobs(), case.machine, Keep::Responses).unwrap();
        let watched = engine::watch(AnyPolicy::new(fresh(cpus)), case.jobs(), case.machine, &mut Vec::new()).unwrap();
        // A watched replay always takes the general loop, which may add the slowdowns in another order.
        assert!((watched.total_slowdown - fast.total_slowdown).abs() < 1e-6, "{name}, seed {seed}");
        assert_eq!(Outcome { total_slowdown: fast.total_slowdown, ..watched }, fast, "{name}, seed {seed}");
        let fast =
            naive::Schedule { turnarounds: fast.turnarounds, responses: fast.responses, switches: fast.switches };
        assert_eq!(fast, naive::replay(AnyPolicy::new(fresh(cpus)), case.jobs(), case.machine), "{name}, seed {seed}");
    }
}

#[test]
fn the_engine_equals_a_tick_by_tick_emulator() {
    let (declared, guard) = (programs(4), Guard::new(&Quantiles::around(log_seconds(8))));
    let bands = Arc::new(Bands::geometric(guard.grid()));
    let mlfq = |io_bump| Mlfq::new(Table { boost: Some(23), io_bump, ..Table::of_quanta([2, 3, 7]) });
    assert_matches_naive("fcfs", |_| Fcfs::default());
    assert_matches_naive("rr", |_| RoundRobin::new(2));
    assert_matches_naive("las", |_| Las::new(3));
    assert_matches_naive("mlfq", |_| mlfq(false));
    assert_matches_naive("mlfq with io_bump", |_| mlfq(true));
    assert_matches_naive("srpt", |_| oracle::srpt());
    assert_matches_naive("sprpt", |_| Shortest::new(Recent::new(Average::LastTwo, &declared, 3), true));
    assert_matches_naive("mean-rr", |_| AdaptiveRr::new(Recent::new(Average::LastTwo, &declared, 3), Middle::Mean));
    assert_matches_naive("dtq", |_| Dtq::new(TrueBursts, &declared, Rules { set: 5, ..Rules::PAPER }, None));
    assert_matches_naive("neural-mlfq", |_| {
        GittinsMlfq::new(OnlineSurvival::new(untrained(8, &declared), guard.clone()), bands.clone(), None)
    });
}

#[test]
fn so_it_does_under_the_textbooks_and_linuxs_policies() {
    let class = |(priority, nice, tickets)| Declared {
        priority: Some(priority),
        nice: Some(nice),
        tickets,
        ..Declared::default()
    };
    let declared =
        [(2.0, 0.0, None), (1.0, -5.0, Some(7.0)), (3.0, 4.0, Some(300.0)), (2.0, 19.0, Some(1.0))].map(class);
    for rules in ["", "preempt=yes", "preempt=yes,quantum=2ns", "ageing=3ns", "preempt=yes,ageing=4ns,highest=max"] {
        assert_matches_naive(rules, |cpus| plain::<PriorityOptions>(rules, &declared, cpus));
    }
    assert_matches_naive("hrrn", |_| oracle::hrrn());
    assert_matches_naive("multilevel", |_| multilevel("queues=srpt/rr/sjf,quantum=2ns", &declared));
    assert_matches_naive("lottery", |cpus| plain::<LotteryOptions>("quantum=2ns", &declared, cpus));
    assert_matches_naive("stride", |cpus| plain::<StrideOptions>("quantum=2ns", &declared, cpus));
    let cfs = "latency=8ns,min_granularity=1ns,wakeup_granularity=1ns";
    assert_matches_naive("cfs", |cpus| plain::<CfsOptions>(cfs, &declared, cpus));
    assert_matches_naive("eevdf", |cpus| plain::<EevdfOptions>("slice=3ns", &declared, cpus));
}

/// A runs from 10 to 12, blocks until 15, and runs from 17 to 18. B runs from 13 to 16. Each switch takes 1.
fn two_jobs() -> (Vec<Job>, Machine) {
    let mut jobs = jobs(&[(10, 3), (11, 3)]);
    (jobs[0].io_every, jobs[0].io) = (2, 3);
    (jobs, Machine { switch_cost: 1, ..Machine::default() })
}

#[test]
fn totals_are_those_of_the_schedule() {
    let (jobs, machine) = two_jobs();
    let replay = |keep| engine::replay(Fcfs::default(), &jobs, machine, keep).unwrap();
    let totals = Outcome {
        jobs: 2,
        total_turnaround: 13,
        total_response: 2,
        total_service: 9,
        total_slowdown: 5.0 / 3.0 + 8.0 / 3.0,
        switches: 2,
        makespan: 8,
        ..Outcome::default()
    };
    assert_eq!((replay(Keep::Totals), totals.mean_turnaround()), (totals.clone(), 6.5));
    assert_eq!(replay(Keep::Turnarounds), Outcome { turnarounds: vec![8, 5], ..totals.clone() });

    let mut thrice = replay(Keep::Responses);
    (0..2).for_each(|_| thrice.append(replay(Keep::Responses)));
    let expected = Outcome {
        jobs: 6,
        total_turnaround: 39,
        total_response: 6,
        total_service: 27,
        total_slowdown: totals.total_slowdown + totals.total_slowdown + totals.total_slowdown,
        switches: 6,
        makespan: 24,
        turnarounds: [8, 5].repeat(3),
        responses: [0, 2].repeat(3),
        ..Outcome::default()
    };
    assert_eq!(thrice, expected);
}

#[test]
fn an_observer_sees_every_event_in_order() {
    let (jobs, machine) = two_jobs();
    let stopped = |job, from, why| Event::Stopped { job, cpu: 0, from, place: None, why };
    let expected = [
        (10, Event::Arrived { job: 0 }),
        (11, Event::Arrived { job: 1 }),
        (12, stopped(0, 10, Stop::Blocked)),
        (15, Event::Woke { job: 0 }),
        (16, stopped(1, 13, Stop::Finished)),
        (18, stopped(0, 17, Stop::Finished)),
    ];
    assert_eq!(events(Fcfs::default(), &jobs, machine), expected);
}

#[test]
fn a_trace_longer_than_one_refill_loses_no_job() {
    let jobs = jobs(&Vec::from_iter((0..3 * engine::BATCH as u64 + 7).map(|job| (job / 3 * 10, 2))));
    let outcome = engine::replay(Fcfs::default(), &jobs, Machine::default(), Keep::Turnarounds).unwrap();
    assert_eq!(outcome.turnarounds, Vec::from_iter([2, 4, 6].into_iter().cycle().take(jobs.len())));
}

#[test]
fn a_replay_over_its_budget_is_refused_before_or_while_it_runs() {
    let within = |event_budget| Machine { event_budget, ..Machine::default() };
    // The least budget that passes: an event for each turn, and one for each arrival.
    let needed = |policy: AnyPolicy, jobs: &[Job], scale| {
        (0..).find(|&budget| engine::check_budget(&policy, jobs, scale, within(budget)).is_ok()).unwrap()
    };
    let mut jobs = jobs(&[(0, 99), (0, 10)]);
    assert_eq!(needed(AnyPolicy::new(Fcfs::default()), &jobs, 3.0), 3 * (2 + 2));
    assert_eq!(needed(AnyPolicy::new(RoundRobin::new(10)), &jobs, 1.0), 11 + 2);
    assert_eq!(needed(AnyPolicy::new(Las::new(10)), &jobs, 1.0), 11 + 2);
    let mlfq = |boost| AnyPolicy::new(Mlfq::new(Table { boost, ..Table::of_quanta([2, 3, 10]) }));
    assert_eq!(needed(mlfq(None), &jobs, 1.0), (2 + 10 + 1) + (3 + 1));
    assert_eq!(needed(mlfq(Some(30)), &jobs, 1.0), (3 * 5 + 3 + 1) + (3 + 1));
    // Nine I/Os are two events each, and the boosts go on for the 900 that they take.
    (jobs[1].io_every, jobs[1].io) = (1, 100);
    assert_eq!(needed(mlfq(Some(30)), &jobs[1..], 1.0), 18 + 1 + 900 / 30);

    let stream = |budget| engine::stream(RoundRobin::new(10), &mut &jobs[..1], within(budget));
    assert!(stream(10).is_ok() && matches!(stream(9), Err(Error::Refused(why)) if why.contains("--max-events")));
}

#[test]
fn a_schedule_past_the_end_of_the_clock_fails() {
    for times in [[(0, 1), (NEVER - 5, 9)], [(0, 1), (NEVER, 1)]] {
        let error = engine::replay(Fcfs::default(), &jobs(&times), Machine::default(), Keep::Totals).unwrap_err();
        assert!(error.to_string().contains("584 years"));
    }
}
