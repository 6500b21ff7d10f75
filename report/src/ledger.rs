//! The distinct findings of a run, each with its first occurrence and a count.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gumbomon_log::{Event, Finding, Identity, Kind, Manifest, Subject};

/// Past this many cases, a finding gets one only if it is the first of its kind for some requirement.
const MOST_CASES: usize = 200;

pub(crate) struct Case {
    pub manifest: Rc<Manifest>,
    /// The first that came whole, if any did.
    pub first: Finding,
    pub last_dispatch: u64,
    pub count: u64,
}

/// A thread's name, or `None` for the system, and a clause's name. Findings with no clause go by kind.
pub(crate) type Topic = (Option<String>, Result<String, Kind>);

#[derive(Default)]
pub(crate) struct Tally {
    pub count: u64,
    /// Of those, the ones that the scenario does not inject.
    pub unexpected: u64,
    pub cases: BTreeSet<usize>,
}

#[derive(Default)]
pub struct Ledger {
    manifest: Option<Rc<Manifest>>,
    pub(crate) cases: Vec<Case>,
    index: BTreeMap<(u64, Identity), usize>,
    pub(crate) tallies: BTreeMap<Topic, Tally>,
    /// Findings that are in the tallies, but in no case.
    pub(crate) unlisted: u64,
}

impl Ledger {
    /// Gives the index of the case that the event opens, if it opens one.
    pub fn note(&mut self, event: &Event) -> Option<usize> {
        match event {
            Event::Build(manifest) => self.manifest = Some(manifest.clone()),
            Event::Finding(finding) => return self.add(finding),
            _ => {}
        }
        None
    }

    fn add(&mut self, finding: &Finding) -> Option<usize> {
        let manifest = self.manifest.as_ref()?;
        let thread = match finding.subject {
            Subject::Thread(thread) => Some(&manifest.model.threads[thread].name),
            _ => None,
        };
        let mut topics = Vec::from_iter(
            finding
                .clause_names(&manifest.model)
                .into_iter()
                .map(|name| (thread.cloned(), Ok(name.into()))),
        );
        if topics.is_empty() {
            topics.push((thread.cloned(), Err(finding.kind)));
        }
        let unexpected = finding.kind != Kind::Reaction && !manifest.injects(finding);
        let is_news = |topic| {
            self.tallies
                .get(topic)
                .is_none_or(|tally: &Tally| unexpected && tally.unexpected == 0)
        };
        let key = (manifest.build, finding.identity());
        let opens = !self.index.contains_key(&key)
            && (self.cases.len() < MOST_CASES || topics.iter().any(is_news));
        if opens {
            self.index.insert(key.clone(), self.cases.len());
            self.cases.push(Case {
                manifest: manifest.clone(),
                first: finding.clone(),
                last_dispatch: 0,
                count: 0,
            });
        }
        let index = self.index.get(&key).copied();
        match index.map(|index| &mut self.cases[index]) {
            Some(case) => {
                (case.last_dispatch, case.count) =
                    (finding.last_dispatch, case.count + finding.count);
                if case.first.folded && !finding.folded {
                    case.first = finding.clone();
                }
            }
            None => self.unlisted += finding.count,
        }
        for topic in topics {
            let tally = self.tallies.entry(topic).or_default();
            tally.count += finding.count;
            tally.unexpected += finding.count * u64::from(unexpected);
            tally.cases.extend(index);
        }
        index.filter(|_| opens)
    }

    pub(crate) fn tally(&self, thread: Option<&str>, clause: &str) -> Option<&Tally> {
        self.tallies
            .get(&(thread.map(String::from), Ok(clause.into())))
    }
}
