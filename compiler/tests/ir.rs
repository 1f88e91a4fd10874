//! The builder, the verifier and the CPU's optimisations, seen in the text of the IR.

use cranelift_entity::{EntityRef, PrimaryMap};
use lanecast_compiler::ir::{BinaryOp::*, Scalar::*, *};
use lanecast_compiler::lanes::{Sharing, Variant, lower};
use lanecast_compiler::{Plan, SerialCode, wgsl, x86::*};

/// The body of `for i in parallel(0..len) { output[i] = ... }`, with an `input` of the same length and type.
struct Body {
    builder: Builder,
    ty: Type,
    index: Value,
    len: Value,
    /// A scalar argument, of the type of a lane.
    uniform: Value,
}

impl Body {
    fn input(&mut self, index: Value) -> Value {
        let is_inside = self.builder.compare(CompareOp::Lt, index, self.len);
        self.builder.effect(Op::Assert(Fault::new(0)), &[is_inside]);
        self.builder.op(
            Op::Load(Access { memory: Memory::new(0), stride: self.ty.bytes(), offset: 0 }),
            &[index],
            self.ty,
        )
    }
}

fn kernel(ty: impl Into<Type>, element: impl FnOnce(&mut Body) -> Value) -> Module {
    let (ty, mut builder) = (ty.into(), Builder::new("kernel"));
    let (len, uniform, zero) = (builder.parameter(U64), builder.parameter(ty.scalar), builder.int(U64, 0));
    let (label, indices) = builder.open_parallel(&[zero, len]);
    let mut body = Body { builder, ty, index: indices[0], len, uniform };
    let (value, mut builder) = (element(&mut body), body.builder);
    builder.effect(Op::Store(Access { memory: Memory::new(1), stride: ty.bytes(), offset: 0 }), &[indices[0], value]);
    builder.break_to(label, &[]);
    builder.close();
    builder.break_to(Label::FUNCTION, &[]);
    let slice = |name, slice| MemoryData {
        name,
        kind: MemoryKind::Argument { slice, writable: slice == 1 },
        element_bytes: ty.bytes(),
    };
    Module {
        entry: FunctionId::new(0),
        functions: PrimaryMap::from_iter([builder.finish(Vec::new())]),
        memories: PrimaryMap::from_iter([slice("input", 0), slice("output", 1)]),
        faults: PrimaryMap::from_iter([FaultData { location: Default::default(), message: Vec::new(), indices: None }]),
        prints: Vec::new(),
        options: Options::default(),
    }
}

const AVX512: Processor = Processor { isa: X86::Avx512, has_vbmi: true };

/// The loop that runs whole gangs on AVX-512, less its stores, as each instruction's operation and result type.
fn gang_loop(module: Module) -> String {
    let plan = Plan::new(module, SerialCode::OnHost).unwrap();
    let function = lower(&plan, plan.dispatches()[0].0, 1, Variant::default(), &AVX512).function;
    let stores_register = |data: &InstData| matches!(data.op, Op::Register(RegisterOp::Store(at)) if at.bytes == 64);
    let streams = |data: &InstData| matches!(data.op, Op::Register(RegisterOp::Stream(_)));
    let mut text = String::new();
    // The innermost is the last to be visited.
    function.walk(&function.body.insts, &mut |inst, data| {
        if matches!(data.op, Op::Loop(_)) && function.contains(&[inst], &stores_register) {
            let others = data.regions[0].insts.iter().copied().filter(|&inst| !function.contains(&[inst], &streams));
            text.clear();
            function.walk(&others.collect::<Vec<_>>(), &mut |_, data| {
                let ty = data.results.first().map(|&result| function.ty(result).to_string());
                text += &format!("{} {}\n", data.op, ty.unwrap_or_default());
            });
        }
    });
    assert!(!text.is_empty(), "no loop has vectors in\n{function}");
    text
}

