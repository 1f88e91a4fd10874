//! Slice arguments: what may be passed for one, and the untyped form in which a device gets it.

use crate::{Buffer, DeviceType, access::Writable, memory::Region, poison::Role};
use lanecast_compiler::interpret::Bytes;
use std::{marker::PhantomData, ptr};

/// What a launch takes for a `&[T]` parameter: a slice, an array, a `Vec` or a [`Buffer`].
#[diagnostic::on_unimplemented(
    message = "a launch cannot take `{Self}` for a slice of `{T}`",
    label = "expected a slice, array, `Vec` or `Buffer` of `{T}`"
)]
pub trait Input<T> {
    #[doc(hidden)]
    fn as_input(&self) -> Source<'_, T>;
}

/// What a launch takes for a `&mut [T]` parameter: a slice, an array, a `Vec` or a [`Buffer`].
#[diagnostic::on_unimplemented(
    message = "a launch cannot take `{Self}` for a mutable slice of `{T}`",
    label = "expected a slice, array, `Vec` or `Buffer` of `{T}`"
)]
pub trait Output<T> {
    #[doc(hidden)]
    fn as_output(&mut self) -> Sink<'_, T>;
}

/// A slice of `T` that may be read.
pub struct Source<'a, T>(pub(crate) Slice<'a>, PhantomData<&'a [T]>);

/// A slice of `T` that may be read and written.
pub struct Sink<'a, T>(pub(crate) Slice<'a>, PhantomData<&'a mut [T]>);

impl<'a, T> Source<'a, T> {
    pub(crate) fn new(slice: Slice<'a>) -> Self {
        Self(slice, PhantomData)
    }
}

impl<'a, T> Sink<'a, T> {
    pub(crate) fn new(slice: Slice<'a>) -> Self {
        Self(slice, PhantomData)
    }
}

/// A slice argument of any type, borrowed for `'a`.
pub struct Slice<'a> {
    pub place: Place,
    /// In elements.
    pub len: usize,
    pub bytes: usize,
    pub writable: bool,
    /// `None` unless it is a buffer.
    pub owner: Option<Owner<'a>>,
}

/// The buffer that a slice is, and what is to be done with it.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub region: &'a Region,
    pub role: Role,
}

/// Where a slice's elements are.
#[derive(Clone, Copy)]
pub enum Place {
    /// In the host's memory. They may hold padding, so they are never seen as a `[u8]`.
    Host(*mut u8),
    /// In the memory of the owner's adapter.
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
    Adapter,
}

impl<'a> Slice<'a> {
    /// Elements on the host that may be read.
    pub fn of<T>(elements: &'a [T]) -> Self {
        Self::host(ptr::from_ref(elements).cast_mut(), false)
    }

    /// Elements on the host that may be read and written.
    pub fn of_mut<T>(elements: &'a mut [T]) -> Self {
        Self::host(elements, true)
    }

    fn host<T>(elements: *mut [T], writable: bool) -> Self {
        let len = elements.len();
        Self { place: Place::Host(elements.cast()), len, bytes: len * size_of::<T>(), writable, owner: None }
    }

    /// The bytes of a slice that is a buffer.
    #[cfg(feature = "gpu")]
    pub fn region(&self) -> &'a Region {
        self.owner.expect("a buffer").region
    }

    /// The first byte of a slice that is in the host's memory, as all are on a device with no adapter.
    #[inline]
    pub fn host_address(&self) -> *mut u8 {
        let Place::Host(address) = self.place else { unreachable!("a launch checks whose buffers it is given") };
        address
    }
}

impl Bytes for Slice<'_> {
    fn read(&self, at: usize, bytes: &mut [u8]) {
        assert!(at <= self.bytes && bytes.len() <= self.bytes - at, "an unchecked load");
        // SAFETY: the bytes lie in the borrowed slice, and a kernel loads only fields, never padding.
        unsafe { ptr::copy_nonoverlapping(self.host_address().add(at), bytes.as_mut_ptr(), bytes.len()) }
    }

    fn write(&mut self, at: usize, bytes: &[u8]) {
        assert!(self.writable && at <= self.bytes && bytes.len() <= self.bytes - at, "an unchecked store");
        // SAFETY: the bytes lie in the mutably borrowed slice, and a kernel stores only valid values of each field.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.host_address().add(at), bytes.len()) }
    }
}

impl<T: DeviceType> Input<T> for [T] {
    fn as_input(&self) -> Source<'_, T> {
        Source::new(Slice::of(self))
    }
}

impl<T: DeviceType> Output<T> for [T] {
    fn as_output(&mut self) -> Sink<'_, T> {
        Sink::new(Slice::of_mut(self))
    }
}

impl<T: DeviceType, A> Input<T> for Buffer<T, A> {
    fn as_input(&self) -> Source<'_, T> {
        Source::new(self.argument(Role::Read))
    }
}

impl<T: DeviceType, A: Writable> Output<T> for Buffer<T, A> {
    fn as_output(&mut self) -> Sink<'_, T> {
        Sink::new(self.argument(Role::Update))
    }
}

/// Implements a trait for containers, by passing on to what they hold.
macro_rules! forward {
    (Input: $([$($generics:tt)*] $container:ty => $inner:ty;)*) => {$(
        impl<T: DeviceType, $($generics)*> Input<T> for $container where $inner: Input<T> {
            fn as_input(&self) -> Source<'_, T> {
                <$inner>::as_input(self)
            }
        }
    )*};
    (Output: $([$($generics:tt)*] $container:ty => $inner:ty;)*) => {$(
        impl<T: DeviceType, $($generics)*> Output<T> for $container where $inner: Output<T> {
            fn as_output(&mut self) -> Sink<'_, T> {
                <$inner>::as_output(self)
            }
        }
    )*};
}

forward! { Input:
    [] Vec<T> => [T];
    [const N: usize] [T; N] => [T];
    [S: ?Sized] Box<S> => S;
    [S: ?Sized] std::sync::Arc<S> => S;
    [S: ?Sized] &S => S;
    [S: ?Sized] &mut S => S;
}

forward! { Output:
    [] Vec<T> => [T];
    [const N: usize] [T; N] => [T];
    [S: ?Sized] Box<S> => S;
    [S: ?Sized] &mut S => S;
}
