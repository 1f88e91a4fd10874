//! Makes less work of a loop that keeps the best of its items, as a search for the least or the greatest does.
//!
//! Such a loop has parameters that each round either keeps or replaces, all on one condition.

mod branches;
mod carried;
mod first_round;
mod keys;
mod signs;

use crate::{ir::*, lanes::retreat::Retreat};

/// How many choices deep a parameter is looked for.
const DEEPEST_CHOICE: u32 = 4;

type Step<'a> = &'a dyn Fn(&Function) -> Option<Function>;

/// Gives `None` if nothing changes. `retreat_of` says where a function may guess.
pub fn lighten_searches(source: &Function, retreat_of: impl Fn(&Function) -> Retreat) -> Option<Function> {
    let carry_less = |function: &Function| carried::carry_less(function, &retreat_of);
    // Each of the first three leaves plainer choices for the next.
    let steps: [Step; 4] =
        [&signs::compare_bits, &first_round::peel_first_rounds, &branches::flatten_choices, &carry_less];
    let steps = source.has_loop().then_some(steps)?;
    steps.into_iter().fold(None, |changed, step| step(changed.as_ref().unwrap_or(source)).or(changed))
}

/// A value of the best item, and the same of the new one.
#[derive(Clone, Copy)]
struct Pair {
    best: Value,
    new: Value,
}

/// The condition and the two values, if `value` is a `Select` with one condition.
fn selected(function: &Function, value: Value) -> Option<[Value; 3]> {
    let (Op::Select, &[condition, yes, no]) = function.definition(value)? else { return None };
    (!function.ty(condition).is_vector()).then_some([condition, yes, no])
}

/// What `value` was before it was given other types of its size.
fn same_bits(function: &Function, value: Value) -> Value {
    let is_alike = |a: Type, b: Type| a.scalar.is_int() && b.scalar.is_int() && a.bytes() == b.bytes();
    match function.definition(value) {
        Some((Op::Bitcast, &[inner])) if function.ty(value).scalar.is_int() && !function.ty(value).is_vector() => {
            same_bits(function, inner)
        }
        Some((Op::Cast, &[inner])) if is_alike(function.ty(inner), function.ty(value)) => same_bits(function, inner),
        _ => value,
    }
}
