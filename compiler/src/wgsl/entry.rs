//! Wraps a dispatch's function in an entry point that keeps to [`super::interface`].
//!
//! Afterwards there is no `Assert` or `Undefined`, and the dispatch's function returns nothing. A thread that faults
//! notes why in a local and returns, so the code that reports it appears once, and not at every check.

use super::atomics::becomes_loop;
use super::interface::{Group, launch, report, side};
use super::program::{Program, load_slot, one, slot, slots};
use super::{Features, blocks};
use crate::ir::*;
use crate::passes::{Copier, copy_call};
use BinaryOp::*;
use Scalar::{U32, U64};

/// The slots of the local in which a thread notes its fault. The first is zero, or holds the fault's number plus one in
/// its low word and the lane of the gang in its high one.
const NOTED_FAULT: usize = 0;
const NOTED_ARGUMENTS: usize = 1;

/// If `source` runs a gang of several `lanes`, each `Assert` has its lane as one more argument.
pub fn wrap(module: &Module, source: &Function, dimensions: usize, lanes: u32, features: Features) -> Program {
    let first_argument = launch::WINDOW + side::SLOTS * dimensions;
    let launch_slots = first_argument + source.body.params.len() - dimensions;
    let mut program = Program::new(module, launch_slots, report::RESULTS + source.results.len(), features);
    let mut fault_arguments = None;
    let mut loops = module.most_threads() > module.invocations();
    module.walk_with_phases(source, &mut |function, data| {
        loops |= matches!(data.op, Op::Loop(_) | Op::OwnWgsl(_)) || becomes_loop(function, data);
        if let Op::Assert(fault) = data.op {
            fault_arguments = fault_arguments.max(Some(module.faults[fault].arguments().count()));
        }
    });
    let may_be_cut_short = loops && features.software;
    let note_slots = NOTED_ARGUMENTS + fault_arguments.unwrap_or(0);
    let note = program.module.memories.push(slots("fault", MemoryKind::Private, note_slots));
    let is_block = dimensions > 0 && module.options.block.is_some();
    // The threads of a block may not all see a failure that is reported meanwhile, so they leave together at a barrier.
    let leaves_together = is_block && (fault_arguments.is_some() || may_be_cut_short);
    let add = |program: &mut Program, source: &Function| {
        let iteration = iteration(program, source, note, lanes > 1);
        program.module.functions.push(iteration)
    };
    let iteration = if is_block {
        // Older lavapipe loses the lanes of a partly filled SIMD group in a loop with a barrier.
        program.group = Group { threads: module.invocations(), iterations: 1 };
        let workgroup = blocks::workgroup(&mut program, module, source, leaves_together.then_some(note), add);
        program.module.functions.push(workgroup)
    } else {
        add(&mut program, source)
    };

    let mut main = Builder::new("main");
    let builder = &mut main;
    let [column, row, invocation] = [(); 3].map(|()| builder.parameter(U32));
    let row_length = load_slot(builder, program.launch, launch::ROW, U32);
    let row_start = builder.binary(Mul, row, row_length);
    let mut thread = builder.binary(Add, row_start, column);
    if !is_block {
        let first = builder.binary_int(Mul, thread, program.group.iterations);
        thread = builder.binary(Add, first, invocation);
    }
    builder.name(thread, "thread");
    let threads = load_slot(builder, program.launch, launch::THREADS, U32);
    let is_spare = builder.compare(CompareOp::Le, threads, thread);
    builder.exit_if(is_spare, Target::Break(Label::FUNCTION), &[]);
    // What a failed dispatch leaves behind could keep the next one in a loop for ever.
    let failed = load_slot(builder, program.report, report::FAULTED, U32);
    let has_failed = builder.compare_int(CompareOp::Ne, failed, 0);
    if !leaves_together {
        builder.exit_if(has_failed, Target::Break(Label::FUNCTION), &[]);
    }
    let mut arguments = indices(builder, program.launch, thread, dimensions);
    for (at, &param) in (first_argument..).zip(&source.body.params[dimensions..]) {
        arguments.push(load_slot(builder, program.launch, at, source.ty(param).scalar));
    }
    for (&argument, &param) in arguments.iter().zip(&source.body.params) {
        builder.name(argument, source.values[param].name.unwrap_or("argument"));
    }
    if fault_arguments.is_some() || leaves_together {
        store_number(builder, note, NOTED_FAULT, 0);
    }
    arguments.extend(is_block.then_some(invocation).into_iter().chain(leaves_together.then_some(has_failed)));
    builder.effect(Op::Call(iteration), &arguments);
    builder.exit_if(has_failed, Target::Break(Label::FUNCTION), &[]);
    if may_be_cut_short {
        guard_loops(builder, &program);
    }
    if let Some(count) = fault_arguments {
        report_fault(builder, &program, note, &arguments[..dimensions], lanes, count);
    }
    builder.break_to(Label::FUNCTION, &[]);
    program.module.entry = program.module.functions.push(main.finish(Vec::new()));
    program.check();
    program
}

