//! The commands that talk to a live Slurm.

mod advise;
mod eta;
mod export;

use turnaround_core::error::Result;

/// Work with the Slurm cluster that this machine belongs to
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround slurm export -o my-cluster", disable_help_subcommand = true)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Export(export::Args),
    Advise(advise::Args),
    Eta(Box<eta::Args>),
}

pub fn run(args: &Args) -> Result<()> {
    match &args.command {
        Command::Export(args) => export::run(args),
        Command::Advise(args) => advise::run(args),
        Command::Eta(args) => eta::run(args),
    }
}
