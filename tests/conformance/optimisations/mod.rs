//! That each of the CPU's optimisations fires, and that the answer is right also where its guess is wrong.

mod arithmetic;
mod indices;
mod inner_loops;
mod large;
mod memory;
mod reductions;
mod rows;
mod short_vectors;
mod traversal;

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

#[track_caller]
fn assert_whole_registers_on_avx512(explain: Explain) {
    let Some(explanation) = on("cpu:avx512", explain) else { return };
    assert!(explanation.hot().all(|remark| !LANE_BY_LANE.contains(&remark.kind)), "{explanation}");
}

/// Checks the assembly for AVX-512.
#[track_caller]
fn assert_instructions(explain: Explain, present: &[&str], absent: &[&str]) {
    let Some(assembly) = on("cpu:avx512", explain).map(|explanation| explanation.assembly()) else { return };
    present.iter().for_each(|wanted| assert!(assembly.contains(wanted), "no `{wanted}` in\n{assembly}"));
    absent.iter().for_each(|unwanted| assert!(!assembly.contains(unwanted), "`{unwanted}` in\n{assembly}"));
}

/// Checks the register-wide IR, for AVX-512, of the innermost loop around the last line that has `marker`.
#[track_caller]
fn assert_loop_lacks(explain: Explain, marker: &str, absent: &[&str]) {
    let Some(ir) = on("cpu:avx512", explain).map(|explanation| explanation.register_ir()) else { return };
    let (lines, indent) = (Vec::from_iter(ir.lines()), |line: &str| line.len() - line.trim_start().len());
    let mut start =
        lines.iter().rposition(|line| line.contains(marker)).unwrap_or_else(|| panic!("no `{marker}` in\n{ir}"));
    while !lines[start].contains("loop label") {
        start = lines[..start].iter().rposition(|line| indent(line) < indent(lines[start])).expect("a loop");
    }
    let body = lines[start + 1..].iter().take_while(|line| indent(line) > indent(lines[start]));
    let body = body.copied().collect::<Vec<_>>().join("\n");
    absent.iter().for_each(|unwanted| assert!(!body.contains(unwanted), "`{unwanted}` in\n{body}"));
}

fn random<T: Clone + std::fmt::Debug>(len: usize, from_bits: impl Fn(u64) -> T) -> Unaligned<T> {
    Unaligned::from_fn(len, |at| from_bits(noise(at + len)))
}

fn floats(len: usize) -> Unaligned<f32> {
    random(len, |bits| (bits % 2001) as f32 / 1000.0 - 1.0)
}
