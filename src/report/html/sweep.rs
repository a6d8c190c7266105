//! A sweep's report: for each trace and machine, a curve for each policy.

use maud::Markup;
use serde_json::{Value, json};

use super::axis::Unit;
use super::chart;
use super::chart::{COLOURS, Estimate, Series, Style};
use super::page::{Page, table};
use crate::report::format::{JSON_FORMAT, count};

const MOST_CHARTS: usize = 60;
const MOST_FAILURES: usize = 50;

/// In the order of their first appearance.
fn groups<'a, K: PartialEq>(
    rows: impl IntoIterator<Item = &'a Value>,
    key: impl Fn(&Value) -> K,
) -> Vec<(K, Vec<&'a Value>)> {
    let mut groups: Vec<(K, Vec<&Value>)> = Vec::new();
    for (key, row) in rows.into_iter().map(|row| (key(row), row)) {
        match groups.iter_mut().rfind(|group| group.0 == key) {
            Some(group) => group.1.push(row),
            None => groups.push((key, vec![row])),
        }
    }
    groups
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Over the seeds: the measure and the two ends of its interval.
fn mean(rows: &[&Value]) -> (f64, [f64; 2]) {
    let figure = |row: &Value, key: &str| row[key].as_f64().or(row[text(&row["measure"])].as_f64()).unwrap_or(f64::NAN);
    let [value, low, high] =
        ["", "low_95", "high_95"].map(|key| rows.iter().map(|row| figure(row, key)).sum::<f64>() / rows.len() as f64);
    (value, [low, high])
}

fn chart(title: &str, rows: Vec<&Value>, across: Option<&str>) -> Markup {
    let measure = if rows[0]["measure"] == "mean_turnaround_s" {
        ("mean turnaround", Unit::Seconds, true)
    } else {
        ("mean bounded slowdown", Unit::Number, true)
    };
    let policies = groups(rows, |row| text(&row["policy"]) + if row["oracle"] == true { " (oracle)" } else { "" });
    let caption = "Means over the seeds. Lines through the points are 95% intervals over blocks of consecutive jobs.";
    let Some(across) = across else {
        let estimate = |(index, (name, rows)): (usize, (String, Vec<&Value>))| Estimate {
            name,
            value: mean(&rows).0,
            span: mean(&rows).1,
            colour: COLOURS[index % COLOURS.len()],
        };
        return chart::dots(title, measure, &Vec::from_iter(policies.into_iter().enumerate().map(estimate)), caption);
    };
    let (mut series, mut whiskers) = (Vec::new(), Vec::new());
    for (name, rows) in policies {
        let mut points = Vec::from_iter(
            groups(rows, |row| row[across].as_f64().unwrap_or(0.0)).into_iter().map(|(x, rows)| (x, mean(&rows))),
        );
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        whiskers.extend(points.iter().map(|&(x, (_, span))| (series.len(), x, span)));
        series.push(Series::new(name, Style::Line, points.into_iter().map(|(x, (y, _))| (x, y))));
    }
    let axis = if across == "load" {
        ("offered load", Unit::Number, false)
    } else {
        ("CPUs, or capacity", Unit::Count, false)
    };
    chart::lines(title, [axis, measure], &series, &whiskers, caption)
}

pub fn page(rows: &[Value]) -> String {
    let [done, failed] =
        ["ok", "failed"].map(|status| Vec::from_iter(rows.iter().filter(|row| row["status"] == status)));
    let across = ["load", "cpus"].into_iter().find(|&key| done.iter().any(|row| row[key] != done[0][key]));
    let title = |row: &Value| {
        let keys = ["load", "cpus", "switch_cost_s"]
            .into_iter()
            .filter(|&key| Some(key) != across && row[key].as_f64().is_some_and(|value| value > 0.0));
        text(&row["trace"]) + &String::from_iter(keys.map(|key| format!(", {key} {}", row[key])))
    };
    let panels = groups(done.iter().copied(), title);
    let mut context = vec!["Every figure is in results.csv, beside this page.".to_owned()];
    context.extend(
        (panels.len() > MOST_CHARTS)
            .then(|| format!("Only the first {MOST_CHARTS} of {} charts are drawn.", panels.len())),
    );
    let failure = |row: &&Value| ["trace", "policy", "load", "cpus", "seed", "error"].map(|key| text(&row[key])).into();
    let page = Page {
        answer: format!("{} of {} finished.", done.len(), count(rows.len(), "cell")),
        context,
        table: if failed.is_empty() {
            Markup::default()
        } else {
            table(&["failed", "policy", "load", "CPUs", "seed", "why"], failed.iter().take(MOST_FAILURES).map(failure))
        },
        charts: panels.into_iter().take(MOST_CHARTS).map(|(title, rows)| chart(&title, rows, across)).collect(),
        figures: &json!({"format": JSON_FORMAT, "cells": rows.len(), "failed": failed.len()}),
    };
    page.render()
}
