//! A shell command a line, or a CSV with a `command` column.

use std::path::Path;

use turnaround_core::error::{Result, fail};
use turnaround_core::time::Nanos;

use crate::trace::columns::Column;
use crate::trace::text::header::{Header, Labels, Separator};
use crate::trace::text::heading::Heading;
use crate::trace::text::lines::{INCOMPLETE_LAST_LINE, Lines, Place, lines_of, shown};
use crate::trace::text::non_rows::is_comment;
use crate::trace::text::table::{REPEATED_HEADER, Table};
use crate::trace::text::{number, unpack};

const MOST_COMMANDS: usize = 1_000_000;
const CLAIMS: [Column; 4] = [Column::Priority, Column::Nice, Column::Tickets, Column::Queue];

pub struct Command {
    /// Its `job`, or else its number from 1.
    pub name: String,
    pub text: String,
    /// Its number in the file, from 1.
    pub number: usize,
    pub line: u64,
    pub arrival: Nanos,
    /// Its [`CLAIMS`] on the CPU.
    pub claims: [Option<f64>; 4],
}

pub struct Commands {
    /// The file's name, for messages.
    pub source: String,
    /// In order of arrival.
    pub commands: Vec<Command>,
    pub warnings: Vec<String>,
}

fn names_command(heading: &Heading) -> bool {
    ["command", "cmd"].contains(&heading.name.as_str()) && heading.unit.is_empty()
}

/// A header is mere names, which a shell command hardly is. A lone `command` must be the first line, and a header behind
/// `#` must name the arrival, as no comment would.
fn find_header(head: &[u8]) -> Option<Header> {
    let lines = Vec::from_iter(lines_of(head).enumerate().filter(|(_, line)| !line.trim_ascii().is_empty()).take(10));
    let is_header = |place: usize, separator: Separator| {
        let (line, is_first) = (lines[place].1.trim_ascii(), lines[..place].iter().all(|(_, line)| is_comment(line)));
        let cells = separator.split(line.strip_prefix(b"#").unwrap_or(line), 0);
        let headings = Vec::from_iter(cells.iter().map(|cell| Heading::parse(cell)));
        let is_name = |(cell, heading): (&&[u8], &Heading)| {
            let marks: &[u8] = if Column::headed(heading).is_some() { b"\"_ -()[]" } else { b"\"_" };
            cell.iter().all(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || marks.contains(byte))
        };
        // Below a first line of the list, `cmd; id` is two commands.
        let is_shell = !is_first && line.windows(2).any(|pair| pair == b"; ");
        let mut known = headings.iter().filter_map(Column::headed);
        let has_company = match cells.len() {
            1 => is_first && !is_comment(line),
            _ if is_comment(line) => known.any(|column| column == Column::Arrival),
            _ => known.next().is_some(),
        };
        headings.iter().any(names_command) && cells.iter().zip(&headings).all(is_name) && has_company && !is_shell
    };
    let candidates = (0..lines.len()).flat_map(|place| b",;\t".map(|byte| (place, Separator::Byte(byte))));
    let (place, separator) = candidates.into_iter().find(|&(place, separator)| is_header(place, separator))?;
    Some(Header { separator, lines_above: lines[place].0, labels: Labels::OfLine, weight: 1 })
}

pub fn read(path: &Path) -> Result<Commands> {
    let (source, input) = unpack::open(path)?;
    read_from(&source, input)
}

pub fn read_from(source: &str, input: impl std::io::Read) -> Result<Commands> {
    let mut lines = Lines::new(source, input)?;
    let mut list = Commands { source: source.to_owned(), commands: Vec::new(), warnings: Vec::new() };
    if let Some(header) = find_header(lines.head()) {
        list.read_table(header, lines)?;
    } else {
        while lines.advance()? {
            let text =
                str::from_utf8(lines.current()).map_err(|_| lines.place().error("the command is not UTF-8"))?.trim();
            if !text.is_empty() && !text.starts_with('#') {
                list.add("", text, 0, [None; 4], lines.place())?;
            }
        }
    }
    if list.commands.is_empty() {
        fail!("{source} has no commands");
    }
    list.commands.sort_by_key(|command| command.arrival);
    Ok(list)
}

impl Commands {
    fn add(&mut self, name: &str, text: &str, arrival: Nanos, claims: [Option<f64>; 4], place: Place) -> Result<()> {
        match text {
            "" => fail!("{place}: the command is empty"),
            _ if text.contains('\0') => fail!("{place}: the command holds a NUL byte"),
            _ if self.commands.len() == MOST_COMMANDS => fail!("{place}: more than the limit of a million commands"),
            _ => {}
        }
        let number = self.commands.len() + 1;
        let name = if name.is_empty() { number.to_string() } else { name.to_owned() };
        self.commands.push(Command { name, text: text.to_owned(), number, line: place.line, arrival, claims });
        Ok(())
    }

