//! Instructions whose result is a mask.

use super::{X86, machine::*, select::*};
use crate::ir::*;
use Arg::*;
use iced_x86::Code::*;
use regalloc2::VReg;

impl Selector<'_> {
    pub fn lanes_of(&self, scalar: Scalar) -> u8 {
        (self.isa.register_bytes() / scalar.bytes()) as u8
    }

    pub fn mask(&mut self, op: &Op, operands: &[Value], ty: Type) -> VReg {
        match (op, operands) {
            (&Op::Compare(op), &[a, b]) => self.compare(op, a, b, None),
            (Op::Splat, &[condition]) => self.splat_mask(condition),
            (Op::Register(RegisterOp::Narrow), &[a, b]) if self.isa == X86::Avx2 => {
                let args = [self.read(a), self.any(b)];
                let packed = self.emit(VECTOR, VEX_Vpacksswb_ymm_ymm_ymmm256, &args);
                self.unzip_packed(packed)
            }
            _ if self.isa == X86::Avx2 => self.vector(op, operands, ty),
            (&Op::Binary(op), &[a, b]) => self.combine_masks(op, a, b),
            (Op::Unary(UnaryOp::Not), &[a]) => {
                let a = self.read(a);
                self.emit(MASK, VEX_Knotq_kr_kr, &[a])
            }
            // A mask register's bits past its lanes mean nothing.
            (Op::Register(RegisterOp::Widen(0)), &[a]) => self.register(a),
            (&Op::Register(RegisterOp::Widen(first)), &[a]) => {
                let a = self.read(a);
                self.emit(MASK, VEX_Kshiftrq_kr_kr_imm8, &[a, Immediate(first.into())])
            }
            (Op::Register(RegisterOp::Narrow), &[a, b]) => {
                let codes = [VEX_Kunpckbw_kr_kr_kr, VEX_Kunpckwd_kr_kr_kr, VEX_Kunpckdq_kr_kr_kr];
                let args = [self.read(b), self.read(a)];
                self.emit(MASK, codes[(ty.lanes / 16).ilog2() as usize], &args)
            }
            _ => unreachable!("{op} of {ty} in x86"),
        }
    }

    fn combine_masks(&mut self, op: BinaryOp, a: Value, b: Value) -> VReg {
        for (mask, other) in [(a, b), (b, a)].into_iter().filter(|_| op == BinaryOp::And) {
            match self.source.definition(other) {
                Some((Op::Unary(UnaryOp::Not), &[off])) => {
                    let args = [self.read(off), self.read(mask)];
                    return self.emit(MASK, VEX_Kandnq_kr_kr_kr, &args);
                }
                Some((&Op::Compare(op), &[x, y]))
                    if self.uses[other] == 1 && (other > mask || self.is_from_this_block(other)) =>
                {
                    let mask = self.register(mask);
                    return self.compare(op, x, y, Some(mask));
                }
                _ => {}
            }
        }
        let code = match op {
            BinaryOp::And => VEX_Kandq_kr_kr_kr,
            BinaryOp::Or => VEX_Korq_kr_kr_kr,
            _ => VEX_Kxorq_kr_kr_kr,
        };
        let args = [self.read(a), self.read(b)];
        self.emit(MASK, code, &args)
    }

    /// Compares two vectors or two floats, on AVX-512 only in the lanes `under` a mask.
    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value, under: Option<VReg>) -> VReg {
        let (scalar, under) = (self.source.ty(a).scalar, under.map(|mask| Under { mask, zeroing: false }));
        if let Some(tested) = self.tested(op, a, b, under) {
            return tested;
        }
        let (code, class) = (self.code(&Op::Compare(op), scalar), self.isa.pick([VECTOR, MASK]));
        if self.isa == X86::Avx2 && !scalar.is_float() {
            let (a, b) = if op == CompareOp::Lt { (b, a) } else { (a, b) };
            let args = [self.read(a), self.any(b)];
            return self.emit(class, code, &args);
        }
        // The second of each pair takes its operands the other way round, which lets a constant come first.
        let predicates = match (op, scalar.is_float()) {
            (CompareOp::Eq, _) => [0, 0],
            (CompareOp::Ne, _) => [4, 4],
            (CompareOp::Lt, true) => [1, 14],
            (CompareOp::Le, true) => [2, 13],
            (CompareOp::Lt, false) => [1, 6],
            (CompareOp::Le, false) => [2, 5],
        };
        let (a, b, predicate) = if self.is_pooled(a) { (b, a, predicates[1]) } else { (a, b, predicates[0]) };
        let args = [self.read(a), self.any(b), Immediate(predicate)];
        let args: Vec<Arg> = args.into_iter().chain(under).collect();
        self.emit(class, code, &args)
    }

    /// A mask, for lanes of any size, of a scalar `Bool`.
    pub fn splat_mask(&mut self, condition: Value) -> VReg {
        let condition = self.any(condition);
        let all = self.emit(GENERAL, Imul_r64_rm64_imm32, &[condition, Immediate(-1)]);
        match self.isa {
            X86::Avx2 => self.splat_general(all, 8),
            X86::Avx512 => self.emit(MASK, VEX_Kmovq_kr_r64, &[whole(all)]),
        }
    }
}
