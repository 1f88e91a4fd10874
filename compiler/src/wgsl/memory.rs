//! Turns bytes in Rust's layout into WGSL arrays.
//!
//! A memory that a shader always accesses as one type that WGSL has is an array of that. Any other is an array of
//! words, from which fields are cut, or of vectors of words if it is written only as those. Afterwards each access is
//! to one whole element or loads one word of one, and its index is a `U32` unless there are several pages.

use super::interface::SLOT_BYTES;
use super::placement::Placement;
use super::program::{Program, one};
use super::{Binding, Features, Resource};
use crate::ir::*;
use BinaryOp::*;
use Scalar::U32;
use std::collections::BTreeMap;

pub const WORD_BYTES: u32 = 4;

/// How one memory is declared.
pub struct Array {
    pub memory: Memory,
    pub element: Type,
    /// Whether its elements are `atomic`, which WGSL wants to know for all its accesses.
    pub atomic: bool,
    /// `None` for a thread's or a workgroup's own.
    pub binding: Option<Binding>,
    pub is_workgroups: bool,
    /// The number of elements, unless the size of the buffer decides it.
    pub len: Option<u32>,
}

/// One instruction's use of a memory.
struct Use {
    access: Access,
    ty: Type,
    writes: bool,
}

impl Use {
    fn of(function: &Function, data: &InstData) -> Option<Self> {
        match data.op {
            Op::Load(access) | Op::Atomic(AtomicOp::Load, access) => {
                Some(Self { access, ty: function.ty(data.results[0]), writes: false })
            }
            Op::Store(access) | Op::Atomic(_, access) => {
                Some(Self { access, ty: function.ty(data.operands[1]), writes: true })
            }
            _ => None,
        }
    }
}

/// Gives the memories that the program uses.
pub fn legalise(program: &mut Program, placement: &Placement) -> Vec<Array> {
    let mut uses = BTreeMap::<Memory, Vec<Use>>::new();
    for function in program.module.functions.values() {
        function.walk(&function.body.insts, &mut |_, data| {
            Use::of(function, data).into_iter().for_each(|it| uses.entry(it.access.memory).or_default().push(it));
        });
    }
    let mut arrays: BTreeMap<Memory, Array> = uses
        .iter()
        .map(|(&memory, uses)| (memory, Array::new(program, memory, uses, placement.element(memory))))
        .collect();
    program.rewrite(|program, builder, site| {
        let Use { access, ty, .. } = Use::of(site.source, site.data)?;
        let array = arrays.get_mut(&access.memory).expect("every memory was surveyed");
        let index = builder.cast(site.operands[0], placement.index(access.memory));
        let start = Start::of(program, builder, access.memory, placement.index(access.memory));
        let mut place = Place { unit: array.element, builder, array, access, index, start };
        Some(match site.data.op {
            // If anything here writes the memory, all its accesses become atomic.
            Op::Load(_) | Op::Atomic(AtomicOp::Load, _) => one(place.load(ty)),
            Op::Atomic(op, _) => {
                let element = place.element(0);
                // A page's elements are unsigned, whatever the memories in it hold.
                let bits = |&operand: &Value| place.builder.bitcast(operand, place.unit.scalar);
                let operands: Values = site.operands[1..].iter().map(bits).collect();
                let old = place.atomic(op, element, &operands);
                one(place.builder.bitcast(old, ty.scalar))
            }
            _ => {
                place.store(site.operands[1]);
                Values::new()
            }
        })
    });
    arrays.into_values().collect()
}

impl Array {
    /// One that fills a buffer.
    pub fn bound(binding: Binding, element: Scalar) -> Self {
        let (memory, element) = (binding.memory, element.into());
        Self { memory, element, atomic: false, binding: Some(binding), is_workgroups: false, len: None }
    }

