//! Properties of every registered policy on the engine, over seeded random traces. A tick is a nanosecond.

use std::sync::LazyLock;

use rand::{RngExt, SeedableRng};
use turnaround_core::engine;
use turnaround_core::engine::naive::{Case, PROGRAMS, random_jobs};
use turnaround_core::engine::{Event, Job, Jobs, Keep, Machine, naive};
use turnaround_core::job::Declared;
use turnaround_core::policy::Stop;
use turnaround_core::random::Random;
use turnaround_core::time::Nanos;

use super::cpu;
use super::cpu::Listed;
use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::experiment::{Experiment, Setup};
use crate::trace::Trace;

const VARIANTS: [&str; 19] = [
    "all",
    "dtq:bursts=true,set=5,queues=2",
    "dtq-rnn:proposals=random,rounds=2",
    "mean-rr:bursts=false",
    "dtq:set=all,highest=min",
    "rr:quantum=1ns",
    "las:quantum=4ns",
    "mlfq:quanta=2ns/3ns/7ns,allotments=2/1/1,boost=23ns",
    "mlfq:quanta=3ns/5ns,io_stay=true,io_bump=true",
    "priority:preempt=true,quantum=2ns,ageing=5ns",
    "multilevel:queues=srpt/rr/sjf,quantum=2ns",
    "cfs:latency=9ns,min_granularity=2ns,wakeup_granularity=1ns",
    "eevdf:slice=3ns",
    "sprpt:first_guess=4ns,preempt=false",
    "sprpt:predictor=histogram",
    "sprpt:predictor=ewma",
    "sprpt:predictor=forecast",
    "gittins:max_wait=15ns",
    "neural-mlfq:max_wait=25ns",
];

fn declared(program: u32) -> Declared {
    let class = f64::from(1 + program % 3);
    let [priority, nice, tickets] = [class, 3.0 * class - 5.0, 10.0 * class].map(Some);
    Declared { program: format!("p{program}"), priority, nice, tickets, ..Declared::default() }
}

static TRACE: LazyLock<Trace> = LazyLock::new(|| Trace {
    jobs: random_jobs(&mut Random::seed_from_u64(0), 300, false),
    declared: (0..PROGRAMS).map(declared).collect(),
    ..Trace::default()
});

static EXPERIMENT: LazyLock<Experiment> = LazyLock::new(|| {
    let setup = Setup::new(0.3, 1);
    Experiment::new(&TRACE, setup, None).unwrap()
});

/// Fitted once, so that every replay has the same parameters.
static FITTED: LazyLock<Vec<(String, FittedPolicy)>> = LazyLock::new(|| {
    let specs = cpu::parse_list(&VARIANTS.map(String::from), Listed::Always).unwrap();
    specs.into_iter().map(|spec| (spec.label.clone(), spec.fit_to(&EXPERIMENT).unwrap())).collect()
});

fn for_random_cases(check: impl Fn(&str, &FittedPolicy, Jobs, Machine, &mut Random)) {
    for seed in 0..300 {
        let mut random = Random::seed_from_u64(seed);
        let case = Case::new(&mut random, seed, 1 + seed as usize % 3, 1 + seed as u32 % 14);
        for (label, fitted) in FITTED.iter() {
            check(&format!("{label}, seed {seed}"), fitted, case.jobs(), case.machine, &mut random);
        }
    }
}

fn events<'a>(fitted: &FittedPolicy, jobs: impl Into<Jobs<'a>>, machine: Machine) -> Vec<(Nanos, Event)> {
    let mut events = Vec::new();
    engine::watch(fitted.policy(), jobs, machine, &mut events).unwrap();
    events
}

/// The tick, CPU and job of each tick of work.
fn work(events: &[(Nanos, Event)]) -> Vec<(Nanos, usize, usize)> {
    let mut ticks = Vec::new();
    for &(now, event) in events {
        if let Event::Stopped { job, cpu, from, .. } = event {
            ticks.extend((from..now).map(|tick| (tick, cpu, job)));
        }
    }
    ticks.sort_unstable();
    ticks
}

#[test]
fn the_engine_equals_a_tick_by_tick_emulator_in_which_no_cpu_idles() {
    for_random_cases(|case, fitted, jobs, machine, _| {
        let fast = fitted.replay(jobs, machine, Keep::Responses).unwrap();
        let fast =
            naive::Schedule { turnarounds: fast.turnarounds, responses: fast.responses, switches: fast.switches };
        assert_eq!(fast, naive::replay(fitted.policy(), jobs, machine), "{case}");
    });
}

