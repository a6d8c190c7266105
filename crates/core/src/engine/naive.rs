//! An emulator that visits every tick and every job, written from the documented rules to check the real one.

use rand::RngExt;

use super::job::Job;
use super::jobs::{BurstLists, Jobs, Tasks};
use super::machine::{Machine, Ties};
use crate::forecast::Horizon;
use crate::job::Slot;
use crate::oracle::JobView;
use crate::policy::{Policy, Preemption, Stop};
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
    /// The index of the process, and its slot.
    running: Option<(usize, Slot)>,
    held: Option<usize>,
    switching: u64,
    used: u64,
    slice: u64,
    pick: usize,
}

/// A job, or a task's jobs one after another.
struct Process {
    job: usize,
    /// Those that the job has left: CPU, I/O, CPU and so on, the next one last.
    times: Vec<u64>,
    /// From its arrival on.
    slot: Option<Slot>,
    has_ended: bool,
    last_cpu: usize,
}

fn times_of(job: &Job, lists: &BurstLists) -> Vec<u64> {
    let mut times = lists.of(job).to_vec();
    if times.is_empty() {
        times = [job.io_every, job.io].repeat(job.io_count() as usize);
        times.push(job.run - job.io_count() * job.io_every);
    }
    times.into_iter().rev().collect()
}

