//! A command as a program and its arguments.

use std::path::PathBuf;

use turnaround_core::job::Declared;

use super::syntax::{SimpleCommand, Word, simple_commands};
use super::wrappers::{after_wrapper, name_of};

/// These only prepare for another program.
#[rustfmt::skip]
const PREPARATIONS: &[&str] = &[
    "cd", "pushd", "export", "source", ".", "module", "conda", "set", "ulimit", "umask", "trap", "mkdir", "rm", "touch",
    ":", "[", "[[", "test", "for",
];
const SHELLS: [&str; 4] = ["sh", "bash", "dash", "zsh"];
const INTERPRETERS: [&str; 8] = ["python", "perl", "ruby", "node", "java", "Rscript", "julia", "php"];
/// An interpreter's options whose value is no script, and those whose value is the code itself.
const WITH_VALUE: [&str; 8] = ["-W", "-X", "-I", "-o", "-cp", "-classpath", "--class-path", "--require"];
const WITH_CODE: [&str; 3] = ["-c", "-e", "-E"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Word,
    /// As in `5000` or `--steps=5000`.
    Number(f64),
    /// As in `10M`, `-n5000` or `N=5000 ./sort`, which may be a size, and more often is not.
    Setting(f64),
    /// It has a folder or an ending, or is standard input.
    Path,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Argument {
    pub text: String,
    pub kind: Kind,
    /// The same for this argument in other runs of the program: its option, or else its place.
    pub role: String,
}

#[derive(Debug, Default, PartialEq)]
pub struct CommandLine {
    /// As it is written, perhaps with a folder.
    pub executable: String,
    /// The executable's name, and an interpreter's script.
    pub program: String,
    pub arguments: Vec<Argument>,
    /// Where `cd` has led before it starts.
    pub folder: PathBuf,
}

/// One that is padded with zeroes is a name.
fn number_in(word: &str) -> Option<f64> {
    let is_number = matches!(word.as_bytes(), [b'1'..=b'9', ..] | [b'0'] | [b'0', b'.', ..]);
    word.parse().ok().filter(|number: &f64| is_number && number.is_finite())
}

fn number_with_unit(word: &str) -> Option<f64> {
    let digits = word.trim_end_matches(char::is_alphabetic);
    let unit = word[digits.len()..].to_lowercase();
    let power = ["k", "m", "g", "t"].iter().position(|&size| unit.trim_end_matches(['i', 'b']) == size)?;
    Some(number_in(digits)? * 1024f64.powi(power as i32 + 1))
}

impl Argument {
    /// `place` counts the arguments that are not options.
    fn new(word: &str, before: &str, place: usize) -> Self {
        let (name, value) = word.rsplit_once('=').unwrap_or(("", word));
        let follows_option = before.starts_with('-') && !before.contains('=');
        let role = match name {
            "" if follows_option => before.to_owned(),
            "" => place.to_string(),
            _ => name.to_owned(),
        };
        let attached = word.split_at_checked(2).filter(|(option, _)| option.starts_with('-'));
        let attached = attached.filter(|(option, _)| option.ends_with(char::is_alphabetic));
        let (text, kind, role) = match number_in(value) {
            Some(number) => (value, Kind::Number(number), role),
            None if let Some(number) = number_with_unit(value) => (word, Kind::Setting(number), role),
            None if let Some((option, rest)) = attached
                && let Some(number) = number_in(rest) =>
            {
                (word, Kind::Setting(number), option.to_owned())
            }
            None if value.contains(['/', '.']) && !value.contains(' ') => (value, Kind::Path, role),
            None => (word, Kind::Word, role),
        };
        Self { text: text.to_owned(), kind, role }
    }
}

impl CommandLine {
    /// Of several commands on a line, the first that does real work is the program, and the later ones are its input.
    pub fn parse(line: &str) -> Self {
        Self::nested(line, 0)
    }

    fn nested(line: &str, depth: usize) -> Self {
        let commands =
            Vec::from_iter(simple_commands(line).iter().filter_map(|command| Self::of_simple(command, depth)));
        let preparations =
            commands.iter().position(|command| !PREPARATIONS.contains(&command.program.as_str())).unwrap_or(0);
        let moves =
            commands[..preparations].iter().filter(|command| ["cd", "pushd"].contains(&command.program.as_str()));
        let folder = PathBuf::from_iter(moves.filter_map(|command| Some(&command.arguments.last()?.text)));
        let join = |mut first: Self, later: Self| {
            first.arguments.push(Argument { text: later.program.clone(), kind: Kind::Word, role: String::new() });
            let of_later =
                |argument: Argument| Argument { role: format!("{} {}", later.program, argument.role), ..argument };
            first.arguments.extend(later.arguments.into_iter().map(of_later));
            first
        };
        let whole = commands.into_iter().skip(preparations).reduce(join).unwrap_or_default();
        Self { folder: folder.join(&whole.folder), ..whole }
    }

    fn of_simple(simple: &SimpleCommand, depth: usize) -> Option<Self> {
        let texts = Vec::from_iter(simple.words.iter().map(|word| word.text.clone()));
        let input =
            |(_, file): &(_, Word)| Argument { text: file.text.clone(), kind: Kind::Path, role: "<".to_owned() };
        let mut arguments =
            Vec::from_iter(simple.redirections.iter().filter(|(operator, _)| *operator == "<").map(input));
        let mut words = &texts[..];
        loop {
            let (first, rest) = words.split_first()?;
            if let Some((name, value)) = first.split_once('=') {
                let setting =
                    |number| Argument { text: String::new(), kind: Kind::Setting(number), role: name.to_owned() };
                arguments.extend(number_in(value).map(setting));
                words = rest;
            } else if let Some(wrapped) = after_wrapper(words) {
                words = wrapped;
            } else {
                break;
            }
        }
        let mut words = words.iter().map(String::as_str);
        let executable = words.next()?.to_owned();
        let mut command = Self { program: name_of(&executable).to_owned(), executable, arguments, ..Self::default() };
        let language = command.program.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        let is_shell = SHELLS.contains(&language);
        let mut needs_script = is_shell || INTERPRETERS.contains(&language);
        let (mut before, mut place) = ("", 0);
        while let Some(word) = words.next() {
            let is_option = word.starts_with('-');
            needs_script &= is_shell || !WITH_CODE.contains(&before);
            if needs_script && is_shell && is_option && !word.starts_with("--") && word.ends_with('c') && depth < 3 {
                return Some(Self::nested(words.next()?, depth + 1));
            } else if needs_script && !is_option && !word.contains(' ') && !WITH_VALUE.contains(&before) {
                command.program += &format!(" {}", name_of(word));
                (needs_script, before) = (false, "");
            } else {
                command.arguments.push(Argument::new(word, before, place));
                (before, place) = (word, place + usize::from(!is_option));
            }
        }
        Some(command)
    }

    /// With its place among the arguments.
    pub fn largest_number(&self) -> Option<(usize, f64)> {
        let number = |(place, argument): (usize, &Argument)| match argument.kind {
            Kind::Number(number) => Some((place, number)),
            _ => None,
        };
        self.arguments.iter().enumerate().filter_map(number).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The input type is made of the arguments that are no paths, and that `is_type` by their places.
    pub fn declared_with(&self, input_size: Option<f64>, is_type: impl Fn(usize) -> bool) -> Declared {
        let of_type =
            self.arguments.iter().enumerate().filter(|&(place, argument)| {
                argument.kind != Kind::Path && !argument.text.is_empty() && is_type(place)
            });
        let input_type = Vec::from_iter(of_type.map(|(_, argument)| argument.text.as_str())).join(" ");
        Declared { program: self.program.clone(), input_type, input_size, ..Declared::default() }
    }

    /// With nothing else to go by, the largest number is the input size.
    pub fn declared(&self) -> Declared {
        let (size_at, size) = self.largest_number().unzip();
        self.declared_with(size, |place| Some(place) != size_at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_program_and_its_input_are_found() {
        for (line, program, input_type, size, files) in [
            ("./build/sort 5000 reversed", "sort", "reversed", Some(5000.0), ""),
            ("cd /work; OMP=2 timeout 60s nice -n 5 ./sim --steps=1e6 -t 4 > 7.txt 2>&1", "sim", "-t 4", Some(1e6), ""),
            ("python3 -u tools/fit.py data/a.csv | gzip", "python3 fit.py", "-u gzip", None, "data/a.csv"),
            ("sh -c 'wc -l < words'", "wc", "-l", None, "words"),
            ("xz -9 -T4 part-0042 0043", "xz", "-9 -T4 part-0042 0043", None, ""),
            (">started; < in sort -r; > done", "sort", "-r", None, "in"),
            ("rm -f x&&{ 2>/dev/null sim 5000|cat;}>o", "sim", "cat", Some(5000.0), ""),
            ("[ -e o ] || bash -ec 'sim 50 \"f(1).txt\"'", "sim", "", Some(50.0), "f(1).txt"),
            ("python3 -W ignore fit.py 50", "python3 fit.py", "-W ignore", Some(50.0), ""),
            ("perl -e 'print(1)' 50", "perl", "-e print(1)", Some(50.0), ""),
            ("echo 'unclosed", "echo", "unclosed", None, ""),
        ] {
            let command = CommandLine::parse(line);
            let paths = command.arguments.iter().filter(|argument| argument.kind == Kind::Path);
            let (declared, paths) = (command.declared(), String::from_iter(paths.map(|path| path.text.as_str())));
            assert_eq!(
                (&*declared.program, &*declared.input_type, declared.input_size, &*paths),
                (program, input_type, size, files)
            );
        }
    }

    #[test]
    fn wrappers_are_looked_past_with_their_own_arguments() {
        for wrapper in [
            "srun -p short -N1 --mem 4G --time=10:00 --exclusive --x11",
            "srun --ntasks 16 --gres gpu:2 -u nice -19",
            "/usr/bin/time -f %e -o times.txt",
            "timeout -s KILL --foreground 600",
            "taskset -c 0-3 chrt --batch 0 ionice -c3",
            "sudo -u bob -- env -u HOME A=b",
            "mpirun -np 64 -hostfile hosts --bind-to core",
            "conda run -n lab --no-capture-output",
            "apptainer exec --nv -B /data image.sif flock lock",
        ] {
            assert_eq!(
                CommandLine::parse(&format!("{wrapper} sim 9 fast")),
                CommandLine::parse("sim 9 fast"),
                "{wrapper}"
            );
        }
    }
}