#[track_caller]
fn assert_has(text: &str, present: &[&str], absent: &[&str]) {
    present.iter().for_each(|wanted| assert!(text.contains(wanted), "no `{wanted}` in\n{text}"));
    absent.iter().for_each(|unwanted| assert!(!text.contains(unwanted), "`{unwanted}` in\n{text}"));
}

#[test]
fn the_builder_folds_shares_and_drops_what_is_proved() {
    let module = kernel(I32, |body| {
        let (first, second) = (body.input(body.index), body.input(body.index));
        let builder = &mut body.builder;
        let (two, is_less) = (builder.int(I32, 2), builder.compare(CompareOp::Lt, first, body.uniform));
        let label = builder.open_if(is_less);
        let (four, unused) = (builder.binary(Mul, two, two), builder.binary(Sub, first, second));
        let sum = builder.binary(Add, second, unused);
        let product = builder.binary(Mul, four, sum);
        builder.break_to(label, &[product]);
        builder.open_else();
        builder.break_to(label, &[two]);
        builder.close().unwrap()[0]
    });
    insta::assert_snapshot!(module, @"
    memory0 input: slice 0
    memory1 output: mut slice 1

    fn0 kernel |v0: u64, v1: i32| {
        parallel label1 0, v0 |v3: u64| {
            v6: i32 = load memory0[*4+0] v3
            v8: bool = lt v6, v1
            v11: i32 = mul v6, 4
            v12: i32 = select v8, v11, 2
            store memory1[*4+0] v3, v12
            break label1
        }
        return
    }
    ");
}

#[test]
fn the_verifier_names_the_broken_rule() {
    let rule = |module: Module| module.verify(&module.functions[module.entry]).err().map(|error| error.rule);
    assert_eq!(rule(kernel(I32, |body| body.uniform)), None);
    assert_eq!(
        rule(kernel(I32, |body| body.builder.binary(Add, body.uniform, body.len))),
        Some("the types or counts are wrong")
    );
    let escaped = kernel(I32, |body| {
        let (label, params) = body.builder.open_loop(&[body.uniform]);
        body.builder.break_to(label, &[]);
        body.builder.close();
        params[0]
    });
    assert_eq!(rule(escaped), Some("an operand is not visible"));
}

#[test]
fn a_clamped_stencil_has_no_check_gather_or_mask_and_stays_narrow() {
    let text = gang_loop(kernel(U8, |body| {
        let builder = &mut body.builder;
        let (next, last) = (builder.binary_int(Add, body.index, 1), builder.binary_int(Sub, body.len, 1));
        let neighbours = [builder.binary_int(SaturatingSub, body.index, 1), builder.binary(Min, next, last)];
        let [left, right] = neighbours.map(|index| {
            let byte = body.input(index);
            body.builder.cast(byte, I32)
        });
        let sum = body.builder.binary(Add, left, right);
        let mean = body.builder.binary_int(Div, sum, 2);
        body.builder.cast(mean, U8)
    }));
    assert_has(&text, &["add i16x32"], &["cold", "gather", "mask", "loop", "i32x16"]);
}

#[test]
fn short_vectors_need_no_shuffle_and_a_uniform_divisor_no_division() {
    let text = gang_loop(kernel(I16.times(4), |body| {
        let (samples, divisor) = (body.input(body.index), body.builder.splat(body.uniform, 4));
        body.builder.binary(Div, samples, divisor)
    }));
    assert_has(&text, &["mulhigh i16x32"], &["shuffle", "div"]);
}

#[test]
fn a_near_stride_is_loads_and_shuffles() {
    let text = gang_loop(kernel(F32, |body| {
        let index = body.builder.binary_int(Mul, body.index, 3);
        body.input(index)
    }));
    assert_has(&text, &["shuffle"], &["gather", "cold"]);
}

/// `input[uniform % 8]` or `input[i ^ uniform]` gains one, and the output is what it was or a constant.
fn counting(scalar: Scalar, is_scattered: bool, is_used: bool) -> Module {
    kernel(scalar, |Body { builder, index, uniform, .. }| {
        let (at, one) = (builder.cast(*uniform, U64), builder.int(scalar, 1));
        let at = if is_scattered { builder.binary(Xor, *index, at) } else { builder.binary_int(And, at, 7) };
        let access = Access { memory: Memory::new(0), stride: scalar.bytes(), offset: 0 };
        let old = builder.op(Op::Atomic(AtomicOp::Update(Add), access), &[at, one], scalar);
        if is_used { old } else { one }
    })
}

#[test]
fn an_atomic_locks_only_what_another_thread_can_reach() {
    let locked = |is_scattered, is_used, sharing| {
        let plan = Plan::new(counting(U32, is_scattered, is_used), SerialCode::OnHost).unwrap();
        let variant = Variant { sharing, ..Variant::default() };
        let function = lower(&plan, plan.dispatches()[0].0, 1, variant, &AVX512).function;
        let locks = |data: &InstData| matches!(data.op, Op::Register(RegisterOp::Atomic(..)));
        // Only a loop over the lanes that are on looks for the next one.
        let finds_lane = |&inst: &Inst| function[inst].op == Op::Unary(UnaryOp::TrailingZeros);
        let mut is_for_each_lane = false;
        function.walk(&function.body.insts, &mut |inst, data| {
            let is_over_lanes = matches!(data.op, Op::Loop(_)) && data.regions[0].insts.iter().any(finds_lane);
            is_for_each_lane |= is_over_lanes && function.contains(&[inst], &locks);
        });
        match function.contains(&function.body.insts, &locks) {
            true if is_for_each_lane => "for each lane",
            true => "for each gang",
            false => "never",
        }
    };
    assert_eq!(locked(true, false, Sharing::All), "for each lane");
    assert_eq!(locked(false, true, Sharing::All), "for each gang");
    assert_eq!(locked(true, false, Sharing::NoAccumulator), "never");
    assert_eq!(locked(true, true, Sharing::NoAccumulator), "for each lane");
    assert_eq!(locked(true, true, Sharing::Nothing), "never");
}

#[test]
fn a_gpu_with_no_wide_atomics_refuses_them() {
    let features = wgsl::Features {
        int16: true,
        int16_arithmetic: false,
        int64: true,
        float64: true,
        atomic64: false,
        atomic_float_add: false,
        ieee_floats: false,
        loop_threads: 256,
        bindings: 8,
        page_bytes: 1 << 27,
        software: true,
    };
    let compile =
        |scalar| wgsl::compile(&Plan::new(counting(scalar, true, true), SerialCode::OnDevice).unwrap(), features);
    assert!(compile(U32).is_ok());
    assert!(compile(U64).err().unwrap().message.contains("no 64-bit atomics"));
}

#[test]
fn only_so_many_values_leave_a_long_loop() {
    let [short, long, longer] = [200, 3000, 6000].map(|invariants| {
        let mut builder = Builder::new("sum");
        let (uniform, end) = (builder.parameter(U64), builder.parameter(U64));
        let (label, params) = builder.open_loop(&[uniform]);
        let sum = (2..2 + invariants).fold(params[0], |sum, factor| {
            let invariant = builder.binary_int(Mul, uniform, factor);
            builder.binary(Xor, sum, invariant)
        });
        let is_done = builder.compare(CompareOp::Eq, sum, end);
        builder.exit_if(is_done, Target::Break(Label::FUNCTION), &[]);
        builder.continue_to(label, &[sum]);
        builder.close();
        let function = builder.finish(Vec::new());
        function.body.insts.iter().filter(|&&inst| function[inst].op == Op::Binary(Mul)).count()
    });
    assert!(short == 200 && long < 1000 && long == longer, "{short}, {long}, {longer}");
}
