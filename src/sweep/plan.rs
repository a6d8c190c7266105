//! A sweep's plan, and the cells of its grid.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use turnaround_core::engine::MOST_CPUS;
use turnaround_core::error::{Context, Error, Result, fail};
use turnaround_core::time;
use turnaround_core::time::Nanos;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::catalog::batch::Subject;
use crate::catalog::cpu::Listed;
use crate::protocol::batch::cluster::Resource;
use crate::protocol::built_in;
use crate::protocol::spec::PolicySpec;
use crate::protocol::split::DEFAULT_HOLDOUT;
use crate::site::{Config, SiteFiles};
use crate::trace::{ReadOptions, Trace};
use crate::train::Choice;
use crate::{catalog, files, trace};

/// From `build.rs`.
pub const CODE_DIGEST: &str = env!("CODE_DIGEST");
const MOST_CELLS: f64 = 1e6;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    #[default]
    Compare,
    Batch,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Plan {
    #[serde(default, alias = "mode", alias = "kind")]
    command: Command,
    traces: Option<Vec<Named>>,
    policies: Vec<String>,
    loads: Option<Vec<f64>>,
    #[serde(alias = "capacities")]
    cpus: Option<Vec<u64>>,
    seeds: Option<Vec<u64>>,
    switch_costs: Option<Vec<String>>,
    holdout: Option<f64>,
    together: Option<usize>,
    resource: Option<Resource>,
    #[serde(default)]
    cold_start: bool,
    #[serde(default)]
    predictor: Choice,
    #[serde(alias = "slurm-conf")]
    slurm_conf: Option<PathBuf>,
    accounts: Option<PathBuf>,
    qos: Option<PathBuf>,
    #[serde(default)]
    outages: Vec<String>,
    #[serde(default)]
    exact_backfill: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a trace is a path, or a table of path, format, header, columns, features and partition")]
enum Named {
    Path(PathBuf),
    Table(Source),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    /// Empty for the command's built-in jobs.
    path: PathBuf,
    format: Option<String>,
    /// As `--columns`.
    header: Vec<String>,
    columns: Vec<String>,
    features: Vec<String>,
    partition: Option<String>,
}

/// A trace, as the plan spells it and as it is on disk.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    source: Source,
    site: SiteFiles,
    /// Of its bytes, of how they are read, and of its site's files; or why it cannot be.
    digest: Result<String, String>,
}

impl Source {
    fn digest(&self, site: Option<&Config>) -> Result<String, String> {
        let mut hash = Xxh3::new();
        hash.update(site.map(Config::digest).unwrap_or_default().as_bytes());
        hash.update(
            format!("{:?}", (&self.format, &self.header, &self.columns, &self.features, &self.partition)).as_bytes(),
        );
        if !self.path.as_os_str().is_empty() {
            let (mut file, mut chunk) =
                (std::fs::File::open(&self.path).map_err(|cause| cause.to_string())?, vec![0; 1 << 16]);
            while let count @ 1.. = file.read(&mut chunk).map_err(|cause| cause.to_string())? {
                hash.update(&chunk[..count]);
            }
        }
        Ok(format!("{:032x}", hash.digest128()))
    }
}

impl Input {
    pub fn is_built_in(&self) -> bool {
        self.source.path.as_os_str().is_empty()
    }

    pub fn read(&self) -> Result<(Trace, Option<Config>)> {
        let Source { path, format, header: column_names, columns, features, partition } = self.source.clone();
        if self.is_built_in() {
            return Ok((built_in::pro_log()?, None));
        }
        self.digest.clone().at(format_args!("cannot read {}", self.name))?;
        let format = format.map(|format| ValueEnum::from_str(&format, true)).transpose().at(&self.name)?;
        let columns = columns.iter().map(|mapping| mapping.parse()).collect::<Result<_>>().at(&self.name)?;
        let site = self.site.read()?;
        let keeps_slurm_details = site.is_some();
        let trace = trace::read_from(
            &self.name,
            trace::open(&path)?.1,
            &ReadOptions {
                format,
                column_names,
                columns,
                features,
                partition,
                keeps_slurm_details,
                ..ReadOptions::default()
            },
        )?;
        if self.source.digest(site.as_ref()) != self.digest {
            fail!("{} changed while the sweep ran", self.name);
        }
        Ok((trace, site))
    }
}

