//! A GPU runs a function's own WGSL, and all else its Rust body.

use crate::harness::{Unaligned, assert_refusal, devices, noise};
use lanecast::Error;
use lanecast::prelude::*;

/// Its bodies differ, to show which ran.
#[device(wgsl = "return x + 1000u; // on the GPU")]
fn mark(x: u32) -> u32 {
    x
}

#[kernel]
fn marks(out: &mut [u32]) -> u32 {
    out[0] = mark(out[0]);
    for i in parallel(1..out.len()) {
        out[i] = mark(mark(out[i]));
    }
    mark(7)
}

#[test]
fn only_a_gpus_parallel_loops_run_the_text() {
    for device in devices() {
        let mut out = [1, 2, 3];
        assert_eq!(marks::launch(device, &mut out).unwrap(), 7, "{device:?}");
        assert_eq!(out, if device.adapter().is_some() { [1, 2002, 2003] } else { [1, 2, 3] }, "{device:?}");
    }
}

#[test]
fn scalars_and_vectors_keep_their_names_and_types() {
    // WGSL has a function of this name too.
    #[device(wgsl = "return select(no, yes, pick);")]
    fn select(pick: bool3, yes: float3, no: float3) -> float3 {
        pick.select(yes, no)
    }
    #[kernel]
    fn each(x: &[float3], picked: &mut [float3]) {
        for i in parallel(0..x.len()) {
            picked[i] = select(x[i].lanes_lt(float3::splat(5.0)), x[i], -x[i]) + 1.0;
        }
    }
    let x = Unaligned::from_fn(37, |i| float3::from_array([0, 1, 2].map(|lane| (noise(3 * i + lane) % 10) as f32)));
    let mut picked = Unaligned::filled(37, float3::splat(0.0));
    agree!(each(&*x) => picked);
}

#[test]
fn the_text_has_64_bit_integers_only_where_the_adapter_does() {
    #[device(wgsl = "var total = 0li;
        for (var round = 0lu; round < rounds; round++) { total += i64(step.y); }
        if negate { return -total; }
        return total;")]
    fn repeat(step: int2, rounds: usize, negate: bool) -> i64 {
        i64::from(step.y) * rounds as i64 * if negate { -1 } else { 1 }
    }
    #[kernel]
    fn each(totals: &mut [i64]) {
        for i in parallel(0..totals.len()) {
            totals[i] = repeat(int2::new(0, i32::MIN + i as i32), i % 4, i % 3 == 0);
        }
    }
    let mut plain = [0; 37];
    each(&mut plain);
    for device in devices() {
        let mut totals = [0; 37];
        match each::launch(device, &mut totals) {
            Ok(()) => assert!(totals == plain && device.name() != "gpu:baseline", "{device:?}: {totals:?}"),
            Err(Error::Refused(refusal)) if device.adapter().is_some() => {
                assert_refusal(&refusal, "this GPU has no `u64`", "var total");
            }
            Err(error) => panic!("{device:?}: {error}"),
        }
    }
}

#[test]
fn bad_text_is_refused_at_its_line_and_the_device_stays_usable() {
    #[kernel]
    fn apply<const WHICH: u32>(out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            out[i] = match WHICH {
                0 => misspelt(out[i]),
                1 => mistyped(out[i]),
                2 => peeking(out[i]),
                3 => declaring(out[i]),
                _ => commenting(out[i]),
            };
        }
    }
    #[device(wgsl = "return nonesuch(x);")]
    fn misspelt(x: u32) -> u32 {
        x
    }
    #[device(wgsl = "return f32(x);")]
    fn mistyped(x: u32) -> u32 {
        x
    }
    #[device(wgsl = "return out_1[x];")]
    fn peeking(x: u32) -> u32 {
        x
    }
    #[device(wgsl = "return more(x); } fn more(x: u32) -> u32 { return x;")]
    fn declaring(x: u32) -> u32 {
        x
    }
    #[device(wgsl = "return x; } /*")]
    fn commenting(x: u32) -> u32 {
        x
    }
    for device in devices().iter().filter(|device| device.adapter().is_some()) {
        let cases = [
            (apply::launch::<0>(device, &mut [0]), "identifier: `nonesuch`", "return nonesuch"),
            (apply::launch::<1>(device, &mut [0]), "`mistyped` does not compile", "return f32(x)"),
            (apply::launch::<2>(device, &mut [0]), "identifier: `out_1`", "return out_1"),
            (apply::launch::<3>(device, &mut [0]), "`declaring` closes the function", "fn more"),
            (apply::launch::<4>(device, &mut [0]), "the WGSL of `commenting`", "return x; } /*"),
        ];
        for (launched, message, code) in cases {
            let Err(Error::Refused(refusal)) = launched else { panic!("`{code}` gave {launched:?}") };
            assert_refusal(&refusal, message, code);
        }
        assert_eq!(marks::launch(device, &mut [0; 2]).unwrap(), 7);
    }
}
