use lanecast::prelude::*;

#[kernel(fast)]
fn unknown_option() {}

#[kernel]
fn mutable_scalar(total: &mut f32) {
    *total = 1.0;
}

#[kernel]
fn closure(f: impl Fn(f32) -> f32) -> f32 {
    f(1.0)
}

#[device]
#[test]
fn rewritten_later() {}

#[kernel]
struct NotAFunction;

#[derive(Clone, Copy)]
struct Unmarked(u32);

#[kernel]
fn unmarked_element(_x: &[Unmarked]) {}

#[kernel]
fn growable(_x: Vec<f32>) {}

fn main() {}
