//! The values in a kernel's text cross to the host as words, where Rust's own formatting shows them.

use super::{Returned, Witness, callee::conjure, shadow::signatures};
use lanecast_compiler::front::Format;

/// What a kernel can show. `Depth` counts the references in front of it, which keeps the two `impl`s apart.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot show a `{Self}`",
    label = "not a scalar, a vector, or a tuple, array or `#[device]` type of those",
    note = "show a slice's elements one at a time, and put text in the format string"
)]
pub trait Show<Depth> {
    type Shown: Returned;
}

#[diagnostic::do_not_recommend]
impl<T: Returned> Show<()> for T {
    type Shown = T;
}

#[diagnostic::do_not_recommend]
impl<Depth, T: Show<Depth> + ?Sized> Show<(Depth,)> for &T {
    type Shown = T::Shown;
}

#[diagnostic::do_not_recommend]
impl<Depth, T: Show<Depth> + ?Sized> Show<(Depth,)> for &mut T {
    type Shown = T::Shown;
}

signatures! {
    pub fn shown[Depth, T: Show<Depth> + ?Sized](_: &T) -> T::Shown;
    pub fn format[A, F: Fn(A) -> String](_: Witness<(A, F)>, _: A, _: F) -> ();
}

pub(super) fn describe<A: Returned, F: Fn(A) -> String + Copy>() -> Format {
    Format { arguments: A::ty(), text: |words| unless_panic(&|| conjure::<F>()(A::read(words))) }
}

/// A width can be too large, and a user's `Display` can fail.
fn unless_panic(text: &dyn Fn() -> String) -> Result<String, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(text)).map_err(|panic| {
        let message = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        message.unwrap_or("formatting failed").into()
    })
}
