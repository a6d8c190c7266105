//! Which advice a cluster takes, and takes safely.

use turnaround_core::error::Result;
use turnaround_core::time::{DAY, Nanos};

use crate::site::values::is_unset;
use crate::slurm::client::ask;
use crate::slurm::cluster::{ControllerConfig, fields};
use crate::slurm::queue::QueuedJob;
use crate::trace::text::dates::Dates;

/// Before this release, Slurm passes over the parameter in silence.
const FIRST_WITH_SOFT_LIMITS: [u32; 2] = [23, 11];

#[derive(Debug, Clone, Default)]
pub struct Hooks {
    /// Why there can be none.
    pub no_site_factors: Option<&'static str>,
    pub no_soft_limits: Option<&'static str>,
    pub has_multifactor: bool,
    /// The start of the next reservation.
    pub next_reservation: Option<Nanos>,
}

impl Hooks {
    /// They are read in every round, since an administrator may change them at any time.
    pub fn read(now: Nanos) -> Result<Self> {
        let config = ControllerConfig::read()?;
        let has_multifactor = config.value("PriorityType").ends_with("multifactor");
        let plugin = config.value("PrioritySiteFactorPlugin");
        let no_site_factors = match () {
            _ if !has_multifactor => Some("PriorityType is not priority/multifactor"),
            _ if !is_unset(plugin.rsplit('/').next().unwrap_or(plugin)) => Some("a plugin sets them"),
            _ => None,
        };
        let version =
            Vec::from_iter(config.value("SLURM_VERSION").split('.').map_while(|part| part.parse::<u32>().ok()));
        let is_on = config
            .value("SchedulerParameters")
            .split(',')
            .any(|item| item.eq_ignore_ascii_case("time_min_as_soft_limit"));
        let no_soft_limits = match () {
            _ if version[..] < FIRST_WITH_SOFT_LIMITS[..] => Some("Slurm before 23.11 would cut jobs short"),
            _ if !is_on => Some("without time_min_as_soft_limit in SchedulerParameters, Slurm would cut jobs short"),
            _ => None,
        };
        let reservations =
            if no_soft_limits.is_none() { ask("scontrol", &["-o", "show", "reservations"])? } else { String::new() };
        let starts = reservations.lines().filter_map(|line| fields(line).find(|(key, _)| *key == "StartTime"));
        let starts = starts.filter_map(|(_, time)| Dates::new(b"", None).instant(time.as_bytes()).ok());
        Ok(Self {
            no_site_factors,
            no_soft_limits,
            has_multifactor,
            next_reservation: starts.filter(|&start| start > now).min(),
        })
    }

    /// Slurm may also fit a job under a limit on time or usage by cutting it to its `TimeMin`, and a job that outlives
    /// its soft limit could run into a reservation, such as one for maintenance.
    pub fn allow_soft_limit(&self, job: &QueuedJob, now: Nanos) -> bool {
        const FOR_TIME: [&str; 4] = ["Time", "Wall", "Minutes", "Mins"];
        self.no_soft_limits.is_none()
            && !job.has_special_timing
            && !job.request.partition.contains(',')
            && !FOR_TIME.iter().any(|word| job.reason.contains(word))
            && self.next_reservation.is_none_or(|start| start > now.saturating_add(job.limit()).saturating_add(DAY))
    }
}