#[test]
fn busy_time_equals_demand() {
    for_random_cases(|case, fitted, jobs, machine, _| {
        let ticks = work(&events(fitted, jobs, machine));
        assert!(ticks.is_sorted_by(|a, b| (a.0, a.1) < (b.0, b.1)), "{case}: a CPU runs two jobs at once");
        for (number, job) in jobs.all.iter().enumerate() {
            let own: Vec<Nanos> = ticks.iter().filter(|tick| tick.2 == number).map(|tick| tick.0).collect();
            assert_eq!(own.len() as u64, job.run, "{case}");
            assert!((jobs.tasks.is_some() || own[0] >= job.arrival) && own.is_sorted_by(|a, b| a < b), "{case}");
        }
    });
}

#[test]
fn any_policy_can_be_run_without_preemption() {
    for_random_cases(|case, fitted, jobs, machine, _| {
        let jobs: Vec<Job> = jobs.all.iter().map(|job| job.holding_cpu()).collect();
        let machine = Machine { cpus: machine.cpus, ..Machine::default() };
        let outcome = fitted.replay_to_end(&jobs, machine, Keep::Responses).unwrap();
        let in_one_piece =
            |(number, job): (usize, &Job)| outcome.turnarounds[number] == outcome.responses[number] + job.run;
        assert!(jobs.iter().enumerate().all(in_one_piece), "{case}");
    });
}

#[test]
fn nothing_beats_srpt_where_it_is_the_optimum() {
    for_random_cases(|case, fitted, jobs, _, _| {
        let jobs: Vec<Job> = jobs.all.iter().map(|job| Job { io_every: 0, ..*job }).collect();
        let (mut left, mut optimum, mut now) = (Vec::from_iter(jobs.iter().map(|job| job.run)), 0, 0);
        while left.iter().any(|&left| left > 0) {
            let present: Vec<usize> =
                (0..jobs.len()).filter(|&job| jobs[job].arrival <= now && left[job] > 0).collect();
            optimum += present.len() as u128;
            if let Some(shortest) = present.into_iter().min_by_key(|&job| left[job]) {
                left[shortest] -= 1;
            }
            now += 1;
        }
        let total = fitted.replay(&jobs, Machine::default(), Keep::Totals).unwrap().total_turnaround;
        assert!(if case.starts_with("srpt") { total == optimum } else { total >= optimum }, "{case}");
    });
}

/// Whether giving another run time to a job that is unfinished at some instant changes the work before that instant.
fn peeks(fitted: &FittedPolicy, jobs: Jobs, machine: Machine, random: &mut Random) -> bool {
    let before = events(fitted, jobs, machine);
    let chosen = random.random_range(0..jobs.all.len());
    if jobs.all[chosen].lists_bursts() {
        return false;
    }
    let ends = |event: &Event| matches!(event, &Event::Stopped { job, why: Stop::Finished, .. } if job == chosen);
    let instant = random.random_range(0..before.iter().find(|(_, event)| ends(event)).unwrap().0);
    let early = |events: &[(Nanos, Event)]| Vec::from_iter(work(events).into_iter().filter(|tick| tick.0 < instant));
    let served = early(&before).iter().filter(|tick| tick.2 == chosen).count() as Nanos;
    let mut changed = jobs.all.to_vec();
    changed[chosen].run = served + random.random_range(1..60);
    early(&before) != early(&events(fitted, Jobs { all: &changed, ..jobs }, machine))
}

#[test]
fn only_oracles_peek() {
    let caught = std::cell::RefCell::new(std::collections::BTreeSet::new());
    for_random_cases(|case, fitted, jobs, machine, random| {
        if peeks(fitted, jobs, machine, random) {
            assert!(fitted.oracle, "{case}");
            caught.borrow_mut().insert(case.split(", seed").next().unwrap().to_owned());
        }
    });
    let oracles = FITTED.iter().filter(|(_, fitted)| fitted.oracle).map(|(label, _)| label.clone());
    // Its floor of 25 ms is longer than any job here.
    let oracles = oracles.filter(|label| label != "median-rr");
    assert_eq!(caught.into_inner(), oracles.collect(), "the test must be able to catch a peek");
}

#[test]
fn nothing_is_fitted_to_the_scored_jobs() {
    let mut changed = TRACE.clone();
    changed.jobs[EXPERIMENT.split.training.len()..].iter_mut().for_each(|job| job.run = job.run * 7 + 1);
    let experiment = Experiment::new(&changed, EXPERIMENT.setup, None).unwrap();
    let jobs = random_jobs(&mut Random::seed_from_u64(9), 200, false);
    for (label, fitted) in FITTED.iter() {
        let refitted = cpu::parse(label).unwrap().fit_to(&experiment).unwrap();
        assert!(fitted.oracle || refitted.quanta == fitted.quanta, "{label}");
        assert_eq!(events(&refitted, &jobs, Machine::default()), events(fitted, &jobs, Machine::default()), "{label}");
    }
}
