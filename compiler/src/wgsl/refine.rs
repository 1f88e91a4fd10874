//! A correctly rounded square root of an `f32`, from the hardware's estimate and one fused step.
//!
//! It is the step that CUDA takes on the same hardware. There is no branch, which would keep a loop from being unrolled.

use super::term::Term;
use crate::ir::{Estimate, Scalar};

pub fn square_root([a]: [Term; 1]) -> Term {
    let power_of_two = |exponent| a.build(|builder| builder.float(Scalar::F32, 2_f64.powi(exponent)));
    // The remainder must not underflow.
    let is_tiny = a.below(power_of_two(-64));
    let square = a.unless(is_tiny, a * power_of_two(96)).named("square");
    let inverse = square.estimate(Estimate::InverseSqrt).named("inverse");
    let near = (square * inverse).named("near");
    let root = (-near).mul_add(near, square).mul_add(inverse * power_of_two(-1), near);
    // A zero or an infinity has left a NaN, and is its own root.
    let root = root.unless(!root.equals(root) & !square.below(0), square).named("root");
    root.unless(is_tiny, root * power_of_two(-48))
}
