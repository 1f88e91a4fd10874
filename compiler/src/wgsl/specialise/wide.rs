//! Joins a gang's accesses to a slice into those of aligned *blocks* of up to four words.
//!
//! A load takes its whole block, which the builder shares with its neighbours. Stores wait until the slice is next used,
//! and are joined only if they fill their blocks. It needs every access to a slice to be outside any construct.

use super::simplify::Low;
use super::{Alignment, Fact};
use crate::ir::*;
use crate::wgsl::memory::{WORD_BYTES, from_low_bits, join_words};
use BinaryOp::*;
use Scalar::{U32, U64};
use cranelift_entity::EntityRef;
use std::collections::BTreeMap;

/// A shader may load this many aligned bytes for the sake of one.
pub const MAX_BLOCK_BYTES: u32 = 16;

/// The size of the blocks of each slice that has them.
pub type Blocks = BTreeMap<Memory, u32>;

/// Afterwards the module says that those slices start on a block.
pub fn choose_blocks(module: &mut Module, gang: &Function, facts: &[Fact]) -> Blocks {
    let (mut blocks, mut with_atomics) = (Blocks::new(), Vec::new());
    for &inst in &gang.body.insts {
        match (&gang[inst].op, facts[inst.index()].alignment) {
            (Op::Atomic(_, access), _) => with_atomics.push(access.memory),
            (Op::Load(access) | Op::Store(access), Some(Alignment { modulus, .. }))
                if u32::from(modulus) > access.stride.max(WORD_BYTES - 1) =>
            {
                let size = blocks.entry(access.memory).or_default();
                *size = u32::from(modulus).max(*size);
            }
            _ => {}
        }
    }
    blocks.retain(|memory, _| !with_atomics.contains(memory));
    blocks.keys().for_each(|&memory| module.memories[memory].element_bytes = MAX_BLOCK_BYTES);
    blocks
}

/// An access whose place in its block is known.
#[derive(Clone, Copy)]
struct Placed {
    access: Access,
    size: u32,
    base: Value,
    /// Where its block starts, in bytes past `base` strides, and how far into that it lies.
    block: u32,
    residue: u32,
}

impl Placed {
    /// The block, and the byte of that, which lie `at` bytes into the access.
    fn locate(self, at: u32) -> (u32, u32) {
        let (blocks, byte) = ((self.residue + at) / self.size, (self.residue + at) % self.size);
        (self.block.wrapping_add(blocks * self.size), byte)
    }

    fn whole(self, builder: &mut Builder, block: u32) -> (Access, Value) {
        let scaled = builder.binary_int(Mul, self.base, self.access.stride);
        let address = builder.binary_int(Add, scaled, block);
        let index = builder.binary_int(Div, address, self.size);
        (Access { memory: self.access.memory, stride: self.size, offset: 0 }, builder.cast(index, U64))
    }

    fn word(self, builder: &mut Builder, at: u32) -> Value {
        let (block, byte) = self.locate(at);
        let (access, index) = self.whole(builder, block);
        let words = builder.op(Op::Load(access), &[index], U32.times((self.size / WORD_BYTES) as u8));
        let word = builder.extract(words, (byte / WORD_BYTES) as u8);
        builder.binary_int(Shr, word, 8 * (byte % WORD_BYTES))
    }

    fn load(self, builder: &mut Builder, ty: Type) -> Value {
        let lanes = (0..ty.bytes()).step_by(ty.scalar.bytes() as usize).map(|at| {
            let mut bits = self.word(builder, at);
            if ty.scalar.bytes() > WORD_BYTES {
                let high = self.word(builder, at + WORD_BYTES);
                bits = join_words(builder, bits, high);
            }
            from_low_bits(builder, bits, ty.scalar)
        });
        let lanes: Values = lanes.collect();
        builder.pack(&lanes)
    }
}

struct Store {
    access: Access,
    index: Low,
    placed: Option<Placed>,
    value: Value,
}

