//! The columns of the product's CSV, and the other names that they go by.

use super::text::heading::Heading;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Job,
    Arrival,
    Run,
    Program,
    User,
    InputType,
    InputSize,
    Text,
    Data,
    Rodata,
    Bss,
    ProgramSize,
    Priority,
    Nice,
    Tickets,
    Queue,
    IoEvery,
    Io,
    Bursts,
    Storage,
    Requested,
    Width,
    Gpus,
    RecordedWait,
}

/// Starts the heading of a feature, which is then read as one without being asked for.
pub const FEATURE_PREFIX: &str = "feature:";

/// In the enum's order: the heading that is written, then those that are read, the best first.
const HEADINGS: [(Column, &str, &[&str]); Column::COUNT] = [
    (Column::Job, "job", &["job", "jobid", "process", "processid", "processno", "pid", "id", "jobname", "processname"]),
    (Column::Arrival, "arrival_ms", &["arrival", "arrivaltime", "at", "submit", "submittime"]),
    (Column::Run, "run_ms", &["run", "runtime", "burst", "bursttime", "bt", "cpuburst", "cpubursttime", "servicetime"]),
    (Column::Program, "program", &["program"]),
    (Column::User, "user", &["user"]),
    (Column::InputType, "input_type", &["inputtype"]),
    (Column::InputSize, "input_size", &["inputsize"]),
    (Column::Text, "text", &["text"]),
    (Column::Data, "data", &["data"]),
    (Column::Rodata, "rodata", &["rodata"]),
    (Column::Bss, "bss", &["bss"]),
    (Column::ProgramSize, "program_size", &["programsize"]),
    (Column::Priority, "priority", &["priority"]),
    (Column::Nice, "nice", &["nice", "nicevalue", "nicelevel", "niceness"]),
    (Column::Tickets, "tickets", &["tickets", "ticket"]),
    (Column::Queue, "queue", &["queue", "queueno", "queuenumber", "queuelevel"]),
    (Column::IoEvery, "io_every_ms", &["ioevery"]),
    (Column::Io, "io_ms", &["io"]),
    (Column::Bursts, "bursts_ms", &["bursts", "burstsequence", "burstlist", "cpuiobursts"]),
    (Column::Storage, "storage", &["storage"]),
    (Column::Requested, "requested_ms", &["requested", "requestedtime"]),
    (Column::Width, "width", &["width"]),
    (Column::Gpus, "gpus", &["gpus"]),
    (Column::RecordedWait, "recorded_wait_ms", &["recordedwait"]),
];

/// The heading under which each row repeats the size of the machine.
pub const MACHINE_PROCESSORS: &str = "machine_processors";

impl Column {
    pub const COUNT: usize = Self::RecordedWait as usize + 1;

    pub fn all() -> impl Iterator<Item = Self> {
        HEADINGS.iter().map(|&(column, ..)| column)
    }

    pub fn heading(self) -> &'static str {
        HEADINGS[self as usize].1
    }

    /// Spelled as [`Heading::name`] is.
    pub(super) fn names(self) -> &'static [&'static str] {
        HEADINGS[self as usize].2
    }

    /// Read only if the table has none of [`Self::names`].
    #[rustfmt::skip]
    pub(super) fn rarer_names(self) -> &'static [&'static str] {
        match self {
            Self::Arrival => &[
                "arrive", "arrives", "arrived", "arrivetime", "arrivedat", "arrivals", "arrivaltimes", "arr", "arrtime",
                "timeofarrival", "submitted", "submittedat", "submission", "submissiontime", "releasetime",
            ],
            Self::Run => &[
                "duration", "exectime", "execution", "executiontime", "cputime", "service", "processingtime", "runningtime",
                "bursttimes", "burstlength", "burstduration", "joblength",
            ],
            Self::Priority => &["prio", "pri"],
            Self::Gpus => &["ngpus", "numgpus", "numgpu", "gpunum", "gpucount"],
            _ => &[],
        }
    }

    /// As `--column` spells it.
    pub(super) fn role(self) -> &'static str {
        self.heading().trim_end_matches("_ms")
    }

    pub(super) fn headed(heading: &Heading) -> Option<Self> {
        Self::all().find(|column| column.names().contains(&heading.name.as_str()))
    }

    /// Files of format 1 may have anything under its heading, so it is read only if it starts with a number.
    pub(super) fn may_hold_text(self) -> bool {
        matches!(self, Self::Nice | Self::Tickets | Self::Queue)
    }

    pub(super) fn is_time(self) -> bool {
        matches!(
            self,
            Self::Arrival | Self::Run | Self::IoEvery | Self::Io | Self::Bursts | Self::Requested | Self::RecordedWait
        )
    }

    /// Whether it is part of [`turnaround_core::job::Declared`].
    pub(super) fn is_declared(self) -> bool {
        !matches!(
            self,
            Self::Job | Self::Arrival | Self::Run | Self::IoEvery | Self::Io | Self::Bursts | Self::RecordedWait
        )
    }
}
