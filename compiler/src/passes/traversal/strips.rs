//! Finds the accesses that cross the rows of their memory, as those of a transposition or a rotation do.
//!
//! Such a loop is run in *strips*: rectangles of iterations that use up the cache lines they touch. Where it can be,
//! a strip's part of the memory is *staged*: transposed in a buffer, in which the iterations find it side by side.

use super::motion::{Motions, Step, Walk};
use super::planes::Planes;
use crate::ir::*;
use crate::passes::copy_call;
use BinaryOp::*;
use cranelift_entity::EntitySet;

/// The size of a cache line, and of the largest register.
const LINE_BYTES: u32 = 64;
/// A strip is about this wide in a buffer, and in the memory that it crosses about this tall.
const WIDTH_BYTES: u32 = 1024;
const HEIGHT_BYTES: u32 = 256;
const MAX_HEIGHT: u32 = 128;
/// Without a buffer, the lines that one row touches must stay in the first cache until the next row.
const UNSTAGED_WIDTH: u32 = 64;
const MOST_STAGES: usize = 4;

#[derive(Debug)]
pub struct Strips {
    /// The height and the width of a strip.
    pub extents: [u32; 2],
    /// The last along an axis is less than this much longer. So none is thinner than a register, if the loop is not.
    pub slack: u32,
    /// How many elements a buffer's row has room for.
    pub pitch: u32,
    pub stages: Vec<Stage>,
    /// Takes the parameters of a strip's first iteration, and then its height and width. Gives whether the checks that
    /// `iteration` lacks hold. Then, for each stage: its first index, its step along a row, and its greatest index.
    pub survey: Function,
    /// Uses the buffers. It takes one more parameter: `row * pitch + column` for the strip's first iteration.
    pub iteration: Function,
}

/// Elements of `memory` that have a `buffer`.
#[derive(Debug)]
pub struct Stage {
    pub memory: Memory,
    pub buffer: Memory,
    /// The size of each.
    pub bytes: u32,
    /// Whether the index falls by one from each row of iterations to the next. If not, it rises by one.
    pub is_reversed: bool,
    /// Whether the buffer must be filled before the strip.
    pub is_filled: bool,
    /// Whether it must be copied back afterwards. Then each iteration has stored to its element.
    pub is_stored: bool,
}

/// Adds the buffers to `module`. Gives `None` if no access crosses.
pub fn find_strips(module: &mut Module, id: FunctionId, dimensions: usize) -> Option<Strips> {
    let (source, outer) = (&module.functions[id], dimensions.checked_sub(2)?);
    let motions = Motions::of(module, source, dimensions);
    let crossing: Vec<&Walk> = motions.walks.iter().filter(|walk| walk.crosses(outer, outer + 1)).collect();
    let narrowest = crossing.iter().map(|walk| walk.access.stride.next_power_of_two()).min()?;
    let unavoidable = unavoidable(source);
    let mut staged: Vec<(&Walk, Stage)> = Vec::new();
    let mut is_all_staged = true;
    for walk in crossing {
        if staged.len() < MOST_STAGES && !staged.iter().any(|(other, _)| is_same_element(walk, other)) {
            staged.extend(Stage::of(source, &motions, walk, outer, &unavoidable).map(|stage| (walk, stage)));
        }
        is_all_staged &= staged.iter().any(|(other, _)| is_same_element(walk, other));
    }
    let widest = staged.iter().map(|(_, stage)| stage.bytes).max().filter(|_| is_all_staged);
    let width = widest.map_or(UNSTAGED_WIDTH, |bytes| WIDTH_BYTES / bytes);
    let (height, slack) = ((HEIGHT_BYTES / narrowest.min(8)).min(MAX_HEIGHT), LINE_BYTES.div_ceil(narrowest));
    let pitch = width + slack;
    for (_, stage) in &mut staged {
        let kind = MemoryKind::Shared { bytes: (height + slack) * pitch * stage.bytes, is_users: false };
        let name = module.memories[stage.memory].name;
        stage.buffer = module.memories.push(MemoryData { name, kind, element_bytes: stage.bytes });
    }
    let (survey, covered) = survey(source, &motions, outer, &staged, &unavoidable);
    let iteration = use_buffers(source, &motions, outer, &staged, &covered, pitch);
    let stages = staged.into_iter().map(|(_, stage)| stage).collect();
    Some(Strips { extents: [height, width], slack, pitch, stages, survey, iteration })
}

fn is_same_element(a: &Walk, b: &Walk) -> bool {
    (a.access.memory, a.access.stride, a.index) == (b.access.memory, b.access.stride, b.index)
}

