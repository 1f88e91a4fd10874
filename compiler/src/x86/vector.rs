//! Instructions whose result is in a vector register: vectors, scalar floats, and AVX2's masks.

use super::{X86, machine::*, select::*, tables};
use crate::ir::*;
use Arg::*;
use BinaryOp::*;
use iced_x86::Code::*;
use regalloc2::VReg;

impl Selector<'_> {
    pub fn vector(&mut self, op: &Op, operands: &[Value], ty: Type) -> VReg {
        let (from, scalar) = (self.source.ty(operands[0]), ty.scalar);
        let sign = 1 << (scalar.bits() - 1);
        match (op, operands) {
            (&Op::Binary(op), &[a, b]) => self.vector_binary(op, a, b, scalar),
            (Op::MulAdd(_), &[a, b, c]) => self.mul_add(a, b, c, scalar),
            (Op::Float(op), _) => self.float(op, operands, scalar),
            (Op::Select, &[condition, yes, no]) => self.blend(condition, yes, no, scalar),
            (Op::Unary(UnaryOp::Not), &[a]) => self.with_bits(Xor, a, Scalar::U64, u64::MAX),
            (Op::Unary(UnaryOp::Neg), &[a]) => self.with_bits(Xor, a, scalar, sign),
            (Op::Unary(UnaryOp::Abs), &[a]) if scalar.is_float() => self.with_bits(And, a, scalar, !sign),
            (Op::Splat | Op::Bitcast, &[a])
                if from.scalar != Scalar::Bool
                    && !from.is_vector()
                    && let Some(at) = self.loaded(a, scalar.bytes()) =>
            {
                self.emit(VECTOR, tables::broadcast(self.isa, scalar.bytes()), &[at])
            }
            (Op::Splat | Op::Bitcast, &[a]) if self.class(from) == GENERAL => {
                let a = self.register(a);
                self.splat_general(a, scalar.bytes())
            }
            (Op::Splat | Op::Bitcast, &[a]) => self.register(a),
            (Op::Cast, &[a]) if from.scalar.is_float() && !scalar.is_float() => {
                // A NaN becomes the zero too, and what is too large all ones.
                let args = [self.read(a), self.pool(&[0])];
                let raised = self.emit_vector(Op::Binary(Max), from.scalar, &args);
                let codes = [EVEX_Vcvttps2udq_zmm_k1z_zmmm512b32_sae, EVEX_Vcvttpd2uqq_zmm_k1z_zmmm512b64_sae];
                self.emit(VECTOR, codes[usize::from(scalar.bytes() == 8)], &[whole(raised)])
            }
            (Op::Cast, &[a]) if !scalar.is_float() => self.register(a),
            (Op::Cast, &[a]) if !ty.is_vector() => self.cast_to_float(a, scalar),
            (&Op::Register(RegisterOp::ShiftAll { left }), &[a, amount]) => self.shift_all(left, a, amount, scalar),
            (Op::Register(RegisterOp::Shuffle(lanes)), &[a, b]) => self.shuffle(a, b, lanes, scalar.bytes()),
            (&Op::Extract(lane), &[a]) => self.shuffle(a, a, &vec![lane; from.lanes.into()], scalar.bytes()),
            (Op::Register(RegisterOp::LookUp), &[indices, ref table @ ..]) => {
                self.look_up(indices, table, scalar.bytes())
            }
            (&Op::Register(RegisterOp::Widen(first)), &[a]) => self.widen(a, first, ty),
            (Op::Register(RegisterOp::Saturate), &[a, b]) => self.saturate(a, b, scalar),
            (&Op::Register(RegisterOp::Join(bytes)), &[a, b]) => self.join(a, b, bytes.into()),
            (Op::Register(RegisterOp::Narrow), &[a, b]) => self.narrow(a, b, scalar),
            (_, &[a, b]) => {
                let args = [self.read(a), self.any(b)];
                self.emit_vector(op.clone(), scalar, &args)
            }
            _ => {
                let modes = [UnaryOp::RoundEven, UnaryOp::Floor, UnaryOp::Ceil, UnaryOp::Trunc];
                let rounding =
                    modes.iter().position(|&mode| *op == Op::Unary(mode)).map(|mode| Immediate(8 + mode as i64));
                let args: Vec<Arg> = [self.any(operands[0])].into_iter().chain(rounding).collect();
                self.emit_vector(op.clone(), from.scalar, &args)
            }
        }
    }

    /// `a op bits`, for a bitwise `op`.
    pub fn with_bits(&mut self, op: BinaryOp, a: Value, scalar: Scalar, bits: u64) -> VReg {
        let args = [self.read(a), self.pool_lanes(scalar, bits)];
        self.emit_vector(Op::Binary(op), scalar, &args)
    }

    /// `!off & a`
    fn and_not(&mut self, off: Arg, a: Value) -> VReg {
        let args = [off, self.any(a)];
        self.emit(VECTOR, self.isa.pick([VEX_Vpandn_ymm_ymm_ymmm256, EVEX_Vpandnd_zmm_k1z_zmm_zmmm512b32]), &args)
    }

    fn vector_binary(&mut self, op: BinaryOp, a: Value, b: Value, scalar: Scalar) -> VReg {
        for (kept, other) in [(a, b), (b, a)].into_iter().filter(|_| op == And) {
            if let Some((Op::Unary(UnaryOp::Not), &[off])) = self.source.definition(other) {
                let off = self.read(off);
                return self.and_not(off, kept);
            }
        }
        if let Some(fused) = self.bitwise(op, a, b, scalar) {
            return fused;
        }
        // The older operand is the likelier to be spilled.
        let is_in_memory = |value| self.is_pooled(value) || self.loaded(value, self.isa.register_bytes()).is_some();
        let swaps = op.commutes() && !is_in_memory(b) && (is_in_memory(a) || a < b);
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        let args = [self.read(a), self.any(b)];
        self.emit_vector(Op::Binary(op), scalar, &args)
    }

    /// Overwrites the operand that is likeliest not to be needed again, and leaves a constant in memory.
    fn mul_add(&mut self, a: Value, b: Value, c: Value, scalar: Scalar) -> VReg {
        let [factor_last, addend_last, into_addend] = tables::mul_add(self.isa, scalar);
        let spareness = |value: Value| (!self.is_pooled(value) && self.uses[value] == 1, self.is_pooled(value), value);
        let (a, b) = if (spareness(a).0, !self.is_pooled(a), a) > (spareness(b).0, !self.is_pooled(b), b) {
            (a, b)
        } else {
            (b, a)
        };
        let (code, [overwritten, middle, last]) = match self.is_pooled(b) {
            _ if spareness(c) > spareness(a) && (spareness(c).0 || self.is_pooled(b)) => (into_addend, [c, a, b]),
            true => (factor_last, [a, c, b]),
            false => (addend_last, [a, b, c]),
        };
        let (overwritten, middle, last) = (self.register(overwritten), self.read(middle), self.any(last));
        self.compute(VECTOR, |result| [step(code, [Overwrite(result, overwritten), middle, last])])
    }

    /// The machine's `Min` or `Max`, if that is what a select of floats on their own comparison is.
    pub fn extreme(&self, condition: Value, yes: Value, no: Value) -> Option<BinaryOp> {
        let (Op::Compare(CompareOp::Lt), &[a, b]) = self.source.definition(condition)? else { return None };
        let is_extreme = self.source.ty(yes).scalar.is_float() && [(a, b), (b, a)].contains(&(yes, no));
        is_extreme.then_some(if a == yes { Min } else { Max })
    }

    fn blend(&mut self, condition: Value, yes: Value, no: Value, scalar: Scalar) -> VReg {
        if let Some(op) = self.extreme(condition, yes, no) {
            let args = [self.read(yes), self.any(no)];
            return self.emit_vector(Op::Binary(op), scalar, &args);
        }
        if let Some(ranged) = self.ranged(condition, yes, no) {
            return ranged;
        }
        let mask = match self.source.definition(condition) {
            // Mask registers are few, so one that is needed only here is made only now.
            Some((&Op::Compare(op), &[a, b]))
                if self.foldable(condition).is_some() && self.source.ty(a).is_vector() =>
            {
                self.compare(op, a, b, None)
            }
            _ if self.source.ty(condition).is_vector() => self.register(condition),
            Some((&Op::Compare(op), &[a, b])) if self.source.ty(a) == scalar.into() && scalar.is_float() => {
                self.compare(op, a, b, None)
            }
            _ => self.splat_mask(condition),
        };
        if let Some(merged) = self.merged(mask, yes, no, scalar) {
            return merged;
        }
        let args = match (self.isa, self.source.constant(yes), self.source.constant(no)) {
            (X86::Avx2, Some(0), _) => return self.and_not(whole(mask), no),
            (X86::Avx2, _, Some(0)) => {
                let args = [whole(mask), self.any(yes)];
                return self.emit_vector(Op::Binary(And), scalar, &args);
            }
            (X86::Avx2, ..) => [self.read(no), self.any(yes), whole(mask)],
            (X86::Avx512, _, Some(0)) => [self.read(yes), self.read(yes), Under { mask, zeroing: true }],
            (X86::Avx512, ..) => [self.read(no), self.any(yes), Under { mask, zeroing: false }],
        };
        self.emit_vector(Op::Select, scalar, &args)
    }

    fn shift_all(&mut self, left: bool, a: Value, amount: Value, scalar: Scalar) -> VReg {
        let [by_register, by_immediate] = tables::shift_all(self.isa, left, scalar).expect("a shift that it has");
        let a = self.read(a);
        match self.source.constant(amount) {
            Some(amount) => self.emit(VECTOR, by_immediate, &[a, Immediate(amount as i64)]),
            None => {
                let amount = self.register(amount);
                let amount = Read(self.first_lane_from(amount), 16);
                self.emit(VECTOR, by_register, &[a, amount])
            }
        }
    }

    /// The first `bytes` of a general register, in every lane.
    pub fn splat_general(&mut self, register: VReg, bytes: u32) -> VReg {
        if self.isa == X86::Avx512 {
            let codes = [
                EVEX_Vpbroadcastb_zmm_k1z_r32,
                EVEX_Vpbroadcastw_zmm_k1z_r32,
                EVEX_Vpbroadcastd_zmm_k1z_r32,
                EVEX_Vpbroadcastq_zmm_k1z_r64,
            ];
            return self.emit(VECTOR, codes[bytes.ilog2() as usize], &[Read(register, bytes.max(4))]);
        }
        let first = self.first_lane_from(register);
        self.broadcast(first, bytes)
    }

    fn first_lane_from(&mut self, general: VReg) -> VReg {
        self.emit_sized(VECTOR, 16, self.isa.pick([VEX_Vmovq_xmm_rm64, EVEX_Vmovq_xmm_rm64]), &[whole(general)])
    }

    fn broadcast(&mut self, register: VReg, bytes: u32) -> VReg {
        self.emit(VECTOR, tables::broadcast(self.isa, bytes), &[Read(register, 16)])
    }

    fn cast_to_float(&mut self, a: Value, to: Scalar) -> VReg {
        let first = match self.source.ty(a).scalar {
            Scalar::F32 => return self.widen(a, 0, to.times(self.lanes_of(to))),
            Scalar::F64 => self.demote(a),
            _ => {
                let codes = match to {
                    Scalar::F32 => [VEX_Vcvtsi2ss_xmm_xmm_rm64, EVEX_Vcvtsi2ss_xmm_xmm_rm64_er],
                    _ => [VEX_Vcvtsi2sd_xmm_xmm_rm64, EVEX_Vcvtsi2sd_xmm_xmm_rm64_er],
                };
                // The other lanes come from a register, which must not be one that is still being computed.
                let zero = self.pool(&[0]);
                let args = [Read(self.load_vector(zero), 16), self.any(a)];
                self.emit_sized(VECTOR, 16, self.isa.pick(codes), &args)
            }
        };
        self.broadcast(first, to.bytes())
    }

    /// `F64`s as `F32`s, in the first half of a register.
    pub fn demote(&mut self, a: Value) -> VReg {
        let (code, a) =
            (self.isa.pick([VEX_Vcvtpd2ps_xmm_ymmm256, EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er]), self.read(a));
        self.emit_sized(VECTOR, self.isa.register_bytes() / 2, code, &[a])
    }
}
