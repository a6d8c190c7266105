//! A user's own forecasts: a CSV with a job's name, and an estimate or quantiles.

use std::path::Path;

use rustc_hash::FxHashMap;
use turnaround_core::error::{Result, fail};
use turnaround_core::forecast::{ByRow, Distribution, Forecast, Quantiles, log_seconds};
use turnaround_core::time::Nanos;

use super::columns::Column;
use super::jobs::Trace;
use super::text::heading::Heading;
use super::text::lines::{INCOMPLETE_LAST_LINE, Lines, shown};
use super::text::table::{ABOVE_HEADER, Remarks, Table};
use super::text::unpack;

const ESTIMATES: [&str; 10] = [
    "estimate",
    "median",
    "forecast",
    "prediction",
    "predicted",
    "estimatedrun",
    "predictedrun",
    "estimatedruntime",
    "predictedruntime",
    "mean",
];

pub struct External {
    pub source: String,
    pub by_row: ByRow,
    /// False for bare estimates, whose spread is only assumed.
    pub has_quantiles: bool,
    /// Rows that name no job of the trace.
    pub unmatched: usize,
    /// The forecasts are the true run times, so whatever uses them is an oracle.
    pub knows_truth: bool,
    /// What the reader had to assume.
    pub doubts: Vec<String>,
}

/// `p10`, `q90` and `p05` name a percentile, and an estimate counts as the 50th.
fn share_of(heading: &Heading) -> Option<f32> {
    // The name has lost its punctuation, and with it the point of `p2.5`.
    let percent = || {
        let label = heading.label.to_lowercase();
        let rest = label.strip_prefix(['p', 'q'])?.trim_start_matches(['_', ' ']);
        let number: f32 = rest.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next()?.parse().ok()?;
        Some(if label.starts_with('q') && number < 1.0 { number } else { number / 100.0 })
    };
    if ESTIMATES.contains(&heading.name.as_str()) {
        Some(0.5)
    } else {
        percent().filter(|&share| 0.0 < share && share < 1.0)
    }
}

/// The position and time unit of each share's column, in rising order.
fn quantile_columns(table: &Table) -> Result<Vec<(f32, usize, Nanos)>> {
    let mut columns = Vec::new();
    for (position, heading) in table.headings().iter().enumerate() {
        let Some(share) = share_of(heading) else { continue };
        let unknown = || table.place().error(format_args!("column `{}` has an unknown unit", heading.label));
        columns.push((share, position, heading.time_unit().ok_or_else(unknown)?));
    }
    columns.sort_by(|a, b| a.0.total_cmp(&b.0));
    if let Some(pair) = columns.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        let [one, other] = [0, 1].map(|index| &table.headings()[pair[index].1].label);
        return Err(table.place().error(format_args!("both `{one}` and `{other}` give one quantile; remove one")));
    }
    if columns.is_empty() {
        return Err(table.missing("no forecast column, such as `estimate_s`, or `p10_s`, `p50_s` and `p90_s`"));
    }
    Ok(columns)
}

pub fn read(path: &Path, trace: &Trace) -> Result<External> {
    let (source, input) = unpack::open(path)?;
    read_from(&source, input, trace)
}

pub fn read_from(source: &str, input: impl std::io::Read, trace: &Trace) -> Result<External> {
    let names_job = |heading: &Heading| Column::headed(heading) == Some(Column::Job);
    let weight = |heading: &Heading| usize::from(names_job(heading) || share_of(heading).is_some());
    let mut table = Table::open(Lines::new(source, input)?, weight)?;
    let job = table.headings().iter().position(names_job).ok_or_else(|| table.missing("no `job` column"))?;
    let columns = quantile_columns(&table)?;
    // `None` for a name that several jobs share.
    let mut rows = FxHashMap::default();
    for job in &trace.jobs {
        rows.entry(trace.name_of(job)).and_modify(|row| *row = None).or_insert(Some(job.known.row as usize));
    }
    let (mut by_row, mut unmatched) = (vec![None; trace.rows()], 0);
    let mut bare_column = None;
    while table.advance()? {
        let mut given = Vec::new();
        for &(share, position, unit) in &columns {
            let time = table.time(position, unit)?;
            if table.headings()[position].unit.is_empty() && table.cell(position).last().is_some_and(u8::is_ascii_digit)
            {
                bare_column.get_or_insert(position);
            }
            given.extend(time.map(|time| (share, log_seconds(time))));
        }
        let complaint = |what: &str| table.place().error(format_args!("job `{}` {what}", shown(table.cell(job))));
        let forecast = match given[..] {
            [] => continue,
            [(_, estimate)] => Quantiles::around(estimate),
            _ if given.is_sorted_by_key(|quantile| quantile.1) => Quantiles::through(given),
            _ => return Err(complaint("has a higher quantile below a lower one")),
        };
        match rows.get(table.text(job)?) {
            None => unmatched += 1,
            Some(None) => return Err(complaint("is the name of several jobs; give each its own")),
            Some(&Some(row)) if by_row[row].is_some() => return Err(complaint("has a forecast already")),
            Some(&Some(row)) => by_row[row] = Some(Forecast::Quantiles(forecast)),
        }
    }
    let bare_label = bare_column.map(|position| table.headings()[position].label.clone());
    let Remarks { skipped, mut doubts } = table.finish()?;
    unmatched +=
        [INCOMPLETE_LAST_LINE, ABOVE_HEADER].iter().filter_map(|reason| skipped.get(reason)).sum::<u64>() as usize;
    doubts.extend(bare_label.map(|label| {
        format!("`{label}` names no unit, so it is read as milliseconds; for seconds, head it `{label}_s`")
    }));
    let misses = trace.jobs.iter().filter_map(|job| {
        let median = by_row[job.known.row as usize].as_ref()?.log_quantile(0.5);
        // As `batch` sees the job, too.
        let held = job.service();
        let truths = [job.run, held, held.min(trace.declared_by(job).requested.unwrap_or(held))];
        truths.into_iter().map(|truth| (median - log_seconds(truth)).abs()).reduce(f32::min)
    });
    let (matched, exact) = misses.fold((0, 0), |(all, exact), miss| (all + 1, exact + usize::from(miss < 1e-3)));
    if matched == 0 {
        fail!("{source} has no forecast for a job of {}; `convert --split` writes the jobs' names", trace.source);
    }
    let (has_quantiles, knows_truth) = (columns.len() > 1, exact * 100 >= matched * 99);
    Ok(External { source: source.to_owned(), by_row: by_row.into(), has_quantiles, unmatched, knows_truth, doubts })
}

impl External {
    /// The spread of the forecasts' medians, which stands in for training jobs where there are none.
    pub fn run_times(&self) -> Quantiles {
        Quantiles::of_sample(self.by_row.iter().flatten().map(|forecast| forecast.log_quantile(0.5)).collect())
    }
}
