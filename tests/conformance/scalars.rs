//! Every operator, cast and library method of every scalar type, at its edge values.

use crate::harness::Unaligned;
use lanecast::prelude::*;

/// A test of some expressions of type `R` on every pair of `values` that `keep` accepts.
macro_rules! on_pairs {
    ($name:ident: $values:expr, |$a:ident, $b:ident| if $keep:expr => $($result:ty [$($expr:expr),* $(,)?])*) => {
        #[test]
        fn $name() {
            #[device]
            #[derive(Clone, Copy, Debug, Default)]
            struct Results($([$result; [$(stringify!($expr)),*].len()]),*);

            #[kernel]
            fn each(left: &[T], right: &[T], out: &mut [Results]) {
                for i in parallel(0..out.len()) {
                    let ($a, $b) = (left[i], right[i]);
                    out[i] = Results($([$($expr),*]),*);
                }
            }

            let pairs = $values.into_iter().flat_map(|a| $values.into_iter().map(move |b| (a, b)));
            #[allow(unused_variables)]
            let pairs: Vec<(T, T)> = pairs.filter(|&($a, $b): &(T, T)| $keep).collect();
            let (left, right): (Vec<T>, Vec<T>) = pairs.iter().copied().unzip();
            let mut out = Unaligned::filled(pairs.len(), Results::default());
            agree!(each(&left, &right) => out);
        }
    };
}

/// `from` is what to cast to a float, which a `bool` cannot be.
macro_rules! casts {
    ($values:expr, |$a:ident| $from:expr) => {
        on_pairs!(casts: $values, |$a, _b| if format!("{:?}", $a) == format!("{_b:?}") =>
            i8[$a as i8] i16[$a as i16] i32[$a as i32] i64[$a as i64] isize[$a as isize]
            u8[$a as u8] u16[$a as u16] u32[$a as u32] u64[$a as u64] usize[$a as usize]
            f32[$from as f32] f64[$from as f64]
        );
    };
}

macro_rules! integer {
    ($module:ident $integer:ident, $($extra:tt)*) => {
        mod $module {
            use super::*;
            type T = $integer;

            fn edges() -> Vec<T> {
                // The last three round differently if they go to `f32` by way of `f64`, or by truncation.
                let wide: [i64; 17] = [
                    0, 1, 2, 3, 7, -1, -2, -7, 31, 32, 65, 200, 0x8000, 0x1_0000_0000,
                    0x100_0003, 0x4000_0040_0000_0001, -0x7fff_ff40_0000_0001,
                ];
                let mut edges = vec![T::MIN, T::MIN + 1, T::MAX / 2, T::MAX / 2 + 1, T::MAX - 1, T::MAX];
                edges.extend(wide.map(|value| value as T));
                edges.sort_unstable();
                edges.dedup();
                edges
            }

            on_pairs!(operators: edges(), |a, b| if true =>
                T[a + b, a - b, a * b, a & b, a | b, a ^ b, !a, a << b, a >> b, a << (b as u8), a >> (b as i64), a << 3, a >> 7]
                bool[a == b, a != b, a < b, a <= b, a > b, a >= b]
            );
            on_pairs!(division: edges(), |a, b| if a.checked_div(b).is_some() =>
                T[a / b, a % b, a.div_euclid(b), a.rem_euclid(b), a / 2, a % 4, a / 7, a % 10, a / T::MAX]
            );
            on_pairs!(wrapping_division: edges(), |a, b| if b != 0 => T[a.wrapping_div(b), a.wrapping_rem(b)]);
            on_pairs!(assignments: edges(), |a, b| if a.checked_div(b).is_some() => T[
                { let mut x = a; x += b; x *= b; x -= a; x ^= b; x <<= b; x |= a; x >>= 1; x &= b; x },
                { let mut x = a; x /= b; x },
                { let mut x = a; x %= b; x },
            ]);
            on_pairs!(methods: edges(), |a, b| if true =>
                T[
                    a.min(b), a.max(b), a.clamp(3, 100), a.pow(2), a.pow(b as u32 % 70), a.wrapping_pow(5),
                    a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_neg(),
                    a.wrapping_shl(b as u32), a.wrapping_shr(b as u32), a.rotate_left(b as u32), a.rotate_right(b as u32),
                    a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b),
                    a.checked_add(b).unwrap_or(42), a.checked_sub(b).unwrap_or(42), a.checked_mul(b).unwrap_or(42),
                ]
                u32[a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros()]
                u64[a.abs_diff(b) as u64]
            );
            on_pairs!(methods_of_its_sign: edges(), $($extra)*);
            casts!(edges(), |a| a);
        }
    };
}

