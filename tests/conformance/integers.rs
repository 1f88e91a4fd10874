//! Std's methods on integers that report overflow, find roots and logarithms, or move bytes.
#![expect(clippy::unnecessary_fallible_conversions, clippy::useless_conversion, reason = "each case is for every type")]
#![expect(clippy::unnecessary_min_or_max, clippy::unnecessary_cast, reason = "each case is for every type")]

use crate::harness::*;
use lanecast::prelude::*;

/// The limits of every type, their neighbours, and numbers of every size.
fn bits(position: usize) -> u64 {
    let (noise, power) = (noise(position), 1u64 << ((8 << (position % 4)) - 1));
    [0, 1, 2, u64::MAX, power, power - 1, power + 1, noise, noise >> (noise % 64), noise % 11, !(noise % 200)]
        [(noise >> 32) as usize % 11]
}

/// `cases!(types: |a, b, amount| [cases])` is a test for each type. A case gives a value of it and a flag.
macro_rules! cases {
    ($module:ident, $($ty:ident)*: $body:tt) => {
        mod $module {
            use super::*;
            $(cases!(@one $ty $body);)*
        }
    };
    (@one $ty:ident { |$a:ident, $b:ident, $amount:ident| $($case:expr;)* }) => {
        #[test]
        fn $ty() {
            type T = $ty;
            const CASES: usize = [$(stringify!($case)),*].len();

            #[kernel]
            fn each(a: &[T], b: &[T], values: &mut [[T; CASES]], flags: &mut [[bool; CASES]]) {
                for i in parallel(0..a.len()) {
                    let ($a, $b, $amount, mut case) = (a[i], b[i], i as u32 % 70, 0);
                    _ = $amount;
                    let mut give = |result: (T, bool)| {
                        (values[i][case], flags[i][case]) = result;
                        case += 1;
                    };
                    $(give($case);)*
                }
            }

            let [a, b] = [0, 5000].map(|seed| (seed..seed + 600).map(|at| bits(at) as T).collect::<Vec<_>>());
            let (mut values, mut flags) = (Unaligned::filled(600, [0; CASES]), Unaligned::filled(600, [false; CASES]));
            agree!(each(&a, &b) => values, flags);
        }
    };
}

#[device]
fn shown<T: Default>(checked: Option<T>) -> (T, bool) {
    let is_some = checked.is_some();
    (checked.unwrap_or_default(), is_some)
}

cases!(of_any, i8 u16 i32 u32 i64 u64: { |a, b, amount|
    a.overflowing_add(b);
    a.overflowing_sub(b);
    a.overflowing_mul(b);
    a.overflowing_neg();
    a.overflowing_pow(amount % 9);
    a.overflowing_shl(amount);
    a.overflowing_rem(b | 1);
    shown(a.checked_div(b));
    shown(a.checked_rem_euclid(b));
    shown(a.checked_ilog(b).map(|log| log as T));
    shown(a.checked_ilog2().zip(a.checked_ilog10()).map(|(two, ten)| (two + 64 * ten) as T));
    shown(i16::try_from(a).ok().map(|narrow| narrow as T));
    shown(u32::try_from(a).ok().map(|narrow| narrow as T));
    (a.saturating_pow(amount), a.leading_ones() < a.trailing_ones());
    (a.saturating_div(b | 1), false);
    (a.unbounded_shr(amount) ^ b.unbounded_shl(amount), false);
    (a.max(0).isqrt(), false);
    (a.midpoint(b), false);
    (a.reverse_bits() ^ b.swap_bytes(), false);
    (digest(a.to_be_bytes().map(u32::from)) as T, a.to_le_bytes()[0] > 99);
    (u64::from_le_bytes((a as u64).to_be_bytes()) as T ^ i16::from_be_bytes([a as u8, b as u8]) as T, false);
});

cases!(of_unsigned, u8 u32 usize: { |a, b, amount|
    a.overflowing_add_signed(b.cast_signed());
    a.carrying_add(b, amount % 2 == 1);
    a.borrowing_sub(b, amount % 2 == 1);
    shown(a.checked_next_power_of_two());
    shown(a.checked_next_multiple_of(b));
    (a.saturating_add_signed(b.cast_signed()), false);
    (a.carrying_mul(b, !a).1, false);
});

cases!(of_signed, i16 i64: { |a, b, amount|
    a.overflowing_abs();
    shown(a.checked_isqrt());
    (a.cast_unsigned().cast_signed(), a.is_positive() ^ b.is_negative());
});

#[test]
fn roots_and_logarithms_panic_as_std_does() {
    #[kernel]
    fn misuse(which: u8, negative: i32) -> u32 {
        match which {
            0 => negative.isqrt() as u32,
            1 => negative.ilog2(),
            2 => negative.ilog10(),
            _ => 5i32.ilog(negative),
        }
    }
    for which in 0..4 {
        faults!(misuse(which, -1));
    }
}
