//! The one way to make a function. It optimises as it goes, so every pass leaves tidy code without trying.
//!
//! It folds constants, shares equal values, hoists invariants out of loops, uses what branches have proved, and drops
//! code that cannot be reached. What it returns for such code are placeholders of the right type.

mod constructs;
mod fold;
mod invariant;
mod scope;
mod trade;

use super::*;
use constructs::Frame;
use rustc_hash::{FxHashMap, FxHasher};
use scope::{Scope, Scopes};
use smallvec::smallvec;
use std::hash::{Hash, Hasher};

/// In instructions.
const LONG_LOOP: usize = 1024;
const MUCH_BEFORE_A_LOOP: usize = 128;

/// How many constructs are open around a point. It names one of the open regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Depth(usize);

/// What two reads have in common if one can stand for the other.
#[derive(PartialEq, Eq, Hash)]
struct Read {
    op: Op,
    operands: Values,
    ty: Type,
    /// The time of the last write that it could see.
    written: u32,
}

/// Something that is read and written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    Memory(Memory),
    Variable(Variable),
}

/// A function under construction.
pub struct Builder {
    /// Given to each instruction that is added.
    pub location: Location,
    function: Function,
    frames: Vec<Frame>,
    labels: u32,
    scopes: Scopes,
    homes: PrimaryMap<Value, Scope>,
    /// The latest pure instruction with each [`fingerprint`].
    computed: FxHashMap<u64, Value>,
    reads: FxHashMap<Read, (Value, Scope)>,
    facts: SecondaryMap<Value, Option<bool>>,
    clock: u32,
    written: FxHashMap<State, u32>,
    anything_written: u32,
    keeps_operations: bool,
}

impl Builder {
    /// Starts a function, with no parameters yet.
    pub fn new(name: &'static str) -> Self {
        let mut scopes = Scopes::default();
        Self {
            location: Location::default(),
            function: Function {
                name,
                body: Region::default(),
                results: Vec::new(),
                values: PrimaryMap::new(),
                insts: PrimaryMap::new(),
                variables: PrimaryMap::new(),
            },
            frames: vec![Frame::new(Op::Block(Label::FUNCTION), Values::new(), scopes.open(Depth(0)), true)],
            labels: 1,
            scopes,
            homes: PrimaryMap::new(),
            computed: FxHashMap::default(),
            reads: FxHashMap::default(),
            facts: SecondaryMap::new(),
            clock: 0,
            written: FxHashMap::default(),
            anything_written: 0,
            keeps_operations: false,
        }
    }

    /// Starts a function that will be about as large as `source`.
    pub fn like(source: &Function) -> Self {
        let (mut builder, values) = (Self::new(source.name), source.values.len());
        builder.function.insts.reserve(source.insts.len());
        builder.function.values.reserve(values);
        builder.homes.reserve(values);
        builder.computed.reserve(values);
        builder
    }

    /// Stops it from trading an operation for others, once they have been chosen to suit a machine.
    ///
    /// It then learns nothing from branches either. A machine's division traps, so one that lost its guard to an earlier
    /// check must not be hoisted past that.
    pub fn keep_operations(&mut self) {
        self.keeps_operations = true;
    }

    /// Adds a parameter, at any time.
    pub fn parameter(&mut self, ty: impl Into<Type>) -> Value {
        let value = self.value(ty.into(), None, Depth(0));
        self.frames[0].region.params.push(value);
        value
    }

    /// Adds a parameter for each of `source`'s.
    pub fn parameters_like(&mut self, source: &Function) -> Values {
        source.body.params.iter().map(|&param| self.parameter(source.ty(param))).collect()
    }

    /// Ends the function, whose body must have exited, and removes what is unused.
    pub fn finish(mut self, results: Vec<Type>) -> Function {
        let [frame] = &mut self.frames[..] else { panic!("a construct is still open") };
        assert!(!frame.reachable, "the function has no exit");
        self.function.body = std::mem::take(&mut frame.region);
        self.function.results = results;
        self.function.sweep();
        self.function
    }

