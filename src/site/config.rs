//! All the files that describe a cluster.

use std::path::{Path, PathBuf};

use turnaround_core::admission::slurm::Site;
use turnaround_core::error::{Result, fail, misuse};

use super::accounts::Database;
use super::keys::NotModelled;
use super::nodes::Nodes;
use super::outages::Downtime;
use super::syntax::{Conf, Setting};
use super::{partitions, scheduling};
use crate::files::read_text;

/// The files of a folder that `slurm export` writes.
pub const CONF_FILE: &str = "slurm.conf";
pub const JOBS_FILE: &str = "jobs.sacct";
pub const ACCOUNTS_FILE: &str = "accounts.sacctmgr";
pub const QOS_FILE: &str = "qos.sacctmgr";
pub const OUTAGES_FILE: &str = "outages.sacctmgr";

#[derive(Debug, Clone, Default, PartialEq, clap::Args, serde::Serialize, serde::Deserialize)]
#[command(next_help_heading = "Your own Slurm")]
#[serde(default)]
pub struct SiteFiles {
    /// Also replay the jobs under this configuration, as the policy `slurm`
    #[arg(long, value_name = "FILE")]
    pub slurm_conf: Option<PathBuf>,
    /// What `sacctmgr -P show assoc` prints [default: the log's accounts, with equal shares]
    #[arg(long, value_name = "FILE")]
    pub accounts: Option<PathBuf>,
    /// What `sacctmgr -P show qos` prints
    #[arg(long, value_name = "FILE")]
    pub qos: Option<PathBuf>,
    /// When nodes took no jobs: what `sacctmgr -P show event` prints, FROM..TO, or `auto` for those that the log shows
    #[arg(long, value_name = "OUTAGE")]
    pub outages: Vec<String>,
    /// Plan every job of every backfill pass exactly, which takes hours for a year of a large site
    #[arg(long)]
    pub exact_backfill: bool,
}

impl SiteFiles {
    /// If `log` is a folder that `slurm export` wrote, this takes the files that were not given from it. Returns the
    /// file of the jobs.
    pub fn complete_from(&mut self, log: &Path) -> Result<PathBuf> {
        if !log.is_dir() {
            return Ok(log.to_owned());
        }
        let present = |name: &str| Some(log.join(name)).filter(|path| path.is_file());
        let Some(jobs) = present(JOBS_FILE).or_else(|| present(&format!("{JOBS_FILE}.gz"))) else {
            fail!("{} is a directory without {JOBS_FILE}; give a trace, or a folder from `slurm export`", log.display())
        };
        self.slurm_conf.get_or_insert(log.join(CONF_FILE));
        self.accounts = self.accounts.take().or_else(|| present(ACCOUNTS_FILE));
        self.qos = self.qos.take().or_else(|| present(QOS_FILE));
        self.outages.extend(present(OUTAGES_FILE).map(|path| path.display().to_string()));
        Ok(jobs)
    }

    /// `None` without a `slurm.conf`.
    pub fn read(&self) -> Result<Option<Config>> {
        let Some(path) = &self.slurm_conf else {
            if *self != Self::default() {
                misuse!("--accounts, --qos, --outages and --exact-backfill need --slurm-conf");
            }
            return Ok(None);
        };
        let [accounts, qos] = [&self.accounts, &self.qos].map(|path| path.as_deref().map(Text::read).transpose());
        let mut config = Config {
            conf: Conf::read(path)?,
            accounts: accounts?,
            qos: qos?,
            is_exact: self.exact_backfill,
            ..Config::default()
        };
        for outage in &self.outages {
            match Path::new(outage) {
                _ if outage.eq_ignore_ascii_case("auto") => config.finds_outages = true,
                path if path.exists() || !outage.contains("..") || outage.contains("../") => {
                    config.outages.extend(Downtime::read_all(path, &read_text(path)?)?);
                }
                _ => config.outages.push(Downtime::parse(outage)?),
            }
        }
        config.describe()?;
        Ok(Some(config))
    }
}

/// A listing, and where it is from.
#[derive(Debug, Clone)]
pub struct Text {
    pub path: PathBuf,
    pub text: String,
}

impl Text {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), text: read_text(path)? })
    }
}

#[derive(Debug, Clone, Default)]
pub struct Config {
    pub conf: Conf,
    pub accounts: Option<Text>,
    pub qos: Option<Text>,
    pub outages: Vec<Downtime>,
    /// Those that the log shows are to be added.
    pub finds_outages: bool,
    /// See [`SiteFiles::exact_backfill`].
    pub is_exact: bool,
}

/// A cluster as the emulator takes it.
pub struct Description {
    pub site: Site,
    pub nodes: Nodes,
    pub not_modelled: NotModelled,
    pub doubts: Vec<String>,
}

impl Config {
    pub fn source(&self) -> String {
        self.conf.files.first().map_or(CONF_FILE.to_owned(), |path| path.display().to_string())
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.conf.files.iter().chain([&self.accounts, &self.qos].into_iter().flatten().map(|listing| &listing.path))
    }

    /// It changes whenever any of the files' content does.
    pub fn digest(&self) -> String {
        let lines =
            Vec::from_iter(self.conf.lines.iter().map(|line| Vec::from_iter(line.iter().map(Setting::to_string))));
        let listings = [&self.accounts, &self.qos].map(|listing| listing.as_ref().map(|listing| &listing.text));
        let all = format!("{:?}", (lines, listings, &self.outages, self.finds_outages, self.is_exact));
        format!("{:032x}", xxhash_rust::xxh3::xxh3_128(all.as_bytes()))
    }

    /// The settings that hold for the whole cluster.
    fn globals(&self) -> impl DoubleEndedIterator<Item = &Setting> {
        const OF_PARTS: [&str; 5] = ["nodename", "partitionname", "nodeset", "downnodes", "frontendname"];
        self.conf.lines.iter().filter(|line| !OF_PARTS.contains(&line[0].name().as_str())).flatten()
    }

    /// `key` is in lower case.
    pub fn global(&self, key: &str) -> Option<&Setting> {
        self.globals().rfind(|setting| setting.name() == key)
    }

    pub fn describe(&self) -> Result<Description> {
        let mut database = Database::default();
        if let Some(Text { path, text }) = &self.accounts {
            database.add_associations(path, text, self.global("clustername").map(|name| name.value.as_str()))?;
        }
        self.qos.iter().try_for_each(|Text { path, text }| database.add_qos(path, text))?;
        let Database { accounts, mut not_modelled, doubts } = database;
        let mut site = Site { accounts, ..Site::default() };
        let unit = scheduling::read(&Vec::from_iter(self.globals()), &mut site, &mut not_modelled)?;
        let nodes = Nodes::read(&self.conf.lines, unit, &mut not_modelled)?;
        site.partitions = partitions::read(&self.conf.lines, &nodes, &mut not_modelled)?;
        if site.partitions.iter().all(|partition| partition.nodes.is_clear()) {
            fail!("{}: no PartitionName line has a node that is in service", self.source());
        }
        site.nodes = nodes.all.clone();
        Ok(Description { site, nodes, not_modelled, doubts })
    }
}
