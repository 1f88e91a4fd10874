//! The operations that only the vectoriser's output has.
//!
//! There, every vector is one whole register, and a `Bool` vector is the mask for vectors with as many lanes.

use super::{AtomicOp, Memory};
use std::sync::Arc;

/// `base + index * scale + displacement`, where `base` and `index` are an operation's first two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// 1, 2, 4 or 8.
    pub scale: u8,
    /// In bytes.
    pub displacement: i32,
    /// How many bytes are accessed: a power of two. They are a vector's first, and a load zeroes the others.
    pub bytes: u8,
    /// The memory that it lies in. Loads from anywhere else are never shared.
    pub memory: Option<Memory>,
}

/// An operation on machine registers. Each variant lists its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RegisterOp {
    /// A vector of these bytes.
    Bytes(Arc<[u8]>),
    /// `a, b`. Each lane of the result is the lane that this table names, counting through `a` and then `b`.
    Shuffle(Arc<[u8]>),
    /// `indices, table...`. Each lane is the one that its index, which is as wide, names in one register or in two.
    /// The index is taken modulo [`look_up_bytes`](crate::lanes::Emitter::look_up_bytes). If that is less than a
    /// register, the table must be repeated and the index in range.
    LookUp,
    /// `a`. Its lanes from this one on, cast to wider ones: integers, masks, and `F32` or `I32` to `F64`.
    Widen(u8),
    /// `a, b`. Their lanes in order, cast to half the size: integers, masks, and `F64` to `F32`.
    Narrow,
    /// `a, b`. The same for signed integers, each made the nearest that the narrower type holds. In the vectoriser's
    /// source it has one operand, and gives any narrower type.
    Saturate,
    /// `a, b`. So many bytes from the start of `a`, and then as many of `b`. Any others are undefined.
    Join(u8),
    /// `a`. Floats cast to signed integers, of the same size for a vector and `I64` for a scalar. Any value if they do not fit.
    /// In the vectoriser's source it gives an `I32`.
    Truncate,
    /// `a, amount`. Shifts each lane by one scalar, which is less than the number of bits.
    #[allow(missing_docs)]
    ShiftAll { left: bool },
    /// `a, b`. The products of the lower halves of `U64` lanes.
    MulHalves,
    /// `mask`. A `U64` with one bit for each lane.
    MaskBits,

    /// `base, index`
    Load(Address),
    /// `base, index, value`
    Store(Address),
    /// The same for a whole register at an address that is a multiple of its size, and without filling the caches.
    Stream(Address),
    /// `base, index`. A hint that this cache line will soon be used. The address may be any.
    Prefetch(Address),
    /// `base, index, mask`. Lanes that are off touch no memory, and are zero.
    MaskedLoad(Address),
    /// The same from a memory that does not change, with a mask that is safe anywhere. So it is pure.
    Fetch(Address),
    /// `base, index, mask, value`
    MaskedStore(Address),
    /// `base, indices, mask`. The indices are a vector of signed integers as wide as the lanes loaded.
    Gather(Address),
    /// `base, indices, mask, value`
    Scatter(Address),
    /// `base, index`, and those of a `Swap`, an `Update(Add)` or a `CompareExchange` of an integer. Gives what it was.
    Atomic(AtomicOp, Address),
    /// `function, a, b`. Calls the address `function`, with two `U64`s. Gives a `U64`.
    Callback,
}

impl RegisterOp {
    pub(super) fn is_pure(&self) -> bool {
        !self.has_effect() && !matches!(self, Self::Load(_) | Self::MaskedLoad(_) | Self::Gather(_))
    }

    pub(super) fn has_effect(&self) -> bool {
        matches!(
            self,
            Self::Store(_)
                | Self::Stream(_)
                | Self::Prefetch(_)
                | Self::MaskedStore(_)
                | Self::Scatter(_)
                | Self::Atomic(..)
                | Self::Callback
        )
    }
}
