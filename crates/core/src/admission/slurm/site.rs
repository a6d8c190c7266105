//! What `slurm.conf` says. Each default is Slurm's.

use super::accounts::Accounts;
use super::resources::{NodeSet, Resources, Tres};
use crate::time::{DAY, MINUTE, NEVER, Nanos, SECOND};

#[derive(Debug, Clone, Default)]
pub struct Site {
    pub nodes: Vec<Node>,
    pub partitions: Vec<Partition>,
    pub selection: Selection,
    pub passes: Passes,
    pub priority: Priority,
    pub accounts: Accounts,
    pub enforces_limits: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Node {
    pub name: String,
    pub capacity: Resources,
    /// CPUs are handed out this many at a time, as the threads of a core are.
    pub granule: u32,
    /// The least is filled first.
    pub weight: u32,
    /// In lower case. A type of GPU is one too, as in `gpu:a100`.
    pub features: Vec<String>,
}

/// In MiB.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Memory {
    PerNode(u64),
    PerCpu(u64),
}

#[derive(Debug, Clone)]
pub struct Partition {
    pub name: String,
    /// Without those that are down.
    pub nodes: NodeSet,
    pub is_default: bool,
    pub is_up: bool,
    pub tier: u16,
    pub job_factor: u16,
    pub max_time: Nanos,
    pub default_time: Option<Nanos>,
    pub min_nodes: u32,
    pub max_nodes: u32,
    pub default_memory: Option<Memory>,
    pub whole_nodes: bool,
    pub least_loaded: bool,
    /// Its limits apply to all jobs here.
    pub qos: Option<String>,
    pub billing: Option<Tres<f64>>,
}

impl Partition {
    pub fn new(name: &str, nodes: NodeSet) -> Self {
        Self {
            name: name.to_owned(),
            nodes,
            is_default: false,
            is_up: true,
            tier: 1,
            job_factor: 1,
            max_time: NEVER,
            default_time: None,
            min_nodes: 0,
            max_nodes: u32::MAX,
            default_memory: None,
            whole_nodes: false,
            least_loaded: false,
            qos: None,
            billing: None,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub whole_nodes: bool,
    pub counts_memory: bool,
    pub least_loaded: bool,
    pub default_memory: Option<Memory>,
}

/// When the scheduler looks at the queue, and how far.
#[derive(Debug, Clone)]
pub struct Passes {
    /// Of the main pass on all jobs; `NEVER` for none.
    pub interval: Nanos,
    /// Of the main pass that follows a submission or an end.
    pub depth: usize,
    pub partition_depth: usize,
    pub max_starts: usize,
    /// The least time from one main pass to the next that a submission causes, and that an end causes.
    pub batch_delay: Nanos,
    pub min_interval: Nanos,
    /// An end causes no pass at once.
    pub defers: bool,
    /// A job that is younger, or of a lower priority, holds no nodes back for itself.
    pub min_age_to_reserve: Nanos,
    pub min_priority_to_reserve: u32,
    /// How long a job may outlive its limit, and then how long it may take to die.
    pub over_time: Nanos,
    pub kill_wait: Nanos,
    pub backfill: Backfill,
}

impl Default for Passes {
    fn default() -> Self {
        Self {
            interval: MINUTE,
            depth: 100,
            partition_depth: usize::MAX,
            max_starts: usize::MAX,
            batch_delay: 3 * SECOND,
            min_interval: 0,
            defers: false,
            min_age_to_reserve: 0,
            min_priority_to_reserve: 0,
            over_time: 0,
            kill_wait: 30 * SECOND,
            backfill: Backfill::default(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Backfill {
    /// `NEVER` for no backfilling.
    pub interval: Nanos,
    pub window: Nanos,
    /// Ends of running jobs are looked at in groups, whose span grows by this much each time, or else doubles.
    pub linear_step: Option<Nanos>,
    pub resolution: Nanos,
    pub max_tests: usize,
    pub max_tests_by_user: usize,
    pub max_tests_by_partition: usize,
    pub max_tests_by_user_and_partition: usize,
    pub max_tests_by_association: usize,
    pub max_starts: usize,
    pub max_plans_by_partition: usize,
    pub max_plans_by_array: usize,
    /// The emulator's own: when a pass has looked at nodes this often, its further plans are rough.
    pub exact_steps: u64,
}

impl Default for Backfill {
    fn default() -> Self {
        Self {
            interval: 30 * SECOND,
            window: DAY,
            linear_step: None,
            resolution: MINUTE,
            max_tests: 500,
            max_tests_by_user: usize::MAX,
            max_tests_by_partition: usize::MAX,
            max_tests_by_user_and_partition: usize::MAX,
            max_tests_by_association: usize::MAX,
            max_starts: usize::MAX,
            max_plans_by_partition: usize::MAX,
            max_plans_by_array: 20,
            exact_steps: u64::MAX,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Priority {
    /// Otherwise jobs are in the order of their submission.
    pub is_multifactor: bool,
    pub period: Nanos,
    pub age: f64,
    pub max_age: Nanos,
    pub size: f64,
    pub favours_small: bool,
    pub size_is_per_minute: bool,
    pub tres: Tres<f64>,
    pub partition: f64,
    pub qos: f64,
    pub association: f64,
    /// Of the last four: whether a factor is a share of the greatest of its kind.
    pub normalises: Normalised,
    pub fair_share: f64,
    /// `NEVER` if usage does not decay.
    pub half_life: Nanos,
    pub is_fair_tree: bool,
    pub dampening: f64,
    /// A job is billed for its dearest resource, not for all.
    pub bills_largest: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Normalised {
    pub tres: bool,
    pub partition: bool,
    pub qos: bool,
    pub association: bool,
}

impl Default for Priority {
    fn default() -> Self {
        Self {
            is_multifactor: true,
            period: 5 * MINUTE,
            age: 0.0,
            max_age: 7 * DAY,
            size: 0.0,
            favours_small: false,
            size_is_per_minute: false,
            tres: [0.0; 4],
            partition: 0.0,
            qos: 0.0,
            association: 0.0,
            normalises: Normalised { tres: true, partition: true, qos: true, association: true },
            fair_share: 0.0,
            half_life: 7 * DAY,
            is_fair_tree: true,
            dampening: 1.0,
            bills_largest: false,
        }
    }
}
