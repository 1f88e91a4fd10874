//! AVX-512's instructions that do the work of several operations.

use super::{X86, machine::*, select::*, tables};
use crate::ir::*;
use Arg::*;
use BinaryOp::*;
use iced_x86::Code::*;
use regalloc2::VReg;

impl<'a> Selector<'a> {
    /// How `value` is computed, if that can be left to the only instruction that uses it.
    pub fn foldable(&self, value: Value) -> Option<(&'a Op, &'a [Value])> {
        let is_foldable = self.isa == X86::Avx512 && self.uses[value] == 1 && self.is_from_this_block(value);
        self.source.definition(value).filter(|_| is_foldable)
    }

    /// `yes` computed over `no` in the lanes of `mask`, with no blend.
    pub fn merged(&mut self, mask: VReg, yes: Value, no: Value, scalar: Scalar) -> Option<VReg> {
        let (code, args) = match self.foldable(yes)? {
            (op @ Op::Binary(Add | Sub | Mul | Div | Min | Max), &[a, b]) => {
                (tables::vector(self.isa, op, scalar)?, [self.read(a), self.any(b)])
            }
            (Op::Select, &[condition, a, b]) if let Some(op) = self.extreme(condition, a, b) => {
                (self.code(&Op::Binary(op), scalar), [self.read(a), self.any(b)])
            }
            (op @ Op::Binary(And | Or | Xor), &[a, b]) if scalar.bytes() == 4 => {
                (self.code(op, scalar), [self.read(a), self.any(b)])
            }
            (&Op::Register(RegisterOp::ShiftAll { left }), &[a, amount]) => {
                let amount = Immediate(self.source.constant(amount)? as i64);
                (tables::shift_all(self.isa, left, scalar)?[1], [self.read(a), amount])
            }
            _ => return None,
        };
        let no = self.register(no);
        let under = Under { mask, zeroing: false };
        Some(self.compute(VECTOR, |result| [step(code, [Overwrite(result, no), args[0], args[1], under])]))
    }

    /// Rust's minimum or maximum of floats, which is a blend over the machine's where the second is no NaN. One
    /// instruction does both, unless a NaN signals, as none does that arithmetic gives.
    pub fn ranged(&mut self, condition: Value, yes: Value, no: Value) -> Option<VReg> {
        let (Op::Select, &[wins, a, b]) = self.foldable(yes)? else { return None };
        let op = self.extreme(wins, a, b)?;
        let is_computed = |&value: &Value| {
            matches!(self.source.definition(value), Some((Op::Binary(_) | Op::MulAdd(_) | Op::Unary(UnaryOp::Sqrt), _)))
        };
        let tests_second = self.source.definition(condition)? == (&Op::Compare(CompareOp::Eq), &[b, b][..]);
        (tests_second && no == a && [a, b].iter().all(is_computed)).then(|| {
            let codes = [EVEX_Vrangeps_zmm_k1z_zmm_zmmm512b32_imm8_sae, EVEX_Vrangepd_zmm_k1z_zmm_zmmm512b64_imm8_sae];
            // The sign is that of the one chosen.
            let args = [self.read(a), self.any(b), Immediate(0b0100 + i64::from(op == Max))];
            self.emit(VECTOR, codes[usize::from(self.source.ty(a).scalar == Scalar::F64)], &args)
        })
    }

    /// `a & b == 0`, or `!= 0`.
    pub fn tested(&mut self, op: CompareOp, both: Value, zero: Value, under: Option<Arg>) -> Option<VReg> {
        let (Op::Binary(And), &[a, b]) = self.foldable(both)? else { return None };
        let codes = match self.source.ty(both).scalar.bytes() {
            1 => [EVEX_Vptestnmb_kr_k1_zmm_zmmm512, EVEX_Vptestmb_kr_k1_zmm_zmmm512],
            2 => [EVEX_Vptestnmw_kr_k1_zmm_zmmm512, EVEX_Vptestmw_kr_k1_zmm_zmmm512],
            4 => [EVEX_Vptestnmd_kr_k1_zmm_zmmm512b32, EVEX_Vptestmd_kr_k1_zmm_zmmm512b32],
            _ => [EVEX_Vptestnmq_kr_k1_zmm_zmmm512b64, EVEX_Vptestmq_kr_k1_zmm_zmmm512b64],
        };
        let is_zero = self.source.constant(zero) == Some(0) && self.source.ty(both).is_vector();
        let code = codes[[CompareOp::Eq, CompareOp::Ne].iter().position(|&other| other == op && is_zero)?];
        let args: Vec<Arg> = [self.read(a), self.any(b)].into_iter().chain(under).collect();
        Some(self.emit(MASK, code, &args))
    }

    /// A rotation, or two bitwise operations at once.
    pub fn bitwise(&mut self, op: BinaryOp, a: Value, b: Value, scalar: Scalar) -> Option<VReg> {
        if !matches!(op, And | Or | Xor) {
            return None;
        }
        let both = [(a, b), (b, a)];
        if let Some((value, amount)) = both.into_iter().find_map(|(a, b)| self.rotation(a, b).filter(|_| op != And)) {
            let code = if scalar.bytes() == 4 {
                EVEX_Vprold_zmm_k1z_zmmm512b32_imm8
            } else {
                EVEX_Vprolq_zmm_k1z_zmmm512b64_imm8
            };
            let args = [self.read(value), Immediate(amount as i64)];
            return Some(self.emit(VECTOR, code, &args));
        }
        let (inner, [x, y], z) = both.into_iter().find_map(|(inner, other)| match self.foldable(inner)? {
            (&Op::Binary(inner @ (And | Or | Xor)), &[x, y])
                if self.rotation(x, y).or(self.rotation(y, x)).is_none() =>
            {
                Some((inner, [x, y], other))
            }
            _ => None,
        })?;
        // The table of truth is the operations applied to these three patterns.
        let table = op.apply(Scalar::U8, inner.apply(Scalar::U8, 0xf0, 0xaa), 0xcc);
        let (x, args) = (self.register(x), [self.read(z), self.any(y), Immediate(table as i64)]);
        let code = EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8;
        Some(self.compute(VECTOR, |result| [step(code, [Overwrite(result, x), args[0], args[1], args[2]])]))
    }

    /// The value and the amount, if `left` and `right` are the two halves of its rotation to the left.
    fn rotation(&self, left: Value, right: Value) -> Option<(Value, u64)> {
        let shift = |value, left| match self.foldable(value)? {
            (op, &[a, amount]) if *op == Op::Register(RegisterOp::ShiftAll { left }) => {
                Some((a, self.source.constant(amount)?))
            }
            _ => None,
        };
        let ((a, up), (b, down), scalar) = (shift(left, true)?, shift(right, false)?, self.source.ty(left).scalar);
        (a == b && matches!(scalar, Scalar::U32 | Scalar::U64) && up + down == scalar.bits().into()).then_some((a, up))
    }
}