    /// The function so far, for looking values up. Its open regions are not in it yet.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The type of `value`.
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// The bits of `value`, if they are known here.
    pub fn known(&self, value: Value) -> Option<u64> {
        self.function.constant(value).or_else(|| self.facts[value].map(u64::from))
    }

    /// Gives `value` the user's name, unless it has one.
    pub fn name(&mut self, value: Value, name: &'static str) {
        self.function.values[value].name.get_or_insert(name);
    }

    /// The depth at which instructions are being added.
    pub fn depth(&self) -> Depth {
        Depth(self.frames.len() - 1)
    }

    /// The depth of the region that defines `value`, or `None` if that has ended and the value may not be used.
    pub fn depth_of(&self, value: Value) -> Option<Depth> {
        self.scopes.depth(self.homes[value])
    }

    /// Whether control can get to where instructions are being added.
    pub fn is_reachable(&self) -> bool {
        self.frame().reachable
    }

    /// Whether instructions are being added inside a region that seldom runs.
    pub fn is_cold(&self) -> bool {
        self.frames.iter().any(|frame| frame.cold)
    }

    /// Adds any instruction but a construct or a `Declare`.
    pub fn inst(&mut self, op: Op, operands: &[Value], results: &[Type]) -> Values {
        if !self.is_reachable() {
            return results.iter().map(|&ty| self.undefined(ty)).collect();
        }
        let operands = self.refined(operands);
        match op {
            _ if op.is_pure() => {
                let value =
                    self.fold(&op, &operands, results[0]).unwrap_or_else(|| self.pure(op, operands, results[0]));
                return one(self.refine(value));
            }
            Op::Load(Access { memory, .. })
            | Op::Register(
                RegisterOp::Load(Address { memory: Some(memory), .. })
                | RegisterOp::MaskedLoad(Address { memory: Some(memory), .. })
                | RegisterOp::Gather(Address { memory: Some(memory), .. }),
            ) => {
                return smallvec![self.read(State::Memory(memory), op, operands, results[0])];
            }
            Op::Get(variable) => return smallvec![self.read(State::Variable(variable), op, operands, results[0])],
            Op::Store(access) => self.write(State::Memory(access.memory), Op::Load(access), &operands),
            Op::Register(
                RegisterOp::Store(at) | RegisterOp::Stream(at) | RegisterOp::MaskedStore(at) | RegisterOp::Scatter(at),
            ) => {
                self.clock += 1;
                self.written.extend(at.memory.map(|memory| (State::Memory(memory), self.clock)));
            }
            Op::Set(variable) => self.write(State::Variable(variable), Op::Get(variable), &operands),
            Op::Assert(_) | Op::Expect if self.known(operands[0]) == Some(1) => return Values::new(),
            Op::Cold => self.frame_mut().cold = true,
            Op::Assert(_) | Op::Expect | Op::Note(Note::Used) | Op::Register(RegisterOp::Prefetch(_)) => {}
            _ if op.has_effect() => self.forget_reads(),
            _ => {}
        }
        let asserted = matches!(op, Op::Assert(_) | Op::Expect).then(|| operands[0]);
        let results = self.append(self.depth(), op, operands, results, Vec::new());
        match asserted {
            Some(condition) if self.known(condition) == Some(0) => self.unreachable(),
            Some(condition) => self.learn(condition, true),
            None => {}
        }
        results
    }

    /// Adds an instruction with one result.
    pub fn op(&mut self, op: Op, operands: &[Value], ty: impl Into<Type>) -> Value {
        self.inst(op, operands, &[ty.into()])[0]
    }

    /// Adds an instruction with no result.
    pub fn effect(&mut self, op: Op, operands: &[Value]) {
        self.inst(op, operands, &[]);
    }

    /// Makes a variable in the open region at `depth`. It is declared before any construct that is open inside that.
    pub fn declare(&mut self, depth: Depth, ty: impl Into<Type>, name: Option<&'static str>) -> Variable {
        let variable = self.function.variables.push((ty.into(), name));
        if self.frames[depth.0].reachable {
            self.append(depth, Op::Declare(variable), Values::new(), &[], Vec::new());
        }
        variable
    }

