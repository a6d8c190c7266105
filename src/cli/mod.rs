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
mod slurm;
mod sweep;
mod train;
mod tune;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use turnaround_core::error::{Context, Error, Result};

use crate::printable::printable;
use crate::{interrupt, report};

const BAD_USAGE: u8 = 2;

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
    Slurm(Box<slurm::Args>),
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
        Command::Slurm(args) => slurm::run(&args),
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

/// Prints the help, the version, or what is wrong with the arguments.
fn explain(unparsed: &clap::Error) -> Result<ExitCode> {
    // clap quotes arguments as they are, among its own colour codes, so it parses them again with escapes. Only a parse
    // that ends in help needs the groups laid out.
    let arguments = std::env::args_os().map(|argument| printable(&argument.to_string_lossy()));
    let Err(message) = help::grouped(Cli::command()).try_get_matches_from(arguments) else {
        return Err(Error::Usage(unparsed.kind().to_string()));
    };
    match message.print() {
        Err(cause) if !message.use_stderr() && cause.kind() != ErrorKind::BrokenPipe => {
            Err(cause).at("standard output")
        }
        _ => Ok(ExitCode::from(if message.use_stderr() { BAD_USAGE } else { 0 })),
    }
}

/// Runs the `turnaround` command with this process's arguments.
pub fn main() -> ExitCode {
    // If no thread can be had, the command is still worth running.
    _ = interrupt::watch();
    let result = match Cli::try_parse() {
        Ok(cli) => dispatch(cli.command).map(|()| ExitCode::SUCCESS),
        Err(unparsed) => explain(&unparsed),
    };
    // A signal that came in the last moment still decides how the program ends.
    drop(interrupt::cleanup());
    result.unwrap_or_else(|error| {
        report::print_error(&error);
        ExitCode::from(if matches!(error, Error::Usage(_)) { BAD_USAGE } else { 1 })
    })
}
