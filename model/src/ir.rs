//! The typed form that SysML v2 and AADL lower to.
//!
//! Every index in it is in range, every expression is well typed, and neither functions nor types
//! are recursive. Recordings store it, so a change to its serde form is a change of their format.

use serde::{Deserialize, Serialize};

use crate::Expr;

/// An index into [`Model::types`].
pub type TypeId = usize;
/// An index into [`Model::functions`].
pub type FunctionId = usize;
/// An index into [`Model::threads`].
pub type ThreadId = usize;

/// One instantiated system with its contracts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The files that spans point into.
    pub sources: Vec<Source>,
    /// Each type comes after the types it contains.
    pub types: Vec<TypeDef>,
    /// Each function comes after the functions it calls.
    pub functions: Vec<Function>,
    /// The thread instances below the root, in declaration order. A model with no system has one
    /// for each thread definition, named after it.
    pub threads: Vec<Thread>,
    /// The root system's qualified name.
    pub root: Option<String>,
    /// Thread-to-thread connections, followed through every level.
    pub connections: Vec<Connection>,
    pub compositions: Vec<Composition>,
    pub frame_period_ns: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The path below the folder that the user named, with `/` separators; for a file that was
    /// named itself, its file name. Never absolute, so that generated code is the same anywhere.
    pub path: String,
    pub text: String,
}

