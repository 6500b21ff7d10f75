//! Values over time, in a fixed number of columns.
//!
//! When time runs past the last column, neighbours merge. A column keeps the least and greatest value
//! that fell in it, and whether a violation or a gap did, so none is ever dropped.

use std::ops::RangeInclusive;
use std::rc::Rc;

use gumbomon_log::{Event, Finding, Kind, Manifest, Subject};
use gumbomon_model::{Model, PortKind, Shape, ThreadId, Type, Value, Values, Variable};

/// The columns of all series together, which bounds the page: none takes over 32 bytes.
const ALL_COLUMNS: usize = 80_000;
const COLUMNS: RangeInclusive<usize> = 2..=1000;
/// A longer array is drawn as the envelope of its elements.
const SPLIT_ARRAY: usize = 4;
/// A variable with more scalars than this is drawn as the envelope of them all.
const SPLIT_VARIABLE: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Column {
    pub least: f64,
    pub greatest: f64,
    pub last: f64,
    /// Whether dispatches are missing between the column before and this one's first.
    pub after_gap: bool,
    pub has_nan: bool,
}

impl Column {
    fn then(self, next: Column) -> Column {
        Column {
            least: self.least.min(next.least),
            greatest: self.greatest.max(next.greatest),
            last: next.last,
            has_nan: self.has_nan || next.has_nan,
            ..self
        }
    }
}

/// What a series' numbers mean. Series of one thread with the same scale share a chart.
#[derive(Clone, PartialEq)]
pub(crate) enum Scale {
    /// With the name of the struct's field that it is, if it is one.
    Number(Option<String>),
    /// From the top down.
    Named(Vec<String>),
}

pub(crate) struct Series {
    pub name: String,
    pub role: &'static str,
    pub scale: Scale,
    /// An event has a value only at its moment.
    pub momentary: bool,
    variable: Variable,
    /// The way to its scalars; `None` takes every part.
    path: Vec<Option<usize>>,
    pub columns: Vec<Option<Column>>,
}

/// What befell a thread in one column.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks {
    pub violation: bool,
    /// Within a run of repeats, not all of whose dispatches failed.
    pub among_repeats: bool,
    pub gap: bool,
    /// The first and last of the thread's dispatches in it.
    numbers: Option<(u64, u64)>,
}

pub(crate) struct Lane {
    pub name: String,
    pub series: Vec<Series>,
    pub marks: Vec<Marks>,
    /// The ordinal and time of the latest dispatch that was drawn, in this boot.
    latest: Option<(u64, u64)>,
    /// The number and time of its latest violation.
    violated: Option<(u64, u64)>,
    period_ms: Option<f64>,
    /// The thread and build that `series` were laid out for.
    thread: Option<(ThreadId, u64)>,
}

#[derive(Default)]
pub(crate) struct Plots {
    manifest: Option<Rc<Manifest>>,
    pub lanes: Vec<Lane>,
    /// The lanes of this build start here: its threads, and then the system.
    first_lane: usize,
    pub columns: usize,
    /// A column is 2 to this power milliseconds wide.
    pub shift: u32,
    /// When this boot began, and the latest time seen.
    boot_ms: u64,
    pub end_ms: u64,
}

/// Each scalar of a type: its path, as text and as indices, and its scale.
fn scalars(
    model: &Model,
    ty: Type,
    unit: Option<String>,
) -> Vec<(String, Vec<Option<usize>>, Scale)> {
    let within = |text: String, step, ty, unit| {
        scalars(model, ty, unit)
            .into_iter()
            .map(move |(rest, path, scale)| {
                (
                    format!("{text}{rest}"),
                    [&[step][..], &path].concat(),
                    scale,
                )
            })
    };
    let leaf = |scale| vec![(String::new(), Vec::new(), scale)];
    match (ty, model.shape(ty)) {
        (Type::Named(id), Some(Shape::Struct(fields))) => {
            let fields = fields.iter().enumerate();
            let parts = fields.flat_map(|(index, field)| {
                within(
                    format!(".{}", field.name),
                    Some(index),
                    field.ty,
                    Some(format!("{id}.{index}")),
                )
            });
            parts.take(SPLIT_VARIABLE + 1).collect()
        }
        (_, Some(&Shape::Array { element, length })) if length > SPLIT_ARRAY => {
            within("[all]".into(), None, element, None).collect()
        }
        (_, Some(&Shape::Array { element, length })) => (0..length)
            .flat_map(|index| within(format!("[{index}]"), Some(index), element, unit.clone()))
            .take(SPLIT_VARIABLE + 1)
            .collect(),
        (_, Some(Shape::Enum(names))) => leaf(Scale::Named(names.clone())),
        (Type::Bool, _) => leaf(Scale::Named(vec!["true".into(), "false".into()])),
        _ => leaf(Scale::Number(unit)),
    }
}

