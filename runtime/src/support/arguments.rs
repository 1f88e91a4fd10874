//! The typed half of a launch: it flattens the arguments.
//!
//! Arguments come as trait objects, so that a kernel's own `launch` is little code for rustc to optimise.

use super::{Entry, Reflect, Returned, Witness, Words};
use crate::atomic::{Atomic, Lent, launch_with_atomics};
use crate::{Device, Error, Grid, Input, Output, slice::Slice};
use smallvec::SmallVec;

/// A launch with no more slices than this does not allocate.
const INLINE_SLICES: usize = 32;

#[derive(Default)]
pub struct Arguments<'a> {
    pub(super) words: Words,
    slices: SmallVec<[Slice<'a>; INLINE_SLICES]>,
    atomics: SmallVec<[Lent<'a>; 4]>,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub fn input<T: 'a>(&mut self, slice: &'a (impl Input<T> + ?Sized)) {
        self.slice(slice.as_input().0);
    }

    #[inline]
    pub fn output<T: 'a>(&mut self, slice: &'a mut (impl Output<T> + ?Sized)) {
        self.slice(slice.as_output().0);
    }

    /// Its slice is not `writable`, which tells the CPU that other threads may be using it.
    pub(crate) fn atomics<A: Atomic>(&mut self, atomics: &'a [A]) {
        self.atomics.push(Lent::new(self.slices.len(), atomics));
        self.slice(Slice::of(atomics));
    }

    #[inline]
    fn slice(&mut self, slice: Slice<'a>) {
        self.words.push(slice.len as u64);
        self.slices.push(slice);
    }
}

/// What a launch is given for one parameter.
pub trait Argument {
    fn add_to<'a>(&'a mut self, arguments: &mut Arguments<'a>);
}

/// An argument for a `&[T]`.
pub struct Reads<'a, S: ?Sized, T>(pub &'a S, pub Witness<T>);

impl<S: Input<T> + ?Sized, T> Argument for Reads<'_, S, T> {
    fn add_to<'a>(&'a mut self, arguments: &mut Arguments<'a>) {
        arguments.input(self.0);
    }
}

/// An argument for a `&mut [T]`.
pub struct Writes<'a, S: ?Sized, T>(pub &'a mut S, pub Witness<T>);

impl<S: Output<T> + ?Sized, T> Argument for Writes<'_, S, T> {
    fn add_to<'a>(&'a mut self, arguments: &mut Arguments<'a>) {
        arguments.output(self.0);
    }
}

impl<T: Reflect> Argument for T {
    fn add_to<'a>(&'a mut self, arguments: &mut Arguments<'a>) {
        self.give(arguments);
    }
}

/// An argument for any other parameter.
pub fn by_value<T: Reflect>(value: &mut T) -> &mut dyn Argument {
    value
}

#[inline(never)]
pub fn launch<R: Returned>(
    device: &Device,
    grid: Option<Grid>,
    given: &mut [&mut dyn Argument],
    entry: Entry,
) -> Result<R, Error> {
    let mut results = Words::default();
    (0..R::WORDS).for_each(|_| results.push(0));
    launch_untyped(device, grid, given, entry, &mut results.0)?;
    Ok(R::read(&results.0))
}

fn launch_untyped(
    device: &Device,
    grid: Option<Grid>,
    given: &mut [&mut dyn Argument],
    entry: Entry,
    results: &mut [u64],
) -> Result<(), Error> {
    let mut arguments = Arguments::default();
    let sizes = grid.map(Grid::checked).transpose()?;
    if let Some((blocks, threads)) = sizes {
        arguments.words.0.extend_from_slice(&blocks);
        threads.into_iter().for_each(|count| arguments.words.push(count.into()));
    }
    given.iter_mut().for_each(|argument| argument.add_to(&mut arguments));
    let key = entry.key(sizes.map(|(_, threads)| threads));
    launch_with_atomics(device, &arguments.atomics, &mut arguments.slices, |slices| {
        device.launch(key, |block| entry.translate(device, block), &arguments.words.0, slices, results)
    })
}
