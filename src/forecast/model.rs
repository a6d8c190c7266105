//! A trained predictor: the network, its memory of the training jobs, and what those jobs were.

use std::io::Read;
use std::path::Path;

use ndarray::{Array1, Array2};
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::container::{Container, FORMAT, damaged, looks_like_model};
use super::curve::{Curve, Point};
use super::distribution::{Mixture, Quantiles};
use super::features::{FEATURES, Scale};
use super::history::History;
use super::memory::{Lens, Memory};
use super::network::{Dense, LAYERS, Network, Standards};
use super::sets::SetNetworks;
use crate::error::{Context, Result};
use crate::files::write_atomically;
use crate::job::Declared;

const GRU: &str = "gru";
const ELMAN: &str = "elman";
const MOST_BYTES: u64 = 1 << 30;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// The name of the trace, without its folder.
    pub trace: String,
    pub trained_on: usize,
    pub seed: u64,
    pub lens: Lens,
    pub scale: Scale,
    pub declares: Declares,
    /// The shares of the raw forecast that held 10% and 90% of the validation jobs.
    pub interval: [f32; 2],
    /// The same for forecasts made long after the last news of a finished job, as `predict`'s are.
    pub stale_interval: [f32; 2],
    /// Where the guard starts: the mean advantage on the validation jobs.
    pub advantage: f32,
    /// Mean negative log density of the validation jobs' log run times, before training and after each round.
    pub validation_losses: Vec<f32>,
}

/// The shares of some jobs that declare each thing.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Declares {
    pub input_size: f32,
    pub requested: f32,
}

impl Declares {
    pub fn of<'a>(jobs: impl ExactSizeIterator<Item = &'a Declared> + Clone) -> Self {
        let share = |holds: fn(&&Declared) -> bool| jobs.clone().filter(holds).count() as f32 / jobs.len() as f32;
        Self { input_size: share(|job| job.input_size.is_some()), requested: share(|job| job.requested.is_some()) }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub description: Description,
    pub network: Network,
    pub memory: Memory,
    /// The distribution of all training jobs.
    pub run_times: Quantiles,
    /// Forecasts of some training jobs, to fit quanta to.
    pub sample: Vec<Mixture>,
    /// One for each training job, sorted.
    pub fingerprints: Vec<u64>,
    /// In an `elman` model, whose GRU forecasts the bursts.
    pub sets: Option<SetNetworks>,
}

impl Model {
    pub const FORMAT: u64 = FORMAT;

    pub fn network_name(&self) -> &'static str {
        if self.sets.is_some() { ELMAN } else { GRU }
    }

    pub fn features(&self) -> Vec<String> {
        self.description.lens.extras.iter().map(|extra| extra.name.clone()).collect()
    }

    pub fn has_seen(&self, fingerprint: u64) -> bool {
        self.fingerprints.binary_search(&fingerprint).is_ok()
    }

    pub fn load(path: &Path) -> Result<Self> {
        Self::read(std::fs::File::open(path).at(path.display())?).at(path.display())
    }

    pub fn read(mut input: impl Read) -> Result<Self, String> {
        let mut bytes = Vec::new();
        // The start is enough to refuse a large file of another kind.
        input.by_ref().take(16).read_to_end(&mut bytes).map_err(|cause| cause.to_string())?;
        if looks_like_model(&bytes) {
            input.take(MOST_BYTES).read_to_end(&mut bytes).map_err(|cause| cause.to_string())?;
        }
        if bytes.len() as u64 > MOST_BYTES {
            return Err("larger than 1 GiB, the limit for a model".to_owned());
        }
        Self::from_bytes(&bytes)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        write_atomically(path, |out| out.write_all(&self.to_bytes()?))
    }

    pub fn to_bytes(&self) -> std::io::Result<Vec<u8>> {
        let mut file = Container::new(self.network_name(), serde_json::to_value(&self.description)?);
        for ((name, _, outputs), layer) in LAYERS.into_iter().zip(&self.network.layers) {
            file.put(&format!("{name}.weight"), Dtype::F32, outputs, layer.weight.as_slice().unwrap_or_default());
            file.put(&format!("{name}.bias"), Dtype::F32, outputs, layer.bias.as_slice().unwrap_or_default());
        }
        let Standards { least, most, mean, factor } = self.network.standards;
        file.put("standards", Dtype::F32, FEATURES, [least, most, mean, factor].as_flattened());
        let curves = &self.memory.curves;
        file.put("memory.keys", Dtype::U64, 1, &self.memory.keys);
        file.put("memory.histories", Dtype::U8, size_of::<History>(), &self.memory.histories);
        file.put(
            "memory.curve_lengths",
            Dtype::U32,
            1,
            &curves.iter().map(|curve| curve.0.len() as u32).collect::<Vec<_>>(),
        );
        file.put(
            "memory.curve_points",
            Dtype::F32,
            3,
            &curves.iter().flat_map(|curve| &curve.0).copied().collect::<Vec<_>>(),
        );
        file.put(
            "run_times",
            Dtype::F32,
            2,
            &self.run_times.knots().iter().map(|&knot| knot.into()).collect::<Vec<[f32; 2]>>(),
        );
        file.put("sample", Dtype::F32, Mixture::PARAMETERS, &self.sample);
        file.put("fingerprints", Dtype::U64, 1, &self.fingerprints);
        self.sets.iter().try_for_each(|sets| sets.store(&mut file))?;
        file.to_bytes()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let file = Container::from_bytes(bytes)?;
        if ![GRU, ELMAN].contains(&file.network.as_str()) {
            return Err(format!("the model holds a `{}` network, which this version does not know", file.network));
        }
        let layer = |(name, inputs, outputs): (&str, usize, usize)| {
            let weight =
                Array2::from_shape_vec((inputs, outputs), file.get(&format!("{name}.weight"))?).map_err(damaged)?;
            let bias = Array1::from_vec(file.get(&format!("{name}.bias"))?);
            if bias.len() == outputs { Ok(Dense { weight, bias }) } else { Err(damaged(name)) }
        };
        let layers = LAYERS.into_iter().map(layer).collect::<Result<Vec<_>, String>>()?;
        let standards = match file.get("standards")?.as_chunks() {
            (&[least, most, mean, factor], []) => Standards { least, most, mean, factor },
            _ => return Err(damaged("standards")),
        };
        let knots = file.get::<[f32; 2]>("run_times")?.into_iter().map(Into::into).collect();
        Ok(Self {
            network: Network { layers: layers.try_into().map_err(|_| damaged("layers"))?, standards },
            memory: read_memory(&file)?,
            run_times: Quantiles::from_knots(knots).ok_or_else(|| damaged("run times"))?,
            sample: file.get("sample")?,
            fingerprints: file.get("fingerprints")?,
            sets: (file.network == ELMAN).then(|| SetNetworks::restore(&file)).transpose()?,
            description: serde_json::from_value(file.description).map_err(damaged)?,
        })
    }
}

fn read_memory(file: &Container) -> Result<Memory, String> {
    let (keys, histories) = (file.get("memory.keys")?, file.get("memory.histories")?);
    let mut points = file.get::<Point>("memory.curve_points")?.into_iter();
    let lengths = file.get::<u32>("memory.curve_lengths")?;
    let curves: Vec<Curve> =
        lengths.into_iter().map(|length| Curve(points.by_ref().take(length as usize).collect())).collect();
    if keys.len() != histories.len() || keys.len() != curves.len() {
        return Err(damaged("its memory is incomplete"));
    }
    Ok(Memory::restore(keys, histories, curves))
}
