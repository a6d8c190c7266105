//! What a shell command says about its job.

use turnaround_core::job::Declared;

/// These only start another program, or prepare for one.
const WRAPPERS: [&str; 10] =
    ["env", "exec", "nice", "ionice", "nohup", "stdbuf", "time", "timeout", "taskset", "command"];
const PREPARATIONS: [&str; 7] = ["cd", "export", "source", ".", "module", "mkdir", "set"];
const INTERPRETERS: [&str; 10] = ["sh", "bash", "python", "perl", "ruby", "node", "java", "Rscript", "julia", "php"];

#[derive(Debug, Default, PartialEq)]
pub struct CommandLine {
    /// As it is written, perhaps with a folder.
    pub executable: String,
    /// The executable's name, and an interpreter's script.
    pub program: String,
    /// The arguments that are neither files nor `number`.
    pub words: Vec<String>,
    /// The largest number among the arguments.
    pub number: Option<f64>,
    /// The arguments that look like files, and standard input's.
    pub files: Vec<String>,
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn number_in(word: &str) -> Option<f64> {
    word.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && word.starts_with(|letter: char| letter.is_ascii_digit()))
}

impl CommandLine {
    /// Of several commands on a line, the first that does real work is the program, and the later ones are its input.
    pub fn parse(line: &str) -> Self {
        Self::nested(line, 0)
    }

    fn nested(line: &str, depth: usize) -> Self {
        let all = shlex::split(&line.replace([';', '(', ')'], " ; "))
            .unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect());
        let commands = all.split(|word| [";", "&&", "||", "|", "&"].contains(&word.as_str()));
        let commands = Vec::from_iter(commands.filter_map(|words| Self::of_words(words, depth)));
        let preparations =
            commands.iter().position(|command| !PREPARATIONS.contains(&command.program.as_str())).unwrap_or(0);
        let join = |mut first: Self, later: Self| {
            first.words.extend([later.program].into_iter().chain(later.words));
            first.files.extend(later.files);
            later.number.into_iter().for_each(|number| first.take_number(number));
            first
        };
        commands.into_iter().skip(preparations).reduce(join).unwrap_or_default()
    }

    fn take_number(&mut self, number: f64) {
        self.words.extend(self.number.map(|other| other.min(number).to_string()));
        self.number = Some(self.number.map_or(number, |other| other.max(number)));
    }

    fn of_words(words: &[String], depth: usize) -> Option<Self> {
        let is_preamble = |word: &&String| {
            WRAPPERS.contains(&name_of(word))
                || word.contains('=')
                || word.starts_with('-')
                || number_in(word.trim_end_matches(['s', 'm', 'h', 'd'])).is_some()
        };
        let mut words = words.iter().skip_while(is_preamble).map(String::as_str).peekable();
        let executable = words.next()?.to_owned();
        let mut command = Self { program: name_of(&executable).to_owned(), executable, ..Self::default() };
        let mut needs_script = INTERPRETERS
            .contains(&command.program.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.'));
        while let Some(word) = words.next() {
            let value = word.rsplit('=').next().unwrap_or(word);
            if word.trim_start_matches(['1', '2', '&']).starts_with('>') {
                words.next_if(|_| word.ends_with('>'));
            } else if let Some(file) = word.strip_prefix('<') {
                command.files.extend(words.next_if(|_| file.is_empty()).or(Some(file)).map(str::to_owned));
            } else if word == "-c" && ["sh", "bash"].contains(&command.program.as_str()) && depth < 3 {
                return Some(Self::nested(words.next()?, depth + 1));
            } else if needs_script && !word.starts_with('-') && !word.contains(' ') {
                command.program += &format!(" {}", name_of(word));
                needs_script = false;
            } else if let Some(number) = number_in(value) {
                command.take_number(number);
            } else if value.contains(['/', '.']) && !value.contains(' ') {
                command.files.push(value.to_owned());
            } else {
                command.words.push(word.to_owned());
            }
        }
        Some(command)
    }

    pub fn declared(&self) -> Declared {
        Declared {
            program: self.program.clone(),
            input_type: self.words.join(" "),
            input_size: self.number,
            ..Declared::default()
        }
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
            ("echo 'unclosed", "echo", "'unclosed", None, ""),
        ] {
            let command = CommandLine::parse(line);
            assert_eq!(
                (&*command.program, &*command.words.join(" "), command.number, &*command.files.concat()),
                (program, input_type, size, files)
            );
        }
    }
}
