//! The gain of a learned policy: its opponent, its size and its interval.

use turnaround_core::error::Result;
use turnaround_core::metrics::interval::{self, BLOCKS, HALVES};

use super::scorer::{Measure, Replay, Scorer};
use super::spec::{Kind, histogram_twin};

#[derive(Clone)]
pub struct Gain {
    pub policy: String,
    pub external: bool,
    pub against: String,
    /// False when no job trained, so that no fixed policy could be tuned.
    pub against_tuned: bool,
    /// Where the opponent is not the best fixed policy.
    pub opponent_is: Option<&'static str>,
    pub measure: Measure,
    /// The share of the measure that is saved; negative when learning loses.
    pub reduction: f64,
    /// At 95%; `None` when there are too few jobs.
    pub interval: Option<[f64; 2]>,
    pub method: String,
    /// Why the replay cannot carry a verdict, and what to try.
    pub unreliable: Option<String>,
}

/// A gain in two steps.
pub struct Sources {
    /// Of the same policy on the histogram, against the same opponent.
    pub history: Gain,
    /// Of the policy, against itself on the histogram.
    pub beyond_history: Gain,
}

impl Sources {
    pub fn of<'a, S: Scorer<Detail: 'a>>(
        scorer: &S,
        [learned, opponent]: [&Replay<S::Detail>; 2],
        mut replays: impl Iterator<Item = &'a Replay<S::Detail>>,
    ) -> Result<Option<Self>> {
        let Some(twin) = replays.find(|replay| replay.label == histogram_twin(&learned.label)) else { return Ok(None) };
        let history = Gain::between(scorer, twin, opponent)?;
        Ok(Some(Self { history, beyond_history: Gain::between(scorer, learned, twin)? }))
    }
}

impl Gain {
    /// The learned policy is named beforehand, not picked by its score; its opponent is the best fixed one in hindsight.
    pub fn of_headline<S: Scorer>(
        scorer: &S,
        replays: &[Replay<S::Detail>],
        headline: &[&str],
    ) -> Result<Option<Self>> {
        let of_kind = |kind: Kind| replays.iter().filter(move |replay| replay.kind == kind);
        let precedence = |name: &str| headline.iter().position(|&other| other == name).unwrap_or(usize::MAX);
        let Some(learned) =
            of_kind(Kind::Learned).min_by_key(|replay| (precedence(replay.name), !replay.has_histogram_twin))
        else {
            return Ok(None);
        };
        let best = of_kind(Kind::Fixed).map(|fixed| (fixed, scorer.cost(fixed))).min_by(|a, b| a.1.total_cmp(&b.1));
        best.map(|(fixed, _)| Self::between(scorer, learned, fixed)).transpose()
    }

    /// Says that its opponent is `slurm`.
    pub fn against_own_slurm(self) -> Self {
        Self { opponent_is: Some("the cluster as it is"), ..self }
    }

    pub fn between<S: Scorer>(scorer: &S, ours: &Replay<S::Detail>, theirs: &Replay<S::Detail>) -> Result<Self> {
        let ratio = scorer.cost(ours) / scorer.cost(theirs);
        let halves = scorer.ratios_on_halves([ours, theirs]).transpose()?;
        let from_blocks = halves.is_none();
        let (ratios, method) = match halves {
            Some(halves) => (
                halves.try_into().ok().map(|halves| interval::from_halves(ratio, halves)),
                format!("{HALVES} seeds, each on half the scored runs"),
            ),
            None => (
                interval::from_blocks(&scorer.job_costs(ours), &scorer.job_costs(theirs)),
                format!("{BLOCKS} blocks of consecutive jobs"),
            ),
        };
        let conditions = scorer.conditions();
        let doubt = scorer
            .contradiction()
            .or_else(|| conditions.doubt([&ours.outcome, &theirs.outcome], ratios.is_some(), from_blocks));
        Ok(Self {
            unreliable: doubt.map(|doubt| conditions.explain(doubt)),
            policy: ours.label.clone(),
            external: ours.external,
            against: theirs.label.clone(),
            against_tuned: scorer.can_tune(),
            opponent_is: None,
            measure: scorer.measure(),
            reduction: 1.0 - ratio,
            interval: ratios.map(interval::as_reduction),
            method,
        })
    }
}
