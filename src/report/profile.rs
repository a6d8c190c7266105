//! What `profile` prints.

use serde_json::{Value, json};
use turnaround_core::time::{self, Nanos};

use super::format::{JSON_FORMAT, merged, table, trimmed};
use crate::profile::{Findings, Growth, Law, Outcome, Steady};

fn runs_table(outcome: &Outcome) -> String {
    let readable = |time: Option<&Nanos>| time.map_or("-".to_owned(), |&time| time::readable(time::seconds(time)));
    let row = |program: &Findings| {
        vec![
            program.name.clone(),
            program.times.len().to_string(),
            program.failures.len().to_string(),
            program.blocking.to_string(),
            readable(program.times.iter().min()),
            readable(program.times.iter().max()),
        ]
    };
    table(&["Program", "Runs", "Failed", "With I/O", "Shortest", "Longest"], 1, outcome.programs.iter().map(row))
}

fn growth_cells(growth: &Growth) -> Vec<String> {
    let Steady { law, sizes: [from, to], miss } = match growth {
        Growth::Steady(steady) => steady,
        Growth::TooFewSizes => return vec!["unknown: too few sizes".to_owned()],
        Growth::TooShort => return vec!["unknown: try larger sizes".to_owned()],
        Growth::Flat => return vec!["it does not follow the size".to_owned()],
        Growth::Unsteady(exponent) => {
            return vec![format!("unsteadily, last as size^{exponent:.1}"), "none".to_owned()];
        }
    };
    let law = match law {
        Law::Power(exponent) => format!("as size^{exponent:.1}"),
        Law::Exponential(step) => format!("exponentially: ×2 for each {}", trimmed((step * 10.0).round() / 10.0)),
    };
    vec![law, format!("{from} to {to}"), miss.map_or("-".to_owned(), |miss| format!("±{:.0}%", (100.0 * miss).ceil()))]
}

pub fn text(outcome: &Outcome) -> String {
    let rows = outcome.programs.iter().flat_map(|program| {
        program.growth.iter().map(|(input_type, growth)| {
            let name = match input_type.as_str() {
                "" => program.name.clone(),
                _ => format!("{} ({input_type})", program.name),
            };
            [vec![name], growth_cells(growth)].concat()
        })
    });
    let growth = table(&["Program", "How its CPU time grows", "Trusted at sizes", "4 in 5 runs within"], 2, rows);
    format!("{}\n\n{growth}", runs_table(outcome))
}

fn growth_json((input_type, growth): &(String, Growth)) -> Value {
    let law = match growth {
        Growth::TooFewSizes | Growth::TooShort => json!({"law": "unknown"}),
        Growth::Flat => json!({"law": "flat"}),
        Growth::Unsteady(exponent) => json!({"law": "unsteady", "exponent": exponent}),
        Growth::Steady(Steady { law, sizes: [from, to], miss }) => {
            let law = match law {
                Law::Power(exponent) => json!({"law": "power", "exponent": exponent}),
                Law::Exponential(step) => json!({"law": "exponential", "doubles_every": step}),
            };
            merged(law, json!({"from_size": from, "to_size": to, "p80_miss": miss}))
        }
    };
    merged(json!({"input_type": input_type}), law)
}

pub fn json(outcome: &Outcome, recorded: usize, output: &str, next: &str) -> Value {
    let program = |program: &Findings| {
        let failures = program.failures.iter();
        let failures =
            failures.map(|run| json!({"input_type": run.input_type, "input_size": run.size, "reason": run.reason}));
        json!({
            "program": program.name,
            "runs": program.times.len(),
            "runs_with_io": program.blocking,
            "min_run_s": program.times.iter().copied().min().map(time::seconds),
            "max_run_s": program.times.iter().copied().max().map(time::seconds),
            "follows_size": program.follows_size,
            "growth": Value::from_iter(program.growth.iter().map(growth_json)),
            "failures": Value::from_iter(failures),
        })
    };
    json!({
        "format": JSON_FORMAT,
        "output": output,
        "planned": outcome.planned,
        "runs": recorded,
        "failed": outcome.programs.iter().map(|program| program.failures.len()).sum::<usize>(),
        "interrupted": outcome.interrupted,
        "programs": Value::from_iter(outcome.programs.iter().map(program)),
        "next": next,
    })
}