/// A byte range of [`Model::sources`]`[file]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
    /// The line of `start`, from 1.
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Bool,
    /// `Character` is `U8`.
    Int(IntType),
    F32,
    F64,
    /// `String` is a named array of `U8`, padded with zeros.
    Named(TypeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum IntType {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    /// The type of sizes and quantified variables: `usize`, 64 bits wide.
    Index,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TypeDef {
    /// HAMR's Rust module for the package: nested packages are joined with `_`.
    pub package: String,
    /// HAMR's Rust name: AADL's `T.i` is `T_i`.
    pub name: String,
    pub shape: Shape,
    /// One function of a value of this type for each `inv` clause.
    pub invariants: Vec<FunctionId>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// Never empty.
    Enum(Vec<String>),
    /// Empty for a data type that the model leaves opaque.
    Struct(Vec<Field>),
    Array {
        element: Type,
        length: usize,
    },
}

/// A struct's field, a function's parameter or a state variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub owner: Owner,
    /// The description of an invariant; otherwise empty.
    pub text: String,
    pub params: Vec<Field>,
    pub returns: Type,
    /// `None` for a spec function, whose body the user supplies in Rust.
    pub body: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Owner {
    /// A GUMBO library, by its package's Rust name.
    Library(String),
    /// Each instance of a thread has its own copy of the thread's functions.
    Thread(ThreadId),
    /// A system that has compositions.
    System,
    /// An invariant of this type.
    Invariant(TypeId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    /// HAMR's instance name: the path below the root, joined with `_`.
    pub name: String,
    /// The qualified name of the thread's definition.
    pub classifier: String,
    pub protocol: Protocol,
    /// For a sporadic thread, the least time between dispatches.
    pub period_ns: Option<u64>,
    /// The upper end of `Compute_Execution_Time`.
    pub execution_time_ns: Option<u64>,
    pub stack_bytes: Option<u64>,
    /// Its own `Domain`, or that of the process around it.
    pub domain: Option<u64>,
    /// In declaration order, as are `inputs` and `outputs`.
    pub state: Vec<Field>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// Everything that is checked, written or derived. A clause's index is its number on the target.
    pub clauses: Vec<Clause>,
    /// `infoflow` clauses, which no single dispatch can be judged against.
    pub infoflows: Vec<Infoflow>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Protocol {
    Periodic,
    Sporadic,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Port {
    pub name: String,
    pub kind: PortKind,
    /// The payload. An event port has a meaningless `U8`, as in HAMR.
    pub ty: Type,
    /// `Queue_Size`; 1 unless the model says otherwise.
    pub queue_size: usize,
    pub span: Span,
}

/// In the order in which GUMBOX sorts parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum PortKind {
    Event,
    EventData,
    Data,
}

/// A requirement: `when` implies `body`, in Kleene logic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clause {
    /// The model's name. An invariant's clause has the `inv`'s name; a frame condition is `modifies`.
    pub name: String,
    /// The description, with continuation marks removed and its lines joined by `\n`.
    pub text: String,
    pub role: Role,
    /// The input port of the `handle` section that the clause is in.
    pub handler: Option<usize>,
    /// What the clause is conditional on, apart from its own operators: the conjunction of an event
    /// on its handler's port, an event on the port whose payload it constrains, and a case's `assume`.
    pub when: Option<Expr>,
    pub body: Expr,
    /// The whole clause, from its keyword on.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// An integration `assume` on this input port.
    IntegrationAssume(usize),
    /// An integration `guarantee` on this output port.
    IntegrationGuarantee(usize),
    /// A `guarantee` of the `initialize` section.
    Initialize,
    /// A general `assume` of `compute` or of a handler.
    Assume,
    /// A general `guarantee` of `compute` or of a handler.
    Guarantee,
    Case,
    /// One data invariant, applied to every part of this variable that has its type.
    Invariant(Variable),
    /// This state variable is missing from a `modifies` list, so a dispatch must not change it.
    Modifies(usize),
}

/// When a clause is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// After initialization, on the post-state and outputs.
    Initialize,
    /// On a dispatch's pre-state and inputs.
    Assume,
    /// On a whole dispatch whose assumptions held.
    Guarantee,
}

/// One value of a dispatch, by its index in the thread's `state`, `inputs` or `outputs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Variable {
    Pre(usize),
    Input(usize),
    Output(usize),
    Post(usize),
    /// In a composition's assertion only: an index into its `aliases`.
    Alias(usize),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Infoflow {
    pub name: String,
    pub span: Span,
}

/// From a thread's output port to another's input port. Both have one payload type, and either both
/// or neither are data ports. Only an event or event data input may have several senders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Connection {
    pub sender: ThreadId,
    pub output: usize,
    pub receiver: ThreadId,
    pub input: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Composition {
    pub name: String,
    /// The `ports` and `state` aliases.
    pub aliases: Vec<Alias>,
    pub schema: Vec<Step>,
    /// Every assertion once, however many properties inherit it.
    pub assertions: Vec<Assertion>,
    /// The properties that are not abstract.
    pub properties: Vec<Property>,
    pub span: Span,
}

/// The latest value of a thread's `Input`, `Output` or `Post` variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alias {
    pub name: String,
    pub thread: ThreadId,
    pub variable: Variable,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Dispatch(ThreadId),
    Label(String),
    /// Sequences that may interleave in any way.
    Split(Vec<Vec<Step>>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assertion {
    pub point: Point,
    pub text: String,
    pub body: Expr,
    pub span: Span,
}

/// A place in a schema. `occurrence` counts that thread's dispatches in the order written, from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Point {
    Start,
    End,
    Before { thread: ThreadId, occurrence: usize },
    After { thread: ThreadId, occurrence: usize },
    Label(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Property {
    pub name: String,
    pub text: String,
    /// Its own and its inherited assertions, as indices into [`Composition::assertions`].
    pub assertions: Vec<usize>,
    pub span: Span,
}

impl Model {
    /// The text that a span covers.
    pub fn text(&self, span: Span) -> &str {
        &self.sources[span.file as usize].text[span.start as usize..span.end as usize]
    }

    /// A span as `file:line`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.sources[span.file as usize].path, span.line)
    }

    pub fn thread_named(&self, name: &str) -> Option<ThreadId> {
        self.threads.iter().position(|thread| thread.name == name)
    }
}

impl Thread {
    /// Every value of a dispatch, in the order of a snapshot.
    pub fn variables(&self) -> impl Iterator<Item = Variable> + use<> {
        (0..self.state.len())
            .map(Variable::Pre)
            .chain((0..self.inputs.len()).map(Variable::Input))
            .chain((0..self.outputs.len()).map(Variable::Output))
            .chain((0..self.state.len()).map(Variable::Post))
    }

    /// The port that a variable is, if it is one.
    pub fn port(&self, variable: Variable) -> Option<&Port> {
        match variable {
            Variable::Input(index) => Some(&self.inputs[index]),
            Variable::Output(index) => Some(&self.outputs[index]),
            _ => None,
        }
    }

    /// Whether a variable may be empty: an event or event data port.
    pub fn is_optional(&self, variable: Variable) -> bool {
        self.port(variable)
            .is_some_and(|port| port.kind != PortKind::Data)
    }

    /// A variable's type; for a port, its payload's.
    pub fn type_of(&self, variable: Variable) -> Type {
        match variable {
            Variable::Pre(index) | Variable::Post(index) => self.state[index].ty,
            Variable::Input(index) => self.inputs[index].ty,
            Variable::Output(index) => self.outputs[index].ty,
            Variable::Alias(_) => unreachable!("aliases belong to compositions"),
        }
    }

    /// A variable's name as a GUMBOX parameter, which is also its key in JSON.
    pub fn parameter(&self, variable: Variable) -> String {
        match variable {
            Variable::Pre(index) => format!("In_{}", self.state[index].name),
            Variable::Post(index) => self.state[index].name.clone(),
            Variable::Input(index) => format!("api_{}", self.inputs[index].name),
            Variable::Output(index) => format!("api_{}", self.outputs[index].name),
            Variable::Alias(_) => unreachable!("aliases belong to compositions"),
        }
    }
}

impl Role {
    pub fn is_judged_in(self, phase: Phase) -> bool {
        match self {
            Role::IntegrationAssume(_)
            | Role::Assume
            | Role::Invariant(Variable::Pre(_) | Variable::Input(_)) => phase == Phase::Assume,
            Role::IntegrationGuarantee(_) | Role::Invariant(_) => phase != Phase::Assume,
            Role::Initialize => phase == Phase::Initialize,
            Role::Guarantee | Role::Case | Role::Modifies(_) => phase == Phase::Guarantee,
        }
    }
}

impl Clause {
    /// The variables that the clause mentions, in snapshot order.
    pub fn variables(&self) -> std::collections::BTreeSet<Variable> {
        self.when
            .iter()
            .chain([&self.body])
            .flat_map(Expr::variables)
            .collect()
    }
}

impl IntType {
    pub fn bits(self) -> u32 {
        match self {
            IntType::I8 | IntType::U8 => 8,
            IntType::I16 | IntType::U16 => 16,
            IntType::I32 | IntType::U32 => 32,
            IntType::I64 | IntType::U64 | IntType::Index => 64,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(
            self,
            IntType::I8 | IntType::I16 | IntType::I32 | IntType::I64
        )
    }

    pub fn range(self) -> std::ops::RangeInclusive<i128> {
        let values = 1i128 << self.bits();
        if self.is_signed() {
            -values / 2..=values / 2 - 1
        } else {
            0..=values - 1
        }
    }
}