    fn warn(&mut self, line: u64, warning: &str) {
        self.warnings.push(format!("{}: {warning}", Place { source: &self.source, line }));
    }

    fn read_table(&mut self, header: Header, lines: Lines) -> Result<()> {
        for (line, text) in (1..).zip(lines_of(lines.head())).take(header.lines_above) {
            if !is_comment(text) && text.iter().any(u8::is_ascii_alphanumeric) {
                self.warn(line, &format!("`{}` stands above the header, so it is not run", shown(text)));
            }
        }
        let mut table = Table::under(&header, lines)?;
        let (headings, header_line) = (table.headings().to_vec(), table.place().line);
        let find = |column: Column| {
            let among = |names: &[&str]| headings.iter().position(|heading| names.contains(&heading.name.as_str()));
            among(column.names()).or_else(|| among(column.rarer_names()))
        };
        let (name, arrival) = (find(Column::Job), find(Column::Arrival));
        let text = headings.iter().position(names_command).ok_or_else(|| table.missing("no `command` column"))?;
        if headings.len() == 1 && headings[text].name == "cmd" {
            self.warn(header_line, "`cmd` is taken for a header, and is not run");
        }
        let unit = arrival.map_or(Some(1), |at| headings[at].time_unit());
        let unit = unit.ok_or_else(|| table.missing("the arrival has an unknown unit"))?;
        let (mut bare_label, claims) = (None, CLAIMS.map(find));
        while table.advance()? {
            let time = arrival.map(|at| table.time(at, unit)).transpose()?.flatten().unwrap_or(0);
            let is_bare =
                |&at: &usize| headings[at].unit.is_empty() && time > 0 && number::real(table.cell(at)).is_ok();
            bare_label = bare_label.or(arrival.filter(is_bare).map(|at| &headings[at].label));
            // Text is left to the policy that needs a number there.
            let claims = claims
                .map(|at| number::real(table.cell(at?)).ok().or((!table.cell(at?).is_empty()).then_some(f64::NAN)));
            self.add(name.map_or(Ok(""), |at| table.text(at))?, table.text(text)?, time, claims, table.place())?;
        }
        if let Some(label) = bare_label {
            self.warn(
                header_line,
                &format!("`{label}` names no unit, so it is read as milliseconds; for seconds, head it `arrival_s`"),
            );
        }
        let skipped = table.finish()?.skipped;
        if skipped.contains_key(INCOMPLETE_LAST_LINE) {
            fail!("{}: the last row lacks cells", self.source);
        }
        if skipped.contains_key(REPEATED_HEADER) {
            self.warn(header_line, "this header is repeated below, where it is not run either");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands_and_warnings(content: &str) -> (Vec<String>, String) {
        let list = read_from("t", content.as_bytes()).unwrap();
        (list.commands.into_iter().map(|command| command.text).collect(), list.warnings.join("\n"))
    }

    #[test]
    fn no_command_or_comment_passes_for_a_header() {
        for line in [
            "# command",
            "#cmd",
            "./cmd",
            "cmd",
            "command",
            "command -v ls",
            "cmd;",
            "./cmd; id",
            "# command, user",
            "cmd (x)",
            "ps -eo pid,cmd,user",
            "cmd; id",
        ] {
            let (commands, warnings) = commands_and_warnings(&format!("echo one\n{line}\necho two\n"));
            let expected =
                Vec::from_iter(["echo one", line, "echo two"].into_iter().filter(|line| !line.starts_with('#')));
            assert_eq!((Vec::from_iter(commands.iter().map(String::as_str)), &*warnings), (expected, ""));
        }
        assert_eq!(commands_and_warnings("# id; command\nmkdir a; echo a\n").0, ["mkdir a; echo a"]);
        assert_eq!(commands_and_warnings("./cmd\necho two\n").0.len(), 2);
    }

    #[test]
    fn what_a_header_displaces_is_named() {
        for (content, warning) in [
            ("# my jobs\nCommand\necho a\n", ""),
            ("#command,arrival_s\necho a,1\n", ""),
            ("echo b\njob;command\n1;echo a\n", "t:1: `echo b` stands above the header, so it is not run"),
            ("# id; command\necho a\n", ""),
            ("cmd\necho a\n", "t:1: `cmd` is taken for a header, and is not run"),
        ] {
            assert_eq!(commands_and_warnings(content), (vec!["echo a".to_owned()], warning.to_owned()));
        }
    }
}
