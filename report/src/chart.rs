//! Lays plots out as SVG paths. A unit of x is a column, and y runs from 0 to [`HEIGHT`].

use std::fmt::Write;

use crate::plots::{Lane, Marks, Plots, Scale, Series};

pub const HEIGHT: i64 = 200;
/// As many as the page has colours.
const MOST_LINES: usize = 5;
/// An enumeration with more names than this has only its first and last on the axis.
const MOST_LABELS: usize = 8;

pub struct Line {
    pub name: String,
    pub role: &'static str,
    pub path: String,
    /// Values with no neighbour to join.
    pub dots: String,
    /// Where it was NaN or infinite.
    pub unplottable: String,
}

pub struct Chart {
    /// Each with its distance from the top, in percent.
    pub labels: Vec<(String, i64)>,
    pub rows: usize,
    pub lines: Vec<Line>,
}

/// What is drawn behind every chart of a thread, and in the overview.
pub struct Shading {
    pub violations: String,
    pub repeats: String,
    pub gaps: String,
}

pub fn shading(lane: &Lane) -> Shading {
    let bands = |is_set: fn(&Marks) -> bool| {
        let (mut path, mut x) = (String::new(), 0);
        for run in lane.marks.chunk_by(|a, b| is_set(a) == is_set(b)) {
            if is_set(&run[0]) {
                write!(path, "M{x} 0h{}V{HEIGHT}H{x}z", run.len() - 1).ok();
            }
            x += run.len();
        }
        path
    };
    Shading {
        violations: bands(|marks| marks.violation),
        repeats: bands(|marks| marks.among_repeats),
        gaps: bands(|marks| marks.gap),
    }
}

fn line(series: &Series, y: impl Fn(f64) -> i64) -> Line {
    let (mut path, mut dots, mut unplottable) = (String::new(), String::new(), String::new());
    // Where the pen is, and how far a level stretch that has not been written yet goes.
    let (mut pen, mut level): (Option<i64>, Option<usize>) = (None, None);
    for (x, column) in series
        .columns
        .iter()
        .enumerate()
        .filter_map(|(x, column)| Some((x, (*column)?)))
    {
        if column.has_nan {
            write!(unplottable, "M{x} 0v{HEIGHT}").ok();
        }
        if column.after_gap || column.least.is_nan() {
            path.extend(level.take().map(|x| format!("H{x}")));
            pen = None;
        }
        if column.least.is_nan() {
            continue;
        }
        let (low, high) = (y(column.least), y(column.greatest));
        if series.momentary || pen.is_none() {
            write!(dots, "M{x} {low}V{high}").ok();
        }
        if series.momentary {
            continue;
        }
        let last = if column.last.is_nan() {
            high
        } else {
            y(column.last)
        };
        let mut at = match pen {
            Some(at) => {
                level = Some(x);
                at
            }
            None => {
                write!(path, "M{x} {low}").ok();
                low
            }
        };
        for stop in if last == low {
            [high, low, last]
        } else {
            [low, high, last]
        } {
            if std::mem::replace(&mut at, stop) != stop {
                path.extend(level.take().map(|x| format!("H{x}")));
                write!(path, "V{stop}").ok();
            }
        }
        pen = Some(at);
    }
    path.extend(level.map(|x| format!("H{x}")));
    Line {
        name: series.name.clone(),
        role: series.role,
        path,
        dots,
        unplottable,
    }
}

fn number(value: f64) -> String {
    match value.abs() {
        size if size >= 1e9 || size != 0.0 && size < 1e-3 => format!("{value:.2e}"),
        _ if value.fract() == 0.0 => format!("{value}"),
        _ => format!("{}", value as f32),
    }
}

fn chart(group: &[&Series]) -> Chart {
    let columns = group
        .iter()
        .flat_map(|series| series.columns.iter().flatten());
    let (least, greatest) = match &group[0].scale {
        Scale::Named(names) => ((names.len() - 1) as f64, 0.0),
        Scale::Number(_) => columns.fold((f64::NAN, f64::NAN), |(least, greatest), column| {
            (least.min(column.least), greatest.max(column.greatest))
        }),
    };
    // Halved, so that the span of two huge values is finite.
    let y = |value: f64| match greatest / 2.0 - least / 2.0 {
        span if span.abs() > 0.0 => {
            (HEIGHT as f64 * (0.88 - 0.76 * ((value / 2.0 - least / 2.0) / span))).round() as i64
        }
        _ => HEIGHT / 2,
    };
    let (labels, rows): (Vec<(String, f64)>, _) = match &group[0].scale {
        Scale::Named(names) => {
            let shown = names.iter().enumerate().filter(|(index, _)| {
                names.len() <= MOST_LABELS || [0, names.len() - 1].contains(index)
            });
            (
                shown
                    .map(|(index, name)| (name.clone(), index as f64))
                    .collect(),
                names.len().clamp(2, MOST_LABELS),
            )
        }
        Scale::Number(_) if least.is_nan() => (Vec::new(), 2),
        Scale::Number(_) if least == greatest => (vec![(number(least), least)], 2),
        Scale::Number(_) => {
            let middle = least / 2.0 + greatest / 2.0;
            let whole = least.fract() == 0.0 && greatest.fract() == 0.0;
            let middle = Some(if whole { middle.round() } else { middle })
                .filter(|middle| ![least, greatest].contains(middle));
            (
                [least, greatest]
                    .into_iter()
                    .chain(middle)
                    .map(|value| (number(value), value))
                    .collect(),
                6,
            )
        }
    };
    Chart {
        labels: labels
            .into_iter()
            .map(|(label, value)| (label, y(value) * 100 / HEIGHT))
            .collect(),
        rows,
        lines: group.iter().map(|series| line(series, y)).collect(),
    }
}

/// A thread's charts. Numbers that are the same field of the same type share one.
pub fn charts(lane: &Lane) -> Vec<Chart> {
    let mut groups: Vec<Vec<&Series>> = Vec::new();
    for series in lane
        .series
        .iter()
        .filter(|series| !series.columns.is_empty())
    {
        let shares = |group: &&mut Vec<&Series>| {
            matches!(series.scale, Scale::Number(Some(_)))
                && group[0].scale == series.scale
                && group.len() < MOST_LINES
        };
        match groups.iter_mut().find(shares) {
            Some(group) => group.push(series),
            None => groups.push(vec![series]),
        }
    }
    groups.iter().map(|group| chart(group)).collect()
}

impl Plots {
    pub fn width(&self) -> u64 {
        (self.end_ms >> self.shift).max(1)
    }

    pub fn percent(&self, time_ms: u64) -> String {
        format!(
            "{:.1}",
            (time_ms >> self.shift) as f64 * 100.0 / self.width() as f64
        )
    }

    /// Round times along the axis, each with its place in percent.
    pub fn ticks(&self) -> Vec<(String, String)> {
        let (unit, name) = match self.end_ms {
            0..2_000 => (1, "ms"),
            2_000..600_000 => (1_000, "s"),
            600_000..18_000_000 => (60_000, "min"),
            _ => (3_600_000, "h"),
        };
        let steps = (0..15).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
        let step = { steps }
            .find(|step| self.end_ms / unit / step <= 5)
            .unwrap_or(u64::MAX);
        (0..=self.end_ms / unit / step)
            .map(|tick| {
                (
                    format!("{} {name}", tick * step),
                    self.percent(tick * step * unit),
                )
            })
            .collect()
    }
}
