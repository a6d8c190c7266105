//! A policy that has been fitted, and can be replayed any number of times.

use turnaround_core::engine;
use turnaround_core::engine::{Jobs, Keep, Machine, Outcome, Source};
use turnaround_core::error::Result;
use turnaround_core::oracle::{AnyPolicy, JobView};
use turnaround_core::policy::{Policy, RunToEnd, Table};
use turnaround_core::time::Nanos;

use crate::protocol::experiment::Experiment;

/// Starts a policy, on an engine that is compiled for its type.
trait PolicyFactory: Send + Sync {
    fn replay(&self, jobs: Jobs, machine: Machine, keep: Keep) -> Result<Outcome>;

    fn stream(&self, source: &mut dyn Source, machine: Machine) -> Result<Outcome>;

    fn policy(&self) -> AnyPolicy<'_>;
}

impl<P: Policy<Sees: JobView>, F: Fn() -> P + Send + Sync> PolicyFactory for Factory<F, P> {
    fn replay(&self, jobs: Jobs, machine: Machine, keep: Keep) -> Result<Outcome> {
        engine::replay((self.0)(), jobs, machine, keep)
    }

    fn stream(&self, source: &mut dyn Source, machine: Machine) -> Result<Outcome> {
        engine::stream((self.0)(), source, machine)
    }

    fn policy(&self) -> AnyPolicy<'_> {
        AnyPolicy::new((self.0)())
    }
}

/// Naming the policy's type here tells the compiler that it lives as long as its maker.
struct Factory<F, P>(F, std::marker::PhantomData<fn() -> P>);

/// A fitted policy. Each replay starts it afresh.
pub struct FittedPolicy<'a> {
    /// Follows from the type of what the policy sees, so it cannot be misdeclared.
    pub oracle: bool,
    pub uses_forecasts: bool,
    /// They are the histogram's, whatever other policies take.
    pub on_histogram: bool,
    /// It works from a user's own forecasts.
    pub external: bool,
    pub quanta: Option<Vec<Nanos>>,
    /// Its quanta change as it runs, and `quanta` are the first.
    pub dynamic: bool,
    pub table: Option<Table>,
    /// Its mean turnaround under the other rule for ties, in nanoseconds, where that is known to change its schedule.
    pub under_other_ties: Option<f64>,
    fresh: Box<dyn PolicyFactory + 'a>,
}

impl<'a> FittedPolicy<'a> {
    /// It shares one engine with other policies, which keeps the build short.
    pub fn new<P: Policy<Sees: JobView> + 'a>(fresh: impl Fn() -> P + Send + Sync + 'a) -> Self {
        Self { oracle: <P::Sees as JobView>::ORACLE, ..Self::compiled(move || AnyPolicy::new(fresh())) }
    }

    /// It gets an engine of its own. For a policy that does little at each event, calls through a pointer cost a third.
    pub fn compiled<P: Policy<Sees: JobView> + 'a>(fresh: impl Fn() -> P + Send + Sync + 'a) -> Self {
        let fresh = Box::new(Factory(fresh, std::marker::PhantomData));
        Self {
            oracle: <P::Sees as JobView>::ORACLE,
            uses_forecasts: false,
            on_histogram: false,
            external: false,
            quanta: None,
            dynamic: false,
            table: None,
            under_other_ties: None,
            fresh,
        }
    }

    /// Reports the quanta that the policy starts with.
    pub fn with_quanta(self) -> Self {
        let quanta = self.policy().quanta();
        Self { quanta, ..self }
    }

    pub fn with_table(self, table: Table) -> Self {
        Self { table: Some(table), ..self }
    }

    pub fn with_first_quanta(self, quanta: Option<Vec<Nanos>>) -> Self {
        Self { quanta, dynamic: true, ..self }
    }

    /// Marks a policy that takes the experiment's forecasts.
    pub fn on_forecasts_of(self, experiment: &Experiment) -> Self {
        let oracle = self.oracle || experiment.external().is_some_and(|external| external.knows_truth);
        Self { oracle, uses_forecasts: true, external: experiment.external().is_some(), ..self }
    }

    pub fn on_histogram(self) -> Self {
        Self { uses_forecasts: true, on_histogram: true, ..self }
    }

    pub fn replay<'b>(&self, jobs: impl Into<Jobs<'b>>, machine: Machine, keep: Keep) -> Result<Outcome> {
        self.fresh.replay(jobs.into(), machine, keep)
    }

    /// The policy only chooses which job starts next.
    pub fn replay_to_end<'b>(&self, jobs: impl Into<Jobs<'b>>, machine: Machine, keep: Keep) -> Result<Outcome> {
        engine::replay(AnyPolicy::new(RunToEnd(self.policy())), jobs.into(), machine, keep)
    }

    pub fn stream(&self, source: &mut dyn Source, machine: Machine) -> Result<Outcome> {
        self.fresh.stream(source, machine)
    }

    /// For whatever drives or watches a policy and need not be as fast.
    pub fn policy(&self) -> AnyPolicy<'_> {
        self.fresh.policy()
    }
}
