//! Makes an access to a local array at one of a few indices, such as a pivot's, a choice between constant ones.
//!
//! It does so only where that leaves the array no other index, so that the array can then become variables.

use super::rewrite;
use crate::ir::*;
use BinaryOp::*;
use rustc_hash::FxHashMap;

/// The most values that an index may have.
const MOST_CHOICES: usize = 4;

/// An index that is computed from one value and constants.
struct Choice {
    root: Value,
    /// Each value of the root, with the index for it.
    cases: Vec<(u64, u64)>,
}

/// Gives `None` if there is no such array.
pub fn choose_between_constants(module: &Module, source: &Function) -> Option<Function> {
    let mut arrays = FxHashMap::<Memory, Option<Vec<(Inst, Choice)>>>::default();
    source.walk(&source.body.insts, &mut |inst, data| {
        let Some(access) = data.op.access().filter(|_| source.constant(data.operands[0]).is_none()) else { return };
        let MemoryKind::Private(bytes) = module.memories[access.memory].kind else { return };
        let choices = arrays.entry(access.memory).or_insert_with(|| Some(Vec::new()));
        match (choices.as_mut(), Choice::of(source, data.operands[0], access, bytes)) {
            (Some(choices), Some(choice)) => choices.push((inst, choice)),
            _ => *choices = None,
        }
    });
    let choices: FxHashMap<Inst, Choice> = arrays.into_values().flatten().flatten().collect();
    (!choices.is_empty()).then(|| {
        rewrite(source, |copier, builder, data, operands| {
            let (Choice { root, cases }, access) = (choices.get(&copier.current())?, data.op.access()?);
            let (root, stored) = (copier.values(&[*root])[0], operands.get(1).copied());
            let ty = stored.map_or_else(|| source.ty(data.results[0]), |stored| builder.ty(stored));
            let mut loaded = builder.undefined(ty);
            for &(case, index) in cases {
                let (is_it, index) = (builder.compare_int(CompareOp::Eq, root, case), builder.int(Scalar::U64, index));
                let old = builder.op(Op::Load(access), &[index], ty);
                match stored {
                    Some(stored) => {
                        let new = builder.select(is_it, stored, old);
                        builder.effect(Op::Store(access), &[index, new]);
                    }
                    None => loaded = builder.select(is_it, old, loaded),
                }
            }
            Some(data.results.iter().map(|_| loaded).collect())
        })
    })
}

impl Choice {
    fn of(function: &Function, index: Value, access: Access, bytes: u32) -> Option<Self> {
        let (mut root, mut steps) = (index, Vec::new());
        while let Some((&Op::Binary(op @ (Add | Mul)), &[a, b])) = function.definition(root)
            && let Some(constant) = function.constant(b)
        {
            steps.push((op, constant));
            root = a;
        }
        let index_of = |case| steps.iter().rev().fold(case, |at, &(op, constant)| op.apply(Scalar::U64, at, constant));
        // A check has ruled the others out.
        let is_inside =
            |index: u64| u128::from(index) * u128::from(access.stride) + u128::from(access.offset) < bytes.into();
        let cases = possible_values(function, root, MOST_CHOICES)?.into_iter().map(|case| (case, index_of(case)));
        let cases: Vec<_> = cases.filter(|&(_, index)| is_inside(index)).collect();
        (!cases.is_empty()).then_some(Self { root, cases })
    }
}

/// All that `value` can be, in order, if those are few and show within `depth` operations.
fn possible_values(function: &Function, value: Value, depth: usize) -> Option<Vec<u64>> {
    let (scalar, inner) = (function.ty(value).scalar, |value| possible_values(function, value, depth.checked_sub(1)?));
    let below = |end: u64| (end <= MOST_CHOICES as u64).then(|| (0..end).collect());
    let mut values: Vec<u64> = match function.definition(value)? {
        (&Op::Const(bits), _) => vec![bits],
        _ if scalar == Scalar::Bool => below(2)?,
        (Op::Select, &[_, yes, no]) => [inner(yes)?, inner(no)?].concat(),
        (Op::Cast, &[a]) => {
            inner(a)?.iter().map(|&a_bits| Op::Cast.apply(function.ty(a).scalar, scalar, &[a_bits])).collect()
        }
        (Op::Binary(And), &[_, mask]) => below(function.constant(mask)?.checked_add(1)?)?,
        (Op::Binary(Rem), &[_, end]) if !scalar.is_signed() => below(function.constant(end).filter(|&end| end > 0)?)?,
        _ => return None,
    };
    values.sort_unstable();
    values.dedup();
    (values.len() <= MOST_CHOICES).then_some(values)
}
