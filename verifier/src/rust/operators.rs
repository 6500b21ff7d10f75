//! Operators and casts.

use gumbomon_model::BinaryOp;
use syn::{BinOp, Expr, UnOp};

use super::exprs::{Typed, unwrapped};
use super::items::{Need, Reader};
use super::tree::{Line, Node, Overflow};
use super::types::{Class, Ty};
use super::{Result, unsupported};

impl Reader<'_> {
    pub fn unary(&mut self, unary: &syn::ExprUnary, at: Line) -> Result<Typed> {
        match (unary.op, unwrapped(&unary.expr)) {
            (UnOp::Deref(_), operand) => self.base(operand),
            // `-128i8` does not overflow.
            (UnOp::Neg(_), Expr::Lit(literal)) => self.literal(&literal.lit, true),
            (op, operand) => match (op, self.expr(operand)?) {
                (UnOp::Neg(_), (node, ty)) if ty.is_number() => {
                    Ok((Node::Negate(node.into(), at), ty))
                }
                (UnOp::Not(_), (node, ty)) if ty.is_int() || ty == Ty::Bool => {
                    Ok((Node::Not(node.into()), ty))
                }
                _ => unsupported("this operator on this type", at),
            },
        }
    }

    pub fn binary(&mut self, binary: &syn::ExprBinary, at: Line) -> Result<Typed> {
        use BinaryOp::*;
        let (op, assigns) = match binary.op {
            BinOp::And(_) | BinOp::Or(_) => {
                let (a, b) = (
                    self.typed(&binary.left, &Ty::Bool)?,
                    self.typed(&binary.right, &Ty::Bool)?,
                );
                let is_and = matches!(binary.op, BinOp::And(_));
                return Ok((
                    if is_and {
                        a.and(b)
                    } else {
                        Node::choice(a, Node::bool(true), b)
                    },
                    Ty::Bool,
                ));
            }
            op => operator(op).map_or_else(|| unsupported("this operator", at), Ok)?,
        };
        let (a, ty) = if assigns {
            self.place(&binary.left)?
        } else {
            self.expr(&binary.left)?
        };
        let right = if matches!(op, Shl | Shr) {
            self.types.fresh(Class::Int)
        } else {
            ty.clone()
        };
        let operands = [a, self.typed(&binary.right, &right)?].into();
        let ty = self.types.known(&ty);
        let (applies, result) = match op {
            Eq | Ne | Same => {
                self.needs.push((Need::Derives("PartialEq"), ty, at));
                (true, Ty::Bool)
            }
            Lt | Le | Gt | Ge => (ty.is_number(), Ty::Bool),
            Add | Sub | Mul | Div => (ty.is_number(), ty),
            BitAnd | BitOr | BitXor => (ty.is_int() || ty == Ty::Bool, ty),
            Rem | Shl | Shr => (ty.is_int(), ty),
        };
        match (applies, assigns) {
            (false, _) => unsupported("this operator on this type", at),
            (true, true) => Ok((Node::Assign(Some((op, at)), operands), Ty::UNIT)),
            (true, false) => Ok((Node::Binary(op, Overflow::Panics(at), operands), result)),
        }
    }

    pub fn cast(&mut self, cast: &syn::ExprCast, at: Line) -> Result<Typed> {
        let ((node, from), to) = (self.expr(&cast.expr)?, self.ty(&cast.ty)?);
        // A cast suggests its type to a literal, through unary operators and some blocks.
        let mut operand = unwrapped(&cast.expr);
        while let Expr::Unary(unary) = operand {
            operand = unwrapped(&unary.expr);
        }
        match (operand, &from) {
            (Expr::Lit(_), Ty::Var(..)) => _ = self.types.unify(&from, &to),
            (Expr::Block(_) | Expr::If(_) | Expr::Match(_), Ty::Var(..)) => {
                return unsupported("a cast of a block whose type is not written", at);
            }
            _ => {}
        }
        match self.types.scalar(&from).is_some() && to.is_number() {
            true => Ok((Node::Cast(node.into(), to.clone()), to)),
            false => unsupported("this cast", at),
        }
    }
}

/// The operation, and whether it is also an assignment.
fn operator(op: BinOp) -> Option<(BinaryOp, bool)> {
    macro_rules! table {
        ($($test:ident)*; $($name:ident $assign:ident),*) => {
            match op {
                $(BinOp::$test(_) => Some((BinaryOp::$test, false)),)*
                $(BinOp::$name(_) => Some((BinaryOp::$name, false)),
                  BinOp::$assign(_) => Some((BinaryOp::$name, true)),)*
                _ => None,
            }
        };
    }
    table!(Eq Ne Lt Le Gt Ge; Add AddAssign, Sub SubAssign, Mul MulAssign, Div DivAssign,
        Rem RemAssign, BitAnd BitAndAssign, BitOr BitOrAssign, BitXor BitXorAssign,
        Shl ShlAssign, Shr ShrAssign)
}
