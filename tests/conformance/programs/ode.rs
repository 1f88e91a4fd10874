//! An adaptive Runge-Kutta solver, generic over the system, from many starting points.

use crate::harness::Unaligned;
use lanecast::prelude::*;

#[device]
trait System<const N: usize> {
    const TOLERANCE: f64 = 1e-6;

    fn derivative(&self, state: &[f64; N]) -> [f64; N];

    fn step(&self, y: &[f64; N], h: f64) -> [f64; N] {
        let along = |k: &[f64; N], h: f64| -> [f64; N] { std::array::from_fn(|i| y[i] + h * k[i]) };
        let k1 = self.derivative(y);
        let k2 = self.derivative(&along(&k1, h / 2.0));
        let k3 = self.derivative(&along(&k2, h / 2.0));
        let k4 = self.derivative(&along(&k3, h));
        along(&std::array::from_fn(|i| k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]), h / 6.0)
    }
}

#[device]
#[derive(Clone, Copy)]
struct Lorenz {
    sigma: f64,
    rho: f64,
    beta: f64,
}

#[device]
impl System<3> for Lorenz {
    fn derivative(&self, &[x, y, z]: &[f64; 3]) -> [f64; 3] {
        [self.sigma * (y - x), x * (self.rho - z) - y, x * y - self.beta * z]
    }
}

#[device]
#[derive(Debug, PartialEq)]
enum Failure {
    StepTooSmall { at: f64 },
    Diverged,
}

#[device]
fn checked_step<const N: usize, S: System<N>>(system: &S, y: &[f64; N], h: f64) -> Result<Option<[f64; N]>, Failure> {
    let (coarse, fine) = (system.step(y, h), system.step(&system.step(y, h / 2.0), h / 2.0));
    if !fine.iter().all(|component| component.is_finite()) {
        return Err(Failure::Diverged);
    }
    let error = coarse.iter().zip(&fine).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    Ok((error < S::TOLERANCE).then_some(fine))
}

#[device]
fn solve<const N: usize>(system: &impl System<N>, mut y: [f64; N], end: f64) -> Result<[f64; N], Failure> {
    let (mut t, mut h) = (0.0, 0.05_f64);
    while t < end {
        h = h.min(end - t);
        match checked_step(system, &y, h)? {
            Some(next) => (y, t, h) = (next, t + h, h * 1.5),
            None if h < 1e-3 => return Err(Failure::StepTooSmall { at: t }),
            None => h /= 2.0,
        }
    }
    Ok(y)
}

#[kernel]
fn integrate(system: Lorenz, end: f64, states: &mut [[f64; 3]]) {
    for state in parallel(states.iter_mut()) {
        *state = match solve(&system, *state, end) {
            Ok(last) => last,
            Err(Failure::StepTooSmall { at }) => [at; 3],
            Err(failure) => {
                assert!(failure == Failure::Diverged);
                [f64::NAN; 3]
            }
        };
    }
}

#[test]
fn integrates() {
    let mut states = Unaligned::from_fn(35, |at| [1.0, 2.0, 1.0 + (at as f64).powi(at as i32 % 3 * 2)]);
    agree!(integrate(Lorenz { sigma: 10.0, rho: 28.0, beta: 8.0 / 3.0 }, 0.1) => states);
    assert!(states[0][0] > 1.0);
}
