//! The operators of formulas: what each computes, and how SMT-LIB spells it.

/// The bits of a bit-vector, up to 65. A Boolean has width 0.
pub type Width = u32;

/// Operands have one width, except an `Ite`'s condition. A `bool` says whether they are signed.
/// A float is the bit-vector of its IEEE 754 encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(u128),
    Var(u32),
    /// One scalar of a spec function's result. The operands are the scalars of its arguments.
    Spec {
        function: usize,
        leaf: usize,
    },
    /// Any truth value. It stands for the part of a quantifier's range that was not unrolled, and
    /// its operand says whether the range reaches that part.
    Tail(u32),
    Not,
    And,
    Ite,
    Eq,
    Lt(bool),
    Add,
    Sub,
    Mul,
    Div(bool),
    Rem(bool),
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr(bool),
    Resize(bool),
    FloatEq,
    FloatLt,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    FloatResize,
    ToFloat(bool),
    /// Saturating, as Rust's `as` is.
    FromFloat(bool),
}

pub fn mask(width: Width) -> u128 {
    u128::MAX >> (128 - width.max(1))
}

/// Reads bits as two's complement.
pub fn signed(bits: u128, width: Width) -> i128 {
    let unused = 128 - width.max(1);
    (bits << unused) as i128 >> unused
}

fn float(bits: u128, width: Width) -> f64 {
    match width {
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    }
}

/// Every computed NaN has one encoding. An `f64` has so many bits to spare that rounding twice
/// gives `f32` arithmetic exactly.
fn float_bits(value: f64, width: Width) -> u128 {
    match (width, value.is_nan()) {
        (32, true) => 0x7FC0_0000,
        (32, false) => (value as f32).to_bits().into(),
        (_, true) => 0x7FF8 << 48,
        (_, false) => value.to_bits().into(),
    }
}

fn int_range(is_signed: bool, width: Width) -> (i128, i128) {
    let max = (mask(width) >> u32::from(is_signed)) as i128;
    (if is_signed { -max - 1 } else { 0 }, max)
}

impl Op {
    /// Whether the solver chooses the value.
    pub fn is_unknown(self) -> bool {
        matches!(self, Op::Var(_)) || self.is_opaque()
    }

    /// Whether the value is fixed, but by something that the formula does not describe.
    pub fn is_opaque(self) -> bool {
        matches!(self, Op::Spec { .. } | Op::Tail(_))
    }

    /// The value on constants of width `from`, as SMT-LIB defines it.
    pub fn fold(self, args: &[u128], from: Width, to: Width) -> u128 {
        let [a, b] = [0, 1].map(|index| args.get(index).copied().unwrap_or(0));
        let (sa, sb) = (signed(a, from), signed(b, from));
        let floats = |op: fn(f64, f64) -> f64| float_bits(op(float(a, from), float(b, from)), to);
        let value = match self {
            Op::Const(value) => value,
            Op::Var(_) | Op::Spec { .. } | Op::Tail(_) => unreachable!("unknowns do not fold"),
            Op::Not => a ^ 1,
            Op::And => (!args.contains(&0)).into(),
            Op::Ite => args[if a == 1 { 1 } else { 2 }],
            Op::Eq => (a == b).into(),
            Op::Lt(true) => (sa < sb).into(),
            Op::Lt(false) => (a < b).into(),
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::Mul => a.wrapping_mul(b),
            Op::Div(true) if b == 0 && sa < 0 => 1,
            Op::Div(_) if b == 0 => u128::MAX,
            Op::Div(true) => sa.wrapping_div(sb) as u128,
            Op::Div(false) => a / b,
            Op::Rem(_) if b == 0 => a,
            Op::Rem(true) => sa.wrapping_rem(sb) as u128,
            Op::Rem(false) => a % b,
            Op::BitAnd => a & b,
            Op::BitOr => a | b,
            Op::BitXor => a ^ b,
            Op::Shl | Op::Shr(false) if b >= from.into() => 0,
            Op::Shl => a << b,
            Op::Shr(false) => a >> b,
            Op::Shr(true) => (sa >> b.min(127)) as u128,
            Op::Resize(true) => sa as u128,
            Op::Resize(false) => a,
            Op::FloatEq => (float(a, from) == float(b, from)).into(),
            Op::FloatLt => (float(a, from) < float(b, from)).into(),
            Op::FloatAdd => floats(|a, b| a + b),
            Op::FloatSub => floats(|a, b| a - b),
            Op::FloatMul => floats(|a, b| a * b),
            Op::FloatDiv => floats(|a, b| a / b),
            Op::FloatResize => floats(|a, _| a),
            Op::ToFloat(is_signed) => match (if is_signed { sa } else { a as i128 }, to) {
                (value, 32) => (value as f32).to_bits().into(),
                (value, _) => (value as f64).to_bits().into(),
            },
            Op::FromFloat(is_signed) => {
                let (min, max) = int_range(is_signed, to);
                (float(a, from) as i128).clamp(min, max) as u128
            }
        };
        value & mask(to)
    }

