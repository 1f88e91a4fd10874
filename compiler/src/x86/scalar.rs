//! Instructions whose result is in a general register or the flags.

use super::{X86, machine::*, select::*, tables};
use crate::ir::*;
use Arg::*;
use BinaryOp::*;
use iced_x86::Code::{self, *};
use regalloc2::{Operand, VReg};

/// A state of the flags, by its position in [`CONDITIONS`].
#[derive(Clone, Copy)]
pub struct Condition(usize);

/// The jump, set and move for each condition. Each is followed or preceded by its opposite.
const CONDITIONS: [[Code; 3]; 10] = [
    [Je_rel32_64, Sete_rm8, Cmove_r64_rm64],
    [Jne_rel32_64, Setne_rm8, Cmovne_r64_rm64],
    [Jl_rel32_64, Setl_rm8, Cmovl_r64_rm64],
    [Jge_rel32_64, Setge_rm8, Cmovge_r64_rm64],
    [Jle_rel32_64, Setle_rm8, Cmovle_r64_rm64],
    [Jg_rel32_64, Setg_rm8, Cmovg_r64_rm64],
    [Jb_rel32_64, Setb_rm8, Cmovb_r64_rm64],
    [Jae_rel32_64, Setae_rm8, Cmovae_r64_rm64],
    [Jbe_rel32_64, Setbe_rm8, Cmovbe_r64_rm64],
    [Ja_rel32_64, Seta_rm8, Cmova_r64_rm64],
];

impl Condition {
    fn of(op: CompareOp, signed: bool) -> Self {
        let unsigned = if signed { 0 } else { 4 };
        Self(match op {
            CompareOp::Eq => 0,
            CompareOp::Ne => 1,
            CompareOp::Lt => 2 + unsigned,
            CompareOp::Le => 4 + unsigned,
        })
    }

    pub fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn jump(self) -> Code {
        CONDITIONS[self.0][0]
    }
}

