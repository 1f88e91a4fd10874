//! Narrow integers: `u8`, `i16` and `short4`.

use crate::{arguments::*, problem::*};
use lanecast::prelude::*;

#[path = "../../../examples/mix/kernel.rs"]
#[expect(dead_code, reason = "the example has its own inputs")]
mod sound;
use sound::mix;

/// Lays one grey image over another, with an opacity for each pixel.
#[kernel]
fn blend(front: &[u8], back: &[u8], alpha: &[u8], out: &mut [u8]) {
    for i in parallel(0..out.len()) {
        let opacity = alpha[i] as u32;
        out[i] = ((front[i] as u32 * opacity + back[i] as u32 * (255 - opacity) + 127) / 255) as u8;
    }
}

/// Multiplies a sound by `gain` 256ths, and clips it.
#[kernel]
fn amplify(samples: &[i16], gain: i16, out: &mut [i16]) {
    for i in parallel(0..out.len()) {
        let louder = (samples[i] as i32 * gain as i32) >> 8;
        out[i] = louder.clamp(-32_768, 32_767) as i16;
    }
}

races! {
    blend(front, back, alpha, out) = |dice, len| {
        problem(len, (dice.bytes(len), dice.bytes(len), dice.bytes(len), output::<u8>(len)))
    };
    amplify(samples, gain, out) = |dice, len| {
        problem(len, (dice.array(len, |dice| dice.bits() as i16), 300_i16, output::<i16>(len)))
    };
    mix(a, b, quieter, out) = |dice, len| {
        let mut noise = || dice.array(len, |dice| short4::from_array([(); 4].map(|()| dice.bits() as i16)));
        problem(len, (noise(), noise(), 3_i16, output::<short4>(len)))
    };
}