    /// The SMT-LIB text of the operator on named operands of width `from`.
    pub fn spell(self, args: &[&str], from: Width, to: Width) -> String {
        let call = |name: &str| format!("({name} {})", args.join(" "));
        let by_sign = |is_signed, yes, no| call(if is_signed { yes } else { no });
        let format = |width| if width == 32 { "8 24" } else { "11 53" };
        let read = |bits: &str| format!("((_ to_fp {}) {bits})", format(from));
        let on_floats = |name: &str| format!("({name} {} {})", read(args[0]), read(args[1]));
        // The encoding of a NaN is otherwise left to the solver.
        let store = |float: String| {
            let nan = constant(float_bits(f64::NAN, to), to);
            format!("(let ((f {float})) (ite (fp.isNaN f) {nan} (fp.to_ieee_bv f)))")
        };
        match self {
            Op::Const(value) => constant(value, to),
            Op::Var(_) | Op::Spec { .. } | Op::Tail(_) => unreachable!("unknowns are declared"),
            Op::Not => call("not"),
            Op::And => call("and"),
            Op::Ite => call("ite"),
            Op::Eq => call("="),
            Op::Lt(is_signed) => by_sign(is_signed, "bvslt", "bvult"),
            Op::Add => call("bvadd"),
            Op::Sub => call("bvsub"),
            Op::Mul => call("bvmul"),
            Op::Div(is_signed) => by_sign(is_signed, "bvsdiv", "bvudiv"),
            Op::Rem(is_signed) => by_sign(is_signed, "bvsrem", "bvurem"),
            Op::BitAnd => call("bvand"),
            Op::BitOr => call("bvor"),
            Op::BitXor => call("bvxor"),
            Op::Shl => call("bvshl"),
            Op::Shr(is_signed) => by_sign(is_signed, "bvashr", "bvlshr"),
            Op::Resize(_) if to < from => call(&format!("(_ extract {} 0)", to - 1)),
            Op::Resize(true) => call(&format!("(_ sign_extend {})", to - from)),
            Op::Resize(false) => call(&format!("(_ zero_extend {})", to - from)),
            Op::FloatEq => on_floats("fp.eq"),
            Op::FloatLt => on_floats("fp.lt"),
            Op::FloatAdd => store(on_floats("fp.add RNE")),
            Op::FloatSub => store(on_floats("fp.sub RNE")),
            Op::FloatMul => store(on_floats("fp.mul RNE")),
            Op::FloatDiv => store(on_floats("fp.div RNE")),
            Op::FloatResize => store(format!("((_ to_fp {}) RNE {})", format(to), read(args[0]))),
            Op::ToFloat(is_signed) => {
                let name = if is_signed { "to_fp" } else { "to_fp_unsigned" };
                store(call(&format!("(_ {name} {}) RNE", format(to))))
            }
            Op::FromFloat(is_signed) => {
                let (min, max) = int_range(is_signed, to);
                // Zero and powers of two, which every float type holds exactly.
                let [low, high] =
                    [min, max + 1].map(|n| read(&constant(float_bits(n as f64, from), from)));
                let [zero, min, max] = [0, min, max].map(|n| constant(n as u128 & mask(to), to));
                let name = if is_signed { "fp.to_sbv" } else { "fp.to_ubv" };
                format!(
                    "(let ((f {})) (ite (fp.isNaN f) {zero} (ite (fp.leq f {low}) {min} \
                     (ite (fp.geq f {high}) {max} ((_ {name} {to}) RTZ f)))))",
                    read(args[0])
                )
            }
        }
    }
}

fn constant(value: u128, width: Width) -> String {
    match width {
        0 => (value == 1).to_string(),
        _ => format!("(_ bv{value} {width})"),
    }
}
