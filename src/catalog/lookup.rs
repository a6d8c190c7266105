//! From `NAME:key=value,…` to a policy.

use std::collections::HashSet;

use turnaround_core::error::{Error, Result};
use turnaround_core::options::Options;

use crate::protocol::spec::{PolicySpec, histogram_twin};

pub struct Row<F: ?Sized, L> {
    /// The first is the one that is shown. One with options only lists another row's policy with them.
    pub names: &'static [&'static str],
    /// When it is shown without being asked for.
    pub listed: L,
    pub parse: fn(&Options) -> Result<PolicySpec<F>>,
}

pub struct Catalog<F: ?Sized + 'static, L: 'static> {
    pub rows: &'static [Row<F, L>],
    /// What its policies are called in a message.
    pub noun: &'static str,
    /// Whether `_` may stand for `-`. Not among CPU policies, where programs may have given such names to their own.
    pub takes_underscores: bool,
    /// The policies whose options have a syntax of their own.
    pub read_their_options: &'static [&'static str],
}

impl<F: ?Sized, L: Copy> Catalog<F, L> {
    pub fn parse(&self, text: &str) -> Result<PolicySpec<F>> {
        let named = Options::named(text);
        let options =
            if self.read_their_options.contains(&named.name.as_str()) { named } else { Options::parse(text)? };
        let name = if self.takes_underscores { options.name.replace('_', "-") } else { options.name.clone() };
        let Some(row) = self.rows.iter().find(|row| row.names.contains(&name.as_str())) else {
            let names =
                Vec::from_iter(self.rows.iter().map(|row| row.names[0]).filter(|name| !name.contains(':'))).join(", ");
            return Err(Error::Usage(format!(
                "there is no {} `{}`; the policies are {names}",
                self.noun, options.name
            )));
        };
        Ok(PolicySpec { label: text.to_owned(), name: row.names[0], ..(row.parse)(&options)? })
    }

    /// Each label once. No text at all stands for the policies that are `listed`, and `all` for all that `apply`.
    pub fn parse_list(
        &self,
        texts: &[String],
        listed: impl Fn(L) -> bool,
        apply: impl Fn(L) -> bool,
    ) -> Result<Vec<PolicySpec<F>>> {
        let defaults = self.rows.iter().filter(|row| texts.is_empty() && listed(row.listed));
        let mut labels = Vec::from_iter(defaults.map(|row| row.names[0]));
        for text in texts {
            match text.eq_ignore_ascii_case("all") {
                true => labels.extend(self.rows.iter().filter(|row| apply(row.listed)).map(|row| row.names[0])),
                false => labels.push(text),
            }
        }
        let mut seen = HashSet::new();
        labels.into_iter().filter(|&label| seen.insert(label)).map(|label| self.parse(label)).collect()
    }

    /// The `references`, and the `opponents` and the first twin if there is a gain to state, less those that are `listed` already.
    pub fn unlisted(
        &self,
        listed: &[PolicySpec<F>],
        opponents: &[&str],
        references: &[&str],
    ) -> Result<Vec<PolicySpec<F>>> {
        let opponents = if listed.iter().any(|spec| spec.learns) { opponents } else { &[] };
        let twin = listed.iter().find(|spec| spec.has_histogram_twin).map(|spec| histogram_twin(&spec.label));
        let wanted = opponents.iter().chain(references).map(|&name| name.to_owned()).chain(twin);
        wanted.filter(|label| listed.iter().all(|spec| spec.label != *label)).map(|label| self.parse(&label)).collect()
    }
}