macro_rules! signed {
    ($($module:ident $integer:ident),*) => {$(
        integer!($module $integer, |a, b| if a == b =>
            T[-a, a.abs(), a.wrapping_abs(), a.saturating_abs(), a.saturating_neg(), b.signum()]
            u64[a.unsigned_abs() as u64]
        );
    )*};
}

macro_rules! unsigned {
    ($($module:ident $integer:ident),*) => {$(
        integer!($module $integer, |a, b| if true => T[a.div_ceil(b.max(1))] bool[a.is_multiple_of(b), a.is_power_of_two()]);
    )*};
}

macro_rules! floats {
    ($($module:ident $float:ident $bits:ident),*) => {$(
        mod $module {
            use super::*;
            type T = $float;

            /// None gives a subnormal result, which a GPU may flush.
            fn edges() -> Vec<T> {
                let half: T = 0.5;
                let finite = [0.0, 1e-9, 0.1, half.next_down(), half, 1.0, 1.5, 2.5, 7.0, 127.9, 256.0, 65535.5];
                let large = [8388607.5, 2147483648.0, 3e9, 4294967296.0, 4503599627370495.5, 9.3e18, 1.9e19, T::INFINITY];
                finite.into_iter().chain(large).flat_map(|value| [value, -value]).chain([T::NAN]).collect()
            }

            on_pairs!(operators: edges(), |a, b| if true =>
                T[a + b, a - b, a * b, a / b, a % b, -a, a * b + a, (a + b) - a, a * 0.0, a + 0.0, a / 3.0, a / 4.0]
                T[{ let mut x = a; x += b; x *= b; x -= a; x /= b; x %= 3.0; x }]
                bool[a == b, a != b, a < b, a <= b, a > b, a >= b]
            );
            // Std leaves the lesser of two zeros open.
            on_pairs!(min_and_max: edges(), |a, b| if a != 0.0 || b != 0.0 => T[a.min(b), a.max(b)]);
            on_pairs!(methods: edges(), |a, b| if true =>
                T[
                    a.abs(), a.sqrt(), a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even(), a.fract(), a.recip(),
                    a.signum(), a.clamp(-0.0, 2.0), a.mul_add(b, 0.1), a.rem_euclid(b), a.div_euclid(b), a.powi(2),
                ]
                bool[a.is_nan(), a.is_finite(), a.is_infinite()]
            );
            on_pairs!(signs_and_bits: edges(), |a, b| if !a.is_nan() && !b.is_nan() =>
                T[a.copysign(b), $float::from_bits(a.to_bits() ^ 1 << 20 | 1 << ($bits::BITS - 3))]
                $bits[a.to_bits()]
                bool[a.is_sign_negative(), a.is_sign_positive()]
            );
            on_pairs!(exact_powers: [-2.0, 0.5, 1.0, 4.0], |a, b| if true => T[a.powi(0), a.powi(3), a.powi(-2), a.powi((b * 9.0) as i32)]);
            casts!(edges(), |a| a);
        }
    )*};
}

signed!(of_i8 i8, of_i16 i16, of_i32 i32, of_i64 i64, of_isize isize);
unsigned!(of_u8 u8, of_u16 u16, of_u32 u32, of_u64 u64, of_usize usize);
floats!(of_f32 f32 u32, of_f64 f64 u64);

mod of_bool {
    use super::*;
    type T = bool;

    on_pairs!(operators: [false, true], |a, b| if true =>
        T[a & b, a | b, a ^ b, !a, a && b, a || b, a == b, a != b, !a & b, a <= b, a >= b, { let mut x = a; x ^= b; x |= a; x &= b; x }]
    );
    casts!([false, true], |a| u8::from(a));
}
