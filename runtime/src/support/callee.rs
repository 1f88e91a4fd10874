//! How a type leads to the description of a function: through a sibling's result, or through an operator's mirror.

use super::{Builtin, Witness, read};
use lanecast_compiler::front::{Callee, Describe, Instance, References, syntax::Source};

/// What a sibling returns. `R` is the plain function's result, and `B` leads to this instance's description.
///
/// If `IS_OPAQUE`, `R` holds an `impl Trait`, and so differs from the plain function's own. `M` says how a method
/// takes its receiver: see [`Method`](super::probe::Method).
pub struct Call<R, B, const IS_OPAQUE: bool = false, M = ()>(Witness<(R, B, M)>);

impl<R, B, const IS_OPAQUE: bool, M> Call<R, B, IS_OPAQUE, M> {
    pub(crate) const SIBLING: Self = Self(Witness);

    /// For shadows. As a method, it leaves the result free to be coerced.
    pub fn result(self, _: Witness<B>) -> R {
        super::anything()
    }
}

#[diagnostic::on_unimplemented(message = "a kernel cannot call this", label = "its `impl` needs `#[device]`")]
pub trait Body {
    fn callee() -> Callee;
}

/// The body that the closure `F` describes. It is passed the witness of the result, since rustc would take the lifetimes
/// in a captured one for `'static` when the function has several.
pub struct Described<F, R>(F, Witness<R>);

pub fn described<R, F: Fn(Witness<R>) -> Callee + Copy, const IS_OPAQUE: bool, M>(
    _: Witness<R>,
    _: F,
) -> Call<R, Described<F, R>, IS_OPAQUE, M> {
    Call::SIBLING
}

impl<R, F: Fn(Witness<R>) -> Callee + Copy> Body for Described<F, R> {
    fn callee() -> Callee {
        conjure::<F>()(Witness)
    }
}

/// Makes a closure from its type. A sibling cannot be called for one, since there are no arguments to give it.
pub(super) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a kernel took a local for a constant; spell locals in snake_case") };
    // SAFETY: it has no bytes. It is inhabited, because the macros' closures capture only witnesses.
    unsafe { std::mem::zeroed() }
}

/// The description of a function with a body, whose first parameter, if any, is a `Receiver`.
pub fn function<Receiver: ?Sized>(syntax: &'static Source, _: Witness<Receiver>, facts: &[&read::Group]) -> Callee {
    instance(syntax, read::references_in::<Receiver>(), facts)
}

/// It is apart so that each function's description is little code.
#[inline(never)]
fn instance(syntax: &'static Source, receiver: References, facts: &[&read::Group]) -> Callee {
    let witnesses = facts.iter().copied().flatten().map(|read| read()).collect();
    Callee::Function(Instance { syntax, witnesses, receiver })
}

/// Stands in for the std trait `O<R>`, which can hold no sibling.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use `{O}` on `{Self}`",
    label = "not built in, and no `#[device] impl` defines it",
    note = "`#[device]` sees only the derives that are written below it"
)]
pub trait Mirror<O, R: ?Sized = Self> {
    fn callee() -> Callee;
}

/// An operator that the compiler knows on scalars and vectors.
pub trait BuiltinOperator {}

macro_rules! operators {
    (builtin: $($builtin:ident)*; other: $($other:ident)*;) => {
        /// The names of the mirrored traits.
        pub mod operator {
            $(pub struct $builtin;)*
            $(pub struct $other;)*
        }
        $(impl BuiltinOperator for operator::$builtin {})*
    };
}

operators! {
    builtin: Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not
        AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign;
    other: PartialEq PartialOrd Ord Clone Default Index IndexMut Subscript Try From Into ForEach Iterator;
}

/// rustc has checked that the operator exists on these operands, so the mirror need not.
#[diagnostic::do_not_recommend]
impl<O: BuiltinOperator, L: Builtin, R: Builtin> Mirror<O, R> for L {
    fn callee() -> Callee {
        Callee::Builtin
    }
}

#[diagnostic::do_not_recommend]
impl<S, T: Mirror<operator::From, S>> Mirror<operator::Into, T> for S {
    fn callee() -> Callee {
        T::callee()
    }
}

/// The body of `L`'s mirror of `O<R>`.
pub struct Mirrored<L, O, R>(L, O, R);

impl<L: Mirror<O, R>, O, R> Body for Mirrored<L, O, R> {
    fn callee() -> Callee {
        L::callee()
    }
}

/// Describes the sibling that `call` calls.
pub fn describe<R, B: Body, M>(_call: impl FnOnce() -> Call<R, B, false, M>) -> Describe {
    B::callee
}

/// The body of the sibling that `call` calls.
pub(crate) fn body_of<R, B: Body, M>(_call: impl FnOnce() -> Call<R, B, false, M>) -> Callee {
    B::callee()
}
