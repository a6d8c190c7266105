//! Running cells, with each trace read once and each model trained once.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};

use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnaround_core::engine::Machine;
use turnaround_core::error::{Error, Result};
use turnaround_core::forecast::Model;
use turnaround_core::metrics::interval::of_mean_in_blocks;
use turnaround_core::time::seconds;

use super::plan::{Cell, Command, Input, Setting, in_plan_terms};
use super::store::Store;
use crate::protocol::batch::cluster::Cluster;
use crate::protocol::batch::experiment::{BatchExperiment, BatchSettings};
use crate::protocol::batch::parameters::Parameters;
use crate::protocol::cpu::scoring::{CpuScorer, REFERENCE};
use crate::protocol::experiment::{Experiment, Setup};
use crate::protocol::predictor::Supplied;
use crate::protocol::scorer::{Measure, Scorer};
use crate::protocol::split::Split;
use crate::saved::taylor::SavedStates;
use crate::site::Config;
use crate::trace::Trace;
use crate::train::{TrainOptions, train};
use crate::{catalog, saved};

/// Cells of one setting. Without any, it only trains the setting's model.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Unit {
    setting: Setting,
    pub cells: Vec<Cell>,
    needs_model: bool,
}

fn needs_model(cell: &Cell) -> bool {
    match cell.setting.command {
        Command::Compare => catalog::cpu::parse(&cell.policy).is_ok_and(|spec| spec.needs_model),
        Command::Batch => catalog::batch::parse(&cell.policy).is_ok_and(|spec| spec.needs_model),
    }
}

/// Models come first and the cells that need them last, so that nobody waits for one.
pub fn units(cells: &[Cell], inputs: &[Input]) -> Vec<Unit> {
    let (mut training, mut plain, mut learned, mut models) = (Vec::new(), Vec::new(), Vec::new(), HashSet::new());
    for cells in cells.chunk_by(|a, b| a.setting == b.setting) {
        let setting = &cells[0].setting;
        let (with, without): (Vec<Cell>, Vec<Cell>) = cells.iter().cloned().partition(needs_model);
        if !with.is_empty() && models.insert(setting.of_model().key(inputs, "")) {
            training.push(Unit { setting: setting.of_model(), cells: Vec::new(), needs_model: true });
        }
        plain.extend((!without.is_empty()).then(|| Unit {
            setting: setting.clone(),
            cells: without,
            needs_model: false,
        }));
        learned.extend((!with.is_empty()).then(|| Unit { setting: setting.clone(), cells: with, needs_model: true }));
    }
    [training, plain, learned].concat()
}

/// With the configuration of its Slurm, if the plan has one.
type Log = (Trace, Option<Config>);
type Shared<T> = Arc<OnceLock<Result<T>>>;

struct CellRunner<'a> {
    inputs: &'a [Input],
    store: &'a Store,
    progress: &'a ProgressBar,
    traces: Vec<OnceLock<Result<Log>>>,
    /// `None` where there is nothing to train on, which each policy then says for itself.
    models: Mutex<HashMap<String, Shared<Option<Arc<Model>>>>>,
}

