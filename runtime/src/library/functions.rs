//! Std's free functions. A twin cannot be put beside one, so a kernel must name it with its module, as in `mem::swap`.

use crate::__private::Integer;
use lanecast_macros::library;

#[library]
pub fn min<T: Integer>(a: T, b: T) -> T {
    a.min(b)
}

#[library]
pub fn max<T: Integer>(a: T, b: T) -> T {
    a.max(b)
}

#[library]
pub fn swap<T>(a: &mut T, b: &mut T) {
    *a = replace(b, *a);
}

#[library]
pub fn replace<T>(place: &mut T, new: T) -> T {
    let old = *place;
    *place = new;
    old
}
