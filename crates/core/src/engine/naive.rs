//! An emulator that visits every tick and every job, written from the documented rules to check the real one.

use rand::RngExt;

use super::job::Job;
use super::machine::Machine;
use crate::oracle::JobView;
use crate::policy::{Policy, Stop};
use crate::random::Random;

pub const PROGRAMS: u32 = 4;

#[derive(Debug, Default, PartialEq)]
pub struct Schedule {
    pub turnarounds: Vec<u64>,
    pub responses: Vec<u64>,
    pub switches: u64,
}

#[derive(Clone, Default)]
struct Cpu {
    running: Option<usize>,
    held: Option<usize>,
    switching: u64,
    used: u64,
    slice: u64,
    pick: usize,
}

/// Jobs keep their index as their slot. It panics if a CPU idles while a job is ready.
pub fn replay<P: Policy<Sees: JobView>>(mut policy: P, jobs: &[Job], machine: Machine) -> Schedule {
    let mut cpus = vec![Cpu::default(); machine.cpus];
    let mut done = vec![0u64; jobs.len()];
    let (mut first, mut finish, mut last_cpu) = (vec![None; jobs.len()], vec![None; jobs.len()], vec![0; jobs.len()]);
    let (mut blocked, mut picks, mut switches) = (Vec::<(u64, usize)>::new(), 0, 0);
    let hand_back = |cpus: &mut Vec<Cpu>, policy: &mut P, now| {
        while let Some(cpu) = cpus.iter_mut().filter(|cpu| cpu.running.is_some()).max_by_key(|cpu| cpu.pick) {
            policy.stop(cpu.running.take().unwrap(), Stop::Preempted, cpu.used, now);
        }
    };
    let mut now = 0;
    while finish.contains(&None) {
        for cpu in cpus.iter_mut().filter(|cpu| cpu.used > 0) {
            let Some(job) = cpu.running else { continue };
            let why = if done[job] == jobs[job].run {
                finish[job] = Some(now);
                Stop::Finished
            } else if jobs[job].io_every > 0 && done[job].is_multiple_of(jobs[job].io_every) {
                blocked.push((now + jobs[job].io, job));
                Stop::Blocked
            } else if cpu.used == cpu.slice {
                Stop::Expired
            } else {
                continue;
            };
            cpu.running = None;
            policy.stop(job, why, cpu.used, now);
        }
        let unfinished =
            |by: u64| (0..jobs.len()).filter(|&job| jobs[job].arrival < by && finish[job].is_none()).count();
        if unfinished(now) > 0 && policy.timer() == now {
            hand_back(&mut cpus, &mut policy, now);
            policy.on_timer(now);
        }
        let arriving: Vec<usize> = (0..jobs.len()).filter(|&job| jobs[job].arrival == now).collect();
        let waking: Vec<_> = blocked.extract_if(.., |io| io.0 == now).collect();
        if policy.preempts() && arriving.len() + waking.len() > 0 {
            hand_back(&mut cpus, &mut policy, now);
        }
        arriving.into_iter().for_each(|job| policy.arrive(job, JobView::of(jobs[job].known, jobs[job].run), now));
        waking.into_iter().for_each(|(_, job)| policy.wake(job, now));

        let free = cpus.iter().filter(|cpu| cpu.running.is_none()).count();
        let mut turns: Vec<_> = (picks..).zip(std::iter::from_fn(|| policy.pick(now)).take(free)).collect();
        picks += turns.len();
        turns.sort_by_key(|(_, turn)| cpus[last_cpu[turn.slot]].held != Some(turn.slot));
        for (pick, turn) in turns {
            let job = turn.slot;
            if cpus[last_cpu[job]].held != Some(job) {
                last_cpu[job] = cpus.iter().position(|cpu| cpu.running.is_none()).unwrap();
            }
            let cpu = &mut cpus[last_cpu[job]];
            if cpu.held.is_some_and(|held| held != job) {
                switches += 1;
                cpu.switching = machine.switch_cost;
            }
            *cpu = Cpu { running: Some(job), held: Some(job), used: 0, slice: turn.slice, pick, ..*cpu };
        }
        let busy = cpus.iter().filter(|cpu| cpu.running.is_some()).count();
        assert_eq!(busy, (unfinished(now + 1) - blocked.len()).min(cpus.len()), "a CPU idles at {now}");

        for cpu in &mut cpus {
            if cpu.switching > 0 {
                cpu.switching -= 1;
            } else if let Some(job) = cpu.running {
                first[job].get_or_insert(now);
                done[job] += 1;
                cpu.used += 1;
            }
        }
        now += 1;
    }
    let since_arrival =
        |times: Vec<Option<u64>>| times.iter().zip(jobs).map(|(time, job)| time.unwrap() - job.arrival).collect();
    Schedule { turnarounds: since_arrival(finish), responses: since_arrival(first), switches }
}

/// Short enough to replay tick by tick. Each declares one of the first [`PROGRAMS`] values, and later ones run longer.
pub fn random_jobs(random: &mut Random, count: u32, with_io: bool) -> Vec<Job> {
    let (mut clock, gap) = (0, random.random_range(1..25));
    let job = |row| {
        clock += random.random_range(0..gap) * random.random_range(0..2);
        let program = random.random_range(0..PROGRAMS);
        let mut job = Job::plain(row, clock, random.random_range(1..=4 << program));
        job.known.declared = program;
        if with_io && random.random_bool(0.5) {
            (job.io_every, job.io) = (random.random_range(1..6), random.random_range(0..8));
        }
        job
    };
    (0..count).map(job).collect()
}
