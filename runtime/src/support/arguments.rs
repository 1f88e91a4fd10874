//! The typed half of a launch: it flattens the arguments, and says how to describe the kernel if that is needed.

use super::{Body, Call, Options, Returned, Type, Words};
use crate::{Device, Error, Input, Output, library, slice::Slice};
use lanecast_compiler::front::{self, Kernel};
use smallvec::SmallVec;

/// A launch with no more slices than this does not allocate.
const INLINE_SLICES: usize = 32;

#[derive(Default)]
pub struct Arguments<'a> {
    pub(super) words: Words,
    slices: SmallVec<[Slice<'a>; INLINE_SLICES]>,
}

impl<'a> Arguments<'a> {
    pub fn input<T: 'a>(&mut self, slice: &'a (impl Input<T> + ?Sized)) {
        self.slice(slice.as_input().0);
    }

    pub fn output<T: 'a>(&mut self, slice: &'a mut (impl Output<T> + ?Sized)) {
        self.slice(slice.as_output().0);
    }

    #[inline]
    fn slice(&mut self, slice: Slice<'a>) {
        self.words.push(slice.len as u64);
        self.slices.push(slice);
    }

    pub fn launch<R: Returned>(&mut self, device: &Device, describe: fn() -> Kernel) -> Result<R, Error> {
        let mut results = Words::default();
        results.pad(R::WORDS);
        self.launch_untyped(device, describe, &mut results.0)?;
        Ok(R::read(&results.0))
    }

    fn launch_untyped(&mut self, device: &Device, describe: fn() -> Kernel, results: &mut [u64]) -> Result<(), Error> {
        // Two functions have one address only if they do the same, so the address can stand for the kernel.
        let translate = || front::translate(&describe(), &library::routines());
        device.launch(describe as usize, translate, &self.words.0, &mut self.slices, results)
    }
}

/// The kernel whose sibling `call` calls.
pub fn kernel<R: Returned, B: Body, const N: usize>(
    _call: impl FnOnce() -> Call<R, B>,
    parameters: [(&'static str, Type); N],
    options: Options,
) -> Kernel {
    Kernel { function: B::callee, parameters: parameters.into(), result: R::ty(), options }
}
