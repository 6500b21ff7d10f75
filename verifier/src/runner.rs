//! Shares tasks among the cores, and turns what they find into outcomes.

use std::sync::atomic::{AtomicUsize, Ordering};

use gumbomon_model::{Model, Span, ThreadId};

use crate::context::Context;
use crate::smt::{Cache, Memo, Prover, Solver, Undecided};
use crate::{Counterexample, Obligation, Outcome, Settings, Status};

/// Encoding recurses through nested expressions and the functions that they call.
pub const STACK_BYTES: usize = 256 << 20;

pub type Decision = Result<Verdict, Undecided>;

/// One obligation, and how to decide it.
pub struct Task<'a> {
    pub obligation: Obligation,
    pub thread: ThreadId,
    pub clauses: Vec<usize>,
    pub subject: Option<String>,
    pub span: Option<Span>,
    pub code_line: Option<usize>,
    decide: Box<dyn Fn(&Context) -> Decision + Sync + 'a>,
}

pub enum Verdict {
    Holds,
    /// It holds because this is contradictory.
    Vacuous(&'static str),
    Fails(Failure),
}

#[derive(Default)]
pub struct Failure {
    pub message: String,
    pub counterexample: Option<Counterexample>,
    /// The clauses at fault, if they are fewer than the task's.
    pub clauses: Option<Vec<usize>>,
    pub code_line: Option<usize>,
}

impl Failure {
    pub fn new(message: impl Into<String>, counterexample: Option<Counterexample>) -> Self {
        Failure {
            message: message.into(),
            counterexample,
            ..Failure::default()
        }
    }
}

impl From<Failure> for Decision {
    fn from(failure: Failure) -> Self {
        Ok(Verdict::Fails(failure))
    }
}

impl<'a> Task<'a> {
    pub fn new(
        obligation: Obligation,
        thread: ThreadId,
        clauses: Vec<usize>,
        decide: impl Fn(&Context) -> Decision + Sync + 'a,
    ) -> Self {
        let decide = Box::new(decide);
        Task {
            obligation,
            thread,
            clauses,
            subject: None,
            span: None,
            code_line: None,
            decide,
        }
    }

    pub fn about(self, subject: impl Into<String>) -> Self {
        Task {
            subject: Some(subject.into()),
            ..self
        }
    }

    fn outcome(&self, model: &Model, decision: Decision, assumptions: Vec<String>) -> Outcome {
        let vacuous = matches!(decision, Ok(Verdict::Vacuous(_)));
        let granting = assumptions.join(", and ");
        let said = |status, message: String| (status, Failure::new(message, None));
        let (status, failure) = match decision {
            Ok(Verdict::Fails(failure)) if assumptions.is_empty() => (Status::Refuted, failure),
            Ok(Verdict::Fails(failure)) => {
                let message = format!("if {granting}, {}", failure.message);
                (Status::Unknown, Failure { message, ..failure })
            }
            Ok(_) if !assumptions.is_empty() => {
                said(Status::Assumed, format!("it holds if {granting}"))
            }
            Ok(Verdict::Holds) => said(Status::Proven, String::new()),
            Ok(Verdict::Vacuous(what)) => {
                said(Status::Proven, format!("it holds only because {what}"))
            }
            Err(Undecided::Unknown(why)) => said(Status::Unknown, why),
            Err(Undecided::Timeout) => said(Status::Timeout, "the solver ran out of time".into()),
            Err(Undecided::Unsupported(form)) => {
                said(Status::Unsupported, format!("{form} is not supported"))
            }
            Err(Undecided::Unavailable(why)) => said(Status::Unavailable, why),
        };
        let thread = &model.threads[self.thread];
        let clause_ids = failure.clauses.unwrap_or_else(|| self.clauses.clone());
        let first = clause_ids
            .first()
            .map(|&clause| thread.clauses[clause].span);
        Outcome {
            obligation: self.obligation,
            thread: thread.name.clone(),
            clauses: clause_ids
                .iter()
                .map(|&clause| thread.clauses[clause].name.clone())
                .collect(),
            status,
            vacuous,
            subject: self.subject.clone(),
            message: failure.message,
            assumptions,
            counterexample: failure.counterexample,
            thread_id: self.thread,
            clause_ids,
            span: self.span.or(first).unwrap_or(thread.span),
            code_line: failure.code_line.or(self.code_line),
        }
    }
}

/// Decides the tasks. Unless the solver works, none is decided, however plain it is.
pub fn run(
    model: &Model,
    tasks: &[Task],
    settings: &Settings,
    trusts_timeouts: bool,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Vec<Outcome> {
    if tasks.is_empty() {
        return Vec::new();
    }
    let mut solver = Solver::new(&settings.solver);
    let cache = match solver.version() {
        Ok(solver_version) => Cache {
            folder: settings.cache.clone(),
            solver_version,
        },
        Err(why) => {
            let undecided = |task: &Task| Outcome {
                code_line: None,
                ..task.outcome(model, Err(why.clone()), Vec::new())
            };
            return tasks.iter().map(undecided).collect();
        }
    };
    let (memo, next, done) = (Memo::default(), AtomicUsize::new(0), AtomicUsize::new(0));
    let work = |solver| {
        let context = Context::new(model, Prover::new(solver, &cache, &memo, trusts_timeouts));
        let mut outcomes = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(task) = tasks.get(index) else {
                return outcomes;
            };
            context.prover.grant(settings.timeout);
            let mut decision = (task.decide)(&context);
            if let (false, Ok(Verdict::Fails(failure))) =
                (context.is_confirmed.replace(true), &mut decision)
            {
                failure.counterexample = None;
            }
            let assumptions = context.assumed.take().into_iter().collect();
            outcomes.push((index, task.outcome(model, decision, assumptions)));
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, tasks.len());
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let solvers =
        std::iter::once(solver).chain(std::iter::repeat_with(|| Solver::new(&settings.solver)));
    let mut outcomes: Vec<_> = std::thread::scope(|scope| {
        let start = |solver| {
            let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
            builder
                .spawn_scoped(scope, || work(solver))
                .expect("a thread can be started")
        };
        let workers: Vec<_> = solvers
            .take(cores.min(tasks.len()).min(MAX_WORKERS))
            .map(start)
            .collect();
        let finished = workers.into_iter().map(|worker| worker.join());
        finished
            .flat_map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    outcomes.sort_by_key(|&(index, _)| index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

/// Each worker encodes the model for itself, and has a solver of its own.
const MAX_WORKERS: usize = 8;
