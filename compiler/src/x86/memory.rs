//! Loads, stores, atomics and the callback.

use super::{X86, machine::*, select::*, tables};
use crate::ir::*;
use Arg::*;
use iced_x86::Code::*;
use regalloc2::{Operand, VReg};

impl Selector<'_> {
    pub fn address(&mut self, Address { scale, displacement, .. }: Address, operands: &[Value]) -> Arg {
        let constant = self.source.int_constant(operands[1]).filter(|_| !self.source.ty(operands[1]).is_vector());
        match constant.and_then(|index| i32::try_from(index * i128::from(scale) + i128::from(displacement)).ok()) {
            Some(displacement) => At { base: self.register(operands[0]), index: None, scale: 1, displacement },
            None => {
                let index = Some(self.register(operands[1]));
                At { base: self.register(operands[0]), index, scale, displacement }
            }
        }
    }

    pub fn load_or_call(&mut self, op: &RegisterOp, operands: &[Value], ty: Type) -> VReg {
        let (RegisterOp::Load(address) | RegisterOp::MaskedLoad(address) | RegisterOp::Gather(address)) = *op else {
            return self.call(operands);
        };
        let (at, bytes) = (self.address(address, operands), address.bytes.into());
        let Some(&mask) = operands.get(2) else {
            let (code, written) = match ty.scalar {
                _ if ty.is_vector() => (tables::moves(self.isa, bytes)[0], bytes),
                Scalar::F32 | Scalar::F64 => (tables::broadcast(self.isa, bytes), WHOLE),
                scalar => tables::extend(scalar),
            };
            return self.emit_sized(self.class(ty), written, code, &[at]);
        };
        let (code, mask) = (self.code(&Op::Register(op.clone()), ty.scalar), self.register(mask));
        match (op, self.isa) {
            (RegisterOp::MaskedLoad(_), X86::Avx2) => self.emit(VECTOR, code, &[whole(mask), at]),
            (RegisterOp::MaskedLoad(_), X86::Avx512) => self.emit(VECTOR, code, &[at, Under { mask, zeroing: true }]),
            _ => {
                let ((copy, spent), clear) = (self.spend(mask), self.code(&Op::Binary(BinaryOp::Xor), ty.scalar));
                self.compute(VECTOR, |result| {
                    [copy, step(clear, [Write(result, WHOLE); 3]), step(code, [Write(result, WHOLE), at, spent])]
                })
            }
        }
    }

    /// A gather or scatter clears its mask as it goes. Gives the step that copies `mask`, and the copy as an operand.
    fn spend(&mut self, mask: VReg) -> (Step, Arg) {
        let copy = self.register_of(mask.class());
        let code = self.isa.pick([tables::moves(self.isa, self.isa.register_bytes())[0], VEX_Kmovq_kr_km64]);
        (
            step(code, [Write(copy, WHOLE), whole(mask)]),
            self.isa.pick([whole(copy), Under { mask: copy, zeroing: false }]),
        )
    }

    pub fn store(&mut self, op: &RegisterOp, operands: &[Value]) {
        let (RegisterOp::Store(address)
        | RegisterOp::Stream(address)
        | RegisterOp::MaskedStore(address)
        | RegisterOp::Scatter(address)) = *op
        else {
            unreachable!("{op:?} has a result");
        };
        let (at, bytes, stored) =
            (self.address(address, operands), u32::from(address.bytes), operands[operands.len() - 1]);
        if let Some(step) = self.add_in_place(op, operands, at) {
            return self.add(Group::new([step], &[], Role::Effect));
        }
        let (ty, value) = (self.source.ty(stored), Read(self.register(stored), bytes));
        let steps = if let RegisterOp::Store(_) = op {
            let code = match self.class(ty) {
                GENERAL => [Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64][bytes.ilog2() as usize],
                _ => tables::moves(self.isa, bytes)[1],
            };
            vec![step(code, [at, value])]
        } else if let RegisterOp::Stream(_) = op {
            vec![step(self.code(&Op::Register(op.clone()), ty.scalar), [at, value])]
        } else {
            let (code, mask) = (self.code(&Op::Register(op.clone()), ty.scalar), self.register(operands[2]));
            match (op, self.isa) {
                (_, X86::Avx2) => vec![step(code, [at, whole(mask), value])],
                (RegisterOp::MaskedStore(_), _) => vec![step(code, [at, value, Under { mask, zeroing: false }])],
                _ => {
                    let (copy, spent) = self.spend(mask);
                    vec![copy, step(code, [at, value, spent])]
                }
            }
        };
        self.add(Group::new(steps, &[], Role::Effect));
    }

    /// One instruction for a store of an integer that was just loaded from there and added to, as in a histogram.
    fn add_in_place(&mut self, store: &RegisterOp, operands: &[Value], at: Arg) -> Option<Step> {
        let (&RegisterOp::Store(address), &[base, index, sum], Some(old)) = (store, operands, self.last_read) else {
            return None;
        };
        let added = match self.source.definition(sum)? {
            (Op::Binary(BinaryOp::Add), &[a, b]) if a == old => b,
            (Op::Binary(BinaryOp::Add), &[a, b]) if b == old => a,
            _ => return None,
        };
        let ty = self.source.ty(sum);
        let is_same_place =
            self.source.definition(old)? == (&Op::Register(RegisterOp::Load(address)), &[base, index][..]);
        if !is_same_place || self.uses[old] > 1 || self.uses[sum] > 1 || self.class(ty) != GENERAL || ty.bytes() < 4 {
            return None;
        }
        let size = usize::from(ty.bytes() == 8);
        Some(match self.immediate(added).and_then(|added| i8::try_from(added).ok()) {
            Some(added) => step([Add_rm32_imm8, Add_rm64_imm8][size], [at, Immediate(added.into())]),
            None => step([Add_rm32_r32, Add_rm64_r64][size], [at, Read(self.register(added), ty.bytes())]),
        })
    }

    /// The assembler gives these instructions their `lock`.
    pub fn atomic(&mut self, op: AtomicOp, address: Address, operands: &[Value], scalar: Scalar) -> VReg {
        let (at, first, old) = (self.address(address, operands), self.any(operands[2]), self.register_of(GENERAL));
        let (codes, source, fixed) = match op {
            AtomicOp::Swap => ([Xchg_rm32_r32, Xchg_rm64_r64], Write(old, scalar.bytes()), None),
            AtomicOp::Update(BinaryOp::Add) => ([Xadd_rm32_r32, Xadd_rm64_r64], Write(old, scalar.bytes()), None),
            AtomicOp::CompareExchange => {
                let new = Read(self.register(operands[3]), scalar.bytes());
                ([Cmpxchg_rm32_r32, Cmpxchg_rm64_r64], new, Some(Operand::reg_fixed_def_at_start(old, RAX)))
            }
            _ => unreachable!("{op:?} in x86"),
        };
        let code = codes[usize::from(scalar.bytes() == 8)];
        let steps = [step(Mov_r64_rm64, [Write(old, WHOLE), first]), step(code, [at, source])];
        self.add(Group::new(steps, fixed.as_slice(), Role::Effect));
        self.extend(old, scalar)
    }

    fn call(&mut self, operands: &[Value]) -> VReg {
        let ([callee, a, b], status) = ([0, 1, 2].map(|at| self.register(operands[at])), self.register_of(GENERAL));
        let fixed =
            [Operand::reg_fixed_use(a, RDI), Operand::reg_fixed_use(b, RSI), Operand::reg_fixed_def(status, RAX)];
        // The callee's older instructions would be slow while the vector registers' upper parts are in use.
        self.add(Group::new([step(VEX_Vzeroupper, []), step(Call_rm64, [whole(callee)])], &fixed, Role::Call));
        status
    }
}
