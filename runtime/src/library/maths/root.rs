//! `cbrt` and `hypot`.

use super::coefficients::INVERSE_CBRT;
use super::logarithm::split_anywhere;
use super::tools::{least_safe, literal, multiply_add, of_width, polynomial, round_product, scale, whole};
use crate::__private::Float;
use crate::library::number::{cold, with_sign_of};
use lanecast_macros::library;

#[library(scalar)]
impl<T: Float> T {
    pub fn cbrt(self) -> T {
        let third = literal::<T>(1.0 / 3.0);
        let (exponent, reduced) = split_anywhere(self.abs());
        let thirds = round_product(exponent, third);
        let left = multiply_add(thirds.0, literal(-3.0), exponent);
        let cube = scale(reduced + T::ONE, whole(left));
        // This parabola is 2^(-left / 3) at -1, 0 and 1.
        let slope = multiply_add(left, literal(0.026810787939486), literal(-0.233110261955387));
        let factor = multiply_add(slope, left, T::ONE);
        // Newton's method needs no division for the inverse root.
        let mut inverse = multiply_add(polynomial(reduced, INVERSE_CBRT), reduced, T::ONE) * factor;
        if T::BITS == 64 {
            inverse = multiply_add(multiply_add(cube * inverse, -inverse * inverse, T::ONE), inverse * third, inverse);
        }
        let inverse_square = inverse * inverse;
        let rough = cube * inverse_square;
        let root = multiply_add(multiply_add(rough * rough, -rough, cube), inverse_square * third, rough);
        let root = with_sign_of(scale(root, thirds), self);
        if exponent.is_finite() { root } else { self }
    }

    pub fn hypot(self, other: T) -> T {
        let sum = multiply_add(self, self, other * other);
        let mut result = sum.sqrt();
        if !((sum >= least_safe::<T>()) & (sum < T::INFINITY)) {
            cold();
            // A square has overflowed, or may have lost bits.
            let far = of_width::<T>(90.0, 700.0);
            let exponent = if sum < T::ONE { far } else { -far };
            let (a, b) = (self * scale(T::ONE, whole(exponent)), other * scale(T::ONE, whole(exponent)));
            let scaled = multiply_add(a, a, b * b).sqrt() * scale(T::ONE, whole(-exponent));
            result = if self.is_infinite() | other.is_infinite() { T::INFINITY } else { scaled };
        }
        result
    }
}
