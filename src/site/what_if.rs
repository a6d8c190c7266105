//! Changes to a configuration, as they follow `slurm:`.

use std::path::Path;
use std::sync::Arc;

use turnaround_core::admission::slurm::Site;
use turnaround_core::admission::slurm::resources::TRES_NAMES;
use turnaround_core::error::{Error, Result, misuse};

use super::config::{Config, Text};
use super::keys::{GLOBAL, HARMLESS_PARAMETERS, NODE, NotModelled, PARTITION, is_among};
use super::scheduling;
use super::syntax::{Conf, Setting};

#[derive(Debug, Clone, Default)]
pub struct WhatIf {
    /// The files that replace the site's.
    files: Config,
    settings: Vec<Setting>,
    /// They join the site's `SchedulerParameters`.
    parameters: Vec<Setting>,
    /// The settings that the emulator does not follow.
    pub without_effect: Vec<String>,
}

impl WhatIf {
    /// `label` is the whole policy, for messages. A list's own commas need no quotes.
    pub fn parse(label: &str, text: &str) -> Result<Self> {
        let (mut what_if, place) = (Self::default(), Arc::from(label));
        let as_usage = |error: Error| Error::Usage(error.to_string());
        for item in (Setting { place, key: String::new(), value: text.replace('"', "") }).items() {
            let (name, path) = (item.name(), Path::new(&item.value));
            let last = what_if.settings.last_mut();
            let continues = |last: &&mut Setting| match last.name().as_str() {
                "priorityweighttres" => TRES_NAMES.contains(&name.as_str()) || name.contains('/'),
                list => {
                    item.value.is_empty()
                        && is_among("priorityflags selecttypeparameters accountingstorageenforce", list)
                }
            };
            match name.as_str() {
                "conf" => what_if.files.conf = Conf::read(path)?,
                "accounts" => what_if.files.accounts = Some(Text::read(path)?),
                "qos" => what_if.files.qos = Some(Text::read(path)?),
                _ if scheduling::parameter(&item, &mut Default::default()).map_err(as_usage)? => {
                    what_if.parameters.push(item)
                }
                _ if is_among(HARMLESS_PARAMETERS, &name) => {
                    what_if.without_effect.push(item.key.clone());
                    what_if.parameters.push(item);
                }
                _ if let Some(last) = last.filter(continues) => last.value += &format!(",{item}"),
                _ if is_among("nodename partitionname nodeset downnodes", &name)
                    || !GLOBAL.is_followed(&name) && (NODE.is_followed(&name) || PARTITION.is_followed(&name)) =>
                {
                    misuse!(
                        "{label}: to change nodes or partitions, edit a copy of slurm.conf and give slurm:conf=FILE"
                    )
                }
                _ if name.contains('_') => {
                    misuse!("{label}: the emulator follows no scheduler parameter `{}`", item.key)
                }
                _ if what_if.settings.iter().any(|earlier| earlier.name() == name) => {
                    misuse!("{label}: `{}` is given twice", item.key)
                }
                _ => {
                    what_if.without_effect.extend((!GLOBAL.is_followed(&name)).then(|| item.key.clone()));
                    what_if.settings.push(item);
                }
            }
        }
        let settings = Vec::from_iter(&what_if.settings);
        scheduling::read(&settings, &mut Site::default(), &mut NotModelled::default()).map_err(as_usage)?;
        if !what_if.files.conf.files.is_empty() {
            what_if.files.describe()?;
        }
        Ok(what_if)
    }

    /// Of the files that it names.
    pub fn digest(&self) -> String {
        self.files.digest()
    }

    pub fn applied_to(&self, own: &Config) -> Config {
        let mut config = own.clone();
        if !self.files.conf.files.is_empty() {
            config.conf = self.files.conf.clone();
        }
        config.accounts = self.files.accounts.clone().or(config.accounts);
        config.qos = self.files.qos.clone().or(config.qos);
        config.conf.lines.extend(self.settings.iter().map(|setting| vec![setting.clone()]));
        if let Some(first) = self.parameters.first() {
            let kept = config.global("schedulerparameters").into_iter().flat_map(Setting::items);
            let value = Vec::from_iter(kept.chain(self.parameters.clone()).map(|item| item.to_string())).join(",");
            config.conf.lines.push(vec![Setting { key: "SchedulerParameters".to_owned(), value, ..first.clone() }]);
        }
        config
    }
}
