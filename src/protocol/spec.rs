//! A policy as the user asked for it.

use std::sync::Arc;

use turnaround_core::error::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// It treats all jobs alike, though it may be tuned on the training jobs.
    Fixed,
    /// It forecasts each job.
    Learned,
    /// It is shown true run times.
    Oracle,
}

impl Kind {
    pub fn of(oracle: bool, learns: bool) -> Self {
        match (oracle, learns) {
            (true, _) => Self::Oracle,
            (false, true) => Self::Learned,
            (false, false) => Self::Fixed,
        }
    }
}

/// Its options have been read and checked, so a mistake is found before any time is spent on training.
pub struct PolicySpec<F: ?Sized> {
    /// As it was typed, with its options.
    pub label: String,
    pub name: &'static str,
    /// It forecasts each job, or adapts to those that finish.
    pub learns: bool,
    pub needs_model: bool,
    /// With `predictor=histogram` it shows what history alone gives.
    pub has_histogram_twin: bool,
    /// What its results depend on besides its label, such as a table from a file.
    pub digest: String,
    /// Fits it to an experiment.
    pub fit: Arc<F>,
}

impl<F: ?Sized> PolicySpec<F> {
    /// A fixed policy. The catalogue gives it its name and its label.
    pub fn new(fit: Arc<F>) -> Self {
        Self {
            label: String::new(),
            name: "",
            learns: false,
            needs_model: false,
            has_histogram_twin: false,
            digest: String::new(),
            fit,
        }
    }

    /// A refusal speaks of "it".
    pub fn named(&self, error: Error) -> Error {
        if let Error::Refused(why) = error { Error::Refused(format!("{}: {why}", self.label)) } else { error }
    }

    pub fn learning(self, needs_model: bool) -> Self {
        Self { learns: true, needs_model, ..self }
    }
}

/// The label of the same policy on the histogram.
pub fn histogram_twin(label: &str) -> String {
    format!("{}{}predictor=histogram", label.trim_end_matches([':', ',']), if label.contains('=') { ',' } else { ':' })
}

impl<F: ?Sized> Clone for PolicySpec<F> {
    fn clone(&self) -> Self {
        Self { label: self.label.clone(), digest: self.digest.clone(), fit: self.fit.clone(), ..*self }
    }
}

/// The policies of one comparison.
pub struct Lineup<F: ?Sized> {
    /// Those in the table.
    pub listed: Vec<PolicySpec<F>>,
    /// Opponents and references, which are replayed though nobody asked for them.
    pub unlisted: Vec<PolicySpec<F>>,
    /// The labels of the listed policies that each learned one is also compared with.
    pub against: Vec<String>,
    /// The gain is stated for the first of these names that is there, or else for the first learned policy.
    pub headline: &'static [&'static str],
}
