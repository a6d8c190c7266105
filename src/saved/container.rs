//! The model file: safetensors, with one JSON string that describes it.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use bytemuck::Pod;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

pub const MODEL_FORMAT: u64 = 2;
const KEY: &str = "turnaround";
const MOST_BYTES: u64 = 1 << 30;
const TOO_LARGE: &str = "larger than 1 GiB, the limit for a model";

/// Whether a file that starts like this is meant to be a model: a header's length, then JSON.
pub fn looks_like_model(head: &[u8]) -> bool {
    head.get(4..10) == Some(b"\0\0\0\0{\"")
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    format: u64,
    /// Which network the tensors make.
    network: String,
    description: Value,
    checksum: String,
}

pub struct Container {
    pub format: u64,
    pub network: String,
    pub description: Value,
    tensors: BTreeMap<String, (Dtype, Vec<usize>, Vec<u8>)>,
}

pub fn damaged(what: impl std::fmt::Display) -> String {
    format!("the model is damaged ({what}); train it again")
}

impl Container {
    pub fn new(network: &str, description: Value) -> Self {
        Self { format: MODEL_FORMAT, network: network.to_owned(), description, tensors: BTreeMap::new() }
    }

    /// Stores `values` as rows of `columns` numbers of `dtype`.
    pub fn put<T: Pod>(&mut self, name: &str, dtype: Dtype, columns: usize, values: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let shape = vec![bytes.len() * 8 / dtype.bitsize() / columns, columns];
        self.tensors.insert(name.to_owned(), (dtype, shape, bytes.to_vec()));
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    pub fn get<T: Pod>(&self, name: &str) -> Result<Vec<T>, String> {
        let (dtype, _, bytes) = self.tensors.get(name).ok_or_else(|| damaged(format!("`{name}` is missing")))?;
        let is_finite = |number: &[u8; 4]| f32::from_le_bytes(*number).is_finite();
        if !bytes.len().is_multiple_of(size_of::<T>())
            || (*dtype == Dtype::F32 && !bytes.as_chunks().0.iter().all(is_finite))
        {
            return Err(damaged(format!("`{name}` is malformed")));
        }
        Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }

    fn checksum(&self) -> String {
        let mut hash = Xxh3::new();
        hash.update(format!("{}{}", self.network, self.description).as_bytes());
        for (name, (_, _, bytes)) in &self.tensors {
            hash.update(name.as_bytes());
            hash.update(bytes);
        }
        format!("{:016x}", hash.digest())
    }

    pub fn to_bytes(&self) -> std::io::Result<Vec<u8>> {
        let (network, description) = (self.network.clone(), self.description.clone());
        let envelope =
            serde_json::to_string(&Envelope { format: self.format, network, description, checksum: self.checksum() })?;
        let views = self
            .tensors
            .iter()
            .map(|(name, (dtype, shape, bytes))| Ok((name, TensorView::new(*dtype, shape.clone(), bytes)?)));
        let bytes = views
            .collect::<Result<Vec<_>, _>>()
            .and_then(|views| safetensors::serialize(views, Some(HashMap::from([(KEY.to_owned(), envelope)]))))
            .map_err(std::io::Error::other)?;
        // A file that cannot be read must not replace one that can.
        if bytes.len() as u64 > MOST_BYTES { Err(std::io::Error::other(TOO_LARGE)) } else { Ok(bytes) }
    }

    pub fn read(mut input: impl Read) -> Result<Self, String> {
        let mut bytes = Vec::new();
        // The start is enough to refuse a large file of another kind.
        input.by_ref().take(16).read_to_end(&mut bytes).map_err(|cause| cause.to_string())?;
        if looks_like_model(&bytes) {
            input.take(MOST_BYTES).read_to_end(&mut bytes).map_err(|cause| cause.to_string())?;
        }
        if bytes.len() as u64 > MOST_BYTES {
            return Err(TOO_LARGE.to_owned());
        }
        Self::from_bytes(&bytes)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        if !looks_like_model(bytes) {
            return Err("not a model, or a damaged one; `turnaround train` makes one".to_owned());
        }
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let text = metadata.metadata().as_ref().and_then(|entries| entries.get(KEY));
        let text = text.ok_or("a safetensors file, but not a model of turnaround, or a damaged one")?;
        let envelope: Value = serde_json::from_str(text).map_err(damaged)?;
        if let Some(newer) = envelope["format"].as_u64().filter(|&format| format > MODEL_FORMAT) {
            return Err(format!(
                "the model has format {newer}, newer than this version's {MODEL_FORMAT}; upgrade turnaround"
            ));
        }
        let envelope: Envelope = serde_json::from_value(envelope).map_err(damaged)?;
        let mut container = Self { format: envelope.format, ..Self::new(&envelope.network, envelope.description) };
        for (name, view) in SafeTensors::deserialize(bytes).map_err(damaged)?.iter() {
            container.tensors.insert(name.to_owned(), (view.dtype(), view.shape().to_vec(), view.data().to_vec()));
        }
        // A fuzzer would never get past the checksum.
        if envelope.format == 0 || container.checksum() != envelope.checksum && !cfg!(fuzzing) {
            return Err(damaged("its checksum does not match"));
        }
        Ok(container)
    }
}