fn series(model: &Model, id: ThreadId) -> Vec<Series> {
    let thread = &model.threads[id];
    let of = |variable| {
        let role = match variable {
            Variable::Input(_) => "in",
            Variable::Output(_) => "out",
            _ => "state",
        };
        let mut parts = scalars(model, thread.type_of(variable), None);
        if thread
            .port(variable)
            .is_some_and(|port| port.kind == PortKind::Event)
            || parts.is_empty()
        {
            parts = vec![(
                String::new(),
                Vec::new(),
                Scale::Named(vec!["event".into()]),
            )];
        } else if parts.len() > SPLIT_VARIABLE {
            parts = vec![(" (every part)".into(), Vec::new(), Scale::Number(None))];
        }
        let (name, momentary) = (
            Subject::Thread(id).name(model, variable),
            thread.is_optional(variable),
        );
        parts.into_iter().map(move |(text, path, scale)| Series {
            name: format!("{name}{text}"),
            role,
            scale,
            momentary,
            variable,
            path,
            columns: Vec::new(),
        })
    };
    thread
        .variables()
        .filter(|variable| !matches!(variable, Variable::Pre(_)))
        .flat_map(of)
        .collect()
}

fn sample(value: &Value, path: &[Option<usize>]) -> Option<Column> {
    let number = match (value, path) {
        (_, [Some(index), rest @ ..]) => return sample(&value.parts()[*index], rest),
        (Value::Aggregate(parts), _) if parts.is_empty() => 0.0,
        (Value::Aggregate(parts), _) => {
            return parts
                .iter()
                .filter_map(|part| sample(part, path.get(1..).unwrap_or_default()))
                .reduce(Column::then);
        }
        (Value::Bool(value), _) => f64::from(!*value),
        (Value::Int(value), _) => *value as f64,
        (Value::F32(value), _) => (*value).into(),
        (Value::F64(value), _) => *value,
        (Value::Enum(index), _) => *index as f64,
    };
    // `min` and `max` pass over a NaN, which stands here for an infinity too.
    let finite = if number.is_finite() { number } else { f64::NAN };
    Some(Column {
        least: finite,
        greatest: finite,
        last: finite,
        after_gap: false,
        has_nan: !number.is_finite(),
    })
}

fn halve<T: Copy>(columns: &mut Vec<T>, merge: impl Fn(T, T) -> T) {
    *columns = columns
        .chunks(2)
        .filter_map(|pair| pair.iter().copied().reduce(&merge))
        .collect();
}

fn at<T: Default + Clone>(columns: &mut Vec<T>, index: usize) -> &mut T {
    if columns.len() <= index {
        columns.resize(index + 1, T::default());
    }
    &mut columns[index]
}

fn join<T: Copy>(a: Option<T>, b: Option<T>, both: impl Fn(T, T) -> T) -> Option<T> {
    a.zip(b).map(|(a, b)| both(a, b)).or(a).or(b)
}

impl Plots {
    /// Gives the lane and the time of a finding.
    pub fn note(&mut self, event: &Event) -> Option<(usize, u64)> {
        match event {
            Event::Build(manifest) => self.begin(manifest),
            Event::Reboot => {
                self.boot_ms = self.end_ms;
                for lane in &mut self.lanes {
                    (lane.latest, lane.violated) = (None, None);
                    lane.marks.iter_mut().for_each(|marks| marks.numbers = None);
                }
            }
            Event::Heartbeat { time_ms, .. } => drop(self.reach(*time_ms)),
            Event::Dispatch {
                thread,
                number,
                time_ms,
                history: false,
                snapshot,
            } => {
                let time = self.reach(*time_ms);
                self.draw(self.first_lane + thread, *number, time, &snapshot.values);
            }
            Event::Finding(finding) => return self.mark(finding),
            _ => {}
        }
        None
    }