    fn frame(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the function's own frame")
    }

    fn value(&mut self, ty: Type, inst: Option<Inst>, depth: Depth) -> Value {
        self.homes.push(self.frames[depth.0].scope);
        self.function.values.push(ValueData { ty, inst, name: None })
    }

    fn append(&mut self, depth: Depth, op: Op, operands: Values, results: &[Type], regions: Vec<Region>) -> Values {
        let inst = self.function.insts.next_key();
        self.frames[depth.0].computations += usize::from(!operands.is_empty());
        let results = match *results {
            [ty] => one(self.value(ty, Some(inst), depth)),
            _ => results.iter().map(|&ty| self.value(ty, Some(inst), depth)).collect(),
        };
        let data = InstData { op, operands, results: Values::from_slice(&results), regions, location: self.location };
        self.function.insts.push(data);
        self.frames[depth.0].region.insts.push(inst);
        results
    }

    /// The visible result of the pure `op`, whose fingerprint is `print`.
    fn lookup(&self, print: u64, op: &Op, operands: &[Value], ty: Type) -> Option<Value> {
        let is_same = |value| self.function.definition(value) == Some((op, operands)) && self.ty(value) == ty;
        self.computed.get(&print).copied().filter(|&value| self.depth_of(value).is_some() && is_same(value))
    }

    fn pure(&mut self, op: Op, operands: Values, ty: Type) -> Value {
        let print = fingerprint(&op, &operands, ty);
        self.lookup(print, &op, &operands, ty).unwrap_or_else(|| {
            let value = self.append(self.placement(&operands), op, operands, &[ty], Vec::new())[0];
            self.computed.insert(print, value);
            value
        })
    }

    /// Just outside the outermost loop in which `operands` do not change. Nothing leaves a cold region, where it costs
    /// no register, or a `Parallel`, where it would become one more argument.
    fn placement(&self, operands: &[Value]) -> Depth {
        let depths = operands.iter().map(|&value| self.depth_of(value).expect("an operand is out of scope"));
        let Some(Depth(innermost)) = depths.max() else { return Depth(0) };
        let inside = self.frames.iter().enumerate().skip(innermost + 1).rev();
        let crossed = inside.take_while(|(_, frame)| !frame.cold && !matches!(frame.op, Op::Parallel(_)));
        let loops = crossed.filter(|(_, frame)| matches!(frame.op, Op::Loop(_)) && !frame.is_brief);
        // Allocating registers takes time for each value in each block that it lives through, and so many would only be
        // spilled. So once there is much before the outermost loop, a value leaves only the short ones.
        let is_short = |(_, frame): &(usize, &Frame)| self.function.insts.len() - frame.first_inst <= LONG_LOOP;
        let outermost = loops.clone().last().filter(|&(at, _)| self.frames[at - 1].computations <= MUCH_BEFORE_A_LOOP);
        outermost.or_else(|| loops.take_while(is_short).last()).map_or(self.depth(), |(at, _)| Depth(at - 1))
    }

    fn read(&mut self, state: State, op: Op, operands: Values, ty: Type) -> Value {
        let written = self.written.get(&state).map_or(0, |&time| time).max(self.anything_written);
        let read = Read { op, operands, ty, written };
        if let Some(&(value, _)) = self.reads.get(&read).filter(|(_, scope)| self.scopes.depth(*scope).is_some()) {
            return value;
        }
        let value = self.append(self.depth(), read.op.clone(), read.operands.clone(), &[ty], Vec::new())[0];
        self.reads.insert(read, (value, self.frame().scope));
        value
    }

    /// Notes a write of the last of `operands`, which `read` with the others would now give back.
    fn write(&mut self, state: State, read: Op, operands: &[Value]) {
        let (&value, place) = operands.split_last().expect("a value to write");
        self.clock += 1;
        self.written.insert(state, self.clock);
        let key = Read { op: read, operands: place.into(), ty: self.ty(value), written: self.clock };
        self.reads.insert(key, (value, self.frame().scope));
    }

