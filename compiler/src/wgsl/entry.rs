//! Wraps a dispatch's function in an entry point that keeps to [`super::interface`].
//!
//! Afterwards there is no `Assert` or `Undefined`, and the dispatch's function returns nothing. A thread that faults
//! notes why in a local and returns, so the code that reports it appears once, and not at every check.

use super::atomics::becomes_loop;
use super::blocks;
use super::interface::{Group, launch, report};
use super::program::{Program, load_slot, one, slot, slots};
use crate::passes::{Copier, copy_call};
use crate::{Plan, ir::*};
use BinaryOp::*;
use Scalar::{U32, U64};

/// The slots of the local in which a thread notes its fault. The first holds the fault's number plus one, or zero.
const NOTED_FAULT: usize = 0;
const NOTED_ARGUMENTS: usize = 1;

pub fn wrap(plan: &Plan, source: &Function, dimensions: usize) -> Program {
    let launch_slots = launch::WINDOW + dimensions + source.body.params.len();
    let mut program = Program::new(plan.module(), launch_slots, report::RESULTS + source.results.len());
    let mut fault_arguments = None;
    let mut loops = false;
    plan.module().walk_with_phases(source, &mut |function, data| {
        loops |= matches!(data.op, Op::Loop(_) | Op::OwnWgsl(_)) || becomes_loop(function, data);
        if let Op::Assert(_) = data.op {
            fault_arguments = fault_arguments.max(Some(data.operands.len() - 1));
        }
    });
    let note_slots = NOTED_ARGUMENTS + fault_arguments.unwrap_or(0);
    let note = program.module.memories.push(slots("fault", MemoryKind::Private, note_slots));
    let is_block = dimensions > 0 && plan.module().options.block.is_some();
    let add = |program: &mut Program, source: &Function| {
        let iteration = iteration(program, source, note);
        program.module.functions.push(iteration)
    };
    let iteration = if is_block {
        // Older lavapipe loses the lanes of a partly filled SIMD group in a loop with a barrier.
        program.group = Group { threads: plan.module().most_threads().next_multiple_of(WARP_THREADS), iterations: 1 };
        let workgroup = blocks::workgroup(&mut program, plan.module(), source, note, add);
        program.module.functions.push(workgroup)
    } else {
        add(&mut program, source)
    };

    let mut main = Builder::new("main");
    let builder = &mut main;
    let thread = builder.parameter(U32);
    builder.name(thread, "thread");
    let invocations = program.group.threads / program.group.iterations;
    let [thread, invocation] = [Div, Rem].map(|op| builder.binary_int(op, thread, invocations));
    let threads = load_slot(builder, program.launch, launch::THREADS, U32);
    let is_spare = builder.compare(CompareOp::Le, threads, thread);
    builder.exit_if(is_spare, Target::Break(Label::FUNCTION), &[]);
    // What a failed dispatch leaves behind could keep the next one in a loop for ever.
    let failed = load_slot(builder, program.report, report::FAULTED, U32);
    let has_failed = builder.compare_int(CompareOp::Ne, failed, 0);
    // A block's threads may not all see the failure, so they leave together at a barrier.
    if !is_block {
        builder.exit_if(has_failed, Target::Break(Label::FUNCTION), &[]);
    }
    let mut arguments = indices(builder, program.launch, thread, dimensions);
    for (at, &param) in (launch::WINDOW + 2 * dimensions..).zip(&source.body.params[dimensions..]) {
        arguments.push(load_slot(builder, program.launch, at, source.ty(param).scalar));
    }
    for (&argument, &param) in arguments.iter().zip(&source.body.params) {
        builder.name(argument, source.values[param].name.unwrap_or("argument"));
    }
    store_number(builder, note, NOTED_FAULT, 0);
    arguments.extend([invocation, has_failed].into_iter().filter(|_| is_block));
    builder.effect(Op::Call(iteration), &arguments);
    if is_block {
        builder.exit_if(has_failed, Target::Break(Label::FUNCTION), &[]);
    }
    if loops {
        guard_loops(builder, &program);
    }
    if let Some(count) = fault_arguments {
        report_fault(builder, &program, note, &arguments[..dimensions], count);
    }
    builder.break_to(Label::FUNCTION, &[]);
    program.module.entry = program.module.functions.push(main.finish(Vec::new()));
    program.check();
    program
}