    fn begin(&mut self, manifest: &Rc<Manifest>) {
        let model = &manifest.model;
        self.manifest = Some(manifest.clone());
        if let Some(first) = self
            .lanes
            .iter()
            .position(|lane| lane.thread == Some((0, manifest.build)))
        {
            self.first_lane = first;
            return;
        }
        self.first_lane = self.lanes.len();
        let build = if self.lanes.is_empty() {
            String::new()
        } else {
            format!(" (build {:016x})", manifest.build)
        };
        let lane = |name: &str, series, period_ms, thread| Lane {
            name: format!("{name}{build}"),
            series,
            marks: Vec::new(),
            latest: None,
            violated: None,
            period_ms,
            thread,
        };
        for (id, thread) in model.threads.iter().enumerate() {
            let period = thread
                .period_ns
                .filter(|_| thread.protocol == gumbomon_model::Protocol::Periodic);
            let turns = manifest
                .turns
                .iter()
                .filter(|turn| **turn == id)
                .count()
                .max(1);
            self.lanes.push(lane(
                &thread.name,
                series(model, id),
                period.map(|ns| ns as f64 / 1e6 / turns as f64),
                Some((id, manifest.build)),
            ));
        }
        self.lanes.push(lane(
            "system",
            Vec::new(),
            manifest.frame_us.map(|us| us as f64 / 1e3),
            None,
        ));
        let series: usize = self.lanes.iter().map(|lane| lane.series.len() + 2).sum();
        self.columns = (ALL_COLUMNS / series).clamp(*COLUMNS.start(), *COLUMNS.end());
    }

    /// Makes room for a time of this boot, and gives it as a time of the recording.
    fn reach(&mut self, time_ms: u64) -> u64 {
        let time = self.boot_ms.saturating_add(time_ms);
        self.end_ms = self.end_ms.max(time);
        while self.end_ms >> self.shift >= self.columns.max(2) as u64 {
            self.shift += 1;
            for lane in &mut self.lanes {
                lane.series
                    .iter_mut()
                    .for_each(|series| halve(&mut series.columns, |a, b| join(a, b, Column::then)));
                halve(&mut lane.marks, |a, b| Marks {
                    violation: a.violation || b.violation,
                    among_repeats: a.among_repeats || b.among_repeats,
                    gap: a.gap || b.gap,
                    numbers: join(a.numbers, b.numbers, |a, b| (a.0, b.1)),
                });
            }
        }
        time
    }

    fn shade(&mut self, lane: usize, times: RangeInclusive<u64>, mark: impl Fn(&mut Marks)) {
        for column in times.start() >> self.shift..=times.end() >> self.shift {
            mark(at(&mut self.lanes[lane].marks, column as usize));
        }
    }

    fn draw(&mut self, index: usize, number: u64, time: u64, values: &Values) {
        let (column, Some(manifest)) = ((time >> self.shift) as usize, &self.manifest) else {
            return;
        };
        let number = manifest.ordinal(number);
        let latest = self.lanes[index].latest.replace((number, time));
        let follows = latest.is_some_and(|(latest, _)| latest.wrapping_add(1) == number);
        if !follows && number != 0 {
            self.shade(
                index,
                latest.map_or(self.boot_ms, |(_, since)| since)..=time,
                |marks| marks.gap = true,
            );
        }
        let lane = &mut self.lanes[index];
        let numbers = &mut at(&mut lane.marks, column).numbers;
        *numbers = Some((numbers.map_or(number, |(first, _)| first), number));
        for series in &mut lane.series {
            if let Some(new) = values
                .get(&series.variable)
                .and_then(|value| sample(value.as_ref()?, &series.path))
            {
                let old = at(&mut series.columns, column);
                *old = join(
                    *old,
                    Some(Column {
                        after_gap: !follows,
                        ..new
                    }),
                    Column::then,
                );
            }
        }
    }

