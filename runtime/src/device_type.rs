//! What a slice or buffer may hold.

use lanecast_compiler::front::Layout;

/// What a slice or buffer may hold: scalars, `bool`, vectors, and arrays and `#[device]` structs of those.
///
/// It is plain data in Rust's own layout, for which all zero bytes are a valid value. `#[device]` implements it for a
/// struct that is `Copy`; it is not to be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "a kernel's slice cannot hold `{Self}`",
    label = "not a scalar, a vector, or an array or `#[device]` struct of those",
    note = "a struct needs `#[device]` and `#[derive(Clone, Copy)]`; enums, tuples and references cannot be elements"
)]
pub trait DeviceType: crate::__private::Reflect + Copy + Send + Sync + 'static {
    #[doc(hidden)]
    fn layout() -> Layout;
}

impl<T: DeviceType, const N: usize> DeviceType for [T; N] {
    fn layout() -> Layout {
        Layout::Array(T::layout().into(), N)
    }
}
