//! The scalar types, and the families of them over which the kernel standard library is generic.

use super::{Callee, Mirror, copy_of, default_of, mirror, operator};
use super::{Layout, Reflect, Returned, Type, Words};
use crate::DeviceType;
use lanecast_compiler::ir;
use std::ops::*;

const _: () = assert!(usize::BITS == 64, "a kernel's `usize` has 64 bits, so the host's must too");

#[diagnostic::on_unimplemented(
    message = "a kernel cannot use the type `{Self}`",
    label = "not `bool`, `f32`, `f64` or an integer of up to 64 bits"
)]
pub trait Scalar:
    Copy
    + Builtin
    + Reflect
    + Mirror<operator::PartialEq>
    + Mirror<operator::PartialOrd>
    + Mirror<operator::Ord>
    + Mirror<operator::Clone>
    + Mirror<operator::Default>
{
    const TYPE: ir::Scalar;
}

/// What the built-in operators take: a scalar, a vector, or a reference to one.
pub trait Builtin {}

impl<T: Builtin> Builtin for &T {}
impl<T: Builtin> Builtin for &mut T {}

/// A scalar, or a reference to one.
pub trait LeadsToScalar {
    type Scalar;
}

impl<T: LeadsToScalar> LeadsToScalar for &T {
    type Scalar = T::Scalar;
}

impl<T: LeadsToScalar> LeadsToScalar for &mut T {
    type Scalar = T::Scalar;
}

pub trait Number:
    Scalar
    + Returned
    + std::fmt::Debug
    + LeadsToScalar<Scalar = Self>
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
{
    const ZERO: Self;
    const ONE: Self;
    const IS_FLOAT: bool = Self::TYPE.is_float();
    const BITS: u32 = Self::TYPE.bits();
    /// The unsigned integer of the same size.
    type Unsigned: Integer;
}

/// A signed integer or a float.
pub trait Signed: Number + Neg<Output = Self> {}

pub trait Unsigned: Integer {}

pub trait Integer:
    Number
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const MIN: Self;
    const MAX: Self;
    const IS_SIGNED: bool = Self::TYPE.is_signed();
}

macro_rules! scalar {
    ($scalar:ident $ir:ident, $to_word:expr, $from_word:expr) => {
        #[diagnostic::do_not_recommend]
        impl Scalar for $scalar {
            const TYPE: ir::Scalar = ir::Scalar::$ir;
        }

        impl Builtin for $scalar {}

        mirror! {
            [] PartialEq<Self> for $scalar => Callee::Builtin;
            [] PartialOrd<Self> for $scalar => Callee::Builtin;
            [] Ord<Self> for $scalar => Callee::Builtin;
            [] Clone<Self> for $scalar => copy_of::<Self>();
            [] Default<Self> for $scalar => default_of::<Self>();
        }

        impl LeadsToScalar for $scalar {
            type Scalar = Self;
        }

        #[diagnostic::do_not_recommend]
        impl DeviceType for $scalar {
            fn layout() -> Layout {
                Layout::Scalar(Self::TYPE)
            }
        }

        #[diagnostic::do_not_recommend]
        impl Reflect for $scalar {
            const WORDS: usize = 1;

            fn ty() -> Type {
                Type::Scalar(Self::TYPE)
            }

            #[inline]
            fn write(&self, words: &mut Words) {
                words.push($to_word(*self));
            }
        }

        #[diagnostic::do_not_recommend]
        impl Returned for $scalar {
            #[inline]
            fn read(words: &[u64]) -> Self {
                $from_word(words[0])
            }
        }
    };
}

macro_rules! number {
    ($number:ident $unsigned:ident) => {
        impl Number for $number {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            type Unsigned = $unsigned;
        }
    };
}

macro_rules! integers {
    ($($integer:ident $ir:ident $unsigned:ident $sign:ident;)*) => {$(
        scalar!($integer $ir, |value| value as $unsigned as u64, |word| word as Self);
        number!($integer $unsigned);
        impl $sign for $integer {}
        impl Integer for $integer {
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;
        }
    )*};
}

macro_rules! floats {
    ($($float:ident $ir:ident $unsigned:ident;)*) => {$(
        scalar!($float $ir, |value: Self| u64::from(value.to_bits()), |word| Self::from_bits(word as $unsigned));
        number!($float $unsigned);
        impl Signed for $float {}
    )*};
}

scalar!(bool Bool, u64::from, |word| word & 1 == 1);

integers! {
    i8 I8 u8 Signed;
    i16 I16 u16 Signed;
    i32 I32 u32 Signed;
    i64 I64 u64 Signed;
    isize I64 usize Signed;
    u8 U8 u8 Unsigned;
    u16 U16 u16 Unsigned;
    u32 U32 u32 Unsigned;
    u64 U64 u64 Unsigned;
    usize U64 usize Unsigned;
}

floats! {
    f32 F32 u32;
    f64 F64 u64;
}
