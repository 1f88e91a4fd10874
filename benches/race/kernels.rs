//! The kernels that race, and their inputs. Every working set fits in a core's own cache.

use crate::track::{Rules, Track, race};
use anyhow::Result;
use lanecast::prelude::short4;

#[path = "../../examples/black_scholes/kernel.rs"]
mod finance;
#[path = "../../examples/mandelbrot/kernel.rs"]
mod fractal;
#[path = "../../examples/sobel/kernel.rs"]
mod picture;
#[path = "../../examples/mix/kernel.rs"]
mod sound;

type Race = fn(&Track) -> Result<()>;

pub const ALL: &[(&str, Race)] =
    &[("mandelbrot", mandelbrot), ("sobel", sobel), ("mix", mix), ("black_scholes", black_scholes)];

fn mandelbrot(track: &Track) -> Result<()> {
    let (width, height) = (384, 256);
    let view = fractal::whole_set(width, height);
    // ISPC fuses multiplications with additions, which changes the count of a few points on the set's border.
    let rules = Rules { peer_may_miss: 0.01, ..Rules::<u32>::exact(width * height) };
    race!(track, rules, fractal::mandelbrot(&view, width, height, 256_u32))
}

fn sobel(track: &Track) -> Result<()> {
    let (width, height) = (640, 360);
    let image = picture::test_card(width, height);
    race!(track, Rules::<u8>::exact(image.len()), picture::sobel(&image[..], width, height))
}

fn mix(track: &Track) -> Result<()> {
    let len = 16_384;
    let [a, b] = [109.0, 73.0].map(|cycle| sound::in_fours(&sound::tone(cycle, 4 * len), len));
    race!(track, Rules::<short4>::exact(len), sound::mix(&a[..], &b[..], 3_i16))
}

fn black_scholes(track: &Track) -> Result<()> {
    let portfolio = finance::Portfolio::sample(32_768);
    let finance::Portfolio { spot, strike, years } = &portfolio;
    let rules = Rules { agree: &|option, &a, &b| portfolio.agree(option, a, b), ..Rules::exact(spot.len()) };
    race!(track, rules, finance::black_scholes(&spot[..], &strike[..], &years[..], 0.02_f32, 0.3_f32))
}
