//! Marked code from another crate, which is in `tests/other_crate`.

use crate::harness::*;
use lanecast::prelude::*;
use lanecast_other_crate::{self as other, Curve, Dual, Function, slopes};
use std::ops::Mul;

#[device]
#[derive(Clone, Copy)]
struct Squared<F>(F);

#[device]
impl<F: Function> Function for Squared<F> {
    const SCALE: f32 = 3.0;
    const ORIGIN: f32 = F::ORIGIN + 1.0;

    fn apply(&self, x: Dual<f32>) -> Dual<f32> {
        self.0.apply(x) * self.0.apply(x)
    }
}

#[device]
impl Mul<Squared<Curve>> for Dual<f32> {
    type Output = f32;

    fn mul(self, function: Squared<Curve>) -> f32 {
        function.slope_at(self[false]) * self.slope()
    }
}

fn xs() -> Vec<f32> {
    (0..37).map(|at| below(100)(at) as f32 / 9.0).collect()
}

#[test]
fn its_kernel_is_launched_with_types_from_both_crates() {
    let mut out = Unaligned::filled(37, 0.0);
    agree!(slopes(Curve::Power(3), &xs()) => out);
    agree!(slopes(Squared(Curve::Shifted { by: 2.0 }), &xs()) => out);
}

#[test]
fn a_kernel_here_uses_its_items() {
    #[kernel]
    fn mixed(xs: &[f32], curve: Curve, duals: &mut [Dual<f32>], out: &mut [f32]) -> (Curve, Dual<f32>) {
        slopes(Curve::Line, xs, out);
        for at in parallel(0..duals.len()) {
            let x = Dual::variable(other::smooth(xs, at));
            let curve = if at % 2 == 0 { curve } else { other::Curve::Power(at as u32 % 4) };
            duals[at] = curve.apply(x) + x;
            out[at] += x * Squared(curve) + <Curve as Function>::ORIGIN;
        }
        (if let Curve::Shifted { by } = curve { Curve::Power(by as u32) } else { curve }, duals[3])
    }
    let (mut duals, mut out) = (Unaligned::filled(35, Dual::default()), Unaligned::filled(37, 0.0));
    agree!(mixed(&xs(), Curve::Shifted { by: 2.0 }) => duals, out);
}

#[test]
fn a_fault_names_its_file_and_line() {
    #[kernel]
    fn overrun(xs: &[f32]) -> f32 {
        other::smooth(xs, 0)
    }
    let plain = panic_of(|| _ = overrun(&[1.0]));
    for device in devices() {
        let Err(lanecast::Error::Fault(fault)) = overrun::launch(device, &[1.0]) else { panic!("{device:?}") };
        assert_eq!((fault.message, fault.location.file.into(), fault.location.line), plain);
    }
}
