//! Shell completions and man pages, made from the commands' own definitions.

use std::path::{Path, PathBuf};

use turnaround_core::error::{Context, Result};

use crate::files::write_atomically;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  turnaround completions bash > ~/.local/share/bash-completion/completions/turnaround"
)]
pub struct Completions {
    shell: clap_complete::Shell,
}

/// Print the man page, or write one for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround man -o ~/.local/share/man/man1")]
pub struct Man {
    /// The folder for the pages
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn completions(args: &Completions, mut command: clap::Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "turnaround", &mut script);
    write_atomically(Path::new("-"), |out| out.write_all(&script))
}

pub fn man(args: &Man, command: clap::Command) -> Result<()> {
    match &args.output {
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(command, folder))
            .at(folder.display()),
        None => write_atomically(Path::new("-"), |out| clap_mangen::Man::new(command).render(out)),
    }
}
