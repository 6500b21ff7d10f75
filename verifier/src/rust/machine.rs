//! Runs a program on symbolic values, down all its paths at once.
//!
//! Both branches of a choice run, and each write takes effect only where its path is live. A panic
//! is noted, and the run goes on with values that mean nothing on that path.

use std::collections::BTreeMap;
use std::mem::{replace, take};

use gumbomon_model::BinaryOp;

use super::tree::{Function, Line, Local, Node, Overflow, Pattern, Program};
use super::types::Types;
use crate::encode::{MAX_STEPS, too_long};
use crate::smt::{FALSE, TRUE, Term, Terms, Undecided};
use crate::sym::{self, Scalar, Sym};

type Result<T> = std::result::Result<T, Undecided>;

#[derive(Default)]
pub struct Effects {
    /// In the order in which they are reached.
    pub panics: Vec<Panic>,
    /// The value of `injected!` for each fault that may be injected.
    pub faults: BTreeMap<String, Term>,
}

pub struct Panic {
    pub when: Term,
    pub cause: String,
    pub line: Line,
}

#[derive(Default)]
struct Frame {
    locals: Vec<Option<Sym>>,
    returned: Vec<(Term, Sym)>,
    /// The paths that have left the current round of the innermost loop for the next.
    continued: Vec<Term>,
    broken: Vec<Term>,
}

struct Place {
    root: Root,
    path: Vec<Step>,
}

enum Root {
    Local(Local),
    Value(Sym),
}

enum Step {
    Field(usize),
    Index(Sym),
}

pub struct Machine<'a> {
    t: &'a Terms,
    functions: &'a [Function],
    types: &'a Types,
    effects: Effects,
    frame: Frame,
    /// When the current point is reached.
    live: Term,
    limit: usize,
}

impl Program {
    /// Calls the entry point, and leaves in `args` what it wrote to them.
    pub fn run(&self, t: &Terms, args: &mut [Sym]) -> Result<(Sym, Effects)> {
        let mut machine = Machine::new(t, &self.functions, &self.types);
        let result = machine.call(
            self.functions.last().expect("there is an entry point"),
            args,
        )?;
        Ok((result, machine.effects))
    }
}

fn unit() -> Sym {
    Sym::Parts([].into())
}

impl<'a> Machine<'a> {
    pub fn new(t: &'a Terms, functions: &'a [Function], types: &'a Types) -> Self {
        let (effects, frame) = Default::default();
        Machine {
            t,
            functions,
            types,
            effects,
            frame,
            live: TRUE,
            limit: t.work() + MAX_STEPS,
        }
    }

    pub fn call(&mut self, function: &Function, args: &mut [Sym]) -> Result<Sym> {
        let mut locals: Vec<_> = args.iter().cloned().map(Some).collect();
        locals.resize(function.locals, None);
        let (outer, live) = (
            replace(
                &mut self.frame,
                Frame {
                    locals,
                    ..Frame::default()
                },
            ),
            self.live,
        );
        let last = self.eval(&function.body)?;
        let frame = replace(&mut self.frame, outer);
        self.live = live;
        args.iter_mut()
            .zip(frame.locals.into_iter().flatten())
            .for_each(|(arg, local)| *arg = local);
        Ok((frame.returned.iter()).rfold(last, |later, (when, value)| {
            sym::ite(self.t, *when, value, &later)
        }))
    }

    fn require(&mut self, safe: Term, cause: &str, line: Line) {
        let when = self.t.and([self.live, self.t.not(safe)]);
        if when != FALSE {
            self.effects.panics.push(Panic {
                when,
                cause: cause.into(),
                line,
            });
        }
    }

