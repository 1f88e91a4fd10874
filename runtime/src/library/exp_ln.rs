//! `exp` and `ln`, within 3.5 ULP whether or not a device fuses their multiply-adds.
//!
//! The usual path has no branch, table or division, so it vectorises as it stands. `coefficients.sollya` derives the
//! polynomials.

use super::number::cold;
use crate::__private::{Float, Number};
use lanecast_macros::library;

#[library]
fn multiply_add<T: Float>(a: T, b: T, c: T) -> T {
    lanewise!(MulAdd(Optional), a, b, c)
}

/// The whole number `exponent`, moved to where adding it to a float's bits scales that by a power of two.
#[library]
fn exponent_bits<T: Float>(exponent: T) -> T::Unsigned {
    // Adding this leaves the number in the lowest bits, more cheaply than a saturating cast would.
    let shifter: T = cast!(3u64 << (T::FRACTION_BITS - 1));
    (exponent + shifter).to_bits() << T::FRACTION_BITS
}

#[library]
fn scale<T: Float>(x: T, exponent: T) -> T {
    bitcast!(x.to_bits() + exponent_bits(exponent))
}

/// The exponent `e` and the `f` near zero for which a positive normal `x` is `(1 + f) * 2^e`.
#[library]
fn split<T: Float>(x: T, root_half: T) -> (T, T) {
    let offset = x.to_bits() - root_half.to_bits();
    let fraction = (T::Unsigned::ONE << T::FRACTION_BITS) - T::Unsigned::ONE;
    let near_one: T = bitcast!((offset & fraction) + root_half.to_bits());
    // The exponent is in the top 32 bits, and few processors can shift or convert signed 64-bit lanes.
    let top: i32 = cast!(offset >> (T::BITS - 32));
    (cast!(top >> (T::FRACTION_BITS + 32 - T::BITS)), near_one - T::ONE)
}

macro_rules! exp_and_ln {
    (
        $float:ident,
        ln_2: [$ln_2_high:literal, $ln_2_low:literal],
        exp_is_normal_within: $normal:literal,
        exp_is_zero_or_infinite_beyond: $limit:literal,
        exp: [$exp_highest:literal, $($exp:literal,)*],
        ln: [$ln_highest:literal, $($ln:literal,)*],
    ) => {
        #[library(scalar)]
        impl $float {
            pub fn exp(self) -> $float {
                let exponent = (self * std::$float::consts::LOG2_E).round_ties_even();
                let reduced = multiply_add(exponent, -$ln_2_low, multiply_add(exponent, -$ln_2_high, self));
                let sum = $exp_highest;
                $(let sum = multiply_add(sum, reduced, $exp);)*
                let near_one = multiply_add(sum, reduced, 1.0);
                let mut result = scale(near_one, exponent);
                if !(self.abs() <= $normal) {
                    cold();
                    // The power of two may not be a normal float, but its halves are.
                    let half = (exponent * 0.5).floor();
                    let scaled = scale(near_one, half) * scale(1.0, exponent - half);
                    let saturated = if self < 0.0 { 0.0 } else { self + $float::INFINITY };
                    result = if self.abs() <= $limit { scaled } else { saturated };
                }
                result
            }

            pub fn ln(self) -> $float {
                let (bits, least) = (self.to_bits(), $float::MIN_POSITIVE.to_bits());
                let (mut exponent, mut reduced) = split(self, std::$float::consts::FRAC_1_SQRT_2);
                if bits - least >= $float::INFINITY.to_bits() - least {
                    cold();
                    // A subnormal is its bits times the least subnormal. Any other value here decides the result alone.
                    (exponent, reduced) = split(bits as $float, std::$float::consts::FRAC_1_SQRT_2);
                    exponent += ($float::MIN_EXP - $float::MANTISSA_DIGITS as i32) as $float;
                    if bits - 1 >= least {
                        exponent = if bits == $float::INFINITY.to_bits() { $float::INFINITY } else { $float::NAN };
                    }
                    if bits << 1 == 0 {
                        exponent = $float::NEG_INFINITY;
                    }
                }
                let sum = $ln_highest;
                $(let sum = multiply_add(sum, reduced, $ln);)*
                multiply_add(exponent, std::$float::consts::LN_2, multiply_add(sum, reduced * reduced, reduced))
            }
        }
    };
}

exp_and_ln! {
    f32,
    ln_2: [0.69314575, 1.4286068e-6],
    exp_is_normal_within: 87.0,
    exp_is_zero_or_infinite_beyond: 104.0,
    exp: [0.008289757, 0.041898157, 0.16667648, 0.49999148, 0.9999997,],
    ln: [0.08741644, -0.1431046, 0.14916638, -0.16569945, 0.1996216, -0.25001788, 0.33333948, -0.4999999,],
}

exp_and_ln! {
    f64,
    ln_2: [0.6931471805598903, 5.497923018708371e-14],
    exp_is_normal_within: 708.0,
    exp_is_zero_or_infinite_beyond: 746.0,
    exp: [
        2.5004611700418618e-8, 2.763047317929422e-7, 2.7557572053878852e-6, 2.4801492415614528e-5,
        0.00019841269522593487, 0.0013888888944362959, 0.008333333333487038, 0.041666666666526936,
        0.16666666666666424, 0.5000000000000011, 1.0,
    ],
    ln: [
        -0.0282948851648421, 0.06324472617606482, -0.06787047179204672, 0.05973767771217064, -0.06041177559636405,
        0.06621572788631575, -0.07160248408501256, 0.07697713282104038, -0.08332553279109513, 0.09090583191528892,
        -0.10000018118060623, 0.11111122019962322, -0.12499999832022936, 0.1428571408716687, -0.1666666666622638,
        0.20000000001741436, -0.25000000000012723, 0.33333333333328097, -0.4999999999999997,
    ],
}
