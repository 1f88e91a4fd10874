//! Arrays of structs, whose fields lie interleaved.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;

#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Particle {
    x: f32,
    y: f32,
    z: f32,
    vx: f32,
    vy: f32,
    vz: f32,
}

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rgb {
    r: u8,
    g: u8,
    b: u8,
}

/// Moves particles that fall, and bounce off the floor.
#[kernel]
fn bounce(particles: &mut [Particle], gravity: f32, dt: f32) {
    for i in parallel(0..particles.len()) {
        let p = &mut particles[i];
        p.vy -= gravity * dt;
        p.x += p.vx * dt;
        p.y += p.vy * dt;
        p.z += p.vz * dt;
        if p.y < 0.0 {
            p.y = -p.y;
            p.vy = -p.vy;
        }
    }
}

#[kernel]
fn grey(pixels: &[Rgb], out: &mut [u8]) {
    for i in parallel(0..out.len()) {
        let p = pixels[i];
        out[i] = ((77 * p.r as u32 + 150 * p.g as u32 + 29 * p.b as u32) >> 8) as u8;
    }
}

impl Element for Particle {
    fn is_near(&self, wanted: &Self, tolerance: f64) -> bool {
        let fields = |p: &Self| [p.x, p.y, p.z, p.vx, p.vy, p.vz];
        fields(self).is_near(&fields(wanted), tolerance)
    }
}

races! {
    bounce(particles, gravity, dt) = |dice, len| {
        let particles = dice.array(len, |dice| {
            let [x, y, z] = [(); 3].map(|()| dice.float(0.0..1.0));
            let [vx, vy, vz] = [(); 3].map(|()| dice.float(-3.0..3.0));
            Particle { x, y, z, vx, vy, vz }
        });
        // With a fused multiplication, a particle that just touches the floor may miss it.
        problem(len, (updated(particles), 9.8_f32, 0.01_f32)).peers_within(1e-6).peers_may_miss(1e-6)
    };
    grey(pixels, out) = |dice, len| {
        let pixels = dice.array(len, |dice| {
            let [r, g, b, ..] = dice.bits().to_le_bytes();
            Rgb { r, g, b }
        });
        problem(len, (pixels, output::<u8>(len)))
    };
}
