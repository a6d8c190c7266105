//! What a program tells a forecaster about a new job.

use std::path::Path;
use std::time::Duration;

use turnaround_core::error::{Result, misuse};
use turnaround_core::job::Declared;
use turnaround_core::time::from_duration;

use crate::elf;

/// What is known of a job when it is submitted. Give what the model's training jobs had, spelled as they were.
#[derive(Debug, Clone, Default)]
#[must_use]
#[non_exhaustive]
pub struct Submission {
    declared: Declared,
    features: Vec<(String, String)>,
}

impl Submission {
    /// A job of which nothing is known.
    pub fn new() -> Self {
        Self::default()
    }

    /// As the column `user`.
    pub fn user(mut self, user: &str) -> Self {
        self.declared.user = user.to_owned();
        self
    }

    /// As the column `program`. In Slurm's logs it is the job's name.
    pub fn program(mut self, program: &str) -> Self {
        self.declared.program = program.to_owned();
        self
    }

    /// As the column `input_type`. In Slurm's logs it is the partition.
    pub fn input_type(mut self, input_type: &str) -> Self {
        self.declared.input_type = input_type.to_owned();
        self
    }

    /// As the column `input_size`: a finite number from zero up.
    pub fn input_size(mut self, size: f64) -> Self {
        self.declared.input_size = Some(size);
        self
    }

    /// The time that the job asks for, as the column `requested_ms`.
    pub fn requested(mut self, time: Duration) -> Self {
        self.declared.requested = Some(from_duration(time));
        self
    }

    /// Its processors, as the column `width`.
    pub fn width(mut self, processors: u32) -> Self {
        self.declared.width = Some(processors);
        self
    }

    /// Reads the sizes of the program's sections from its ELF file, as `profile` and `run` do.
    pub fn executable(mut self, path: impl AsRef<Path>) -> Result<Self> {
        self.declared.sections = elf::read(path.as_ref())?;
        Ok(self)
    }

    /// The value of a column that the model was trained on with `--feature`.
    pub fn feature(mut self, name: &str, value: &str) -> Self {
        self.features.push((name.to_owned(), value.to_owned()));
        self
    }

    /// `known_features` are the model's, in its order.
    pub(super) fn into_declared(self, known_features: &[String]) -> Result<Declared> {
        if let Some(size) = self.declared.input_size.filter(|size| !size.is_finite() || *size < 0.0) {
            misuse!("the input size {size} is not a number from zero up");
        }
        let mut values = vec![String::new(); known_features.len()];
        for (name, value) in self.features {
            let Some(index) = known_features.iter().position(|known| known.eq_ignore_ascii_case(&name)) else {
                misuse!("the model was not trained with the feature `{name}`; train one that is");
            };
            values[index] = value;
        }
        Ok(Declared { features: values.into(), ..self.declared })
    }
}
