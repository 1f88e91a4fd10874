//! A kernel's arguments at one size, and ways to make them up.

use crate::arguments::Array;
use lanecast::DeviceType;
use std::ops::Range;

/// The arguments of a kernel, as a tuple.
pub struct Problem<A> {
    pub arguments: A,
    pub terms: Terms,
}

/// How a problem's results and times are judged.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    /// Times are given for each of these.
    pub elements: usize,
    /// How far a device's floats may be from the plain call's.
    pub tolerance: f64,
    /// The same for a peer, which may fuse, reorder and approximate.
    pub peer_tolerance: f64,
    /// The share of its elements in which a peer may be further off. No device may.
    pub peer_may_miss: f64,
    /// The `f32` additions and multiplications for each element, where those are most of the work.
    pub operations: Option<usize>,
    /// Whether the first half of the elements takes much more or less work than the second.
    pub is_uneven: bool,
}

/// A problem whose results must be exact.
pub fn problem<A>(elements: usize, arguments: A) -> Problem<A> {
    Problem { arguments, terms: Terms { elements, ..Terms::default() } }
}

impl<A> Problem<A> {
    /// Only for transcendental functions, which a device may round differently.
    pub fn within(mut self, tolerance: f64) -> Self {
        self.terms.tolerance = tolerance;
        self.peers_within(tolerance)
    }

    pub fn peers_within(mut self, tolerance: f64) -> Self {
        self.terms.peer_tolerance = tolerance;
        self
    }

    pub fn peers_may_miss(mut self, share: f64) -> Self {
        self.terms.peer_may_miss = share;
        self
    }

    pub fn operations(mut self, count: usize) -> Self {
        self.terms.operations = Some(count);
        self
    }

    pub fn uneven(mut self) -> Self {
        self.terms.is_uneven = true;
        self
    }
}

/// Seeded random inputs, by SplitMix64, which fills hundreds of megabytes quickly.
#[derive(Default)]
pub struct Dice(u64);

impl Dice {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (((self.bits() >> 32) * limit as u64) >> 32) as usize
    }

    pub fn double(&mut self, range: Range<f64>) -> f64 {
        range.start + (range.end - range.start) * ((self.bits() >> 11) as i64 as f64 / (1_u64 << 53) as f64)
    }

    pub fn float(&mut self, range: Range<f64>) -> f32 {
        self.double(range) as f32
    }

    pub fn array<T: DeviceType>(&mut self, len: usize, mut element: impl FnMut(&mut Self) -> T) -> Array<T> {
        Array::from_fn(len, |_| element(self))
    }

    pub fn bytes(&mut self, len: usize) -> Array<u8> {
        self.array(len, |dice| dice.bits() as u8)
    }

    pub fn floats(&mut self, len: usize, range: Range<f64>) -> Array<f32> {
        self.array(len, |dice| dice.float(range.clone()))
    }

    pub fn doubles(&mut self, len: usize, range: Range<f64>) -> Array<f64> {
        self.array(len, |dice| dice.double(range.clone()))
    }
}

/// The width and height of a picture of about `len` pixels. Like a screen's, the width is a round number.
pub fn picture(len: usize) -> (usize, usize) {
    let width = (len * 8 / 5).isqrt();
    let width = width.next_multiple_of(if width < 128 { 8 } else { 32 });
    (width, len / width)
}

/// The width, height and depth of a box of about `len` cells.
pub fn volume(len: usize) -> (usize, usize, usize) {
    let depth = (len as f64 / 8.0).cbrt().round() as usize;
    (4 * depth, 2 * depth, depth)
}
