//! The shell that runs the commands, and the syntax of bash that it would misread.

use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use turnaround_core::error::{Context, Result, misuse};

use crate::files::find_program;
use crate::trace::command_line::syntax::{SimpleCommand, Word, is_in_name, simple_commands};
use crate::trace::commands::Commands;

pub fn find(name: &Path) -> Result<PathBuf> {
    let Some(shell) = find_program(name) else { misuse!("--shell {}: no such program", name.display()) };
    path::absolute(&shell).at(shell.display())
}

struct Syntax {
    name: &'static str,
    is_in: fn(&SimpleCommand) -> bool,
    /// It prints `ab` in a shell that has the syntax.
    probe: &'static str,
}

#[rustfmt::skip]
const OF_BASH: &[Syntax] = &[
    Syntax { name: "&>", is_in: |command| redirects(command, "&>"), probe: "printf x &>/dev/null; wait; printf ab" },
    Syntax { name: ">& FILE", is_in: duplicates_to_file, probe: "printf x >&/dev/null; printf ab" },
    Syntax { name: "|&", is_in: |command| command.end == "|&", probe: "printf ab |& cat" },
    Syntax { name: "<<<", is_in: |command| redirects(command, "<<<"), probe: "read x <<< ab; printf $x" },
    Syntax { name: "<(…)", is_in: |command| ["<(", ">("].contains(&command.end), probe: "cat <(printf ab)" },
    Syntax { name: "((", is_in: |command| command.end == "((", probe: "((1 + 1)) && printf ab" },
    Syntax { name: "x=(…)", is_in: assigns_array, probe: "x=(a b); printf %s ${x[@]}" },
    Syntax { name: "{a,b}", is_in: expands_braces, probe: "printf %s {a,b}" },
    Syntax { name: "$'…'", is_in: |command| expansions(command).any(|text| text == "$'"), probe: "printf %s $'a\\x62'" },
    Syntax { name: "${x/a/b}", is_in: edits_variable, probe: "x=ac; printf ${x/c/b}" },
    Syntax { name: "$RANDOM", is_in: |command| reads(command, "RANDOM"), probe: "printf ${RANDOM:+ab}" },
    Syntax { name: "$SECONDS", is_in: |command| reads(command, "SECONDS"), probe: "printf ${SECONDS:+ab}" },
    Syntax { name: "$PIPESTATUS", is_in: |command| reads(command, "PIPESTATUS"), probe: ":; printf ${PIPESTATUS:+ab}" },
    Syntax { name: "[[", is_in: |command| runs(command, "[["), probe: "[[ a ]] && printf ab" },
    Syntax { name: "source", is_in: |command| runs(command, "source"), probe: "source /dev/null && printf ab" },
    Syntax { name: "function", is_in: |command| runs(command, "function"), probe: "function f { printf ab; }; f" },
    Syntax { name: "pushd", is_in: |command| runs(command, "pushd"), probe: "pushd / >/dev/null && printf ab" },
    Syntax { name: "echo -e", is_in: |command| runs_with(command, "echo", &["-e", "-ne", "-en"]), probe: "echo -e 'ab\\c'" },
    Syntax { name: "==", is_in: |command| runs_with(command, "[", &["=="]) || runs_with(command, "test", &["=="]), probe: "[ a == a ] && printf ab" },
    Syntax { name: "pipefail", is_in: |command| runs_with(command, "set", &["pipefail"]), probe: "set -o pipefail && printf ab" },
];
/// Of command substitutions.
const DEEPEST: usize = 8;

fn runs(command: &SimpleCommand, name: &str) -> bool {
    command.words.first().is_some_and(|word| word.unquoted == name)
}

fn runs_with(command: &SimpleCommand, name: &str, any_of: &[&str]) -> bool {
    runs(command, name) && command.words.iter().any(|word| any_of.contains(&&*word.text))
}

fn redirects(command: &SimpleCommand, start: &str) -> bool {
    command.redirections.iter().any(|(operator, _)| operator.starts_with(start))
}

fn duplicates_to_file(command: &SimpleCommand) -> bool {
    let is_descriptor = |word: &Word| word.text == "-" || word.text.parse::<u32>().is_ok();
    command.redirections.iter().any(|(operator, word)| *operator == ">&" && !is_descriptor(word))
}

fn assigns_array(command: &SimpleCommand) -> bool {
    command.end == "(" && command.words.last().is_some_and(|word| word.unquoted.ends_with('='))
}

fn expands_braces(command: &SimpleCommand) -> bool {
    let is_list =
        |rest: &str| rest.split_once('}').is_some_and(|(inside, _)| inside.contains(',') || inside.contains(".."));
    command.words.iter().any(|word| word.unquoted.split('{').skip(1).any(is_list))
}

