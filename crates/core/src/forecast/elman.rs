//! An Elman network with one output: a tanh layer that sees the input and its own last state.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

#[derive(Debug, Clone, PartialEq)]
pub struct Elman {
    /// For each input: its least, mean and greatest value in training.
    pub ranges: Vec<[f64; 3]>,
    pub hidden: usize,
    /// The hidden layer as a matrix of (inputs + hidden + 1) × hidden, then the output's hidden + 1. Biases come last.
    pub weights: Array1<f64>,
}

/// What one step saw and did.
pub struct Step {
    /// The input, the state before, and 1.
    seen: Array1<f64>,
    state: Array1<f64>,
    pub output: f64,
}

impl Elman {
    pub fn weight_count(inputs: usize, hidden: usize) -> usize {
        (inputs + hidden + 1) * hidden + hidden + 1
    }

    pub fn inputs(&self) -> usize {
        self.ranges.len()
    }

    pub fn output_weights(&self) -> Range<usize> {
        self.weights.len() - self.hidden - 1..self.weights.len()
    }

    pub fn layers(&self) -> (ArrayView2<'_, f64>, ArrayView1<'_, f64>) {
        let (hidden, output) = self.weights.view().split_at(Axis(0), self.output_weights().start);
        let shape = (self.inputs() + self.hidden + 1, self.hidden);
        (hidden.into_shape_with_order(shape).expect("the weights were counted"), output)
    }

    /// Centres an input, and keeps it to what training saw.
    pub fn centred<'a>(&'a self, input: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        input.iter().zip(&self.ranges).map(|(value, [least, mean, most])| value.max(*least).min(*most) - mean)
    }

    pub fn step(&self, before: Option<&Step>, input: &[f64]) -> Step {
        let (hidden, output) = self.layers();
        let context = (0..self.hidden).map(|unit| before.map_or(0.0, |before| before.state[unit]));
        let seen = Array1::from_iter(self.centred(input).chain(context).chain([1.0]));
        let mut state = Array1::zeros(self.hidden);
        seen.iter().zip(hidden.rows()).for_each(|(&value, row)| state.scaled_add(value, &row));
        state.mapv_inplace(f64::tanh);
        Step { output: state.dot(&output.slice(s![..-1])) + output[self.hidden], seen, state }
    }

    pub fn run(&self, inputs: &[Vec<f64>]) -> Vec<Step> {
        let mut steps: Vec<Step> = Vec::with_capacity(inputs.len());
        for input in inputs {
            steps.push(self.step(steps.last(), input));
        }
        steps
    }

    /// The derivative of the last step's output by each weight, through all the steps before it.
    pub fn gradient(&self, steps: &[Step]) -> Vec<f64> {
        let (hidden, output) = self.layers();
        let mut of_hidden = Array2::zeros(hidden.dim());
        let mut of_state = output.slice(s![..-1]).to_owned();
        for step in steps.iter().rev() {
            let of_sum = of_state * step.state.mapv(|state| 1.0 - state * state);
            of_hidden.rows_mut().into_iter().zip(&step.seen).for_each(|(mut row, &seen)| row.scaled_add(seen, &of_sum));
            of_state = hidden.slice(s![self.inputs()..self.inputs() + self.hidden, ..]).dot(&of_sum);
        }
        let last_state = steps.last().into_iter().flat_map(|last| last.state.iter().copied());
        of_hidden.into_iter().chain(last_state).chain([1.0]).collect()
    }
}
