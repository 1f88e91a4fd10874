//! Instruction selection: the walk over a function, and the operands that every kind of instruction shares.
//!
//! A pattern may look through the instructions that define its operands. Those that end up unused are dropped.

use super::{Processor, X86, machine::*, parts::PART_GROUPS, tables};
use crate::ir::*;
use crate::lanes::blocks::{BlockSink, Heat, flatten};
use cranelift_entity::SecondaryMap;
use iced_x86::Code;
use regalloc2::{Block, Operand, RegClass, VReg};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// How many constants stay at hand in registers of each kind. Any more would be spilled, where they could just be
/// loaded again.
const RECENT_CONSTANTS: [usize; 2] = [3, 6];
/// A loop of up to so many instructions has its first constants loaded before it, into this share of the registers.
const SHORT_LOOP: (usize, u32) = (160, 3);
/// A vector from outside a short loop that this many of its instructions use is worth a register there.
const BUSY_INVARIANT: u32 = 8;

/// Gives the pool too: constants, each as long as a vector register.
pub fn select(Processor { isa, has_vbmi }: Processor, source: &Function) -> (MachineFunction, Vec<u8>) {
    let (values, blocks, order, pool, pooled, recent, last_read) = Default::default();
    let mut selector = Selector {
        isa,
        has_vbmi,
        source,
        uses: source.use_counts(),
        values,
        registers: 0,
        blocks,
        order,
        pool,
        pooled,
        recent,
        recent_vectors: Vec::new(),
        last_read,
        loads: FxHashMap::default(),
        homes: SecondaryMap::new(),
        hoisting: None,
        originals: Vec::new(),
    };
    let entry = selector.block(&[], Heat::Hot);
    selector.start(entry);
    let frame = selector.register_of(GENERAL);
    selector.values[source.body.params[0]] = Some(frame);
    selector.add(Group::new([], &[Operand::reg_fixed_def(frame, RDI)], Role::Effect));
    flatten(source, &mut selector);
    selector.into_function()
}

pub struct Selector<'a> {
    pub isa: X86,
    pub has_vbmi: bool,
    pub source: &'a Function,
    pub uses: SecondaryMap<Value, u32>,
    values: SecondaryMap<Value, Option<VReg>>,
    registers: usize,
    /// In the order in which they were made, which is how successors are numbered until the end.
    blocks: Vec<(BasicBlock, Vec<Group>)>,
    /// The blocks that have been started.
    order: Vec<usize>,
    pool: Vec<u8>,
    pooled: FxHashMap<Vec<u8>, u32>,
    /// The latest scalar constants and masks of the block.
    recent: Vec<(Value, VReg)>,
    /// The same for vectors, by their offsets in the pool.
    recent_vectors: Vec<(u32, VReg)>,
    /// The result of the block's last access to memory, if it had one.
    pub last_read: Option<Value>,
    /// The address and size of each load that the one instruction to use it could still make by itself.
    loads: FxHashMap<Value, (Arg, u32)>,
    /// How many blocks had been started when each value was computed.
    homes: SecondaryMap<Value, usize>,
    /// In a short loop: the block before it, and the constants that are loaded there, by their offsets in the pool.
    hoisting: Option<(usize, Vec<(u32, VReg)>)>,
    /// The registers of the values for which copies stand in the loop at hand.
    originals: Vec<(Value, VReg)>,
}

