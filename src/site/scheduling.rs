//! The settings of `slurm.conf` that hold for the whole cluster.

use turnaround_core::admission::slurm::Site;
use turnaround_core::admission::slurm::site::{Memory, Normalised, Passes, Priority};
use turnaround_core::error::Result;
use turnaround_core::options::{one_of, positive_number, yes_or_no};
use turnaround_core::time::{MICROSECOND, MINUTE, NEVER, SECOND};

use super::keys::{GLOBAL, HARMLESS_PARAMETERS, NotModelled, is_among};
use super::syntax::Setting;
use super::values::{TresList, count, is_unset, memory, positive, time, time_in};

/// What CPUs are handed out in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    Cpu,
    Core,
    Socket,
}

/// Fills in `site`. Of a key that is given twice, the last counts.
pub fn read(settings: &[&Setting], site: &mut Site, not_modelled: &mut NotModelled) -> Result<Unit> {
    let (mut unit, mut backfills) = (None, true);
    let last_of_each = settings.iter().enumerate().filter(|(index, setting)| {
        !GLOBAL.is_followed(&setting.name())
            || !settings[index + 1..].iter().any(|later| later.key.eq_ignore_ascii_case(&setting.key))
    });
    for (_, &setting) in last_of_each {
        let (priority, weight) = (&mut site.priority, || setting.parse(count).map(f64::from));
        match setting.name().as_str() {
            "prioritytype" => priority.is_multifactor = plugin(setting, &[("multifactor", true), ("basic", false)])?,
            "priorityweightage" => priority.age = weight()?,
            "priorityweightassoc" => priority.association = weight()?,
            "priorityweightfairshare" => priority.fair_share = weight()?,
            "priorityweightjobsize" => priority.size = weight()?,
            "priorityweightpartition" => priority.partition = weight()?,
            "priorityweightqos" => priority.qos = weight()?,
            "priorityweighttres" => priority.tres = weights(setting, not_modelled)?,
            "prioritymaxage" => priority.max_age = setting.parse(time)?,
            "prioritycalcperiod" => priority.period = setting.parse(time)?.max(MINUTE),
            "prioritydecayhalflife" => {
                priority.half_life = Some(setting.parse(time)?).filter(|&time| time > 0).unwrap_or(NEVER)
            }
            "priorityfavorsmall" => priority.favours_small = setting.parse(yes_or_no)?,
            "priorityflags" => setting.items().try_for_each(|flag| priority_flag(&flag, priority, not_modelled))?,
            "fairsharedampeningfactor" => priority.dampening = setting.parse(positive_number)?,
            "schedulertype" => backfills = plugin(setting, &[("backfill", true), ("builtin", false)])?,
            "schedulerparameters" => {
                for item in setting.items() {
                    if !parameter(&item, &mut site.passes)? && !is_among(HARMLESS_PARAMETERS, &item.name()) {
                        not_modelled.add("a parameter of the scheduler", item);
                    }
                }
            }
            "selecttype" => {
                let kinds = [("cons_tres", false), ("cons_res", false), ("cray_aries", false), ("linear", true)];
                site.selection.whole_nodes = plugin(setting, &kinds)?;
            }
            "selecttypeparameters" => {
                for item in setting.items().filter(|item| !is_unset(&item.key)) {
                    unit = selection(&item, site, not_modelled)?.or(unit);
                }
            }
            "defmempercpu" | "defmempernode" => {
                site.selection.default_memory = default_memory(setting)?.or(site.selection.default_memory);
            }
            "overtimelimit" => site.passes.over_time = setting.parse(|text| time_in(MINUTE, text))?,
            "killwait" => site.passes.kill_wait = setting.parse(|text| time_in(SECOND, text))?,
            "accountingstorageenforce" => {
                site.enforces_limits = setting.items().any(|item| is_among("limits safe all 2", &item.name()));
            }
            _ => GLOBAL.pass_over(setting, not_modelled)?,
        }
    }
    if !backfills {
        site.passes.backfill.interval = NEVER;
    }
    // Slurm's default is `CR_Core_Memory`.
    site.selection.counts_memory |= unit.is_none() && !site.selection.whole_nodes;
    Ok(unit.unwrap_or(Unit::Core))
}

/// `priority/basic`, or only `basic`.
fn plugin<T: Copy>(setting: &Setting, choices: &[(&str, T)]) -> Result<T> {
    setting.parse(|text| one_of(choices, text.rsplit('/').next().unwrap_or(text)))
}

pub fn default_memory(setting: &Setting) -> Result<Option<Memory>> {
    let kind = if setting.name() == "defmempercpu" { Memory::PerCpu } else { Memory::PerNode };
    Ok(Some(setting.parse(memory)?).filter(|&amount| amount > 0).map(kind))
}