    /// Makes the launch buffer's array this large.
    pub fn hold_launch(&mut self, bytes: u32) {
        let resource = Resource::Launch(bytes.next_multiple_of(16));
        self.binding.as_mut().expect("the launch buffer is bound").resource = resource;
    }

    /// Whether it is a buffer that the shader stores to.
    pub fn is_written(&self) -> bool {
        self.binding.as_ref().is_some_and(|binding| binding.written)
    }

    /// How much of a workgroup's memory it takes, as WebGPU counts that.
    pub fn shared_bytes(&self) -> u32 {
        self.len.filter(|_| self.is_workgroups).map_or(0, |len| (len * self.element.bytes()).next_multiple_of(16))
    }

    fn new(program: &Program, memory: Memory, uses: &[Use], imposed: Option<Scalar>) -> Self {
        let data @ MemoryData { name, kind, .. } = &program.module.memories[memory];
        let is_interface = [program.launch, program.report].contains(&memory);
        let imposed = if is_interface { Some(U32) } else { imposed };
        let element = imposed.map_or_else(|| element_type(uses, Start::grain(data), program.features), Type::from);
        let (resource, bytes) = match *kind {
            // A uniform array's elements are 16 bytes apart.
            MemoryKind::Scratch(bytes) if memory == program.launch => {
                (Some(Resource::Launch(bytes.next_multiple_of(16))), Some(bytes.next_multiple_of(16)))
            }
            _ if memory == program.report => (Some(Resource::Report), None),
            MemoryKind::Argument { slice, .. } => (Some(Resource::Slice(slice)), None),
            MemoryKind::Constant(ref bytes) => (Some(Resource::Table(bytes.clone())), None),
            MemoryKind::Scratch(bytes) => (Some(Resource::Scratch(bytes)), None),
            MemoryKind::Private(bytes) | MemoryKind::Shared { bytes, .. } => (None, Some(bytes)),
        };
        let written = uses.iter().any(|it| it.writes);
        Self {
            memory,
            element,
            atomic: false,
            is_workgroups: matches!(kind, MemoryKind::Shared { .. }),
            binding: resource.map(|resource| Binding { name, memory, resource, written }),
            len: bytes.map(|bytes| bytes.div_ceil(element.bytes()).max(1)),
        }
    }
}

fn element_type(uses: &[Use], grain: u32, features: Features) -> Type {
    let is_one = |it: &Use, ty: Type| {
        it.ty == ty
            && matches!(ty.lanes, 2 | 4)
            && (it.access.stride | it.access.offset | grain).is_multiple_of(ty.bytes())
    };
    let (first, words) = (uses[0].ty, uses.iter().find(|it| it.ty.scalar == U32 && is_one(it, it.ty)));
    if let Some(words) = words.filter(|words| uses.iter().all(|it| !it.writes || is_one(it, words.ty))) {
        words.ty
    } else if first.scalar == Scalar::Bool
        || features.packs(first.scalar)
        || uses.iter().any(|it| it.ty.scalar.bytes() != first.scalar.bytes())
    {
        U32.into()
    } else if uses.iter().all(|it| is_one(it, first)) {
        first
    } else if uses.iter().all(|it| it.ty.scalar == first.scalar) {
        first.scalar.into()
    } else {
        // An integer might not survive a trip through a float.
        first.scalar.unsigned().into()
    }
}

/// The scalar that the low bytes of an unsigned integer hold.
pub fn from_low_bits(builder: &mut Builder, bits: Value, scalar: Scalar) -> Value {
    if scalar == Scalar::Bool {
        let byte = builder.binary_int(And, bits, u8::MAX);
        return builder.compare_int(CompareOp::Ne, byte, 0);
    }
    let own = builder.cast(bits, scalar.unsigned());
    builder.bitcast(own, scalar)
}

pub fn join_words(builder: &mut Builder, low: Value, high: Value) -> Value {
    let [low, high] = [low, high].map(|word| builder.cast(word, Scalar::U64));
    let high = builder.binary_int(Shl, high, 32);
    builder.binary(Or, low, high)
}