/// On as many threads as rayon has. They are not rayon's own, so they may wait for one another.
pub fn run(units: &[Unit], inputs: &[Input], store: &Store, progress: &ProgressBar) -> Result<()> {
    let runner = CellRunner {
        inputs,
        store,
        progress,
        traces: inputs.iter().map(|_| OnceLock::new()).collect(),
        models: Mutex::default(),
    };
    let queue = Mutex::new(units.iter());
    let work = || std::iter::from_fn(|| queue.lock().ok()?.next()).try_for_each(|unit| runner.run(unit));
    std::thread::scope(|scope| {
        let workers = Vec::from_iter((0..rayon::current_num_threads()).map(|_| scope.spawn(work)));
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

impl CellRunner<'_> {
    /// It fails only if a result cannot be stored.
    fn run(&self, unit: &Unit) -> Result<()> {
        let stored = match unit.setting.command {
            Command::Compare => self.compare(unit),
            Command::Batch => self.batch(unit),
        };
        stored.unwrap_or_else(|cause| self.each(unit, |_| Err(cause.clone())))
    }

    fn each(&self, unit: &Unit, evaluate: impl Fn(&str) -> Result<[Value; 2]> + Sync) -> Result<()> {
        unit.cells.par_iter().with_max_len(1).try_for_each(|cell| {
            let parts = evaluate(&cell.policy).or_else(|cause| match cause {
                Error::Refused(why) if cell.is_optional => {
                    Ok([json!({"status": "skipped", "error": in_plan_terms(&why)}), Value::Null])
                }
                other => Err(other),
            });
            let figures = parts.map(|parts| parts.iter().filter_map(Value::as_object).flat_map(Clone::clone).collect());
            self.progress.inc(1);
            self.store.put(cell, &figures.map_err(|cause| in_plan_terms(&cause.to_string())))
        })
    }

    fn trace(&self, setting: &Setting) -> Result<&Log> {
        self.traces[setting.input].get_or_init(|| self.inputs[setting.input].read()).as_ref().map_err(Error::clone)
    }

    fn model(&self, setting: &Setting, trace: &Trace) -> Result<Option<Arc<Model>>> {
        let key = setting.of_model().key(self.inputs, "");
        let path = self.store.model_path(&key);
        let shared = self.models.lock().expect("nothing panics under this lock").entry(key).or_default().clone();
        let load_or_train = || {
            let trained = saved::model::load(&path).or_else(|_| {
                let model = train(
                    trace,
                    &Split::new(trace, setting.holdout).training,
                    TrainOptions::new(setting.seed, setting.predictor),
                    &ProgressBar::hidden(),
                )?;
                saved::model::save(&model, &path).map(|()| model)
            });
            if matches!(trained, Err(Error::Refused(_))) {
                Ok(None)
            } else {
                trained.map(|model| Some(Arc::new(model)))
            }
        };
        shared.get_or_init(load_or_train).clone()
    }

    fn compare(&self, unit: &Unit) -> Result<Result<()>> {
        let (setting, trace) = (&unit.setting, &self.trace(&unit.setting)?.0);
        let model = if unit.needs_model { self.model(setting, trace)? } else { None };
        let machine = Machine {
            cpus: setting.cpus.unwrap_or(1) as usize,
            switch_cost: setting.switch_cost,
            ..Machine::default()
        };
        let experiment = Experiment::new(trace, setup(setting, machine), model.as_deref().map(Supplied::Model))?;
        let (scorer, srpt) = (CpuScorer::new(&experiment), OnceLock::new());
        Ok(self.each(unit, |policy| {
            let replay = scorer.replay(&catalog::cpu::parse(policy)?)?;
            let srpt = srpt.get_or_init(|| scorer.mean_turnaround(&catalog::cpu::parse(REFERENCE).ok()?).ok());
            let interval = of_mean_in_blocks(&Vec::from_iter(replay.outcome.turnarounds.iter().copied().map(seconds)));
            let mut about = about(&experiment, replay.is_oracle(), scorer.measure(), interval);
            about["over_srpt"] = srpt.map(|srpt| replay.outcome.mean_turnaround() / srpt).into();
            Ok([about, json!(replay.summary)])
        }))
    }

    fn batch(&self, unit: &Unit) -> Result<Result<()>> {
        let (setting, parameters, saved) = (&unit.setting, Parameters::default(), SavedStates::default());
        let cluster = match self.inputs[setting.input].is_built_in() {
            true => Cluster::synthetic(&parameters, setting.cpus, setting.seed)?,
            false => match self.trace(setting)? {
                (trace, Some(config)) => Cluster::of_site(trace, config)?,
                (trace, None) => Cluster::of_trace(trace, setting.resource, setting.cpus)?,
            },
        };
        let needs_model = unit.needs_model && cluster.synthetic.is_none();
        let model = if needs_model { self.model(setting, &cluster.trace)? } else { None };
        let (setup, supplied) = (setup(setting, Machine::default()), model.as_deref().map(Supplied::Model));
        let settings = BatchSettings { parameters: &parameters, saved: &saved, cold_start: setting.cold_start };
        let experiment = BatchExperiment::new(&cluster, setup, supplied, settings, ProgressBar::hidden())?;
        Ok(self.each(unit, |policy| {
            let replay = experiment.replay(&catalog::batch::parse(policy)?)?;
            let interval = of_mean_in_blocks(&experiment.job_costs(&replay));
            let mut about = about(&experiment.base, replay.is_oracle(), experiment.measure(), interval);
            about["capacity"] = replay.detail.schedule.capacity.unwrap_or(cluster.capacity.amount).into();
            Ok([about, json!(replay.detail.figures)])
        }))
    }
}

fn setup(setting: &Setting, machine: Machine) -> Setup {
    let &Setting { load, together, holdout, seed, predictor, .. } = setting;
    Setup { machine, load, together, predictor, ..Setup::new(holdout, seed) }
}

/// The interval is that of the measure.
fn about(experiment: &Experiment, oracle: bool, measure: Measure, interval: Option<[f64; 2]>) -> Value {
    let [low, high] = [0, 1].map(|end| interval.map(|interval| interval[end]));
    let (jobs, trained_on) = (experiment.scored.jobs.len(), experiment.split.training.len());
    let predictor = experiment.in_use().map(Supplied::name);
    json!({"oracle": oracle, "predictor": predictor, "jobs": jobs, "trained_on": trained_on, "measure": measure.key(), "low_95": low, "high_95": high})
}