/// The instructions that every iteration gets to, unless it faults.
fn unavoidable(source: &Function) -> EntitySet<Inst> {
    let leaves = |data: &InstData| {
        data.regions.iter().flat_map(|region| &region.exit).any(|exit| exit.target.label() == Label::FUNCTION)
    };
    let mut insts = EntitySet::new();
    insts.extend(source.body.insts.iter().copied().take_while(|&inst| !source.contains(&[inst], &leaves)));
    insts
}

impl Stage {
    /// The stage for the element of `walk`, if it can have one. It has no buffer yet.
    fn of(source: &Function, motions: &Motions, walk: &Walk, outer: usize, sure: &EntitySet<Inst>) -> Option<Self> {
        let Access { memory, stride: bytes, .. } = walk.access;
        let Step::By(step @ (-1 | 1)) = walk.motion.steps[outer] else { return None };
        let all = || motions.walks.iter().filter(|other| other.access.memory == memory);
        let is_stored = all().any(|other| !matches!(source[other.inst].op, Op::Load(_)));
        let (mut is_loaded, mut written) = (false, 0_u32);
        // Whatever else reached a changed memory would not see what is in the buffer.
        for other in all().filter(|other| is_stored || is_same_element(walk, other)) {
            let data = &source[other.inst];
            let size = match data.op {
                _ if !is_same_element(walk, other) => return None,
                Op::Load(_) => source.ty(data.results[0]).bytes(),
                Op::Store(_) => source.ty(data.operands[1]).bytes(),
                _ => return None,
            };
            if !matches!(bytes, 1 | 2 | 4 | 8) || other.access.offset + size > bytes {
                return None;
            }
            is_loaded |= !data.results.is_empty();
            if data.results.is_empty() && sure.contains(other.inst) {
                written |= ((1 << size) - 1) << other.access.offset;
            }
        }
        let is_filled = is_loaded || written.count_ones() < bytes;
        let stage = Self { memory, buffer: memory, bytes, is_reversed: step < 0, is_filled, is_stored };
        // An element that an iteration is sure to store to is its own.
        (walk.motion.is_affine && (!is_stored || written != 0)).then_some(stage)
    }
}

/// Gives [`Strips::survey`], and the checks that it makes: those that would otherwise take a vector of indices.
fn survey(
    source: &Function,
    motions: &Motions,
    outer: usize,
    staged: &[(&Walk, Stage)],
    unavoidable: &EntitySet<Inst>,
) -> (Function, EntitySet<Inst>) {
    let (mut planes, mut covered) = (Planes::new(source, motions, outer), EntitySet::new());
    source.walk(&source.body.insts, &mut |inst, data| {
        if let Op::Assert(_) = data.op
            && let Some((&Op::Compare(op @ (CompareOp::Lt | CompareOp::Le)), &[a, b])) =
                source.definition(data.operands[0])
            && source.ty(a).scalar.is_int()
            && [a, b].iter().all(|&side| motions.get(side).is_affine)
            && let has_pitch = [a, b].iter().any(|&side| motions.get(side).steps[outer + 1] == Step::Pitch)
            && (staged.iter().any(|(walk, _)| walk.index == a) || (has_pitch && unavoidable.contains(inst)))
        {
            planes.expect_order(op, a, b);
            covered.insert(inst);
        }
    });
    let places = staged.iter().flat_map(|(walk, _)| {
        let plane = planes.plane(walk.index);
        [plane.first, plane.steps[1], planes.extreme(Max, plane)]
    });
    let places: Values = places.collect();
    (planes.finish(&places), covered)
}

fn use_buffers(
    source: &Function,
    motions: &Motions,
    outer: usize,
    staged: &[(&Walk, Stage)],
    covered: &EntitySet<Inst>,
    pitch: u32,
) -> Function {
    let mut builder = Builder::like(source);
    let params = builder.parameters_like(source);
    let corner = builder.parameter(Scalar::U64);
    let row = builder.binary_int(Mul, params[outer], pitch);
    let row = builder.binary(Sub, row, corner);
    let index = builder.binary(Add, row, params[outer + 1]);
    let mut buffers = rustc_hash::FxHashMap::default();
    for (first, stage) in staged {
        let walks = motions.walks.iter().filter(|walk| is_same_element(walk, first));
        buffers.extend(walks.map(|walk| (walk.inst, Access { memory: stage.buffer, ..walk.access })));
    }
    copy_call(&mut builder, source, &params, &mut |copier, builder, data, operands| {
        let Some(&access) = buffers.get(&copier.current()) else {
            return covered.contains(copier.current()).then(Values::new);
        };
        Some(match data.results[..] {
            [loaded] => builder.inst(Op::Load(access), &[index], &[source.ty(loaded)]),
            _ => builder.inst(Op::Store(access), &[index, operands[1]], &[]),
        })
    });
    builder.break_to(Label::FUNCTION, &[]);
    builder.finish(Vec::new())
}
