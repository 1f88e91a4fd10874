//! The direct emitters for AVX2 and AVX-512: instructions from tables, registers from regalloc2, bytes from iced-x86.
//!
//! A scalar integer or `Bool` lives in a general register, extended to 64 bits as its type says. A scalar float lives in
//! every lane of a vector register, so it needs no broadcast and no instructions of its own. A mask is a mask register
//! on AVX-512, and on AVX2 a vector of 0 and -1.

mod assemble;
mod float;
mod fused;
mod listing;
mod machine;
mod masks;
mod memory;
mod parts;
mod scalar;
mod select;
mod shuffle;
mod tables;
mod vector;

use crate::ir::*;
use crate::lanes::{Emitter, MachineCode, Unsupported};

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum X86 {
    /// x86-64-v3: AVX2, FMA, BMI1, BMI2, LZCNT and POPCNT.
    Avx2,
    /// x86-64-v4: those, and AVX-512 F, BW, CD, DQ and VL.
    Avx512,
}

impl X86 {
    /// The first of two things on AVX2, and the second on AVX-512.
    fn pick<T>(self, [avx2, avx512]: [T; 2]) -> T {
        if self == Self::Avx2 { avx2 } else { avx512 }
    }

    fn register_bytes(self) -> u32 {
        self.pick([32, 64])
    }

    fn registers(self) -> u32 {
        self.pick([16, 32])
    }
}

/// The emitter for one kind of processor.
#[derive(Clone, Copy, Debug)]
pub struct Processor {
    /// What it has at least.
    pub isa: X86,
    /// Whether it has AVX-512 VBMI too, which moves bytes across a whole register, and with it BITALG and VPOPCNTDQ,
    /// which count bits.
    pub has_vbmi: bool,
}

impl Emitter for Processor {
    fn register_bytes(&self) -> u32 {
        self.isa.register_bytes()
    }

    fn registers(&self) -> u32 {
        self.isa.registers()
    }

    fn has_mask_registers(&self) -> bool {
        self.isa == X86::Avx512
    }

    fn shuffle_bytes(&self) -> u32 {
        self.isa.pick([16, 64])
    }

    fn look_up_bytes(&self, scalar: Scalar) -> Option<u32> {
        match (self.isa, scalar.bytes()) {
            (X86::Avx512, bytes) => (bytes > 1 || self.has_vbmi).then_some(128),
            (X86::Avx2, 1) => Some(16),
            (X86::Avx2, bytes) => (bytes == 4).then_some(32),
        }
    }

    fn has(&self, op: &Op, from: Type, to: Scalar) -> bool {
        use {BinaryOp::*, UnaryOp::*};
        let is_general = !from.is_vector() && !from.scalar.is_float();
        match op {
            Op::Select | Op::Bitcast | Op::MulAdd(_) | Op::Unary(Not) | Op::Binary(And | Or | Xor) => true,
            Op::Register(RegisterOp::Prefetch(_)) => true,
            Op::Float(_) => self.has_mask_registers(),
            Op::Unary(Neg | Abs) if to.is_float() => true,
            Op::Cast if from.scalar.is_float() == to.is_float() => true,
            Op::Cast if !from.is_vector() => from.scalar == Scalar::I64,
            Op::Register(RegisterOp::Truncate) if !from.is_vector() => true,
            Op::Unary(CountOnes | LeadingZeros | TrailingZeros) | Op::Binary(MulHigh) if is_general => to.bytes() == 8,
            _ if is_general => matches!(op, Op::Compare(_) | Op::Binary(Add | Sub | Mul | Div | Shl | Shr)),
            Op::Unary(CountOnes) => self.has_vbmi,
            Op::Cast if from.scalar.is_float() => self.isa == X86::Avx512 && !to.is_signed(),
            _ => tables::vector(self.isa, op, from.scalar).is_some(),
        }
    }

    fn emit(&self, function: &Function) -> Result<MachineCode, Unsupported> {
        let (selected, pool) = select::select(*self, function);
        Ok(assemble::assemble(&parts::split(selected), pool))
    }

    fn listing(&self, function: &Function) -> Result<String, Unsupported> {
        self.emit(function).map(|code| listing::listing(&code))
    }
}
