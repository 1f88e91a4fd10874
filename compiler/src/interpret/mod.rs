//! Runs the functions of a plan directly: all of them on the `check` device, and the host steps for a GPU.

mod launch;
mod races;

pub use launch::{Bytes, Failure, launch};
pub use races::{Race, RacingAccess};

use crate::ir::*;
use cranelift_entity::SecondaryMap;
use races::{Mode, Touch};
use smallvec::SmallVec;
use std::fmt;

/// The bits of each lane of a value.
type Lanes = [u64; Type::MAX_SHORT_LANES];

/// The bits of a few scalars.
pub type Scalars = SmallVec<[u64; 16]>;

/// A failed `Assert`, as every device reports it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Faulted {
    /// Which one failed.
    pub fault: Fault,
    /// The indices of the iteration, or none in serial code.
    pub iteration: Vec<u64>,
    /// The bits of the message's arguments. There may be spare ones.
    pub arguments: Vec<u64>,
}

/// Shows the indices of an iteration, as errors name it.
pub struct Iteration<'a> {
    /// One for each dimension.
    pub indices: &'a [usize],
    /// Whether they are instead the numbers of a block and of its thread.
    pub is_in_grid: bool,
}

impl fmt::Display for Iteration<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.indices {
            [block, thread] if self.is_in_grid => write!(f, "block {block}, thread {thread}"),
            [index] => write!(f, "iteration {index}"),
            indices => write!(f, "iteration ({})", indices.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}

/// All that a function does beyond computing values.
pub trait Effects {
    /// What stops a run.
    type Error: From<Faulted>;

    /// Runs `function` over `start, end` for each dimension, and gives its results.
    fn dispatch(&mut self, function: FunctionId, bounds: &[u64], arguments: &[u64]) -> Result<Scalars, Self::Error>;

    /// Runs the phase `function` for each of a block's threads. Host steps never ask.
    fn threads(&mut self, function: FunctionId, _counts: &[u64], _arguments: &[u64]) -> Result<(), Self::Error> {
        unreachable!("a host step runs the phase {function}")
    }

    /// Says that the block's threads have all reached a barrier.
    fn barrier(&mut self, _scope: BarrierScope) {}

    /// The scalar that lies `at` bytes into `memory`. Host steps that leave serial code to the device never ask.
    fn load(&mut self, memory: Memory, _at: u64, _scalar: Scalar) -> u64 {
        unreachable!("a host step loads from {memory}")
    }

    /// The opposite of [`Effects::load`].
    fn store(&mut self, memory: Memory, _at: u64, _scalar: Scalar, _bits: u64) {
        unreachable!("a host step stores to {memory}")
    }

    /// Does `op` to the scalar that lies `at` bytes into `memory`, and gives what it was.
    fn atomic(&mut self, memory: Memory, at: u64, scalar: Scalar, op: AtomicOp, operands: &[u64]) -> u64 {
        let old = self.load(memory, at, scalar);
        if let Some(new) = op.apply(scalar, old, operands) {
            self.store(memory, at, scalar, new);
        }
        old
    }

    /// Sees each scalar before it is accessed.
    fn touch(&mut self, _touch: Touch) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Says that the user's iteration with these indices starts.
    fn begin_iteration(&mut self, _indices: &[u64]) {}
}

/// Runs one function, any number of times.
pub struct Interpreter<'a> {
    function: &'a Function,
    values: SecondaryMap<Value, Lanes>,
    /// The values of the exit that is under way.
    passed: Vec<Lanes>,
}

impl<'a> Interpreter<'a> {
    /// Readies `function`, which must be one of a plan's.
    pub fn new(function: &'a Function) -> Self {
        Self { function, values: SecondaryMap::with_capacity(function.values.len()), passed: Vec::new() }
    }

    /// Calls the function, and gives its results.
    pub fn call<E: Effects>(&mut self, arguments: &[u64], effects: &mut E) -> Result<Scalars, E::Error> {
        self.passed.clear();
        self.passed.extend(arguments.iter().map(|&bits| [bits; _]));
        self.region(&self.function.body, effects)?;
        Ok(self.passed.iter().map(|lanes| lanes[0]).collect())
    }

    fn pass(&mut self, values: &[Value]) {
        self.passed.clear();
        self.passed.extend(values.iter().map(|&value| self.values[value]));
    }

    fn receive(&mut self, values: &[Value]) {
        values.iter().zip(&self.passed).for_each(|(&value, &lanes)| self.values[value] = lanes);
    }

    fn scalars(&self, values: &[Value]) -> Scalars {
        values.iter().map(|&value| self.values[value][0]).collect()
    }