/// It panics if a CPU idles while a job is ready.
pub fn replay<P: Policy<Sees: JobView>>(mut policy: P, Jobs { all, lists, tasks }: Jobs, machine: Machine) -> Schedule {
    let firsts = tasks.map_or_else(|| (0..all.len() as u32).collect(), |tasks| tasks.firsts.clone());
    let process =
        |job: usize| Process { job, times: times_of(&all[job], lists), slot: None, has_ended: false, last_cpu: 0 };
    let mut processes = Vec::from_iter(firsts.into_iter().map(|job| process(job as usize)));
    let mut cpus = vec![Cpu::default(); machine.cpus];
    let mut arrival = Vec::from_iter(all.iter().map(|job| job.arrival));
    let (mut first, mut finish) = (vec![None; all.len()], vec![None; all.len()]);
    // The time left of each I/O, its process, and whether the policy takes what follows for a new job.
    let (mut blocked, mut picks, mut switches) = (Vec::<(u64, usize, bool)>::new(), 0, 0);
    let hand_back = |cpus: &mut Vec<Cpu>, policy: &mut P, now| {
        while let Some(cpu) = cpus.iter_mut().filter(|cpu| cpu.running.is_some()).max_by_key(|cpu| cpu.pick) {
            policy.stop(cpu.running.take().unwrap().1, Stop::Preempted, cpu.used, now);
        }
    };
    let by_burst = policy.horizon() == Horizon::Burst;
    // The slot that was freed last is used first.
    let (mut now, mut free_slots) = (0, Vec::from_iter((0..processes.len()).rev()));
    while finish.contains(&None) {
        let (mut expired, timer) = (Vec::new(), policy.timer());
        for cpu in cpus.iter_mut().filter(|cpu| cpu.used > 0) {
            let Some((index, slot)) = cpu.running else { continue };
            let own = &mut processes[index];
            if own.times.pop_if(|left| *left == 0).is_some() {
                let seems_finished = if let Some(io) = own.times.pop() {
                    blocked.push((io, index, by_burst && all[own.job].lists_bursts()));
                    blocked[blocked.len() - 1].2
                } else if let Some((next, sleep)) = tasks.and_then(|tasks| tasks.next[own.job]) {
                    finish[own.job] = Some(now);
                    (own.job, own.times) = (next as usize, times_of(&all[next as usize], lists));
                    arrival[own.job] = now + sleep;
                    blocked.push((sleep, index, policy.horizon() != Horizon::Task));
                    blocked[blocked.len() - 1].2
                } else {
                    (finish[own.job], own.has_ended) = (Some(now), true);
                    free_slots.push(slot);
                    true
                };
                policy.stop(slot, if seems_finished { Stop::Finished } else { Stop::Blocked }, cpu.used, now);
            } else if cpu.used == cpu.slice {
                expired.push((slot, cpu.used));
            } else {
                continue;
            }
            cpu.running = None;
        }
        let unfinished = |all: &[Process]| all.iter().filter(|own| own.slot.is_some() && !own.has_ended).count();
        let timer_fires = unfinished(&processes) > 0 && timer == now;
        let expire = |cpus: &mut Vec<Cpu>, policy: &mut P| {
            expired.iter().for_each(|&(slot, used)| policy.stop(slot, Stop::Expired, used, now));
            if timer_fires {
                hand_back(cpus, policy, now);
                policy.on_timer(now);
            }
        };
        if machine.ties == Ties::ExpiredFirst {
            expire(&mut cpus, &mut policy);
        }
        let arrives = |&index: &usize| processes[index].slot.is_none() && arrival[processes[index].job] == now;
        let mut ready = Vec::from_iter((0..processes.len()).filter(arrives).map(|index| (index, true)));
        let mut devices = machine.io_devices.unwrap_or(usize::MAX);
        blocked.retain_mut(|(left, index, is_new)| {
            let has_ended = devices > 0 && *left == 0;
            if has_ended {
                ready.push((*index, *is_new));
            } else if devices > 0 {
                (devices, *left) = (devices - 1, *left - 1);
            }
            !has_ended
        });
        if policy.preemption() != Preemption::Never && !ready.is_empty() {
            hand_back(&mut cpus, &mut policy, now);
        }
        for (index, is_new) in ready {
            let own = &mut processes[index];
            let (job, burst) = (&all[own.job], own.times[own.times.len() - 1]);
            let slot = *own.slot.get_or_insert_with(|| free_slots.pop().unwrap());
            let run = if by_burst && job.lists_bursts() { burst } else { job.run };
            if is_new { policy.arrive(slot, JobView::of(job.known, run), now) } else { policy.wake(slot, now) }
        }
        if machine.ties == Ties::ArrivalsFirst {
            expire(&mut cpus, &mut policy);
        }

        let free = cpus.iter().filter(|cpu| cpu.running.is_none()).count();
        let index_of = |slot| processes.iter().position(|own| own.slot == Some(slot) && !own.has_ended).unwrap();
        let turns = std::iter::from_fn(|| policy.pick(now)).take(free).map(|turn| (index_of(turn.slot), turn));
        let mut turns = Vec::from_iter((picks..).zip(turns));
        picks += turns.len();
        turns.sort_by_key(|&(_, (index, _))| cpus[processes[index].last_cpu].held != Some(index));
        for (pick, (index, turn)) in turns {
            let own = &mut processes[index];
            if cpus[own.last_cpu].held != Some(index) {
                own.last_cpu = cpus.iter().position(|cpu| cpu.running.is_none()).unwrap();
            }
            let cpu = &mut cpus[own.last_cpu];
            if cpu.held.is_some_and(|held| held != index) {
                switches += 1;
                cpu.switching = machine.switch_cost;
            }
            *cpu =
                Cpu { running: Some((index, turn.slot)), held: Some(index), used: 0, slice: turn.slice, pick, ..*cpu };
        }
        let busy = cpus.iter().filter(|cpu| cpu.running.is_some()).count();
        assert_eq!(busy, (unfinished(&processes) - blocked.len()).min(cpus.len()), "a CPU idles at {now}");

        for cpu in &mut cpus {
            if cpu.switching > 0 {
                cpu.switching -= 1;
            } else if let Some(own) = cpu.running.map(|(index, _)| &mut processes[index]) {
                first[own.job].get_or_insert(now);
                *own.times.last_mut().unwrap() -= 1;
                cpu.used += 1;
            }
        }
        now += 1;
    }
    let since_arrival =
        |times: Vec<Option<u64>>| times.iter().zip(&arrival).map(|(time, arrival)| time.unwrap() - arrival).collect();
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

/// Random jobs on a random machine. By its seed it has no I/O, periodic I/O, listed bursts as well, or tasks.
pub struct Case {
    pub all: Vec<Job>,
    pub lists: BurstLists,
    pub tasks: Option<Tasks>,
    pub machine: Machine,
}

impl Case {
    pub fn new(random: &mut Random, seed: u64, cpus: usize, count: u32) -> Self {
        let (mut all, mut lists) = (random_jobs(random, count, matches!(seed % 4, 1 | 2)), BurstLists::default());
        all.iter_mut().for_each(|job| job.arrival /= cpus.div_ceil(3).pow(2) as u64);
        for job in all.iter_mut().filter(|job| seed % 4 == 2 && job.io_every != 1) {
            let times = (0..2 * random.random_range(0..4) + 1).map(|place| random.random_range(1 - place % 2..9));
            lists.add(job, &Vec::from_iter(times));
        }
        let tasks = (seed % 4 == 3).then(|| {
            let (mut next, mut latest) = (vec![None; all.len()], vec![None; 3 * cpus]);
            for job in 0..count {
                if let Some(before) = latest[random.random_range(0..3 * cpus)].replace(job) {
                    next[before as usize] = Some((job, random.random_range(0..9)));
                }
            }
            Tasks::new(next)
        });
        let machine = Machine {
            cpus,
            switch_cost: random.random_range(0..2) * random.random_range(0..5),
            io_devices: Some(random.random_range(0..3)).filter(|&devices| devices > 0 && tasks.is_none()),
            ties: Ties::NAMES[random.random_range(0..2)].1,
            ..Machine::default()
        };
        Self { all, lists, tasks, machine }
    }

    pub fn jobs(&self) -> Jobs<'_> {
        Jobs { all: &self.all, lists: &self.lists, tasks: self.tasks.as_ref() }
    }
}
