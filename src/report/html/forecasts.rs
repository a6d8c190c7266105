//! Charts of a model's forecasts and of its training.

use maud::Markup;
use turnaround_core::forecast::Model;

use super::axis::Unit;
use super::chart;
use super::chart::{Series, Style};
use crate::analysis::accuracy::ForecastErrors;

const MOST_DOTS: usize = 1200;

/// None if no job was held out.
pub fn accuracy(errors: &ForecastErrors) -> Vec<Markup> {
    if errors.pairs.is_empty() {
        return Vec::new();
    }
    let pairs = errors.pairs.iter().step_by(errors.pairs.len().div_ceil(MOST_DOTS));
    let dots = Series::new(
        "a held-out job",
        Style::Dots,
        pairs.map(|pair| pair.map(|log_time| f64::from(log_time).exp()).into()),
    );
    let ends = dots.points.iter().fold([f64::MAX, 0.0], |[least, most], point| [least.min(point.0), most.max(point.0)]);
    let caption = format!("{} of {} jobs are drawn.", dots.points.len(), errors.pairs.len());
    let series = [dots, Series::new("exact", Style::Guide, ends.map(|end| (end, end)))];
    let axes = [("actual run time", Unit::Seconds, true), ("forecast median", Unit::Seconds, true)];
    let scatter = chart::lines("Predicted against actual run times", axes, &series, &[], &caption);

    let below = |promised: f64| {
        errors.shares.iter().filter(|&&share| f64::from(share) <= promised).count() as f64 / errors.shares.len() as f64
    };
    let curve = Series::new(
        "the model",
        Style::Line,
        (0..=50).map(|step| f64::from(step) / 50.0).map(|promised| (promised, below(promised))),
    );
    let axes = [("percentile of the forecast", Unit::Share, false), ("run times below it", Unit::Share, false)];
    let series = [curve, Series::new("exact", Style::Guide, [(0.0, 0.0), (1.0, 1.0)])];
    vec![
        scatter,
        chart::lines(
            "Calibration",
            axes,
            &series,
            &[],
            "On the diagonal, the forecasts' percentiles mean what they say.",
        ),
    ]
}

pub fn training(model: &Model) -> Vec<Markup> {
    let curve = |name, values: &[f64]| Series::new(name, Style::Line, (0..).map(f64::from).zip(values.iter().copied()));
    let losses = Vec::from_iter(model.description.validation_losses.iter().map(|&loss| f64::from(loss)));
    let axes = [("round", Unit::Count, false), ("negative log density", Unit::Number, false)];
    let mut charts = Vec::from_iter((!losses.is_empty()).then(|| {
        chart::lines(
            "Training the GRU",
            axes,
            &[curve("validation loss", &losses)],
            &[],
            "Round 0 is the first guess. The best round is kept.",
        )
    }));
    charts.extend(model.sets.iter().map(|sets| {
        let series = [
            curve("training sets", &sets.training.training_errors),
            curve("validation sets", &sets.training.validation_errors),
        ];
        let axes = [("epoch", Unit::Count, false), ("mean squared error", Unit::Number, true)];
        chart::lines("Training the Elman network", axes, &series, &[], &format!("By {}.", sets.training.optimiser))
    }));
    charts
}
