//! The function being generated: its frame, the addresses of memories, and the ways out of it.

use crate::ir::*;
use crate::lanes::{Accumulator, Emitter, Remarks, Variant, abi, atomic_memories, gang::Gang};
use crate::passes::Stage;
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

pub struct Output<'a> {
    pub module: &'a Module,
    pub emitter: &'a dyn Emitter,
    pub builder: Builder,
    /// How many indices a fault is reported with.
    pub(super) dimensions: usize,
    pub(super) variant: Variant,
    pub(super) layout: abi::Frame,
    pub(super) frame: Value,
    /// The memories that threads share, and that it uses atomically.
    pub(super) atomics: BTreeMap<Memory, Option<Accumulator>>,
    pub(super) remarks: Remarks,
    /// While an inner loop runs in gangs: the operation and the register of each of its totals.
    pub(super) totals: Vec<(BinaryOp, Variable)>,
    bases: SecondaryMap<Memory, Option<Value>>,
    /// In bytes.
    sizes: SecondaryMap<Memory, Option<Value>>,
    /// Those that it stores to, or uses atomically.
    changed: EntitySet<Memory>,
    /// Those that it loads from, or uses atomically.
    read: EntitySet<Memory>,
    /// Those whose stores may go around the caches.
    streamed: EntitySet<Memory>,
    /// The bits of an address that must be zero for it: all, unless the runtime has asked for it.
    unstreamed_bits: Value,
    /// The offset in the frame of each private or shared memory, for each number of copies.
    privates: FxHashMap<(Memory, u32), u64>,
}

/// An address, with its two operands.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub base: Value,
    pub index: Value,
    pub scale: u8,
    pub displacement: i32,
    pub memory: Option<Memory>,
}

impl Pointer {
    /// `displacement` bytes past `base`, outside any memory.
    pub fn new(builder: &mut Builder, base: Value, displacement: i32) -> Self {
        Self { base, index: builder.int(Scalar::U64, 0), scale: 1, displacement, memory: None }
    }

    pub fn plus(self, bytes: i32) -> Self {
        Self { displacement: self.displacement + bytes, ..self }
    }

    /// The same address, with its index added to its base.
    pub fn without_index(self, builder: &mut Builder) -> Self {
        let offset = builder.binary_int(BinaryOp::Mul, self.index, self.scale);
        Self { base: builder.binary(BinaryOp::Add, self.base, offset), index: builder.int(Scalar::U64, 0), ..self }
    }

    /// Element `index` of an array of `scalar` here. It must have no index yet.
    pub fn element(self, index: Value, scalar: Scalar) -> Self {
        Self { index, scale: scalar.bytes() as u8, ..self }
    }

    pub fn address(self, bytes: u32) -> Address {
        Address { scale: self.scale, displacement: self.displacement, bytes: bytes as u8, memory: self.memory }
    }

    pub fn load(self, builder: &mut Builder, ty: impl Into<Type>) -> Value {
        let ty = ty.into();
        self.load_first(builder, ty, ty.bytes())
    }

    pub fn load_first(self, builder: &mut Builder, ty: Type, bytes: u32) -> Value {
        builder.op(Op::Register(RegisterOp::Load(self.address(bytes))), &[self.base, self.index], ty)
    }

    pub fn prefetch(self, builder: &mut Builder) {
        builder.effect(Op::Register(RegisterOp::Prefetch(self.address(1))), &[self.base, self.index]);
    }

    pub fn store(self, builder: &mut Builder, value: Value) {
        self.store_first(builder, value, builder.ty(value).bytes());
    }

    pub fn store_first(self, builder: &mut Builder, value: Value, bytes: u32) {
        builder.effect(Op::Register(RegisterOp::Store(self.address(bytes))), &[self.base, self.index, value]);
    }
}

impl<'a> Output<'a> {
    pub fn new(
        module: &'a Module,
        source: &Function,
        stages: &[Stage],
        dimensions: usize,
        variant: Variant,
        emitter: &'a dyn Emitter,
    ) -> Self {
        let mut builder = Builder::new(source.name);
        // A grid kernel's `Assert`s have the indices among their arguments.
        let reported = if module.options.block.is_some() { 0 } else { dimensions };
        let (frame, layout) = (builder.parameter(Scalar::U64), abi::Frame::new(source, dimensions));
        let ((remarks, bases, sizes, changed, read, streamed, privates), atomics) =
            (Default::default(), atomic_memories(module, source));
        let streams = Pointer::new(&mut builder, frame, 8 * abi::STREAMS as i32).load(&mut builder, Scalar::U64);
        let unless_streaming = builder.binary_int(BinaryOp::Sub, streams, 1);
        let unstreamed_bits = builder.binary_int(BinaryOp::Or, unless_streaming, emitter.register_bytes() - 1);
        let mut output = Self {
            module,
            emitter,
            builder,
            dimensions: reported,
            variant,
            layout,
            frame,
            atomics,
            remarks,
            totals: Vec::new(),
            bases,
            sizes,
            changed,
            read,
            streamed,
            unstreamed_bits,
            privates,
        };
        let tables = [abi::MEMORIES, abi::SIZES].map(|at| output.word(at).load(&mut output.builder, Scalar::U64));
        module.walk_with_phases(source, &mut |_, data| {
            let Some(Access { memory, .. }) = data.op.access() else { return };
            if output.bases[memory].is_none() {
                output.locate(memory, tables);
            }
            if !matches!(data.op, Op::Load(_)) {
                output.changed.insert(memory);
            }
            if !matches!(data.op, Op::Store(_)) {
                output.read.insert(memory);
            }
        });
        for stage in stages {
            output.locate(stage.memory, tables);
            output.changed.insert(stage.buffer);
        }
        output
    }