/// All that the cells of one table of `compare` or `batch` share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub command: Command,
    /// An index into [`Grid::inputs`].
    pub input: usize,
    pub load: Option<f64>,
    /// For `batch`, the capacity.
    pub cpus: Option<u64>,
    pub switch_cost: Nanos,
    pub seed: u64,
    pub holdout: f64,
    pub together: Option<usize>,
    pub resource: Option<Resource>,
    pub cold_start: bool,
    pub predictor: Choice,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cell {
    pub setting: Setting,
    pub policy: String,
    /// It came from `all`, so it is skipped where it cannot run.
    pub is_optional: bool,
    /// A hash of everything that its result depends on.
    pub key: String,
}

pub struct Grid {
    pub inputs: Vec<Input>,
    pub cells: Vec<Cell>,
}

impl Setting {
    pub fn key(&self, inputs: &[Input], more: &str) -> String {
        let inputs = (
            CODE_DIGEST,
            &inputs[self.input].name,
            &inputs[self.input].digest,
            Self { input: 0, ..self.clone() },
            more,
        );
        format!("{:032x}", xxh3_128(serde_json::json!(inputs).to_string().as_bytes()))
    }

    /// What is left when all that a model does not depend on is taken out.
    pub fn of_model(&self) -> Self {
        Self {
            load: None,
            cpus: self.cpus.filter(|_| self.command == Command::Batch),
            switch_cost: 0,
            together: None,
            cold_start: false,
            ..self.clone()
        }
    }
}

/// A command's message, with the flags that it suggests turned into a plan's keys, or left out where there is none.
pub fn in_plan_terms(message: &str) -> String {
    const TERMS: [(&str, &str); 12] = [
        ("--slurm-conf", "`slurm_conf`"),
        ("give --model or --forecasts, or ", ""),
        (", or raise --max-events", ""),
        ("; raise --max-events", ""),
        ("--holdout 0.3", "`holdout = 0.3`"),
        ("--capacity", "`capacities`"),
        ("--load", "`loads`"),
        ("--columns", "the trace's `header`"),
        ("--column", "the trace's `columns`"),
        ("--feature", "the trace's `features`"),
        ("--partition", "the trace's `partition`"),
        ("--format", "the trace's `format`"),
    ];
    TERMS.iter().fold(message.to_owned(), |message, (flag, key)| message.replace(flag, key))
}

