//! The command line: one thin file a command.

mod ablate;
mod batch;
mod compare;
mod convert;
mod flags;
mod generate;
mod help;
mod inspect;
mod manual;
mod ostep;
mod paper;
mod predict;
mod profile;
mod replay;
mod run;
mod sweep;
mod train;
mod tune;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use turnaround_core::error::{Error, Result};

/// How much sooner would your jobs finish if the scheduler learned from their past?
#[derive(Parser)]
#[command(name = "turnaround", version, after_help = "Example:\n  turnaround compare")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Compare(compare::Args),
    Batch(Box<batch::Args>),
    Run(run::Args),
    Profile(profile::Args),
    Convert(convert::Args),
    Generate(generate::Args),
    Inspect(inspect::Args),
    Train(train::Args),
    Predict(predict::Args),
    Replay(replay::Args),
    Tune(tune::Args),
    Ablate(ablate::Args),
    Sweep(sweep::Args),
    Paper(paper::Args),
    Ostep(ostep::Args),
    Completions(manual::Completions),
    Man(manual::Man),
}

fn dispatch(command: Command) -> Result<()> {
    match command {
        Command::Compare(args) => compare::run(&args),
        Command::Replay(args) => replay::run(&args),
        Command::Profile(args) => profile::run(args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Train(args) => train::run(&args),
        Command::Predict(args) => predict::run(&args),
        Command::Tune(args) => tune::run(&args),
        Command::Batch(args) => batch::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Sweep(args) => sweep::run(&args),
        Command::Completions(args) => manual::completions(&args, Cli::command()),
        Command::Man(args) => manual::man(&args, Cli::command()),
        Command::Ablate(args) => ablate::run(&args),
        Command::Paper(args) => paper::run(&args),
        Command::Generate(args) => generate::run(&args),
        Command::Ostep(args) => ostep::run(&args),
        Command::Convert(args) => convert::run(&args),
    }
}

/// Runs the `turnaround` command with this process's arguments.
pub fn main() -> ExitCode {
    // Only a parse that ends in help needs the groups laid out.
    let cli = Cli::try_parse()
        .unwrap_or_else(|error| help::grouped(Cli::command()).try_get_matches().err().unwrap_or(error).exit());
    match dispatch(cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
        }
    }
}