    fn forget_reads(&mut self) {
        self.clock += 1;
        self.anything_written = self.clock;
    }
}

/// A hash of a pure instruction. Two that have the same one are merely not shared.
fn fingerprint(op: &Op, operands: &[Value], ty: Type) -> u64 {
    let mut hasher = FxHasher::default();
    (op, ty).hash(&mut hasher);
    operands.iter().for_each(|operand| operand.hash(&mut hasher));
    hasher.finish()
}

/// A list of just `value`, made with no loop.
fn one(value: Value) -> Values {
    Values::from_buf_and_len([value; 4], 1)
}

/// Shorthands for [`Builder::inst`], each named after its [`Op`].
#[allow(missing_docs)]
impl Builder {
    pub fn constant(&mut self, ty: impl Into<Type>, bits: u64) -> Value {
        let ty = ty.into();
        self.pure(Op::Const(bits & ty.scalar.ones()), Values::new(), ty)
    }

    pub fn int(&mut self, ty: impl Into<Type>, value: impl Into<i128>) -> Value {
        self.constant(ty, value.into() as u64)
    }

    pub fn float(&mut self, ty: impl Into<Type>, value: f64) -> Value {
        let ty = ty.into();
        self.constant(ty, ty.scalar.round(value))
    }

    pub fn undefined(&mut self, ty: impl Into<Type>) -> Value {
        self.pure(Op::Undefined, Values::new(), ty.into())
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.op(Op::Unary(op), &[a], self.ty(a))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.op(Op::Binary(op), &[a, b], self.ty(a))
    }

    /// `a op b`, for an integer constant `b`.
    pub fn binary_int(&mut self, op: BinaryOp, a: Value, b: impl Into<i128>) -> Value {
        let b = self.int(self.ty(a), b);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.op(Op::Compare(op), &[a, b], self.ty(a).with(Scalar::Bool))
    }

    /// `a op b`, for an integer constant `b`.
    pub fn compare_int(&mut self, op: CompareOp, a: Value, b: impl Into<i128>) -> Value {
        let b = self.int(self.ty(a), b);
        self.compare(op, a, b)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.op(Op::Select, &[condition, yes, no], self.ty(yes))
    }

    pub fn cast(&mut self, a: Value, to: Scalar) -> Value {
        self.op(Op::Cast, &[a], self.ty(a).with(to))
    }

    /// The number of lanes follows from the size of `to`.
    pub fn bitcast(&mut self, a: Value, to: Scalar) -> Value {
        self.op(Op::Bitcast, &[a], to.times((self.ty(a).bytes() / to.bytes()) as u8))
    }

    pub fn splat(&mut self, scalar: Value, lanes: u8) -> Value {
        self.op(Op::Splat, &[scalar], self.ty(scalar).scalar.times(lanes))
    }

    pub fn pack(&mut self, scalars: &[Value]) -> Value {
        self.op(Op::Pack, scalars, self.ty(scalars[0]).scalar.times(scalars.len() as u8))
    }

    pub fn extract(&mut self, vector: Value, lane: u8) -> Value {
        self.op(Op::Extract(lane), &[vector], self.ty(vector).scalar)
    }

    /// A scalar's bits as a `U64`, which is how it crosses to the host.
    pub fn word(&mut self, value: Value) -> Value {
        let scalar = self.ty(value).scalar;
        let bits = if scalar == Scalar::Bool { value } else { self.bitcast(value, scalar.unsigned()) };
        self.cast(bits, Scalar::U64)
    }

    /// Each lane of a vector, or a scalar itself.
    pub fn unpack(&mut self, value: Value) -> Values {
        (0..self.ty(value).lanes).map(|lane| self.extract(value, lane)).collect()
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.op(Op::Get(variable), &[], self.function.variables[variable].0)
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.effect(Op::Set(variable), &[value]);
    }
}
