//! Counter-based random numbers: Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3".

use crate::Float;
use crate::library::maths::coefficients::{COS, LN, SIN};
use crate::library::maths::tools::{Polynomial, horner};
use lanecast_macros::{device, library};

/// One stream of random numbers, which has the same bits on every device and in the plain call.
///
/// Making one costs nothing, so each iteration takes a stream of its own. It is not for cryptography.
///
/// ```
/// use lanecast::prelude::*;
///
/// #[kernel]
/// fn jitter(seed: u64, x: &mut [f32]) {
///     for i in parallel(0..x.len()) {
///         let mut random = Random::new(seed, i as u64);
///         x[i] += 0.1 * random.normal::<f32>();
///     }
/// }
///
/// let (mut launched, mut plain) = ([0.0; 100], [0.0; 100]);
/// jitter::launch(&Device::cpu()?, 42, &mut launched)?;
/// jitter(42, &mut plain);
/// assert_eq!(launched, plain);
/// # Ok::<(), lanecast::Error>(())
/// ```
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Random {
    key: [u32; 2],
    /// The number of the next block and then that of the stream, each with its low word first.
    counter: [u32; 4],
    /// The first `unused` of these are the next words.
    block: [u32; 4],
    unused: u32,
}

#[library(plain)]
impl Random {
    /// The start of the stream with this number, among the 2⁶⁴ that `seed` has.
    #[inline]
    pub fn new(seed: u64, stream: u64) -> Self {
        let (key, counter) = ([seed as u32, (seed >> 32) as u32], [0, 0, stream as u32, (stream >> 32) as u32]);
        Self { key, counter, block: [0; 4], unused: 0 }
    }

    /// Philox4x32-10 itself: the four words at `counter` for `key`.
    #[inline]
    pub fn philox(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
        let ([mut a, mut b, mut c, mut d], [mut first_key, mut second_key]) = (counter, key);
        for _ in 0..10 {
            let (first, second) = (full_product(a, 0xd251_1f53), full_product(c, 0xcd9e_8d57));
            (a, b, c, d) = (second.0 ^ b ^ first_key, second.1, first.0 ^ d ^ second_key, first.1);
            (first_key, second_key) = (first_key.wrapping_add(0x9e37_79b9), second_key.wrapping_add(0xbb67_ae85));
        }
        [a, b, c, d]
    }

    /// The stream's next word.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.unused == 0 {
            (self.block, self.unused) = (Self::philox(self.counter, self.key), 4);
            self.counter[0] = self.counter[0].wrapping_add(1);
            self.counter[1] = self.counter[1].wrapping_add((self.counter[0] == 0) as u32);
        }
        let [next, a, b, c] = self.block;
        (self.block, self.unused) = ([a, b, c, c], self.unused - 1);
        next
    }

    /// The next two words, the low one first.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.next_u32() as u64 | (self.next_u32() as u64) << 32
    }

    /// A number in `0..limit`, each being just as likely.
    ///
    /// # Panics
    ///
    /// If `limit` is zero.
    #[inline]
    #[track_caller]
    pub fn below(&mut self, limit: u32) -> u32 {
        assert!(limit != 0, "no number is below zero");
        // Lemire's method: without these few products, each number has equally many.
        let surplus = limit.wrapping_neg() % limit;
        loop {
            let (number, fraction) = full_product(self.next_u32(), limit);
            if fraction >= surplus {
                return number;
            }
        }
    }

    /// A number in `0.0..1.0`: a multiple of 2⁻²⁴ from one word, or for an `f64` of 2⁻⁵³ from two.
    pub fn uniform<T: Float>(&mut self) -> T {
        let multiple = match T::BITS {
            32 => T::from_i32((self.next_u32() >> 8) as i32),
            _ => T::from_i64((self.next_u64() >> 11) as i64),
        };
        multiple * (T::EPSILON * T::HALF)
    }

    /// A normal variate, with mean 0 and variance 1. It is the first of a [`normal_pair`](Self::normal_pair).
    pub fn normal<T: Float>(&mut self) -> T {
        self.normal_pair().0
    }

    /// Two independent normal variates, by Box and Muller's method.
    ///
    /// Std's `ln` and `sin` may differ between devices, so it uses only operations that do not.
    pub fn normal_pair<T: Float>(&mut self) -> (T, T) {
        // The uniform number is drawn as its exponent and its digits, so that the tails are as fine as the middle.
        let halvings = if T::BITS == 32 { self.next_u32().leading_zeros() } else { self.next_u64().leading_zeros() };
        let digits = (T::ONE + self.uniform()) * T::HALF;
        let (halvings, digits) =
            if digits < T::FRAC_1_SQRT_2 { (halvings + 1, digits + digits) } else { (halvings, digits) };
        let f = digits - T::ONE;
        let minus_ln = T::from_i32(halvings as i32) * T::LN_2 - (f + f * f * unfused(f, LN));
        let radius = (minus_ln + minus_ln).sqrt();

        let (angle, quadrant) = ((self.uniform::<T>() - T::HALF) * T::FRAC_PI_2, self.next_u32());
        let square = angle * angle;
        let (sine, cosine) = (angle + angle * square * unfused(square, SIN), T::ONE + square * unfused(square, COS));
        let (x, y) = if quadrant & 1 == 0 { (cosine, sine) } else { (sine, cosine) };
        let radius = if quadrant & 2 == 0 { radius } else { -radius };
        (radius * x, radius * y)
    }
}

#[library(plain)]
fn unfused<T: Float, const S: usize, const D: usize>(x: T, p: Polynomial<S, D>) -> T {
    horner(p, |sum: T, coefficient| sum * x + coefficient)
}

two_forms! {
    /// The high and low words of `a * b`.
    fn full_product[](a: u32, b: u32) -> (u32, u32) {
        let (low, high) = a.carrying_mul(b, 0);
        (high, low)
    } in kernel {
        (lanewise!(Binary(MulHigh), a, b), a * b)
    }
}