    fn eval(&mut self, node: &Node) -> Result<Sym> {
        let (t, types) = (self.t, self.types);
        t.spend(1);
        if t.work() > self.limit {
            return Err(too_long());
        }
        let scalar = |ty| types.scalar(ty).expect("it is a number");
        Ok(match node {
            Node::Int(value, ty) => scalar(ty).constant(t, *value),
            Node::Float(digits, ty) => match scalar(ty).width() {
                32 => sym::float(
                    t,
                    digits.parse::<f32>().expect("a float literal").into(),
                    32,
                ),
                _ => sym::float(t, digits.parse().expect("a float literal"), 64),
            },
            Node::Constant(kind, value) => kind.constant(t, *value),
            Node::Default(ty) => types.default_value(t, ty),
            Node::Local(_) | Node::Field(..) | Node::Index(..) => {
                let place = self.locate(node)?;
                self.read(&place)?
            }
            Node::Parts(parts) => Sym::Parts(
                parts
                    .iter()
                    .map(|part| self.eval(part))
                    .collect::<Result<_>>()?,
            ),
            Node::Repeat(element, length) => Sym::Parts(vec![self.eval(element)?; *length].into()),
            Node::Range(bounds, inclusive) => {
                let (start, end) = (self.eval(&bounds[0])?, self.eval(&bounds[1])?);
                let Some((first, last)) = start.as_integer(t).zip(end.as_integer(t)) else {
                    return Err(Undecided::Unsupported(
                        "a loop whose bounds are not constant".into(),
                    ));
                };
                if last - first > MAX_STEPS as i128 / 8 {
                    return Err(too_long());
                }
                Sym::Parts(
                    (first..last + i128::from(*inclusive))
                        .map(|it| start.scalar().1.constant(t, it))
                        .collect(),
                )
            }
            Node::Some(payload) => Sym::Optional(TRUE, self.eval(payload)?.into()),
            Node::Not(operand) => sym::complement(t, &self.eval(operand)?),
            Node::Negate(operand, line) => {
                let (value, fits) = sym::negate(t, &self.eval(operand)?);
                self.require(fits, "a negation overflows", *line);
                value
            }
            Node::Binary(op, overflow, operands) => {
                let (a, b) = (self.eval(&operands[0])?, self.eval(&operands[1])?);
                self.binary(*op, *overflow, &a, &b)
            }
            Node::Cast(operand, ty) => sym::cast(t, &self.eval(operand)?, scalar(ty)),
            Node::Block(steps) => steps.iter().try_fold(unit(), |_, step| self.eval(step))?,
            Node::Assign(op, operands) => {
                // Rust evaluates the value before the place.
                let (mut value, place) = (self.eval(&operands[1])?, self.locate(&operands[0])?);
                if let Some((op, line)) = *op {
                    value = self.binary(op, Overflow::Panics(line), &self.read(&place)?, &value);
                }
                self.write(&place, &value)?;
                unit()
            }
            Node::If(parts) => self.choice(parts)?,
            Node::Test(pattern, value) => {
                let value = self.eval(value)?;
                Sym::bool(self.test(pattern, &value, TRUE)?)
            }
            Node::For(pattern, parts) => {
                let elements = self.eval(&parts[0])?;
                let outer = (
                    take(&mut self.frame.continued),
                    take(&mut self.frame.broken),
                );
                for element in elements.parts() {
                    self.test(pattern, element, TRUE)?;
                    self.eval(&parts[1])?;
                    self.live = t.or(self.frame.continued.drain(..).chain([self.live]));
                }
                self.live = t.or(self.frame.broken.drain(..).chain([self.live]));
                (self.frame.continued, self.frame.broken) = outer;
                unit()
            }
            Node::Break | Node::Continue => {
                let paths = if matches!(node, Node::Break) {
                    &mut self.frame.broken
                } else {
                    &mut self.frame.continued
                };
                paths.push(replace(&mut self.live, FALSE));
                unit()
            }
            Node::Return(value) => {
                let value = self.eval(value)?;
                self.frame
                    .returned
                    .push((replace(&mut self.live, FALSE), value));
                unit()
            }
            Node::Panic(cause, line) => {
                self.require(FALSE, cause, *line);
                unit()
            }
            Node::Call(function, args) => {
                let (mut values, mut places) = (Vec::new(), Vec::new());
                for (arg, _) in args {
                    places.push(self.locate(arg)?);
                    values.push(self.read(&places[places.len() - 1])?);
                }
                let result = self.call(&self.functions[*function], &mut values)?;
                for ((place, value), _) in places
                    .iter()
                    .zip(&values)
                    .zip(args)
                    .filter(|(_, arg)| arg.1)
                {
                    self.write(place, value)?;
                }
                result
            }
            Node::Injected(fault) => Sym::bool(
                *self
                    .effects
                    .faults
                    .entry(fault.clone())
                    .or_insert_with(|| t.var(0)),
            ),
        })
    }

    fn choice(&mut self, [test, yes, no]: &[Node; 3]) -> Result<Sym> {
        let (t, test) = (self.t, self.eval(test)?.term());
        if test == TRUE || test == FALSE {
            return self.eval(if test == TRUE { yes } else { no });
        }
        let before = self.live;
        let mut branch = |condition, node| {
            let entered = t.and([before, condition]);
            self.live = entered;
            Ok((self.eval(node)?, self.live, self.live == entered))
        };
        let (yes, no) = (branch(test, yes)?, branch(t.not(test), no)?);
        self.live = if yes.2 && no.2 {
            before
        } else {
            t.or([yes.1, no.1])
        };
        Ok(sym::ite(t, test, &yes.0, &no.0))
    }

    fn binary(&mut self, op: BinaryOp, overflow: Overflow, a: &Sym, b: &Sym) -> Sym {
        let (t, (value, fits)) = (self.t, sym::binary(self.t, op, a, b));
        match overflow {
            Overflow::Wraps => value,
            Overflow::GivesNone => Sym::Optional(fits, value.into()),
            Overflow::Panics(line) => {
                let cause = match op {
                    BinaryOp::Add => "an addition overflows",
                    BinaryOp::Sub => "a subtraction overflows",
                    BinaryOp::Mul => "a multiplication overflows",
                    BinaryOp::Div | BinaryOp::Rem => "a division is by zero, or overflows",
                    _ => "a shift is too far",
                };
                self.require(fits, cause, line);
                value
            }
            Overflow::Saturates => {
                let kind @ Scalar::Int(int) = a.scalar().1 else {
                    unreachable!("only integers saturate")
                };
                let [a_negative, b_negative] =
                    [a, b].map(|it| sym::less(t, it, &kind.constant(t, 0)));
                let too_low = match op {
                    BinaryOp::Add => b_negative,
                    BinaryOp::Sub => t.not(b_negative),
                    _ => t.not(t.eq(a_negative, b_negative)),
                };
                let [min, max] =
                    [int.range().start(), int.range().end()].map(|&it| kind.constant(t, it));
                sym::ite(t, fits, &value, &sym::ite(t, too_low, &min, &max))
            }
        }
    }

