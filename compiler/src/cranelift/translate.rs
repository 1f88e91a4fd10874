//! Register-wide IR to Cranelift's. A `Bool` is an `I8`, and a mask is a vector of integers that are 0 or -1.

use super::Cranelift;
use crate::ir::*;
use crate::lanes::blocks::{BlockSink, Heat, flatten};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{
    self as clif, AbiParam, BlockArg, Endianness, InstBuilder, MemFlagsData, Signature, types,
};
use cranelift_codegen::isa::CallConv;
use cranelift_entity::SecondaryMap;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use smallvec::SmallVec;

pub fn translate(source: &Function, target: &Cranelift) -> clif::Function {
    let convention = if target.is_x86() { CallConv::SystemV } else { target.isa.default_call_conv() };
    let (mut function, mut context) = (clif::Function::new(), FunctionBuilderContext::new());
    function.signature = signature(convention, 1);
    let builder = FunctionBuilder::new(&mut function, &mut context);
    let mut translator = Translator { source, builder, values: SecondaryMap::new(), convention };
    let entry = translator.block(&source.body.params, Heat::Hot);
    translator.start(entry);
    flatten(source, &mut translator);
    translator.builder.seal_all_blocks();
    translator.builder.finalize(target.isa.frontend_config());
    function
}

fn signature(convention: CallConv, params: usize) -> Signature {
    let word = AbiParam::new(types::I64);
    Signature { params: vec![word; params], returns: vec![word], ..Signature::new(convention) }
}

fn clif_type(ty: Type) -> clif::Type {
    let lane = match ty.scalar {
        Scalar::F32 => Some(types::F32),
        Scalar::F64 => Some(types::F64),
        Scalar::Bool if ty.is_vector() => clif::Type::int(128 / u16::from(ty.lanes)),
        scalar => clif::Type::int_with_byte_size(scalar.bytes() as u16),
    };
    lane.and_then(|lane| lane.by(ty.lanes.into())).expect("a type that Cranelift has")
}

struct Translator<'a> {
    source: &'a Function,
    builder: FunctionBuilder<'a>,
    values: SecondaryMap<Value, Option<clif::Value>>,
    convention: CallConv,
}

impl BlockSink for Translator<'_> {
    type Block = clif::Block;

    fn block(&mut self, params: &[Value], heat: Heat) -> clif::Block {
        let block = self.builder.create_block();
        for &param in params {
            self.values[param] = Some(self.builder.append_block_param(block, clif_type(self.source.ty(param))));
        }
        if heat == Heat::Cold {
            self.builder.set_cold_block(block);
        }
        block
    }

    fn start(&mut self, block: clif::Block) {
        self.builder.switch_to_block(block);
    }

    fn inst(&mut self, data: &InstData) {
        if matches!(data.op, Op::Const(_) | Op::Undefined | Op::Cold) {
            return;
        }
        let operands: SmallVec<[clif::Value; 4]> = data.operands.iter().map(|&operand| self.value(operand)).collect();
        match (&data.op, &data.results[..]) {
            (Op::Register(RegisterOp::Store(address)), _) => self.store(*address, &operands),
            (_, &[result]) => {
                let from = self.source.ty(data.operands.last().copied().unwrap_or(result));
                self.values[result] = Some(self.compute(&data.op, &operands, from, self.source.ty(result)));
            }
            (op, _) => unreachable!("{op} in Cranelift"),
        }
    }

    fn jump(&mut self, block: clif::Block, values: &[Value]) {
        let arguments: Vec<BlockArg> = values.iter().map(|&value| self.value(value).into()).collect();
        self.builder.ins().jump(block, &arguments);
    }

    fn branch(&mut self, condition: Value, yes: clif::Block, no: clif::Block) {
        let condition = self.value(condition);
        self.builder.ins().brif(condition, yes, &[], no, &[]);
    }

    fn finish(&mut self, status: Value) {
        let status = self.value(status);
        self.builder.ins().return_(&[status]);
    }
}

