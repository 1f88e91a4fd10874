use lanecast::prelude::*;

#[kernel]
fn apply<F: Fn(f32) -> f32>(f: F, x: f32) -> f32 {
    f(x)
}

fn main() {
    let device = Device::cpu().unwrap();
    _ = apply::launch(&device, closure!(|x| x * 2.0), 1.0);
    _ = apply::launch(&device, |x: f32| x * 2.0, 1.0);
}
