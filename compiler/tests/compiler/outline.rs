//! A model as text, with every grouping explicit.

use gumbomon_model::*;

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

fn ty(model: &Model, ty: Type) -> String {
    match ty {
        Type::Named(id) => model.types[id].name.clone(),
        Type::Int(int) => format!("{int:?}"),
        other => format!("{other:?}"),
    }
}

fn expr(model: &Model, name: &dyn Fn(Variable) -> String, e: &Expr) -> String {
    let head = match &e.kind {
        ExprKind::Bool(value) => return value.to_string(),
        ExprKind::Int(value) => return format!("{value}{}", ty(model, e.ty)),
        ExprKind::Float(bits) => return format!("{:?}{}", f64::from_bits(*bits), ty(model, e.ty)),
        ExprKind::Enum(value) => return format!("{}#{value}", ty(model, e.ty)),
        ExprKind::Variable(variable) => return name(*variable),
        ExprKind::HasEvent(variable) => return format!("{}?", name(*variable)),
        ExprKind::Param(number) => return format!("p{number}"),
        ExprKind::Bound(level) => return format!("i{level}"),
        ExprKind::Field(base, number) => return format!("{}.{number}", expr(model, name, base)),
        ExprKind::Aggregate(_) | ExprKind::Cast(_) => ty(model, e.ty),
        ExprKind::Binary(op, ..) => format!("{op:?}"),
        ExprKind::Call(id, _) => model.functions[*id].name.clone(),
        ExprKind::Quantified(q) => {
            let kind = if q.universal { "All" } else { "Exists" };
            format!("{kind}{}", if q.inclusive { "To" } else { "Until" })
        }
        other => format!("{other:?}").split('(').next().unwrap().to_owned(),
    };
    format!(
        "{head}({})",
        list(e.operands(), |operand| expr(model, name, operand))
    )
}

pub fn of(model: &Model) -> String {
    let field = |field: &Field| format!("{}: {}", field.name, ty(model, field.ty));
    let mut lines = vec![format!(
        "root {:?}, frame {:?}",
        model.root, model.frame_period_ns
    )];
    for def in &model.types {
        let shape = match &def.shape {
            Shape::Enum(values) => values.join(" | "),
            Shape::Struct(fields) => format!("{{{}}}", list(fields, field)),
            Shape::Array { element, length } => format!("[{}; {length}]", ty(model, *element)),
        };
        lines.push(format!("type {}::{} = {shape}", def.package, def.name));
    }
    for f in &model.functions {
        let body = f
            .body
            .as_ref()
            .map(|body| expr(model, &|_| unreachable!(), body));
        let (params, body) = (list(&f.params, field), body.unwrap_or("spec".to_owned()));
        lines.push(format!("def {:?} {}({params}) = {body}", f.owner, f.name));
    }
    for t in &model.threads {
        lines.push(format!("thread {} of {}", t.name, t.classifier));
        lines.push(format!(
            "  {:?}, period {:?}, time {:?}, stack {:?}, domain {:?}",
            t.protocol, t.period_ns, t.execution_time_ns, t.stack_bytes, t.domain
        ));
        let port = |p: &Port| {
            format!(
                "{}: {:?} {} x{}",
                p.name,
                p.kind,
                ty(model, p.ty),
                p.queue_size
            )
        };
        lines.push(format!(
            "  in ({}) out ({})",
            list(&t.inputs, port),
            list(&t.outputs, port)
        ));
        for clause in &t.clauses {
            let show = |e| expr(model, &|variable| t.parameter(variable), e);
            let when = clause
                .when
                .as_ref()
                .map(|when| format!("when {}, ", show(when)));
            let (when, body) = (when.unwrap_or_default(), show(&clause.body));
            let text = Some(&clause.text).filter(|text| text.contains('\n'));
            let text = text.map(|text| format!(" {text:?}")).unwrap_or_default();
            lines.push(format!(
                "  {:?} {}{text}: {when}{body}",
                clause.role, clause.name
            ));
        }
    }
    lines.extend(connections(model));
    for c in &model.compositions {
        lines.push(format!("composition {} {:?}", c.name, c.schema));
        lines.extend(c.aliases.iter().map(|alias| format!("  {alias:?}")));
        for assertion in &c.assertions {
            let body = expr(model, &|variable| format!("{variable:?}"), &assertion.body);
            lines.push(format!("  {:?}: {body}", assertion.point));
        }
        lines.extend(
            c.properties
                .iter()
                .map(|p| format!("  property {} {:?}", p.name, p.assertions)),
        );
    }
    lines.join("\n") + "\n"
}

pub fn connections(model: &Model) -> Vec<String> {
    let line = |c: &Connection| {
        let (sender, receiver) = (&model.threads[c.sender], &model.threads[c.receiver]);
        let (output, input) = (
            &sender.outputs[c.output].name,
            &receiver.inputs[c.input].name,
        );
        format!("{}.{output} -> {}.{input}", sender.name, receiver.name)
    };
    model.connections.iter().map(line).collect()
}
