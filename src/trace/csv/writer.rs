//! Writes the product's CSV so that reading it gives the same jobs.

use std::io;
use std::io::Write;

use csv::ByteRecord;
use turnaround_core::engine::Job;
use turnaround_core::job::Declared;
use turnaround_core::time::{MILLISECOND, Nanos};

use crate::trace::columns::{Column, FEATURE_PREFIX, MACHINE_PROCESSORS};
use crate::trace::jobs::Trace;
use crate::trace::text::table::as_text;

/// The job, its run time, and each other column that holds something for `jobs`, which belong to `trace`.
pub fn used_columns(trace: &Trace, jobs: &[Job]) -> Vec<Column> {
    let mut seen = vec![false; trace.declared.len()];
    let is_first = |job: &&Job| !std::mem::replace(&mut seen[job.known.declared as usize], true);
    let one_for_each_declared: Vec<Job> = jobs.iter().filter(is_first).copied().collect();
    let is_used = |&column: &Column| {
        let jobs = if column.is_declared() { &one_for_each_declared } else { jobs };
        matches!(column, Column::Job | Column::Run)
            || jobs.iter().any(|job| !Value::of(column, "", job, Facts::of(trace, job)).is_default())
    };
    Column::all().filter(is_used).collect()
}

pub fn write_csv(out: &mut dyn Write, trace: &Trace, jobs: &[Job]) -> io::Result<()> {
    let columns = used_columns(trace, jobs);
    let processors = trace.processors.filter(|_| columns.contains(&Column::Width));
    let mut writer = CsvWriter::on_machine(out, &columns, &trace.features, processors)?;
    for job in jobs {
        writer.write(&trace.name_of(job), job, Facts::of(trace, job))?;
    }
    writer.finish()
}

/// What a trace keeps beside a job.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub declared: &'a Declared,
    pub wait: Option<Nanos>,
    pub bursts: &'a [Nanos],
}

impl<'a> Facts<'a> {
    pub fn of(trace: &'a Trace, job: &Job) -> Self {
        Self { declared: trace.declared_by(job), wait: trace.recorded_wait(job), bursts: trace.burst_lists.of(job) }
    }

    pub fn declaring(declared: &'a Declared) -> Self {
        Self { declared, wait: None, bursts: &[] }
    }
}

/// Writes jobs one by one, in constant memory.
pub struct CsvWriter<W: Write> {
    out: csv::Writer<W>,
    columns: Vec<Column>,
    machine_processors: Option<String>,
    row: ByteRecord,
    cell: Vec<u8>,
}

impl<W: Write> CsvWriter<W> {
    /// Writes the header.
    pub fn new(out: W, columns: &[Column], features: &[String]) -> io::Result<Self> {
        Self::on_machine(out, columns, features, None)
    }

    fn on_machine(out: W, columns: &[Column], features: &[String], processors: Option<u32>) -> io::Result<Self> {
        let mut out = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
        let features = features.iter().map(|name| format!("{FEATURE_PREFIX}{name}"));
        let headings = columns.iter().map(|column| column.heading().to_owned()).chain(features);
        out.write_record(headings.chain(processors.map(|_| MACHINE_PROCESSORS.to_owned()))).map_err(io_cause)?;
        let machine_processors = processors.map(|processors| processors.to_string());
        Ok(Self { out, columns: columns.to_vec(), machine_processors, row: ByteRecord::new(), cell: Vec::new() })
    }

