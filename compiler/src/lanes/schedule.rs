//! Orders the instructions of a wide gang's loop so that they need few registers.
//!
//! The vectoriser does each operation for all of a value's registers before the next. Where the registers' chains of
//! work have nothing to do with each other and are short, the processor overlaps them in any order, so each is
//! finished before the next starts.

use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// There are registers enough for this many chains with a mask each, unless the loop carries much.
const FEW_CHAINS: usize = 4;
/// The most instructions in a chain that a processor still sees past.
const LONGEST_CHAIN: usize = 32;

/// Reorders each stretch of a loop that only loads and computes, for a machine with so many vector `registers`.
pub fn finish_chains_in_turn(function: &mut Function, registers: u32) {
    let mut loops = Vec::new();
    function.walk(&function.body.insts, &mut |inst, data| loops.extend(matches!(data.op, Op::Loop(_)).then_some(inst)));
    let Some(uses) = (!loops.is_empty()).then(|| function.use_counts()) else { return };
    for inst in loops {
        let mut insts = std::mem::take(&mut function.insts[inst].regions[0].insts);
        let carried = function[inst].regions[0].params.iter().filter(|&&param| function.ty(param).is_vector());
        let is_crowded = 2 * carried.count() > registers as usize;
        let can_move = |inst: &Inst| {
            function[*inst].op.is_pure() || matches!(function[*inst].op, Op::Register(RegisterOp::Load(_)))
        };
        for stretch in insts.chunk_by_mut(|a, b| can_move(a) && can_move(b)).filter(|it| it.len() > FEW_CHAINS) {
            if let Some(chains) = find_chains(function, &uses, stretch, is_crowded) {
                stretch.sort_by_key(|inst| chains[inst]);
            }
        }
        function.insts[inst].regions[0].insts = insts;
    }
}

/// The first instruction of each one's chain, or `None` for what all chains may use, unless the order should stay.
fn find_chains(
    function: &Function,
    uses: &SecondaryMap<Value, u32>,
    stretch: &[Inst],
    is_crowded: bool,
) -> Option<FxHashMap<Inst, Option<Inst>>> {
    let mut chains = FxHashMap::<Inst, Option<Inst>>::default();
    let mut members = FxHashMap::<Inst, Vec<Inst>>::default();
    for &inst in stretch {
        let (data, result) = (&function[inst], function[inst].results[0]);
        let chain_of = |&operand: &Value| *chains.get(&function.values[operand].inst?)?;
        let joined: Vec<Inst> = data.operands.iter().filter_map(chain_of).collect();
        let is_common = !function.ty(result).is_vector() || data.op == Op::Splat || uses[result] as usize > FEW_CHAINS;
        if joined.is_empty() && is_common {
            chains.insert(inst, None);
            continue;
        }
        let first = joined.iter().copied().min().unwrap_or(inst);
        let mut all: Vec<Inst> = joined.iter().filter_map(|chain| members.remove(chain)).flatten().collect();
        all.push(inst);
        if all.len() > LONGEST_CHAIN {
            return None;
        }
        chains.extend(all.iter().map(|&member| (member, Some(first))));
        members.insert(first, all);
    }
    let masks = stretch.iter().filter(|&&inst| chains[&inst].is_some() && matches!(function[inst].op, Op::Compare(_)));
    (is_crowded || members.len() > FEW_CHAINS || masks.count() > FEW_CHAINS).then_some(chains)
}
