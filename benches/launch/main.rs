//! What a launch costs besides its work: when it is warm, when it is spread over cores, and when it is the first.

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "this has options of its own")]
mod common;
mod cores;
mod first;
mod warm;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use lanecast::Device;
use std::time::Duration;

/// Measures what a launch costs besides its work.
#[derive(Parser)]
struct Options {
    /// The one table to make
    table: Option<Table>,
    /// Measures only the rows whose names contain this
    #[arg(default_value = "")]
    filter: String,
    /// One of the CPU devices
    #[arg(long, default_value = "cpu")]
    device: String,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Table {
    Warm,
    Cores,
    First,
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}

fn main() -> Result<()> {
    let Options { table, filter, device, .. } = Options::parse();
    let name = Device::open(&device)?.name();
    for each in Table::value_variants().iter().filter(|&&each| table.is_none_or(|table| table == each)) {
        match each {
            Table::Warm => warm::run(name, &filter)?,
            Table::Cores => cores::run(name, &filter)?,
            Table::First => first::run(name, &filter)?,
        }
        println!();
    }
    Ok(())
}
