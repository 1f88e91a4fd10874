//! The front end: a partial evaluator that runs a kernel's syntax at compile time, and emits IR for what it cannot know.
//!
//! Scalars and vectors are IR values. Structs, enums, references and closures are compile-time structure around them,
//! and every call is evaluated in place, so abstractions leave nothing behind. rustc has already checked the code, and
//! has chosen every type and callee (see [`Witness`]).
//!
//! Structure that depends on a branch goes through `storage`, which learns what a place can hold from what is written
//! to it. A loop can read a place before the write that teaches it more. Then the whole kernel is evaluated again with
//! what was learnt, so the cost is one more pass rather than a factor for each level of nesting.

mod access;
mod array;
mod atomic;
mod audience;
mod call;
mod capture;
mod control;
mod derived;
mod expr;
mod grid;
mod grouping;
mod interface;
mod maths;
mod message;
mod object;
mod operator;
mod parts;
mod pattern;
mod place;
mod primitive;
mod print;
mod recursion;
mod storage;
pub mod syntax;
mod value;
mod witness;

pub use audience::{Arithmetic, Audience};
pub use witness::*;

use crate::ir::{self, Builder, FaultData, MessagePart, Module, Op, Scalar};
use crate::{Diagnostic, Location};
use call::{Calls, Frame};
use control::{Nesting, OpenForLoop};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use storage::{Cell, NodeId, Storage};
use syntax::{At, Fact};

/// Each pass but the last finds at least one more thing that a variable can hold. Real kernels need one or two.
const MAX_PASSES: usize = 32;

/// Translates `kernel` exactly, or says why it cannot.
pub fn translate(kernel: &Kernel, routines: &Routines, audience: Audience) -> Result<Module, Diagnostic> {
    let (mut storage, mut calls) = Default::default();
    let mut passes = 0;
    loop {
        let mut evaluator = Evaluator::new(kernel, routines, audience, &mut storage, &mut calls);
        let results = evaluator.kernel(kernel)?;
        passes += 1;
        match evaluator.stale_read {
            None => return Ok(evaluator.finish(kernel, results)),
            Some(location) if passes == MAX_PASSES => {
                let advice = "this loop passes references along too long a chain of variables; hold indices instead";
                return Err(Diagnostic::new(location, advice));
            }
            Some(_) => {}
        }
    }
}

/// Why evaluation gave no value.
enum Stop {
    /// Control went elsewhere, or faulted. The builder is now unreachable, as it is at no other time.
    Diverged,
    Refused(Box<Diagnostic>),
}

type Flow<T> = Result<T, Stop>;

/// One pass over a kernel.
struct Evaluator<'a> {
    routines: &'a Routines,
    audience: Audience,
    fast_math: bool,
    /// These two outlast the pass.
    storage: &'a mut Storage,
    calls: &'a mut Calls,

    builder: Builder,
    memories: PrimaryMap<ir::Memory, ir::MemoryData>,
    faults: PrimaryMap<ir::Fault, FaultData>,
    printing: print::Printing,
    /// The variable or memory that holds each leaf of the storage.
    cells: FxHashMap<NodeId, Cell>,
    /// The tables made from constants, by the address of each one's function.
    tables: FxHashMap<usize, NodeId>,

    frames: Vec<Frame>,
    /// The frame whose code is being evaluated. A loop's body runs in its own frame while later ones are open.
    current: usize,
    for_loops: Vec<OpenForLoop>,
    recursions: Vec<recursion::OpenRecursion>,
    nesting: Nesting,
    /// The indices that a fault names, if not those of the parallel loop.
    iteration: Option<ir::Values>,
    /// In a grid kernel.
    thread: Option<grid::Thread>,
    /// Where the call is that the innermost `let` gives a name, and that name.
    declaration: Option<(Location, Option<&'static str>)>,
    captures: Vec<capture::Capture>,
    askers: maths::Askers,
    /// The slice arguments that no parameter has been given yet, last first.
    slices: Vec<value::Place>,
    /// Which syntax is being evaluated, and by way of which calls. It is the same in every pass.
    site: storage::Site,
    /// How many expressions have been evaluated.
    steps: usize,
    /// A write that gave a place a case which a loop around it had already been built without.
    stale_read: Option<Location>,
}

