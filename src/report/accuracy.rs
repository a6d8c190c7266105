//! How well forecasts matched the held-out jobs.

use super::format::{percent, table};
use crate::analysis::accuracy::Score;

pub const FIGURES: [&str; 3] = ["log-likelihood", "median error", "in 10–90%"];

pub fn figures(score: &Score) -> [String; 3] {
    [
        score.log_likelihood.map_or("-".to_owned(), |value| format!("{value:.2}")),
        format!("×{:.2}", score.median_error_factor),
        score.coverage.map_or("-".to_owned(), percent),
    ]
}

pub const HEADER: [&str; 5] = ["predictor", "jobs", FIGURES[0], FIGURES[1], FIGURES[2]];

pub fn cells(score: &Score) -> Vec<String> {
    [&[score.predictor.clone(), score.jobs.to_string()], &figures(score)[..]].concat()
}

pub fn text<'a>(scores: impl IntoIterator<Item = &'a Score>) -> String {
    table(&HEADER, 1, scores.into_iter().map(cells))
}