    /// Whether a value matches. The pattern's locals are bound where `binds` is true.
    fn test(&mut self, pattern: &Pattern, value: &Sym, binds: Term) -> Result<Term> {
        let t = self.t;
        Ok(match pattern {
            Pattern::Any => TRUE,
            Pattern::Bind(local, inner) => {
                let slot = &mut self.frame.locals[*local];
                *slot = Some(sym::ite(t, binds, value, slot.as_ref().unwrap_or(value)));
                self.test(inner, value, binds)?
            }
            Pattern::Compare(op, constant) => {
                sym::binary(t, *op, value, &self.eval(constant)?).0.term()
            }
            Pattern::Some(inner) => t.and([
                value.payload().0,
                self.test(inner, value.payload().1, binds)?,
            ]),
            Pattern::Parts(parts) => {
                let tests = parts
                    .iter()
                    .map(|(index, part)| self.test(part, &value.parts()[*index], binds));
                t.and(tests.collect::<Result<Vec<_>>>()?)
            }
            Pattern::All(parts) => t.and(
                parts
                    .iter()
                    .map(|part| self.test(part, value, binds))
                    .collect::<Result<Vec<_>>>()?,
            ),
            // Each alternative overwrites the bindings, unless an earlier one matched.
            Pattern::Or(cases) => cases.iter().try_fold(FALSE, |matched, case| {
                Ok(t.or([
                    matched,
                    self.test(case, value, t.and([binds, t.not(matched)]))?,
                ]))
            })?,
        })
    }

    fn locate(&mut self, node: &Node) -> Result<Place> {
        let (mut place, step) = match node {
            Node::Local(local) => {
                return Ok(Place {
                    root: Root::Local(*local),
                    path: Vec::new(),
                });
            }
            Node::Field(whole, field) => (self.locate(whole)?, Step::Field(*field)),
            Node::Index(operands, line) => {
                let (array, index) = (self.locate(&operands[0])?, self.eval(&operands[1])?);
                let inside = sym::is_below(self.t, &index, self.read(&array)?.parts().len());
                self.require(inside, "an index is out of range", *line);
                (array, Step::Index(index))
            }
            _ => {
                return Ok(Place {
                    root: Root::Value(self.eval(node)?),
                    path: Vec::new(),
                });
            }
        };
        place.path.push(step);
        Ok(place)
    }

    fn local(&self, local: Local) -> Result<&Sym> {
        // Code that compiles binds a local on every path to its use.
        (self.frame.locals[local].as_ref())
            .ok_or_else(|| Undecided::Unsupported("a variable that may have no value".into()))
    }

    fn read(&self, place: &Place) -> Result<Sym> {
        let root = match &place.root {
            Root::Local(local) => self.local(*local)?,
            Root::Value(value) => value,
        };
        Ok(place
            .path
            .iter()
            .fold(root.clone(), |whole, step| match step {
                Step::Field(field) => whole.parts()[*field].clone(),
                Step::Index(index) => sym::element(self.t, whole.parts(), index)
                    .expect("empty arrays are not indexed"),
            }))
    }

    fn write(&mut self, place: &Place, value: &Sym) -> Result<()> {
        if let Root::Local(local) = place.root {
            self.frame.locals[local] = Some(updated(
                self.t,
                self.local(local)?,
                &place.path,
                self.live,
                value,
            ));
        }
        Ok(())
    }
}

/// `whole`, with `value` at the end of a path if a condition holds.
fn updated(t: &Terms, whole: &Sym, path: &[Step], when: Term, value: &Sym) -> Sym {
    let Some((step, rest)) = path.split_first() else {
        return sym::ite(t, when, value, whole);
    };
    let mut parts = whole.parts().to_vec();
    t.spend(parts.len() / 64);
    let constant = match step {
        Step::Field(field) => Ok(*field),
        Step::Index(index) => index.as_integer(t).map(|index| index as usize).ok_or(index),
    };
    match constant {
        Ok(at) => parts
            .get_mut(at)
            .into_iter()
            .for_each(|part| *part = updated(t, part, rest, when, value)),
        Err(index) => {
            for (at, part) in parts.iter_mut().enumerate() {
                *part = updated(
                    t,
                    part,
                    rest,
                    t.and([when, sym::is_at(t, index, at)]),
                    value,
                );
            }
        }
    }
    Sym::Parts(parts.into())
}
