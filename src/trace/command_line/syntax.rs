//! A line of shell as its simple commands. Nothing is expanded, and no line is refused: the shell will judge it.

/// The longest first. Those with `<` or `>`, but for `<(` and `>(`, redirect.
const OPERATORS: [&str; 22] = [
    "&>>", "<<<", "&>", ">&", "<&", ">>", "<<", ">|", "<>", "<(", ">(", "|&", "&&", "||", "((", "<", ">", "&", "|",
    ";", "(", ")",
];
const KEYWORDS: [&str; 12] = ["if", "then", "else", "elif", "fi", "while", "until", "do", "done", "!", "{", "}"];

#[derive(Debug, Default, PartialEq)]
pub struct Word {
    /// Without its quotes.
    pub text: String,
    /// With a `"` in place of each part that is quoted or is an expansion.
    pub unquoted: String,
    /// As written: `$x`, `${x}`, `$(…)`, `$((…))` and backquotes. `$'…'` is noted as `$'`.
    pub expansions: Vec<String>,
}

#[derive(Debug, Default, PartialEq)]
pub struct SimpleCommand {
    /// Without the keywords before them.
    pub words: Vec<Word>,
    pub redirections: Vec<(&'static str, Word)>,
    /// The operator that follows it.
    pub end: &'static str,
}

/// Of a variable.
pub fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Of the expansion that `text` starts with.
fn expansion_length(text: &str) -> usize {
    if let Some(inside) = text.strip_prefix('`') {
        return inside.find('`').map_or(text.len(), |end| end + 2);
    }
    if !text[1..].starts_with(['(', '{']) {
        return text.len() - text[1..].trim_start_matches(is_in_name).len();
    }
    let (mut closers, mut letters) = (Vec::new(), text.char_indices().skip(1));
    while let Some((at, letter)) = letters.next() {
        match (closers.last().copied(), letter) {
            (Some(closer), _) if closer == letter => _ = closers.pop(),
            (Some('\''), _) => {}
            (_, '\\') => _ = letters.next(),
            (Some('"'), _) if !text[..at].ends_with('$') => {}
            (_, '(') => closers.push(')'),
            (_, '{') => closers.push('}'),
            (_, '\'' | '"') => closers.push(letter),
            _ => {}
        }
        if closers.is_empty() {
            return at + 1;
        }
    }
    text.len()
}

impl Word {
    /// Takes one from the start of `rest`.
    fn take(rest: &mut &str) -> Self {
        let (mut word, mut in_quotes) = (Self::default(), false);
        while let Some(letter) = rest.chars().next().filter(|&letter| in_quotes || !" \t\n;&|<>()".contains(letter)) {
            let (whole, after) = (*rest, &rest[letter.len_utf8()..]);
            let (text, length) = match letter {
                '"' => {
                    in_quotes = !in_quotes;
                    ("", 1)
                }
                '\'' if !in_quotes => {
                    after.split_once('\'').map_or((after, whole.len()), |(inside, _)| (inside, inside.len() + 2))
                }
                '\\' => match after.chars().next() {
                    Some('\n') => ("", 2),
                    next => (&after[..next.map_or(0, char::len_utf8)], 1 + next.map_or(0, char::len_utf8)),
                },
                '$' if !in_quotes && after.starts_with('\'') => {
                    word.expansions.push("$'".to_owned());
                    ("", 1)
                }
                '$' | '`' => {
                    let expansion = &whole[..expansion_length(whole)];
                    word.expansions.push(expansion.to_owned());
                    (expansion, expansion.len())
                }
                _ => (&whole[..letter.len_utf8()], letter.len_utf8()),
            };
            word.text += text;
            word.unquoted.push(if in_quotes || "'\\$`".contains(letter) { '"' } else { letter });
            *rest = &whole[length..];
        }
        word
    }
}

pub fn simple_commands(mut rest: &str) -> Vec<SimpleCommand> {
    let (mut all, mut command, mut redirection) = (Vec::new(), SimpleCommand::default(), None);
    loop {
        rest = rest.trim_start_matches([' ', '\t']);
        let operator = OPERATORS.into_iter().chain(["\n"]).find(|operator| rest.starts_with(operator));
        if let Some(operator) = operator.or(rest.is_empty().then_some("")) {
            rest = &rest[operator.len()..];
            redirection = Some(operator).filter(|operator| operator.contains(['<', '>']) && !operator.ends_with('('));
            if redirection.is_none() {
                all.push(SimpleCommand { end: operator, ..std::mem::take(&mut command) });
            }
            if operator.is_empty() {
                return all;
            }
        } else if rest.starts_with('#') {
            rest = rest.trim_start_matches(|letter| letter != '\n');
        } else if let Some(continued) = rest.strip_prefix("\\\n") {
            rest = continued;
        } else {
            let word = Word::take(&mut rest);
            let is_descriptor = matches!(word.unquoted.as_bytes(), [b'0'..=b'9']) && rest.starts_with(['<', '>']);
            match redirection.take() {
                Some(operator) => command.redirections.push((operator, word)),
                None if is_descriptor || command.words.is_empty() && KEYWORDS.contains(&&*word.unquoted) => {}
                None => command.words.push(word),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::seq::IndexedRandom;
    use turnaround_core::random::Random;

    use super::*;

    #[test]
    fn quotes_hide_operators_and_operators_need_no_spaces() {
        let found = simple_commands(r#"if 2>&1 a 'b;c'\ d "$(e ")" 'f"')g"<h&&i|j # k"#);
        let words = |command: &SimpleCommand| Vec::from_iter(command.words.iter().map(|word| word.text.clone()));
        assert_eq!(Vec::from_iter(found.iter().map(words)), [&["a", "b;c d", r#"$(e ")" 'f"')g"#][..], &["i"], &["j"]]);
        let redirections =
            Vec::from_iter(found[0].redirections.iter().map(|(operator, word)| (*operator, &*word.text)));
        assert_eq!((redirections, found[0].end), (vec![(">&", "1"), ("<", "h")], "&&"));
    }

    #[test]
    fn any_text_is_read_to_its_end() {
        let (letters, mut random) = (Vec::from_iter("a1é \n'\"\\$`(){}<>&|;#".chars()), Random::seed_from_u64(1));
        for _ in 0..20_000 {
            let line = String::from_iter((0..12).map(|_| letters.choose(&mut random).unwrap()));
            assert_eq!(simple_commands(&line).last().unwrap().end, "", "{line}");
        }
    }
}
