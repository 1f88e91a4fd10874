//! Values as words, for arguments, constants and results. [`Type`] says what the words are.

use super::{Adt, Layout, Type};
use lanecast_compiler::front::Constant;
use smallvec::SmallVec;
use std::ops::Deref;

/// A launch whose by-value arguments hold no more scalars than this does not allocate.
const INLINE_WORDS: usize = 256;

#[derive(Default)]
pub struct Words(pub(super) SmallVec<[u64; INLINE_WORDS]>);

impl Words {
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

    fn to_constant(&self) -> Constant {
        let mut words = Words::default();
        self.write(&mut words);
        Constant { ty: Self::ty(), words: words.0.into_vec() }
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

impl<T: Reflect> Reflect for &T {
    const WORDS: usize = T::WORDS;

    fn ty() -> Type {
        Type::Reference(Box::new(T::ty()))
    }

    fn write(&self, words: &mut Words) {
        T::write(self, words);
    }
}

impl<T: Reflect, const N: usize> Reflect for [T; N] {
    const WORDS: usize = T::WORDS * N;

    fn ty() -> Type {
        Type::Array(Box::new(T::ty()), N)
    }

    fn write(&self, words: &mut Words) {
        self.iter().for_each(|element| element.write(words));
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
        }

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