impl<'a> Evaluator<'a> {
    fn new(
        kernel: &Kernel,
        routines: &'a Routines,
        audience: Audience,
        storage: &'a mut Storage,
        calls: &'a mut Calls,
    ) -> Self {
        let mut builder = Builder::new(calls.instance(kernel.function).syntax.name.as_str());
        let nesting = Nesting::new(builder.depth(), storage.start_pass());
        let (memories, faults, cells, tables, frames, for_loops, site) = Default::default();
        Self {
            routines,
            audience,
            fast_math: kernel.options.fast_math,
            storage,
            calls,
            printing: print::Printing::new(&mut builder),
            builder,
            memories,
            faults,
            cells,
            tables,
            frames,
            current: 0,
            for_loops,
            recursions: Vec::new(),
            nesting,
            iteration: None,
            thread: None,
            declaration: None,
            captures: Vec::new(),
            askers: FxHashMap::default(),
            slices: Vec::new(),
            site,
            steps: 0,
            stale_read: None,
        }
    }

    fn finish(mut self, kernel: &Kernel, results: Vec<ir::Type>) -> Module {
        self.fill_tables();
        let mut functions = PrimaryMap::new();
        let entry = functions.push(self.builder.finish(results));
        Module {
            entry,
            functions,
            memories: self.memories,
            faults: self.faults,
            prints: self.printing.prints,
            options: kernel.options,
        }
    }

    fn frame(&self) -> &Frame {
        &self.frames[self.current]
    }

    fn frame_mut(&mut self) -> &mut Frame {
        &mut self.frames[self.current]
    }

    fn witness(&self, fact: Fact) -> Witness {
        self.frame().instance.witnesses[fact as usize]
    }

    fn scalar_fact(&self, fact: Fact) -> Scalar {
        let Witness::Scalar(scalar) = self.witness(fact) else { panic!("a witness is not of a scalar") };
        scalar
    }

    fn count_fact(&self, fact: Fact) -> usize {
        let Witness::Count(count) = self.witness(fact) else { panic!("a witness is not of a count") };
        count
    }

    /// Says that what follows is the work of the syntax at `at`.
    fn locate(&mut self, at: &'static At) {
        let Frame { instance, caller, .. } = self.frame();
        self.builder.location = if instance.syntax.is_library { *caller } else { location(instance.syntax, at) };
        self.site.syntax = std::ptr::from_ref(at).addr();
    }

    fn refuse<T>(&self, message: impl Into<String>) -> Flow<T> {
        Err(Stop::Refused(Box::new(Diagnostic::new(self.builder.location, message))))
    }

    /// Goes on if control can get here.
    fn proceed(&self) -> Flow<()> {
        if self.builder.is_reachable() { Ok(()) } else { Err(Stop::Diverged) }
    }

    /// Faults unless `condition` holds. The message has one of `arguments` between each two of `pieces`.
    fn assert(&mut self, condition: ir::Value, pieces: &[&str], arguments: &[ir::Value]) -> Flow<()> {
        if self.builder.known(condition) == Some(1) {
            return Ok(());
        }
        let mut message = vec![MessagePart::Text(pieces[0].into())];
        for (&argument, &text) in arguments.iter().zip(&pieces[1..]) {
            message.extend([MessagePart::Argument(self.builder.ty(argument).scalar), MessagePart::Text(text.into())]);
        }
        self.assert_with(condition, message, arguments)
    }

    fn assert_with(&mut self, condition: ir::Value, message: Vec<MessagePart>, arguments: &[ir::Value]) -> Flow<()> {
        if arguments.len() > FaultData::MAX_SHOWN {
            return self.refuse(format!("a kernel's message can show at most {} values", FaultData::MAX_SHOWN));
        }
        let iteration = self.iteration.as_deref();
        let fault = self.faults.push(FaultData {
            location: self.builder.location,
            message,
            indices: iteration.map(<[_]>::len),
        });
        self.builder.effect(Op::Assert(fault), &[&[condition], arguments, iteration.unwrap_or_default()].concat());
        self.proceed()
    }

    fn fault<T>(&mut self, pieces: &[&str], arguments: &[ir::Value]) -> Flow<T> {
        let never = self.truth(false);
        self.assert(never, pieces, arguments)?;
        unreachable!("control goes on after a fault")
    }

    /// Ends code that cannot run, though the builder cannot tell: it uses a case that a value never has.
    fn impossible<T>(&mut self) -> Flow<T> {
        self.fault(&["internal error: entered unreachable code"], &[])
    }

    fn truth(&mut self, holds: bool) -> ir::Value {
        self.builder.constant(Scalar::Bool, holds.into())
    }

    fn index(&mut self, index: usize) -> ir::Value {
        self.builder.constant(Scalar::U64, index as u64)
    }
}

fn location(function: &'static syntax::Function, &At(file, line, column): &At) -> Location {
    Location { file: &function.files[usize::from(file)], line, column }
}
