//! Which of a program's arguments is its input size, and which are its input type.

use std::collections::BTreeMap;

use turnaround_core::job::Declared;
use turnaround_core::metrics::Line;
use turnaround_core::time::Nanos;

use super::input::{Input, Source};

/// A line through fewer sizes explains anything.
const LEAST_SIZES: usize = 3;
/// A likelier candidate keeps its place unless another explains this much more of the variance.
const MARGIN: f64 = 0.02;
/// With this many runs, a candidate that explains less than this share is known to be no size.
const TELLING_RUNS: usize = 8;
const LEAST_EXPLAINED: f64 = 0.1;

/// What is known of one program.
#[derive(Default)]
pub struct Evidence<'a> {
    candidates: BTreeMap<Source<'a>, Candidate>,
    commands: usize,
    runs: usize,
    has_rows_without_command: bool,
}

#[derive(Default)]
struct Candidate {
    /// In the history and in the commands to come.
    log_sizes: Vec<f64>,
    /// Log size and log time.
    runs: Vec<[f64; 2]>,
}

pub struct Sizing<'a> {
    pub source: Option<Source<'a>>,
    /// Like seeds, these differ from run to run, and would make each run a type of its own.
    labels: Vec<Source<'a>>,
}

fn distinct(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

/// Sizes below 1, such as seconds, keep their proportions.
fn log(size: f64) -> f64 {
    size.max(1e-3).ln()
}

impl<'a> Evidence<'a> {
    /// `run` is `None` for a command that is yet to run.
    pub fn add(&mut self, input: &'a Input, run: Option<Nanos>) {
        (self.commands, self.runs) = (self.commands + 1, self.runs + usize::from(run.is_some()));
        for (source, size) in input.candidates() {
            let candidate = self.candidates.entry(source).or_default();
            candidate.log_sizes.push(log(size));
            candidate.runs.extend(run.map(|run| [log(size), (run as f64).ln()]));
        }
    }

    pub fn add_without_command(&mut self, size: Option<f64>, run: Nanos) {
        let Some(size) = size else { return };
        self.has_rows_without_command = true;
        self.runs += 1;
        self.candidates.entry(Source::Largest).or_default().runs.push([log(size), (run as f64).ln()]);
    }

    /// The share of the variance in log time that a candidate explains.
    fn explained(&self, candidate: &Candidate) -> Option<f64> {
        let has_sizes = distinct(candidate.runs.iter().map(|run| run[0])).len() >= LEAST_SIZES;
        let line = Line::through(&candidate.runs).filter(|_| has_sizes)?;
        Some(line.correlation.powi(2) * candidate.runs.len() as f64 / self.runs as f64)
    }

    /// Before any run tells, a size is a plain number or a file that most commands have, and that varies most.
    fn likelihood(&self, source: Source, candidate: &Candidate) -> (u8, u64) {
        let sizes = distinct(candidate.log_sizes.iter().copied());
        let spread = sizes.last().zip(sizes.first()).map_or(0.0, |(most, least)| most - least);
        let rank = match source {
            Source::Largest if self.has_rows_without_command => 3,
            Source::Number(_) | Source::File(_) if 2 * candidate.log_sizes.len() > self.commands => 2,
            Source::Largest | Source::AllFiles => 1,
            _ => 0,
        };
        (rank, spread.to_bits())
    }

    pub fn sizing(&self) -> Sizing<'a> {
        let mut ranked = Vec::from_iter(&self.candidates);
        ranked.sort_by_cached_key(|&(&source, candidate)| std::cmp::Reverse(self.likelihood(source, candidate)));
        let tested = ranked.iter().filter_map(|&(&source, candidate)| Some((source, self.explained(candidate)?)));
        let source = match tested.reduce(|best, next| if next.1 > best.1 + MARGIN { next } else { best }) {
            Some((source, explained)) => (explained >= LEAST_EXPLAINED || self.runs < TELLING_RUNS).then_some(source),
            None => ranked.iter().map(|found| *found.0).find(|source| !matches!(source, Source::Setting(_))),
        };
        let is_label =
            |candidate: &Candidate| distinct(candidate.log_sizes.iter().copied()).len() > (self.commands / 4).max(8);
        Sizing { source, labels: ranked.iter().filter(|found| is_label(found.1)).map(|found| *found.0).collect() }
    }
}

impl Sizing<'_> {
    pub fn declared(&self, input: &Input) -> Declared {
        let size = input.candidates().into_iter().find(|found| Some(found.0) == self.source).map(|found| found.1);
        let largest_at = input.line.largest_number().map(|(place, _)| place);
        let is_type = |place: usize| match (input.candidate_at(place).map(|found| found.0), self.source) {
            (Some(Source::File(_)), _) | (Some(Source::Number(_)), Some(Source::Product)) => false,
            (Some(_), Some(Source::Largest)) if Some(place) == largest_at => false,
            (Some(own), _) => Some(own) != self.source && !self.labels.contains(&own),
            (None, _) => true,
        };
        input.line.declared_with(size, is_type)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use turnaround_core::random::Random;

    use super::*;

    /// In the template, N decides the time, and each `?` is some other number. The file `in` has N bytes.
    fn learned(template: &str, seed: u64, milliseconds: fn(f64) -> f64) -> (Option<f64>, String) {
        let mut random = Random::seed_from_u64(seed);
        let mut command = |size: u32| {
            let parts = template.replace('N', &size.to_string());
            let text =
                parts.split('?').map(str::to_owned).reduce(|a, b| format!("{a}{}{b}", random.random_range(1..900_000)));
            (Input::as_recorded(&text.unwrap(), &format!("in {size} out {}", random.random_range(0..900_000))), size)
        };
        let (past, (coming, _)) = (Vec::from_iter((0..40).map(|step| command(10 + step * step))), command(777));
        let mut evidence = Evidence::default();
        for (input, size) in &past {
            evidence.add(input, Some((milliseconds(f64::from(*size)) * random.random_range(0.8e6..1.2e6)) as Nanos));
        }
        evidence.add(&coming, None);
        let declared = evidence.sizing().declared(&coming);
        (declared.input_size, declared.input_type)
    }

    #[test]
    fn the_size_is_the_candidate_that_explains_the_history() {
        for seed in 0..20 {
            for (template, input_type) in [
                ("sim --seed ? --steps N fast", "--seed --steps fast"),
                ("sim ? N 8", "8"),
                ("xz -9 -T 4 --memlimit=? in", "-9 -T 4"),
                ("cc -o out in", "-o"),
                ("head -nN -q ?", "-q"),
                ("SIZE=N sim ?", ""),
            ] {
                assert_eq!(learned(template, seed, |size| 3.0 + size), (Some(777.0), input_type.into()), "{template}");
            }
        }
        assert_eq!(learned("fetch --id ?", 1, |size| 3.0 + size), (None, "--id".into()));
    }
}
