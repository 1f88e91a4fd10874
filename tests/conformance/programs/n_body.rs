//! Leapfrog steps of bodies under gravity, and their kinetic energy.

use crate::harness::{Unaligned, noise};
use lanecast::prelude::*;

#[device]
#[derive(Clone, Copy, Debug)]
struct Body {
    position: float3,
    velocity: float3,
    mass: f32,
    is_fixed: bool,
}

#[kernel]
fn advance(steps: u32, dt: f32, bodies: &mut [Body], pulls: &mut [float3]) -> f32 {
    for _ in 0..steps {
        for (pull, body) in parallel(pulls.iter_mut().zip(bodies.iter())) {
            *pull = bodies.iter().fold(float3::splat(0.0), |sum, other| {
                let apart = other.position - body.position;
                let softened = apart.dot(apart) + 0.01;
                sum + apart * (other.mass / (softened * softened.sqrt()))
            });
        }
        for (i, body) in parallel(bodies.iter_mut().enumerate()) {
            if !body.is_fixed {
                body.velocity += pulls[i] * dt;
                body.position += body.velocity * dt;
            }
        }
    }
    parallel(bodies.iter()).map(|body| 0.5 * body.mass * body.velocity.dot(body.velocity)).sum()
}

#[test]
fn advances() {
    let coordinate = |seed| (noise(seed) % 200) as f32 / 10.0;
    let mut bodies = Unaligned::from_fn(37, |at| Body {
        position: float3::new(coordinate(3 * at), coordinate(3 * at + 1), coordinate(3 * at + 2)),
        velocity: float3::default(),
        mass: 1.0 + at as f32,
        is_fixed: at % 9 == 0,
    });
    let mut pulls = Unaligned::filled(37, float3::default());
    assert!(agree!(advance(3, 0.1) => bodies, pulls) > 0.0);
}
