//! `print!` and its kin, which leave records in the [`Log`].

use super::syntax::{self, At};
use super::value::Value;
use super::{Evaluator, Flow};
use crate::ir::{self, BinaryOp, Builder, Log, MemoryData, MemoryKind, Print, Scalar};

/// A kernel's prints so far.
pub struct Printing {
    pub prints: Vec<Print>,
    /// The first print makes it.
    log: Option<ir::Memory>,
    /// Counts the parallel loops that print, as they end. With no print nothing reads it, and so it is removed.
    loops: ir::Variable,
}

impl Printing {
    pub fn new(builder: &mut Builder) -> Self {
        let (loops, zero) = (builder.declare(builder.depth(), Scalar::U64, None), builder.int(Scalar::U64, 0));
        builder.set(loops, zero);
        Self { prints: Vec::new(), log: None, loops }
    }
}

impl Evaluator<'_> {
    pub(super) fn print(&mut self, at: &'static At, print: &'static syntax::Print) -> Flow<()> {
        let (values, render) = self.format(at, &print.format, Log::MAX_SHOWN)?;
        let named = self.iteration.clone().filter(|indices| !indices.is_empty());
        let indices = named.unwrap_or_else(|| self.builder.outermost_indices());
        let number = self.builder.int(Scalar::U32, self.printing.prints.len() as u64);
        self.printing.prints.push(Print {
            location: self.builder.location,
            is_error: print.is_error,
            ends_line: print.ends_line,
            dimensions: indices.len(),
            values: values.iter().map(|&value| self.builder.ty(value).scalar).collect(),
            render,
        });
        let log = *self.printing.log.get_or_insert_with(|| {
            let slices = self.memories.values().filter(|data| matches!(data.kind, MemoryKind::Argument { .. })).count();
            let kind = MemoryKind::Argument { slice: slices as u32, writable: true };
            self.memories.push(MemoryData { name: "printed", kind, element_bytes: 4 })
        });
        let loops = self.builder.get(self.printing.loops);
        self.builder.log(log, &[&[number, loops], &indices[..], &values].concat());
        Ok(())
    }

    /// Evaluates a parallel loop, so that what it prints is sorted before whatever is printed later.
    pub(super) fn ordering_prints(&mut self, parallel: impl FnOnce(&mut Self) -> Flow<Value>) -> Flow<Value> {
        let before = self.printing.prints.len();
        let value = parallel(self)?;
        if self.nesting.parallels == 0 && self.printing.prints.len() > before {
            let ended = self.builder.get(self.printing.loops);
            let ended = self.builder.binary_int(BinaryOp::Add, ended, 1);
            self.builder.set(self.printing.loops, ended);
        }
        Ok(value)
    }
}
