//! Every operation of the IR on every type, against its definition.

use super::{Gpu, Profile, gpu, open, parallel_kernel};
use crate::{Error, backend::Backend, slice::Slice};
use Scalar::*;
use lanecast_compiler::ir::*;

const SCALARS: [Scalar; 11] = [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64];

/// Each operation on `scalar`, with how many operands it takes and what it gives.
fn operations(scalar: Scalar) -> Vec<(Op, usize, Scalar)> {
    use {BinaryOp::*, CompareOp::*, UnaryOp::*};
    let unary = [Neg, Not, Abs, Sqrt, Floor, Ceil, Trunc, RoundEven, CountOnes, LeadingZeros, TrailingZeros];
    let binary = [Add, Sub, Mul, MulHigh, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max, SaturatingAdd, SaturatingSub];
    let mut all = Vec::new();
    all.extend(unary.into_iter().filter(|op| op.accepts(scalar)).map(|op| (Op::Unary(op), 1, scalar)));
    all.extend(binary.into_iter().filter(|op| op.accepts(scalar)).map(|op| (Op::Binary(op), 2, scalar)));
    all.extend([Eq, Ne, Lt, Le].map(|op| (Op::Compare(op), 2, Bool)));
    all.extend(scalar.is_float().then_some((Op::MulAdd(Fusion::Required), 3, scalar)));
    let is_castable = |to: &Scalar| to.is_int() || (to.is_float() && scalar != Bool);
    all.extend(SCALARS.into_iter().filter(is_castable).map(|to| (Op::Cast, 1, to)));
    all
}

/// Awkward values, and then some of every size.
fn samples(scalar: Scalar) -> Vec<u64> {
    let scrambled = (1..=12_u64).map(|seed| seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(seed as u32));
    if !scalar.is_float() {
        let edges = [0, 1, 2, 7, 33, -1, -7, scalar.least(), scalar.greatest()].map(|number| scalar.wrap(number));
        return edges.into_iter().chain(scrambled.map(|bits| (bits >> (bits % 40)) & scalar.ones())).collect();
    }
    let sizes = [0.0, 0.5, 1.0, 2.5, 3.0, 0.1, 255.9, 2147483648.0, 3e9, 1e19, 2e19, 1e-30, 3e38, 1e308, f64::INFINITY];
    let edges = sizes.into_iter().flat_map(|size| [size, -size]).chain([f64::NAN]).map(|number| scalar.round(number));
    edges.chain(scrambled.map(|bits| bits & scalar.ones())).collect()
}

/// A kernel that reads three slices of `ty`, and writes each operation's results to a slice of its own.
fn module(ty: Type, operations: &[(Op, usize, Scalar)], constant: Option<u64>) -> Module {
    parallel_kernel(|builder, index, slice| {
        let mut operands = [(); 3].map(|()| builder.op(Op::Load(slice(ty, false)), &[index], ty));
        operands[1] = constant.map_or(operands[1], |bits| builder.constant(ty, bits));
        for (op, arity, to) in operations {
            let result = builder.op(op.clone(), &operands[..*arity], ty.with(*to));
            builder.effect(Op::Store(slice(ty.with(*to), true)), &[index, result]);
        }
    })
}

/// Whether the contract lets `got` stand for the result of `op`.
fn is_right(op: &Op, from: Scalar, to: Scalar, operands: &[u64], got: u64) -> bool {
    let is_subnormal = |scalar: Scalar, bits: u64| match scalar {
        F32 => f32::from_bits(bits as u32).is_subnormal(),
        _ => scalar == F64 && f64::from_bits(bits).is_subnormal(),
    };
    let wanted = op.apply(from, to, operands);
    let (x, y) = (to.to_float(wanted), to.to_float(got));
    let picks_a_zero = matches!(op, Op::Binary(BinaryOp::Min | BinaryOp::Max)) && x == y;
    let is_free = (x.is_nan() && y.is_nan()) || picks_a_zero || (is_subnormal(to, wanted) && y == 0.0);
    got == wanted || (to.is_float() && is_free) || operands.iter().any(|&bits| is_subnormal(from, bits))
}

