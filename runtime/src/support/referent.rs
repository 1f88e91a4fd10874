//! References in a kernel's arguments, and the slices among them.

use super::{Arguments, Reflect, Type, Words};
use crate::{Buffer, DeviceType, Output};
use lanecast_compiler::front::Constant;

/// What a shared reference that is given to a kernel may refer to.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot be given a `{Self}`",
    label = "not a scalar, a vector, a slice, or a tuple, array or `#[device]` type of those"
)]
pub trait Referent {
    const REFERENCE_WORDS: usize;

    fn reference_type() -> Type;

    fn write_reference(&self, words: &mut Words);

    fn lend_reference<'a>(&'a self, arguments: &mut Arguments<'a>);

    fn reference_to_constant(&self) -> Constant {
        Constant { ty: Self::reference_type(), words: Words::of(|words| self.write_reference(words)) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Reflect> Referent for T {
    const REFERENCE_WORDS: usize = T::WORDS;

    fn reference_type() -> Type {
        Type::Reference(Box::new(T::ty()))
    }

    fn write_reference(&self, words: &mut Words) {
        self.write(words);
    }

    fn lend_reference<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.lend(arguments);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Referent + ?Sized> Reflect for &T {
    const WORDS: usize = T::REFERENCE_WORDS;

    fn ty() -> Type {
        T::reference_type()
    }

    fn write(&self, words: &mut Words) {
        T::write_reference(self, words);
    }

    fn lend<'a>(&'a self, arguments: &mut Arguments<'a>) {
        T::lend_reference(self, arguments);
    }

    fn to_constant(&self) -> Constant {
        T::reference_to_constant(self)
    }
}

/// What a launch takes for a slice inside a struct, a tuple or an array.
#[diagnostic::on_unimplemented(
    message = "a launch cannot take `{Self}` for a slice inside another argument",
    label = "expected a slice, `Vec` or `Buffer`"
)]
pub trait Elements: Referent {
    type Element: DeviceType;
}

pub fn slice_type<T: DeviceType, const WRITABLE: bool>() -> Type {
    Type::Slice { element: T::layout().into(), writable: WRITABLE }
}

#[diagnostic::do_not_recommend]
impl<S: Elements + Output<S::Element> + ?Sized> Reflect for &mut S {
    const WORDS: usize = 1;

    fn ty() -> Type {
        slice_type::<S::Element, true>()
    }

    fn write(&self, words: &mut Words) {
        S::write_reference(self, words);
    }

    fn lend<'a>(&'a self, arguments: &mut Arguments<'a>) {
        S::lend_reference(self, arguments);
    }

    fn give<'a>(&'a mut self, arguments: &mut Arguments<'a>) {
        arguments.output(&mut **self);
    }
}

macro_rules! elements {
    ($($container:ty $(, $access:ident)? { $($more:tt)* })*) => {$(
        impl<T: DeviceType $(, $access)?> Elements for $container {
            type Element = T;
        }

        impl<T: DeviceType $(, $access)?> Referent for $container {
            const REFERENCE_WORDS: usize = 1;

            fn reference_type() -> Type {
                slice_type::<T, false>()
            }

            fn write_reference(&self, words: &mut Words) {
                words.push(self.len() as u64);
            }

            fn lend_reference<'a>(&'a self, arguments: &mut Arguments<'a>) {
                arguments.input::<T>(self);
            }

            $($more)*
        }
    )*};
}

elements! {
    Vec<T> {}
    Buffer<T, A>, A {}
    [T] {
        /// A constant slice has a known length, and so is an array.
        fn reference_to_constant(&self) -> Constant {
            let ty = Type::Reference(Box::new(Type::Array(Box::new(T::ty()), self.len())));
            Constant { ty, words: Words::of(|words| self.iter().for_each(|element| element.write(words))) }
        }
    }
}
