//! Values as words, for arguments, constants and results. [`Type`] says what the words are.

use super::derived::tuple_mirrors;
use super::{Adt, Arguments, Layout, Type};
use lanecast_compiler::front::Constant;
use smallvec::SmallVec;
use std::ops::Deref;

/// A launch whose by-value arguments hold no more scalars than this does not allocate.
const INLINE_WORDS: usize = 256;

#[derive(Default)]
pub struct Words(pub(super) SmallVec<[u64; INLINE_WORDS]>);

impl Words {
    pub(super) fn of(write: impl FnOnce(&mut Self)) -> Vec<u64> {
        let mut words = Self::default();
        write(&mut words);
        words.0.into_vec()
    }

    #[inline]
    pub fn push(&mut self, word: u64) {
        self.0.push(word);
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Adds zeros until there are `count` words.
    #[inline]
    pub fn pad(&mut self, count: usize) {
        self.0.resize(count, 0);
    }
}

/// What the host can give a kernel by value.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot be given a `{Self}`",
    label = "not a scalar, a vector, or a tuple, array or `#[device]` type of those"
)]
pub trait Reflect {
    const WORDS: usize;

    fn ty() -> Type;

    fn write(&self, words: &mut Words);

    /// Adds it to a launch's arguments, with any slices in it to be read only.
    #[inline]
    fn lend<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.write(&mut arguments.words);
    }

    /// Likewise, but the kernel may write to the mutable slices.
    #[inline]
    fn give<'a>(&'a mut self, arguments: &mut Arguments<'a>) {
        self.lend(arguments);
    }

    fn to_constant(&self) -> Constant {
        Constant { ty: Self::ty(), words: Words::of(|words| self.write(words)) }
    }
}

/// What a kernel can give back.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot return a `{Self}`",
    label = "not a scalar, a vector, or a tuple, array or `#[device]` type of those"
)]
pub trait Returned: Reflect + Sized {
    fn read(words: &[u64]) -> Self;
}

/// Reads a value from the front of `words`.
pub fn take<T: Returned>(words: &mut &[u64]) -> T {
    T::read(words.split_off(..T::WORDS).expect("a word for each scalar"))
}

pub const fn largest(sizes: &[usize]) -> usize {
    match sizes {
        [] => 0,
        [first, rest @ ..] => {
            let rest = largest(rest);
            if *first > rest { *first } else { rest }
        }
    }
}

/// A struct or an enum that a kernel can make.
#[diagnostic::on_unimplemented(message = "a kernel cannot make a `{Self}`", label = "the type needs `#[device]`")]
pub trait Marked {
    const ADT: &'static Adt;
}

/// `fields` are each one's offset and layout.
pub fn struct_layout<T: Marked>(fields: impl IntoIterator<Item = (usize, Layout)>) -> Layout {
    let fields = fields.into_iter().map(|(offset, layout)| (offset, layout.into())).collect();
    Layout::Struct { adt: T::ADT, bytes: size_of::<T>(), fields }
}

/// `#[device]` implements this for its type, so rustc names it if the type has a destructor, which no kernel would run.
pub trait KernelTypesCannotImplementDrop {}
#[allow(drop_bounds)]
impl<T: Drop> KernelTypesCannotImplementDrop for T {}

/// Likewise for `Deref`, whose calls no syntax shows.
pub trait KernelTypesCannotImplementDeref {}
impl<T: Deref> KernelTypesCannotImplementDeref for T {}

impl<T: Reflect, const N: usize> Reflect for [T; N] {
    const WORDS: usize = T::WORDS * N;

    fn ty() -> Type {
        Type::Array(Box::new(T::ty()), N)
    }

    fn write(&self, words: &mut Words) {
        self.iter().for_each(|element| element.write(words));
    }

    fn lend<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.iter().for_each(|element| element.lend(arguments));
    }

    fn give<'a>(&'a mut self, arguments: &mut Arguments<'a>) {
        self.iter_mut().for_each(|element| element.give(arguments));
    }
}

impl<T: Returned, const N: usize> Returned for [T; N] {
    fn read(mut words: &[u64]) -> Self {
        std::array::from_fn(|_| take(&mut words))
    }
}

macro_rules! tuples {
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($field:ident)*) => {
        #[allow(non_snake_case, unused_variables)]
        #[diagnostic::do_not_recommend]
        impl<$($field: Reflect),*> Reflect for ($($field,)*) {
            const WORDS: usize = 0 $(+ $field::WORDS)*;

            fn ty() -> Type {
                Type::Tuple(vec![$($field::ty()),*])
            }

            fn write(&self, words: &mut Words) {
                let ($($field,)*) = self;
                $($field.write(words);)*
            }

            fn lend<'a>(&'a self, arguments: &mut Arguments<'a>) {
                let ($($field,)*) = self;
                $($field::lend($field, arguments);)*
            }

            fn give<'a>(&'a mut self, arguments: &mut Arguments<'a>) {
                let ($($field,)*) = self;
                $($field::give($field, arguments);)*
            }
        }

        tuple_mirrors!($($field)*);

        #[allow(unused_variables, unused_mut, clippy::unused_unit)]
        #[diagnostic::do_not_recommend]
        impl<$($field: Returned),*> Returned for ($($field,)*) {
            fn read(mut words: &[u64]) -> Self {
                ($(take::<$field>(&mut words),)*)
            }
        }
    };
}

tuples!(A B C D E F G H I J K L);
