//! GUMBO expressions, by precedence climbing.

use gumbomon_model::{BinaryOp, Span};

use super::contract::{Chain, Expr, ExprKind, Infix, Prefix, Quantified};
use super::cursor::{Cursor, Parsed};
use super::lexer::{Kind, unquote};
use super::{Dialect, Name};
use crate::Diagnostic;
use crate::limits::MAX_EXPRESSION_DEPTH;

#[derive(Clone, Copy)]
enum Operator {
    Chain { conjunction: bool, strict: bool },
    Infix(Infix),
    Untranslatable,
}

/// The operator that comes next, and how tightly it binds.
fn operator(p: &Cursor) -> Option<(u8, Operator)> {
    use BinaryOp::*;
    let plain = |op| Operator::Infix(Infix::Plain(op));
    let chain = |conjunction, strict| Operator::Chain {
        conjunction,
        strict,
    };
    let token = Some(p.peek()).filter(|token| matches!(token.kind, Kind::Word | Kind::Symbol))?;
    let is_sysml = p.dialect == Dialect::Sysml;
    Some(match p.dialect.key(token.text).as_str() {
        "implies" | "->:" | "~>:" | "~~>:" | "__>:" | "___>:" => {
            (1, Operator::Infix(Infix::Implies))
        }
        "|" => (2, chain(false, true)),
        "or" | "||" => (2, chain(false, false)),
        "xor" if is_sysml => (3, plain(BitXor)),
        "xor" | "|^" => (2, plain(BitXor)),
        "&" => (4, chain(true, true)),
        "and" | "&&" => (4, chain(true, false)),
        "==" | "===" => (5, plain(Eq)),
        "!=" | "=!=" | "!==" => (5, plain(Ne)),
        "<" => (6, plain(Lt)),
        "<=" => (6, plain(Le)),
        ">" => (6, plain(Gt)),
        ">=" => (6, plain(Ge)),
        "<<" => (6, plain(Shl)),
        ">>" => (6, plain(Shr)),
        ">>>" => (6, Operator::Infix(Infix::LogicalShift)),
        ".." if is_sysml => (7, Operator::Infix(Infix::Range)),
        "+" => (8, plain(Add)),
        "-" => (8, plain(Sub)),
        "*" => (9, plain(Mul)),
        "/" => (9, plain(Div)),
        "%" => (9, plain(Rem)),
        "**" | "^" | "??" | "++" => (9, Operator::Untranslatable),
        _ => return None,
    })
}

pub fn expression(p: &mut Cursor) -> Parsed<Expr> {
    binary(p, 0)
}

fn too_deep(p: &mut Cursor, depth: usize) -> Parsed<()> {
    if depth > MAX_EXPRESSION_DEPTH {
        return Err(p.too_deep("an expression", MAX_EXPRESSION_DEPTH));
    }
    Ok(())
}

fn node(p: &mut Cursor, start: Span, kind: ExprKind) -> Parsed<Expr> {
    let deepest = kind.operands().iter().map(|operand| operand.depth).max();
    let depth = deepest.unwrap_or(0) + 1;
    too_deep(p, depth)?;
    Ok(Expr {
        kind,
        span: p.since(start),
        parenthesised: false,
        depth,
    })
}

fn binary(p: &mut Cursor, weakest: u8) -> Parsed<Expr> {
    let start = p.peek().span;
    let mut left = unary(p)?;
    while let Some((level, operator)) = operator(p).filter(|&(level, _)| level >= weakest) {
        let symbol = p.advance();
        if let Operator::Untranslatable = operator {
            let message = format!("the operator `{}` cannot be translated", symbol.text);
            return Err(p.report(Diagnostic::error(symbol.span, message)));
        }
        let right = if level == 1 && p.dialect == Dialect::Sysml {
            p.nested("an expression", MAX_EXPRESSION_DEPTH, |p| binary(p, level))?
        } else {
            binary(p, level + 1)?
        };
        warn_of_grouping(p, operator, symbol.span, [&left, &right]);
        left = combine(p, start, operator, left, right)?;
    }
    Ok(left)
}

fn combine(
    p: &mut Cursor,
    start: Span,
    operator: Operator,
    mut left: Expr,
    right: Expr,
) -> Parsed<Expr> {
    let (conjunction, strict) = match operator {
        Operator::Chain {
            conjunction,
            strict,
        } => (conjunction, strict),
        Operator::Infix(op) => {
            return node(p, start, ExprKind::Binary(op, left.into(), right.into()));
        }
        Operator::Untranslatable => return node(p, start, ExprKind::Broken),
    };
    if let ExprKind::Chain(chain) = &mut left.kind
        && chain.conjunction == conjunction
        && !left.parenthesised
    {
        left.depth = left.depth.max(right.depth + 1);
        left.span = p.since(start);
        chain.strict &= strict;
        chain.operands.push(right);
        chain.prefixes.push(left.span);
        too_deep(p, left.depth)?;
        return Ok(left);
    }
    let chain = Chain {
        conjunction,
        strict,
        operands: vec![left, right],
        prefixes: vec![p.since(start)],
    };
    node(p, start, ExprKind::Chain(chain))
}

