//! A user's library, which knows Lanecast by another name.

use renamed::prelude::*;
use std::ops::{Add, Index, Mul};

const WEIGHTS: [f32; 3] = [0.25, 0.5, 0.25];

#[device]
fn weight(at: usize) -> f32 {
    WEIGHTS[at]
}

/// It uses a private function and a private constant.
#[device]
pub fn smooth(items: &[f32], at: usize) -> f32 {
    (0..3).map(|tap| items[at + tap] * weight(tap)).sum()
}

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dual<T> {
    pub value: T,
    slope: T,
}

#[device]
impl<T: Float> Dual<T> {
    pub fn variable(value: T) -> Self {
        Self { value, slope: T::from_f64(1.0) }
    }

    pub fn slope(&self) -> T {
        self.slope
    }
}

#[device]
impl<T: Add<Output = T>> Add for Dual<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, slope: self.slope + other.slope }
    }
}

#[device]
impl<T: Float> Mul for Dual<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { value: self.value * other.value, slope: self.value * other.slope + self.slope * other.value }
    }
}

#[device]
impl<T> Index<bool> for Dual<T> {
    type Output = T;

    fn index(&self, is_slope: bool) -> &T {
        if is_slope { &self.slope } else { &self.value }
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Curve {
    Line,
    Power(u32),
    Shifted { by: f32 },
}

#[device]
pub trait Function {
    const SCALE: f32 = 1.0;
    const ORIGIN: f32;

    fn apply(&self, x: Dual<f32>) -> Dual<f32>;

    fn slope_at(&self, x: f32) -> f32 {
        self.apply(Dual::variable(x - Self::ORIGIN)).slope * Self::SCALE
    }
}

#[device]
impl Function for Curve {
    const ORIGIN: f32 = 0.5;

    fn apply(&self, x: Dual<f32>) -> Dual<f32> {
        match *self {
            Self::Line => x,
            Self::Power(exponent) => (1..exponent).fold(x, |power, _| power * x),
            Self::Shifted { by } => x + Dual { value: by, ..Dual::default() },
        }
    }
}

#[kernel]
pub fn slopes<F: Function>(function: F, xs: &[f32], out: &mut [f32]) {
    for (out, &x) in parallel(out.iter_mut().zip(xs)) {
        *out = function.slope_at(x);
    }
}
