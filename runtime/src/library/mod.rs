//! The kernel standard library: what std's methods mean in a kernel, written in the kernel language.
//!
//! Only siblings are defined here, since the plain functions are std's. Each must have its original's signature and
//! exist on just the same types, or a shadow would not be typed as its plain function is. Arithmetic here wraps, as in
//! any kernel, and a panic is reported at the user's call. Beyond the kernel language, the code can use:
//!
//! | Macro | Gives |
//! |---|---|
//! | `lanewise!(Primitive, operands...)` | the result of a primitive whose operands and result have one type |
//! | `primitive!(Primitive, operands...)` | the result of any other, with whatever type is needed |
//! | `cast!(x)`, `bitcast!(x)` | `x as _` in generic code, and the same bits as another scalar |

#![allow(missing_docs)]

/// Defines functions whose plain form, which comes first, differs from their form in kernels.
macro_rules! two_forms {
    ($(
        $(#[$($attribute:tt)*])*
        $visibility:vis fn $name:ident[$($generics:tt)*] $parameters:tt -> $result:ty
        $plain:block in kernel $kernel:block
    )*) => {$(
        $(#[$($attribute)*])*
        #[inline]
        $visibility fn $name<$($generics)*> $parameters -> $result $plain

        #[lanecast_macros::library]
        $visibility fn $name<$($generics)*> $parameters -> $result $kernel
    )*};
}

mod array;
mod atomic;
mod bytes;
mod control_flow;
mod convert;
pub mod elements;
mod float;
pub mod functions;
mod grouping;
pub mod half;
mod inherent;
mod integer;
pub mod iterate;
pub mod maths;
mod number;
mod option;
mod order;
mod overflow;
pub mod parallel;
mod reduce;
mod result;
mod scan;
mod slice;
mod sort;
mod try_convert;
mod wrapping;

use crate::__private::{anything, describe};
use lanecast_compiler::front::Routines;

/// The traits that every shadow imports. They have no names, so they hide none of the user's.
pub mod extensions {
    pub use super::array::ArrayMethods as _;
    pub use super::atomic::{AtomicBitMethods as _, AtomicMethods as _};
    pub use super::control_flow::ControlFlowMethods as _;
    pub use super::convert::{Cloning as _, Conversions as _};
    pub use super::grouping::{Flattening as _, Grouping as _};
    pub use super::half::HalfMethods as _;
    pub use super::iterate::{Adapters as _, Consumers as _, IntoIterate as _, Lookahead as _};
    pub use super::iterate::{Bounds as _, ExclusiveBounds as _, InclusiveBounds as _};
    pub use super::option::{OptionMethods as _, OptionOfOption as _, OptionOfReference as _};
    pub use super::order::{OrderingMethods as _, PartialOrder as _, TotalOrder as _};
    pub use super::result::ResultMethods as _;
    pub use super::scan::{AsciiText as _, Scanning as _};
    pub use super::slice::{Remainder as _, RemainderMut as _, SliceMethods as _};
    pub use super::sort::Sorting as _;
    pub use super::try_convert::TryConversions as _;
    pub use crate::__private::{
        NoUnsizing as _, RouteNoObject as _, RouteOther as _, RouteReference as _, RouteUnordered as _,
        probe::NotHidden as _, probe::UnsizedStep as _, read::BareConstructor as _, read::NotScalars as _,
    };
}

pub fn routines() -> Routines {
    Routines {
        remainder_f32: describe(|| float::remainder::in_kernel::<f32>(anything(), anything())),
        remainder_f64: describe(|| float::remainder::in_kernel::<f64>(anything(), anything())),
    }
}
