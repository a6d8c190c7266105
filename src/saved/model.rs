//! A model in its file.

use std::io::Read;
use std::path::Path;

use bytemuck::Zeroable;
use safetensors::Dtype;
use serde::Deserialize;
use turnaround_core::error::{Context, Result};
use turnaround_core::forecast::bins::{Binned, EDGES};
use turnaround_core::forecast::curve::{Curve, Point};
use turnaround_core::forecast::histogram::Histograms;
use turnaround_core::forecast::history::History;
use turnaround_core::forecast::memory::Memory;
use turnaround_core::forecast::repeats::{RECENT, REPEATS, Repeats};
use turnaround_core::forecast::{Description, Logistics, Mixture, Model, Quantiles};

use super::container::{Container, MODEL_FORMAT, damaged};
use super::{elman, gru};
use crate::files::write_atomically;

const GRU: &str = "gru";
const ELMAN: &str = "elman";
const NONE: &str = "none";

pub fn network_name(model: &Model) -> &'static str {
    match (&model.sets, &model.network) {
        (Some(_), _) => ELMAN,
        (None, Some(_)) => GRU,
        (None, None) => NONE,
    }
}

/// A model of format 1 has no histograms, and stays in that format.
pub fn format_of(model: &Model) -> u64 {
    if model.description.feature_config.bins.is_some() { MODEL_FORMAT } else { 1 }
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
    file.format = format_of(model);
    model.network.iter().for_each(|network| gru::store(network, &mut file));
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
    let logistics = Vec::from_iter(model.sample.iter().map(|forecast| forecast.logistics));
    file.put("sample", Dtype::F32, Logistics::PARAMETERS, &logistics);
    if file.format > 1 {
        let binned = |forecast: &Mixture| forecast.binned.map_or([0.0; EDGES], |binned| binned.outlasts);
        file.put("sample.binned", Dtype::F32, EDGES, &Vec::from_iter(model.sample.iter().map(binned)));
        let repeats = |forecast: &Mixture| forecast.repeats.unwrap_or(Repeats::zeroed());
        file.put("sample.repeats", Dtype::F32, 2 * REPEATS, &Vec::from_iter(model.sample.iter().map(repeats)));
        file.put("memory.recent_runs", Dtype::F32, RECENT, &model.memory.recent_runs);
        file.put("histograms.keys", Dtype::U64, 1, &model.memory.histograms.keys);
        file.put("histograms.counts", Dtype::F32, EDGES, &model.memory.histograms.counts);
    }
    file.put("fingerprints", Dtype::U64, 1, &model.fingerprints);
    model.sets.iter().try_for_each(|sets| elman::store(sets, &mut file))?;
    Ok(file)
}

pub fn from_bytes(bytes: &[u8]) -> Result<Model, String> {
    from_container(Container::from_bytes(bytes)?)
}

pub(super) fn from_container(file: Container) -> Result<Model, String> {
    if ![GRU, ELMAN, NONE].contains(&file.network.as_str()) {
        return Err(format!("the model holds a `{}` network, which this version does not know", file.network));
    }
    let description = Description::deserialize(&file.description).map_err(damaged)?;
    let bins = description.feature_config.bins;
    if bins.is_some() != (file.format > 1) || bins.is_some_and(|bins| !bins.are_sound()) {
        return Err(damaged("bins"));
    }
    let mut sample = Vec::from_iter(file.get::<Logistics>("sample")?.into_iter().map(Mixture::from));
    if let Some(bins) = bins {
        for (forecast, outlasts) in sample.iter_mut().zip(file.get::<[f32; EDGES]>("sample.binned")?) {
            forecast.binned = (outlasts[0] > 0.0).then_some(Binned { bins, outlasts });
        }
        for (forecast, repeats) in sample.iter_mut().zip(file.get::<Repeats>("sample.repeats")?) {
            forecast.repeats = (repeats != Repeats::zeroed()).then_some(repeats);
        }
    }
    let knots = file.get::<[f32; 2]>("run_times")?.into_iter().map(Into::into).collect();
    Ok(Model {
        network: (file.format == 1 || gru::is_in(&file)).then(|| gru::restore(&file)).transpose()?,
        memory: read_memory(&file)?,
        run_times: Quantiles::from_knots(knots).ok_or_else(|| damaged("run times"))?,
        sample,
        fingerprints: file.get("fingerprints")?,
        sets: (file.network == ELMAN).then(|| elman::restore(&file)).transpose()?,
        description,
    })
}

fn read_memory(file: &Container) -> Result<Memory, String> {
    let (keys, histories) = (file.get("memory.keys")?, file.get("memory.histories")?);
    let mut points = file.get::<Point>("memory.curve_points")?.into_iter();
    let lengths = file.get::<u32>("memory.curve_lengths")?;
    let curves: Vec<Curve> =
        lengths.into_iter().map(|length| Curve(points.by_ref().take(length as usize).collect())).collect();
    let (recent_runs, histograms) = match file.format {
        1 => (vec![[0.0; RECENT]; keys.len()], Some(Histograms::default())),
        _ => (
            file.get("memory.recent_runs")?,
            Histograms::restore(file.get("histograms.keys")?, file.get("histograms.counts")?),
        ),
    };
    match histograms.filter(|_| [histories.len(), curves.len(), recent_runs.len()] == [keys.len(); 3]) {
        Some(histograms) => Ok(Memory::restore(keys, histories, curves, recent_runs, histograms)),
        None => Err(damaged("its memory is incomplete")),
    }
}
