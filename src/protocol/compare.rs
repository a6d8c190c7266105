//! Several policies on the same scored jobs, be they CPU or batch jobs.

use rayon::prelude::*;
use turnaround_core::error::{Error, Result};

use super::gain::{Gain, Sources};
use super::scorer::{Replay, Scorer};
use super::spec::{Kind, Lineup, PolicySpec};

pub struct Comparison<D> {
    /// In the order asked for.
    pub replays: Vec<Replay<D>>,
    /// See [`Lineup::unlisted`].
    pub unlisted: Vec<Replay<D>>,
    /// Labels, with the reason.
    pub skipped: Vec<(String, String)>,
    pub gain: Option<Gain>,
    pub sources: Option<Sources>,
    /// Of each learned policy, against each that the user named.
    pub other_gains: Vec<Gain>,
}

impl<D> Comparison<D> {
    pub fn all(&self) -> impl Iterator<Item = &Replay<D>> {
        self.replays.iter().chain(&self.unlisted)
    }

    /// The learned policy and its opponent.
    pub fn sides(&self, gain: &Gain) -> [&Replay<D>; 2] {
        let find = |label: &String| self.all().find(|replay| replay.label == *label);
        [&gain.policy, &gain.against].map(|label| find(label).expect("a gain is between two replays"))
    }

    /// Makes it the gain of the verdict.
    pub fn conclude(&mut self, scorer: &impl Scorer<Detail = D>, gain: Option<Gain>) -> Result<()> {
        let sources = gain.as_ref().map(|gain| Sources::of(scorer, self.sides(gain), self.all()));
        (self.sources, self.gain) = (sources.transpose()?.flatten(), gain);
        Ok(())
    }
}

/// A policy that is refused is skipped, unless all the `listed` ones are. An unlisted one is skipped in silence.
fn replay_all<S: Scorer>(scorer: &S, specs: &[PolicySpec<S::Fit>], listed: usize) -> Result<Comparison<S::Detail>> {
    let results: Vec<_> = specs.par_iter().with_max_len(1).map(|spec| scorer.replay(spec)).collect();
    let (mut replays, mut skipped) = (Vec::new(), Vec::new());
    for (index, result) in results.into_iter().enumerate() {
        match result {
            Ok(replay) => replays.push(replay),
            Err(Error::Refused(why)) => skipped.extend((index < listed).then(|| (specs[index].label.clone(), why))),
            Err(other) => return Err(other),
        }
    }
    match skipped.first().filter(|_| skipped.len() == listed) {
        Some((label, why)) => Err(Error::Refused(format!("{label}: {why}"))),
        None => Ok(Comparison {
            replays,
            unlisted: Vec::new(),
            skipped,
            gain: None,
            sources: None,
            other_gains: Vec::new(),
        }),
    }
}

/// Without a gain.
pub fn each_alone<S: Scorer>(scorer: &S, specs: &[PolicySpec<S::Fit>]) -> Result<Comparison<S::Detail>> {
    replay_all(scorer, specs, specs.len())
}

pub fn compare<S: Scorer>(scorer: &S, lineup: &Lineup<S::Fit>) -> Result<Comparison<S::Detail>> {
    let listed = lineup.listed.len();
    let mut comparison = replay_all(scorer, &[&lineup.listed[..], &lineup.unlisted].concat(), listed)?;
    comparison.conclude(scorer, Gain::of_headline(scorer, &comparison.replays, lineup.headline)?)?;
    comparison.unlisted = comparison.replays.split_off(listed - comparison.skipped.len());
    let replays = &comparison.replays;
    for opponent in replays.iter().filter(|replay| lineup.against.contains(&replay.label)) {
        for learned in replays.iter().filter(|replay| replay.kind == Kind::Learned && replay.label != opponent.label) {
            comparison.other_gains.push(Gain::between(scorer, learned, opponent)?);
        }
    }
    Ok(comparison)
}
