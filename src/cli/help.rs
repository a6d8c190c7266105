//! The list of commands in `--help`, in groups. clap can only give them one heading.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Find out how much sooner your jobs would finish", &["compare", "batch"]),
    ("Run real jobs", &["run"]),
    ("Get jobs to study", &["profile", "convert", "generate", "inspect"]),
    ("Forecast run times", &["train", "predict"]),
    ("Study policies", &["replay", "tune", "ablate", "sweep"]),
    ("Follow the paper and the textbook", &["paper", "ostep"]),
    ("Get help", &["completions", "man", "help"]),
];

pub fn grouped(mut program: Command) -> Command {
    // This adds the command `help`.
    program.build();
    let styles = program.get_styles();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let width = program.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or(0);
    let mut template = StyledStr::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS {
        _ = writeln!(template, "\n{heading}{title}:{heading:#}");
        for command in names.iter().filter_map(|name| program.find_subcommand(name)) {
            let about = command.get_about().cloned().unwrap_or_default();
            _ = writeln!(template, "  {literal}{:width$}{literal:#}  {about}", command.get_name());
        }
    }
    _ = write!(template, "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    program.help_template(template)
}
