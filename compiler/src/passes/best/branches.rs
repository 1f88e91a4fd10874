//! Turns the branches that decide whether a loop keeps a parameter into selects. A gang seldom skips such a branch.

use super::{DEEPEST_CHOICE, selected};
use crate::ir::*;
use crate::passes::rewrite;
use cranelift_entity::EntitySet;

/// The most instructions in such a branch.
const MAX_INSTS: usize = 40;

/// Gives `None` if there is none.
pub fn flatten_choices(source: &Function) -> Option<Function> {
    let (mut carried, mut flattened) = (EntitySet::new(), EntitySet::new());
    source.walk(&source.body.insts, &mut |inst, data| match data.op {
        Op::Loop(_) => carried.extend(data.regions[0].params.iter().copied()),
        Op::If(_) if !data.results.is_empty() => {
            let given = data.regions.iter().flat_map(|arm| &arm.exit).flat_map(|exit| &exit.values);
            let mut inner = given.filter(|&&value| !carried.contains(value));
            if inner.any(|&value| may_keep(source, value, &carried, DEEPEST_CHOICE)) && is_light(source, inst) {
                flattened.insert(inst);
            }
        }
        _ => {}
    });
    (!flattened.is_empty()).then(|| {
        rewrite(source, |copier, builder, data, operands| {
            flattened.contains(copier.current()).then(|| copier.both_arms(builder, data, operands[0]))
        })
    })
}

/// Whether `value` is one of the `carried`, or a choice that may give one.
fn may_keep(function: &Function, value: Value, carried: &EntitySet<Value>, depth: u32) -> bool {
    let keeps = |option| depth > 0 && may_keep(function, option, carried, depth - 1);
    let Some(inst) = function.values[value].inst else { return carried.contains(value) };
    match (&function[inst].op, selected(function, value)) {
        (_, Some([_, yes, no])) => keeps(yes) || keeps(no),
        (Op::If(_), _) => {
            let position = function[inst].results.iter().position(|&result| result == value);
            let mut exits = function[inst].regions.iter().flat_map(|arm| &arm.exit);
            exits.any(|exit| position.and_then(|position| exit.values.get(position)).is_some_and(|&it| keeps(it)))
        }
        _ => false,
    }
}

/// Whether the `If` only computes, and not much.
fn is_light(function: &Function, inst: Inst) -> bool {
    let (mut size, mut only_computes) = (0, true);
    function.walk(&[inst], &mut |_, data| {
        size += 1;
        only_computes &= match data.op {
            Op::If(_) => data.regions.iter().all(|arm| data.falls_out(arm)),
            Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Unary(UnaryOp::Sqrt) => false,
            ref op => op.is_pure(),
        };
    });
    only_computes && size <= MAX_INSTS
}
