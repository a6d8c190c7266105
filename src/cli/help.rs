//! The list of commands in `--help`, in groups. clap can only give them one heading.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Find out how much sooner your jobs would finish", &["compare", "batch"]),
    ("Work with real jobs", &["run", "slurm"]),
    ("Get jobs to study", &["profile", "convert", "generate", "inspect"]),
    ("Forecast run times", &["train", "predict"]),
    ("Study policies", &["replay", "tune", "ablate", "sweep"]),
    ("Follow the paper and the textbook", &["paper", "ostep"]),
    ("Get help", &["completions", "man", "help"]),
];

pub fn grouped(mut program: Command) -> Command {
    // This adds the command `help`.
    program.build();
    let heading = program.get_styles().get_header();
    let mut template = StyledStr::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS {
        // clap wraps the list of a command that has only these.
        let commands = names.iter().filter_map(|name| program.find_subcommand(name)).cloned();
        let mut group =
            Command::new("").subcommands(commands).disable_help_subcommand(true).help_template("{subcommands}");
        _ = write!(template, "\n{heading}{title}:{heading:#}\n{}", group.render_help().ansi());
    }
    _ = write!(template, "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    program.help_template(template)
}
