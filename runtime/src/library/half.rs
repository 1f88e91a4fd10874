//! The `half` crate's `f16`. A kernel holds one as its bits, and computes in `f32` and rounds, as the crate does.
//!
//! The conversions have no branch, so the same code serves a scalar and a whole vector.

use crate::__private::{Float, Integer, Layout, Reflect, Returned, Type, Words};
use crate::__private::{Mirror, copy_of, default_of, mirror, operator};
use crate::DeviceType;
use half::f16;
use lanecast_macros::library;
use std::cmp::Ordering;

#[diagnostic::do_not_recommend]
impl DeviceType for f16 {
    fn layout() -> Layout {
        u16::layout()
    }
}

#[diagnostic::do_not_recommend]
impl Reflect for f16 {
    const WORDS: usize = 1;

    fn ty() -> Type {
        u16::ty()
    }

    fn write(&self, words: &mut Words) {
        self.to_bits().write(words);
    }
}

#[diagnostic::do_not_recommend]
impl Returned for f16 {
    fn read(words: &[u64]) -> Self {
        Self::from_bits(u16::read(words))
    }
}

const SIGN: u16 = 0x8000;
/// An `f16`'s bits, in an `f32`'s width.
const LEAST_NORMAL: u32 = 0x0400;
const INFINITY: u32 = 0x7c00;
const QUIET: u32 = 0x0200;
/// How many more fraction bits an `f32` has.
const EXTRA_BITS: u32 = 13;
/// How much greater the bits of an `f32`'s exponent are.
const REBIAS: u32 = (127 - 15) << 23;

#[library]
fn choose(condition: bool, yes: u32, no: u32) -> u32 {
    primitive!(Select, condition, yes, no)
}

/// An `f16`, a vector of them or a reference to either, as `f32`.
#[library]
pub fn widen_half<H>(half: H) -> f32 {
    let (sign, magnitude): (u16, u16) = (primitive!(Binary(And), half, SIGN), primitive!(Binary(And), half, !SIGN));
    let magnitude = magnitude as u32;
    let normal = (magnitude << EXTRA_BITS) + choose(magnitude < INFINITY, REBIAS, 2 * REBIAS);
    // No `f32` here is subnormal, so a GPU has nothing to flush.
    let subnormal = (magnitude as i32 as f32 / 16_777_216.0).to_bits();
    f32::from_bits(choose(magnitude < LEAST_NORMAL, subnormal, normal) | (sign as u32) << 16)
}

/// The nearest `f16`, or vector of them.
#[library]
pub fn narrow_half<H>(wide: f32) -> H {
    let magnitude = wide.abs().to_bits();
    let kept = magnitude >> EXTRA_BITS;
    // A tie carries only into an odd last bit.
    let normal = ((magnitude - REBIAS + 0xfff + (kept & 1)) >> EXTRA_BITS).min(INFINITY);
    // The last place of a half, as an `f32`, is the least subnormal `f16`, so the sum is rounded just there.
    let subnormal = (wide.abs() + 0.5).to_bits() - 0.5f32.to_bits();
    let number = choose(magnitude < REBIAS + (LEAST_NORMAL << EXTRA_BITS), subnormal, normal);
    let bits = choose(magnitude > f32::INFINITY.to_bits(), INFINITY | QUIET | (kept & (QUIET - 1)), number);
    primitive!(Same, (bits | (wide.to_bits() >> 31 << 15)) as u16)
}

/// Holds the operators of every [`HalfOperand`].
pub struct Halves;

/// An `f16`, a vector of them, or a reference to an `f16`.
pub trait HalfOperand {}

macro_rules! half_operand {
    ($operand:ty) => {
        const _: () = {
            use $crate::__private::{BuiltinOperator, Callee, Mirror};
            use $crate::library::half::{HalfOperand, Halves};

            impl HalfOperand for $operand {}

            #[diagnostic::do_not_recommend]
            impl<O: BuiltinOperator, R: HalfOperand> Mirror<O, R> for $operand
            where
                Halves: Mirror<O>,
            {
                fn callee() -> Callee {
                    Halves::callee()
                }
            }
        };
    };
}
pub(crate) use half_operand;

half_operand!(f16);
half_operand!(&f16);

mirror! {
    [] PartialEq<Self> for f16 => <Halves as Mirror<operator::PartialEq>>::callee();
    [] PartialOrd<Self> for f16 => <Halves as Mirror<operator::PartialOrd>>::callee();
    [] Clone<Self> for f16 => copy_of::<Self>();
    [] Default<Self> for f16 => default_of::<Self>();
    [] Default<Self> for FromDouble => default_of::<Self>();
}

