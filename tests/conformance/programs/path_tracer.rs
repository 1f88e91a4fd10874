//! A recursive path tracer, with materials as an enum and shapes behind a trait.

use crate::harness::Unaligned;
use lanecast::prelude::*;
use std::ops::{Add, Mul, Neg, Sub};

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Vec3(f32, f32, f32);

macro_rules! componentwise {
    ($($trait:ident $method:ident $op:tt),*) => {$(
        #[device]
        impl $trait for Vec3 {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0 $op other.0, self.1 $op other.1, self.2 $op other.2)
            }
        }
    )*};
}
componentwise!(Add add +, Sub sub -, Mul mul *);

#[device]
impl Mul<Vec3> for f32 {
    type Output = Vec3;

    fn mul(self, vector: Vec3) -> Vec3 {
        Vec3(self, self, self) * vector
    }
}

#[device]
impl Neg for Vec3 {
    type Output = Self;

    fn neg(self) -> Self {
        -1.0 * self
    }
}

#[device]
impl Vec3 {
    fn dot(self, other: Self) -> f32 {
        let Self(x, y, z) = self * other;
        x + y + z
    }

    fn unit(self) -> Self {
        self.dot(self).sqrt().recip() * self
    }
}

#[device]
struct Ray {
    origin: Vec3,
    direction: Vec3,
}

#[device]
#[derive(Clone, Copy)]
enum Material {
    Matte(Vec3),
    Metal { colour: Vec3, fuzz: f32 },
    Light,
}

#[device]
struct Hit {
    distance: f32,
    normal: Vec3,
    material: Material,
}

#[device]
trait Shape {
    fn hit(&self, ray: &Ray) -> Option<Hit>;
}

#[device]
#[derive(Clone, Copy)]
struct Sphere {
    centre: Vec3,
    radius: f32,
    kind: u8,
}

#[device]
impl Shape for Sphere {
    fn hit(&self, ray: &Ray) -> Option<Hit> {
        let offset = ray.origin - self.centre;
        let b = offset.dot(ray.direction);
        let discriminant = b * b - offset.dot(offset) + self.radius.powi(2);
        let distance = (discriminant > 0.0).then(|| -b - discriminant.sqrt()).filter(|&t| t > 1e-3)?;
        let material = match self.kind {
            0 => Material::Matte(Vec3(0.8, 0.3, 0.3)),
            1 | 2 => Material::Metal { colour: Vec3(0.9, 0.9, 0.7), fuzz: f32::from(self.kind) / 10.0 },
            _ => Material::Light,
        };
        Some(Hit { distance, normal: (offset + distance * ray.direction).unit(), material })
    }
}

#[device]
struct Floor(f32);

#[device]
impl Shape for Floor {
    fn hit(&self, ray: &Ray) -> Option<Hit> {
        let distance = (self.0 - ray.origin.1) / ray.direction.1;
        let material = Material::Matte(Vec3(0.5, 0.5, 0.5));
        (1e-3..1e3).contains(&distance).then_some(Hit { distance, normal: Vec3(0.0, 1.0, 0.0), material })
    }
}

#[device]
struct Random(u32);

#[device]
impl Random {
    fn signed(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        (self.0 >> 8) as f32 / (1 << 23) as f32 - 1.0
    }

    fn in_ball(&mut self) -> Vec3 {
        loop {
            let point = Vec3(self.signed(), self.signed(), self.signed());
            if point.dot(point) < 1.0 {
                break point;
            }
        }
    }
}

#[device]
fn radiance(spheres: &[Sphere], ray: Ray, bounces: u32, random: &mut Random) -> Vec3 {
    let hits = spheres.iter().filter_map(|sphere| sphere.hit(&ray)).chain(Floor(-1.0).hit(&ray));
    let Some(Hit { distance, normal, material }) = hits.min_by(|a, b| a.distance.total_cmp(&b.distance)) else {
        return (0.5 + 0.5 * ray.direction.1) * Vec3(0.5, 0.7, 1.0);
    };
    let (colour, direction) = match material {
        Material::Light => return Vec3(4.0, 4.0, 4.0),
        _ if bounces == 0 => return Vec3::default(),
        Material::Matte(colour) => (colour, normal + random.in_ball()),
        Material::Metal { colour, fuzz } => {
            (colour, ray.direction + 2.0 * ray.direction.dot(normal) * -normal + fuzz * random.in_ball())
        }
    };
    let bounced = Ray { origin: ray.origin + distance * ray.direction, direction: direction.unit() };
    colour * radiance(spheres, bounced, bounces - 1, random)
}

#[kernel]
fn render(spheres: &[Sphere], width: usize, height: usize, pixels: &mut [[u8; 3]]) {
    for (y, x) in parallel((0..height, 0..width)) {
        let mut random = Random((y * width + x) as u32);
        let mut sum = Vec3::default();
        for _ in 0..2 {
            let (u, v) = (x as f32 + random.signed() / 2.0, y as f32 + random.signed() / 2.0);
            let direction = Vec3(2.0 * u / width as f32 - 1.0, 1.0 - 2.0 * v / height as f32, -1.0).unit();
            sum = sum + radiance(spheres, Ray { origin: Vec3::default(), direction }, 3, &mut random);
        }
        pixels[y * width + x] = [sum.0, sum.1, sum.2].map(|light| ((light / 2.0).sqrt() * 255.0).round() as u8);
    }
}

#[test]
fn renders() {
    let spheres = [0, 1, 2, 3].map(|kind| Sphere { centre: Vec3(f32::from(kind) - 1.5, 0.0, -2.0), radius: 0.5, kind });
    let mut pixels = Unaligned::filled(37 * 5, [0; 3]);
    agree!(render(&spheres, 37, 5) => pixels);
    assert!(pixels.windows(2).filter(|pair| pair[0] != pair[1]).count() > 50);
}
