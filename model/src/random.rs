//! Seeded random contracts and values, on which the readers of the typed form must agree.

pub use fastrand::Rng;

use crate::IntType::{I8, I16, I32, I64, Index, U8, U16, U32, U64};
use crate::*;

const INTS: [IntType; 8] = [I8, I16, I32, I64, U8, U16, U32, U64];
const FLOATS: [f64; 12] = [
    0.0,
    -0.0,
    1.0,
    -1.5,
    0.1,
    300.0,
    -3e9,
    3e38,
    1e308,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// A model of one thread, `t`, with this many clauses of any role, which use every operator.
pub fn model(seed: u64, clauses: usize) -> Model {
    let mut builder = Builder {
        rng: Rng::with_seed(seed),
        model: Model::default(),
        types: [Type::Bool, Type::F32, Type::F64].into(),
        names: Vec::new(),
        ports: Vec::new(),
        bound: 0,
    };
    builder.model.sources.push(Source {
        path: "random".into(),
        text: String::new(),
    });
    builder.types.extend(INTS.map(Type::Int));
    builder.named_types();
    (0..5).for_each(|index| builder.function(index));
    builder.thread(clauses);
    builder.model
}

/// A value that is often small, extreme or not a number.
pub fn value(rng: &mut Rng, model: &Model, ty: Type) -> Value {
    match ty {
        Type::Bool => Value::Bool(rng.bool()),
        Type::Int(int) => Value::Int(int.wrap(match rng.u8(..8) {
            0 => int.range().start() + rng.i128(0..2),
            1 => int.range().end() - rng.i128(0..2),
            2 => rng.i128(int.range()),
            3 => rng.i128(-2..70),
            _ => rng.i128(0..4),
        })),
        Type::F32 => Value::F32(pick(rng, &FLOATS) as f32),
        Type::F64 => Value::F64(pick(rng, &FLOATS)),
        Type::Named(id) => match &model.types[id].shape {
            Shape::Enum(names) => Value::Enum(rng.usize(..names.len())),
            Shape::Struct(fields) => {
                Value::Aggregate(fields.iter().map(|f| value(rng, model, f.ty)).collect())
            }
            &Shape::Array { element, length } => {
                Value::Aggregate((0..length).map(|_| value(rng, model, element)).collect())
            }
        },
    }
}

/// A value for every variable of a thread. Optional ports are sometimes empty.
pub fn values(rng: &mut Rng, model: &Model, thread: &Thread) -> Values {
    let entry = |variable| {
        let present = !thread.is_optional(variable) || rng.u8(..4) > 0;
        let ty = thread.type_of(variable);
        (variable, present.then(|| value(rng, model, ty)))
    };
    thread.variables().map(entry).collect()
}

/// An expression with no place in a source.
pub fn expr(kind: ExprKind, ty: Type) -> Expr {
    let span = Span::default();
    Expr { kind, ty, span }
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

struct Builder {
    rng: Rng,
    model: Model,
    types: Vec<Type>,
    /// The variables or parameters that are in scope.
    names: Vec<Expr>,
    /// Those of them that may be empty.
    ports: Vec<Variable>,
    /// The number of enclosing quantifiers.
    bound: usize,
}

impl Builder {
    fn any_type(&mut self) -> Type {
        // Named types come last, and are favoured.
        let first = pick(&mut self.rng, &[0, 0, self.types.len() - 4]);
        pick(&mut self.rng, &self.types[first..])
    }

    fn any_int(&mut self) -> Type {
        Type::Int(pick(&mut self.rng, &INTS))
    }

    fn any_number(&mut self) -> Type {
        let int = self.any_int();
        pick(&mut self.rng, &[int, int, int, int, Type::F32, Type::F64])
    }

    fn fields(&mut self, prefix: &str, count: usize) -> Vec<Field> {
        let field = |index| Field {
            name: format!("{prefix}{index}"),
            ty: self.any_type(),
            span: Span::default(),
        };
        (0..count).map(field).collect()
    }

    fn named_types(&mut self) {
        for id in 0..5 {
            let length = self.rng.usize(1..6);
            let shape = match id {
                0 => Shape::Enum((0..length).map(|index| format!("E{index}")).collect()),
                1 | 3 => Shape::Array {
                    element: self.any_type(),
                    length,
                },
                _ => Shape::Struct(self.fields("f", length - 1)),
            };
            self.model.types.push(TypeDef {
                package: "Data".into(),
                name: format!("T{id}"),
                shape,
                invariants: Vec::new(),
                span: Span::default(),
            });
            self.types.push(Type::Named(id));
        }
    }

    fn function(&mut self, index: usize) {
        let count = self.rng.usize(..3);
        let params = self.fields("p", count);
        let name = |(index, param): (usize, &Field)| expr(ExprKind::Param(index), param.ty);
        self.names = params.iter().enumerate().map(name).collect();
        let returns = [Type::Bool, self.any_type()][index % 2];
        let body = Some(self.expr(returns, 3));
        self.model.functions.push(Function {
            name: format!("g{index}"),
            owner: match index {
                0..3 => Owner::Library("Library".into()),
                _ => Owner::Thread(0),
            },
            text: String::new(),
            params,
            returns,
            body,
            span: Span::default(),
        });
    }

    fn ports(&mut self, prefix: &str) -> Vec<Port> {
        use PortKind::*;
        let fields = self.fields(prefix, 5).into_iter();
        let port = |(field, kind): (Field, PortKind)| Port {
            name: field.name,
            kind,
            ty: if kind == Event {
                Type::Int(U8)
            } else {
                field.ty
            },
            queue_size: 1,
            span: field.span,
        };
        let kinds = [Data, EventData, Data, Event, Data];
        fields.zip(kinds).map(port).collect()
    }

    fn thread(&mut self, clauses: usize) {
        let mut thread = Thread {
            name: "t".into(),
            classifier: "Random::T".into(),
            protocol: Protocol::Periodic,
            period_ns: None,
            execution_time_ns: None,
            stack_bytes: None,
            domain: None,
            state: self.fields("s", 3),
            inputs: self.ports("i"),
            outputs: self.ports("o"),
            clauses: Vec::new(),
            infoflows: Vec::new(),
            span: Span::default(),
        };
        for index in 0..clauses {
            let clause = self.clause(&thread, index);
            thread.clauses.push(clause);
        }
        self.model.threads.push(thread);
    }

    fn clause(&mut self, thread: &Thread, index: usize) -> Clause {
        let (role, phase) = match self.rng.u8(..12) {
            0 => (Role::Initialize, Phase::Initialize),
            1 | 2 => (Role::Assume, Phase::Assume),
            3 => (Role::Modifies(self.rng.usize(..3)), Phase::Guarantee),
            4..8 => (Role::Case, Phase::Guarantee),
            _ => (Role::Guarantee, Phase::Guarantee),
        };
        let name = |variable| expr(ExprKind::Variable(variable), thread.type_of(variable));
        let has_payload = |&v: &Variable| thread.port(v).is_none_or(|p| p.kind != PortKind::Event);
        let variables = || thread.variables_in(phase);
        self.names = variables().filter(has_payload).map(name).collect();
        self.ports = variables().filter(|&v| thread.is_optional(v)).collect();
        let (name, body) = match role {
            Role::Modifies(state) => {
                let [pre, post] = [Variable::Pre(state), Variable::Post(state)].map(name);
                let same = ExprKind::Binary(BinaryOp::Same, pre.into(), post.into());
                ("modifies".into(), expr(same, Type::Bool))
            }
            _ => (format!("c{index}"), self.expr(Type::Bool, 4)),
        };
        Clause {
            name,
            text: String::new(),
            role,
            handler: None,
            when: (role == Role::Case).then(|| self.expr(Type::Bool, 2)),
            body,
            span: Span::default(),
        }
    }

    fn boxed(&mut self, ty: Type, depth: u32) -> Box<Expr> {
        Box::new(self.expr(ty, depth))
    }

    fn expr(&mut self, ty: Type, depth: u32) -> Expr {
        let Some(depth) = depth.checked_sub(1) else {
            return self.name(ty, 0).unwrap_or_else(|| self.literal(ty, 0));
        };
        let kind = match (self.rng.u8(..12), ty) {
            (0, _) => ExprKind::If(
                self.boxed(Type::Bool, depth),
                self.boxed(ty, depth),
                self.boxed(ty, depth),
            ),
            (1 | 2, _) => return self.call(ty, depth).unwrap_or_else(|| self.expr(ty, depth)),
            (3, _) => return self.name(ty, depth).unwrap_or_else(|| self.expr(ty, depth)),
            (_, Type::Bool) => self.condition(depth),
            (4, _) => return self.literal(ty, depth),
            (_, Type::Named(_)) => return self.expr(ty, 0),
            _ => self.arithmetic(ty, depth),
        };
        expr(kind, ty)
    }

    fn literal(&mut self, ty: Type, depth: u32) -> Expr {
        let kind = match value(&mut self.rng, &self.model, ty) {
            Value::Bool(value) => ExprKind::Bool(value),
            Value::Int(value) => ExprKind::Int(value),
            Value::F32(value) => ExprKind::Float(f64::from(value).to_bits()),
            Value::F64(value) => ExprKind::Float(value.to_bits()),
            Value::Enum(index) => ExprKind::Enum(index),
            Value::Aggregate(_) => {
                let types = match self.model.shape(ty) {
                    Some(&Shape::Array { element, length }) => vec![element; length],
                    Some(Shape::Struct(fields)) => fields.iter().map(|field| field.ty).collect(),
                    _ => unreachable!("it is an aggregate"),
                };
                let part = |ty| self.expr(ty, depth.min(1));
                ExprKind::Aggregate(types.into_iter().map(part).collect())
            }
        };
        expr(kind, ty)
    }

    /// A variable or a part of one, if a few tries find one of this type.
    fn name(&mut self, ty: Type, depth: u32) -> Option<Expr> {
        for _ in 0..2 * self.names.len() {
            let mut whole = pick(&mut self.rng, &self.names);
            while whole.ty != ty {
                whole = match self.model.shape(whole.ty) {
                    Some(Shape::Struct(fields)) if !fields.is_empty() => {
                        let index = self.rng.usize(..fields.len());
                        expr(ExprKind::Field(whole.into(), index), fields[index].ty)
                    }
                    Some(&Shape::Array { element, .. }) => {
                        let index = match self.any_int() {
                            int if depth > 0 => self.expr(int, depth - 1),
                            _ => self.index(),
                        };
                        expr(ExprKind::Index(whole.into(), index.into()), element)
                    }
                    _ => break,
                };
            }
            if whole.ty == ty {
                return Some(whole);
            }
        }
        None
    }

    fn index(&mut self) -> Expr {
        let kind = match self.bound {
            1.. if self.rng.u8(..4) > 0 => ExprKind::Bound(self.rng.usize(..self.bound)),
            _ => ExprKind::Int(self.rng.i128(0..3)),
        };
        expr(kind, Type::Int(Index))
    }

    fn call(&mut self, ty: Type, depth: u32) -> Option<Expr> {
        let functions = &self.model.functions;
        let fitting = (0..functions.len()).filter(|&id| functions[id].returns == ty);
        let id = self.rng.choice(fitting.collect::<Vec<_>>())?;
        let params = functions[id].params.clone();
        let args = params.iter().map(|param| self.expr(param.ty, depth.min(1)));
        Some(expr(ExprKind::Call(id, args.collect()), ty))
    }

    fn condition(&mut self, depth: u32) -> ExprKind {
        use BinaryOp::*;
        let bool = Type::Bool;
        match self.rng.u8(..14) {
            0 => ExprKind::Not(self.boxed(bool, depth)),
            choice @ 1..=4 => {
                let parts = (0..self.rng.u8(2..4)).map(|_| self.expr(bool, depth));
                [ExprKind::And, ExprKind::Or][usize::from(choice % 2)](parts.collect())
            }
            5 => ExprKind::Implies(self.boxed(bool, depth), self.boxed(bool, depth)),
            6 if !self.ports.is_empty() => ExprKind::HasEvent(pick(&mut self.rng, &self.ports)),
            7 => self.quantified(depth),
            choice => {
                let (ty, ops) = match choice {
                    ..10 => (self.any_type(), &[Eq, Ne][..]),
                    _ => (self.any_number(), &[Eq, Ne, Lt, Le, Gt, Ge][..]),
                };
                let op = pick(&mut self.rng, ops);
                ExprKind::Binary(op, self.boxed(ty, depth), self.boxed(ty, depth))
            }
        }
    }

    fn quantified(&mut self, depth: u32) -> ExprKind {
        let low = self.index();
        let high = match self.rng.u8(..6) {
            0 => ExprKind::Size(self.boxed(Type::Named(1), 0)),
            // A negative bound becomes a range that is too long.
            1 if self.bound == 0 => ExprKind::Cast(self.boxed(Type::Int(I8), 1)),
            _ => ExprKind::Int(self.rng.i128(0..5)),
        };
        self.bound += 1;
        let body = self.expr(Type::Bool, depth);
        self.bound -= 1;
        ExprKind::Quantified(Box::new(Quantified {
            universal: self.rng.bool(),
            name: "i".into(),
            low,
            high: expr(high, Type::Int(Index)),
            inclusive: self.rng.bool(),
            body,
        }))
    }

    fn arithmetic(&mut self, ty: Type, depth: u32) -> ExprKind {
        use BinaryOp::*;
        let unsigned = matches!(ty, Type::Int(int) if !int.is_signed());
        let ops = match ty {
            Type::Int(_) => &[Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr][..],
            _ => &[Add, Sub, Mul, Div],
        };
        match (self.rng.u8(..10), ty) {
            (0, _) if !unsigned => ExprKind::Negate(self.boxed(ty, depth)),
            (1, Type::Int(_)) => ExprKind::Complement(self.boxed(ty, depth)),
            (2, _) => ExprKind::Cast(self.index().into()),
            (3 | 4, _) => {
                let number = self.any_number();
                let from = pick(&mut self.rng, &[number, number, number, Type::Bool]);
                ExprKind::Cast(self.boxed(from, depth))
            }
            _ => {
                let op = pick(&mut self.rng, ops);
                let right = [ty, self.any_int()][usize::from(matches!(op, Shl | Shr))];
                ExprKind::Binary(op, self.boxed(ty, depth), self.boxed(right, depth))
            }
        }
    }
}
