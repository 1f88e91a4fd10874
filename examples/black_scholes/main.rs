//! Prices options. The kernel is in `kernel.rs`, and its `float4` form in `fours.rs`.

#[path = "../common/mod.rs"]
mod common;
mod fours;
mod kernel;

use anyhow::{Result, ensure};
use fours::{black_scholes_in_fours, in_fours};
use kernel::{Portfolio, black_scholes};
use lanecast::prelude::*;
use std::process::ExitCode;

/// Prices a made-up portfolio of European call options.
#[derive(clap::Parser)]
struct Options {
    /// How many to price
    #[arg(long, default_value_t = 4_000_000)]
    options: u32,
    #[command(flatten)]
    device: common::DeviceChoice,
}

const RATE: f32 = 0.02;
const VOLATILITY: f32 = 0.3;

fn main() -> ExitCode {
    common::main(run)
}

fn run(Options { options, device }: Options) -> Result<()> {
    let (device, portfolio) = (device.open()?, Portfolio::sample(options as usize));
    let Portfolio { spot, strike, years } = &portfolio;
    let prices = common::launch_and_check(
        "f32",
        spot.len(),
        |prices| black_scholes::launch(&device, spot, strike, years, RATE, VOLATILITY, prices),
        |prices| black_scholes(spot, strike, years, RATE, VOLATILITY, prices),
        |option, &launched, &plain| portfolio.agree(option, launched, plain),
    )?;
    let [spots, strikes, terms] = [spot, strike, years].map(|values| in_fours(values));
    let mut fours = vec![float4::default(); spots.len()];
    common::time("float4", || {
        black_scholes_in_fours::launch(&device, &spots, &strikes, &terms, RATE, VOLATILITY, &mut fours)
    })?;
    for (option, (price, &scalar)) in fours.iter().flat_map(|four| four.to_array()).zip(&prices).enumerate() {
        ensure!(
            portfolio.agree(option, price, scalar),
            "option {option} costs {price} in a float4, but {scalar} alone"
        );
    }
    for (i, price) in prices.iter().enumerate().take(3) {
        println!("spot {:6.2}, strike {:6.2}, {:.2} years: {price:6.2}", spot[i], strike[i], years[i]);
    }
    Ok(())
}