/// A copy of `source` that notes its fault in `note`, and leaves its results in the report.
fn iteration<'a>(program: &mut Program, source: &'a Function, note: Memory, is_gang: bool) -> Function {
    let (mut builder, report) = (Builder::new(source.name), program.report);
    let params = builder.parameters_like(source);
    let mut hook = |_: &mut Copier<'a>, builder: &mut Builder, data: &'a InstData, operands: &[Value]| match data.op {
        Op::Undefined => Some(one(builder.constant(source.ty(data.results[0]), 0))),
        Op::Assert(fault) => {
            let fails = builder.unary(UnaryOp::Not, operands[0]);
            let label = builder.open_if(fails);
            let (arguments, lane) = operands[1..].split_at(operands.len() - 1 - usize::from(is_gang));
            let lane = lane.first().map_or(0, |&lane| builder.known(lane).expect("a lane's number is a constant"));
            let mut noted = one(builder.int(U64, lane << 32 | u64::from(fault.as_u32() + 1)));
            noted.extend(arguments.iter().map(|&argument| builder.word(argument)));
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
        let (first, mut offset) = (launch::WINDOW + side::SLOTS * dimension, rest);
        if dimension > 0 {
            let [length, multiplier, shift] =
                [side::LENGTH, side::MULTIPLIER, side::SHIFT].map(|at| load_slot(builder, launch, first + at, U32));
            let doubled = builder.binary(Add, rest, rest);
            let high = builder.binary(MulHigh, doubled, multiplier);
            rest = builder.binary(Shr, high, shift);
            let whole_rows = builder.binary(Mul, rest, length);
            offset = builder.binary(Sub, offset, whole_rows);
        }
        let (start, offset) = (load_slot(builder, launch, first + side::START, U64), builder.cast(offset, U64));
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
fn report_fault(
    builder: &mut Builder,
    program: &Program,
    note: Memory,
    indices: &[Value],
    lanes: u32,
    arguments: usize,
) {
    let report = program.report;
    let noted = load_slot(builder, note, NOTED_FAULT, U64);
    let is_fine = builder.compare_int(CompareOp::Eq, noted, 0);
    builder.exit_if(is_fine, Target::Break(Label::FUNCTION), &[]);
    mark_failed(builder, program);
    let ((access, index), claim) = (slot(builder, report, report::CLAIM), builder.int(U32, 1));
    let before = builder.op(Op::Atomic(AtomicOp::Update(Or), access), &[index, claim], U32);
    let is_late = builder.compare_int(CompareOp::Ne, before, 0);
    builder.exit_if(is_late, Target::Break(Label::FUNCTION), &[]);

    let mut indices = Values::from(indices);
    if let Some(gang) = indices.last_mut().filter(|_| lanes > 1) {
        let (first, lane) = (builder.binary_int(Mul, *gang, lanes), builder.binary_int(Shr, noted, 32));
        *gang = builder.binary(Add, first, lane);
    }
    let fault = builder.binary_int(Sub, noted, 1);
    store_slots(builder, report, report::FAULT, &[fault]);
    store_number(builder, report, report::DIMENSIONS, indices.len() as u64);
    store_slots(builder, report, report::ITERATION, &indices);
    let arguments: Values = (0..arguments).map(|at| load_slot(builder, note, NOTED_ARGUMENTS + at, U64)).collect();
    store_slots(builder, report, report::ARGUMENTS, &arguments);
}

/// Puts the launch's ticket in the report. Only one dispatch ever gets this far.
fn mark_failed(builder: &mut Builder, program: &Program) {
    let ticket = load_slot(builder, program.launch, launch::TICKET, U32);
    let (access, index) = slot(builder, program.report, report::FAULTED);
    builder.effect(Op::Store(access), &[index, ticket]);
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