fn warn_of_grouping(p: &mut Cursor, operator: Operator, symbol: Span, operands: [&Expr; 2]) {
    let is_lazy_conjunction = |operand: &Expr| matches!(&operand.kind, ExprKind::Chain(chain) if chain.conjunction && !chain.strict);
    let is_implication = |e: &Expr| matches!(e.kind, ExprKind::Binary(Infix::Implies, ..));
    let is_bare_implication = |e: &Expr| is_implication(e) && !e.parenthesised;
    let warning = match operator {
        // Only the second arrow of a chain is reported.
        Operator::Infix(Infix::Implies)
            if is_bare_implication(operands[0])
                && !is_bare_implication(operands[0].kind.operands()[0]) =>
        {
            Diagnostic::warning(symbol, "a chain of implications groups to the left in AADL")
                .help("`a ->: b ->: c` is `(a ->: b) ->: c`; add parentheses to say which you mean")
        }
        Operator::Infix(Infix::Plain(BinaryOp::BitXor))
        | Operator::Chain {
            conjunction: false,
            strict: true,
        } if operands.into_iter().any(is_lazy_conjunction) => Diagnostic::warning(
            symbol,
            "HAMR's Rust groups this differently",
        )
        .help("it turns `(a and b) | c` into `a && (b | c)`; write `&` for `and`, or `or` for `|`"),
        _ => return,
    };
    p.found.push(warning);
}

fn unary(p: &mut Cursor) -> Parsed<Expr> {
    p.nested("an expression", MAX_EXPRESSION_DEPTH, |p| {
        let start = p.peek().span;
        let prefix = if p.eat_any(&["not", "!"]) {
            Prefix::Not
        } else if p.eat("-") {
            Prefix::Minus
        } else if p.eat("+") {
            Prefix::Plus
        } else if p.eat("~") {
            Prefix::Complement
        } else {
            return postfix(p);
        };
        let mut operand = unary(p)?;
        // The sign is part of a literal, or `-128 [s8]` would overflow.
        if prefix == Prefix::Minus && negate_literal(&mut operand, p.since(start)) {
            return Ok(operand);
        }
        node(p, start, ExprKind::Unary(prefix, operand.into()))
    })
}

fn negate_literal(expr: &mut Expr, span: Span) -> bool {
    let negated = match &mut expr.kind {
        ExprKind::Number(digits) if !digits.starts_with(['-', '+']) => {
            digits.insert(0, '-');
            true
        }
        ExprKind::Typed(inner, _) => negate_literal(inner, span),
        _ => false,
    };
    if negated {
        expr.span = span;
    }
    negated
}

fn postfix(p: &mut Cursor) -> Parsed<Expr> {
    let start = p.peek().span;
    let mut expr = primary(p)?;
    loop {
        let kind = if p.eat(".") {
            ExprKind::Field(expr.into(), p.name()?)
        } else if p.at("(") {
            ExprKind::Call(expr.into(), p.arguments(expression)?)
        } else if p.eat("#") {
            ExprKind::Index(expr.into(), parenthesised(p)?.into())
        } else if p.eat("[") {
            let unit = p.path(&["::"])?.last().clone();
            p.expect("]")?;
            ExprKind::Typed(expr.into(), unit)
        } else if p.eat("->") {
            arrow(p, expr)?
        } else if p.is(2, "=") && p.eat("{") {
            record(p, expr)?
        } else {
            return Ok(expr);
        };
        expr = node(p, start, kind)?;
    }
}

fn record(p: &mut Cursor, ty: Expr) -> Parsed<ExprKind> {
    let mut fields = Vec::new();
    while !p.eat("}") {
        let name = p.name()?;
        p.expect("=")?;
        fields.push((name, expression(p)?));
        p.eat_any(&[";", ","]);
    }
    Ok(ExprKind::Record(ty.into(), fields))
}

