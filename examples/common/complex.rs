//! A type of one's own, with operators, for kernels and for the host alike.

use lanecast::prelude::*;
use std::ops::{Add, Div, Mul, Sub};

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Complex {
    pub re: f32,
    pub im: f32,
}

#[device]
impl Complex {
    pub fn new(re: f32, im: f32) -> Self {
        Self { re, im }
    }

    /// The point of the unit circle that is `part / whole` of the way round it.
    pub fn turn(part: f64, whole: f64) -> Self {
        let (sine, cosine) = (std::f64::consts::TAU * part / whole).sin_cos();
        Self::new(cosine as f32, sine as f32)
    }

    pub fn length_squared(self) -> f32 {
        self.re * self.re + self.im * self.im
    }
}

#[device]
impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.re + other.re, self.im + other.im)
    }
}

#[device]
impl Sub for Complex {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.re - other.re, self.im - other.im)
    }
}

#[device]
impl Mul for Complex {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }
}

#[device]
impl Div for Complex {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let scale = 1.0 / other.length_squared();
        self * Self::new(other.re * scale, -other.im * scale)
    }
}
