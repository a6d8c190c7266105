//! The marks of `replay --check`.

use serde_json::{Value, json};
use turnaround_core::time::seconds;

use super::format::{printable, table};
use super::steps::Narrator;
use crate::analysis::marking::{Cause, Difference, Mark, Marking, right};

fn explanation(difference: &Difference, jobs: usize, narrator: &Narrator) -> String {
    let name = |job| printable(&narrator.name(job));
    let (decision, cause) = match *difference {
        Difference::At(ref decision, ref cause) => (decision, cause),
        Difference::Turnarounds => {
            return "The answers are the turnarounds. A finish is the arrival plus that.".to_owned();
        }
        Difference::TooSoon(job) => {
            return format!("No schedule gives these answers: {} cannot finish so soon after it arrives.", name(job));
        }
        Difference::TooLate(job) => {
            return format!(
                "No policy gives these answers: all the work is done before the finish given for {}.",
                name(job)
            );
        }
    };
    let (time, chosen, reason) = (narrator.time(decision.time), name(decision.job), narrator.reason(decision));
    let first = format!("The first decision that differs is at time {time}: {chosen} runs, because {reason}.");
    match *cause {
        Cause::OtherTies { ties, job, right } => format!(
            "{first} The answers run {} there, as the tie rule --ties {} does. Under that rule {} are right.",
            name(job),
            ties.name(),
            if right == jobs { "all the answers".to_owned() } else { format!("{right} of the {jobs} answers") },
        ),
        Cause::Equal(job) => {
            format!("{first} It ties with {0}, and a tie rule that prefers {0} may explain the answers.", name(job))
        }
        Cause::JoinedTogether(job) => format!(
            "{first} {0} joined the queue at the same instant, and a tie rule that puts {0} first may explain the answers.",
            name(job)
        ),
        Cause::Unknown(job) => format!(
            "For {} to finish as answered, the first decision that differs is at the latest the turn that {chosen} gets \
             at time {time}, because {reason}. No tie rule explains the answers.",
            name(job)
        ),
    }
}

pub fn text(marking: &Marking, narrator: &Narrator) -> String {
    let row = |mark: &Mark| {
        let verdict = mark.answer.map_or("no answer", |_| if mark.is_right { "right" } else { "wrong" });
        let answer = mark.answer.map_or("-".to_owned(), |answer| narrator.time(answer));
        vec![mark.row.name.clone(), answer, narrator.time(mark.row.finish), verdict.to_owned()]
    };
    let jobs = marking.marks.len();
    let lines = [
        table(&["job", "answer", "finish", "mark"], 1, marking.marks.iter().map(row)),
        format!("Right finish times: {} of {jobs}.", right(&marking.marks)),
    ];
    let explanation = marking.difference.as_ref().map(|difference| explanation(difference, jobs, narrator));
    Vec::from_iter(lines.into_iter().chain(explanation)).join("\n")
}

pub fn json(marking: &Marking, narrator: &Narrator) -> Value {
    let mark = |Mark { row, answer, is_right }: &Mark| json!({"job": row.name, "answer_s": answer.map(seconds), "finish_s": seconds(row.finish), "right": is_right});
    let difference = marking.difference.as_ref();
    json!({
        "right": right(&marking.marks),
        "jobs": Value::from_iter(marking.marks.iter().map(mark)),
        "first_difference": if let Some(Difference::At(decision, _)) = difference { narrator.decision_json(decision) } else { Value::Null },
        "ties": if let Some(Difference::At(_, Cause::OtherTies { ties, .. })) = difference { Some(ties.name()) } else { None },
        "explanation": difference.map(|difference| explanation(difference, marking.marks.len(), narrator)),
    })
}
