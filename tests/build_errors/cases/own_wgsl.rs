use lanecast::prelude::*;

#[device(wgsl = "return x;")]
fn narrow(x: u8) -> u32 {
    x.into()
}

#[device(wgsl = "return x;")]
fn long(x: f32) -> float8 {
    float8::splat(x)
}

#[device(wgsl = "return x;")]
fn unnamed(x: f32, _: f32) -> f32 {
    x
}

#[device(wgsl = "return 1;")]
struct NoFunction;

fn main() {}
