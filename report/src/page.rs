//! The HTML page: the verdict, the plots, the findings and the requirements. It has no script.

use std::collections::BTreeMap;

use askama::Template;
use gumbomon_log::{
    Account, Event, Kind, Manifest, Requirement, Status, Subject, Summary, Verdict, text,
};
use gumbomon_model::ThreadId;

use crate::chart::{self, Chart, HEIGHT, Shading};
use crate::ledger::{Case, Ledger};
use crate::plots::Plots;

/// The proof status of clauses, by thread and index.
pub type Proofs = BTreeMap<(ThreadId, usize), String>;

/// Takes a recording's events, and then draws them.
#[derive(Default)]
pub struct Page {
    ledger: Ledger,
    plots: Plots,
    /// For each case, its lane and its time.
    pins: Vec<(usize, u64)>,
}

struct LaneView<'a> {
    name: &'a str,
    shading: Shading,
    /// Each finding's number, and its place in percent.
    pins: Vec<(usize, String)>,
    charts: Vec<Chart>,
    open: bool,
}

struct ClauseView {
    name: String,
    /// Its row among the requirements.
    row: Option<usize>,
    place: String,
    text: String,
    source: String,
    why: Sentence,
}

/// Words and expressions by turns.
struct Sentence(Vec<String>);

impl Sentence {
    fn new(text: &str) -> Self {
        Sentence(text.split('`').map(String::from).collect())
    }
}

struct FindingView {
    kind: Kind,
    thread: String,
    when: String,
    count: String,
    injected: bool,
    clauses: Vec<ClauseView>,
    /// For a finding with no clause.
    gist: Sentence,
    blame: Option<String>,
    /// The dispatches shown, latest first, and for each field whether it is concerned and its value in each.
    numbers: Vec<u64>,
    unit: &'static str,
    values: Vec<(String, bool, Vec<String>)>,
}

struct RequirementView<'a> {
    it: Requirement<'a>,
    state: &'static str,
    failures: u64,
    findings: Vec<usize>,
    proof: String,
}

