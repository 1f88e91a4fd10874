//! A kernel as a device knows it: something to look it up by, and a way to describe it if that finds nothing.

use super::{Options, Type};
use crate::{Device, Diagnostic, Error, Explanation, Grid, backend::Executable, device::KernelKey, library};
use lanecast_compiler::front::{self, Describe, Kernel};
use lanecast_compiler::ir::{BlockShape, Module};
use std::any::TypeId;

/// One instance of a kernel.
#[derive(Clone, Copy)]
pub struct Entry {
    /// That of a type, which is the same in every crate that uses the instance. A function's address is not.
    pub identity: fn() -> TypeId,
    pub describe: fn() -> Kernel,
}

/// For the closure that describes a generic kernel, whose parameters may have lifetimes.
#[inline]
pub fn identity_of<F>(_: F) -> fn() -> TypeId {
    typeid::of::<F>
}

impl Entry {
    pub fn compile(self, device: &Device, grid: Option<Grid>) -> Result<(), Error> {
        self.executable(device, grid)?.finish_compiling()
    }

    pub fn explain(self, device: &Device, grid: Option<Grid>) -> Result<Explanation, Error> {
        self.executable(device, grid)?.explain()
    }

    fn executable(self, device: &Device, grid: Option<Grid>) -> Result<&dyn Executable, Error> {
        let key = self.key(grid.map(Grid::checked).transpose()?.map(|(_, threads)| threads));
        Ok(&*device.compiled(key, |block| self.translate(device, block))?.executable)
    }

    /// For a grid kernel, a block has `threads`.
    #[inline]
    pub(super) fn key(self, threads: Option<[u32; 3]>) -> KernelKey {
        ((self.identity)(), threads)
    }

    pub(super) fn translate(self, device: &Device, block: Option<BlockShape>) -> Result<Module, Diagnostic> {
        let kernel = (self.describe)();
        let kernel = Kernel { options: Options { block, ..kernel.options }, ..kernel };
        front::translate(&kernel, &library::routines(), device.backend().audience())
    }
}

type DescribeType = fn() -> Type;

#[inline(never)]
pub fn kernel(
    function: Describe,
    parameters: &[(&'static str, DescribeType)],
    result: DescribeType,
    options: Options,
) -> Kernel {
    let parameters = parameters.iter().map(|&(name, ty)| (name, ty())).collect();
    Kernel { function, parameters, result: result(), options }
}
