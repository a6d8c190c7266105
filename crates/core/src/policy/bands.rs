//! Queues as geometric bands of Gittins rank, each with a quantum fitted to forecasts.

use super::queues::MOST_QUEUES;
use crate::forecast::{Distribution, Grid, Guard, Survival};
use crate::time::{Nanos, from_seconds, rounded, seconds};

const MOST_BANDS_PER_OCTAVE: f32 = 4.0;
/// Each queue is kept in order of rank, in this many steps. Exact order would switch between jobs that are all but equal.
pub const STEPS: usize = 4;
/// A quantum is long enough for this share of the turns that the forecasts plan in its queue.
const TURNS_COVERED: f32 = 0.9;
/// No turn is shorter than this many switches.
const SWITCHES_PER_TURN: u64 = 4;

#[derive(Debug, Clone)]
pub struct Bands {
    grid: Grid,
    per_octave: f32,
    switch_cost: Nanos,
    quanta: Vec<Nanos>,
    /// The rank at which each step ends.
    step_ends: Vec<f32>,
    /// Whether a turn may end before its quantum, at the age where the job's rank was earned.
    follows_plans: bool,
}

impl Bands {
    /// The textbook's ladder: each quantum is the rank at the top of its band, whatever the forecasts say.
    pub fn geometric(grid: &Grid) -> Self {
        let (first, last) = grid.span();
        let octaves = (4.0 * last / first).log2();
        let per_octave = MOST_BANDS_PER_OCTAVE.min(MOST_QUEUES as f32 / octaves);
        let queues = ((octaves * per_octave) as usize).min(MOST_QUEUES);
        let top = |queue: usize| f64::from(first) * f64::from((queue + 1) as f32 / per_octave).exp2();
        let quanta = (0..queues).map(|queue| rounded(from_seconds(top(queue)) as f64)).collect();
        let step_ends =
            (1..=queues * STEPS).map(|end| first * (end as f32 / (per_octave * STEPS as f32)).exp2()).collect();
        Self { grid: grid.clone(), per_octave, switch_cost: 0, quanta, step_ends, follows_plans: false }
    }

    /// Follows each forecast through all ages, and gives each queue the stretch of service that its jobs need.
    /// A queue that no forecast reaches keeps its geometric quantum.
    pub fn fit(grid: &Grid, forecasts: impl IntoIterator<Item = Survival>, switch_cost: Nanos) -> Self {
        let mut bands = Self { switch_cost, follows_plans: true, ..Self::geometric(grid) };
        let mut turns = vec![Vec::new(); bands.quanta.len()];
        for forecast in forecasts {
            for (edge, &age) in grid.ages().iter().enumerate().filter(|&(edge, _)| forecast.at_edge(edge) > 0.01) {
                let plan = forecast.plan(grid, age, seconds(switch_cost) as f32);
                turns[bands.step_of(plan.rank) / STEPS].push((plan.stretch, forecast.at_edge(edge)));
            }
        }
        for (quantum, mut turns) in bands.quanta.iter_mut().zip(turns) {
            turns.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut uncovered = TURNS_COVERED * turns.iter().map(|turn| turn.1).sum::<f32>();
            let longest = turns.into_iter().find(|turn| {
                uncovered -= turn.1;
                uncovered <= 0.0
            });
            // The floor bounds the events that a job unlike the fitted ones can cause.
            let fitted = longest.map_or(*quantum, |turn| rounded(from_seconds(turn.0.into()) as f64).max(*quantum / 8));
            *quantum = fitted.max(switch_cost.saturating_mul(SWITCHES_PER_TURN));
        }
        bands
    }

    pub fn fit_to<'a>(
        guard: &Guard,
        forecasts: impl IntoIterator<Item = &'a (impl Distribution + 'a)>,
        switch_cost: Nanos,
    ) -> Self {
        Self::fit(guard.grid(), forecasts.into_iter().map(|forecast| guard.apply(forecast).survival), switch_cost)
    }

    pub fn quanta(&self) -> &[Nanos] {
        &self.quanta
    }

    #[inline]
    fn step_of(&self, rank: f32) -> usize {
        let step = (rank / self.grid.span().0).log2() * self.per_octave * STEPS as f32;
        (step as usize).min(self.step_ends.len() - 1)
    }

    /// At the end of a step.
    #[inline]
    pub fn rank_of(&self, step: usize) -> f32 {
        self.step_ends[step]
    }

    /// The queue of a job that has had `service`.
    pub fn queue(&self, survival: &Survival, service: Nanos) -> usize {
        self.place(survival, service).0 / STEPS
    }

    /// The step of a job that has had `service`, and the length of its next turn.
    #[inline]
    pub fn place(&self, survival: &Survival, service: Nanos) -> (usize, Nanos) {
        let plan = survival.plan(&self.grid, age(service), seconds(self.switch_cost) as f32);
        let step = self.step_of(plan.rank);
        let queue = step / STEPS;
        if !self.follows_plans {
            return (step, self.quanta[queue]);
        }
        let planned = turn(plan.stretch, service);
        // The last queue is open-ended, and so are its turns.
        let most = if queue + 1 == self.quanta.len() { planned } else { self.quanta[queue] };
        (step, planned.max(self.switch_cost.saturating_mul(SWITCHES_PER_TURN)).min(most))
    }

    /// All the turns that a job would get in a row before it falls below `step`, as one. It is 0 if that is not known.
    #[inline]
    pub fn turns_within(&self, survival: &Survival, service: Nanos, step: usize) -> Nanos {
        match self.follows_plans {
            true => turn(survival.stretch_within(&self.grid, age(service), self.step_ends[step]), service),
            false => 0,
        }
    }
}

/// The nudge keeps rounding from leaving a job a hair short of the age that it was served to.
#[inline]
fn age(service: Nanos) -> f32 {
    seconds(service) as f32 * 1.0001
}

#[inline]
fn turn(stretch: f32, service: Nanos) -> Nanos {
    ((f64::from(stretch) * 1e9) as Nanos).saturating_add(service / 8192 + 1)
}
