use lanecast::prelude::*;
use std::ops::Mul;

#[device]
struct Length(f64);

#[device]
impl Mul<Length> for f32 {
    type Output = f64;

    fn mul(self, length: Length) -> f64 {
        self as f64 * length.0
    }
}

impl Mul<Length> for f64 {
    type Output = f64;

    fn mul(self, length: Length) -> f64 {
        self * length.0
    }
}

// The literal is an `f64`, although only the other `impl` is marked.
#[kernel]
fn tenth(length: Length) -> f64 {
    0.1 * length
}

fn main() {}