    fn locate(&mut self, memory: Memory, [addresses, sizes]: [Value; 2]) {
        let builder = &mut self.builder;
        let mut entry = |table, at: usize| Pointer::new(builder, table, 8 * at as i32).load(builder, Scalar::U64);
        self.bases[memory] = Some(entry(addresses, memory.index()));
        self.sizes[memory] = Some(match self.module.memories[memory].kind {
            MemoryKind::Argument { slice, .. } => entry(sizes, slice as usize),
            MemoryKind::Constant(ref bytes) => builder.int(Scalar::U64, bytes.len() as u64),
            MemoryKind::Private(bytes) | MemoryKind::Scratch(bytes) | MemoryKind::Shared { bytes, .. } => {
                builder.int(Scalar::U64, bytes)
            }
        });
    }

    /// New room in the frame.
    pub(super) fn reserve(&mut self, bytes: u32) -> Pointer {
        let offset = self.layout.reserve(bytes as usize);
        let base = self.builder.binary_int(BinaryOp::Add, self.frame, offset);
        Pointer::new(&mut self.builder, base, 0)
    }

    /// The size of `memory` in bytes, or of one copy of it.
    pub fn size(&self, memory: Memory) -> Value {
        self.sizes[memory].expect("loaded on entry")
    }

    /// Whether `memory` stays the same throughout the dispatch.
    pub(super) fn is_fixed(&self, memory: Memory) -> bool {
        !self.changed.contains(memory)
    }

    /// Whether whole registers of `ty` should be stored from `at` on without filling the caches, if they ever should.
    pub(super) fn streams(&mut self, at: Pointer, ty: Type) -> Option<Value> {
        let is_slice = |&memory: &Memory| matches!(self.module.memories[memory].kind, MemoryKind::Argument { .. });
        let can = self.emitter.has(&Op::Register(RegisterOp::Stream(at.address(ty.bytes()))), ty, ty.scalar);
        self.streamed.insert(at.memory.filter(|memory| can && is_slice(memory) && !self.read.contains(*memory))?);
        let builder = &mut self.builder;
        let start = builder.binary_int(BinaryOp::Add, at.base, at.displacement % ty.bytes() as i32);
        let offset = builder.binary_int(BinaryOp::Mul, at.index, at.scale);
        let address = builder.binary(BinaryOp::Add, start, offset);
        let obstacles = builder.binary(BinaryOp::And, address, self.unstreamed_bits);
        Some(builder.compare_int(CompareOp::Eq, obstacles, 0))
    }

    pub(super) fn can_prefetch(&self) -> bool {
        let anywhere = Address { scale: 1, displacement: 0, bytes: 1, memory: None };
        self.emitter.has(&Op::Register(RegisterOp::Prefetch(anywhere)), Scalar::U64.into(), Scalar::U64)
    }

    pub fn finish(mut self) -> (Function, abi::Frame, Remarks) {
        let streamed = self.streamed.keys().filter(|&memory| self.streamed.contains(memory));
        self.remarks.streamed_bytes = streamed.map(|memory| self.module.memories[memory].element_bytes).sum();
        self.leave(abi::FINISHED);
        (self.builder.finish(vec![Scalar::U64.into()]), self.layout, self.remarks)
    }

    pub(super) fn leave(&mut self, status: u64) {
        let status = self.builder.int(Scalar::U64, status);
        self.builder.break_to(Label::FUNCTION, &[status]);
    }

    fn word(&mut self, position: usize) -> Pointer {
        Pointer::new(&mut self.builder, self.frame, 8 * position as i32)
    }

    pub fn read_exchange(&mut self, types: impl Iterator<Item = Scalar>) -> Values {
        (abi::EXCHANGE..)
            .zip(types)
            .map(|(position, scalar)| self.word(position).load(&mut self.builder, scalar))
            .collect()
    }

    pub fn write_exchange(&mut self, values: &[Value]) {
        for (position, &value) in (abi::EXCHANGE..).zip(values) {
            let word = self.builder.word(value);
            self.word(position).store(&mut self.builder, word);
        }
    }

    /// Has the runtime run `function`, and returns if that fails.
    pub fn dispatch(&mut self, function: FunctionId, general: bool, operands: &[Value]) {
        let header = [function.as_u32(), general.into()].map(|number| self.builder.int(Scalar::U64, number));
        self.write_exchange(&[&header, operands].concat());
        let [callback, context] =
            [abi::CALLBACK, abi::CONTEXT].map(|at| self.word(at).load(&mut self.builder, Scalar::U64));
        let status = self.builder.op(Op::Register(RegisterOp::Callback), &[callback, context, self.frame], Scalar::U64);
        let failed = self.builder.compare_int(CompareOp::Ne, status, abi::FINISHED);
        self.builder.exit_if(failed, Target::Break(Label::FUNCTION), &[status]);
    }

    /// The address of `memory`. A private one holds each of its scalars once for each lane, side by side.
    pub fn base(&mut self, memory: Memory, gang: Gang) -> Value {
        let (bytes, copies) = match self.module.memories[memory].kind {
            MemoryKind::Private(bytes) => (bytes, gang.lanes),
            MemoryKind::Shared { bytes, .. } => (bytes, 1),
            _ => return self.bases[memory].expect("loaded on entry"),
        };
        let offset = self
            .privates
            .entry((memory, copies))
            .or_insert_with(|| self.layout.reserve(bytes as usize * copies as usize));
        self.builder.binary_int(BinaryOp::Add, self.frame, *offset)
    }
}
