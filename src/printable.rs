//! Text from users' files must not move the cursor, break a line or give a terminal orders.

use std::io::{self, Write};

/// Besides the control characters, those that break a line or reverse its direction.
fn is_unprintable(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The escapes are JSON's, so that JSON keeps its meaning.
fn escape_all_but(kept: &[char], text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            _ if !is_unprintable(letter) || kept.contains(&letter) => escaped.push(letter),
            '\n' | '\r' | '\t' => escaped.extend(letter.escape_default()),
            _ => escaped += &format!("\\u{:04x}", u32::from(letter)),
        }
    }
    escaped
}

/// On one line.
pub fn printable(text: &str) -> String {
    escape_all_but(&[], text)
}

pub fn printable_lines(text: &str) -> String {
    escape_all_but(&['\n'], text)
}

/// Escapes data, such as CSV, on its way to a terminal. It must be flushed.
pub struct Escaping<W> {
    terminal: W,
    /// A write may end within a character.
    unfinished_line: Vec<u8>,
}

impl<W: Write> Escaping<W> {
    pub fn new(terminal: W) -> Self {
        Self { terminal, unfinished_line: Vec::new() }
    }

    fn show_all_but(&mut self, last_bytes: usize) -> io::Result<()> {
        let shown = self.unfinished_line.drain(..self.unfinished_line.len() - last_bytes);
        self.terminal.write_all(escape_all_but(&['\n', '\t'], &String::from_utf8_lossy(shown.as_slice())).as_bytes())
    }
}

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unfinished_line.extend(bytes);
        if let Some(after_last_line) = bytes.iter().rev().position(|&byte| byte == b'\n') {
            self.show_all_but(after_last_line)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.show_all_but(0)?;
        self.terminal.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_may_come_in_two_writes() {
        let mut out = Escaping::new(Vec::new());
        "é\u{9b}\r\n\u{202e}\x1b".bytes().for_each(|byte| out.write_all(&[byte]).unwrap());
        out.flush().unwrap();
        assert_eq!(String::from_utf8(out.terminal).unwrap(), "é\\u009b\\r\n\\u202e\\u001b");
    }
}
