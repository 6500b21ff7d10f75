//! `gumbomon eval`: asks a thread's contract about values.

use std::cell::OnceCell;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use gumbomon_compiler::Options;
use gumbomon_model::{Evaluator, Model, Oracle, Parameter, Thread, Values, conjunction};
use serde_json::Value as Json;

use super::load;
use crate::exit::Exit;

/// Ask a thread's contract about values
///
/// Reads lines such as {"values": {"api_temp": {"degrees": 97}}} from standard input. Answers each
/// with true, false, "undefined" or "unchecked" for every GUMBOX function whose parameters it gives.
#[derive(clap::Args)]
pub struct Args {
    /// The model's files or folders
    #[arg(required = true)]
    model: Vec<PathBuf>,
    /// The thread, by its instance name
    #[arg(long)]
    thread: String,
    /// The root system, where the model has several
    #[arg(long)]
    system: Option<String>,
    /// Take Boolean spec functions as true
    #[arg(long)]
    spec_true: bool,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let options = Options {
        system: args.system,
        thread: Some(args.thread.clone()),
    };
    let model = load::model(&args.model, &options)?;
    let thread = model.thread_named(&args.thread).ok_or_else(|| {
        let names: Vec<_> = model.threads.iter().map(|thread| &*thread.name).collect();
        anyhow!(
            "there is no thread {:?}; the model has {}",
            args.thread,
            names.join(", ")
        )
    })?;
    Contract::new(&model, &model.threads[thread], args.spec_true).serve()
}

#[derive(serde::Deserialize)]
#[serde(expecting = r#"an object such as {"values": {}}"#)]
struct Question {
    values: Json,
}

struct Contract<'m> {
    evaluator: Evaluator<'m>,
    thread: &'m Thread,
    /// Each with its name in JSON.
    oracles: Vec<(String, Oracle)>,
    /// For each clause, whether it depends on a spec function with no value.
    unchecked: Vec<bool>,
    exit: Exit,
}

impl<'m> Contract<'m> {
    fn new(model: &'m Model, thread: &'m Thread, spec_true: bool) -> Self {
        let evaluator = Evaluator::new(model, spec_true);
        let named = |oracle: Oracle| (Json::from(&*oracle.name).to_string(), oracle);
        Contract {
            oracles: thread.oracles().into_iter().map(named).collect(),
            unchecked: thread
                .clauses
                .iter()
                .map(|c| evaluator.is_unchecked(c))
                .collect(),
            evaluator,
            thread,
            exit: Exit::Clean,
        }
    }

    fn serve(mut self) -> anyhow::Result<Exit> {
        let mut input = BufReader::with_capacity(1 << 16, io::stdin().lock());
        let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let mut line = String::new();
        for number in 1.. {
            // Whoever writes the questions may be waiting for the answers so far.
            if !input.buffer().contains(&b'\n') {
                output.flush()?;
            }
            let place = || format!("line {number} of the input");
            line.clear();
            if input.read_line(&mut line).with_context(place)? == 0 {
                break;
            }
            let text = line.trim_start_matches('\u{feff}').trim_end();
            if !text.is_empty() {
                let values = self.parse(text).with_context(place)?;
                self.answer(&values, &mut output)?;
            }
        }
        Ok(self.exit)
    }

    fn parse(&self, line: &str) -> anyhow::Result<Values> {
        let question: Question = serde_json::from_str(line)
            .map_err(|error| anyhow!(error.to_string().replace(" line 1 column ", " column ")))?;
        Ok(self
            .evaluator
            .model()
            .values_from_json(self.thread, &question.values)?)
    }

    fn answer(&mut self, values: &Values, output: &mut impl Write) -> io::Result<()> {
        let truths = vec![OnceCell::new(); self.thread.clauses.len()];
        let truth = |&index: &usize| {
            *truths[index]
                .get_or_init(|| self.evaluator.clause(&self.thread.clauses[index], values))
        };
        let is_given = |param: &Parameter| {
            (values.get(&param.variable)).is_some_and(|value| param.optional || value.is_some())
        };
        let mut separator = "";
        output.write_all(b"{")?;
        for (name, oracle) in &self.oracles {
            if !oracle.params.iter().all(is_given) {
                continue;
            }
            let checked = oracle
                .clauses
                .iter()
                .filter(|&&index| !self.unchecked[index]);
            let answer = match conjunction(checked.clone().map(truth)) {
                Some(false) => "false",
                _ if checked.count() < oracle.clauses.len() => {
                    self.exit = Exit::Inconclusive;
                    r#""unchecked""#
                }
                Some(true) => "true",
                None => r#""undefined""#,
            };
            write!(output, "{separator}{name}:{answer}")?;
            separator = ",";
        }
        output.write_all(b"}\n")
    }
}
