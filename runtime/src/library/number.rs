//! The methods that integers and floats share.

use crate::__private::{Number, Signed};
use lanecast_macros::library;

#[library(scalar)]
impl<T: Number> T {
    pub fn min(self, other: T) -> T {
        lanewise!(Binary(Min), self, other)
    }

    pub fn max(self, other: T) -> T {
        lanewise!(Binary(Max), self, other)
    }

    pub fn clamp(self, min: T, max: T) -> T {
        if T::IS_FLOAT {
            assert!(min <= max, "min > max, or either was NaN. min = {min:?}, max = {max:?}");
            // A NaN stays, and so does the sign of a zero.
            let raised = if self < min { min } else { self };
            if raised > max { max } else { raised }
        } else {
            assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
            self.max(min).min(max)
        }
    }

    pub fn midpoint(self, other: T) -> T {
        if T::IS_FLOAT {
            // Halving first could round a tiny value, and adding first could overflow only if neither is small.
            let (two, smaller) = (T::ONE + T::ONE, lanewise!(Unary(Abs), self).min(lanewise!(Unary(Abs), other)));
            if smaller <= T::ONE { (self + other) / two } else { self / two + other / two }
        } else {
            let differing = lanewise!(Binary(Xor), self, other);
            let floor = lanewise!(Binary(And), self, other) + lanewise!(Binary(Shr), differing, T::ONE);
            if floor < T::ZERO { floor + lanewise!(Binary(And), differing, T::ONE) } else { floor }
        }
    }

    pub fn rem_euclid(self, divisor: T) -> T {
        let remainder = self % divisor;
        if remainder < T::ZERO { remainder + lanewise!(Unary(Abs), divisor) } else { remainder }
    }

    pub fn div_euclid(self, divisor: T) -> T {
        let quotient = if T::IS_FLOAT { lanewise!(Unary(Trunc), self / divisor) } else { self / divisor };
        match self % divisor < T::ZERO {
            true if divisor > T::ZERO => quotient - T::ONE,
            true => quotient + T::ONE,
            false => quotient,
        }
    }
}

#[library(scalar)]
impl<T: Signed> T {
    pub fn abs(self) -> T {
        lanewise!(Unary(Abs), self)
    }

    pub fn signum(self) -> T {
        match T::IS_FLOAT {
            true if self != self => self,
            true => with_sign_of(T::ONE, self),
            false => self.min(T::ONE).max(-T::ONE),
        }
    }
}

/// The float `magnitude`, which must be positive, with the sign of `sign`.
#[library]
pub(super) fn with_sign_of<T: Number>(magnitude: T, sign: T) -> T {
    let (magnitude, sign): (T::Unsigned, T::Unsigned) = (bitcast!(magnitude), bitcast!(sign));
    bitcast!(magnitude | (sign & (T::Unsigned::ONE << (T::BITS - 1))))
}

/// By squaring. The first rounds are written out, so that a small constant exponent leaves only multiplications.
#[library]
pub(super) fn power<T: Number>(base: T, exponent: u32) -> T {
    let (mut square, mut product) = (base, T::ONE);
    let mut round = |bit: u32| {
        product = if bit & 1 == 1 { product * square } else { product };
        square = square * square;
    };
    round(exponent);
    round(exponent >> 1);
    round(exponent >> 2);
    if exponent >= 8 {
        let mut left = exponent >> 3;
        while left != 0 {
            round(left);
            left >>= 1;
        }
    }
    product
}

/// Says that the branch it is in seldom runs.
#[library]
pub(super) fn cold() {
    primitive!(Cold)
}