/// The low or the high word of one of the launch buffer's slots, loaded as [`legalise`] would leave it.
pub fn launch_word(builder: &mut Builder, launch: Memory, slot: usize, word: u32) -> Value {
    let index = builder.int(U32, slot as u32 * (SLOT_BYTES / WORD_BYTES) + word);
    builder.op(Op::Load(Access { memory: launch, stride: WORD_BYTES, offset: 0 }), &[index], U32)
}

/// Where a memory starts in its array. A slice may be any part of a buffer, and a binding cannot start just anywhere.
struct Start {
    bytes: Value,
    /// A power of two that divides this divides the start too.
    grain: u32,
}

impl Start {
    fn of(program: &Program, builder: &mut Builder, memory: Memory, index: Scalar) -> Self {
        let data = &program.module.memories[memory];
        let bytes = match data.kind {
            MemoryKind::Argument { slice, .. } => {
                launch_word(builder, program.launch, program.offsets + slice as usize, 0)
            }
            _ => builder.int(U32, 0),
        };
        Self { bytes: builder.cast(bytes, index), grain: Self::grain(data) }
    }

    fn grain(data: &MemoryData) -> u32 {
        if matches!(data.kind, MemoryKind::Argument { .. }) { data.element_bytes } else { 0 }
    }
}

/// One access that is being replaced. Its methods take a number of bytes past its start.
struct Place<'a> {
    builder: &'a mut Builder,
    array: &'a mut Array,
    /// What is read or written at a time: an element, or a word of one.
    unit: Type,
    access: Access,
    index: Value,
    start: Start,
}