macro_rules! operators {
    ($($op:tt $trait:ident $method:ident $assign_trait:ident $assign:ident;)*) => {$(
        #[library]
        impl $trait for Halves {
            fn $method(self, other: Halves) -> Halves {
                narrow_half(widen_half(self) $op widen_half(other))
            }
        }

        #[library]
        impl $assign_trait for Halves {
            fn $assign(&mut self, other: Halves) {
                *self = narrow_half(widen_half(&*self) $op widen_half(other));
            }
        }
    )*};
}

operators! {
    + Add add AddAssign add_assign;
    - Sub sub SubAssign sub_assign;
    * Mul mul MulAssign mul_assign;
    / Div div DivAssign div_assign;
    % Rem rem RemAssign rem_assign;
}

#[library]
impl Neg for Halves {
    fn neg(self) -> Halves {
        primitive!(Binary(Xor), self, SIGN)
    }
}

#[library]
impl PartialEq for Halves {
    fn eq(&self, other: &Halves) -> bool {
        widen_half(self) == widen_half(other)
    }
}

#[library]
impl PartialOrd for Halves {
    fn partial_cmp(&self, other: &Halves) -> Option<Ordering> {
        let (a, b) = (widen_half(self), widen_half(other));
        let order = if a < b {
            Ordering::Less
        } else if a > b {
            Ordering::Greater
        } else {
            Ordering::Equal
        };
        if a.is_nan() | b.is_nan() { None } else { Some(order) }
    }
}

#[library]
impl<T: Float> From<f16> for T {
    fn from(half: f16) -> T {
        cast!(widen_half(half))
    }
}

/// It exists only for the integers of eight bits.
#[library]
impl<S: Integer> From<S> for f16 {
    fn from(integer: S) -> f16 {
        narrow_half(cast!(integer))
    }
}

/// How this host's `f16::from_f64` rounds, which depends on its instructions. The host evaluates its `default`, so that
/// is where it finds out.
#[lanecast_macros::device]
struct FromDouble {
    /// It rounds to `f32` first.
    rounds_twice: bool,
    /// It drops the low 32 bits first.
    truncates: bool,
}

impl Default for FromDouble {
    fn default() -> Self {
        let tie = 1.0 + f64::from(f16::EPSILON) / 2.0;
        let is_lost = |excess: f64| f16::from_f64(tie + excess) == f16::ONE;
        let truncates = is_lost(f32::EPSILON.into());
        Self { rounds_twice: !truncates && is_lost(f64::EPSILON), truncates }
    }
}

#[library]
impl HalfMethods for f16 {
    fn from_bits(bits: u16) -> f16 {
        primitive!(Same, bits)
    }

    fn to_bits(self) -> u16 {
        primitive!(Same, self)
    }

    fn from_f32(value: f32) -> f16 {
        narrow_half(value)
    }

    fn to_f32(self) -> f32 {
        widen_half(self)
    }

    fn from_f64(value: f64) -> f16 {
        let (host, low) = (FromDouble::default(), u32::MAX as u64);
        // If anything is dropped, an odd last bit keeps what is left from being a tie.
        let is_sticky = (value.to_bits() & low != 0) & (!host.truncates | value.is_nan());
        let short = f64::from_bits((value.to_bits() & !low) | (is_sticky as u64) << 32);
        narrow_half((if host.rounds_twice { value } else { short }) as f32)
    }

    fn to_f64(self) -> f64 {
        widen_half(self) as f64
    }

    fn is_nan(self) -> bool {
        magnitude(self) > INFINITY
    }

    fn is_infinite(self) -> bool {
        magnitude(self) == INFINITY
    }

    fn is_finite(self) -> bool {
        magnitude(self) < INFINITY
    }

    fn is_normal(self) -> bool {
        self.is_finite() & (magnitude(self) >= LEAST_NORMAL)
    }

    fn is_sign_negative(self) -> bool {
        self.to_bits() & SIGN != 0
    }

    fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }

    fn signum(self) -> f16 {
        if self.is_nan() { self } else { f16::ONE.copysign(self) }
    }

    fn copysign(self, sign: f16) -> f16 {
        primitive!(Same, (self.to_bits() & !SIGN) | (sign.to_bits() & SIGN))
    }

    fn min(self, other: f16) -> f16 {
        if self.is_nan() | (other.to_f32() < self.to_f32()) { other } else { self }
    }

    fn max(self, other: f16) -> f16 {
        if self.is_nan() | (other.to_f32() > self.to_f32()) { other } else { self }
    }

    fn clamp(self, min: f16, max: f16) -> f16 {
        assert!(min.to_f32() <= max.to_f32(), "assertion failed: min <= max");
        let raised = if self.to_f32() < min.to_f32() { min } else { self };
        if raised.to_f32() > max.to_f32() { max } else { raised }
    }
}

#[library]
fn magnitude(half: f16) -> u32 {
    (half.to_bits() & !SIGN) as u32
}
