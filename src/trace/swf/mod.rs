//! The Standard Workload Format: a job a line, 18 numbers, and -1 for unknown.

use std::collections::BTreeMap;

use turnaround_core::error::{Error, Result};
use turnaround_core::job::Declared;
use turnaround_core::time::SECOND;

use super::builder::{Builder, Entry};
use super::text::lines::{INCOMPLETE_LAST_LINE, Lines, Place, lines_of, shown};
use super::text::number;
use super::text::number::Fault;

const FIELDS: usize = 18;

/// A field's number, from 1, and its name.
type Field = (usize, &'static str);

const JOB: Field = (1, "job number");
const SUBMIT: Field = (2, "submit time");
const WAIT: Field = (3, "wait time");
const RUN: Field = (4, "run time");
const ALLOCATED: Field = (5, "allocated processors");
const PROCESSORS: Field = (8, "requested processors");
const REQUESTED: Field = (9, "requested time");
const MEMORY: Field = (10, "requested memory");
const STATUS: Field = (11, "status");
const USER: Field = (12, "user");
const APPLICATION: Field = (14, "application");
const PARTITION: Field = (16, "partition");

const STRETCH: &str = "stretch of a job that is counted once";

fn fields_of(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty()).take_while(|field| field[0] != b';')
}

/// The first line that is no comment is a long row of numbers, or follows an SWF header and starts with one.
pub fn recognises(head: &[u8]) -> bool {
    let is_number = |field: &[u8]| !field.contains(&b',') && number::real(field).is_ok();
    let mut has_header = false;
    for line in lines_of(head) {
        if let Some(first) = fields_of(line).next() {
            let numbers = fields_of(line).filter(|field| is_number(field)).count();
            return numbers > FIELDS / 2 || has_header && is_number(first);
        }
        has_header |= line.iter().any(u8::is_ascii_alphabetic);
    }
    has_header
}

/// From a line such as `; MaxProcs: 512 (64, 448)`.
fn header_count(head: &[u8], label: &str) -> Option<u32> {
    lines_of(head).find_map(|line| {
        let (name, value) = str::from_utf8(line).ok()?.trim().strip_prefix(';')?.split_once(':')?;
        let count = value.trim().split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?;
        (name.trim().eq_ignore_ascii_case(label) && count > 0).then_some(count)
    })
}

pub fn read(mut lines: Lines, builder: &mut Builder) -> Result<()> {
    if let Some(processors) = header_count(lines.head(), "MaxProcs").or_else(|| header_count(lines.head(), "MaxNodes"))
    {
        builder.set_processors(processors);
    }
    let mut stretches = Stretches::default();
    // Some simulators add fields of their own, to every line.
    let mut fields_per_line = None;
    let mut short_line = None;
    while lines.advance()? {
        let record = Record::split(lines.current(), lines.place());
        if record.count == 0 {
            continue;
        }
        if let Some(error) = short_line {
            return Err(error);
        }
        let wanted = *fields_per_line.get_or_insert(record.count.max(FIELDS));
        if record.count == wanted {
            record.add_to(builder, &mut stretches)?;
            continue;
        }
        let error = record.place.error(format_args!("the SWF line has {} fields, not {wanted}", record.count));
        if record.count > wanted {
            return Err(error);
        }
        short_line = Some(error);
    }
    builder.skip(INCOMPLETE_LAST_LINE, short_line.is_some().into());
    stretches.add_to(builder, lines.place())
}

struct Record<'a> {
    fields: [&'a [u8]; FIELDS],
    count: usize,
    place: Place<'a>,
}

impl<'a> Record<'a> {
    fn split(line: &'a [u8], place: Place<'a>) -> Self {
        let mut record = Self { fields: [&[]; FIELDS], count: 0, place };
        for field in fields_of(line) {
            if let Some(slot) = record.fields.get_mut(record.count) {
                *slot = field;
            }
            record.count += 1;
        }
        record
    }

