//! Closures as arguments of a launch.

use crate::__private::{Arguments, Body, Callee, Described, Reflect, Signature, Type, Witness, Words};
use std::ops::Deref;

/// A closure that a launch can take, made by [`closure!`](crate::closure). It dereferences to the plain closure `F`.
pub struct Closure<F, Captures, B> {
    plain: F,
    captures: Captures,
    body: Witness<B>,
}

impl<F: Clone, Captures: Clone, B> Clone for Closure<F, Captures, B> {
    fn clone(&self) -> Self {
        Self { plain: self.plain.clone(), captures: self.captures.clone(), body: Witness }
    }
}

impl<F: Copy, Captures: Copy, B> Copy for Closure<F, Captures, B> {}

impl<F, Captures, B> Deref for Closure<F, Captures, B> {
    type Target = F;

    fn deref(&self) -> &F {
        &self.plain
    }
}

/// The closure `plain`, of the arguments `A`. `D` describes it as a function of `captures` and those.
pub fn closure<A, F: Signature<A>, Captures, D: Fn(Witness<F::Output>) -> Callee + Copy>(
    _: Witness<A>,
    captures: Captures,
    plain: F,
    _: D,
) -> Closure<F, Captures, Described<D, F::Output>> {
    Closure { plain, captures, body: Witness }
}

/// What a launch takes for a parameter whose type has an `Fn` bound.
#[diagnostic::on_unimplemented(
    message = "a launch cannot see the body of this function or closure",
    label = "write it as `closure!(|x: Type| ...)`"
)]
pub trait Captured: Reflect {
    /// The closure as plain Rust.
    type Plain;
}

#[diagnostic::do_not_recommend]
impl<F, Captures: Reflect, B: Body> Captured for Closure<F, Captures, B> {
    type Plain = F;
}

#[diagnostic::do_not_recommend]
impl<F, Captures: Reflect, B: Body> Reflect for Closure<F, Captures, B> {
    const WORDS: usize = Captures::WORDS;

    fn ty() -> Type {
        Type::Closure(Box::new(Captures::ty()), B::callee)
    }

    fn write(&self, words: &mut Words) {
        self.captures.write(words);
    }

    fn lend<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.captures.lend(arguments);
    }
}
