//! Polynomials, constants of either width, and the parts of a float.

use crate::__private::{Float, Number, Reflect, Type, Words};
use lanecast_macros::library;

macro_rules! lists {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<const S: usize, const D: usize>(pub [f32; S], pub [f64; D]);

        /// A kernel sees two tuples, since a long array would be a table in memory.
        #[diagnostic::do_not_recommend]
        impl<const S: usize, const D: usize> Reflect for $name<S, D> {
            const WORDS: usize = S + D;

            fn ty() -> Type {
                let tuple = |len, field: fn() -> Type| Type::Tuple(std::iter::repeat_with(field).take(len).collect());
                Type::Tuple(vec![tuple(S, f32::ty), tuple(D, f64::ty)])
            }

            fn write(&self, words: &mut Words) {
                (self.0, self.1).write(words);
            }
        }
    )*};
}

lists! {
    /// The coefficients for `f32` and those for `f64`, each from the highest power down.
    Polynomial;
    /// The entries for `f32` and those for `f64`, which fill one or two registers.
    Table;
}

two_forms! {
    /// Folds the coefficients for `T` with `step`.
    pub fn horner[T: Float, const S: usize, const D: usize](p: Polynomial<S, D>, step: impl Fn(T, T) -> T) -> T {
        let sum = match T::BITS {
            32 => p.0.into_iter().map(T::from_f32).reduce(step),
            _ => p.1.into_iter().map(T::from_f64).reduce(step),
        };
        sum.expect("a coefficient")
    } in kernel {
        if T::BITS == 32 { primitive!(Reduce, p.0, step) } else { primitive!(Reduce, p.1, step) }
    }

    /// `a * b + c`, fused where that is faster.
    pub fn multiply_add[T: Float](a: T, b: T, c: T) -> T {
        a * b + c
    } in kernel {
        lanewise!(MulAdd(Optional), a, b, c)
    }

    /// Whichever of the two has the type `T`.
    pub fn of_width[T: Float](single: f32, double: f64) -> T {
        if T::BITS == 32 { T::from_f32(single) } else { T::from_f64(double) }
    } in kernel {
        if T::BITS == 32 { cast!(single) } else { cast!(double) }
    }
}

#[library(plain)]
pub fn polynomial<T: Float, const S: usize, const D: usize>(x: T, p: Polynomial<S, D>) -> T {
    horner(p, |sum, coefficient| multiply_add(sum, x, coefficient))
}

/// `x + x³ P(x²)`
#[library]
pub fn odd_series<T: Float, const S: usize, const D: usize>(x: T, p: Polynomial<S, D>) -> T {
    let square = x * x;
    multiply_add(polynomial(square, p), x * square, x)
}

#[library]
pub fn literal<T: Float>(value: f64) -> T {
    cast!(value)
}

/// One part of a constant that is given as a sum.
#[library]
pub fn part<T: Float, const N: usize>(sum: ([f32; N], [f64; N]), position: usize) -> T {
    of_width(sum.0[position], sum.1[position])
}

/// Beside a number this great, a subnormal is far below the last place, so it does not matter if a GPU flushes one.
#[library]
pub fn least_safe<T: Float>() -> T {
    T::MIN_POSITIVE / (T::EPSILON * T::EPSILON)
}

/// The mask of the bits below the exponent.
#[library]
pub fn fraction_mask<T: Float>() -> T::Unsigned {
    (T::Unsigned::ONE << T::FRACTION_BITS) - T::Unsigned::ONE
}

/// `x`, cut short after its first `bits` significant bits.
#[library]
pub fn leading_bits<T: Float>(x: T, bits: u32) -> T {
    bitcast!(x.to_bits() & (!T::Unsigned::ZERO << (T::FRACTION_BITS + 1 - bits)))
}

/// So much of `x` that the product of two such is exact.
#[library]
pub fn leading_half<T: Float>(x: T) -> T {
    leading_bits(x, (T::FRACTION_BITS + 1) / 2)
}

#[library]
pub fn is_below_as_signed<T: Float>(a: T::Unsigned, b: T::Unsigned) -> bool {
    let (single, double): ((i32, i32), (i64, i64)) = ((cast!(a), cast!(b)), (cast!(a), cast!(b)));
    if T::BITS == 32 { single.0 < single.1 } else { double.0 < double.1 }
}

/// `x`, negated if the top one of `bits` is set.
#[library]
pub fn flip_sign<T: Float>(x: T, bits: T::Unsigned) -> T {
    bitcast!(x.to_bits() ^ (bits & (T::Unsigned::ONE << (T::BITS - 1))))
}

/// Whether [`multiply_add`] is sure to fuse, nothing is reordered, and division is quick.
#[library]
pub fn fuses() -> bool {
    primitive!(Maths(Has(Fused)))
}

/// Whether it also has what `tabled` needs.
#[library]
pub fn has_tables() -> bool {
    primitive!(Maths(Has(Tables)))
}

/// A whole number, and a float that has it as an integer in its lowest bits.
pub type Whole<T> = (T, T);

/// Adding this rounds a number to so many binary `places`, and leaves it in the lowest bits.
#[library]
pub fn shifter<T: Float>(places: u32) -> T {
    cast!(3u64 << (T::FRACTION_BITS - 1 - places))
}

#[library]
pub fn whole<T: Float>(number: T) -> Whole<T> {
    (number, number + shifter(0))
}

/// The whole number nearest to `x`, or about `x` if that is huge.
#[library]
pub fn round<T: Float>(x: T) -> Whole<T> {
    if fuses() { unshift(x + shifter(0)) } else { whole(x.round_ties_even()) }
}

/// The same for `x * factor`.
#[library]
pub fn round_product<T: Float>(x: T, factor: T) -> Whole<T> {
    if fuses() { unshift(multiply_add(x, factor, shifter(0))) } else { round(x * factor) }
}

#[library]
fn unshift<T: Float>(shifted: T) -> Whole<T> {
    (shifted - shifter(0), shifted)
}

/// `number` as an integer, shifted left by `shift`, which must be `FRACTION_BITS` or more.
#[library]
pub fn shifted_integer<T: Float>(number: Whole<T>, shift: u32) -> T::Unsigned {
    number.1.to_bits() << shift
}

/// `x * 2^exponent`, if both that and `x` are normal.
#[library]
pub fn scale<T: Float>(x: T, exponent: Whole<T>) -> T {
    if has_tables() {
        lanewise!(Maths(Scale), x, exponent.0)
    } else {
        bitcast!(x.to_bits() + shifted_integer(exponent, T::FRACTION_BITS))
    }
}

/// Unlike `min`, it keeps an `x` that is NaN, and is one instruction.
#[library]
pub fn at_most<T: Float>(x: T, limit: T) -> T {
    if limit < x { limit } else { x }
}

/// The same for `max`.
#[library]
pub fn at_least<T: Float>(x: T, limit: T) -> T {
    if x < limit { limit } else { x }
}
