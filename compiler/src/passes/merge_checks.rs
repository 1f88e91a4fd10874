//! Checks only the least and the greatest of several indices that differ by amounts known at launch, as in a stencil.

use super::{Copier, rewrite};
use crate::{ir::*, lanes::retreat::Retreat};
use BinaryOp::*;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

/// Fewer checks than this would not become fewer.
const LEAST_MERGED: usize = 3;
/// An offset is expected to be smaller than this, so that nothing wraps between the least index and the greatest.
const SMALL: i64 = 1 << 40;

/// Something known at launch that is added to an index, or taken from it.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    is_negated: bool,
}

/// `root + offset < len`, for each of `offsets`.
struct Group {
    root: Value,
    len: Value,
    offsets: Vec<Vec<Term>>,
    checks: Vec<Inst>,
}

/// `indices` is how many of `source`'s parameters are indices. Gives `None` if there is nothing to merge.
pub fn merge_checks(source: &Function, indices: usize, retreat: &Retreat) -> Option<Function> {
    let mut fixed = EntitySet::new();
    source.body.params[indices..].iter().for_each(|&param| _ = fixed.insert(param));
    let mut regions = vec![&source.body];
    source.walk(&source.body.insts, &mut |_, data| {
        regions.extend(&data.regions);
        if data.op.is_pure() && data.operands.iter().all(|&operand| fixed.contains(operand)) {
            fixed.insert(data.results[0]);
        }
    });
    let stretches = regions.into_iter().flat_map(|region| region.insts.split(|&inst| !source[inst].regions.is_empty()));
    let groups: Vec<Group> = stretches.flat_map(|stretch| groups_in(source, stretch, &fixed, retreat)).collect();
    let group_of: FxHashMap<_, _> =
        groups.iter().flat_map(|group| group.checks.iter().map(move |&check| (check, group))).collect();
    (!groups.is_empty()).then(|| {
        rewrite(source, |copier, builder, _, _| {
            let group = group_of.get(&copier.current())?;
            if group.checks[0] == copier.current() {
                group.expect(copier, builder);
            }
            Some(Values::new())
        })
    })
}

fn groups_in(source: &Function, stretch: &[Inst], fixed: &EntitySet<Value>, retreat: &Retreat) -> Vec<Group> {
    let (mut groups, mut positions) = (Vec::<Group>::new(), FxHashMap::default());
    for &inst in stretch {
        let data = &source[inst];
        let Op::Assert(_) = data.op else { continue };
        let Some((Op::Compare(CompareOp::Lt), &[mut root, len])) = source.definition(data.operands[0]) else {
            continue;
        };
        if !fixed.contains(len)
            || fixed.contains(root)
            || source.ty(len) != Scalar::U64.into()
            || !retreat.is_open_at(inst)
        {
            continue;
        }
        let mut offset = Vec::new();
        while let Some((&Op::Binary(op @ (Add | Sub)), &[a, b])) = source.definition(root) {
            let (rest, value) = if op == Add && fixed.contains(a) { (b, a) } else { (a, b) };
            if !fixed.contains(value) {
                break;
            }
            offset.push(Term { value, is_negated: op == Sub });
            root = rest;
        }
        let position = *positions.entry((root, len)).or_insert_with(|| {
            groups.push(Group { root, len, offsets: Vec::new(), checks: Vec::new() });
            groups.len() - 1
        });
        groups[position].offsets.push(offset);
        groups[position].checks.push(inst);
    }
    groups.retain(|group| group.checks.len() >= LEAST_MERGED);
    groups
}

impl Group {
    fn expect(&self, copier: &Copier, builder: &mut Builder) {
        let [root, len] = [self.root, self.len].map(|value| copier.values(&[value])[0]);
        let offsets = self.offsets.iter().map(|terms| {
            let sum = terms.iter().fold(builder.int(Scalar::U64, 0), |sum, &term| {
                let value = copier.recompute(builder, term.value);
                builder.binary(if term.is_negated { Sub } else { Add }, sum, value)
            });
            builder.cast(sum, Scalar::I64)
        });
        let offsets: Values = offsets.collect();
        let [least, greatest] =
            [Min, Max].map(|op| offsets.iter().copied().reduce(|a, b| builder.binary(op, a, b)).expect("several"));
        let [low, high] = [-SMALL, SMALL].map(|limit| builder.int(Scalar::I64, limit));
        let longest = builder.int(Scalar::U64, i64::MAX);
        let [first, last] = [least, greatest].map(|offset| {
            let offset = builder.cast(offset, Scalar::U64);
            builder.binary(Add, root, offset)
        });
        for (a, b) in [(low, least), (greatest, high), (len, longest), (first, len), (last, len)] {
            let holds = builder.compare(CompareOp::Lt, a, b);
            builder.effect(Op::Expect, &[holds]);
        }
    }
}
