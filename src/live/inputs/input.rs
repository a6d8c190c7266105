//! A command with the sizes of the files that it names, and all that could be its input size.

use rustc_hash::FxHashMap;

use super::file_sizes::FileSizes;
use crate::trace::command_line::{Argument, CommandLine, Kind};

/// Later arguments are no candidates by themselves.
const MOST_ARGUMENTS: usize = 32;

/// Where an input size comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source<'a> {
    /// The largest number, or else the first file. Rows without a command have their sizes by this rule.
    Largest,
    /// By its role.
    Number(&'a str),
    File(&'a str),
    AllFiles,
    Setting(&'a str),
    /// Of the numbers, as for rows and columns.
    Product,
}

pub struct Input {
    pub line: CommandLine,
    /// For each argument that names a file.
    bytes: Vec<Option<f64>>,
}

impl Input {
    fn new(line: CommandLine, mut bytes_of: impl FnMut(&str) -> Option<u64>) -> Self {
        let bytes = |file: &Argument| {
            let may_be_file =
                !matches!(file.kind, Kind::Number(_)) && !file.text.is_empty() && !file.text.starts_with('-');
            Some(may_be_file.then(|| bytes_of(&file.text))?? as f64)
        };
        Self { bytes: line.arguments.iter().map(bytes).collect(), line }
    }

    pub fn as_of_now(command: &str, files: &mut FileSizes) -> Self {
        let line = CommandLine::parse(command);
        let folder = line.folder.clone();
        Self::new(line, |name| files.of(&folder, name))
    }

    /// With the files as [`Self::file_bytes`] recorded them.
    pub fn as_recorded(command: &str, file_bytes: &str) -> Self {
        let words = shlex::split(file_bytes).unwrap_or_default();
        let files = FxHashMap::from_iter(words.chunks_exact(2).map(|pair| (&*pair[0], &pair[1])));
        Self::new(CommandLine::parse(command), |name| files.get(name)?.parse().ok())
    }

    /// For each argument, whether it names a file.
    pub fn files(&self) -> impl Iterator<Item = bool> {
        self.bytes.iter().map(Option::is_some)
    }

    pub fn keep_files(&mut self, are_inputs: &[bool]) {
        self.bytes.iter_mut().zip(are_inputs).for_each(|(bytes, &is_input)| *bytes = bytes.filter(|_| is_input));
    }

    /// Each file's name and size, as the words of a shell.
    pub fn file_bytes(&self) -> String {
        let pair = |(file, bytes): (&Argument, &Option<f64>)| {
            Some(format!("{} {}", shlex::try_quote(&file.text).ok()?, (*bytes)?))
        };
        Vec::from_iter(self.line.arguments.iter().zip(&self.bytes).filter_map(pair)).join(" ")
    }

    /// The candidate that one argument is.
    pub fn candidate_at(&self, place: usize) -> Option<(Source<'_>, f64)> {
        let Argument { kind, role, .. } = &self.line.arguments[place];
        match (self.bytes[place], *kind) {
            (Some(bytes), _) => Some((Source::File(role), bytes)),
            (None, Kind::Number(number)) => Some((Source::Number(role), number)),
            (None, Kind::Setting(number)) => Some((Source::Setting(role), number)),
            (None, Kind::Word | Kind::Path) => None,
        }
    }

    /// Each source at most once.
    pub fn candidates(&self) -> Vec<(Source<'_>, f64)> {
        let mut all =
            Vec::from_iter((0..self.bytes.len().min(MOST_ARGUMENTS)).filter_map(|place| self.candidate_at(place)));
        let numbers =
            Vec::from_iter(all.iter().filter(|(source, _)| matches!(source, Source::Number(_))).map(|found| found.1));
        let mut files = self.bytes.iter().flatten().copied();
        let product = Some(numbers.iter().product::<f64>()).filter(|product| numbers.len() > 1 && product.is_finite());
        all.extend(product.map(|product| (Source::Product, product)));
        all.extend(files.clone().reduce(|a, b| a + b).map(|total| (Source::AllFiles, total)));
        let largest = self.line.largest_number().map(|(_, number)| number).or_else(|| files.next());
        all.extend(largest.map(|size| (Source::Largest, size)));
        all.sort_by_key(|found| found.0);
        all.dedup_by_key(|found| found.0);
        all
    }
}
