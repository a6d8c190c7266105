//! A model in its file.

use std::io::Read;
use std::path::Path;

use ndarray::{Array1, Array2};
use safetensors::Dtype;
use turnaround_core::error::{Context, Result};
use turnaround_core::forecast::curve::{Curve, Point};
use turnaround_core::forecast::features::FEATURES;
use turnaround_core::forecast::history::History;
use turnaround_core::forecast::memory::Memory;
use turnaround_core::forecast::network::{Dense, FeatureScaler, LAYERS, Network};
use turnaround_core::forecast::{Mixture, Model, Quantiles};

use super::container::{Container, damaged};
use super::elman;
use crate::files::write_atomically;

const GRU: &str = "gru";
const ELMAN: &str = "elman";
/// The name of the feature scaler's tensor.
const SCALER: &str = "standards";

pub fn network_name(model: &Model) -> &'static str {
    if model.sets.is_some() { ELMAN } else { GRU }
}

pub fn load(path: &Path) -> Result<Model> {
    read(std::fs::File::open(path).at(path.display())?).at(path.display())
}

pub fn read(input: impl Read) -> Result<Model, String> {
    from_container(Container::read(input)?)
}

pub fn save(model: &Model, path: &Path) -> Result<()> {
    write_atomically(path, |out| out.write_all(&to_container(model)?.to_bytes()?))
}

pub(super) fn to_container(model: &Model) -> serde_json::Result<Container> {
    let mut file = Container::new(network_name(model), serde_json::to_value(&model.description)?);
    for ((name, _, outputs), layer) in LAYERS.into_iter().zip(&model.network.layers) {
        file.put(&format!("{name}.weight"), Dtype::F32, outputs, layer.weight.as_slice().unwrap_or_default());
        file.put(&format!("{name}.bias"), Dtype::F32, outputs, layer.bias.as_slice().unwrap_or_default());
    }
    let FeatureScaler { least, most, mean, factor } = model.network.scaler;
    file.put(SCALER, Dtype::F32, FEATURES, [least, most, mean, factor].as_flattened());
    let curves = &model.memory.curves;
    file.put("memory.keys", Dtype::U64, 1, &model.memory.keys);
    file.put("memory.histories", Dtype::U8, size_of::<History>(), &model.memory.histories);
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
        &model.run_times.knots().iter().map(|&knot| knot.into()).collect::<Vec<[f32; 2]>>(),
    );
    file.put("sample", Dtype::F32, Mixture::PARAMETERS, &model.sample);
    file.put("fingerprints", Dtype::U64, 1, &model.fingerprints);
    model.sets.iter().try_for_each(|sets| elman::store(sets, &mut file))?;
    Ok(file)
}

pub fn from_bytes(bytes: &[u8]) -> Result<Model, String> {
    from_container(Container::from_bytes(bytes)?)
}

pub(super) fn from_container(file: Container) -> Result<Model, String> {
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
    let scaler = match file.get(SCALER)?.as_chunks() {
        (&[least, most, mean, factor], []) => FeatureScaler { least, most, mean, factor },
        _ => return Err(damaged(SCALER)),
    };
    let knots = file.get::<[f32; 2]>("run_times")?.into_iter().map(Into::into).collect();
    Ok(Model {
        network: Network { layers: layers.try_into().map_err(|_| damaged("layers"))?, scaler },
        memory: read_memory(&file)?,
        run_times: Quantiles::from_knots(knots).ok_or_else(|| damaged("run times"))?,
        sample: file.get("sample")?,
        fingerprints: file.get("fingerprints")?,
        sets: (file.network == ELMAN).then(|| elman::restore(&file)).transpose()?,
        description: serde_json::from_value(file.description).map_err(damaged)?,
    })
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