impl Selector<'_> {
    pub fn scalar(&mut self, op: &Op, operands: &[Value], scalar: Scalar) -> VReg {
        let from = self.source.ty(operands[0]).scalar;
        match (op, operands) {
            (&Op::Binary(op), &[a, b]) => {
                let result = self.scalar_binary(op, a, b, scalar);
                if matches!(op, Add | Sub | Mul | Shl) { self.extend(result, scalar) } else { result }
            }
            (Op::Unary(UnaryOp::Not), &[a]) => {
                let (a, all) = (self.register(a), if scalar == Scalar::Bool { 1 } else { -1 });
                let result = self.in_place(a, Xor_rm64_imm32, Immediate(all));
                if scalar == Scalar::Bool { result } else { self.extend(result, scalar) }
            }
            (&Op::Unary(op), &[a]) => {
                let code = match op {
                    UnaryOp::CountOnes => Popcnt_r64_rm64,
                    UnaryOp::LeadingZeros => Lzcnt_r64_rm64,
                    _ => Tzcnt_r64_rm64,
                };
                let a = self.any(a);
                self.emit(GENERAL, code, &[a])
            }
            (&Op::Compare(op), &[a, b]) => {
                let (test, Condition(condition)) = self.test_comparison(op, a, b);
                let set = |result| step(CONDITIONS[condition][1], [Write(result, 1)]);
                self.compute(GENERAL, |result| [step(Xor_r32_rm32, [Write(result, 4); 2]), test, set(result)])
            }
            (Op::Select, &[condition, yes, no]) => {
                let (test, mut condition) = self.test(condition);
                // The older value is the likelier to be one that a loop carries, and should stay in its register.
                let [kept, other] = if yes < no && !self.is_pooled(yes) { [yes, no] } else { [no, yes] };
                if kept == yes {
                    condition = condition.negated();
                }
                let (kept, other, result) = (self.register(kept), self.any(other), self.register_of(GENERAL));
                let choose = step(CONDITIONS[condition.0][2], [Overwrite(result, kept), other]);
                self.add(Group::new([test, choose], &[], Role::Compute));
                result
            }
            (Op::Bitcast | Op::Extract(0), &[a]) if self.class(self.source.ty(a)) == VECTOR => {
                let first = Read(self.register(a), 16);
                let bits = self.emit(GENERAL, self.isa.pick([VEX_Vmovq_rm64_xmm, EVEX_Vmovq_rm64_xmm]), &[first]);
                self.extend(bits, scalar)
            }
            (Op::Cast | Op::Bitcast, &[a]) => {
                let (a, keeps_value) =
                    (self.register(a), scalar.least() <= from.least() && from.greatest() <= scalar.greatest());
                if keeps_value { a } else { self.extend(a, scalar) }
            }
            (Op::Register(RegisterOp::Truncate), &[a]) => {
                let codes = match from {
                    Scalar::F32 => [VEX_Vcvttss2si_r64_xmmm32, EVEX_Vcvttss2si_r64_xmmm32_sae],
                    _ => [VEX_Vcvttsd2si_r64_xmmm64, EVEX_Vcvttsd2si_r64_xmmm64_sae],
                };
                let first = Read(self.register(a), 16);
                self.emit(GENERAL, self.isa.pick(codes), &[first])
            }
            (Op::Register(RegisterOp::MaskBits), &[mask]) => {
                let (lanes, mask) = (self.source.ty(mask).lanes, self.register(mask));
                self.mask_bits(mask, lanes)
            }
            _ => unreachable!("{op} of {scalar} in x86"),
        }
    }

    /// Restores the upper bits, after an instruction that ignored the type.
    pub fn extend(&mut self, register: VReg, scalar: Scalar) -> VReg {
        let (code, written) = tables::extend(scalar);
        if scalar.bytes() == 8 {
            register
        } else {
            self.emit_sized(GENERAL, written, code, &[Read(register, scalar.bytes())])
        }
    }

    pub fn immediate(&self, value: Value) -> Option<i32> {
        i32::try_from(self.source.int_constant(value)? as i64).ok()
    }

    /// An instruction that overwrites its first operand, applied to a copy of `a`.
    fn in_place(&mut self, a: VReg, code: Code, b: Arg) -> VReg {
        self.compute(GENERAL, |result| [step(code, [Overwrite(result, a), b])])
    }

    fn scalar_binary(&mut self, op: BinaryOp, a: Value, b: Value, scalar: Scalar) -> VReg {
        let (signed, immediate) = (scalar.is_signed(), self.immediate(b));
        let [by_register, by_immediate] = match op {
            Add if let Some((base, index, scale)) = self.scaled_sum(a, b).or_else(|| self.scaled_sum(b, a)) => {
                let (base, index) = (self.register(base), Some(self.register(index)));
                return self.emit(GENERAL, Lea_r64_m, &[At { base, index, scale, displacement: 0 }]);
            }
            Add => {
                let (base, index) = (self.register(a), immediate.is_none().then(|| self.register(b)));
                return self.emit(
                    GENERAL,
                    Lea_r64_m,
                    &[At { base, index, scale: 1, displacement: immediate.unwrap_or(0) }],
                );
            }
            Div | MulHigh => return self.double_width(op, a, b, signed),
            Shl | Shr => return self.scalar_shift(op, a, b, scalar),
            Sub => [Sub_r64_rm64, Sub_rm64_imm32],
            Mul => [Imul_r64_rm64, Imul_r64_rm64_imm32],
            And => [And_r64_rm64, And_rm64_imm32],
            Or => [Or_r64_rm64, Or_rm64_imm32],
            Xor => [Xor_r64_rm64, Xor_rm64_imm32],
            _ => unreachable!("{op:?} of {scalar} in x86"),
        };
        match (self.register(a), immediate.map(|immediate| Immediate(immediate.into()))) {
            (a, Some(b)) if op == Mul => self.emit(GENERAL, by_immediate, &[Any(a), b]),
            (a, Some(b)) => self.in_place(a, by_immediate, b),
            (a, None) => {
                let b = self.any(b);
                self.in_place(a, by_register, b)
            }
        }
    }

    /// `base`, and `scaled` as an index and a scale that an address can have.
    fn scaled_sum(&self, base: Value, scaled: Value) -> Option<(Value, Value, u8)> {
        let (Op::Binary(Shl), &[index, amount]) = self.source.definition(scaled)? else { return None };
        let is_near = self.is_from_this_block(scaled) && !self.is_pooled(base);
        Some((base, index, 1 << self.source.constant(amount).filter(|&amount| amount <= 3 && is_near)?))
    }

    fn scalar_shift(&mut self, op: BinaryOp, a: Value, amount: Value, scalar: Scalar) -> VReg {
        let [by_register, by_immediate] = match op {
            Shl => [VEX_Shlx_r64_rm64_r64, Shl_rm64_imm8],
            _ if scalar.is_signed() => [VEX_Sarx_r64_rm64_r64, Sar_rm64_imm8],
            _ => [VEX_Shrx_r64_rm64_r64, Shr_rm64_imm8],
        };
        let (a, limit) = (self.register(a), i64::from(scalar.bits() - 1));
        if let Some(amount) = self.source.constant(amount) {
            return self.in_place(a, by_immediate, Immediate(amount as i64 & limit));
        }
        let amount = self.register(amount);
        let amount = if scalar.bytes() == 8 { amount } else { self.in_place(amount, And_rm64_imm32, Immediate(limit)) };
        self.emit(GENERAL, by_register, &[Any(a), whole(amount)])
    }

    /// The instructions that work on RDX and RAX together.
    fn double_width(&mut self, op: BinaryOp, a: Value, b: Value, signed: bool) -> VReg {
        let (a, b, [low, high]) = (self.any(a), self.read(b), [(); 2].map(|()| self.register_of(GENERAL)));
        let mut steps = vec![step(Mov_r64_rm64, [Write(low, WHOLE), a])];
        match (op, signed) {
            (Div, true) => steps.extend([step(Cqo, []), step(Idiv_rm64, [b])]),
            (Div, false) => steps.extend([step(Xor_r32_rm32, [Write(high, 4); 2]), step(Div_rm64, [b])]),
            _ => steps.push(step(if signed { Imul_rm64 } else { Mul_rm64 }, [b])),
        }
        let fixed = [Operand::reg_fixed_def_at_start(low, RAX), Operand::reg_fixed_def_at_start(high, RDX)];
        self.add(Group::new(steps, &fixed, Role::Compute));
        if op == Div { low } else { high }
    }

    /// The step that sets the flags for a `Bool`, and their state when it holds.
    pub fn test(&mut self, condition: Value) -> (Step, Condition) {
        match self.source.definition(condition) {
            Some((&Op::Compare(op), &[a, b])) => self.test_comparison(op, a, b),
            Some((Op::Unary(UnaryOp::Not), &[opposite])) => {
                let (test, condition) = self.test(opposite);
                (test, condition.negated())
            }
            _ => (step(Cmp_rm64_imm32, [self.any(condition), Immediate(0)]), Condition::of(CompareOp::Ne, false)),
        }
    }

    fn test_comparison(&mut self, op: CompareOp, a: Value, b: Value) -> (Step, Condition) {
        let scalar = self.source.ty(a).scalar;
        if scalar.is_float() {
            let mask = self.compare(op, a, b, None);
            return (self.test_mask(mask, self.lanes_of(scalar)), Condition::of(CompareOp::Ne, false));
        }
        let test = match (self.source.definition(a), self.immediate(b)) {
            (Some((Op::Register(RegisterOp::MaskBits), &[mask])), Some(0))
                if matches!(op, CompareOp::Eq | CompareOp::Ne) =>
            {
                let (lanes, mask) = (self.source.ty(mask).lanes, self.register(mask));
                self.test_mask(mask, lanes)
            }
            (Some((Op::Register(RegisterOp::MaskBits), &[mask])), _)
                if self.isa == X86::Avx512
                    && op == CompareOp::Eq
                    && self.source.constant(b) == Some(u64::MAX >> (64 - self.source.ty(mask).lanes)) =>
            {
                // The carry says that all are on.
                let (lanes, mask) = (self.source.ty(mask).lanes, self.register(mask));
                return (self.test_mask(mask, lanes), Condition::of(CompareOp::Lt, false));
            }
            (Some((Op::Binary(And), &[x, y])), Some(0))
                if matches!(op, CompareOp::Eq | CompareOp::Ne) && self.uses[a] == 1 && self.is_from_this_block(a) =>
            {
                step(Test_rm64_r64, [self.any(x), self.read(y)])
            }
            (_, Some(immediate)) => step(Cmp_rm64_imm32, [self.any(a), Immediate(immediate.into())]),
            _ => step(Cmp_r64_rm64, [self.read(a), self.any(b)]),
        };
        (test, Condition::of(op, scalar.is_signed()))
    }

    /// Sets the zero flag if no lane is on.
    fn test_mask(&mut self, mask: VReg, lanes: u8) -> Step {
        if self.isa == X86::Avx2 {
            return step(Test_rm32_r32, [Read(self.mask_bits(mask, lanes), 4); 2]);
        }
        let codes = [VEX_Kortestb_kr_kr, VEX_Kortestw_kr_kr, VEX_Kortestd_kr_kr, VEX_Kortestq_kr_kr];
        step(codes[(lanes / 8).ilog2() as usize], [whole(mask); 2])
    }

    fn mask_bits(&mut self, mask: VReg, lanes: u8) -> VReg {
        let (code, bytes) = match (self.isa, lanes) {
            (X86::Avx2, 4) => (VEX_Vmovmskpd_r32_ymm, 4),
            (X86::Avx2, 8) => (VEX_Vmovmskps_r32_ymm, 4),
            (X86::Avx2, 16) => {
                let twice = self.mask_bits(mask, 32);
                let every_other = self.pool_lanes(Scalar::U32, 0x5555_5555);
                return self.emit_sized(GENERAL, 4, VEX_Pext_r32_r32_rm32, &[Read(twice, 4), every_other]);
            }
            (X86::Avx2, _) => (VEX_Vpmovmskb_r32_ymm, 4),
            (_, 8) => (VEX_Kmovb_r32_kr, 4),
            (_, 16) => (VEX_Kmovw_r32_kr, 4),
            (_, 32) => (VEX_Kmovd_r32_kr, 4),
            _ => (VEX_Kmovq_r64_kr, 8),
        };
        self.emit_sized(GENERAL, bytes, code, &[whole(mask)])
    }
}
