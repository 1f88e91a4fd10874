use lanecast::prelude::*;

#[kernel]
fn conditional(out: &mut [u32]) {
    #[cfg(any())]
    {
        out[0] = 1;
    }
    out[1] = 2;
}

#[kernel]
fn unchecked(x: &[u32]) -> u32 {
    unsafe { *x.get_unchecked(0) }
}

#[kernel]
fn text() -> usize {
    "four".len()
}

#[device]
trait Named {}

#[device]
trait Shape: Named {}

#[device]
fn keep(_shape: &dyn Shape) {}

#[device]
struct Conditional {
    #[cfg(any())]
    field: u32,
}

#[device]
#[repr(C, packed)]
struct Packed(u8, u32);

fn main() {}
