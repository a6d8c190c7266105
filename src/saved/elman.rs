//! The two Elman networks in a model's file.

use safetensors::Dtype;
use turnaround_core::forecast::Elman;
use turnaround_core::forecast::sets::{PROPOSER_INPUTS, SET_INPUTS, SetNetworks};

use super::container::{Container, damaged};

pub fn store(sets: &SetNetworks, file: &mut Container) -> serde_json::Result<()> {
    for (name, network) in [("turnaround", &sets.turnaround), ("proposer", &sets.proposer)] {
        file.put(&format!("elman.{name}.ranges"), Dtype::F64, 3, &network.ranges);
        file.put(&format!("elman.{name}.weights"), Dtype::F64, 1, &network.weights.to_vec());
    }
    file.description["io_share"] = sets.io_share.into();
    file.description["elman"] = serde_json::to_value(&sets.training)?;
    Ok(())
}

pub fn restore(file: &Container) -> Result<SetNetworks, String> {
    let network = |name: &str, inputs: usize| {
        let ranges: Vec<[f64; 3]> = file.get(&format!("elman.{name}.ranges"))?;
        let weights: Vec<f64> = file.get(&format!("elman.{name}.weights"))?;
        let is_sound =
            ranges.len() == inputs && weights.iter().chain(ranges.as_flattened()).all(|value| value.is_finite());
        let hidden = (1..=weights.len().isqrt()).find(|&hidden| Elman::weight_count(inputs, hidden) == weights.len());
        hidden
            .filter(|_| is_sound)
            .map(|hidden| Elman { ranges, hidden, weights: weights.into() })
            .ok_or_else(|| damaged(name))
    };
    Ok(SetNetworks {
        turnaround: network("turnaround", SET_INPUTS)?,
        proposer: network("proposer", PROPOSER_INPUTS)?,
        io_share: file.description["io_share"].as_f64().ok_or_else(|| damaged("io_share"))?,
        training: serde_json::from_value(file.description["elman"].clone()).map_err(damaged)?,
    })
}
