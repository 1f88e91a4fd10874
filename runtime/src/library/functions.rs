//! Std's free functions. A twin cannot be put beside one, so the macros send a path such as `mem::swap` here.

pub use cmp as Ord;

pub mod array {
    pub use crate::library::array::from_fn;
}

pub mod mem {
    use lanecast_macros::library;

    #[library]
    pub fn swap<T>(a: &mut T, b: &mut T) {
        (*a, *b) = (*b, *a);
    }

    #[library]
    pub fn replace<T>(place: &mut T, new: T) -> T {
        let old = *place;
        *place = new;
        old
    }

    #[library]
    pub fn take<T: Default>(place: &mut T) -> T {
        replace(place, T::default())
    }
}

pub mod cmp {
    use lanecast_macros::library;

    #[library]
    pub fn min<T: Ord>(a: T, b: T) -> T {
        a.min(b)
    }

    #[library]
    pub fn max<T: Ord>(a: T, b: T) -> T {
        a.max(b)
    }
}

pub mod iter {
    use crate::library::iterate::{Generated, rows};
    use lanecast_macros::library;
    use std::iter::{FromFn, Once, Repeat, RepeatN, RepeatWith, Successors, Zip};

    #[library]
    pub fn once<T>(item: T) -> Once<T> {
        rows(item, 1, |item, _| *item)
    }

    #[library]
    pub fn from_fn<T, F: FnMut() -> Option<T>>(next: F) -> FromFn<F> {
        primitive!(Same, Generated { next })
    }

    #[library]
    pub fn repeat<T: Copy>(item: T) -> Repeat<T> {
        primitive!(Same, from_fn(move || Some(item)))
    }

    #[library]
    pub fn repeat_n<T: Copy>(item: T, count: usize) -> RepeatN<T> {
        rows(item, count, |item, _| *item)
    }

    #[library]
    pub fn repeat_with<T, F: FnMut() -> T>(mut f: F) -> RepeatWith<F> {
        primitive!(Same, from_fn(move || Some(f())))
    }

    #[library]
    pub fn successors<T, F: FnMut(&T) -> Option<T>>(mut next: Option<T>, mut after: F) -> Successors<T, F> {
        primitive!(Same, from_fn(move || next.take().inspect(|item| next = after(item))))
    }

    #[library]
    pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
        a.into_iter().zip(b)
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident $operator:tt)*) => {$(
        #[allow(non_snake_case)]
        pub mod $name {
            #[lanecast_macros::library]
            pub fn $method<L: std::ops::$name<R>, R>(left: L, right: R) -> <L as std::ops::$name<R>>::Output {
                left $operator right
            }
        }
    )*};
}

operators!(Add::add + Sub::sub - Mul::mul * Div::div / Rem::rem % BitAnd::bitand & BitOr::bitor | BitXor::bitxor ^);
