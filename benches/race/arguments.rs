//! What a race passes to a kernel, and the form in which each contestant takes it.

use lanecast::{Error, prelude::*};
use std::{marker::PhantomData, ops::Deref, ops::DerefMut};

/// An argument as the plain function, a launch on buffers, and a C function take it.
pub trait Argument {
    type Plain<'a>
    where
        Self: 'a;
    type OnDevice<'a>
    where
        Self: 'a;
    type C;

    fn plain(&mut self) -> Self::Plain<'_>;
    fn on_device(&mut self) -> Self::OnDevice<'_>;
    fn for_c(&mut self) -> Self::C;

    fn slice(&mut self) -> Option<&mut dyn Slice> {
        None
    }
}

/// What is done with every slice argument, whatever it holds.
pub trait Slice {
    fn len(&self) -> usize;
    fn bytes(&self) -> usize;
    /// The bytes that a run must read, and those that it must write.
    fn traffic(&self) -> usize;
    fn upload(&mut self, device: &Device) -> Result<(), Error>;

    fn output(&mut self) -> Option<&mut dyn Checked> {
        None
    }
}

/// What a kernel writes.
pub trait Checked {
    /// Puts back what it held before any run.
    fn reset(&mut self);
    fn download(&mut self) -> Result<(), Error>;
    /// Takes what it holds now for the right answer.
    fn accept(&mut self);
    /// The share of its elements that are further than `tolerance` from the right answer.
    fn share_wrong(&self, tolerance: f64) -> f64;
}

/// What an output can hold.
pub trait Element: DeviceType + Default {
    /// Only floats may differ, and with no tolerance not by a bit.
    fn is_near(&self, wanted: &Self, tolerance: f64) -> bool;
}

macro_rules! elements {
    ($($ty:ty),* => |$got:ident, $wanted:ident, $tolerance:pat_param| $is_near:expr) => {$(
        impl Element for $ty {
            fn is_near(&self, $wanted: &Self, $tolerance: f64) -> bool {
                let $got = self;
                $is_near
            }
        }
    )*};
}

elements!(u8, i16, u16, i32, u32, i64, u64, short4, uchar4 => |got, wanted, _| got == wanted);
elements!(f32, f64 => |got, wanted, tolerance| {
    got.to_bits() == wanted.to_bits() || (got - wanted).abs() < tolerance as Self
});

impl<T: Element, const N: usize> Element for [T; N]
where
    Self: Default,
{
    fn is_near(&self, wanted: &Self, tolerance: f64) -> bool {
        self.iter().zip(wanted).all(|(got, wanted)| got.is_near(wanted, tolerance))
    }
}

macro_rules! scalars {
    ($($ty:ty => $c:ty),*) => {$(
        impl Argument for $ty {
            type Plain<'a> = Self;
            type OnDevice<'a> = Self;
            type C = $c;

            fn plain(&mut self) -> Self {
                *self
            }

            fn on_device(&mut self) -> Self {
                *self
            }

            fn for_c(&mut self) -> $c {
                *self as $c
            }
        }
    )*};
}

scalars!(u8 => u8, i16 => i16, i32 => i32, u32 => u32, u64 => u64, usize => i32, f32 => f32, f64 => f64);

/// A `&T` argument.
pub struct ByReference<T>(pub T);

impl<T: 'static> Argument for ByReference<T> {
    type Plain<'a> = &'a T;
    type OnDevice<'a> = &'a T;
    type C = *const T;

    fn plain(&mut self) -> &T {
        &self.0
    }

    fn on_device(&mut self) -> &T {
        &self.0
    }

    fn for_c(&mut self) -> *const T {
        &self.0
    }
}

/// A `&[T]` argument. Its elements start 16 bytes into a page, which is where glibc puts those of a large `Vec`. Leaving
/// that to chance would make one run's times differ from the next's.
pub struct Array<T> {
    memory: Vec<u8>,
    start: usize,
    len: usize,
    buffer: Option<Buffer<T>>,
    elements: PhantomData<T>,
}

const PAGE: usize = 4096;
const MALLOC_HEADER: usize = 16;

impl<T: DeviceType> Array<T> {
    pub fn from_fn(len: usize, mut element: impl FnMut(usize) -> T) -> Self {
        const { assert!(align_of::<T>() <= MALLOC_HEADER) };
        let memory = vec![0; PAGE + MALLOC_HEADER + len * size_of::<T>()];
        let start = memory.as_ptr().align_offset(PAGE) + MALLOC_HEADER;
        let mut array = Self { memory, start, len, buffer: None, elements: PhantomData };
        array.iter_mut().enumerate().for_each(|(at, place)| *place = element(at));
        array
    }

