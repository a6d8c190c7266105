//! When the runner looks at its jobs, and when it sleeps.

use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use nix::time::ClockId;
use turnaround_core::error::{Context, Result, fail};
use turnaround_core::job::Slot;
use turnaround_core::oracle::AnyPolicy;
use turnaround_core::policy::RunToEnd;
use turnaround_core::time::{MILLISECOND, NEVER, Nanos};

use super::capture::Capture;
use super::dispatcher::Dispatcher;
use super::pace::{Pace, cpu_time};
use super::process::Process;
use super::signals::SignalWaiter;
use super::started::Started;
use super::task::{Course, Limits, Listener, Progress, RunRecord, Task};

/// A job is looked at this often while it is new or blocks, and less often the longer it has been busy.
const SOONEST_LOOK: Nanos = 5 * MILLISECOND;
const LATEST_LOOK: Nanos = 25 * MILLISECOND;
const PROGRESS_EVERY: Nanos = 500 * MILLISECOND;

pub fn check_system() -> Result<()> {
    if !Path::new("/proc/thread-self/children").exists() {
        fail!("`run` needs /proc, and a kernel built with CONFIG_PROC_CHILDREN, to find a job's descendants");
    }
    Ok(())
}

/// `tasks` are in order of arrival, and the policy is no oracle.
pub fn run(
    policy: AnyPolicy,
    tasks: &[Task],
    shell: &Path,
    limits: Limits,
    listener: &mut dyn Listener,
) -> Result<RunRecord> {
    let cannot = "cannot prepare the run";
    let mut signals = SignalWaiter::new().at(cannot)?;
    let policy = if limits.runs_to_end { AnyPolicy::new(RunToEnd(policy)) } else { policy };
    let started = Started::new(shell).at(format_args!("{cannot} in {}", std::env::temp_dir().display()))?;
    let mut runner = Dispatcher::new(policy, tasks, limits, listener, started);
    let (mut pace, mut arrived, mut next_look, mut next_progress) = (Pace::from_now(), 0, 0, 0);
    let was_interrupted = loop {
        // A job that ended before the interruption is not lost.
        let (was_interrupted, has_exits) = (signals.was_interrupted(), signals.take_exits());
        let now = runner.started.now();
        if has_exits {
            runner.reap(now);
        }
        if was_interrupted || runner.course == Course::HaltNow {
            break was_interrupted;
        }
        let looks = now >= next_look.max(pace.rests_until());
        let woken = if looks { runner.look(pace.allows_blocked(now), now) } else { Vec::new() };
        let arriving = arrived..arrived + tasks[arrived..].partition_point(|task| task.arrival <= now);
        arrived = arriving.end;
        runner.announce(arriving, &woken, now);
        let has_starts = runner.dispatch(now);
        let has_halted = runner.course != Course::GoOn && runner.started.jobs.is_empty();
        if has_halted || arrived == tasks.len() && runner.unfinished == 0 {
            break false;
        }
        if now >= next_progress {
            let progress =
                |(&task, job): (&Slot, &Process)| Progress { task, wall: job.wall, is_stopped: job.is_stopped };
            runner.listener.progress(now, &Vec::from_iter(runner.started.jobs.iter().map(progress)));
            next_progress = now + PROGRESS_EVERY;
        }
        pace.count(looks, has_starts, now);
        next_look = wanted_look(&runner, now).min(if looks { NEVER } else { next_look });
        let due = next_look.max(pace.rests_until()).min(tasks.get(arrived).map_or(NEVER, |task| task.arrival));
        let longest = Duration::from_nanos(due.min(now + 2 * PROGRESS_EVERY).saturating_sub(runner.started.now()));
        signals.wait(
            longest,
            runner.started.high_volume_streams().map(|stream| {
                let stream: &Capture = stream;
                stream.pipe.as_fd()
            }),
        );
        runner.started.high_volume_streams().for_each(Capture::drain);
        if signals.ctrl_z.has_caught() {
            runner.started.pause(|| signals.ctrl_z.obey());
        }
    };
    if !was_interrupted {
        runner.give_up_retries(runner.started.now());
    }
    Ok(RunRecord { own_cpu: cpu_time(ClockId::CLOCK_PROCESS_CPUTIME_ID), was_interrupted, ..runner.record })
}

fn wanted_look(runner: &Dispatcher, now: Nanos) -> Nanos {
    let pause = |(&slot, job): (&Slot, &Process)| {
        runner.left_of_slice(slot).min(job.steady_for(now) / 2).clamp(SOONEST_LOOK, LATEST_LOOK)
    };
    let idle = if runner.unfinished > 0 { LATEST_LOOK } else { NEVER };
    let soonest = runner.started.jobs.iter().filter(|(_, job)| !job.is_stopped).map(pause).min();
    now.saturating_add(soonest.unwrap_or(idle)).min(runner.timer())
}

#[cfg(test)]
mod tests {
    use turnaround_core::job::Arrival;
    use turnaround_core::policy::RoundRobin;

    use super::super::task::{Measured, Output};
    use super::*;

    struct Panicking;

    impl Listener for Panicking {
        fn ended(&mut self, _: usize, _: &Measured, _: Option<Output>) -> Course {
            panic!("while the endless job is stopped")
        }

        fn backlog(&self) -> usize {
            0
        }
    }

    #[test]
    fn a_panic_leaves_no_job_behind() {
        let scratch = tempfile::tempdir().unwrap();
        let file = scratch.path().join("pid");
        let endless = format!("echo $$ > {}; while :; do :; done", file.display());
        let waiter = format!("until [ -s {} ]; do :; done", file.display());
        let tasks = [&endless, &waiter].map(|command| Task {
            command,
            arrival: 0,
            known: Arrival { submitted: 0, row: 0, declared: 0 },
        });
        let limits = Limits { cpus: 1, started: 2, runs_to_end: false, timeout: NEVER, retries: 0 };
        let policy = || AnyPolicy::new(RoundRobin::new(10 * MILLISECOND));
        let run = || run(policy(), &tasks, "/bin/sh".as_ref(), limits, &mut Panicking).is_ok();
        assert!(std::panic::catch_unwind(run).is_err());
        assert!(!std::path::Path::new("/proc").join(std::fs::read_to_string(file).unwrap().trim()).exists());
    }
}