    fn add_to(&self, builder: &mut Builder, stretches: &mut Stretches) -> Result<()> {
        if builder
            .options
            .partition
            .as_ref()
            .is_some_and(|wanted| !wanted.split(',').any(|name| name.as_bytes() == self.raw(PARTITION)))
        {
            builder.skip("other partition", 1);
            return Ok(());
        }
        let run = self.time(RUN)?.unwrap_or(0);
        if !builder.admits(run) {
            return Ok(());
        }
        let Some(arrival) = self.time(SUBMIT)? else {
            if number::real(self.raw(SUBMIT)) != Ok(-1.0) {
                return Err(self.complaint(SUBMIT, Fault::Negative));
            }
            builder.skip("no submit time", 1);
            return Ok(());
        };
        let cells = [self.width_field(), REQUESTED, MEMORY, USER, APPLICATION].map(|field| self.raw(field));
        let entry = Entry {
            arrival,
            run,
            wait: self.time(WAIT)?,
            declared: builder.declare(cells, || self.declared())?,
            ..Entry::default()
        };
        let name = self.text(JOB)?;
        if matches!(self.raw(STATUS), b"2" | b"3" | b"4") && !name.is_empty() {
            stretches.note(name, entry);
            return builder.check_room(stretches.jobs.len(), self.place);
        }
        builder.push(name, entry, self.place)
    }

    fn declared(&self) -> Result<Declared> {
        let width = self.number(self.width_field(), number::whole::<u32>)?.filter(|&width| width > 0);
        let memory = self.number(MEMORY, number::amount)?.filter(|&memory| memory > 0.0);
        let unlimited = number::means_no_limit(self.raw(REQUESTED));
        Ok(Declared {
            program: self.text(APPLICATION)?.to_owned(),
            user: self.text(USER)?.to_owned(),
            requested: if unlimited { None } else { self.time(REQUESTED)?.filter(|&time| time > 0) },
            unlimited,
            storage: memory.map(|each| each * f64::from(width.unwrap_or(1))).filter(|total| total.is_finite()),
            width,
            ..Declared::default()
        })
    }

    fn width_field(&self) -> Field {
        let requested = self.raw(PROCESSORS);
        if requested[0] == b'-' || number::scaled(requested, 1) == Ok(0) { ALLOCATED } else { PROCESSORS }
    }

    fn raw(&self, (number, _): Field) -> &'a [u8] {
        self.fields[number - 1]
    }

    /// Empty if unknown.
    fn text(&self, field: Field) -> Result<&'a str> {
        let text = str::from_utf8(self.raw(field)).map_err(|_| self.complaint(field, Fault::NotANumber))?;
        Ok(if matches!(text, "-1" | "-1.0" | "-1.00") { "" } else { text })
    }

    /// `None` if negative, which is unknown.
    fn number<T>(&self, field: Field, parse: impl FnOnce(&[u8]) -> Result<T, Fault>) -> Result<Option<T>> {
        match parse(self.raw(field)) {
            // The format has no decimal comma, so this one may separate thousands.
            Ok(_) if self.raw(field).contains(&b',') => Err(self.complaint(field, Fault::NotANumber)),
            Ok(value) => Ok(Some(value)),
            Err(Fault::Negative) => Ok(None),
            Err(fault) => Err(self.complaint(field, fault)),
        }
    }

    fn time(&self, field: Field) -> Result<Option<u64>> {
        self.number(field, |text| number::scaled(text, SECOND))
    }

    fn complaint(&self, field: Field, fault: Fault) -> Error {
        self.place.error(format_args!("`{}` in field {} ({}) {fault}", shown(self.raw(field)), field.0, field.1))
    }
}

/// A checkpointed job may have a line for each stretch, a summary line, or both. It counts once.
#[derive(Default)]
struct Stretches {
    /// By job number: how many stretches came before its first, and their sum.
    jobs: BTreeMap<String, (u64, Entry)>,
    lines: u64,
}

impl Stretches {
    fn note(&mut self, name: &str, stretch: Entry) {
        let (_, sum) = self.jobs.entry(name.to_owned()).or_insert((self.lines, Entry { run: 0, ..stretch }));
        sum.run = sum.run.saturating_add(stretch.run).min(u64::MAX - 1);
        sum.arrival = sum.arrival.min(stretch.arrival);
        self.lines += 1;
    }

    /// Adds the jobs that had no summary line.
    fn add_to(mut self, builder: &mut Builder, end: Place) -> Result<()> {
        if self.jobs.is_empty() {
            return Ok(());
        }
        for job in &builder.trace().jobs {
            self.jobs.remove(&*builder.trace().name_of(job));
        }
        builder.skip(STRETCH, self.lines - self.jobs.len() as u64);
        let mut unsummarised = Vec::from_iter(self.jobs);
        unsummarised.sort_by_key(|&(_, (order, _))| order);
        unsummarised.into_iter().try_for_each(|(name, (_, sum))| builder.push(&name, sum, end))
    }
}
