//! The history's runs and the commands to come, declared by the same rules.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use turnaround_core::job::{Declared, OwnPast, Sections};
use turnaround_core::time::Nanos;

use super::file_sizes::{FileSizes, expanded};
use super::input::{Input, Source};
use super::sizing::{Evidence, Sizing};
use crate::elf;
use crate::files::find_program;
use crate::profile::{Details, Past};
use crate::trace::commands::Command;

/// A command whose input has grown or shrunk by more than this factor is no longer the same job.
const SAME_INPUT: f64 = 1.25;

/// A command that is yet to run.
pub struct Described {
    pub declared: Declared,
    /// For its row in the history.
    pub file_bytes: String,
    /// How long it took, with its I/O, when it last ran.
    pub last_wall: Option<Nanos>,
}

/// A file that was missing when a command once started is one that it writes, or that another job does.
fn leave_out_outputs<'a>(
    earlier: Vec<(&'a str, &'a mut Input)>,
    coming: impl Iterator<Item = (&'a str, &'a mut Input)>,
) {
    let mut inputs_of = FxHashMap::<&str, Vec<bool>>::default();
    for (command, input) in &earlier {
        let are_inputs = inputs_of.entry(command).or_insert_with(|| input.files().collect());
        are_inputs.iter_mut().zip(input.files()).for_each(|(is_input, exists)| *is_input &= exists);
    }
    for (command, input) in earlier.into_iter().chain(coming) {
        inputs_of.get(command).into_iter().for_each(|are_inputs| input.keep_files(are_inputs));
    }
}

/// Which argument is the size may only have shown since a run was recorded, so the `past` is declared anew too.
pub fn declare(commands: &[Command], past: &mut Past) -> Vec<Described> {
    let Past { trace, details } = past;
    let recorded = |row: &Details| (!row.command.is_empty()).then(|| Input::as_recorded(&row.command, &row.file_bytes));
    let mut earlier = Vec::from_iter(details.iter().map(recorded));
    let mut files = FileSizes::default();
    let mut coming = Vec::from_iter(commands.iter().map(|command| Input::as_of_now(&command.text, &mut files)));
    let of_past = details.iter().zip(&mut earlier).filter_map(|(row, input)| Some((&*row.command, input.as_mut()?)));
    leave_out_outputs(of_past.collect(), commands.iter().map(|command| &*command.text).zip(&mut coming));
    let as_read = std::mem::take(&mut trace.declared);

    let mut evidence = FxHashMap::<&str, Evidence>::default();
    for (job, input) in trace.jobs.iter().zip(&earlier) {
        let Declared { program, input_size, .. } = &as_read[job.known.declared as usize];
        match input {
            Some(input) => evidence.entry(&input.line.program).or_default().add(input, Some(job.run)),
            None => evidence.entry(program).or_default().add_without_command(*input_size, job.run),
        }
    }
    coming.iter().for_each(|input| evidence.entry(&input.line.program).or_default().add(input, None));
    let sizings =
        FxHashMap::<&str, Sizing>::from_iter(evidence.iter().map(|(&program, known)| (program, known.sizing())));

    let mut runs_of = FxHashMap::<&str, Vec<usize>>::default();
    for (index, (job, input)) in trace.jobs.iter_mut().zip(&earlier).enumerate() {
        let row = &as_read[std::mem::replace(&mut job.known.declared, index as u32) as usize];
        trace.declared.push(match input {
            Some(input) => Declared { sections: row.sections, ..sizings[&*input.line.program].declared(input) },
            None if sizings[&*row.program].source == Some(Source::Largest) => row.clone(),
            None => Declared { input_size: None, ..row.clone() },
        });
        runs_of.entry(&details[index].command).or_default().push(index);
    }

    let mut sections = FxHashMap::<_, Sections>::default();
    let describe = |(command, input): (&Command, &Input)| {
        let declared = sizings[&*input.line.program].declared(input);
        let has_same_input = |&&run: &&usize| match trace.declared[run].input_size.zip(declared.input_size) {
            Some((then, now)) => then.max(now) <= SAME_INPUT * then.min(now),
            None => true,
        };
        let own_runs = runs_of.get(&*command.text).into_iter().flatten().rev().filter(has_same_input);
        let own_past = OwnPast::of(own_runs.clone().map(|&run| trace.jobs[run].run));
        let last_wall = own_runs.filter_map(|&run| details[run].wall).next();
        let folder = if input.line.executable.contains('/') { &input.line.folder } else { Path::new("") };
        let read = |name: &PathBuf| find_program(name).and_then(|path| elf::read(&path).ok()).unwrap_or_default();
        let [priority, nice, tickets, queue] = command.claims;
        let declared = Declared {
            priority: priority.filter(|priority| !priority.is_nan()),
            nice,
            tickets,
            queue,
            own_past,
            sections: *sections.entry(expanded(folder, &input.line.executable)).or_insert_with_key(read),
            ..declared
        };
        Described { declared, file_bytes: input.file_bytes(), last_wall }
    };
    commands.iter().zip(&coming).map(describe).collect()
}
