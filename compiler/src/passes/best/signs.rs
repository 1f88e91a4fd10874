//! Compares floats that are never negative by their bits, where `total_cmp` first flips those of negative ones.
//!
//! Of two NaNs that arithmetic has made negative the other may then be the greater, but Rust leaves their bits open.

use super::same_bits;
use crate::ir::*;
use crate::passes::rewrite;
use BinaryOp::*;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

/// Gives `None` if there are no such comparisons.
pub fn compare_bits(source: &Function) -> Option<Function> {
    let mut compared = FxHashMap::default();
    source.walk(&source.body.insts, &mut |inst, data| {
        if let (Op::Compare(_), &[a, b]) = (&data.op, &data.operands[..])
            && source.ty(a).scalar.is_signed()
            && let [Some(a), Some(b)] = [a, b].map(|rank| ranked(source, rank))
        {
            compared.insert(inst, [a, b]);
        }
    });
    let arrivals = (!compared.is_empty()).then(|| source.arrivals())?;
    compared.retain(|_, floats| are_never_negative(source, &arrivals, floats));
    (!compared.is_empty()).then(|| {
        rewrite(source, |copier, builder, data, ranks| {
            let (floats, signed) = (copier.values(compared.get(&copier.current())?), builder.ty(ranks[0]).scalar);
            let bits: Values = floats.iter().map(|&float| builder.bitcast(float, signed)).collect();
            Some(builder.inst(data.op.clone(), &bits, &[source.ty(data.results[0])]))
        })
    })
}

/// The float whose bits `rank` is, with those that a mask has flipped if it is negative.
pub fn ranked(function: &Function, rank: Value) -> Option<Value> {
    let binary = |op, value| match function.definition(same_bits(function, value))? {
        (inner, &[a, b]) if *inner == Op::Binary(op) => Some((a, b)),
        _ => None,
    };
    let (a, b) = binary(Xor, rank)?;
    [(a, b), (b, a)].into_iter().find_map(|(bits, flips)| {
        let (signs, mask) = binary(And, flips)?;
        let (shifted, amount) = binary(Shr, signs)?;
        let (float, signed) = (same_bits(function, bits), function.ty(shifted).scalar);
        let is_rank = function.ty(float).scalar.is_float()
            && same_bits(function, shifted) == float
            && signed.is_signed()
            && function.constant(amount) == Some(u64::from(signed.bits()) - 1)
            && function.int_constant(mask) == Some(signed.greatest());
        is_rank.then_some(float)
    })
}

/// The `float` whose rank is `rank`.
pub fn unrank(builder: &mut Builder, rank: Value, float: Scalar) -> Value {
    let signed = Scalar::int(float.bytes(), true);
    let rank = builder.cast(rank, signed);
    let signs = builder.binary_int(Shr, rank, signed.bits() - 1);
    let flips = builder.binary_int(And, signs, signed.greatest());
    let bits = builder.binary(Xor, rank, flips);
    builder.bitcast(bits, float)
}

/// Whether each of `floats` has its sign clear, unless it is a NaN that arithmetic gave.
fn are_never_negative(function: &Function, arrivals: &FxHashMap<Value, Values>, floats: &[Value]) -> bool {
    let (mut pending, mut seen) = (floats.to_vec(), EntitySet::new());
    while let Some(float) = pending.pop() {
        if !seen.insert(float) {
            continue;
        }
        match function.definition(float) {
            _ if let Some(arrived) = arrivals.get(&float) => pending.extend(arrived),
            Some((Op::Undefined | Op::Unary(UnaryOp::Abs), _)) => {}
            Some((&Op::Const(bits), _)) if bits >> (function.ty(float).scalar.bits() - 1) == 0 => {}
            Some((Op::Binary(Mul) | Op::MulAdd(_), [a, b, added @ ..])) if a == b => pending.extend(added),
            Some((Op::Binary(Add | Mul | Div | Min | Max) | Op::MulAdd(_) | Op::Unary(UnaryOp::Sqrt), operands)) => {
                pending.extend(operands)
            }
            Some((Op::Select, [_, options @ ..])) => pending.extend(options),
            _ => return false,
        }
    }
    true
}
