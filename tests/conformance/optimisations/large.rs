//! Kernels so large that their registers are allocated part by part.

use super::*;
use lanecast::prelude::*;

#[device]
fn piece((mut x, mut count): (f32, u32), k: usize, data: &[f32]) -> (f32, u32) {
    if x > data[k] {
        while x > 0.25 {
            (x, count) = (x * 0.5, count + 1);
        }
    } else {
        x += (data.len() + k) as f32 / 300.0;
    }
    (x, count)
}

/// `f` of `f` of ..., eight times over, with each call written out.
#[device]
fn eight<T>(state: T, first: usize, f: impl Fn(T, usize) -> T) -> T {
    let two = |state, at: usize| f(f(state, 8 * first + at), 8 * first + at + 1);
    two(two(two(two(state, 0), 2), 4), 6)
}

#[test]
fn values_live_through_the_parts_of_a_long_loop() {
    #[kernel]
    fn long(data: &[f32], x: &[f32], rounds: &[u8], out: &mut [float2]) {
        for i in parallel(0..x.len()) {
            let mut state = (x[i], 0);
            for _ in 0..rounds[i] {
                state = eight(state, 0, |state, k| eight(state, k, |state, k| piece(state, k, data)));
            }
            out[i] = float2::new(state.0 + x[i], state.1 as f32);
        }
    }
    let data = floats(64);
    for len in SOME_LENGTHS {
        let (x, rounds) = (floats(len), random(len, |bits| bits as u8 % 4));
        let mut out = Unaligned::filled(len, float2::splat(0.0));
        agree!(long(&*data, &*x, &*rounds) => out);
    }
    let message = faults!(long(&data[..63], &[0.5; 70], &[1; 70], &mut [float2::splat(0.0); 70]));
    assert_eq!(message, "index out of bounds: the len is 63 but the index is 63");
}
