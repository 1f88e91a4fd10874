//! Translates WGSL for a Vulkan driver that keeps to IEEE 754 when asked, which wgpu never does.

use lanecast_compiler::wgsl::Shader;
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use spirv::{Capability, Decoration, ExecutionMode, GlslStd450Op, Op};
use std::error::Error;

const HEADER_WORDS: usize = 5;

/// The name of the shader's entry point, and its SPIR-V.
pub fn translate(shader: &Shader) -> Result<(String, Vec<u32>), Box<dyn Error>> {
    // The compiler has checked each index, except in the user's own WGSL.
    let has_own_wgsl = !shader.trials.is_empty();
    let index = if has_own_wgsl { BoundsCheckPolicy::Restrict } else { BoundsCheckPolicy::Unchecked };
    write(&shader.source, index).map(|(name, words)| (name, tighten(&words, shader.fast_math)))
}

/// `index` is for arrays that are not buffers. wgpu has the driver guard those.
fn write(source: &str, index: BoundsCheckPolicy) -> Result<(String, Vec<u32>), Box<dyn Error>> {
    let module = naga::front::wgsl::parse_str(source)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
    let options = spv::Options {
        // Float controls are part of it.
        lang_version: (1, 5),
        flags: spv::WriterFlags::empty(),
        // Without a map, each binding keeps its number.
        fake_missing_bindings: true,
        bounds_check_policies: BoundsCheckPolicies {
            index,
            buffer: BoundsCheckPolicy::Unchecked,
            ..Default::default()
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        ..Default::default()
    };
    let words = spv::write_vec(&module, &info, &options, None)?;
    Ok((module.entry_points[0].name.clone(), words))
}

/// Each operation, with all its words.
fn instructions(module: &[u32]) -> impl Iterator<Item = (Op, &[u32])> {
    let mut rest = &module[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let words = rest.split_off(..(rest.first()? >> 16) as usize)?;
        Some((Op::from_u32(words[0] & 0xffff).expect("naga writes only known operations"), words))
    })
}

fn append(module: &mut Vec<u32>, op: Op, operands: &[u32]) {
    module.push((operands.len() as u32 + 1) << 16 | op as u32);
    module.extend(operands);
}

/// The function of GLSL's that an instruction calls, if it does.
fn called(op: Op, words: &[u32]) -> Option<GlslStd450Op> {
    (op == Op::ExtInst).then(|| GlslStd450Op::from_u32(words[4]))?
}

/// Asks that NaN, infinities and signed zeros be kept, and without `fast_math` that nothing be fused or reordered and
/// all be rounded to nearest. NVIDIA takes that to include `/`.
fn tighten(module: &[u32], fast_math: bool) -> Vec<u32> {
    let controls = [
        (Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve),
        (Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
    ];
    let controls = if fast_math { &controls[..1] } else { &controls };
    let (mut entry, mut modes, mut decorations) = (0, Vec::new(), Vec::new());
    for (op, words) in instructions(module) {
        let is_arithmetic = matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::VectorTimesScalar)
            || called(op, words) == Some(GlslStd450Op::Fma);
        match op {
            Op::EntryPoint => entry = words[2],
            Op::TypeFloat => controls
                .iter()
                .for_each(|&(_, mode)| append(&mut modes, Op::ExecutionMode, &[entry, mode as u32, words[2]])),
            _ if is_arithmetic && !fast_math => {
                append(&mut decorations, Op::Decorate, &[words[2], Decoration::NoContraction as u32]);
            }
            _ => {}
        }
    }

    let mut tight = module[..HEADER_WORDS].to_vec();
    for &(capability, _) in controls {
        append(&mut tight, Op::Capability, &[capability as u32]);
    }
    for (op, words) in instructions(module) {
        // A module's sections have a fixed order, so each addition goes before the first instruction of its own kind.
        match op {
            Op::ExecutionMode => tight.append(&mut modes),
            Op::Decorate => tight.append(&mut decorations),
            _ => {}
        }
        let start = tight.len();
        tight.extend(words);
        match (op, called(op, words)) {
            // With these a NaN loses, as in Rust.
            (_, Some(GlslStd450Op::FMin)) => tight[start + 4] = GlslStd450Op::NMin as u32,
            (_, Some(GlslStd450Op::FMax)) => tight[start + 4] = GlslStd450Op::NMax as u32,
            // naga orders buffers for the whole device, where only those who wait need see them.
            (Op::ControlBarrier, _) => tight[start + 2] = words[1],
            _ => {}
        }
    }
    tight
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_fast_math_leaves_the_driver_free_to_fuse() {
        let source = "@group(0) @binding(0) var<storage, read_write> x: array<f32>;
            @compute @workgroup_size(1) fn main() { x[0] = min(x[1] * x[2] + x[3], fma(x[4], x[5], x[6])); }";
        let (_, words) = write(source, BoundsCheckPolicy::Unchecked).unwrap();
        for (fast_math, decorations, modes) in [(false, 3, 3), (true, 0, 2)] {
            let tight = tighten(&words, fast_math);
            let count = |test: fn(Op, &[u32]) -> bool| instructions(&tight).filter(|&(op, it)| test(op, it)).count();
            assert_eq!(
                count(|op, words| op == Op::Decorate && words[2] == Decoration::NoContraction as u32),
                decorations
            );
            assert_eq!(count(|op, _| op == Op::ExecutionMode), modes);
            assert_eq!(count(|op, words| called(op, words) == Some(GlslStd450Op::NMin)), 1);
        }
    }
}
