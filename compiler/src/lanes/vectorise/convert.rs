//! Casts between types of different sizes, which change how many registers a value takes.

use super::*;
use BinaryOp::*;
use Scalar::*;

/// Adding this to a whole `F64` of up to 51 bits leaves the integer in the lower bits of the sum.
pub const INTEGER_BIAS: f64 = (3u64 << 51) as f64;

impl Vectoriser<'_, '_> {
    /// Rust's `as`. It leaves the legaliser only casts between types of one size.
    pub(super) fn cast(&mut self, registers: Registers, to: Scalar) -> Registers {
        let from = self.ty(registers[0]).scalar;
        let middle = match (from, to) {
            (Bool, _) => self.resize(registers, Bool, to.bytes()),
            _ if from.bytes() == to.bytes() => registers,
            (F32 | I32, F64) | (F64, F32) => self.resize(registers, to, to.bytes()),
            (F32, I64 | U64) => self.cast(registers, F64),
            (F32 | F64, _) => {
                let fitted = self.map(&registers, |builder, register| saturate(builder, register, to));
                if from == F32 {
                    self.narrow(fitted, RegisterOp::Saturate, to, to.bytes())
                } else {
                    self.cast(fitted, to)
                }
            }
            (I64 | U64, F32) => {
                let sticky = self.map(&registers, round_to_odd);
                let wide = self.cast(sticky, F64);
                self.cast(wide, F32)
            }
            (U32, F64) => self.cast(registers, I64),
            (_, F32 | F64) => {
                let words = self.cast(registers, I32);
                self.cast(words, to)
            }
            _ => self.resize(registers, to, to.bytes()),
        };
        self.map(&middle, |builder, register| builder.cast(register, to))
    }

    /// Floats that fit, as `I32`s.
    pub(super) fn truncate(&mut self, floats: Registers) -> Registers {
        let whole = self.map(&floats, truncate);
        self.cast(whole, I32)
    }

    /// Halves the size of the lanes with `op`, until they have `bytes` bytes. In a mask, any unused lanes are off.
    pub(super) fn narrow(&mut self, mut registers: Registers, op: RegisterOp, to: Scalar, bytes: u32) -> Registers {
        while self.bytes_of(&registers) > bytes {
            let (from, half) = (self.ty(registers[0]), self.bytes_of(&registers) / 2);
            let ty = if to.is_int() && half > bytes { Scalar::int(half, true) } else { to }.times(2 * from.lanes);
            let pairs = registers.chunks(2).map(|pair| {
                let second = pair.get(1).copied().unwrap_or_else(|| self.builder().constant(from, 0));
                self.builder().op(Op::Register(op.clone()), &[pair[0], second], ty)
            });
            registers = pairs.collect();
        }
        registers
    }

    /// Widens or narrows to lanes of `bytes` bytes.
    pub(super) fn resize(&mut self, registers: Registers, to: Scalar, bytes: u32) -> Registers {
        let (registers, per_register) =
            (self.narrow(registers, RegisterOp::Narrow, to, bytes), self.gang.per_register(bytes));
        if self.bytes_of(&registers) == bytes {
            return registers;
        }
        let per_source = u32::from(self.ty(registers[0]).lanes);
        let firsts = (0..self.gang.registers(bytes)).map(|register| register * per_register);
        let widened = firsts.map(|first| {
            let widen = Op::Register(RegisterOp::Widen((first % per_source) as u8));
            self.builder().op(widen, &[registers[(first / per_source) as usize]], to.times(per_register as u8))
        });
        widened.collect()
    }
}

/// The `field` that lies `below` bytes into each of some signed integers, extended to fill it.
pub fn extend_field(builder: &mut Builder, words: Value, below: u32, field: Scalar) -> Value {
    let word = builder.ty(words).scalar;
    let above = word.bits() - field.bits() - 8 * below;
    if field.is_signed() {
        let raised = builder.binary_int(Shl, words, above);
        return builder.binary_int(Shr, raised, word.bits() - field.bits());
    }
    let bits = builder.cast(words, word.unsigned());
    let lowered = builder.binary_int(Shr, bits, 8 * below);
    let kept = if above == 0 { lowered } else { builder.binary_int(And, lowered, field.ones()) };
    builder.cast(kept, word)
}

/// Integers of the floats' size, whose lower bits are the floats cast to the smaller `to`.
fn saturate(builder: &mut Builder, floats: Value, to: Scalar) -> Value {
    let ty = builder.ty(floats);
    let [zero, least, greatest] = [0, to.least(), to.greatest()].map(|limit| builder.float(ty, limit as f64));
    let is_number = builder.compare(CompareOp::Eq, floats, floats);
    // `Max` turns a NaN into the least value, which is right if that is zero.
    let numbers = if to.is_signed() { builder.select(is_number, floats, zero) } else { floats };
    let raised = builder.binary(Max, numbers, least);
    let clamped = builder.binary(Min, raised, greatest);
    truncate(builder, clamped)
}

/// Integers of the floats' size, whose lower bits are the floats' whole parts. Those must fit 32 bits.
fn truncate(builder: &mut Builder, floats: Value) -> Value {
    let ty = builder.ty(floats);
    if ty.scalar == F32 {
        return builder.op(Op::Register(RegisterOp::Truncate), &[floats], ty.with(I32));
    }
    let (whole, bias) = (builder.unary(UnaryOp::Trunc, floats), builder.float(ty, INTEGER_BIAS));
    let biased = builder.binary(Add, whole, bias);
    builder.bitcast(biased, I64)
}

/// Folds the bits that an `F64` would lose into one, so that going through it to `F32` rounds as going directly would.
fn round_to_odd(builder: &mut Builder, integers: Value) -> Value {
    const LOST: u64 = (1 << 11) - 1;
    let low = builder.binary_int(And, integers, LOST);
    let carried = builder.binary_int(Add, low, LOST);
    let marked = builder.binary(Or, integers, carried);
    let sticky = builder.binary_int(And, marked, !LOST);
    let magnitude = builder.unary(UnaryOp::Abs, integers);
    let magnitude = builder.cast(magnitude, U64);
    let is_exact = builder.compare_int(CompareOp::Lt, magnitude, 1u64 << 53);
    builder.select(is_exact, integers, sticky)
}
