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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{BinaryOp, Op, UnaryOp};
    use crate::wgsl::testing::{evaluate, routine};
    use crate::{passes::rewrite, wgsl::program::one};

    #[test]
    fn roots_of_every_size_are_correctly_rounded() {
        let with_best_estimate = rewrite(&routine(Scalar::F32, square_root), |_, builder, data, operands| {
            matches!(data.op, Op::Estimate(_)).then(|| {
                let (square, unit) = (builder.cast(operands[0], Scalar::F64), builder.float(Scalar::F64, 1.0));
                let root = builder.unary(UnaryOp::Sqrt, square);
                let inverse = builder.binary(BinaryOp::Div, unit, root);
                one(builder.cast(inverse, Scalar::F32))
            })
        });
        let special = [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN_POSITIVE].map(f32::to_bits);
        for bits in special.into_iter().chain((1..u32::MAX).step_by(400_009)) {
            let got = f32::from_bits(evaluate(&with_best_estimate, &[bits.into()]) as u32);
            assert_eq!(format!("{got:?}"), format!("{:?}", f32::from_bits(bits).sqrt()), "{bits:#x}");
        }
    }
}
