//! `ControlFlow`, and what it shares with `Option` and `Result`: each can end a `try_fold`.

use lanecast_macros::library;
use std::ops::ControlFlow;

#[library(std)]
#[derive(Clone, PartialEq)]
enum ControlFlow<B, C> {
    Continue(C),
    Break(B),
}

#[library]
impl<B, C> ControlFlowMethods<B, C> for ControlFlow<B, C> {
    fn is_break(&self) -> bool {
        !self.is_continue()
    }

    fn is_continue(&self) -> bool {
        if let ControlFlow::Continue(_) = self { true } else { false }
    }

    fn break_value(self) -> Option<B> {
        if let ControlFlow::Break(value) = self { Some(value) } else { None }
    }

    fn continue_value(self) -> Option<C> {
        if let ControlFlow::Continue(value) = self { Some(value) } else { None }
    }
}

/// Stands for std's `Try`, which stable Rust cannot name.
#[library]
pub trait Fallible: Sized {
    type Output;

    fn output(self) -> Option<Self::Output>;
}

/// The way back from [`Fallible::Output`].
#[library]
pub trait Succeeds<R>: Sized {
    fn into_success(self) -> R;
}

macro_rules! fallible {
    ($([$($failure:ident)?] $fallible:ty: $($success:ident)::+;)*) => {$(
        #[library(own)]
        impl<T, $($failure)?> Fallible for $fallible {
            type Output = T;

            fn output(self) -> Option<T> {
                if let $($success)::+(output) = self { Some(output) } else { None }
            }
        }

        #[library(own)]
        impl<T, $($failure)?> Succeeds<$fallible> for T {
            fn into_success(self) -> $fallible {
                $($success)::+(self)
            }
        }
    )*};
}

fallible! {
    [] Option<T>: Some;
    [E] Result<T, E>: Ok;
    [B] ControlFlow<B, T>: ControlFlow::Continue;
}