/// A copy of `source` that notes its fault in `note`, and leaves its results in the report.
fn iteration<'a>(program: &mut Program, source: &'a Function, note: Memory) -> Function {
    let (mut builder, report) = (Builder::new(source.name), program.report);
    let params: Values = source.body.params.iter().map(|&param| builder.parameter(source.ty(param))).collect();
    let mut hook = |_: &mut Copier<'a>, builder: &mut Builder, data: &'a InstData, operands: &[Value]| match data.op {
        Op::Undefined => Some(one(builder.constant(source.ty(data.results[0]), 0))),
        Op::Assert(fault) => {
            let fails = builder.unary(UnaryOp::Not, operands[0]);
            let label = builder.open_if(fails);
            let mut noted = one(builder.int(U64, fault.as_u32() + 1));
            noted.extend(operands[1..].iter().map(|&argument| builder.word(argument)));
            program.call(builder, "fail", &noted, &[], |builder, noted| {
                store_slots(&mut builder.borrow_mut(), note, NOTED_FAULT, noted);
                Values::new()
            });
            builder.break_to(Label::FUNCTION, &[]);
            builder.close_one_armed(label);
            Some(Values::new())
        }
        _ => None,
    };
    if source.results.is_empty() {
        let mut copier = Copier::new(source);
        copier.redirect(Label::FUNCTION, Label::FUNCTION);
        copier.region(&mut builder, &source.body, &params, &mut hook);
    } else {
        let results = copy_call(&mut builder, source, &params, &mut hook);
        store_slots(&mut builder, report, report::RESULTS, &results);
        builder.break_to(Label::FUNCTION, &[]);
    }
    builder.finish(Vec::new())
}

/// The point of the window that is `thread` steps from its first.
fn indices(builder: &mut Builder, launch: Memory, thread: Value, dimensions: usize) -> Values {
    let (mut indices, mut rest) = (Values::new(), thread);
    for dimension in (0..dimensions).rev() {
        let (side, mut offset) = (launch::WINDOW + 2 * dimension, rest);
        if dimension > 0 {
            let length = load_slot(builder, launch, side + 1, U32);
            (rest, offset) = (builder.binary(Div, rest, length), builder.binary(Rem, rest, length));
        }
        let (start, offset) = (load_slot(builder, launch, side, U64), builder.cast(offset, U64));
        indices.insert(0, builder.binary(Add, start, offset));
    }
    indices
}

/// Older lavapipe gives each group of lanes 65,535 rounds for all its loops, and then ends every loop after one round.
/// A flag set on leaving a loop would be optimised away, and a thread cannot count its neighbours' rounds. So this
/// tries one more loop, of two rounds, and sees whether it gets both.
fn guard_loops(builder: &mut Builder, program: &Program) {
    let zero = load_slot(builder, program.launch, launch::ZERO, U32);
    let (wanted, first) = (builder.binary_int(Add, zero, 2), builder.int(U32, 0));
    let (label, params) = builder.open_loop(&[first]);
    let rounds = builder.binary_int(Add, params[0], 1);
    builder.name(rounds, "rounds");
    let is_done = builder.compare(CompareOp::Le, wanted, rounds);
    builder.exit_if(is_done, Target::Break(label), &[rounds]);
    builder.continue_to(label, &[rounds]);
    let rounds = builder.close().expect("the loop has a break")[0];
    let is_cut_short = builder.compare(CompareOp::Ne, rounds, wanted);
    builder.name(is_cut_short, "loops_were_cut_short");
    let label = builder.open_if(is_cut_short);
    store_number(builder, program.report, report::LOOP_CUT_SHORT, 1);
    mark_failed(builder, program);
    builder.close_one_armed(label);
}

/// Copies the thread's note to the report, if it has one and is the first that does.
fn report_fault(builder: &mut Builder, program: &Program, note: Memory, indices: &[Value], arguments: usize) {
    let report = program.report;
    let noted = load_slot(builder, note, NOTED_FAULT, U64);
    let is_fine = builder.compare_int(CompareOp::Eq, noted, 0);
    builder.exit_if(is_fine, Target::Break(Label::FUNCTION), &[]);
    let before = mark_failed(builder, program);
    let is_late = builder.compare_int(CompareOp::Ne, before, 0);
    builder.exit_if(is_late, Target::Break(Label::FUNCTION), &[]);

    let fault = builder.binary_int(Sub, noted, 1);
    store_slots(builder, report, report::FAULT, &[fault]);
    store_number(builder, report, report::DIMENSIONS, indices.len() as u64);
    store_slots(builder, report, report::ITERATION, indices);
    let arguments: Values = (0..arguments).map(|at| load_slot(builder, note, NOTED_ARGUMENTS + at, U64)).collect();
    store_slots(builder, report, report::ARGUMENTS, &arguments);
}

/// Puts the launch's ticket in the report, and gives what was there. Only one dispatch ever gets this far.
fn mark_failed(builder: &mut Builder, program: &Program) -> Value {
    let ticket = load_slot(builder, program.launch, launch::TICKET, U32);
    let (access, index) = slot(builder, program.report, report::FAULTED);
    builder.op(Op::Atomic(AtomicOp::Update(Or), access), &[index, ticket], U32)
}

fn store_slots(builder: &mut Builder, memory: Memory, first: usize, values: &[Value]) {
    for (at, &value) in (first..).zip(values) {
        let ((access, index), bits) = (slot(builder, memory, at), builder.word(value));
        builder.effect(Op::Store(access), &[index, bits]);
    }
}

fn store_number(builder: &mut Builder, memory: Memory, at: usize, number: u64) {
    let value = builder.int(U64, number);
    store_slots(builder, memory, at, &[value]);
}