/// Each value once, or `usual` if the plan has no such list.
fn axis<T: PartialEq>(name: &str, values: Option<Vec<T>>, usual: T) -> Result<Vec<T>> {
    let mut distinct = Vec::new();
    for value in values.unwrap_or(vec![usual]) {
        if !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    if distinct.is_empty() { Err(Error::Failed(format!("`{name}` is empty"))) } else { Ok(distinct) }
}

fn some<T>(values: Option<Vec<T>>) -> Option<Vec<Option<T>>> {
    values.map(|values| values.into_iter().map(Some).collect())
}

fn labels_and_digests<F: ?Sized>(specs: Vec<PolicySpec<F>>) -> Vec<(String, String)> {
    specs.into_iter().map(|spec| (spec.label, spec.digest)).collect()
}

impl Grid {
    /// Makes the plan's folder the working one, which its traces and tables are relative to.
    pub fn enter(path: &Path, predictor: Option<Choice>) -> Result<Self> {
        let (plan, folder): (Plan, _) =
            (files::read_toml(path)?, std::path::absolute(path).at(path.display())?.with_file_name(""));
        std::env::set_current_dir(&folder).at(folder.display())?;
        Self::of(Plan { predictor: predictor.unwrap_or(plan.predictor), ..plan }, &folder).at(path.display())
    }

    fn of(plan: Plan, folder: &Path) -> Result<Self> {
        let Plan { command, together, resource, cold_start, predictor, .. } = plan;
        let (holdout, is_batch) = (plan.holdout.unwrap_or(DEFAULT_HOLDOUT), command == Command::Batch);
        let source = |named| match named {
            Named::Path(path) => Source { path, ..Source::default() },
            Named::Table(source) => source,
        };
        let sources =
            axis("traces", plan.traces.map(|traces| traces.into_iter().map(source).collect()), Source::default())?;
        let switch_costs = plan
            .switch_costs
            .map(|costs| costs.iter().map(|cost| time::parse(cost)).collect::<Result<_, _>>())
            .transpose();
        let switch_costs = axis("switch_costs", switch_costs.at("switch_costs")?, 0)?;
        let (loads, seeds) = (axis("loads", some(plan.loads), None)?, axis("seeds", plan.seeds, 1)?);
        let cpus = axis("cpus", some(plan.cpus), (!is_batch).then_some(1))?;
        let site = SiteFiles {
            slurm_conf: plan.slurm_conf,
            accounts: plan.accounts,
            qos: plan.qos,
            outages: plan.outages,
            exact_backfill: plan.exact_backfill,
        };
        let has_site = site != SiteFiles::default() || is_batch && sources.iter().any(|source| source.path.is_dir());
        let subject = if has_site { Subject::Site } else { Subject::Trace };
        let labels = |text: &String| {
            let texts = std::slice::from_ref(text);
            let all = match command {
                Command::Compare => catalog::cpu::parse_list(texts, Listed::Always).map(labels_and_digests),
                Command::Batch => catalog::batch::parse_list(texts, subject).map(labels_and_digests),
            };
            // A policy that makes no sense fails in its own cells.
            all.unwrap_or(vec![(text.clone(), String::new())])
        };
        let policies = axis("policies", Some(plan.policies.iter().flat_map(labels).collect()), Default::default())?;
        let sizes = [sources.len(), loads.len(), cpus.len(), switch_costs.len(), seeds.len(), policies.len()];
        let most_cpus = if is_batch { 1 << 60 } else { MOST_CPUS as u64 };
        for (holds, rule) in [
            (
                sizes.map(|size| size as f64).iter().product::<f64>() <= MOST_CELLS,
                "a sweep has at most a million cells",
            ),
            (loads.iter().flatten().all(|load| load.is_finite() && *load > 0.0), "a load is above 0"),
            (
                cpus.iter().flatten().all(|cpus| (1..=most_cpus).contains(cpus)),
                "there are 1 to 4096 CPUs, and a capacity is above 0",
            ),
            ((0.0..1.0).contains(&holdout), "the holdout is from 0 up to, but not, 1"),
            (
                together.is_none_or(|size| size > 0 && loads == [None]),
                "`together` is above 0, and does not go with `loads`",
            ),
            (
                if is_batch { together.is_none() && switch_costs == [0] } else { resource.is_none() },
                "`resource` is for batch; `together` and `switch_costs` are for compare",
            ),
            (
                !has_site || is_batch && cpus == [None] && resource.is_none(),
                "a configuration of Slurm is for batch, and takes the place of `capacities` and `resource`",
            ),
        ] {
            if !holds {
                fail!("{rule}");
            }
        }

        let input = |source: Source| {
            let is_built_in = source.path.as_os_str().is_empty();
            let part = source.partition.as_ref().map_or(String::new(), |partition| format!(" ({partition})"));
            let name = if is_built_in { "built-in".to_owned() } else { format!("{}{part}", source.path.display()) };
            let (mut source, mut site) = (source, site.clone());
            let mut digest = || {
                if !is_built_in {
                    source.path = folder.join(&source.path);
                    source.path = if is_batch { site.complete_from(&source.path)? } else { source.path.clone() };
                }
                source.digest(site.read()?.as_ref()).map_err(Error::Failed)
            };
            Input { name, digest: digest().map_err(|cause: Error| cause.to_string()), source, site }
        };
        let mut inputs = Vec::from_iter(sources.into_iter().map(input));
        for index in (0..inputs.len()).rev() {
            if let earlier @ 1.. = inputs[..index].iter().filter(|other| other.name == inputs[index].name).count() {
                inputs[index].name += &format!(" #{}", earlier + 1);
            }
        }
        let cell = |mut number: usize| {
            let mut place = [0; 6];
            for (place, size) in place.iter_mut().zip(sizes).rev() {
                (*place, number) = (number % size, number / size);
            }
            let (load, cpus, switch_cost, seed) =
                (loads[place[1]], cpus[place[2]], switch_costs[place[3]], seeds[place[4]]);
            let load =
                load.or((inputs[place[0]].is_built_in() && !is_batch && together.is_none()).then_some(built_in::LOAD));
            let setting = Setting {
                command,
                input: place[0],
                load,
                cpus,
                switch_cost,
                seed,
                holdout,
                together,
                resource,
                cold_start,
                predictor,
            };
            let (policy, digest) = &policies[place[5]];
            let is_optional = !plan.policies.contains(policy);
            Cell {
                key: setting.key(&inputs, &format!("{policy}\0{digest}\0{is_optional}")),
                setting,
                policy: policy.clone(),
                is_optional,
            }
        };
        Ok(Self { cells: (0..sizes.iter().product()).map(cell).collect(), inputs })
    }
}