pub fn weights(setting: &Setting, not_modelled: &mut NotModelled) -> Result<[f64; 4]> {
    let list = setting.parse(TresList::parse)?;
    list.others.iter().for_each(|name| not_modelled.add(&format!("the weight of {name}"), &setting.key));
    Ok(list.weights())
}

fn priority_flag(flag: &Setting, priority: &mut Priority, not_modelled: &mut NotModelled) -> Result<()> {
    match flag.name().as_str() {
        "fair_tree" | "calculate_running" | "none" => {}
        "no_fair_tree" => priority.is_fair_tree = false,
        "max_tres" => priority.bills_largest = true,
        "small_relative_to_time" => priority.size_is_per_minute = true,
        "no_normal_all" => {
            priority.normalises = Normalised { tres: false, partition: false, qos: false, association: false }
        }
        "no_normal_tres" => priority.normalises.tres = false,
        "no_normal_part" => priority.normalises.partition = false,
        "no_normal_qos" => priority.normalises.qos = false,
        "no_normal_assoc" => priority.normalises.association = false,
        name @ ("depth_oblivious" | "ticket_based" | "accrue_always" | "incr_only" | "max_tres_gres") => {
            priority.is_fair_tree &= !is_among("depth_oblivious ticket_based", name);
            priority.bills_largest |= name == "max_tres_gres";
            not_modelled.add("a flag of priority", flag);
        }
        _ => return Err(flag.error("PriorityFlags has no such flag")),
    }
    Ok(())
}

fn selection(item: &Setting, site: &mut Site, not_modelled: &mut NotModelled) -> Result<Option<Unit>> {
    const HARMLESS: &str = "cr_one_task_per_core cr_core_default_dist_block cr_pack_nodes other_cons_* nhc_* \
        ll_shared_gres multiple_sharing_gres_pj one_task_per_sharing_gres";
    let name = item.name();
    site.selection.counts_memory |= name.ends_with("_memory");
    match name.trim_end_matches("_memory") {
        "cr_cpu" | "cr" => return Ok(Some(Unit::Cpu)),
        "cr_core" => return Ok(Some(Unit::Core)),
        "cr_socket" => return Ok(Some(Unit::Socket)),
        "cr_lln" => site.selection.least_loaded = true,
        "enforce_binding_gres" => not_modelled.add("cores kept for GPUs", item),
        _ if is_among(HARMLESS, &name) => {}
        _ => return Err(item.error("SelectTypeParameters has no such option")),
    }
    Ok(None)
}

/// Takes one of `SchedulerParameters`, and returns whether the emulator follows it.
pub fn parameter(item: &Setting, passes: &mut Passes) -> Result<bool> {
    // Zero is no limit.
    let most = || item.parse(count).map(|most| if most == 0 { usize::MAX } else { most as usize });
    let in_units = |unit| item.parse(|text| time_in(unit, text));
    let (backfill, period) = (&mut passes.backfill, |unit| item.parse(|text| positive(text).and(time_in(unit, text))));
    match item.name().as_str() {
        "sched_interval" => passes.interval = in_units(SECOND)?.max(SECOND),
        "default_queue_depth" => passes.depth = most()?,
        "partition_job_depth" => passes.partition_depth = most()?,
        "sched_max_job_start" => passes.max_starts = most()?,
        "batch_sched_delay" => passes.batch_delay = in_units(SECOND)?,
        "sched_min_interval" => passes.min_interval = in_units(MICROSECOND)?,
        "defer" | "defer_batch" => passes.defers = true,
        "bf_min_age_reserve" => passes.min_age_to_reserve = in_units(SECOND)?,
        "bf_min_prio_reserve" => passes.min_priority_to_reserve = item.parse(count)?,
        "bf_interval" => backfill.interval = period(SECOND)?,
        "bf_window" => backfill.window = period(MINUTE)?,
        "bf_window_linear" => backfill.linear_step = Some(in_units(SECOND)?).filter(|&step| step > 0 && step != NEVER),
        "bf_resolution" => backfill.resolution = period(SECOND)?,
        "bf_max_job_test" | "max_job_bf" => backfill.max_tests = item.parse(positive)? as usize,
        "bf_max_job_user" => backfill.max_tests_by_user = most()?,
        "bf_max_job_part" => backfill.max_tests_by_partition = most()?,
        "bf_max_job_user_part" => backfill.max_tests_by_user_and_partition = most()?,
        "bf_max_job_assoc" => backfill.max_tests_by_association = most()?,
        "bf_max_job_start" => backfill.max_starts = most()?,
        "bf_job_part_count_reserve" => backfill.max_plans_by_partition = most()?,
        "bf_max_job_array_resv" => backfill.max_plans_by_array = item.parse(count)?.max(1) as usize,
        _ => return Ok(false),
    }
    Ok(true)
}
