//! The `NAME:key=value,…` form in which policies and distributions are given.

use crate::error::{Error, Result, misuse};

pub struct Options {
    /// In lower case.
    pub name: String,
    whole: String,
    pairs: Vec<(String, String)>,
}

impl Options {
    pub fn parse(text: &str) -> Result<Self> {
        let rest = text.split_once(':').map_or("", |(_, rest)| rest);
        let mut pairs: Vec<(String, String)> = Vec::new();
        for pair in rest.split(',').filter(|pair| !pair.trim().is_empty()) {
            let Some((key, value)) = pair.split_once('=') else {
                misuse!("{text}: `{pair}` is not key=value; the items of a list are joined by /");
            };
            let key = key.trim().to_lowercase().replace('-', "_");
            if pairs.iter().any(|(earlier, _)| *earlier == key) {
                misuse!("{text}: `{key}` is given twice");
            }
            pairs.push((key, value.trim().to_owned()));
        }
        Ok(Self { pairs, ..Self::named(text) })
    }

    /// For a policy with a syntax of its own: only the name is read.
    pub fn named(text: &str) -> Self {
        let name = text.split(':').next().unwrap_or(text).trim().to_lowercase();
        Self { name, whole: text.to_owned(), pairs: Vec::new() }
    }

    /// The whole text and what follows the name, if anything does.
    pub fn unparsed(&self) -> Option<(&str, &str)> {
        Some((self.whole.as_str(), self.whole.split_once(':')?.1)).filter(|(_, rest)| !rest.trim().is_empty())
    }

    pub fn allow_only(&self, keys: &[&str]) -> Result<()> {
        match self.pairs.iter().find(|(key, _)| !keys.contains(&key.as_str())) {
            Some(_) if keys.is_empty() => Err(self.mistake(format!("{} takes no options", self.name))),
            Some((key, _)) => Err(self.mistake(format!("no option `{key}`; {} takes {}", self.name, keys.join(", ")))),
            None => Ok(()),
        }
    }

    pub fn get<T>(&self, key: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>> {
        let value = self.pairs.iter().find(|pair| pair.0 == key);
        value.map(|(_, value)| parse(value).map_err(|cause| self.mistake(format!("{key}: {cause}")))).transpose()
    }

    pub fn list<T>(&self, key: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<Vec<T>>> {
        self.get(key, |items| items.split('/').map(&parse).collect())
    }

    pub fn mistake(&self, what: impl std::fmt::Display) -> Error {
        Error::Usage(format!("{}: {what}", self.whole))
    }
}

pub fn yes_or_no(text: &str) -> Result<bool, String> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err(format!("`{text}` is neither true nor false")),
    }
}

pub fn whole_number(text: &str) -> Result<u64, String> {
    text.trim().parse().map_err(|_| format!("`{text}` is not a whole number"))
}

pub fn positive_number(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
    number.ok_or_else(|| format!("`{text}` is not a number above zero"))
}

pub fn not_negative(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or_else(|| format!("`{text}` is not a number from zero up"))
}

pub fn share(text: &str) -> Result<f64, String> {
    Some(not_negative(text)?).filter(|&share| share <= 1.0).ok_or("it is at most 1".to_owned())
}

pub fn positive_share(text: &str) -> Result<f64, String> {
    positive_number(text).and(share(text))
}

/// The option `bursts`: whether a policy is shown the true run times, in place of forecasts.
pub fn true_bursts(text: &str) -> Result<bool, String> {
    one_of(&[("forecast", false)], text).or_else(|_| yes_or_no(text))
}

pub fn up_to(most: usize, text: &str) -> Result<usize, String> {
    text.trim().parse().ok().filter(|count| (1..=most).contains(count)).ok_or(format!("give 1 to {most}"))
}

/// The value that `text` names, in any letter case.
pub fn one_of<T: Copy>(choices: &[(&str, T)], text: &str) -> Result<T, String> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim())).map(|&(_, value)| value);
    found.ok_or_else(|| {
        format!("`{text}` is not one of {}", Vec::from_iter(choices.iter().map(|choice| choice.0)).join(", "))
    })
}