    /// When a dispatch ran, if it was drawn or its thread's period says.
    fn time_of(&self, lane: usize, number: u64) -> Option<u64> {
        let lane = &self.lanes[lane];
        let (latest, time) = lane.latest?;
        let drawn = || {
            lane.marks.iter().rposition(|marks| {
                marks
                    .numbers
                    .is_some_and(|(first, last)| (first..=last).contains(&number))
            })
        };
        let reckoned =
            || Some((time as f64 + (number as f64 - latest as f64) * lane.period_ms?) as u64);
        if number == latest {
            Some(time)
        } else {
            drawn()
                .map(|column| (column as u64) << self.shift)
                .or_else(reckoned)
        }
    }

    fn mark(&mut self, finding: &Finding) -> Option<(usize, u64)> {
        let (manifest, now) = (self.manifest.clone()?, self.reach(finding.time_ms));
        let system = self.first_lane + manifest.model.threads.len();
        let lane = if let Subject::Thread(thread) = finding.subject {
            self.first_lane + thread
        } else {
            system
        };
        let mut times = now..=now;
        if finding.folded {
            let known = self.lanes[lane]
                .latest
                .map_or(self.boot_ms, |(_, time)| time);
            let [first, last] =
                [(finding.dispatch, known), (finding.last_dispatch, now)].map(|(number, bound)| {
                    self.time_of(lane, manifest.ordinal(number))
                        .unwrap_or(bound)
                        .min(now)
                });
            times = first.min(last)..=last;
        } else if matches!(finding.subject, Subject::Assertion(..)) {
            self.lanes[lane].latest = Some((manifest.ordinal(finding.dispatch), now));
        } else if lane != system
            && !manifest.trace
            && self.lanes[lane]
                .latest
                .is_none_or(|(latest, _)| latest < manifest.ordinal(finding.dispatch))
        {
            // Without a trace, the dispatches around findings are all there is to draw.
            if let Some(period) = self.lanes[lane].period_ms {
                for past in &finding.history {
                    let ago = (finding.dispatch.wrapping_sub(past.number) as f64 * period) as u64;
                    self.draw(
                        lane,
                        past.number,
                        now.saturating_sub(ago).max(self.boot_ms),
                        &past.values,
                    );
                }
            }
            self.draw(lane, finding.dispatch, now, &finding.values);
        }
        let start = *times.start();
        if !matches!(finding.kind, Kind::Reaction | Kind::Lost) {
            // Violations in dispatches that follow one another are one band.
            let before = self.lanes[lane]
                .violated
                .replace((finding.last_dispatch, *times.end()));
            if let Some((_, since)) =
                before.filter(|(number, _)| number.wrapping_add(1) == finding.dispatch)
            {
                self.shade(lane, since..=start, |marks| marks.violation = true);
            }
        }
        // A thread that misses its turn keeps its dispatch's number, so only the report has the time.
        let stalls = finding.folded
            && finding.count - 1 > finding.last_dispatch.wrapping_sub(finding.dispatch);
        match finding.kind {
            Kind::Reaction => {}
            Kind::Lost => self.shade(lane, times, |marks| marks.gap = true),
            _ if stalls => self.shade(lane, start..=now, |marks| marks.among_repeats = true),
            _ if finding.count > finding.last_dispatch.wrapping_sub(finding.dispatch) => {
                self.shade(lane, times, |marks| marks.violation = true)
            }
            _ => {
                self.shade(lane, times.clone(), |marks| marks.among_repeats = true);
                [start, *times.end()]
                    .into_iter()
                    .for_each(|end| self.shade(lane, end..=end, |marks| marks.violation = true));
            }
        }
        Some((lane, start))
    }

    /// Marks as gaps what no dispatch was seen of at the end of the recording.
    pub fn finish(&mut self) {
        let (Some(manifest), end) = (self.manifest.clone(), self.end_ms) else {
            return;
        };
        for index in self.first_lane..self.first_lane + manifest.model.threads.len() {
            let lane = &self.lanes[index];
            let since = lane.latest.map_or(self.boot_ms, |(_, time)| time);
            if !manifest.trace
                || lane
                    .period_ms
                    .is_some_and(|period| (end - since) as f64 > 2.0 * period.max(1.0))
            {
                self.shade(index, since..=end, |marks| marks.gap = true);
            }
        }
    }
}
