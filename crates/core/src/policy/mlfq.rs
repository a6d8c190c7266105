use super::defaults::DefaultQuanta;
use super::interface::{Criterion, Place, Policy, Preemption, Stop, Turn};
use super::queues::Queues;
use super::table::Table;
use crate::error::Result;
use crate::job::{Arrival, Slot, put};
use crate::options::{Options, up_to, whole_number, yes_or_no};
use crate::time::{NEVER, Nanos, parse_or_off, parse_positive};

const KEYS: &[&str] =
    &["quanta", "quantum", "levels", "allotments", "allotment", "boost", "io_stay", "io_bump", "table"];
const USUAL_LEVELS: usize = 3;
/// A job of the mean length needs this many of the default top quantum.
const USUAL_TURNS: f64 = 4.0;

#[derive(Debug)]
pub struct MlfqOptions {
    /// From `table=` or `quanta=`.
    table: Option<Table>,
    /// The top of a ladder of `levels` that doubles.
    quantum: Option<Nanos>,
    levels: Option<usize>,
    allotments: Option<Vec<u64>>,
    boost: Option<Option<Nanos>>,
    io_stay: Option<bool>,
    io_bump: Option<bool>,
}

impl MlfqOptions {
    /// `load` reads the file of `table=`.
    pub fn parse(options: &Options, load: impl Fn(&str) -> Result<Table>) -> Result<Self> {
        options.allow_only(KEYS)?;
        let listed = options.list("quanta", parse_positive)?.map(Table::of_quanta);
        let loaded = options.get("table", |path| Ok(path.to_owned()))?.as_deref().map(load).transpose()?;
        let tables = listed.iter().chain(&loaded).count();
        let parsed = Self {
            table: listed.or(loaded),
            quantum: options.get("quantum", parse_positive)?,
            levels: options.get("levels", |text| up_to(Table::MOST_LEVELS, text))?,
            allotments: options.list("allotments", whole_number)?.or(options.list("allotment", whole_number)?),
            boost: options.get("boost", parse_or_off)?,
            io_stay: options.get("io_stay", yes_or_no)?,
            io_bump: options.get("io_bump", yes_or_no)?,
        };
        if tables + usize::from(parsed.quantum.is_some() || parsed.levels.is_some()) > 1 {
            return Err(options.mistake("give only one of table=, quanta=, and quantum= with levels="));
        }
        let table = parsed.table(DefaultQuanta::ScaledTo(1.0)).checked().map_err(|cause| options.mistake(cause))?;
        let levels = table.levels.len();
        if parsed.allotments.as_ref().is_some_and(|given| given.len() != 1 && given.len() != levels) {
            return Err(options.mistake(format!("give one allotment, or one for each of the {levels} levels")));
        }
        Ok(parsed)
    }

    fn ladder(&self, defaults: DefaultQuanta) -> Table {
        let implies_levels = self.quantum.is_some() || self.allotments.as_ref().is_some_and(|given| given.len() > 1);
        let usual_levels = match defaults {
            DefaultQuanta::Ladder { levels, .. } if !implies_levels => levels,
            _ => USUAL_LEVELS,
        };
        let top = self.quantum.unwrap_or(defaults.quantum(USUAL_TURNS));
        let doubling = std::iter::successors(Some(top), |quantum| Some(quantum.saturating_mul(2)));
        Table::of_quanta(doubling.take(self.levels.unwrap_or(usual_levels)))
    }

    pub fn table(&self, defaults: DefaultQuanta) -> Table {
        let mut table = self.table.clone().unwrap_or_else(|| self.ladder(defaults));
        for (level, &allotment) in table.levels.iter_mut().zip(self.allotments.iter().flatten().cycle()) {
            level.allotment = allotment;
        }
        Table {
            boost: self.boost.unwrap_or(table.boost),
            io_stay: self.io_stay.unwrap_or(table.io_stay),
            io_bump: self.io_bump.unwrap_or(table.io_bump),
            ..table
        }
    }
}

/// The multi-level feedback queue of a [`Table`].
pub struct Mlfq {
    table: Table,
    jobs: Vec<JobState>,
    queues: Queues,
    /// The head of the top queue, kept at hand if it has just arrived and is likely to be picked at once.
    newcomer: Option<Slot>,
    /// Whether the latest pick took a job from the top queue.
    is_serving_top: bool,
    /// Counts boosts. A state from an earlier epoch means "at the top, afresh", so a boost visits no job.
    epoch: u64,
    next_boost: Nanos,
    bumps: u64,
}

#[derive(Clone, Copy)]
struct JobState {
    place: Place,
    epoch: u64,
    /// The number of the bump that put it ahead of its queue's running jobs, or 0.
    bump: u64,
}

impl Mlfq {
    pub fn new(table: Table) -> Self {
        let next_boost = table.boost.unwrap_or(NEVER);
        Self {
            table,
            jobs: Vec::new(),
            queues: Queues::default(),
            newcomer: None,
            is_serving_top: false,
            epoch: 0,
            next_boost,
            bumps: 0,
        }
    }

