//! Decides whether to use lanes at all. A gather costs more than a scalar load, and a divergent loop wastes lanes.

use super::{Emitter, shapes::*, walks::find_walks};
use crate::ir::*;
use cranelift_entity::EntitySet;

// Cycles for each iteration.
const OPERATION: f64 = 0.25;
const DIVISION: f64 = 3.0;
const GATHER: f64 = 1.25;
/// Without an instruction for it, a lane is put aside, loaded and put in its place.
const GATHER_BY_HAND: f64 = 1.75;
/// Each lane's index and value are put aside and fetched again, or the instruction takes as long.
const SCATTER: f64 = 2.5;
/// A branch on data that is guessed wrong a quarter of the time.
const BRANCH: f64 = 4.0;

/// The share of its lanes that a divergent loop uses.
const BUSY_LANES: f64 = 0.55;
const ROUNDS_OF_A_LOOP: f64 = 16.0;
/// The estimates are rough, and lanes overlap their waits better.
const MARGIN: f64 = 1.5;

pub fn is_quicker_in_scalars(module: &Module, function: &Function, shapes: &Shapes, emitter: &dyn Emitter) -> bool {
    let (words, address) =
        (emitter.register_bytes() / 4, Address { scale: 4, displacement: 0, bytes: 4, memory: None });
    let has_gather =
        emitter.has(&Op::Register(RegisterOp::Gather(address)), Scalar::U32.times(words as u8), Scalar::U32);
    let gather = if has_gather { GATHER } else { GATHER_BY_HAND };
    let mut walks = EntitySet::new();
    function.walk(&function.body.insts, &mut |_, data| {
        // Lanes that start at places of their own end at different times too, and leave most of a tile unused.
        let is_uniform = |param: &Value| shapes.get(*param) == Shape::UNIFORM;
        if matches!(data.op, Op::Loop(_)) && data.regions[0].params.iter().any(is_uniform) {
            find_walks(function, shapes, data)
                .iter()
                .flat_map(|walk| &walk.accesses)
                .for_each(|&it| _ = walks.insert(it));
        }
    });
    let [in_scalars, in_lanes] =
        Estimate { module, function, shapes, lanes: words.into(), gather, walks }.region(&function.body);
    in_scalars * MARGIN < in_lanes
}

struct Estimate<'a> {
    module: &'a Module,
    function: &'a Function,
    shapes: &'a Shapes,
    lanes: f64,
    gather: f64,
    walks: EntitySet<Inst>,
}

impl Estimate<'_> {
    /// The cycles in scalar code, and in lanes.
    fn region(&self, region: &Region) -> [f64; 2] {
        if self.function.is_cold(region) {
            return [0.0; 2];
        }
        sum(region.insts.iter().map(|&inst| self.inst(inst)))
    }

    fn inst(&self, inst: Inst) -> [f64; 2] {
        let data = &self.function[inst];
        let [in_scalars, in_lanes] = sum(data.regions.iter().map(|region| self.region(region)));
        let is_varying = data.operands.first().is_some_and(|&first| self.shapes.get(first) == Shape::Varying);
        let is_slice = |access: Access| matches!(self.module.memories[access.memory].kind, MemoryKind::Argument { .. });
        let is_long = |data: &InstData| matches!(self.function.ty(data.results[0]).scalar, Scalar::U64 | Scalar::I64);
        let own = match data.op {
            Op::Loop(label) => {
                let busy = if self.shapes.is_leaky(Target::Continue(label)) { BUSY_LANES } else { 1.0 };
                return [in_scalars * ROUNDS_OF_A_LOOP, in_lanes * ROUNDS_OF_A_LOOP / busy];
            }
            Op::If(_)
                if is_varying
                    && data.regions.iter().any(|arm| !arm.insts.is_empty() && !self.function.is_cold(arm)) =>
            {
                return [in_scalars / 2.0 + BRANCH, in_lanes];
            }
            _ if self.walks.contains(inst) => return [OPERATION; 2],
            Op::Load(access) | Op::Store(access) if is_varying && is_slice(access) => {
                // Neighbouring fields share a gather.
                let share = if access.offset > 0 { 0.0 } else { 1.0 };
                let ty = self.function.ty(data.results.first().copied().unwrap_or_else(|| data.operands[1]));
                let access = if let Op::Store(_) = data.op { SCATTER } else { self.gather };
                // A short vector is transposed too.
                let share = if ty.is_vector() { 2.0 * share } else { share };
                return [OPERATION * scalar_steps(ty), share * access];
            }
            Op::Const(_) | Op::Cast | Op::Bitcast | Op::Assert(_) | Op::Expect | Op::Block(_) | Op::If(_) => 0.0,
            // With two lanes, these are built from too many products of halves.
            Op::Binary(op @ (BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem))
                if is_varying && self.lanes <= 4.0 && is_long(data) =>
            {
                return if op == BinaryOp::Mul { [OPERATION, 1.0] } else { [DIVISION, 3.0 * DIVISION] };
            }
            Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Unary(UnaryOp::Sqrt) => DIVISION,
            _ => OPERATION,
        };
        let ty = data.results.first().map_or(Scalar::Bool.into(), |&result| self.function.ty(result));
        // A processor starts about half as many vector instructions at once.
        [in_scalars + own * scalar_steps(ty), in_lanes + 2.0 * own * f64::from(ty.lanes) / self.lanes]
    }
}

/// How many instructions an operation on `ty` takes in scalar code.
fn scalar_steps(ty: Type) -> f64 {
    if ty.scalar.is_float() { 1.0 } else { ty.lanes.into() }
}

fn sum(costs: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    costs.fold([0.0; 2], |[a, b], [c, d]| [a + c, b + d])
}