    pub fn of(elements: &[T]) -> Self {
        Self::from_fn(elements.len(), |at| elements[at])
    }

    fn buffer(&mut self) -> &mut Buffer<T> {
        self.buffer.as_mut().expect("slices are uploaded before a launch on buffers")
    }
}

impl<T: DeviceType> Deref for Array<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: `from_fn` made aligned room for them, and zero bytes are a valid `DeviceType`.
        unsafe { std::slice::from_raw_parts(self.memory.as_ptr().add(self.start).cast(), self.len) }
    }
}

impl<T: DeviceType> DerefMut for Array<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.memory.as_mut_ptr().add(self.start).cast(), self.len) }
    }
}

impl<T: DeviceType> Argument for Array<T> {
    type Plain<'a> = &'a [T];
    type OnDevice<'a> = &'a Buffer<T>;
    type C = *const T;

    fn plain(&mut self) -> &[T] {
        self
    }

    fn on_device(&mut self) -> &Buffer<T> {
        self.buffer()
    }

    fn for_c(&mut self) -> *const T {
        self.as_ptr()
    }

    fn slice(&mut self) -> Option<&mut dyn Slice> {
        Some(self)
    }
}

impl<T: DeviceType> Slice for Array<T> {
    fn len(&self) -> usize {
        self.len
    }

    fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    fn traffic(&self) -> usize {
        self.bytes()
    }

    fn upload(&mut self, device: &Device) -> Result<(), Error> {
        // The old buffer goes first, so that its memory serves again.
        self.buffer = None;
        self.buffer = Some(device.upload(self)?);
        Ok(())
    }
}

/// A `&mut [T]` argument, or a slice of atomics.
pub struct Output<T> {
    array: Array<T>,
    /// `None` if the kernel does not read it.
    first: Option<Vec<T>>,
    wanted: Vec<T>,
}

/// A slice that the kernel fills.
pub fn output<T: Element>(len: usize) -> Output<T> {
    Output { array: Array::from_fn(len, |_| T::default()), first: None, wanted: Vec::new() }
}

/// A slice that the kernel reads and writes. Timed runs go on from each other's results.
pub fn updated<T: Element>(array: Array<T>) -> Output<T> {
    Output { first: Some(array.to_vec()), array, wanted: Vec::new() }
}

impl<T: Element> Argument for Output<T> {
    type Plain<'a> = &'a mut [T];
    type OnDevice<'a> = &'a mut Buffer<T>;
    type C = *mut T;

    fn plain(&mut self) -> &mut [T] {
        &mut self.array
    }

    fn on_device(&mut self) -> &mut Buffer<T> {
        self.array.buffer()
    }

    fn for_c(&mut self) -> *mut T {
        self.array.as_mut_ptr()
    }

    fn slice(&mut self) -> Option<&mut dyn Slice> {
        Some(self)
    }
}

impl<T: Element> Slice for Output<T> {
    fn len(&self) -> usize {
        self.array.len
    }

    fn bytes(&self) -> usize {
        self.array.bytes()
    }

    fn traffic(&self) -> usize {
        self.bytes() * if self.first.is_some() { 2 } else { 1 }
    }

    fn upload(&mut self, device: &Device) -> Result<(), Error> {
        self.array.upload(device)
    }

    fn output(&mut self) -> Option<&mut dyn Checked> {
        Some(self)
    }
}

impl<T: Element> Checked for Output<T> {
    fn reset(&mut self) {
        match &self.first {
            Some(first) => self.array.copy_from_slice(first),
            None => self.array.fill(T::default()),
        }
    }

    fn download(&mut self) -> Result<(), Error> {
        let buffer = self.array.buffer.take().expect("only a launch on buffers is read back");
        let outcome = buffer.read(&mut self.array);
        self.array.buffer = Some(buffer);
        outcome
    }

    fn accept(&mut self) {
        self.wanted = self.array.to_vec();
    }

    fn share_wrong(&self, tolerance: f64) -> f64 {
        let right = self.array.iter().zip(&self.wanted).filter(|(got, wanted)| got.is_near(wanted, tolerance));
        1.0 - right.count() as f64 / self.array.len as f64
    }
}