impl BlockSink for Selector<'_> {
    type Block = Block;

    fn block(&mut self, params: &[Value], heat: Heat) -> Block {
        let params = params.iter().map(|&param| {
            let register = self.register_of(self.class(self.source.ty(param)));
            *self.values[param].insert(register)
        });
        let (params, (successors, predecessors)) = (params.collect(), Default::default());
        self.blocks.push((BasicBlock { params, first_group: 0, successors, predecessors, heat }, Vec::new()));
        Block::new(self.blocks.len() - 1)
    }

    fn start(&mut self, block: Block) {
        self.order.push(block.index());
        self.recent.clear();
        self.recent_vectors.clear();
        self.loads.clear();
        self.last_read = None;
    }

    fn enter_loop(&mut self, body: &Region) {
        let mut size = 0;
        let is_hot = |region: &&Region| !self.source.is_cold(region);
        let mut pending = vec![body];
        while let Some(region) = pending.pop().filter(|_| size <= SHORT_LOOP.0) {
            size += region.insts.len();
            pending.extend(region.insts.iter().flat_map(|&inst| &self.source[inst].regions).filter(is_hot));
        }
        self.hoisting = (size <= SHORT_LOOP.0).then(|| (self.order[self.order.len() - 1], Vec::new()));
        if self.hoisting.is_some() {
            self.copy_busy_invariants(body);
        }
    }

    fn leave_loop(&mut self) {
        self.originals.drain(..).for_each(|(value, register)| self.values[value] = Some(register));
        self.hoisting = None;
    }

    fn inst(&mut self, data: &InstData) {
        // Parts are cut only between blocks.
        if self.current().1.len() >= PART_GROUPS {
            let heat = self.current().0.heat;
            let rest = self.block(&[], heat);
            self.jump(rest, &[]);
            self.start(rest);
        }
        let ty = data.results.first().map(|&result| self.source.ty(result));
        if data.op.has_effect() {
            self.loads.clear();
        }
        let register = match (&data.op, ty) {
            (Op::Const(_) | Op::Undefined | Op::Cold | Op::Register(RegisterOp::Bytes(_)), _) => return,
            (&Op::Register(RegisterOp::Prefetch(address)), _) => {
                let at = self.address(address, &data.operands);
                return self.add(Group::new([step(Code::Prefetcht0_m8, [at])], &[], Role::Effect));
            }
            (Op::Register(op), None) => {
                self.store(op, &data.operands);
                return self.last_read = None;
            }
            (&Op::Register(RegisterOp::Atomic(op, address)), Some(ty)) => {
                self.atomic(op, address, &data.operands, ty.scalar)
            }
            (&Op::Register(RegisterOp::Fetch(address)), Some(ty)) => {
                self.load_or_call(&RegisterOp::MaskedLoad(address), &data.operands, ty)
            }
            (Op::Register(op), Some(ty)) if !data.op.is_pure() => self.load_or_call(op, &data.operands, ty),
            (op, Some(ty)) if self.class(ty) == GENERAL => self.scalar(op, &data.operands, ty.scalar),
            (op, Some(ty)) if ty.scalar == Scalar::Bool => self.mask(op, &data.operands, ty),
            (op, Some(ty)) => self.vector(op, &data.operands, ty),
            (op, None) => unreachable!("{op} in x86"),
        };
        (self.values[data.results[0]], self.homes[data.results[0]]) = (Some(register), self.order.len());
        if let Op::Register(RegisterOp::Load(address)) = data.op
            && self.uses[data.results[0]] == 1
        {
            let at = self.address(address, &data.operands);
            self.loads.insert(data.results[0], (at, address.bytes.into()));
        }
        if !data.op.is_pure() {
            self.last_read = Some(data.results[0]);
        }
    }

    fn jump(&mut self, block: Block, values: &[Value]) {
        let mut arguments: Vec<VReg> = values.iter().map(|&value| self.register(value)).collect();
        // The allocator treats what a jump joins as one value, so pressure after a loop would spill inside it.
        let mut vectors: Vec<_> = arguments.iter_mut().filter(|register| register.class() == VECTOR).collect();
        let leaves_short_loop = self.hoisting.is_some() && self.current().0.heat == Heat::Leaving;
        if leaves_short_loop && vectors.len() > (self.isa.registers() / SHORT_LOOP.1) as usize {
            let code = tables::moves(self.isa, self.isa.register_bytes())[0];
            vectors.iter_mut().for_each(|register| **register = self.emit(VECTOR, code, &[whole(**register)]));
        }
        self.end(Group::new([], &[], Role::Jump(arguments)), &[block]);
    }

    fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        let (test, condition) = self.test(condition);
        self.end(Group::new([test], &[], Role::Branch([condition.jump(), condition.negated().jump()])), &[yes, no]);
    }

    fn finish(&mut self, status: Value) {
        let status = Operand::reg_fixed_use(self.register(status), RAX);
        self.end(Group::new([], &[status], Role::Return), &[]);
    }
}

