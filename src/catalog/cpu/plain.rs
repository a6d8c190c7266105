//! The policies that use no forecast.

use turnaround_core::error::{Error, Result};
use turnaround_core::job::Declared;
use turnaround_core::options::Options;
use turnaround_core::oracle::{JobView, TrueBursts};
use turnaround_core::policy::{
    Mlfq, MlfqOptions, Multilevel, MultilevelOptions, NoBursts, PlainOptions, Policy, Table,
};

use crate::protocol::cpu::fitted::FittedPolicy;
use crate::protocol::cpu::scoring::CpuSpec;
use crate::protocol::experiment::Experiment;
use crate::saved::mlfq_table;

/// Each once. It refuses a table in which the `column` that the policy needs was left unread.
fn scored_declarations<'a>(experiment: &Experiment<'a>, column: Option<&str>) -> Result<Vec<&'a Declared>> {
    let trace = experiment.trace;
    if let Some(column) = column
        && trace.ignored_columns.iter().any(|label| label.eq_ignore_ascii_case(column))
    {
        return Err(Error::Refused(format!("it needs whole numbers in the column `{column}`, not text")));
    }
    let mut is_used = vec![false; trace.declared.len()];
    experiment.split.scored.iter().for_each(|job| is_used[job.known.declared as usize] = true);
    Ok(trace.declared.iter().zip(is_used).filter_map(|(declared, is_used)| is_used.then_some(declared)).collect())
}

pub fn plain<O: PlainOptions + Copy + Send + Sync + 'static>(options: &Options) -> Result<CpuSpec> {
    let options = O::parse(options)?;
    Ok(CpuSpec::of(move |experiment| {
        let options = options.suit(&scored_declarations(experiment, O::COLUMN.map(|column| column.name))?)?;
        let fresh = move || options.build(experiment.surroundings());
        Ok(if O::IS_QUICK { FittedPolicy::compiled(fresh) } else { FittedPolicy::new(fresh) }.with_quanta())
    }))
}

/// An oracle if one of its queues is ordered by length.
pub fn multilevel(options: &Options) -> Result<CpuSpec> {
    let options = MultilevelOptions::parse(options)?;
    Ok(CpuSpec::of(move |experiment| {
        let declared = &experiment.trace.declared;
        let queues = options.suit(&scored_declarations(experiment, Some("queue"))?, experiment.default_quanta)?;
        let fitted = match options.needs_bursts() {
            true => FittedPolicy::new(move || Multilevel::new(TrueBursts, declared, queues.clone())),
            false => FittedPolicy::new(move || Multilevel::new(NoBursts, declared, queues.clone())),
        };
        Ok(fitted.with_quanta())
    }))
}

pub fn without_options<P: Policy<Sees: JobView> + 'static>(options: &Options, fresh: fn() -> P) -> Result<CpuSpec> {
    options.allow_only(&[])?;
    Ok(CpuSpec::of(move |_| Ok(FittedPolicy::compiled(fresh))))
}

fn of_table<'a>(table: Table) -> FittedPolicy<'a> {
    let shown = table.clone();
    FittedPolicy::compiled(move || Mlfq::new(table.clone())).with_quanta().with_table(shown)
}

pub fn mlfq(options: &Options) -> Result<CpuSpec> {
    let options = MlfqOptions::parse(options, mlfq_table::load)?;
    let digest = format!("{options:?}");
    Ok(CpuSpec { digest, ..CpuSpec::of(move |experiment| Ok(of_table(options.table(experiment.default_quanta)))) })
}

pub fn mlfq_tuned(options: &Options) -> Result<CpuSpec> {
    options.allow_only(&[])?;
    Ok(CpuSpec::of(|experiment| Ok(of_table(experiment.tuned()?.table.clone()))))
}