impl Place<'_> {
    fn load(&mut self, ty: Type) -> Value {
        if ty == self.unit && (self.access.stride | self.access.offset).is_multiple_of(ty.bytes()) {
            let element = self.element(0);
            return self.read(element);
        }
        self.unit = self.unit.scalar.into();
        let lanes = (0..ty.lanes.into()).map(|lane: u32| self.load_scalar(lane * ty.scalar.bytes(), ty.scalar));
        let lanes: Values = lanes.collect();
        self.builder.pack(&lanes)
    }

    fn load_scalar(&mut self, at: u32, scalar: Scalar) -> Value {
        let element = self.element(at);
        let mut bits = self.read(element);
        if scalar.bytes() < self.unit.bytes() {
            let shift = self.shift(at);
            bits = self.builder.binary(Shr, bits, shift);
            return from_low_bits(self.builder, bits, scalar);
        }
        if scalar.bytes() > self.unit.bytes() {
            let high = self.load_scalar(at + WORD_BYTES, U32);
            bits = join_words(self.builder, bits, high);
        }
        self.builder.bitcast(bits, scalar)
    }

    fn store(&mut self, value: Value) {
        let (ty, element) = (self.builder.ty(value), self.array.element);
        if ty == element {
            return self.store_element(0, value);
        }
        let lanes = (0..).step_by(ty.scalar.bytes() as usize).zip(self.builder.unpack(value));
        if ty.scalar.bytes() < element.bytes() {
            return self.store_fields(lanes, ty.scalar);
        }
        for (at, lane) in lanes {
            if ty.scalar.bytes() == element.bytes() {
                let lane = self.builder.bitcast(lane, element.scalar);
                self.store_element(at, lane);
                continue;
            }
            let bits = self.builder.bitcast(lane, Scalar::U64);
            for half in [0, WORD_BYTES] {
                let shifted = self.builder.binary_int(Shr, bits, 8 * half);
                let word = self.builder.cast(shifted, U32);
                self.store_element(at + half, word);
            }
        }
    }

    /// Stores scalars that are smaller than a word, taking together those that are known to share one.
    fn store_fields(&mut self, lanes: impl Iterator<Item = (u32, Value)>, scalar: Scalar) {
        let mut words = Vec::<(Value, [Value; 2])>::new();
        for (at, lane) in lanes {
            let (word, shift, builder) = (self.element(at), self.shift(at), &mut *self.builder);
            let unsigned = builder.cast(lane, scalar.unsigned());
            let field = [builder.int(U32, scalar.unsigned().ones()), builder.cast(unsigned, U32)];
            let field = field.map(|part| builder.binary(Shl, part, shift));
            match words.last_mut() {
                Some((last, merged)) if *last == word => {
                    *merged = [0, 1].map(|i| builder.binary(Or, merged[i], field[i]))
                }
                _ => words.push((word, field)),
            }
        }
        for (word, [mask, bits]) in words {
            let others = self.builder.unary(UnaryOp::Not, mask);
            if (self.array.binding.is_none() && !self.array.is_workgroups) || self.builder.known(others) == Some(0) {
                let before = self.read(word);
                let kept = self.builder.binary(And, before, others);
                let after = self.builder.binary(Or, kept, bits);
                self.write(word, after);
            } else {
                // Other threads may be writing the rest of the word.
                let not_cleared = self.builder.binary(Or, others, bits);
                self.atomic(AtomicOp::Update(And), word, &[not_cleared]);
                self.atomic(AtomicOp::Update(Or), word, &[bits]);
            }
        }
    }

    fn store_element(&mut self, at: u32, value: Value) {
        let element = self.element(at);
        self.write(element, value);
    }

    /// Whether only the constant part of the address can keep it from being a multiple of `unit`, a power of two.
    fn steps_by(&self, unit: u32) -> bool {
        (self.access.stride | self.start.grain).is_multiple_of(unit)
    }

    /// `start + index * stride + offset + at`, divided by a `unit` that it steps by.
    fn position(&mut self, at: u32, unit: u32) -> Value {
        let scaled = self.builder.binary_int(Mul, self.index, self.access.stride / unit);
        let start = self.builder.binary_int(Div, self.start.bytes, unit);
        let moved = self.builder.binary(Add, scaled, start);
        self.builder.binary_int(Add, moved, (self.access.offset + at) / unit)
    }

    /// The index of the element that holds a byte.
    fn element(&mut self, at: u32) -> Value {
        let size = self.unit.bytes();
        let unit = if self.steps_by(size) { size } else { 1 };
        let position = self.position(at, unit);
        let element = self.builder.binary_int(Div, position, size / unit);
        match (self.builder.known(element), self.array.len) {
            // An earlier check keeps this from running, but WGSL would refuse it.
            (Some(index), Some(len)) if index >= u64::from(len * self.array.element.bytes() / size) => {
                self.builder.int(U32, 0)
            }
            _ => element,
        }
    }

    /// How many bits into its word a byte lies.
    fn shift(&mut self, at: u32) -> Value {
        let position = match self.steps_by(WORD_BYTES) {
            true => self.builder.int(U32, self.access.offset + at),
            false => self.position(at, 1),
        };
        let position = self.builder.cast(position, U32);
        let byte = self.builder.binary_int(Rem, position, WORD_BYTES);
        self.builder.binary_int(Mul, byte, 8)
    }

    fn whole(&self) -> Access {
        Access { memory: self.array.memory, stride: self.unit.bytes(), offset: 0 }
    }

    fn read(&mut self, element: Value) -> Value {
        self.builder.op(Op::Load(self.whole()), &[element], self.unit)
    }

    fn write(&mut self, element: Value, value: Value) {
        self.builder.effect(Op::Store(self.whole()), &[element, value]);
    }

    fn atomic(&mut self, op: AtomicOp, element: Value, operands: &[Value]) -> Value {
        // The report has one atomic word, apart from its array.
        self.array.atomic = self.array.binding.as_ref().is_none_or(|binding| binding.resource != Resource::Report);
        self.builder.op(Op::Atomic(op, self.whole()), &[&[element], operands].concat(), self.array.element)
    }
}