    /// Call it whenever a job may have sat out a boost. A running job has not, since it is handed back before one.
    #[inline(always)]
    fn refreshed(&mut self, slot: Slot) -> &Place {
        let job = &mut self.jobs[slot];
        if job.epoch != self.epoch {
            *job = JobState { place: Place::default(), epoch: self.epoch, bump: 0 };
        }
        &job.place
    }

    #[inline(always)]
    fn push_front(&mut self, queue: usize, slot: Slot) {
        if queue == 0 {
            self.enqueue_newcomer();
        }
        self.queues.push_front(queue, slot);
    }

    #[inline(always)]
    fn enqueue_newcomer(&mut self) {
        if let Some(newcomer) = self.newcomer.take() {
            self.queues.push_front(0, newcomer);
        }
    }

    #[cold]
    fn schedule_boost(&mut self, now: Nanos) {
        self.next_boost = self.table.boost.map_or(NEVER, |period| (now - now % period).saturating_add(period));
    }
}

impl Policy for Mlfq {
    type Sees = Arrival;

    fn preemption(&self) -> Preemption {
        Preemption::Last
    }

    fn standing(&self, slot: Slot, _from: Nanos, pick: u64) -> (u64, u64) {
        const FIRST_PICK: u64 = 1 << 48;
        let JobState { place, bump, .. } = self.jobs[slot];
        (place.queue as u64, if bump > 0 { FIRST_PICK - bump } else { FIRST_PICK + pick })
    }

    #[inline(always)]
    fn may_lose_cpu(&self, _slot: Slot, _used: Nanos) -> bool {
        !self.is_serving_top
    }

    fn ready_jobs(&self, _now: Nanos) -> Vec<(Slot, Criterion)> {
        let all = self.newcomer.map(|slot| (0, slot)).into_iter().chain(self.queues.iter());
        all.map(|(queue, slot)| (slot, Criterion::Queue(queue))).collect()
    }

    #[inline(always)]
    fn arrive(&mut self, slot: Slot, _job: Arrival, now: Nanos) {
        if self.next_boost <= now {
            // Boosts fell due while the machine was empty.
            self.schedule_boost(now);
        }
        put(&mut self.jobs, slot, JobState { place: Place::default(), epoch: self.epoch, bump: 0 });
        self.queues.make_room(slot);
        if self.is_serving_top || self.newcomer.is_some() || self.queues.holds_any(0) {
            self.queues.push_back(0, slot);
        } else {
            self.newcomer = Some(slot);
        }
    }

    fn wake(&mut self, slot: Slot, _now: Nanos) {
        let queue = self.refreshed(slot).queue;
        if self.table.io_bump {
            self.bumps += 1;
            self.jobs[slot].bump = self.bumps;
            self.push_front(queue, slot);
        } else {
            self.queues.push_back(queue, slot);
        }
    }

    #[inline(always)]
    fn stop(&mut self, slot: Slot, why: Stop, used: Nanos, _now: Nanos) {
        if why == Stop::Finished {
            return;
        }
        let JobState { place, bump, .. } = &mut self.jobs[slot];
        place.quantum_used += used;
        if why == Stop::Preempted {
            let queue = place.queue;
            return self.push_front(queue, slot);
        }
        let level = self.table.levels[place.queue];
        let quantum_ended = why == Stop::Expired || place.quantum_used >= level.quantum;
        if why == Stop::Blocked && self.table.io_stay {
            // As in the textbook, a quantum that ended with this I/O is still charged after the refill.
            *place = Place { queue: place.queue, ..Place::default() };
        }
        if quantum_ended {
            place.quantum_used = 0;
            place.quanta_used += 1;
            if place.quanta_used == level.allotment {
                *place = Place { queue: (place.queue + 1).min(self.table.levels.len() - 1), ..Place::default() };
            }
        }
        if why == Stop::Expired {
            *bump = 0;
            self.queues.push_back(place.queue, slot);
        }
    }

    #[inline(always)]
    fn pick(&mut self, _now: Nanos) -> Option<Turn> {
        self.is_serving_top = self.newcomer.is_some();
        if let Some(slot) = self.newcomer.take() {
            return Some(Turn { slot, slice: self.table.levels[0].quantum });
        }
        let (queue, slot) = self.queues.pop()?;
        self.is_serving_top = queue == 0;
        Some(Turn { slot, slice: self.table.levels[queue].quantum - self.refreshed(slot).quantum_used })
    }

    #[inline(always)]
    fn timer(&self) -> Nanos {
        self.next_boost
    }

    fn on_timer(&mut self, now: Nanos) {
        self.enqueue_newcomer();
        self.queues.merge_into_top();
        self.epoch += 1;
        self.schedule_boost(now);
    }

    fn describe(&self, slot: Slot) -> Option<Place> {
        Some(self.jobs[slot].place)
    }

    fn quanta(&self) -> Option<Vec<Nanos>> {
        Some(self.table.quanta())
    }

    fn turns(&self, run: Nanos) -> u64 {
        self.table.turns(run)
    }
}