impl Translator<'_> {
    /// A constant is made where it is used, so that it holds no register in between.
    fn value(&mut self, value: Value) -> clif::Value {
        self.values[value]
            .unwrap_or_else(|| self.constant(self.source.ty(value), self.source.constant(value).unwrap_or(0)))
    }

    fn constant(&mut self, ty: Type, bits: u64) -> clif::Value {
        let lane = if ty.scalar == Scalar::Bool { bits.wrapping_neg() } else { bits };
        match ty.scalar {
            _ if ty.is_vector() => {
                self.vector(clif_type(ty), &lane.to_le_bytes()[..16 / usize::from(ty.lanes)].repeat(ty.lanes.into()))
            }
            Scalar::F32 => self.builder.ins().f32const(clif::immediates::Ieee32::with_bits(bits as u32)),
            Scalar::F64 => self.builder.ins().f64const(clif::immediates::Ieee64::with_bits(bits)),
            _ => self.builder.ins().iconst(clif_type(ty), bits as i64),
        }
    }

    fn vector(&mut self, ty: clif::Type, bytes: &[u8]) -> clif::Value {
        let constant = self.builder.func.dfg.constants.insert(bytes.into());
        self.builder.ins().vconst(ty, constant)
    }

    fn bitcast(&mut self, value: clif::Value, to: clif::Type) -> clif::Value {
        if self.builder.func.dfg.value_type(value) == to {
            return value;
        }
        self.builder.ins().bitcast(to, MemFlagsData::new().with_endianness(Endianness::Little), value)
    }

    fn compute(&mut self, op: &Op, operands: &[clif::Value], from: Type, ty: Type) -> clif::Value {
        let to = clif_type(ty);
        match (op, operands) {
            (&Op::Unary(op), &[a]) => self.unary(op, a, ty),
            (&Op::Binary(op), &[a, b]) => self.binary(op, a, b, ty),
            (&Op::Compare(op), &[a, b]) => self.compare(op, a, b, from.scalar),
            (Op::MulAdd(_), &[a, b, c]) => self.builder.ins().fma(a, b, c),
            (Op::Select, &[condition, yes, no]) if self.builder.func.dfg.value_type(condition).is_vector() => {
                let mask = self.bitcast(condition, to);
                self.builder.ins().bitselect(mask, yes, no)
            }
            (Op::Select, &[condition, yes, no]) => self.builder.ins().select(condition, yes, no),
            (Op::Cast | Op::Register(RegisterOp::Truncate), &[a]) => self.cast(a, from, ty),
            (Op::Bitcast, &[a]) => self.bitcast(a, to),
            (Op::Splat, &[mut a]) => {
                if from.scalar == Scalar::Bool {
                    a = self.cast(a, from, Scalar::int(to.lane_type().bytes(), true).into());
                    a = self.builder.ins().ineg(a);
                }
                self.builder.ins().splat(to, a)
            }
            (Op::Pack, &[first, ref others @ ..]) => {
                let word = if from.bytes() < 4 { self.builder.ins().uextend(types::I32, first) } else { first };
                let start = self.builder.ins().scalar_to_vector(if from.bytes() < 4 { types::I32X4 } else { to }, word);
                let start = self.bitcast(start, to);
                (1..)
                    .zip(others)
                    .fold(start, |vector, (lane, &scalar)| self.builder.ins().insertlane(vector, scalar, lane))
            }
            (&Op::Extract(lane), &[a]) => self.builder.ins().extractlane(a, lane),
            (Op::Register(op), _) => self.register(op, operands, from, ty),
            _ => unreachable!("{op} in Cranelift"),
        }
    }

    fn unary(&mut self, op: UnaryOp, a: clif::Value, ty: Type) -> clif::Value {
        let ins = self.builder.ins();
        match op {
            UnaryOp::Not if ty == Scalar::Bool.into() => ins.bxor_imm_u(a, 1),
            UnaryOp::Neg if ty.scalar.is_float() => ins.fneg(a),
            UnaryOp::Abs if ty.scalar.is_float() => ins.fabs(a),
            UnaryOp::Not => ins.bnot(a),
            UnaryOp::Neg => ins.ineg(a),
            UnaryOp::Abs => ins.iabs(a),
            UnaryOp::Sqrt => ins.sqrt(a),
            UnaryOp::Floor => ins.floor(a),
            UnaryOp::Ceil => ins.ceil(a),
            UnaryOp::Trunc => ins.trunc(a),
            UnaryOp::RoundEven => ins.nearest(a),
            UnaryOp::CountOnes => ins.popcnt(a),
            UnaryOp::LeadingZeros => ins.clz(a),
            UnaryOp::TrailingZeros => ins.ctz(a),
        }
    }

    fn binary(&mut self, op: BinaryOp, a: clif::Value, b: clif::Value, ty: Type) -> clif::Value {
        use {BinaryOp::*, clif::Opcode::*};
        if op == MulHigh && ty.is_vector() {
            let wide = Scalar::int(2 * ty.scalar.bytes(), ty.scalar.is_signed()).times(ty.lanes / 2);
            let products = [0, wide.lanes].map(|first| {
                let [a, b] = [a, b].map(|operand| self.widen(operand, first, ty, wide));
                self.builder.ins().imul(a, b)
            });
            return self.shuffle(products, (0..ty.lanes).map(|lane| 2 * lane + 1), clif_type(ty));
        }
        // For a float, a signed integer and an unsigned one.
        let opcodes = match op {
            Add => [Fadd, Iadd, Iadd],
            Sub => [Fsub, Isub, Isub],
            Mul => [Fmul, Imul, Imul],
            Div => [Fdiv, Sdiv, Udiv],
            MulHigh => [Nop, Smulhi, Umulhi],
            Rem => [Nop, Srem, Urem],
            And => [Nop, Band, Band],
            Or => [Nop, Bor, Bor],
            Xor => [Nop, Bxor, Bxor],
            Shl => [Nop, Ishl, Ishl],
            Shr => [Nop, Sshr, Ushr],
            Min => [Nop, Smin, Umin],
            Max => [Nop, Smax, Umax],
            SaturatingAdd => [Nop, SaddSat, UaddSat],
            SaturatingSub => [Nop, SsubSat, UsubSat],
        };
        let opcode = opcodes[if ty.scalar.is_float() { 0 } else { 2 - usize::from(ty.scalar.is_signed()) }];
        let (inst, graph) = self.builder.ins().Binary(opcode, clif_type(ty), a, b);
        graph.first_result(inst)
    }

    fn compare(&mut self, op: CompareOp, a: clif::Value, b: clif::Value, scalar: Scalar) -> clif::Value {
        let (float, signed) = match op {
            CompareOp::Eq => (FloatCC::Equal, IntCC::Equal),
            CompareOp::Ne => (FloatCC::NotEqual, IntCC::NotEqual),
            CompareOp::Lt => (FloatCC::LessThan, IntCC::SignedLessThan),
            CompareOp::Le => (FloatCC::LessThanOrEqual, IntCC::SignedLessThanOrEqual),
        };
        match scalar {
            _ if scalar.is_float() => self.builder.ins().fcmp(float, a, b),
            _ => self.builder.ins().icmp(if scalar.is_signed() { signed } else { signed.unsigned() }, a, b),
        }
    }

    fn cast(&mut self, a: clif::Value, from: Type, ty: Type) -> clif::Value {
        use std::cmp::Ordering::*;
        let (ins, to) = (self.builder.ins(), clif_type(ty));
        match (from.scalar.is_float(), ty.scalar.is_float(), ty.bytes().cmp(&from.bytes())) {
            (true, true, Greater) => ins.fpromote(to, a),
            (true, true, _) => ins.fdemote(to, a),
            (true, false, _) => ins.fcvt_to_sint_sat(to, a),
            (false, true, _) => ins.fcvt_from_sint(to, a),
            (_, _, Equal) => a,
            (_, _, Less) => ins.ireduce(to, a),
            _ if from.scalar.is_signed() => ins.sextend(to, a),
            _ => ins.uextend(to, a),
        }
    }

    fn register(&mut self, op: &RegisterOp, operands: &[clif::Value], from: Type, ty: Type) -> clif::Value {
        let to = clif_type(ty);
        match (op, operands) {
            (RegisterOp::Bytes(bytes), _) => self.vector(to, bytes),
            (RegisterOp::Shuffle(lanes), &[a, b]) => self.shuffle([a, b], lanes.iter().copied(), to),
            (&RegisterOp::Widen(first), &[a]) => self.widen(a, first, from, ty),
            (RegisterOp::Saturate, &[a, b]) if ty.scalar.is_signed() => self.builder.ins().snarrow(a, b),
            (RegisterOp::Saturate, &[a, b]) => self.builder.ins().unarrow(a, b),
            (RegisterOp::Join(_), &[a, b]) => {
                let joined = self.shuffle([a, b], [0, 2], types::I64X2);
                self.bitcast(joined, to)
            }
            (RegisterOp::Narrow, &[a, b]) if ty.scalar.is_float() => {
                let halves = [a, b].map(|half| self.builder.ins().fvdemote(half));
                self.shuffle(halves, [0, 1, 4, 5], to)
            }
            (RegisterOp::Narrow, &[a, b]) if to == types::I32X4 => self.shuffle([a, b], [0, 2, 4, 6], to),
            (RegisterOp::Narrow, &[a, b]) if ty.scalar == Scalar::Bool => self.builder.ins().snarrow(a, b),
            (RegisterOp::Narrow, &[a, b]) => {
                let kept = self.constant(from, ty.scalar.ones());
                let [a, b] = [a, b].map(|half| self.builder.ins().band(half, kept));
                self.builder.ins().unarrow(a, b)
            }
            (&RegisterOp::ShiftAll { left }, &[a, amount]) => {
                self.binary(if left { BinaryOp::Shl } else { BinaryOp::Shr }, a, amount, ty)
            }
            (RegisterOp::MulHalves, &[a, b]) => {
                let [a, b] = [a, b].map(|operand| {
                    let halves = self.shuffle([operand; 2], [0, 2, 0, 2], types::I32X4);
                    self.builder.ins().uwiden_low(halves)
                });
                self.builder.ins().imul(a, b)
            }
            (RegisterOp::MaskBits, &[mask]) => {
                let bits = self.builder.ins().vhigh_bits(types::I32, mask);
                self.builder.ins().uextend(to, bits)
            }
            (&RegisterOp::Load(address), _) => self.load(address, operands, to),
            (&RegisterOp::Atomic(op, address), _) => self.atomic(op, address, operands, to),
            (RegisterOp::Callback, &[callee, a, b]) => {
                let signature = self.builder.import_signature(signature(self.convention, 2));
                let call = self.builder.ins().call_indirect(signature, callee, &[a, b]);
                self.builder.inst_results(call)[0]
            }
            _ => unreachable!("{op:?} in Cranelift"),
        }
    }

    fn shuffle(
        &mut self,
        sources: [clif::Value; 2],
        lanes: impl IntoIterator<Item = u8>,
        to: clif::Type,
    ) -> clif::Value {
        let size = to.lane_type().bytes() as u8;
        let bytes: Vec<u8> = lanes.into_iter().flat_map(|lane| lane * size..(lane + 1) * size).collect();
        let table = self.builder.func.dfg.immediates.push(bytes.into());
        let [a, b] = sources.map(|source| self.bitcast(source, types::I8X16));
        let shuffled = self.builder.ins().shuffle(a, b, table);
        self.bitcast(shuffled, to)
    }

    /// Doubles the size of the lanes, keeping the half with `first` in it, until they are as wide as `ty`'s.
    fn widen(&mut self, mut value: clif::Value, mut first: u8, from: Type, ty: Type) -> clif::Value {
        if from.scalar.is_float() {
            let low = if first == 0 { value } else { self.shuffle([value; 2], [2, 3, 2, 3], types::F32X4) };
            return self.builder.ins().fvpromote_low(low);
        }
        let mut lanes = from.lanes;
        while lanes > ty.lanes {
            lanes /= 2;
            let ins = self.builder.ins();
            value = match (from.scalar.is_signed() || from.scalar == Scalar::Bool, first < lanes) {
                (true, true) => ins.swiden_low(value),
                (true, false) => ins.swiden_high(value),
                (false, true) => ins.uwiden_low(value),
                (false, false) => ins.uwiden_high(value),
            };
            first %= lanes;
        }
        if ty.scalar.is_float() { self.builder.ins().fcvt_from_sint(types::F64X2, value) } else { value }
    }

    /// The sum of an address's operands. Every access is in bounds, and none need be aligned.
    fn address(&mut self, address: Address, operands: &[clif::Value]) -> (MemFlagsData, clif::Value) {
        let offset = self.builder.ins().ishl_imm_u(operands[1], i64::from(address.scale.ilog2()));
        (MemFlagsData::new().with_notrap(), self.builder.ins().iadd(operands[0], offset))
    }

    fn load(&mut self, address: Address, operands: &[clif::Value], to: clif::Type) -> clif::Value {
        let (flags, at) = self.address(address, operands);
        if u32::from(address.bytes) == to.bytes() {
            return self.builder.ins().load(to, flags, at, address.displacement);
        }
        let lanes = clif_type(Scalar::int(address.bytes.into(), false).times(16 / address.bytes));
        let part = self.builder.ins().load(lanes.lane_type(), flags, at, address.displacement);
        let vector = self.builder.ins().scalar_to_vector(lanes, part);
        self.bitcast(vector, to)
    }

    fn atomic(&mut self, op: AtomicOp, address: Address, operands: &[clif::Value], to: clif::Type) -> clif::Value {
        let (flags, at) = self.address(address, operands);
        let displacement = self.builder.ins().iconst(types::I64, i64::from(address.displacement));
        let at = self.builder.ins().iadd(at, displacement);
        let ins = self.builder.ins();
        match op {
            AtomicOp::Swap => ins.atomic_rmw(to, flags, clif::AtomicRmwOp::Xchg, at, operands[2]),
            AtomicOp::Update(BinaryOp::Add) => ins.atomic_rmw(to, flags, clif::AtomicRmwOp::Add, at, operands[2]),
            AtomicOp::CompareExchange => ins.atomic_cas(flags, at, operands[2], operands[3]),
            _ => unreachable!("{op:?} in Cranelift"),
        }
    }

    fn store(&mut self, address: Address, operands: &[clif::Value]) {
        let ((flags, at), mut value) = (self.address(address, operands), operands[2]);
        if u32::from(address.bytes) < self.builder.func.dfg.value_type(value).bytes() {
            let lanes =
                self.bitcast(value, clif_type(Scalar::int(address.bytes.into(), false).times(16 / address.bytes)));
            value = self.builder.ins().extractlane(lanes, 0);
        }
        self.builder.ins().store(flags, value, at, address.displacement);
    }
}