pub struct Accesses {
    blocks: Blocks,
    waiting: BTreeMap<Memory, Vec<Store>>,
}

impl Accesses {
    pub fn new(blocks: Blocks) -> Self {
        Self { blocks, waiting: BTreeMap::new() }
    }

    /// Adds a load, a store or an atomic. `operands` are those after its index.
    pub fn add(
        &mut self,
        builder: &mut Builder,
        op: &Op,
        index: Low,
        alignment: Option<Alignment>,
        operands: &[Value],
        results: &[Type],
    ) -> Values {
        let access = op.access().expect("an access");
        let size = self.blocks.get(&access.memory).copied();
        let placed =
            size.zip(alignment).filter(|(size, it)| u32::from(it.modulus) >= *size).map(|(size, alignment)| {
                let residue = u32::from(alignment.residue) % size;
                let offset = index.constant.wrapping_mul(access.stride).wrapping_add(access.offset);
                Placed { access, size, base: index.base, block: offset.wrapping_sub(residue), residue }
            });
        if let (Op::Store(_), Some(_)) = (op, size) {
            self.waiting.entry(access.memory).or_default().push(Store { access, index, placed, value: operands[0] });
            return Values::new();
        }
        self.waiting.remove(&access.memory).inspect(|stores| store(builder, stores));
        if let Some(placed) = placed {
            return [placed.load(builder, results[0])][..].into();
        }
        let index = index.index(builder);
        builder.inst(op.clone(), &[&[index], operands].concat(), results)
    }

    pub fn finish(&self, builder: &mut Builder) {
        self.waiting.values().for_each(|stores| store(builder, stores));
    }
}

/// Stores with different bases may overlap, so they stay in order.
fn store(builder: &mut Builder, stores: &[Store]) {
    let origin = |store: &Store| store.placed.map(|placed| (placed.base, placed.access.stride));
    for run in stores.chunk_by(|a, b| origin(a) == origin(b)) {
        if let Some((placed, blocks)) = run[0].placed.zip(filled_blocks(builder, run)) {
            for (block, words) in blocks {
                let ((access, index), words) = (placed.whole(builder, block), builder.pack(&words));
                builder.effect(Op::Store(access), &[index, words]);
            }
            continue;
        }
        for store in run {
            let index = store.index.index(builder);
            builder.effect(Op::Store(store.access), &[index, store.value]);
        }
    }
}

/// The words of each block, if `stores` write each of their bytes once.
fn filled_blocks(builder: &mut Builder, stores: &[Store]) -> Option<BTreeMap<u32, Values>> {
    let (size, zero) = (stores[0].placed?.size, builder.int(U32, 0));
    // With each, a bit for each byte that has been written.
    let mut blocks = BTreeMap::<u32, (Values, u32)>::new();
    for &Store { placed, value, .. } in stores {
        let bytes = builder.ty(value).scalar.bytes();
        let part_bytes = bytes.min(WORD_BYTES);
        for (at, lane) in (0..).step_by(bytes as usize).zip(builder.unpack(value)) {
            for part in (0..bytes).step_by(part_bytes as usize) {
                let (block, byte) = placed?.locate(at + part);
                let empty = || (Values::from_elem(zero, (size / WORD_BYTES) as usize), 0);
                let ((words, written), own) =
                    (blocks.entry(block).or_insert_with(empty), ((1 << part_bytes) - 1) << byte);
                if *written & own != 0 {
                    return None;
                }
                *written |= own;
                let bits = builder.word(lane);
                let bits = builder.binary_int(Shr, bits, 8 * part);
                let bits = builder.cast(bits, U32);
                let (field, word) =
                    (builder.binary_int(Shl, bits, 8 * (byte % WORD_BYTES)), (byte / WORD_BYTES) as usize);
                words[word] = builder.binary(Or, words[word], field);
            }
        }
    }
    blocks
        .into_iter()
        .map(|(block, (words, written))| (written.count_ones() == size).then_some((block, words)))
        .collect()
}
