//! The rules of the typed form, which every consumer relies on.

use gumbomon_model::*;

const INDEX: Type = Type::Int(IntType::Index);

struct Context<'m> {
    model: &'m Model,
    /// Only functions before this one may be called.
    callable: usize,
    params: &'m [Field],
    variable: &'m dyn Fn(Variable) -> (Type, bool),
}

pub fn check(model: &Model) {
    for (id, ty) in model.types.iter().enumerate() {
        let is_earlier = |part: Type| !matches!(part, Type::Named(part) if part >= id);
        match &ty.shape {
            Shape::Enum(values) => assert!(!values.is_empty()),
            Shape::Struct(fields) => assert!(fields.iter().all(|field| is_earlier(field.ty))),
            Shape::Array { element, length } => {
                assert!(is_earlier(*element) && (1..=MAX_RANGE).contains(&(*length as u64)));
            }
        }
        for &invariant in &ty.invariants {
            let function = &model.functions[invariant];
            assert!(function.owner == Owner::Invariant(id) && function.body.is_some());
        }
    }
    let context = |variable| Context {
        model,
        callable: model.functions.len(),
        params: &[],
        variable,
    };
    for (callable, function) in model.functions.iter().enumerate() {
        let context = Context {
            callable,
            params: &function.params,
            ..context(&|_| panic!("a function sees no variable"))
        };
        let body = function.body.iter();
        body.for_each(|body| context.expect(body, function.returns, 0));
    }
    for thread in &model.threads {
        let variable = |variable| (thread.type_of(variable), thread.is_optional(variable));
        let context = Context {
            variable: &variable,
            ..context(&|_| unreachable!())
        };
        for clause in &thread.clauses {
            for expr in clause.when.iter().chain([&clause.body]) {
                context.expect(expr, Type::Bool, 0);
            }
            for phase in [Phase::Initialize, Phase::Assume, Phase::Guarantee] {
                let known = |v: &Variable| thread.variables_in(phase).any(|known| known == *v);
                assert!(!clause.role.is_judged_in(phase) || clause.variables().iter().all(known));
            }
        }
    }
    for composition in &model.compositions {
        let variable = |variable| {
            let Variable::Alias(alias) = variable else {
                panic!("{variable:?} is no alias")
            };
            let alias = &composition.aliases[alias];
            let thread = &model.threads[alias.thread];
            (
                thread.type_of(alias.variable),
                thread.is_optional(alias.variable),
            )
        };
        let context = Context {
            variable: &variable,
            ..context(&|_| unreachable!())
        };
        for assertion in &composition.assertions {
            context.expect(&assertion.body, Type::Bool, 0);
        }
    }
    for connection in &model.connections {
        let output = &model.threads[connection.sender].outputs[connection.output];
        let input = &model.threads[connection.receiver].inputs[connection.input];
        assert_eq!((output.ty, output.kind), (input.ty, input.kind));
    }
}

impl Context<'_> {
    fn expect(&self, expr: &Expr, ty: Type, bound: usize) {
        let text = self.model.text(expr.span);
        assert_eq!(expr.ty, ty, "{text}");
        let has_prose = text.contains(['"', '\''])
            || text.contains("//")
            || text.contains("--")
            || text.contains("/*");
        let is_balanced = text.matches('(').count() == text.matches(')').count();
        assert!(has_prose || (is_balanced && text.trim() == text), "{text}");
        let all = |parts: &[&Expr], ty| parts.iter().for_each(|part| self.expect(part, ty, bound));
        let own = |part: &Expr| {
            self.expect(part, part.ty, bound);
            part.ty
        };
        let shape = |ty| self.model.shape(ty).expect("a named type");
        let is_integer = |ty| matches!(ty, Type::Int(_));
        let is_number = |ty| matches!(ty, Type::Int(_) | Type::F32 | Type::F64);
        let holds = match &expr.kind {
            ExprKind::Bool(_) => ty == Type::Bool,
            ExprKind::Int(value) => matches!(ty, Type::Int(int) if int.range().contains(value)),
            ExprKind::Float(bits) => {
                let value = f64::from_bits(*bits);
                let is_exact = value.is_nan() || f64::from(value as f32) == value;
                ty == Type::F64 || (ty == Type::F32 && is_exact)
            }
            ExprKind::Enum(value) => matches!(shape(ty), Shape::Enum(all) if *value < all.len()),
            ExprKind::Aggregate(parts) => match shape(ty) {
                Shape::Struct(fields) => parts.iter().map(own).eq(fields.iter().map(|f| f.ty)),
                Shape::Array { element, length } => {
                    parts.len() == *length && parts.iter().all(|part| own(part) == *element)
                }
                Shape::Enum(_) => false,
            },
            ExprKind::Variable(variable) => (self.variable)(*variable).0 == ty,
            ExprKind::HasEvent(variable) => (self.variable)(*variable).1 && ty == Type::Bool,
            ExprKind::Param(number) => self.params[*number].ty == ty,
            ExprKind::Bound(level) => *level < bound && ty == INDEX,
            ExprKind::Field(base, number) => {
                matches!(shape(own(base)), Shape::Struct(fields) if fields[*number].ty == ty)
            }
            ExprKind::Index(array, index) => {
                matches!(shape(own(array)), Shape::Array { element, .. } if *element == ty)
                    && is_integer(own(index))
            }
            ExprKind::Size(array) => {
                matches!(shape(own(array)), Shape::Array { .. }) && ty == INDEX
            }
            ExprKind::Not(_) | ExprKind::And(_) | ExprKind::Or(_) | ExprKind::Implies(..) => {
                all(&expr.operands(), Type::Bool);
                ty == Type::Bool
            }
            ExprKind::Negate(operand) => own(operand) == ty && is_number(ty),
            ExprKind::Complement(operand) => own(operand) == ty && is_integer(ty),
            ExprKind::Binary(op, left, right) => {
                use BinaryOp::*;
                let (left, right) = (own(left), own(right));
                match op {
                    Eq | Ne | Same => left == right && ty == Type::Bool,
                    Lt | Le | Gt | Ge => left == right && is_number(left) && ty == Type::Bool,
                    Add | Sub | Mul | Div => left == right && is_number(left) && ty == left,
                    Rem | BitAnd | BitOr | BitXor => {
                        left == right && is_integer(left) && ty == left
                    }
                    Shl | Shr => is_integer(left) && is_integer(right) && ty == left,
                }
            }
            ExprKind::If(test, a, b) => own(test) == Type::Bool && own(a) == ty && own(b) == ty,
            ExprKind::Quantified(quantified) => {
                all(&[&quantified.low, &quantified.high], INDEX);
                self.expect(&quantified.body, Type::Bool, bound + 1);
                ty == Type::Bool
            }
            ExprKind::Call(id, arguments) => {
                let function = &self.model.functions[*id];
                let params = function.params.iter().map(|param| param.ty);
                *id < self.callable
                    && function.returns == ty
                    && arguments.iter().map(own).eq(params)
            }
            ExprKind::Cast(operand) => is_number(ty) && !matches!(own(operand), Type::Named(_)),
        };
        assert!(holds, "ill typed: {text}");
    }
}
