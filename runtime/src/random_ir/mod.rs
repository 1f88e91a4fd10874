//! Random IR on every CPU device, against the interpreter. `LANECAST_SEEDS=START..END` picks other or more kernels.

mod generate;
mod guarded;
mod indices;
mod rows;

use crate::{Device, Error, cpu::Cpu, slice::Slice};
use generate::{Layout, SCALARS};
use lanecast_compiler::ir::{Module, Scalar};
use std::any::TypeId;

/// Each slice's bytes after a launch, in which every NaN has the same bits. A device takes only one module.
fn launch(device: &Device, seed: u64, module: &Module, [rows, columns]: [u64; 2]) -> Result<Vec<Vec<u64>>, Error> {
    let mut random = fastrand::Rng::with_seed(seed);
    let layout = Layout { rows, columns };
    let lengths =
        [layout.input_len(), layout.output_len()].into_iter().flat_map(|len| SCALARS.map(|scalar| (scalar, len)));
    let contents: Vec<(Scalar, Vec<u64>)> = lengths
        .map(|(scalar, len)| (scalar, (0..len).map(|_| generate::bits(&mut random, scalar)).collect()))
        .collect();
    let to_bytes = |(scalar, values): &(Scalar, Vec<u64>)| {
        values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(scalar.bytes() as usize)).collect()
    };
    let guard = |bytes: Vec<u8>| guarded::Guarded::new(&bytes, random.bool());
    let mut memories: Vec<_> = contents.iter().map(to_bytes).map(guard).collect();
    let mut scalars = vec![rows, columns, layout.input_len()];
    scalars.extend(SCALARS.map(|scalar| generate::bits(&mut random, scalar)));
    let mut slices: Vec<_> = memories.iter_mut().map(|memory| Slice::of_mut(memory.bytes())).collect();
    device.launch((TypeId::of::<Module>(), None), |_| Ok(module.clone()), &scalars, &mut slices, &mut [])?;
    let values = contents.iter().zip(&mut memories).map(|((scalar, _), memory)| {
        let values = memory
            .bytes()
            .chunks(scalar.bytes() as usize)
            .map(|bytes| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
        values.map(|bits| if scalar.is_float() && scalar.to_float(bits).is_nan() { u64::MAX } else { bits }).collect()
    });
    Ok(values.collect())
}

#[test]
fn machine_code_does_what_the_interpreter_does() {
    let seeds = std::env::var("LANECAST_SEEDS").unwrap_or("0..18".into());
    let (start, end) = seeds.split_once("..").expect("START..END");
    let (mut launches, mut faults) = (0, 0);
    for seed in start.parse().unwrap()..end.parse().unwrap() {
        let (module, check) = (generate::module(seed), Device::open("check").unwrap());
        let devices: Vec<Device> = Cpu::NAMES.iter().filter_map(|name| Device::open(name).ok()).collect();
        for size in generate::sizes(seed) {
            let expected = launch(&check, seed, &module, size);
            (launches, faults) = (launches + 1, faults + u32::from(expected.is_err()));
            for device in &devices {
                let outcome =
                    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| launch(device, seed, &module, size)));
                let difference = match (&expected, outcome) {
                    (Err(Error::Fault(_)), Ok(Err(Error::Fault(_)))) => None,
                    (Ok(expected), Ok(Ok(actual))) => {
                        expected.iter().zip(&actual).enumerate().find_map(|(slice, (expected, actual))| {
                            let at = expected.iter().zip(actual).position(|(a, b)| a != b)?;
                            Some(format!("slice {slice} at {at} is {:#x}, not {:#x}", actual[at], expected[at]))
                        })
                    }
                    (expected, actual) => {
                        Some(format!("{:?}, not {:?}", actual.map(|actual| actual.err()).ok(), expected.as_ref().err()))
                    }
                };
                assert!(
                    difference.is_none(),
                    "{module}\nseed {seed}, size {size:?}, {device:?}: {}",
                    difference.unwrap()
                );
            }
        }
    }
    assert!(launches < 100 || faults < launches / 4, "{faults} of {launches} launches fault, so little is compared");
}