#[derive(Template)]
#[template(path = "page.html")]
struct View<'a> {
    title: String,
    class: &'static str,
    verdict: (&'static str, String),
    doubts: Vec<String>,
    figures: Vec<(u64, &'static str)>,
    manifest: Option<&'a Manifest>,
    width: u64,
    ticks: Vec<(String, String)>,
    lanes: Vec<LaneView<'a>>,
    findings: Vec<FindingView>,
    unlisted: u64,
    requirements: Vec<RequirementView<'a>>,
    has_proofs: bool,
}

pub(crate) fn title(manifest: Option<&Manifest>) -> String {
    let Some(manifest) = manifest else {
        return "An unknown system".into();
    };
    let scenario = manifest
        .scenario
        .as_ref()
        .map_or(String::new(), |scenario| format!(", scenario {scenario}"));
    format!(
        "{} on {}{scenario}",
        manifest.model.root.as_deref().unwrap_or("The system"),
        manifest.board
    )
}

fn finding(case: &Case, requirements: &[RequirementView]) -> FindingView {
    let (model, first) = (&case.manifest.model, &case.first);
    let account = Account::new(model, first);
    let clauses = account.clauses.iter().map(|clause| ClauseView {
        name: clause.name.clone(),
        row: requirements.iter().position(|row| {
            row.it.name == clause.name
                && row
                    .it
                    .thread
                    .is_none_or(|thread| thread == account.thread())
        }),
        place: model.place(clause.span),
        text: clause.text.into(),
        source: clause.source(model).join("\n"),
        why: Sentence::new(&clause.why),
    });
    let history = first
        .history
        .iter()
        .rev()
        .map(|past| (past.number, &past.values));
    let dispatches = [(first.dispatch, &first.values)].into_iter().chain(history);
    let concerned = account.concerned();
    let mut variables = Vec::from_iter(
        dispatches
            .clone()
            .flat_map(|(_, values)| values.keys().copied()),
    );
    variables.sort();
    variables.dedup();
    let rows = |variable| {
        let columns = Vec::from_iter(
            dispatches
                .clone()
                .map(|(_, values)| account.fields(values, variable)),
        );
        let row = |field: usize| {
            (
                columns[0][field].0.clone(),
                concerned.contains(&variable),
                columns
                    .iter()
                    .map(|column| column[field].1.clone())
                    .collect(),
            )
        };
        Vec::from_iter((0..columns[0].len()).map(row))
    };
    FindingView {
        kind: first.kind,
        unit: if matches!(first.subject, Subject::Thread(_)) {
            "dispatch"
        } else {
            "frame"
        },
        thread: account.thread().into(),
        when: account.when(case.last_dispatch),
        count: text::counted(case.count, "time", "times"),
        injected: case.manifest.injects(first),
        gist: Sentence::new(&if account.clauses.is_empty() {
            account.gist()
        } else {
            String::new()
        }),
        blame: account.blame(),
        clauses: clauses.collect(),
        numbers: dispatches.clone().map(|(number, _)| number).collect(),
        values: variables.into_iter().flat_map(rows).collect(),
    }
}

impl Page {
    pub fn note(&mut self, event: &Event) {
        let pin = self.plots.note(event);
        if self.ledger.note(event).is_some() {
            self.pins.push(pin.unwrap_or_default());
        }
    }

    fn requirement<'m>(&self, it: Requirement<'m>, proofs: &Proofs) -> RequirementView<'m> {
        let tally = self.ledger.tally(it.thread, it.name);
        let mut statuses = Vec::from_iter(
            it.parts
                .iter()
                .filter_map(|part| proofs.get(part).map(String::as_str)),
        );
        statuses.sort_unstable();
        statuses.dedup();
        RequirementView {
            state: match it.status {
                Status::Unchecked => "unchecked",
                Status::Elided => "left out",
                Status::Checked if it.exercised || tally.is_some() => "yes",
                Status::Checked => "no",
            },
            failures: tally.map_or(0, |tally| tally.count),
            findings: tally
                .iter()
                .flat_map(|tally| &tally.cases)
                .take(8)
                .map(|case| case + 1)
                .collect(),
            proof: if it.status == Status::Elided {
                "proven".into()
            } else {
                statuses.join(", ")
            },
            it,
        }
    }

    pub fn render(
        mut self,
        manifest: Option<&Manifest>,
        summary: &Summary,
        proofs: &Proofs,
    ) -> String {
        self.plots.finish();
        let requirements = manifest
            .into_iter()
            .flat_map(|manifest| summary.requirements(manifest));
        let requirements = Vec::from_iter(requirements.map(|it| self.requirement(it, proofs)));
        let lanes = self.plots.lanes.iter().enumerate().map(|(index, lane)| {
            let pins = self
                .pins
                .iter()
                .enumerate()
                .filter(|(_, (lane, _))| *lane == index);
            let pins =
                Vec::from_iter(pins.map(|(case, (_, time))| (case + 1, self.plots.percent(*time))));
            LaneView {
                name: &lane.name,
                shading: chart::shading(lane),
                open: !pins.is_empty(),
                pins,
                charts: chart::charts(lane),
            }
        });
        let mut lanes = Vec::from_iter(lanes.filter(|lane| lane.open || lane.name != "system"));
        if let Some(richest) = lanes
            .iter()
            .all(|lane| !lane.open || lane.charts.is_empty())
            .then(|| lanes.iter_mut().max_by_key(|lane| lane.charts.len()))
            .flatten()
        {
            richest.open = true;
        }
        let totals = summary.totals();
        crate::render(&View {
            title: title(manifest),
            class: match summary.verdict(manifest) {
                Verdict::Clean => "clean",
                Verdict::Findings => "violated",
                Verdict::Inconclusive => "inconclusive",
            },
            verdict: text::verdict(manifest, summary),
            doubts: [
                manifest
                    .map(|manifest| text::unmet(manifest, summary))
                    .unwrap_or_default(),
                summary.doubts(manifest),
            ]
            .concat(),
            figures: vec![
                (summary.findings(), "findings"),
                (totals.judged, "dispatches judged"),
                (totals.lost, "lost"),
                (totals.outside_assumptions, "outside their assumptions"),
                (totals.frames, "frames"),
            ],
            manifest,
            width: self.plots.width(),
            ticks: self.plots.ticks(),
            lanes,
            findings: self
                .ledger
                .cases
                .iter()
                .map(|case| finding(case, &requirements))
                .collect(),
            unlisted: self.ledger.unlisted,
            has_proofs: requirements
                .iter()
                .any(|requirement| !requirement.proof.is_empty()),
            requirements,
        })
    }
}