impl Selector<'_> {
    fn current(&mut self) -> &mut (BasicBlock, Vec<Group>) {
        &mut self.blocks[self.order[self.order.len() - 1]]
    }

    fn end(&mut self, last: Group, successors: &[Block]) {
        self.add(last);
        self.current().0.successors = successors.into();
    }

    fn into_function(self) -> (MachineFunction, Vec<u8>) {
        let mut numbers = vec![Block::invalid(); self.blocks.len()];
        self.order.iter().enumerate().for_each(|(position, &made)| numbers[made] = Block::new(position));
        let mut started: Vec<_> =
            self.blocks.into_iter().zip(&numbers).filter(|(_, number)| number.is_valid()).collect();
        started.sort_by_key(|(_, number)| **number);

        // Every use comes after its definition in this order, so one pass backwards finds all that is unused.
        let mut is_used = vec![false; self.registers];
        for ((_, groups), _) in started.iter_mut().rev() {
            groups.reverse();
            groups.retain(|group| {
                let is_needed = group.role != Role::Compute || group.defined().any(|register| is_used[register.vreg()]);
                group.registers().filter(|_| is_needed).for_each(|register| is_used[register.vreg()] = true);
                is_needed
            });
        }

        let mut groups = Vec::with_capacity(started.iter().map(|((_, groups), _)| groups.len()).sum());
        let mut blocks = Vec::<BasicBlock>::with_capacity(started.len());
        for ((block, reversed), _) in started {
            let successors = block.successors.iter().map(|made| numbers[made.index()]).collect();
            blocks.push(BasicBlock { first_group: groups.len(), successors, ..block });
            groups.extend(reversed.into_iter().rev());
        }
        let mut function = MachineFunction { groups, blocks, registers: self.registers, isa: self.isa };
        function.link_blocks();
        (function, self.pool)
    }

    pub fn class(&self, ty: Type) -> RegClass {
        match ty.scalar {
            Scalar::Bool if ty.is_vector() => self.isa.pick([VECTOR, MASK]),
            scalar if ty.is_vector() || scalar.is_float() => VECTOR,
            _ => GENERAL,
        }
    }

    pub fn register_of(&mut self, class: RegClass) -> VReg {
        self.registers += 1;
        VReg::new(self.registers - 1, class)
    }

    pub fn add(&mut self, group: Group) {
        self.current().1.push(group);
    }

    /// Adds the steps that `steps` makes for a new register, and gives that.
    pub fn compute<const N: usize>(&mut self, class: RegClass, steps: impl FnOnce(VReg) -> [Step; N]) -> VReg {
        let result = self.register_of(class);
        self.add(Group::new(steps(result), &[], Role::Compute));
        result
    }

    /// Adds `code`, with the first `bytes` of a new register as its first operand.
    pub fn emit_sized(&mut self, class: RegClass, bytes: u32, code: Code, args: &[Arg]) -> VReg {
        self.compute(class, |result| {
            let mut step = step(code, [Arg::Write(result, bytes)]);
            step.args.extend_from_slice(args);
            [step]
        })
    }

    /// Adds `code`, with a new register as its first operand.
    pub fn emit(&mut self, class: RegClass, code: Code, args: &[Arg]) -> VReg {
        self.emit_sized(class, WHOLE, code, args)
    }

    /// Adds the instruction that the table has for `op` on `scalar`s.
    pub fn emit_vector(&mut self, op: Op, scalar: Scalar, args: &[Arg]) -> VReg {
        self.emit(VECTOR, self.code(&op, scalar), args)
    }

    pub fn code(&self, op: &Op, scalar: Scalar) -> Code {
        tables::vector(self.isa, op, scalar).unwrap_or_else(|| unreachable!("{op} of {scalar} in {:?}", self.isa))
    }

    /// A constant vector of `bytes`, repeated to fill a register.
    pub fn pool(&mut self, bytes: &[u8]) -> Arg {
        let bytes = bytes.repeat(self.isa.register_bytes() as usize / bytes.len());
        Arg::Pool(*self.pooled.entry(bytes).or_insert_with_key(|bytes| {
            self.pool.extend(bytes);
            (self.pool.len() - bytes.len()) as u32
        }))
    }

    /// A constant vector with `bits` in each lane of `scalar`.
    pub fn pool_lanes(&mut self, scalar: Scalar, bits: u64) -> Arg {
        self.pool(&bits.to_le_bytes()[..scalar.bytes() as usize])
    }

    /// Loads a constant from the pool.
    pub fn load_vector(&mut self, from: Arg) -> VReg {
        let Arg::Pool(offset) = from else { unreachable!("{from:?} is no constant") };
        let recent = self.recent_vectors.iter().find(|&&(other, _)| other == offset).map(|&(_, register)| register);
        self.hoisted(from).or(recent).unwrap_or_else(|| {
            let register = self.emit(VECTOR, tables::moves(self.isa, self.isa.register_bytes())[0], &[from]);
            self.recent_vectors.insert(0, (offset, register));
            self.recent_vectors.truncate(self.isa.pick(RECENT_CONSTANTS));
            register
        })
    }

    /// The register that holds a constant throughout this loop, if there is room for it.
    fn hoisted(&mut self, constant: Arg) -> Option<VReg> {
        let (Arg::Pool(offset), is_hot) = (constant, self.current().0.heat == Heat::Hot) else { return None };
        let (before, hoisted) = self.hoisting.as_ref().filter(|_| is_hot)?;
        if let Some(&(_, register)) = hoisted.iter().find(|&&(other, _)| other == offset) {
            return Some(register);
        }
        let before = (hoisted.len() < (self.isa.registers() / SHORT_LOOP.1) as usize).then_some(*before)?;
        let register = self.move_at_end_of(before, constant);
        self.hoisting.as_mut()?.1.push((offset, register));
        Some(register)
    }

    /// Gives the vectors that an innermost loop uses most, and does not change, registers that last only as long as it
    /// does. The allocator spills first what lasts longest.
    fn copy_busy_invariants(&mut self, body: &Region) {
        let source = self.source;
        if source.contains(&body.insts, &|data| matches!(data.op, Op::Loop(_))) {
            return;
        }
        let mut uses = BTreeMap::<Value, u32>::new();
        let operands = body.insts.iter().flat_map(|&inst| &source[inst].operands);
        operands.filter(|value| !body.params.contains(value)).for_each(|&value| *uses.entry(value).or_default() += 1);
        for (value, _) in uses.into_iter().filter(|&(_, count)| count >= BUSY_INVARIANT) {
            if let Some(original) = self.values[value].filter(|register| register.class() == VECTOR) {
                self.values[value] = Some(self.move_at_end_of(self.order[self.order.len() - 1], Arg::Any(original)));
                self.originals.push((value, original));
            }
        }
    }

    /// A new register that gets the vector `from` just before `block` jumps.
    fn move_at_end_of(&mut self, block: usize, from: Arg) -> VReg {
        let (register, code) = (self.register_of(VECTOR), tables::moves(self.isa, self.isa.register_bytes())[0]);
        let groups = &mut self.blocks[block].1;
        groups.insert(
            groups.len() - 1,
            Group::new([step(code, [Arg::Write(register, WHOLE), from])], &[], Role::Compute),
        );
        register
    }

    /// Where `value` is, if it is a load of just `bytes` that the instruction at hand can make by itself.
    pub fn loaded(&self, value: Value, bytes: u32) -> Option<Arg> {
        self.loads.get(&value).filter(|&&(_, size)| size == bytes).map(|&(at, _)| at)
    }

    pub fn is_from_this_block(&self, value: Value) -> bool {
        self.homes[value] == self.order.len()
    }

    /// The register that holds `value`. A constant is made where it is used.
    pub fn register(&mut self, value: Value) -> VReg {
        if let Some(register) =
            self.values[value].or_else(|| Some(self.recent.iter().find(|(recent, _)| *recent == value)?.1))
        {
            return register;
        }
        let (ty, bits) = (self.source.ty(value), self.source.constant(value).unwrap_or(0));
        let register = match self.class(ty) {
            GENERAL => match ty.scalar.to_int(bits) as i64 {
                small @ 0..0x8000_0000 => self.emit_sized(GENERAL, 4, Code::Mov_r32_imm32, &[Arg::Immediate(small)]),
                large => self.emit(GENERAL, Code::Mov_r64_imm64, &[Arg::Immediate(large)]),
            },
            MASK => {
                let all = self.pool_lanes(Scalar::U64, bits.wrapping_neg());
                self.emit(MASK, Code::VEX_Kmovq_kr_km64, &[all])
            }
            _ => {
                let constant = self.pooled(value);
                return self.load_vector(constant);
            }
        };
        self.recent.insert(0, (value, register));
        self.recent.truncate(RECENT_CONSTANTS[0]);
        register
    }

    pub fn read(&mut self, value: Value) -> Arg {
        whole(self.register(value))
    }

    /// `value` as the one operand that may be in memory. A constant that a whole gang uses is loaded just once.
    pub fn any(&mut self, value: Value) -> Arg {
        let stays_in_pool =
            self.is_pooled(value) && self.class(self.source.ty(value)) == VECTOR && self.uses[value] <= 2;
        if stays_in_pool {
            let constant = self.pooled(value);
            return self.hoisted(constant).map_or(constant, Arg::Any);
        }
        self.loaded(value, self.isa.register_bytes()).unwrap_or_else(|| Arg::Any(self.register(value)))
    }

    /// Where a constant for a vector register is.
    pub fn pooled(&mut self, value: Value) -> Arg {
        let (scalar, bits) = (self.source.ty(value).scalar, self.source.constant(value).unwrap_or(0));
        match self.source.definition(value) {
            Some((Op::Register(RegisterOp::Bytes(bytes)), _)) => self.pool(bytes),
            _ if scalar == Scalar::Bool => self.pool_lanes(Scalar::U64, bits.wrapping_neg()),
            _ => self.pool_lanes(scalar, bits),
        }
    }

    /// Whether `value` is in the pool, and so is best given as the operand that may be in memory.
    pub fn is_pooled(&self, value: Value) -> bool {
        self.values[value].is_none()
    }
}

pub fn whole(register: VReg) -> Arg {
    Arg::Read(register, WHOLE)
}