    fn region<E: Effects>(&mut self, region: &Region, effects: &mut E) -> Result<Target, E::Error> {
        self.receive(&region.params);
        for data in region.insts.iter().map(|&inst| &self.function[inst]) {
            let Some(label) = data.op.label() else {
                self.inst(data, effects)?;
                continue;
            };
            let arm = matches!(data.op, Op::If(_)) && self.values[data.operands[0]][0] == 0;
            self.pass(&data.operands);
            loop {
                match self.region(&data.regions[usize::from(arm)], effects)? {
                    target if target.label() != label => return Ok(target),
                    Target::Break(_) => break self.receive(&data.results),
                    Target::Continue(_) => {}
                }
            }
        }
        let exit = region.exit.as_ref().expect("control reached the end of a region with no exit");
        self.pass(&exit.values);
        Ok(exit.target)
    }

    fn inst<E: Effects>(&mut self, data: &InstData, effects: &mut E) -> Result<(), E::Error> {
        let operands = &data.operands[..];
        let place = |values: &SecondaryMap<Value, Lanes>, access: Access, scalar: Scalar, lane: usize| {
            values[operands[0]][0] * u64::from(access.stride) + u64::from(access.offset + lane as u32 * scalar.bytes())
        };
        if let Some((access, mode)) = Mode::of(&data.op) {
            let ty = self.function.ty(data.results.first().copied().unwrap_or_else(|| operands[1]));
            for at in (0..ty.lanes.into()).map(|lane| place(&self.values, access, ty.scalar, lane)) {
                effects.touch(Touch { memory: access.memory, at, mode, location: data.location })?;
            }
        }
        match data.op {
            Op::Cold | Op::Note(Note::Used | Note::Brief) => {}
            Op::Barrier(scope) => effects.barrier(scope),
            Op::Note(Note::Iteration) => effects.begin_iteration(&self.scalars(operands)),
            Op::Assert(_) if self.values[operands[0]][0] != 0 => {}
            Op::Assert(fault) => {
                return Err(
                    Faulted { fault, iteration: Vec::new(), arguments: self.scalars(&operands[1..]).to_vec() }.into()
                );
            }
            Op::Store(access) => {
                let ty = self.function.ty(operands[1]);
                for (lane, &bits) in self.values[operands[1]][..ty.lanes.into()].iter().enumerate() {
                    effects.store(access.memory, place(&self.values, access, ty.scalar, lane), ty.scalar, bits);
                }
            }
            Op::Threads { function, dimensions } => {
                let scalars = self.scalars(operands);
                let (counts, arguments) = scalars.split_at(dimensions.into());
                effects.threads(function, counts, arguments)?;
            }
            Op::Atomic(op, access) => {
                let scalar = self.function.ty(data.results[0]).scalar;
                let (at, values) = (place(&self.values, access, scalar, 0), self.scalars(&operands[1..]));
                self.values[data.results[0]][0] = effects.atomic(access.memory, at, scalar, op, &values);
            }
            Op::Dispatch { function, dimensions } => {
                let scalars = self.scalars(operands);
                let (bounds, arguments) = scalars.split_at(2 * usize::from(dimensions));
                let results = effects.dispatch(function, bounds, arguments)?;
                data.results.iter().zip(results).for_each(|(&value, bits)| self.values[value][0] = bits);
            }
            _ => {
                let (result, ty) = (data.results[0], self.function.ty(data.results[0]));
                for lane in 0..ty.lanes.into() {
                    self.values[result][lane] = match data.op {
                        Op::Load(access) => {
                            effects.load(access.memory, place(&self.values, access, ty.scalar, lane), ty.scalar)
                        }
                        _ => self.lane(data, ty.scalar, lane),
                    };
                }
            }
        }
        Ok(())
    }

    /// One lane of a pure instruction.
    fn lane(&self, data: &InstData, scalar: Scalar, lane: usize) -> u64 {
        match data.op {
            Op::Const(bits) => bits,
            Op::Undefined => 0,
            Op::Splat => self.values[data.operands[0]][0],
            Op::Pack => self.values[data.operands[lane]][0],
            Op::Extract(lane) => self.values[data.operands[0]][usize::from(lane)],
            _ => {
                let (mut bits, mut from) = ([0; 3], Type::from(scalar));
                for (bits, &operand) in bits.iter_mut().zip(&data.operands) {
                    from = self.function.ty(operand);
                    *bits = self.values[operand][if from.is_vector() { lane } else { 0 }];
                }
                data.op.apply(from.scalar, scalar, &bits[..data.operands.len()])
            }
        }
    }
}
