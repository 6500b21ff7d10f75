//! Follows connections through processes and systems, from thread to thread.

use std::collections::{HashMap, HashSet};

use gumbomon_model::{Connection, PortKind, Span, Variable};

use super::Lower;
use super::thread::Interface;
use crate::Diagnostic;
use crate::structure::{Feature, InstanceId, Instances, modes_ignored};
use crate::syntax::tree::{Direction, Link, PAYLOAD};
use crate::syntax::{Name, Path, join};

/// One direction of a feature of an instance. An `inout` port has two.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    instance: InstanceId,
    feature: usize,
    outward: bool,
}

/// What one end of a connection names: a feature, or all those of a group.
struct End {
    instance: InstanceId,
    features: Vec<usize>,
    /// How many names of the features' paths were written.
    written: usize,
}

struct Graph<'a, 't> {
    instances: &'a Instances<'t>,
    features: &'a [Vec<Feature<'t>>],
    /// The features of each instance, by the first name of their paths.
    by_name: HashMap<(InstanceId, String), Vec<usize>>,
    edges: HashMap<Node, Vec<(Node, Span)>>,
}

impl<'t> Lower<'_, 't> {
    pub(super) fn connect(
        &mut self,
        instances: &Instances<'t>,
        features: &[Vec<Feature<'t>>],
        threads: &HashMap<InstanceId, Interface>,
    ) {
        let graph = self.graph(instances, features);
        let port = |node: Node| {
            let thread = threads.get(&node.instance)?;
            Some((thread.id, thread.ports[node.feature]?))
        };
        let mut senders = HashMap::new();
        for (instance, features) in features.iter().enumerate() {
            for feature in 0..features.len() {
                let start = Node {
                    instance,
                    feature,
                    outward: true,
                };
                let Some((sender, Variable::Output(output))) = port(start) else {
                    continue;
                };
                let mut reached = vec![(start, None)];
                let mut seen = HashSet::new();
                let mut next = 0;
                while let Some(&(node, across)) =
                    reached.get(next).filter(|_| self.catalog.spend(1))
                {
                    next += 1;
                    for &(to, span) in graph.edges.get(&node).into_iter().flatten() {
                        // The link that goes across, not up or down, is the one to point at.
                        let across = across.or((!to.outward).then_some(span));
                        if self.catalog.spend(1) && seen.insert(to) {
                            reached.push((to, across));
                        }
                    }
                    if let (Some((receiver, Variable::Input(input))), Some(span)) =
                        (port(node), across)
                    {
                        let connection = Connection {
                            sender,
                            output,
                            receiver,
                            input,
                        };
                        self.add_connection(connection, span, &mut senders);
                    }
                }
            }
        }
    }

    fn add_connection(
        &mut self,
        connection: Connection,
        span: Span,
        senders: &mut HashMap<(usize, usize), Span>,
    ) {
        let [sender, receiver] =
            [connection.sender, connection.receiver].map(|id| &self.model.threads[id]);
        let (output, input) = (
            &sender.outputs[connection.output],
            &receiver.inputs[connection.input],
        );
        let from = format!("`{}.{}`", sender.name, output.name);
        let to = format!("`{}.{}`", receiver.name, input.name);
        let first = senders.insert((connection.receiver, connection.input), span);
        let error = if output.kind != input.kind {
            let [a, b] = [output.kind, input.kind].map(|kind| match kind {
                PortKind::Data => "a data port",
                PortKind::EventData => "an event data port",
                PortKind::Event => "an event port",
            });
            Diagnostic::error(span, format!("{from} is {a}, but {to} is {b}"))
        } else if output.ty != input.ty {
            let [a, b] = [output.ty, input.ty].map(|ty| self.describe(ty));
            Diagnostic::error(span, format!("{from} sends {a}, but {to} takes {b}"))
        } else if let Some(first) = first.filter(|_| input.kind == PortKind::Data) {
            Diagnostic::error(span, format!("the data port {to} has more than one sender"))
                .related(first, "another is connected here")
        } else {
            self.model.connections.push(connection);
            return;
        };
        self.found.push(error);
    }

    fn graph<'a>(
        &mut self,
        instances: &'a Instances<'t>,
        features: &'a [Vec<Feature<'t>>],
    ) -> Graph<'a, 't> {
        let mut graph = Graph {
            instances,
            features,
            by_name: HashMap::new(),
            edges: HashMap::new(),
        };
        for (instance, features) in features.iter().enumerate() {
            for (index, feature) in features.iter().enumerate() {
                let key = (instance, self.dialect.key(&feature.path[0].text));
                graph.by_name.entry(key).or_default().push(index);
            }
        }
        // Only a component with a thread in it can carry one's data.
        let mut carries = vec![false; instances.all.len()];
        for (id, instance) in instances.all.iter().enumerate().rev() {
            if let Some(parent) = instance
                .parent
                .filter(|_| instance.is_thread || carries[id])
            {
                carries[parent] = true;
            }
        }
        for (owner, instance) in instances
            .all
            .iter()
            .enumerate()
            .filter(|(_, i)| !i.is_thread)
        {
            let mut found = Vec::new();
            for member in &instance.view.members {
                let Some(link) = member.first(self.tree, |element| element.link.as_ref()) else {
                    continue;
                };
                let before = graph.edges.len();
                self.link(&mut graph, owner, link, &mut found);
                let modal = member.first(self.tree, |element| element.modal);
                found.extend(
                    modal
                        .filter(|_| graph.edges.len() > before)
                        .map(modes_ignored),
                );
            }
            if carries[owner] {
                self.found.append(&mut found);
            }
        }
        graph
    }

    fn link(&self, graph: &mut Graph, owner: InstanceId, link: &Link, found: &mut Vec<Diagnostic>) {
        let span = join(link.ends[0].span(), link.ends[1].span());
        let ends = link.ends.each_ref().map(|path| {
            let end = graph.end(owner, path);
            end.map_err(|error| found.extend(link.only_ports.then_some(error)))
                .ok()?
        });
        let [Some(a), Some(b)] = ends else { return };
        if !self.catalog.spend(a.features.len() + b.features.len()) {
            return;
        }
        let Some(pairs) = graph.pairs(&a, &b) else {
            found.push(Diagnostic::error(
                span,
                "the ports of these two ends do not match",
            ));
            return;
        };
        for pair in pairs {
            // Inside its owner, an input port is a source; seen from outside, an output is.
            let ends = [(a.instance, pair.0), (b.instance, pair.1)];
            let node = |end: usize, is_source: bool| Node {
                instance: ends[end].0,
                feature: ends[end].1,
                outward: is_source == (ends[end].0 != owner),
            };
            let [forward, backward] = [(0, 1), (1, 0)].map(|(from, to)| {
                let edge = [node(from, true), node(to, false)];
                edge.iter().all(|&node| graph.admits(node)).then_some(edge)
            });
            let backward = backward.filter(|_| link.bidirectional || forward.is_none());
            if forward.is_none() && backward.is_none() {
                let message = "the directions of these ports do not let data through";
                found.push(Diagnostic::error(span, message));
            }
            for [from, to] in forward.into_iter().chain(backward) {
                graph.edges.entry(from).or_default().push((to, span));
            }
        }
    }
}

