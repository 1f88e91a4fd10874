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
fn allocating(n: usize) -> usize {
    vec![0; n].len()
}

#[kernel]
fn text() -> usize {
    "four".len()
}

#[device]
fn guard_after_alternatives(pair: (u32, u32)) -> u32 {
    match pair {
        (x, 0) | (0, x) if x > 1 => x,
        _ => 0,
    }
}

#[device]
struct Conditional {
    #[cfg(any())]
    field: u32,
}

#[device]
#[repr(C, packed)]
struct Packed(u8, u32);

fn main() {}
