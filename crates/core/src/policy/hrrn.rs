use super::interface::{Criterion, Policy, Preemption, Stop, Turn};
use crate::forecast::{Bursts, Horizon};
use crate::job::{Slot, put};
use crate::time::{NEVER, Nanos};

/// Highest response ratio next: (wait + burst) ÷ burst, without preemption. Among equals, the first to be ready runs.
///
/// Ratios grow at different rates, so the jobs play a tournament in which each match knows when it could first turn.
pub struct Hrrn<B> {
    bursts: B,
    jobs: Vec<JobState>,
    /// A complete tree from index 1, whose second half has a place for each slot.
    matches: Vec<Match>,
    tickets: u64,
}

#[derive(Clone, Copy)]
struct JobState {
    total: Nanos,
    service: Nanos,
    since: Nanos,
    ticket: u64,
}

impl JobState {
    fn left(&self) -> u128 {
        self.total.saturating_sub(self.service).max(1).into()
    }
}

#[derive(Clone, Copy)]
struct Match {
    winner: Option<Slot>,
    /// It, or one below it, must be played again from then on.
    stale_from: Nanos,
}

const EMPTY: Match = Match { winner: None, stale_from: NEVER };

impl<B> Hrrn<B> {
    pub fn new(bursts: B) -> Self {
        Self { bursts, jobs: Vec::new(), matches: vec![EMPTY; 2], tickets: 0 }
    }

    fn set_ready(&mut self, slot: Slot, is_ready: bool) {
        let places = self.matches.len() / 2;
        if slot == places {
            let unplayed = vec![Match { stale_from: 0, ..EMPTY }; 2 * places];
            self.matches = [&unplayed[..], &self.matches[places..], &vec![EMPTY; places]].concat();
        }
        let mut node = self.matches.len() / 2 + slot;
        self.matches[node].winner = is_ready.then_some(slot);
        while node > 1 {
            node /= 2;
            self.matches[node].stale_from = 0;
        }
    }

    fn result(&mut self, node: usize, now: Nanos) -> Match {
        if self.matches[node].stale_from <= now {
            let [left, right] = [2 * node, 2 * node + 1].map(|below| self.result(below, now));
            let own = match (left.winner, right.winner) {
                (Some(one), Some(other)) => self.play(one, other, now),
                (one, other) => Match { winner: one.or(other), ..EMPTY },
            };
            self.matches[node] = Match { stale_from: own.stale_from.min(left.stale_from).min(right.stale_from), ..own };
        }
        self.matches[node]
    }

    fn play(&self, one: Slot, other: Slot, now: Nanos) -> Match {
        let claim = |own: &JobState, rival: &JobState| (u128::from(now - own.since) * rival.left(), rival.ticket);
        let (a, b) = (&self.jobs[one], &self.jobs[other]);
        let (slot, winner, loser) = if claim(a, b) > claim(b, a) { (one, a, b) } else { (other, b, a) };
        let lead = claim(winner, loser).0 - claim(loser, winner).0;
        let lasts = lead.checked_div(winner.left().saturating_sub(loser.left())).unwrap_or(u128::MAX);
        Match { winner: Some(slot), stale_from: now.saturating_add(lasts.max(1).try_into().unwrap_or(NEVER)) }
    }
}

impl<B: Bursts> Policy for Hrrn<B> {
    type Sees = B::Sees;

    fn preemption(&self) -> Preemption {
        Preemption::Never
    }

    fn horizon(&self) -> Horizon {
        B::HORIZON
    }

    fn arrive(&mut self, slot: Slot, job: B::Sees, now: Nanos) {
        put(&mut self.jobs, slot, JobState { total: self.bursts.estimate(slot, job), service: 0, since: 0, ticket: 0 });
        self.wake(slot, now);
    }

    fn wake(&mut self, slot: Slot, now: Nanos) {
        self.tickets += 1;
        (self.jobs[slot].since, self.jobs[slot].ticket) = (now, self.tickets);
        self.set_ready(slot, true);
    }

    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, now: Nanos) {
        self.jobs[slot].service += used;
        match why {
            Stop::Preempted | Stop::Expired => self.wake(slot, now),
            Stop::Blocked => {}
            Stop::Finished => self.bursts.finished(slot, self.jobs[slot].service),
        }
    }

    fn pick(&mut self, now: Nanos) -> Option<Turn> {
        let slot = self.result(1, now).winner?;
        self.set_ready(slot, false);
        Some(Turn { slot, slice: NEVER })
    }

    fn ready_jobs(&self, now: Nanos) -> Vec<(Slot, Criterion)> {
        let ratio = |slot: Slot| 1.0 + (now - self.jobs[slot].since) as f64 / self.jobs[slot].left() as f64;
        let mut slots = Vec::from_iter(self.matches[self.matches.len() / 2..].iter().filter_map(|place| place.winner));
        slots.sort_by(|&a, &b| ratio(b).total_cmp(&ratio(a)).then(self.jobs[a].ticket.cmp(&self.jobs[b].ticket)));
        slots.into_iter().map(|slot| (slot, Criterion::ResponseRatio(ratio(slot)))).collect()
    }
}