impl Graph<'_, '_> {
    fn admits(&self, node: Node) -> bool {
        match self.features[node.instance][node.feature].direction {
            Some(Direction::In) => !node.outward,
            Some(Direction::Out) => node.outward,
            Some(Direction::Both) | None => true,
        }
    }

    /// `None` for an end on a part that holds no threads.
    fn end(&self, owner: InstanceId, path: &Path) -> Result<Option<End>, Diagnostic> {
        let (mut instance, mut names) = (owner, &path.0[..]);
        let dialect = self.instances.all[owner].view.dialect;
        let key = |name: &Name| dialect.key(&name.text);
        while let Some((first, rest)) = names.split_first() {
            let is_port = rest.is_empty() && self.by_name.contains_key(&(instance, key(first)));
            match self.instances.all[instance].parts.get(&first.text) {
                Some(&Some(part)) if !is_port => (instance, names) = (part, rest),
                Some(None) if !is_port => return Ok(None),
                _ => break,
            }
        }
        // A connection between whole parts says nothing about ports.
        let Some(first) = names.first() else {
            return Ok(None);
        };
        if names.len() > 1 && path.last().text == PAYLOAD {
            names = &names[..names.len() - 1];
        }
        let all = &self.features[instance];
        let candidates = self
            .by_name
            .get(&(instance, key(first)))
            .into_iter()
            .flatten();
        let features: Vec<_> = candidates
            .copied()
            .filter(|&index| {
                let path = &all[index].path;
                path.len() >= names.len() && names.iter().zip(path).all(|(a, b)| key(a) == key(b))
            })
            .collect();
        let view = &self.instances.all[instance].view;
        if !features.is_empty() {
            let written = names.len();
            return Ok(Some(End {
                instance,
                features,
                written,
            }));
        } else if view.lineage.problem.is_some() {
            return Ok(None);
        }
        let wanted = Path(names.to_vec());
        let is_known = self.by_name.contains_key(&(instance, key(first)));
        let (what, unknown) = match names.len() {
            2.. if !is_known => ("part", first),
            _ => ("port", wanted.last()),
        };
        let ports = all
            .iter()
            .flat_map(|feature| &feature.path)
            .map(|name| name.text.as_str());
        let message = format!("`{}` has no {what} `{}`", view.name().text, unknown.text);
        let names = ports.chain(self.instances.all[instance].parts.names());
        Err(Diagnostic::error(unknown.span, message).suggest(&unknown.text, names))
    }

    /// The members of two groups go together by name or, failing that, by position.
    fn pairs(&self, a: &End, b: &End) -> Option<Vec<(usize, usize)>> {
        let dialect = self.instances.all[a.instance].view.dialect;
        let rest = |end: &End, index: usize| -> Vec<_> {
            let names = self.features[end.instance][index].path[end.written..].iter();
            names.map(|name| dialect.key(&name.text)).collect()
        };
        let targets: HashMap<_, _> = b.features.iter().map(|&to| (rest(b, to), to)).collect();
        let sources = a.features.iter().copied();
        let by_name = sources
            .clone()
            .filter_map(|from| Some((from, *targets.get(&rest(a, from))?)));
        let by_name: Vec<_> = by_name.collect();
        if by_name.len() == a.features.len().min(b.features.len()) {
            return Some(by_name);
        }
        let by_position = sources.zip(b.features.iter().copied());
        (a.features.len() == b.features.len()).then(|| by_position.collect())
    }
}