fn expansions(command: &SimpleCommand) -> impl Iterator<Item = &str> {
    let words = command.words.iter().chain(command.redirections.iter().map(|(_, word)| word));
    words.flat_map(|word| &word.expansions).map(String::as_str)
}

/// The commands that an expansion runs.
fn substituted(expansion: &str) -> Option<&str> {
    let inside =
        expansion.strip_prefix("$(").filter(|inside| !inside.starts_with('(')).or(expansion.strip_prefix('`'))?;
    Some(inside.strip_suffix([')', '`']).unwrap_or(inside))
}

fn reads(command: &SimpleCommand, variable: &str) -> bool {
    let mut own = expansions(command).filter(|expansion| substituted(expansion).is_none());
    own.any(|expansion| expansion.split(|letter| !is_in_name(letter)).any(|name| name == variable))
}

/// By a substitution, a substring, a change of case or an index.
fn edits_variable(command: &SimpleCommand) -> bool {
    expansions(command).filter_map(|expansion| expansion.strip_prefix("${")).any(|inside| {
        let operator = inside.trim_start_matches(is_in_name).as_bytes();
        matches!(operator, [b'/' | b'^' | b',' | b'[', ..] | [b':', b'0'..=b'9' | b' ' | b':' | b'$', ..])
    })
}

/// For each of [`OF_BASH`], whether the line holds it.
fn held_by(line: &str, depth: usize) -> [bool; OF_BASH.len()] {
    let mut held = [false; _];
    for command in simple_commands(line) {
        let inner = expansions(&command).filter_map(substituted).filter(|_| depth < DEEPEST);
        let own = std::array::from_fn(|place| (OF_BASH[place].is_in)(&command));
        for more in inner.map(|line| held_by(line, depth + 1)).chain([own]) {
            held.iter_mut().zip(more).for_each(|(held, more)| *held |= more);
        }
    }
    held
}

/// The shell itself is asked, since `/bin/sh` may be bash, dash or another.
fn has(shell: &Path, syntax: &Syntax) -> bool {
    let answer = Command::new(shell).args(["-c", syntax.probe]).stdin(Stdio::null()).stderr(Stdio::null()).output();
    answer.is_ok_and(|answer| answer.stdout == b"ab")
}

/// One for each kind of syntax that the commands hold and the shell lacks.
pub fn warnings(shell: &Path, list: &Commands) -> Vec<String> {
    let mut lines = vec![Vec::new(); OF_BASH.len()];
    for command in &list.commands {
        let held = lines.iter_mut().zip(held_by(&command.text, 0)).filter(|(_, is_held)| *is_held);
        held.for_each(|(lines, _)| lines.push(command.line));
    }
    let warning = |(syntax, lines): (&Syntax, &Vec<u64>)| {
        let first = lines.iter().min().filter(|_| !has(shell, syntax))?;
        let more = if lines.len() > 1 { format!(" (and {} more)", lines.len() - 1) } else { String::new() };
        Some(format!(
            "{}:{first}{more}: `{}` is bash's syntax, which {} lacks, so the job may do something else and still seem to \
             succeed; give --shell bash",
            list.source,
            syntax.name,
            shell.display()
        ))
    };
    OF_BASH.iter().zip(&lines).filter_map(warning).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(line: &str) -> Vec<&'static str> {
        OF_BASH.iter().zip(held_by(line, 0)).filter_map(|(syntax, is_held)| is_held.then_some(syntax.name)).collect()
    }

    #[test]
    fn each_syntax_is_found_in_its_own_probe_which_bash_passes() {
        for syntax in OF_BASH {
            assert!(found(syntax.probe).contains(&syntax.name), "{}", syntax.name);
            assert!(find_program("bash".as_ref()).is_none_or(|bash| has(&bash, syntax)), "{}", syntax.name);
        }
        assert_eq!(found("for i in {1..9}; do echo \"${i:1}\"; done"), ["{a,b}", "${x/a/b}"]);
        assert_eq!(found(r#"x="$(echo "it's" &> /dev/null)" y=$((RANDOM % 5))"#), ["&>", "$RANDOM"]);
    }

    #[test]
    fn posix_and_quoted_text_are_left_alone() {
        for line in [
            "make > log 2>&1 && echo done >&2 & wait",
            "bash -c 'a &> b; [[ c ]]' \"d |& {e,f}\" \\&> g",
            "awk '{print $1,$2}' \"$HOME\" ${x:-a,b} ${x%.*} $((1 + 2)) # &> c",
            "echo $RANDOM_SEED $(( ((1+2))*3 )) $((a==(1))) $((1>(0)))",
            "find . -exec cp {} source \\; ; { a, b; }",
            "grep 'a$' \"b$\"'c' && [ a = b ]",
        ] {
            assert_eq!(found(line), [""; 0], "{line}");
        }
    }
}
