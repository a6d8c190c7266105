//! The frame that every report shares.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::Value;

pub struct Page<'a> {
    /// One sentence.
    pub answer: String,
    /// What was run, and what to bear in mind.
    pub context: Vec<String>,
    pub table: Markup,
    pub charts: Vec<Markup>,
    /// What `--json` prints.
    pub figures: &'a Value,
}

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Markup {
    html! { div.scrolls { table {
        tr { @for name in header { th scope="col" { (name) } } }
        @for row in rows { tr { @for cell in row { td { (cell) } } } }
    } } }
}

/// The report's own name is left out, so that equal runs give equal bytes.
fn command() -> String {
    let mut words = Vec::from_iter(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
    if let Some(flag) = words.iter().position(|word| word == "--report" || word.starts_with("--report=")) {
        let end = (flag + 1 + usize::from(words[flag] == "--report")).min(words.len());
        words.splice(flag..end, ["--report".to_owned(), "report.html".to_owned()]);
    }
    format!("turnaround {}", shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
}

impl Page<'_> {
    pub fn render(self) -> String {
        let page = html! { (DOCTYPE) html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                link rel="icon" href="data:,";
                title { "Turnaround report" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (self.answer) }
                @for paragraph in self.context.iter().take(1) { p { (paragraph) } }
                (self.table)
                div.grid { @for chart in self.charts { (chart) } }
                @for paragraph in self.context.iter().skip(1) { p { (paragraph) } }
                script #figures type="application/json" { (PreEscaped(self.figures.to_string().replace('<', "\\u003c"))) }
                footer { p {
                    "To reproduce this: " code { (command()) }
                    @if let Some(seed) = self.figures["seed"].as_u64() { ", with seed " (seed) }
                    ", in Turnaround version " (env!("CARGO_PKG_VERSION")) "."
                } }
            }
        } };
        page.into_string()
    }
}