/// What follows SysML's `->`: a quantifier, or a function of what precedes it.
fn arrow(p: &mut Cursor, subject: Expr) -> Parsed<ExprKind> {
    let function = p.path(&["::"])?;
    let universal = function.last().text == "forAll";
    if !universal && function.last().text != "exists" {
        if !p.at("(") {
            let message = format!("`{}` cannot be translated", function.last().text);
            let error = Diagnostic::error(function.span(), message);
            return Err(p.report(error.suggest(&function.last().text, ["forAll", "exists"])));
        }
        let callee = node(p, function.span(), ExprKind::Name(function))?;
        let arguments = [subject].into_iter().chain(p.arguments(expression)?);
        return Ok(ExprKind::Call(callee.into(), arguments.collect()));
    }
    let ExprKind::Binary(Infix::Range, low, high) = subject.kind else {
        let error = Diagnostic::error(subject.span, "a quantifier needs a range of indices");
        return Err(p.report(error.help("write `(0 .. size(a) - 1) -> forAll { in i; ... }`")));
    };
    p.expect("{")?;
    p.eat("in");
    let name = bound_variable(p)?;
    p.expect(";")?;
    let body = expression(p)?;
    p.eat(";");
    p.expect("}")?;
    Ok(ExprKind::Quantified(Box::new(Quantified {
        universal,
        name,
        low: *low,
        high: *high,
        inclusive: true,
        body,
    })))
}

/// It is an index, whichever integer type it is declared with.
fn bound_variable(p: &mut Cursor) -> Parsed<Name> {
    let name = p.name()?;
    if p.eat(":") {
        p.classifier()?;
    }
    Ok(name)
}

fn parenthesised(p: &mut Cursor) -> Parsed<Expr> {
    p.expect("(")?;
    let mut expr = expression(p)?;
    p.expect(")")?;
    expr.parenthesised = true;
    Ok(expr)
}

fn primary(p: &mut Cursor) -> Parsed<Expr> {
    let token = p.peek();
    let next = p.ahead(1);
    let touches = next.span.start == token.span.end;
    let is_aadl = p.dialect == Dialect::Aadl;
    let kind = match (token.kind, token.text) {
        (Kind::Symbol, "(") => return parenthesised(p),
        (Kind::Symbol, "∀" | "∃") => quantifier(p)?,
        (Kind::Word, "All" | "Exists") if is_aadl && p.is(1, "(") => quantifier(p)?,
        (Kind::Word, _) if p.eat("if") => conditional(p)?,
        (Kind::Number, digits) => {
            p.advance();
            let number = ExprKind::Number(digits.to_owned());
            let text = match next.text {
                "f" | "F" if touches => "f32".to_owned(),
                "d" | "D" if touches => "f64".to_owned(),
                _ => return node(p, token.span, number),
            };
            let span = p.advance().span;
            ExprKind::Typed(node(p, token.span, number)?.into(), Name { text, span })
        }
        (Kind::Word, _) if touches && next.kind == Kind::Text => {
            let prefix = p.name()?;
            let text = unquote(p.advance().text);
            match prefix.text.as_str() {
                "c" => ExprKind::Character(text),
                "string" => ExprKind::Text(text),
                _ => {
                    let number = ExprKind::Number(text.trim().to_owned());
                    ExprKind::Typed(node(p, token.span, number)?.into(), prefix)
                }
            }
        }
        (Kind::Text, _) => ExprKind::Text(unquote(p.advance().text)),
        (Kind::Quoted, _) if is_aadl => ExprKind::Character(unquote(p.advance().text)),
        (Kind::Word | Kind::Quoted, _) if !super::gumbo::at_clause(p) => {
            ExprKind::Name(p.path(&["::"])?)
        }
        _ => return Err(p.expected("an expression")),
    };
    node(p, token.span, kind)
}

fn conditional(p: &mut Cursor) -> Parsed<ExprKind> {
    let condition = match p.dialect {
        Dialect::Sysml => expression(p).and_then(|e| p.expect("?").map(|()| e))?,
        Dialect::Aadl => parenthesised(p)?,
    };
    p.eat("then");
    let then = expression(p)?;
    p.expect("else")?;
    Ok(ExprKind::If(Box::new([condition, then, expression(p)?])))
}

/// AADL's `All(low to high)(i => body)`.
fn quantifier(p: &mut Cursor) -> Parsed<ExprKind> {
    let universal = matches!(p.advance().text, "All" | "∀");
    p.expect("(")?;
    let low = expression(p)?;
    let inclusive = p.eat("to");
    if !inclusive && !p.eat("until") {
        return Err(p.expected("`to` or `until`"));
    }
    let high = expression(p)?;
    p.expect(")")?;
    p.expect("(")?;
    let name = bound_variable(p)?;
    p.expect("=>")?;
    let body = expression(p)?;
    p.expect(")")?;
    Ok(ExprKind::Quantified(Box::new(Quantified {
        universal,
        name,
        low,
        high,
        inclusive,
        body,
    })))
}
