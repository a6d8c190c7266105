//! A policy's decisions in words.

use serde_json::{Value, json};
use turnaround_core::engine::Event;
use turnaround_core::policy::{Criterion, Stop};
use turnaround_core::time::{Nanos, seconds};

use super::format::{printable, table, trimmed};
use super::schedule::in_unit;
use crate::analysis::decisions::{Decision, Decisions};
use crate::analysis::job_rows::unit;
use crate::protocol::cpu::scoring::CpuReplay;
use crate::protocol::experiment::Experiment;

/// Of the ready jobs, or of the events, in one row of the table.
const MOST_LISTED: usize = 12;
/// A stride is this ÷ the tickets for each unit of time, as in the textbook.
const PASS_SCALE: f64 = 10_000.0;

pub struct Narrator<'a> {
    experiment: &'a Experiment<'a>,
    /// The policy's lengths are its guesses.
    estimates: bool,
    unit: (&'static str, Nanos),
}

impl<'a> Narrator<'a> {
    pub fn new(replay: &CpuReplay, experiment: &'a Experiment<'a>) -> Self {
        Self { experiment, estimates: !replay.is_oracle(), unit: unit(experiment) }
    }

    pub fn time(&self, time: Nanos) -> String {
        in_unit(time, self.unit.1)
    }

    pub fn name(&self, job: usize) -> String {
        self.experiment.trace.name_of(&self.experiment.scored.jobs[job]).into_owned()
    }

    fn event(&self, (time, event): &(Nanos, Event), now: Nanos) -> String {
        let (job, what) = match *event {
            Event::Arrived { job } => (job, "arrives"),
            Event::Woke { job } => (job, "returns from I/O"),
            Event::Stopped { job, why: Stop::Finished, .. } => (job, "finishes"),
            Event::Stopped { job, why: Stop::Blocked, .. } => (job, "starts I/O"),
            Event::Stopped { job, .. } => (job, "ends its turn"),
        };
        format!(
            "{} {what}{}",
            self.name(job),
            if *time < now { format!(" at {}", self.time(*time)) } else { String::new() }
        )
    }

    fn figure(&self, criterion: Criterion) -> Option<String> {
        Some(match criterion {
            Criterion::Order => return None,
            Criterion::Queue(queue) => format!("q{queue}"),
            Criterion::Remaining(left) if self.estimates => format!("expects {}", self.time(left)),
            Criterion::Remaining(left) => format!("{} left", self.time(left)),
            Criterion::RemainingIn(queue, left) => format!("q{queue}, {} left", self.time(left)),
            Criterion::Length(length) if self.estimates => format!("expects {}", self.time(length)),
            Criterion::Length(length) => format!("takes {}", self.time(length)),
            Criterion::Attained(served) => format!("has had {}", self.time(served)),
            Criterion::Priority(priority) => format!("priority {}", trimmed(priority)),
            Criterion::ResponseRatio(ratio) => format!("ratio {}", trimmed(ratio)),
            Criterion::Tickets(tickets) => format!("{tickets} tickets"),
            Criterion::Pass(pass) => format!("pass {}", trimmed(pass * PASS_SCALE / self.unit.1 as f64)),
            Criterion::VirtualRuntime(time) => format!("virtual time {}", self.time(time)),
            Criterion::VirtualDeadline(Some(time)) => format!("deadline {}", self.time(time)),
            Criterion::VirtualDeadline(None) => "not eligible".to_owned(),
            Criterion::Overdue => "overdue".to_owned(),
            Criterion::Unassigned => "in no set yet".to_owned(),
        })
    }

    fn ready(&self, &(job, criterion): &(usize, Criterion)) -> String {
        self.name(job) + &self.figure(criterion).map_or(String::new(), |figure| format!(" ({figure})"))
    }

    pub fn reason(&self, decision: &Decision) -> String {
        let is_first = decision.ready.first().is_some_and(|first| first.0 == decision.job);
        let reason = match decision.criterion() {
            _ if decision.ready.len() == 1 => "it is the only ready job",
            Some(Criterion::VirtualRuntime(_) | Criterion::VirtualDeadline(_)) if decision.goes_on && !is_first => {
                return "it may finish its slice".to_owned();
            }
            Some(Criterion::Order) => "it is first in the queue",
            Some(Criterion::Queue(_)) => "it is first in the highest queue",
            Some(Criterion::Remaining(_)) if self.estimates => "it is expected to have the least time left",
            Some(Criterion::Remaining(_)) => "it has the least time left",
            Some(Criterion::RemainingIn(..)) => "it has the least time left in the highest queue",
            Some(Criterion::Length(_)) if self.estimates => "it is expected to be the longest",
            Some(Criterion::Length(_)) => "it is the longest",
            Some(Criterion::Attained(_)) => "it has had the least time",
            Some(Criterion::Priority(_)) => "it has the highest priority",
            Some(Criterion::ResponseRatio(_)) => "it has the highest response ratio",
            Some(Criterion::Tickets(_)) => "it wins the draw",
            Some(Criterion::Pass(_)) => "it has the least pass",
            Some(Criterion::VirtualRuntime(_) | Criterion::VirtualDeadline(None)) => "it has the least virtual time",
            Some(Criterion::VirtualDeadline(_)) => "it has the earliest deadline of the eligible jobs",
            Some(Criterion::Overdue) => "it is the oldest overdue job",
            Some(Criterion::Unassigned) => "it is the shortest of a new set",
            None => "the policy chose it",
        };
        match decision.equals().next() {
            Some(_) if decision.goes_on => format!("{reason}, and among equals it was running"),
            Some(_) => format!("{reason}, and among equals it came first"),
            None => reason.to_owned(),
        }
    }

    pub fn text(&self, policy: &str, decisions: &Decisions) -> String {
        let row = |decision: &Decision| {
            vec![
                self.time(decision.time),
                listed(decision.events.iter().map(|event| self.event(event, decision.time))),
                listed(decision.ready.iter().map(|ready| self.ready(ready))),
                self.name(decision.job),
                self.reason(decision),
            ]
        };
        let header = ["time", "what has happened", "ready", "runs", "because"];
        let rest = if decisions.is_cut { "\nThe list stops here; --window shows a later part." } else { "" };
        let steps = table(&header, header.len(), decisions.all.iter().map(row));
        format!("The decisions of {}, in {}:\n{steps}{rest}", printable(policy), self.unit.0)
    }

    pub fn decision_json(&self, decision: &Decision) -> Value {
        let ready =
            |&(job, criterion): &(usize, Criterion)| json!({"job": self.name(job), "by": self.figure(criterion)});
        json!({
            "time_s": seconds(decision.time),
            "events": Value::from_iter(decision.events.iter().map(|event| self.event(event, decision.time))),
            "ready": Value::from_iter(decision.ready.iter().map(ready)),
            "job": self.name(decision.job),
            "reason": self.reason(decision),
        })
    }

    pub fn json(&self, policy: &str, decisions: &Decisions) -> Value {
        let all = Value::from_iter(decisions.all.iter().map(|decision| self.decision_json(decision)));
        json!({"policy": policy, "decisions": all, "complete": !decisions.is_cut})
    }
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().checked_sub(MOST_LISTED + 1).map(|more| format!("and {} more", more + 1));
    Vec::from_iter(items.take(MOST_LISTED).chain(more)).join(", ")
}
