//! Holds each 64-bit integer in a pair of `U32`s, the low one first, for an adapter that has none.
//!
//! It needs [`super::integers`] and [`super::memory`] to have run. A vector of them becomes one of twice as many words,
//! which is how it lies in memory. Short operations are written in place, where the builder drops whatever a high word
//! of zero makes needless. No loop is added, so none can be cut short.

mod routines;
mod words;

use super::memory::Array;
use super::program::{Program, Site, one};
use super::term::{Term, with_terms};
use super::{integers, types};
use crate::ir::*;
use BinaryOp::{Div, Mul, Rem};
use Scalar::{F32, I64, U32, U64};
use words::Pair;

const PAIR: Type = U32.times(2);

pub fn legalise(program: &mut Program, arrays: &mut [Array]) {
    if program.features.int64 {
        return;
    }
    arrays.iter_mut().for_each(|array| array.element = in_words(array.element));
    program.retype(in_words, |program, builder, site| {
        let Site { source, data, .. } = site;
        let ty = site.result()?;
        if !is_paired(ty) && !data.operands.iter().any(|&operand| is_paired(source.ty(operand))) {
            return None;
        }
        let result = replace(program, builder, &site, ty);
        if let Some(name) = source.values[data.results[0]].name.filter(|_| ty == U64.into() || ty == I64.into()) {
            builder.unpack(result).into_iter().for_each(|word| builder.name(word, name));
        }
        Some(one(result))
    });
    // The builder may have made a short branch into a choice between two long vectors.
    types::split_long_vectors(program);
}

fn is_paired(ty: Type) -> bool {
    matches!(ty.scalar, I64 | U64)
}

fn in_words(ty: Type) -> Type {
    if is_paired(ty) { U32.times(2 * ty.lanes) } else { ty }
}

fn replace(program: &mut Program, builder: &mut Builder, site: &Site, ty: Type) -> Value {
    let types: Vec<Type> = site.data.operands.iter().map(|&operand| site.source.ty(operand)).collect();
    let lanes = match site.data.op {
        Op::Const(bits) => {
            let words = [bits, bits >> 32].map(|word| builder.constant(U32, word));
            Values::from_elem(builder.pack(&words), ty.lanes.into())
        }
        Op::Bitcast => return builder.bitcast(site.operands[0], in_words(ty).scalar),
        Op::Splat => Values::from_elem(site.operands[0], ty.lanes.into()),
        Op::Pack => site.operands.into(),
        Op::Extract(at) => return lane(builder, site.operands[0], types[0], at),
        ref op if op.is_lanewise() => (0..ty.lanes)
            .map(|at| {
                let operands = site.operands.iter().zip(&types).map(|(&operand, &ty)| lane(builder, operand, ty, at));
                let operands: Values = operands.collect();
                on_one_lane(program, builder, op, &operands, types[0].scalar, ty.scalar)
            })
            .collect(),
        ref op => return builder.op(op.clone(), site.operands, in_words(ty)),
    };
    let scalars: Values = lanes.into_iter().flat_map(|lane| builder.unpack(lane)).collect();
    builder.pack(&scalars)
}

/// One lane of what was a `ty`.
fn lane(builder: &mut Builder, value: Value, ty: Type, at: u8) -> Value {
    if !is_paired(ty) {
        return builder.extract(value, at);
    }
    let words = [2 * at, 2 * at + 1].map(|word| builder.extract(value, word));
    builder.pack(&words)
}

/// `op`, whose first operand was a `from` and whose result was a `to`.
fn on_one_lane(
    program: &mut Program,
    builder: &mut Builder,
    op: &Op,
    operands: &[Value],
    from: Scalar,
    to: Scalar,
) -> Value {
    let fit_a_word = operands.iter().all(|&operand| fits_a_word(builder, operand));
    match (op, operands) {
        (Op::Binary(Mul), &[a, b]) => {
            let carry = carry_of_product(program, builder, [a, b]);
            with_terms(builder, &[a, b, carry], |terms| Pair::of(terms[0]).times(Pair::of(terms[1]), terms[2]).joined())
        }
        (&Op::Binary(op @ (Div | Rem)), _) if fit_a_word => with_terms(builder, operands, |terms| {
            Pair::extend(Pair::of(terms[0]).low.binary(op, Pair::of(terms[1]).low)).joined()
        }),
        (Op::Binary(Div), _) if from == I64 => {
            call(program, builder, "signed_quotient", operands, [I64; 2], PAIR, routines::signed_quotient)
        }
        (Op::Binary(Div), _) => call(program, builder, "quotient", operands, [U64; 2], PAIR, routines::quotient),
        (Op::Binary(Rem), _) => call(program, builder, "long_remainder", operands, [U64; 2], PAIR, routines::remainder),
        (Op::Cast, _) if to == F32 && !fit_a_word => {
            let name = if from == I64 { "i64_to_float" } else { "u64_to_float" };
            call(program, builder, name, operands, [from], F32.into(), routines::to_float)
        }
        (Op::Cast, _) if from == F32 => {
            let name = if to == I64 { "float_to_i64" } else { "float_to_u64" };
            call(program, builder, name, operands, [F32], PAIR, |[a]| routines::from_float(a, to))
        }
        _ => with_terms(builder, operands, |terms| words::apply(op, terms, from, to)),
    }
}

/// Whether `value` is a pair whose high word is known to be zero.
fn fits_a_word(builder: &mut Builder, value: Value) -> bool {
    builder.ty(value) == PAIR && {
        let high = builder.extract(value, 1);
        builder.known(high) == Some(0)
    }
}

/// The high word of the product of two pairs' low words.
fn carry_of_product(program: &mut Program, builder: &mut Builder, pairs: [Value; 2]) -> Value {
    let [a, b] = pairs.map(|pair| builder.extract(pair, 0));
    match (builder.known(a), builder.known(b)) {
        (Some(0 | 1), _) | (_, Some(0 | 1)) => builder.int(U32, 0),
        (_, Some(factor)) if factor.is_power_of_two() => builder.binary_int(BinaryOp::Shr, a, 32 - factor.ilog2()),
        _ => program.formula(builder, "mul_high", &[a, b], U32.into(), integers::long_mul_high),
    }
}

/// Calls a formula of these `scalars`, which may have 64 bits: the pass comes to it later.
fn call<const N: usize>(
    program: &mut Program,
    builder: &mut Builder,
    name: &'static str,
    operands: &[Value],
    scalars: [Scalar; N],
    result: Type,
    formula: impl for<'b> FnOnce([Term<'b>; N]) -> Term<'b>,
) -> Value {
    program.formula(builder, name, operands, result, |terms: [Term; N]| {
        formula(std::array::from_fn(|at| terms[at].bitcast(scalars[at]))).bitcast(result.scalar)
    })
}
