//! The output of `ostep`. Scripts parse the textbook's, so its data lines and its count of lines are kept.

use std::io;
use std::io::Write;

use serde_json::{Value, json};
use turnaround_core::engine::{Event, Job, Observer, Outcome};
use turnaround_core::policy::Stop;
use turnaround_core::time::Nanos;

use super::format::JSON_FORMAT;
use crate::papers::textbook::{Entry, Exercise};

const LEGEND: &str = "\
Every job is described by three numbers, all in ticks:
  startTime : when it arrives
  runTime   : how much CPU time it needs
  ioFreq    : how much CPU time it uses between two I/Os
              (each lasts ioTime; 0 means that it does none)";

pub const TASK: &str = "\
Work out which job runs at each tick under these options.
From that, find every job's response time
and its turnaround time.

Add -c to check your answer.
";

pub fn write_listing(out: &mut dyn Write, exercise: &Exercise) -> io::Result<()> {
    let spell = |flag| if flag { "True" } else { "False" };
    writeln!(out, "The options of this run:")?;
    writeln!(out, "OPTIONS jobs {}\nOPTIONS queues {}", exercise.jobs.len(), exercise.levels.len())?;
    for ((quantum, allotment), level) in exercise.levels.iter().zip((0..exercise.levels.len()).rev()) {
        writeln!(out, "OPTIONS allotments for queue {level:2} is {allotment:3}")?;
        writeln!(out, "OPTIONS quantum length for queue {level:2} is {quantum:3}")?;
    }
    writeln!(out, "OPTIONS boost {}\nOPTIONS ioTime {}", exercise.boost, exercise.io_time)?;
    writeln!(out, "OPTIONS stayAfterIO {}\nOPTIONS iobump {}", spell(exercise.stay), spell(exercise.bump))?;
    writeln!(out, "\n\n{LEGEND}\n\nJob List:")?;
    for (number, Entry { start, run, io_every }) in exercise.jobs.iter().enumerate() {
        writeln!(out, "  Job {number:2}: startTime {start:3} - runTime {run:3} - ioFreq {io_every:3}")?;
    }
    writeln!(out)
}

/// Spells the engine's events out tick by tick.
pub struct Ticks<'a> {
    out: &'a mut dyn Write,
    exercise: &'a Exercise,
    jobs: &'a [Job],
    left: Vec<Nanos>,
    /// The first tick that has no line of its own yet.
    tick: Nanos,
    last_boost: Nanos,
    pub written: io::Result<()>,
}

impl<'a> Ticks<'a> {
    pub fn new(out: &'a mut dyn Write, exercise: &'a Exercise, jobs: &'a [Job]) -> Self {
        let (left, written) = (jobs.iter().map(|job| job.run).collect(), writeln!(out, "\nExecution Trace:\n"));
        Self { out, exercise, jobs, left, tick: 0, last_boost: 0, written }
    }

    /// The engine skips the boosts of an empty machine, which change nothing, so all are announced from here.
    fn announce_boost(&mut self) -> io::Result<()> {
        let period = self.exercise.boost;
        if period > 0 && self.tick > self.last_boost && self.tick.is_multiple_of(period as Nanos) {
            self.last_boost = self.tick;
            writeln!(self.out, "[ time {} ] BOOST ( every {period} )", self.tick)?;
        }
        Ok(())
    }

    fn begin_tick(&mut self, tick: Nanos) -> io::Result<()> {
        while self.tick < tick {
            self.announce_boost()?;
            writeln!(self.out, "[ time {} ] IDLE", self.tick)?;
            self.tick += 1;
        }
        self.announce_boost()
    }

    fn write(&mut self, now: Nanos, event: Event) -> io::Result<()> {
        let (Event::Arrived { job } | Event::Woke { job } | Event::Stopped { job, .. }) = event;
        let (number, run) = (self.jobs[job].known.row, self.jobs[job].run);
        let Event::Stopped { from, place, why, .. } = event else {
            self.begin_tick(now)?;
            let what = if event == (Event::Arrived { job }) { "JOB BEGINS" } else { "IO_DONE" };
            return writeln!(self.out, "[ time {now} ] {what} by JOB {number}");
        };
        let place = place.unwrap_or_default();
        let (quantum, allotment) = self.exercise.levels[place.queue];
        let priority = self.exercise.levels.len() - 1 - place.queue;
        let allot = i128::from(allotment) - i128::from(place.quanta_used);
        for tick in from..now {
            self.begin_tick(tick)?;
            self.tick += 1;
            self.left[job] -= 1;
            let (ticks, left) =
                (i128::from(quantum) - i128::from(place.quantum_used + self.tick - from), self.left[job]);
            writeln!(
                self.out,
                "[ time {tick} ] Run JOB {number} at PRIORITY {priority} [ TICKS {ticks} ALLOT {allot} TIME {left} (of {run}) ]"
            )?;
        }
        match why {
            Stop::Finished => writeln!(self.out, "[ time {now} ] FINISHED JOB {number}"),
            Stop::Blocked => writeln!(self.out, "[ time {now} ] IO_START by JOB {number}\nIO DONE"),
            Stop::Preempted | Stop::Expired => Ok(()),
        }
    }
}

impl Observer for Ticks<'_> {
    fn see(&mut self, now: Nanos, event: Event) {
        if self.written.is_ok() {
            self.written = self.write(now, event);
        }
    }
}

/// Each job with its response and turnaround, by job number.
fn answers<'a>(
    exercise: &'a Exercise,
    jobs: &[Job],
    outcome: &Outcome,
) -> impl Iterator<Item = (&'a Entry, [Nanos; 2])> {
    let mut answers = vec![[0; 2]; jobs.len()];
    for (index, job) in jobs.iter().enumerate() {
        answers[job.known.row as usize] = [outcome.responses[index], outcome.turnarounds[index]];
    }
    exercise.jobs.iter().zip(answers)
}

pub fn write_statistics(out: &mut dyn Write, exercise: &Exercise, jobs: &[Job], outcome: &Outcome) -> io::Result<()> {
    writeln!(out, "\nFinal statistics:")?;
    for (number, (Entry { start, .. }, [response, turnaround])) in answers(exercise, jobs, outcome).enumerate() {
        writeln!(out, "  Job {number:2}: startTime {start:3} - response {response:3} - turnaround {turnaround:3}")?;
    }
    let (last, response) = (jobs.len() - 1, outcome.total_response as f64 / jobs.len() as f64);
    let turnaround = outcome.mean_turnaround();
    writeln!(out, "\n  Avg {last:2}: startTime n/a - response {response:.2} - turnaround {turnaround:.2}\n\n")
}

pub fn json(exercise: &Exercise, jobs: &[Job], outcome: &Outcome) -> Value {
    let job = |(Entry { start, run, io_every }, [response, turnaround]): (&Entry, [Nanos; 2])| json!({"start": start, "run": run, "io_every": io_every, "response": response, "turnaround": turnaround});
    json!({"format": JSON_FORMAT, "jobs": Value::from_iter(answers(exercise, jobs, outcome).map(job))})
}