    /// An empty `name` stands for the number of the job's row, from 1.
    pub fn write(&mut self, name: &str, job: &Job, facts: Facts) -> io::Result<()> {
        self.row.clear();
        for &column in &self.columns {
            self.cell.clear();
            Value::of(column, name, job, facts).spell(&mut self.cell)?;
            self.row.push_field(&self.cell);
        }
        facts.declared.features.iter().for_each(|value| self.row.push_field(as_text(value).as_bytes()));
        self.machine_processors.iter().for_each(|processors| self.row.push_field(processors.as_bytes()));
        self.out.write_byte_record(&self.row).map_err(io_cause)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// The crate's own conversion hides the kind, by which a closed pipe is known.
fn io_cause(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

enum Value<'a> {
    Unknown,
    Text(&'a str),
    Real(f64),
    /// Whole numbers and times, for which an absent column reads as 0.
    Count(u64),
    Time(Nanos),
    /// The same, where 0 differs from unknown.
    KnownCount(u64),
    KnownTime(Nanos),
    Times(&'a [Nanos]),
}

impl<'a> Value<'a> {
    #[inline]
    fn of(column: Column, name: &'a str, job: &Job, Facts { declared, wait, bursts }: Facts<'a>) -> Self {
        let real = |value: Option<f64>| value.filter(|value| !value.is_nan()).map_or(Self::Unknown, Self::Real);
        match column {
            Column::Job if name.is_empty() => Self::Count(u64::from(job.known.row) + 1),
            Column::Job => Self::Text(name),
            Column::Arrival => Self::Time(job.arrival),
            Column::Run => Self::Time(job.run),
            Column::Program => Self::Text(&declared.program),
            Column::User => Self::Text(&declared.user),
            Column::InputType => Self::Text(&declared.input_type),
            Column::InputSize => real(declared.input_size),
            Column::Text => Self::Count(declared.sections.text),
            Column::Data => Self::Count(declared.sections.data),
            Column::Rodata => Self::Count(declared.sections.rodata),
            Column::Bss => Self::Count(declared.sections.bss),
            Column::ProgramSize => Self::Count(declared.sections.size),
            Column::Priority => real(declared.priority),
            Column::Nice => real(declared.nice),
            Column::Tickets => real(declared.tickets),
            Column::Queue => real(declared.queue),
            Column::Bursts => Self::Times(bursts),
            Column::IoEvery | Column::Io if job.lists_bursts() => Self::Time(0),
            Column::IoEvery => Self::Time(job.io_every),
            Column::Io => Self::Time(job.io),
            Column::Storage => real(declared.storage),
            Column::Requested if declared.unlimited => Self::Text("inf"),
            Column::Requested => declared.requested.map_or(Self::Unknown, Self::KnownTime),
            Column::RecordedWait => wait.map_or(Self::Unknown, Self::KnownTime),
            Column::Gpus => Self::Count(declared.gpus.into()),
            Column::Width => declared.width.map_or(Self::Unknown, |width| Self::KnownCount(width.into())),
        }
    }

    /// Whether it is what an absent column reads as.
    fn is_default(&self) -> bool {
        matches!(self, Self::Unknown | Self::Text("") | Self::Count(0) | Self::Time(0) | Self::Times([]))
    }

    fn spell(&self, cell: &mut Vec<u8>) -> io::Result<()> {
        match *self {
            Self::Unknown => {}
            Self::Text(text) => cell.extend_from_slice(as_text(text).as_bytes()),
            Self::Real(value) => write!(cell, "{value}")?,
            Self::Count(count) | Self::KnownCount(count) => push_decimal(cell, count, 0),
            Self::Time(time) | Self::KnownTime(time) => push_decimal(cell, time, MILLISECOND.ilog10()),
            Self::Times(times) => {
                for &time in times {
                    push_decimal(cell, time, MILLISECOND.ilog10());
                    cell.push(b'/');
                }
                cell.pop();
            }
        }
        Ok(())
    }
}

/// `value` with the point before its last `places` digits. Formatting machinery would take most of a row's time.
fn push_decimal(cell: &mut Vec<u8>, mut value: u64, mut places: u32) {
    while places > 0 && value.is_multiple_of(10) {
        (value, places) = (value / 10, places - 1);
    }
    let mut text = [b'.'; 21];
    let mut start = text.len();
    for digit in 0.. {
        start -= 1 + usize::from(digit == places && places > 0);
        text[start] = b'0' + (value % 10) as u8;
        value /= 10;
        if value == 0 && digit >= places {
            break;
        }
    }
    cell.extend_from_slice(&text[start..]);
}
