//! Functions that call each other deeply take linear time, evaluated or compiled.

use gumbomon_model::random::{self, expr};
use gumbomon_model::{
    BinaryOp, Expr, ExprKind, Field, Function, IntType, Model, Owner, Role, Span, Type, Variable,
};

use crate::compiled::{Subject, compare};

const U64: Type = Type::Int(IntType::U64);

/// A guarantee on the last of 200 functions, each of which calls those at these distances below it.
fn chain(distances: [usize; 2]) -> Model {
    let binary = |op, a: Expr, b: Expr, ty| expr(ExprKind::Binary(op, a.into(), b.into()), ty);
    let call = |id, arg| expr(ExprKind::Call(id, vec![arg]), U64);
    let (x, span) = (expr(ExprKind::Param(0), U64), Span::default());
    let mut model = random::model(0, 1);
    model.functions.clear();
    for id in 0..200 {
        let [a, b] = distances.map(|distance| match usize::checked_sub(id, distance) {
            Some(callee) => call(callee, x.clone()),
            None => binary(BinaryOp::Add, x.clone(), x.clone(), U64),
        });
        model.functions.push(Function {
            name: format!("f{id}"),
            owner: Owner::Thread(0),
            text: String::new(),
            params: vec![Field {
                name: "x".into(),
                ty: U64,
                span,
            }],
            returns: U64,
            body: Some(binary(BinaryOp::BitOr, a, b, U64)),
            span,
        });
    }
    let thread = &mut model.threads[0];
    thread.state[0].ty = U64;
    let last = |variable| call(199, expr(ExprKind::Variable(variable), U64));
    let clause = &mut thread.clauses[0];
    (clause.role, clause.when) = (Role::Guarantee, None);
    clause.body = binary(
        BinaryOp::Lt,
        last(Variable::Pre(0)),
        last(Variable::Post(0)),
        Type::Bool,
    );
    model
}

#[test]
fn deep_calls_do_not_blow_up() {
    let subjects = [("doubling", [1, 1]), ("fibonacci", [1, 2])];
    let subjects = subjects.map(|(name, distances)| Subject::random(name, chain(distances), 40));
    let printed = compare("deep", &subjects, "");
    for verdict in [":Some(true)", ":Some(false)", ":None"] {
        assert!(printed.contains(verdict), "{verdict} never occurs");
    }
}
