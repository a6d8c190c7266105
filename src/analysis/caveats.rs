//! Why a forecast rests on little. Each caveat is a sentence.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use turnaround_core::forecast::Model;
use turnaround_core::forecast::memory::{KIND, PROGRAM, USER};
use turnaround_core::job::Declared;

const FEW_RUNS: u32 = 5;
/// A size this close to those seen counts as among them.
const SIZE_MARGIN: f64 = 1.05;

/// What a model has met, and what it has not.
pub struct Experience<'a> {
    model: &'a Model,
    /// By what is named, and its name. A search is slow, and a trace repeats its names.
    suggestions: FxHashMap<(&'static str, &'a str), String>,
}

impl<'a> Experience<'a> {
    pub fn of(model: &'a Model) -> Self {
        Self { model, suggestions: FxHashMap::default() }
    }

    pub fn caveats(&mut self, job: &'a Declared) -> Vec<String> {
        let description = &self.model.description;
        let (names, evidence) = (&description.names, self.model.memory.evidence(job, &description.feature_config));
        let Declared { user, program, input_type, .. } = job;
        let (runs, sizes) = evidence[if program.is_empty() && names.programs.is_empty() { USER } else { PROGRAM }];
        let knows_user = evidence[USER].0 > 0;
        let mut caveats = Vec::from_iter((!knows_user).then(|| self.unseen("user", user, &names.users)));
        let whose = if program.is_empty() { "this user".to_owned() } else { format!("`{program}`") };
        match runs {
            0 if program.is_empty() && names.programs.is_empty() => {}
            0 if !names.programs.contains(program) => caveats.push(self.unseen("program", program, &names.programs)),
            0 => caveats.extend(knows_user.then(|| format!("The model has seen {whose} only from other users."))),
            1 => caveats.push(format!("The model has seen only one run of {whose}.")),
            ..FEW_RUNS => caveats.push(format!("The model has seen only {runs} runs of {whose}.")),
            _ => {}
        }
        // A kind is also new if its request or its width is, which is usual.
        if runs > 0
            && evidence[KIND].0 == 0
            && !input_type.is_empty()
            && job.requested.is_none()
            && job.width.is_none()
            && job.features.is_empty()
        {
            caveats.push(format!("The model has seen no run of {whose} on the input type `{input_type}`."));
        }
        match (job.input_size, sizes.or(evidence[PROGRAM].1)) {
            (Some(size), Some([least, most])) if size > most * SIZE_MARGIN || size * SIZE_MARGIN < least => {
                let [least, most] = [least, most].map(four_digits);
                caveats.push(format!("The input size is outside those seen for {whose}, which are {least} to {most}."));
            }
            (None, Some(_)) if description.declares.input_size > 0.5 => {
                caveats.push(format!("The job has no input size, though the runs of {whose} had one."));
            }
            _ => {}
        }
        caveats
    }

    fn unseen(&mut self, what: &'static str, name: &'a str, known: &BTreeSet<String>) -> String {
        let describe = || match nearest(name, known) {
            _ if name.is_empty() => format!("The job names no {what}, though the model's jobs did."),
            Some(near) => format!("The model has not seen the {what} `{name}`; the nearest name is `{near}`."),
            None => format!("The model has not seen the {what} `{name}`."),
        };
        self.suggestions.entry((what, name)).or_insert_with(describe).clone()
    }
}

/// The model keeps sizes in single precision.
fn four_digits(size: f64) -> f64 {
    format!("{size:.3e}").parse().unwrap_or(size)
}

/// If one shares half its letters with `name`, which must be more than a number.
fn nearest<'k>(name: &str, known: &'k BTreeSet<String>) -> Option<&'k String> {
    let name = Some(name.to_lowercase()).filter(|name| name.parse::<f64>().is_err())?;
    let is_in_reach = |other: &&String| other.len() <= 2 * name.len() && name.len() <= 2 * other.len();
    let distances =
        known.iter().filter(is_in_reach).map(|other| (strsim::osa_distance(&name, &other.to_lowercase()), other));
    distances.min().filter(|(distance, other)| 2 * distance <= name.len().max(other.len())).map(|(_, other)| other)
}
