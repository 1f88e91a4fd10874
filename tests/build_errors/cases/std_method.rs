use lanecast::prelude::*;

#[device]
trait Root {
    fn cbrt(self) -> Self;
}

#[device]
impl Root for f32 {
    fn cbrt(self) -> f32 {
        self / 3.0
    }
}

// This calls std's, which kernels lack. The trait's must not take its place.
#[kernel]
fn side(volume: f32) -> f32 {
    volume.cbrt()
}

fn main() {}
