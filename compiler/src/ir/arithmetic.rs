//! The lane-wise operations, and the one definition of their meaning.
//!
//! Each is total: it has a result for any operands and never faults, so it may be moved or run in lanes that are off.
//! Integers wrap. Floats follow IEEE 754, rounding to nearest.

use super::Scalar;

/// An operation whose operand and result have one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum UnaryOp {
    Neg,
    Not,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
}

impl UnaryOp {
    /// Whether it is defined on `scalar`.
    pub fn accepts(self, scalar: Scalar) -> bool {
        match self {
            Self::Neg | Self::Abs => scalar != Scalar::Bool,
            Self::Not => !scalar.is_float(),
            Self::Sqrt | Self::Floor | Self::Ceil | Self::Trunc | Self::RoundEven => scalar.is_float(),
            Self::CountOnes | Self::LeadingZeros | Self::TrailingZeros => scalar.is_int(),
        }
    }

    /// Its result for one lane.
    pub fn apply(self, scalar: Scalar, a: u64) -> u64 {
        let sign = 1 << (scalar.bits() - 1);
        let float = |f: fn(f64) -> f64| scalar.round(f(scalar.to_float(a)));
        match self {
            Self::Neg if scalar.is_float() => a ^ sign,
            Self::Abs if scalar.is_float() => a & !sign,
            Self::Neg => scalar.wrap(-scalar.to_int(a)),
            Self::Abs => scalar.wrap(scalar.to_int(a).abs()),
            Self::Not => a ^ scalar.ones(),
            Self::Sqrt => float(f64::sqrt),
            Self::Floor => float(f64::floor),
            Self::Ceil => float(f64::ceil),
            Self::Trunc => float(f64::trunc),
            Self::RoundEven => float(f64::round_ties_even),
            Self::CountOnes => a.count_ones().into(),
            Self::LeadingZeros => (a.leading_zeros() - (64 - scalar.bits())).into(),
            Self::TrailingZeros => a.trailing_zeros().min(scalar.bits()).into(),
        }
    }
}

/// An operation whose two operands and result have one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// The upper half of the full product of two integers.
    MulHigh,
    /// For integers, `a / 0` is `a` and `MIN / -1` is `MIN`, as in WGSL.
    Div,
    /// Integers only. `a % 0` and `MIN % -1` are 0, as in WGSL.
    Rem,
    And,
    Or,
    Xor,
    /// The amount is taken modulo the number of bits.
    Shl,
    /// Arithmetic for a signed type. The amount is taken modulo the number of bits.
    Shr,
    /// As Rust's: a NaN loses to a number.
    Min,
    /// As Rust's: a NaN loses to a number.
    Max,
    SaturatingAdd,
    SaturatingSub,
}

impl BinaryOp {
    /// Whether it is defined on `scalar`.
    pub fn accepts(self, scalar: Scalar) -> bool {
        match self {
            Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Min | Self::Max => scalar != Scalar::Bool,
            Self::And | Self::Or | Self::Xor => !scalar.is_float(),
            _ => scalar.is_int(),
        }
    }

    /// Whether its operands may be swapped.
    pub fn commutes(self) -> bool {
        !matches!(self, Self::Sub | Self::Div | Self::Rem | Self::Shl | Self::Shr | Self::SaturatingSub)
    }

    /// Its result for one lane.
    pub fn apply(self, scalar: Scalar, a: u64, b: u64) -> u64 {
        if scalar.is_float() {
            // An f64 has over twice an f32's digits, so rounding twice gives what rounding once would.
            let (a, b) = (scalar.to_float(a), scalar.to_float(b));
            return scalar.round(match self {
                Self::Add => a + b,
                Self::Sub => a - b,
                Self::Mul => a * b,
                Self::Div => a / b,
                Self::Min => a.min(b),
                Self::Max => a.max(b),
                _ => unreachable!("{self:?} of {scalar}"),
            });
        }
        let amount = b as u32 & (scalar.bits() - 1);
        let (a, b) = (scalar.to_int(a), scalar.to_int(b));
        scalar.wrap(match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a.wrapping_mul(b),
            Self::MulHigh => a.wrapping_mul(b) >> scalar.bits(),
            Self::Div => a.checked_div(b).unwrap_or(a),
            Self::Rem => a.checked_rem(b).unwrap_or(0),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a << amount,
            Self::Shr => a >> amount,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::SaturatingAdd => (a + b).clamp(scalar.least(), scalar.greatest()),
            Self::SaturatingSub => (a - b).clamp(scalar.least(), scalar.greatest()),
        })
    }
}

/// A comparison of two operands of any one type. Only `Ne` holds of a NaN. For `>` and `>=`, swap the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
}

impl CompareOp {
    /// Its result for one lane.
    pub fn apply(self, scalar: Scalar, a: u64, b: u64) -> bool {
        let order = match scalar.is_float() {
            true => scalar.to_float(a).partial_cmp(&scalar.to_float(b)),
            false => Some(scalar.to_int(a).cmp(&scalar.to_int(b))),
        };
        order.map_or(self == Self::Ne, |order| match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
        })
    }

    /// The comparison of integers that holds just when `a self b` does not.
    pub fn negated<T>(self, a: T, b: T) -> (Self, T, T) {
        match self {
            Self::Eq => (Self::Ne, a, b),
            Self::Ne => (Self::Eq, a, b),
            Self::Lt => (Self::Le, b, a),
            Self::Le => (Self::Lt, b, a),
        }
    }
}

/// Whether a multiply-add must round only once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fusion {
    /// It must, as Rust's `mul_add`.
    Required,
    /// A device may round the product too, if that is faster.
    Optional,
}

/// `a * b + c`, rounded once.
pub(super) fn mul_add(scalar: Scalar, a: u64, b: u64, c: u64) -> u64 {
    let [a, b, c] = [a, b, c].map(|bits| scalar.to_float(bits));
    scalar.round(if scalar == Scalar::F32 { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) })
}

/// Rust's `as`.
pub(super) fn cast(from: Scalar, to: Scalar, a: u64) -> u64 {
    match (from.is_float(), to) {
        (true, Scalar::F32 | Scalar::F64) => to.round(from.to_float(a)),
        (true, _) => to.wrap((from.to_float(a) as i128).clamp(to.least(), to.greatest())),
        // Going through f64 would round twice.
        (false, Scalar::F32) => (from.to_int(a) as f32).to_bits().into(),
        (false, Scalar::F64) => (from.to_int(a) as f64).to_bits(),
        (false, _) => to.wrap(from.to_int(a)),
    }
}
