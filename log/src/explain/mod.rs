//! Why a clause failed: the clause as written, and the values of the parts that decided it.

mod notation;
mod reasons;

use std::cell::{Cell, RefCell};

use gumbomon_model::{Evaluator, Expr, Model, Scope, Span, Truth, Value, Values};

pub use self::notation::Focus;
use self::reasons::Mood;
use crate::{Finding, Subject};

/// How many parts of one clause are put into words. Nested calls can have exponentially many.
const MOST_PARTS: u32 = 32;

/// One failed clause or assertion of a finding.
pub struct Explanation<'m> {
    pub name: String,
    /// The requirement in prose.
    pub text: &'m str,
    pub span: Span,
    /// A sentence, with expressions and values between backticks. Empty for a count of repeats.
    pub why: String,
    pub focus: Focus,
}

impl Explanation<'_> {
    /// The lines of the clause as the model has it, without its description and its indentation.
    pub fn source(&self, model: &Model) -> Vec<String> {
        let source = model.text(self.span);
        let described = source
            .split_once('"')
            .filter(|_| !self.text.is_empty())
            .and_then(|(before, rest)| {
                let mut escaped = false;
                let end = rest.find(|c| {
                    let closes = !escaped && c == '"';
                    escaped = !escaped && c == '\\';
                    closes
                })?;
                Some(format!("{}{}", before.trim_end(), &rest[end + 1..]))
            });
        let mut lines = described
            .as_deref()
            .unwrap_or(source)
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.is_empty());
        let (first, rest) = (lines.next(), Vec::from_iter(lines));
        let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let least = rest.iter().map(|line| indent(line)).min().unwrap_or(0);
        first
            .map(String::from)
            .into_iter()
            .chain(rest.iter().map(|line| format!("  {}", &line[least..])))
            .collect()
    }
}

/// What the parameters and bound variables of an expression stand for.
#[derive(Clone, Default)]
struct Env {
    params: Vec<Value>,
    /// The parameters' arguments, as written.
    arguments: Vec<String>,
    bound: Vec<u64>,
}

struct Context<'a> {
    evaluator: &'a Evaluator<'a>,
    subject: Subject,
    values: &'a Values,
    focus: RefCell<Focus>,
    room: Cell<u32>,
}

impl Context<'_> {
    fn model(&self) -> &Model {
        self.evaluator.model()
    }

    fn value(&self, expr: &Expr, env: &Env) -> Option<Value> {
        self.evaluator.eval(
            expr,
            Scope {
                values: self.values,
                params: &env.params,
                bound: &env.bound,
            },
        )
    }

    fn truth(&self, expr: &Expr, env: &Env) -> Truth {
        self.value(expr, env)?.as_bool()
    }

    fn has_room(&self) -> bool {
        self.room.get() != 0
    }

    fn spend(&self) -> bool {
        self.room.replace(self.room.get().saturating_sub(1)) != 0
    }

    fn why(&self, when: Option<&Expr>, body: &Expr) -> String {
        let env = Env::default();
        if self.truth(body, &env) == Some(true)
            || when.is_some_and(|when| self.truth(when, &env) == Some(false))
        {
            return "the monitor found it broken, but it holds on the values that the monitor sent"
                .into();
        }
        match when {
            None => self.reason(body, &env, Mood::Demand),
            Some(when) if self.truth(when, &env).is_none() => self.reason(when, &env, Mood::Fact),
            Some(when) => {
                let given = self.reason(when, &env, Mood::Fact);
                self.room.set(MOST_PARTS);
                let so = if self.truth(body, &env).is_some() {
                    "so"
                } else {
                    "and"
                };
                format!("{given}, {so} {}", self.reason(body, &env, Mood::Demand))
            }
        }
    }
}

/// Explains each clause that a finding names.
pub fn explain<'m>(evaluator: &Evaluator<'m>, finding: &Finding) -> Vec<Explanation<'m>> {
    let model = evaluator.model();
    let explanation = |name, text, span, when: Option<&Expr>, body| {
        let (mut why, mut focus) = Default::default();
        if !finding.folded {
            let context = Context {
                evaluator,
                subject: finding.subject,
                values: &finding.values,
                focus: RefCell::default(),
                room: MOST_PARTS.into(),
            };
            (why, focus) = (context.why(when, body), context.focus.take());
        }
        Explanation {
            name,
            text,
            span,
            why,
            focus,
        }
    };
    match finding.subject {
        Subject::Thread(thread) => {
            let clauses = finding
                .clauses
                .iter()
                .map(|clause| &model.threads[thread].clauses[*clause]);
            let mut all = Vec::from_iter(clauses.map(|clause| {
                explanation(
                    clause.name.clone(),
                    &clause.text,
                    clause.span,
                    clause.when.as_ref(),
                    &clause.body,
                )
            }));
            // One invariant is a clause for each variable that it applies to.
            all.dedup_by(|next, first| {
                let same = (&next.name, next.span) == (&first.name, first.span);
                if same && !next.why.is_empty() {
                    first.why = format!("{}; and {}", first.why, next.why);
                    first.focus.extend(&next.focus);
                }
                same
            });
            all
        }
        Subject::Assertion(composition, index) => {
            let assertion = &model.compositions[composition].assertions[index];
            let property = crate::properties(model, (composition, index))
                .next()
                .filter(|_| assertion.text.is_empty());
            let text = property.map_or(&assertion.text, |property| &property.text);
            vec![explanation(
                finding.clause_names(model).join(", "),
                text,
                assertion.span,
                None,
                &assertion.body,
            )]
        }
        Subject::System => Vec::new(),
    }
}
