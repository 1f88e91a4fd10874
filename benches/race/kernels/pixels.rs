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

/// Reflects a coordinate that lies beyond an edge.
#[device]
fn mirror(at: i32, size: i32) -> i32 {
    if at < 0 {
        -at
    } else if at >= size {
        2 * size - 2 - at
    } else {
        at
    }
}

/// The mean of the square around each pixel of a grey image.
#[kernel]
fn box_blur(image: &[u8], width: i32, height: i32, radius: i32, out: &mut [u8]) {
    let area = ((2 * radius + 1) * (2 * radius + 1)) as u32;
    for (y, x) in parallel((0..height, 0..width)) {
        let mut sum = 0;
        for dy in -radius..=radius {
            for dx in -radius..=radius {
                sum += u32::from(image[(mirror(y + dy, height) * width + mirror(x + dx, width)) as usize]);
            }
        }
        out[(y * width + x) as usize] = ((sum + area / 2) / area) as u8;
    }
}

/// Compresses a sound to G.711's µ-law.
#[kernel]
fn mu_law(samples: &[i16], out: &mut [u8]) {
    for (code, &sample) in parallel(out.iter_mut().zip(samples)) {
        let sign = if sample < 0 { 0x80 } else { 0 };
        let size = sample.unsigned_abs().min(32_635) + 0x84;
        let exponent = 8 - size.leading_zeros() as u16;
        *code = !(sign | exponent << 4 | (size >> (exponent + 3)) & 15) as u8;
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
    box_blur(image, width, height, radius, out) = |dice, len| {
        let (width, height) = picture(len);
        let len = width * height;
        problem(len, (dice.bytes(len), width as i32, height as i32, 2_i32, output::<u8>(len)))
    };
    mu_law(samples, out) = |dice, len| problem(len, (dice.array(len, |dice| dice.bits() as i16), output::<u8>(len)));
}
