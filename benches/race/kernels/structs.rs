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

/// Converts RGBA to video's planes, by BT.601. Each square of four pixels shares a `u` and a `v`.
#[kernel]
fn to_yuv420(pixels: &[uchar4], width: usize, height: usize, luma: &mut [u8], u: &mut [u8], v: &mut [u8]) {
    for (row, column) in parallel((0..height / 2, 0..width / 2)) {
        let mut total = int4::splat(0);
        for dy in 0..2 {
            for dx in 0..2 {
                let at = (2 * row + dy) * width + 2 * column + dx;
                let p: int4 = pixels[at].cast();
                luma[at] = (((66 * p.x + 129 * p.y + 25 * p.z + 128) >> 8) + 16) as u8;
                total += p;
            }
        }
        let (mean, at) = (total / 4, row * (width / 2) + column);
        u[at] = (((-38 * mean.x - 74 * mean.y + 112 * mean.z + 128) >> 8) + 128) as u8;
        v[at] = (((112 * mean.x - 94 * mean.y - 18 * mean.z + 128) >> 8) + 128) as u8;
    }
}

/// Projects points through a matrix of four rows.
#[kernel]
fn project(matrix: &[float4], points: &[float3], out: &mut [float3]) {
    for i in parallel(0..out.len()) {
        let point = float4::new(points[i].x, points[i].y, points[i].z, 1.0);
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| matrix[row].dot(point));
        out[i] = float3::new(x, y, z) / w;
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
    to_yuv420(pixels, width, height, luma, u, v) = |dice, len| {
        let (width, height) = picture(len);
        let height = height.next_multiple_of(2);
        let len = width * height;
        let pixels = dice.array(len, |dice| uchar4::from_array((dice.bits() as u32).to_le_bytes()));
        problem(len, (pixels, width, height, output::<u8>(len), output::<u8>(len / 4), output::<u8>(len / 4)))
    };
    project(matrix, points, out) = |dice, len| {
        let matrix = dice.array(4, |dice| float4::from_array([(); 4].map(|()| dice.float(0.5..1.0))));
        let points = dice.array(len, |dice| float3::from_array([(); 3].map(|()| dice.float(0.0..1.0))));
        problem(len, (matrix, points, output::<float3>(len))).peers_within(2e-6)
    };
}
