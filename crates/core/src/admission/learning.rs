//! Taylor's adaptive model: finished jobs move the weights of the allocation.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// Of storage × time, of short time, and of small storage. They are not negative, and sum to 1.
pub type Weights = [f64; 3];

/// g1 to g8.
pub const INPUTS: [&str; 8] = [
    "small, short, on time",
    "small, short, late",
    "small, long, on time",
    "small, long, late",
    "large, short, on time",
    "large, short, late",
    "large, long, on time",
    "large, long, late",
];
/// a1 to a5, and the weights that each moves toward.
pub const DECISIONS: [(&str, Option<Weights>); 5] = [
    ("raise w2", Some([0.0, 1.0, 0.0])),
    ("raise w3", Some([0.0, 0.0, 1.0])),
    ("raise w1", Some([1.0, 0.0, 0.0])),
    ("raise w2, w3", Some([0.0, 0.5, 0.5])),
    ("keep", None),
];
/// The trainer's decision for each input.
const TABLE: [usize; 8] = [4, 3, 4, 1, 4, 0, 4, 2];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    Fixed,
    Correction,
    Reinforcement,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LearnedState {
    pub weights: Weights,
    /// Of each decision, for each input. Only reinforcement has them.
    pub probabilities: Option<[[f64; 5]; 8]>,
}

#[derive(Clone)]
pub struct Adaptation {
    pub method: Method,
    pub state: LearnedState,
    /// How far a decision moves the weights.
    pub step: f64,
    /// How much of a probability survives one reinforcement.
    pub theta: f64,
    pub random: Xoshiro256PlusPlus,
}

impl Adaptation {
    pub fn learn(&mut self, large: bool, long: bool, late: bool) {
        let input = 4 * usize::from(large) + 2 * usize::from(long) + usize::from(late);
        let decision = match self.method {
            Method::Fixed => return,
            Method::Correction => TABLE[input],
            Method::Reinforcement => self.decide_and_reinforce(input),
        };
        for (weight, goal) in self.state.weights.iter_mut().zip(DECISIONS[decision].1.into_iter().flatten()) {
            *weight += self.step * (goal - *weight);
        }
    }

    fn decide_and_reinforce(&mut self, input: usize) -> usize {
        let chances = &mut self.state.probabilities.get_or_insert([[0.2; 5]; 8])[input];
        let mut draw: f64 = self.random.random();
        let decision = chances[..4].iter().take_while(|&&chance| {
            draw -= chance;
            draw >= 0.0
        });
        let decision = decision.count();
        if decision == TABLE[input] {
            chances.iter_mut().for_each(|chance| *chance *= self.theta);
            chances[decision] += 1.0 - self.theta;
        } else {
            // The report's own rule does not keep the sum at 1, so what the decision loses is shared.
            let lost = (1.0 - self.theta) * chances[decision];
            chances
                .iter_mut()
                .enumerate()
                .for_each(|(other, chance)| *chance += if other == decision { -lost } else { lost / 4.0 });
        }
        decision
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn reinforcement_keeps_its_sums_and_converges_to_the_table() {
        for seed in 0..20 {
            let random = Xoshiro256PlusPlus::seed_from_u64(seed);
            let state = LearnedState { weights: [1.0, 0.0, 0.0], probabilities: None };
            let theta = 0.5 + seed as f64 / 45.0;
            let mut model =
                Adaptation { method: Method::Reinforcement, state, step: 0.05, theta, random: random.clone() };
            for bits in random.random_iter::<u8>().take(5000) {
                model.learn(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0);
                let LearnedState { weights, probabilities } = &model.state;
                for shares in probabilities.iter().flatten().map(|row| &row[..]).chain([&weights[..]]) {
                    assert!(
                        (shares.iter().sum::<f64>() - 1.0).abs() < 1e-9 && shares.iter().all(|&share| share >= 0.0)
                    );
                }
            }
            let settled =
                model.state.probabilities.unwrap().map(|row| row.iter().position(|&chance| chance > 0.99).unwrap() + 1);
            assert_eq!(settled, [5, 4, 5, 2, 5, 1, 5, 3]);
        }
    }
}
