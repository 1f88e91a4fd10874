//! Leaves long cold branches, such as the reduction of a huge angle, to the general variant.
//!
//! They are most of what there is to compile in many a kernel, and they make its usual path spill. A short one stays,
//! since it may well run for a few lanes of every row, as for a result that underflows.

use super::{linear::Forms, rewrite};
use crate::{ir::*, lanes::retreat::Retreat};
use rustc_hash::FxHashMap;

/// The most instructions in a cold arm that stays.
const SHORT_ARM: usize = 48;

/// `index` is the position of the last index among `source`'s parameters. Gives `None` if no branch goes.
pub fn expect_usual_arms(source: &Function, index: usize, retreat: &Retreat) -> Option<Function> {
    let is_unusual = |arm: &Region| {
        let mut size = 0;
        if source.is_cold(arm) {
            source.walk(&arm.insts, &mut |_, _| size += 1);
        }
        size > SHORT_ARM
    };
    let (mut forms, mut expected) = (Forms::new(source, index), FxHashMap::default());
    source.walk(&source.body.insts, &mut |inst, data| match data.op {
        Op::If(label) if retreat.is_open_at(inst) || forms.is_invariant(data.operands[0]) => {
            expected.extend(data.regions.iter().position(is_unusual).map(|arm| (label, arm == 1)));
        }
        _ => forms.derive_invariant(data),
    });
    (!expected.is_empty()).then(|| {
        rewrite(source, |_, builder, data, operands| {
            let holds = *expected.get(&data.op.label()?)?;
            let usual = if holds { operands[0] } else { builder.unary(UnaryOp::Not, operands[0]) };
            // Once the builder knows this, it copies only the other arm.
            builder.effect(Op::Expect, &[usual]);
            None
        })
    })
}
