//! That each of the CPU's optimisations fires, and that the answer is right also where its guess is wrong.

mod arithmetic;
mod indices;
mod memory;

use crate::harness::{Unaligned, cpus, noise};
use lanecast::explain::{Explanation, Kind};
use lanecast::{Device, Error};

/// Less than a register, and some gangs with a ragged end.
const SOME_LENGTHS: [usize; 4] = [1, 13, 64, 333];

type Explain = fn(&Device) -> Result<Explanation, Error>;

/// What `explain` says on the device of that name, if this processor has it.
fn on(device: &str, explain: Explain) -> Option<Explanation> {
    cpus().find(|cpu| cpu.name() == device).map(|cpu| explain(cpu).unwrap())
}

/// Checks that no CPU device's hot code has any of `kinds`.
#[track_caller]
fn assert_never(explain: Explain, kinds: &[Kind]) {
    for device in cpus() {
        let explanation = explain(device).unwrap();
        assert!(!explanation.hot().any(|remark| kinds.contains(&remark.kind)), "{device:?}: {explanation}");
    }
}

const LANE_BY_LANE: &[Kind] =
    &[Kind::Gather, Kind::Scatter, Kind::ScalarLoad, Kind::ScalarStore, Kind::ScalarOperation, Kind::ScalarLoop];

/// Checks the assembly for AVX-512.
#[track_caller]
fn assert_instructions(explain: Explain, present: &[&str], absent: &[&str]) {
    let Some(assembly) = on("cpu:avx512", explain).map(|explanation| explanation.assembly()) else { return };
    present.iter().for_each(|wanted| assert!(assembly.contains(wanted), "no `{wanted}` in\n{assembly}"));
    absent.iter().for_each(|unwanted| assert!(!assembly.contains(unwanted), "`{unwanted}` in\n{assembly}"));
}

fn random<T: Clone + std::fmt::Debug>(len: usize, from_bits: impl Fn(u64) -> T) -> Unaligned<T> {
    Unaligned::from_fn(len, |at| from_bits(noise(at + len)))
}

fn floats(len: usize) -> Unaligned<f32> {
    random(len, |bits| (bits % 2001) as f32 / 1000.0 - 1.0)
}