/// With a `constant`, that is every second operand, and the driver can see it.
fn check(gpu: &Gpu, ty: Type, constant: Option<u64>) {
    let (scalar, samples) = (ty.scalar, samples(ty.scalar));
    let count = samples.len().pow(3) / 8 * 8;
    let sample = |operand: usize, at: usize| {
        constant.filter(|_| operand == 1).unwrap_or(samples[at / samples.len().pow(operand as u32) % samples.len()])
    };
    let bytes = |operand| {
        (0..count).flat_map(move |at| sample(operand, at).to_le_bytes().into_iter().take(scalar.bytes() as usize))
    };
    let inputs = [0, 1, 2].map(|operand| bytes(operand).collect::<Vec<u8>>());
    let mut operations = operations(scalar);
    operations.retain(|(_, arity, _)| constant.is_none() || *arity > 1);
    // The three inputs and the report take bindings too.
    for operations in operations.chunks(gpu.device.limits().max_storage_buffers_per_shader_stage as usize - 4) {
        let mut outputs: Vec<_> =
            operations.iter().map(|(.., to)| vec![0xa5_u8; count * to.bytes() as usize]).collect();
        let slices =
            inputs.iter().map(|input| Slice::of(input)).chain(outputs.iter_mut().map(|out| Slice::of_mut(out)));
        let (kernel, len) = (gpu.compile(module(ty, operations, constant)), count / usize::from(ty.lanes));
        let ran = kernel.and_then(|kernel| {
            assert!(gpu.features.int16 || !kernel.explain()?.wgsl().contains("wgpu_int16"));
            assert!(gpu.features.float64 || !kernel.explain()?.wgsl().contains("f64"));
            kernel.run(&[len as u64], &mut slices.collect::<Vec<_>>(), &mut [])
        });
        ran.unwrap_or_else(|error| panic!("{ty}: {error}"));
        for ((op, arity, to), output) in operations.iter().zip(outputs) {
            for (at, got) in output.chunks(to.bytes() as usize).take(len * usize::from(ty.lanes)).enumerate() {
                let got = got.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                let operands = &[0, 1, 2].map(|operand| sample(operand, at))[..*arity];
                assert!(
                    is_right(op, scalar, *to, operands, got),
                    "{op} of {ty} {:?} gave the {to} {}, not {}",
                    operands.iter().map(|&bits| scalar.show(bits)).collect::<Vec<_>>(),
                    to.show(got),
                    to.show(op.apply(scalar, *to, operands)),
                );
            }
        }
    }
}

#[test]
fn operations_on_scalars_and_vectors_have_their_meaning() {
    let Some(gpu) = gpu(|_| {}) else { return };
    SCALARS.into_iter().flat_map(|scalar| [scalar.times(1), scalar.times(4)]).for_each(|ty| check(&gpu, ty, None));
    [U8.times(3), I16.times(8), F32.times(3), U64.times(2)].into_iter().for_each(|ty| check(&gpu, ty, None));
}

#[test]
fn operations_with_a_constant_have_their_meaning() {
    let Some(gpu) = gpu(|_| {}) else { return };
    for scalar in SCALARS.into_iter().filter(|&scalar| scalar != Bool) {
        let constants = match scalar.is_float() {
            true => [0.0, -0.0, -1.0, 3.0, f64::INFINITY, f64::NAN].map(|number| scalar.round(number)).to_vec(),
            false => [0, -1, scalar.least() + 3].map(|number| scalar.wrap(number)).to_vec(),
        };
        constants.into_iter().for_each(|bits| check(&gpu, scalar.into(), Some(bits)));
    }
}

#[test]
fn an_adapter_with_no_optional_feature_gives_the_same() {
    let Some(gpu) = open(Profile::Baseline) else { return };
    assert_eq!(gpu.device.features(), wgpu::Features::CORE_FEATURES_AND_LIMITS);
    assert_eq!(gpu.device.limits(), wgpu::Limits::default());
    SCALARS.into_iter().for_each(|scalar| check(&gpu, scalar.into(), None));
    [I16.times(4), U16.times(3), I64.times(3), U64.times(2)].into_iter().for_each(|ty| check(&gpu, ty, None));
}

/// Each constant lets the builder drop another part of an operation.
#[test]
fn pairs_of_words_have_their_meaning_beside_a_constant() {
    let Some(gpu) = gpu(|features| (features.int64, features.float64) = (false, false)) else { return };
    for (scalar, number) in [(U64, 0), (U64, 7), (U64, 32), (U64, 3 << 32), (I64, -1), (I64, 8), (I64, 45)] {
        check(&gpu, scalar.into(), Some(scalar.wrap(number)));
    }
}

#[test]
fn arrays_of_16_bit_integers_need_no_arithmetic_on_them() {
    let Some(gpu) = gpu(|features| features.int16_arithmetic = false) else { return };
    [I16.times(1), U16.times(4)].into_iter().for_each(|ty| check(&gpu, ty, None));
}

/// Floats are left out, since few drivers keep to what this asks of them.
#[test]
fn a_shader_that_is_passed_through_runs() {
    let Some(mut gpu) = gpu(|_| {}) else { return };
    gpu.features.ieee_floats = gpu.description.ends_with("Vulkan");
    check(&gpu, U32.into(), None);
}

#[test]
fn a_loop_may_need_several_dispatches() {
    let Some(mut gpu) = gpu(|_| {}) else { return };
    gpu.limits.max_compute_workgroups_per_dimension = 3;
    check(&gpu, U8.into(), None);
}

#[test]
fn an_adapter_without_f64_gives_the_same() {
    let Some(gpu) = gpu(|features| features.float64 = false) else { return };
    [F64.times(1), F64.times(2), F32.times(1), I64.times(1), U8.times(1)]
        .into_iter()
        .for_each(|ty| check(&gpu, ty, None));
}

#[test]
fn a_lost_device_is_an_error() {
    let Some(gpu) = gpu(|_| {}) else { return };
    let kernel = gpu.compile(module(U32.into(), &[(Op::Cast, 1, I32)], None)).unwrap();
    gpu.device.destroy();
    let (input, mut output) = ([1_u32], [0_i32]);
    let slices = &mut [Slice::of(&input), Slice::of(&input), Slice::of(&input), Slice::of_mut(&mut output)];
    let error = kernel.run(&[1], slices, &mut []).unwrap_err();
    assert!(matches!(error, Error::Device(_)), "{error}");
}
