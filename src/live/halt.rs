//! `--halt`, as GNU parallel spells it.

use std::str::FromStr;

use super::runner::Course;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Halt {
    course: Course,
    after: Failures,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Failures {
    Count(usize),
    /// Of all the jobs.
    Percent(f64),
}

impl FromStr for Halt {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORMS: &str =
            "give never, soon or now, perhaps with a number of failures, as in soon,fail=3 or now,fail=10%";
        let text = text.to_lowercase().replace(' ', "");
        let (when, condition) = text.split_once(',').unwrap_or((&text, "fail=1"));
        let course = match when {
            "never" | "0" => Course::GoOn,
            "soon" | "1" => Course::HaltSoon,
            "now" | "2" => Course::HaltNow,
            _ => return Err(FORMS),
        };
        let amount = condition.strip_prefix("fail=").ok_or(FORMS)?;
        let after = match amount.strip_suffix('%') {
            Some(percent) => {
                percent.parse().ok().filter(|percent| (0.0..=100.0).contains(percent)).map(Failures::Percent)
            }
            None => amount.parse().ok().filter(|&count| count > 0).map(Failures::Count),
        };
        Ok(Self { course, after: after.ok_or(FORMS)? })
    }
}

impl Halt {
    pub fn course(self, failed: usize, jobs: usize) -> Course {
        let is_due = match self.after {
            Failures::Count(count) => failed >= count,
            Failures::Percent(percent) => failed > 0 && 100.0 * failed as f64 >= percent * jobs as f64,
        };
        if is_due { self.course } else { Course::GoOn }
    }
}
