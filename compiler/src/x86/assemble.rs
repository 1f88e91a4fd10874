//! Allocates registers, lays the blocks out and encodes them, after the pool of constants.

use super::{machine::*, parts::Parts};
use crate::lanes::{MachineCode, blocks::Heat};
use iced_x86::{Code, Code::*, Encoder, Instruction, OpKind, Register};
use regalloc2::{Allocation, Block, Edit, Function, InstOrEdit, MachineEnv, PReg, PRegSet, RegallocOptions, VReg};

/// A stack frame is touched at least this often, so that it cannot reach past a guard page.
const PAGE_BYTES: i32 = 4096;
/// The most instructions in a loop's test that is copied to its end.
const SHORT_TEST: usize = 12;

pub fn assemble(Parts { parts, home_bytes }: &Parts, pool: Vec<u8>) -> MachineCode {
    let allocated = allocate(parts);
    let (mut encoder, entry, (jumps, departures)) = (Encoder::new(64), pool.len(), Default::default());
    encoder.set_buffer(pool);
    let (function, home_bytes) = (&parts[0], *home_bytes);
    let mut assembler =
        Assembler { function, allocated: &allocated[0], home_bytes, encoder, position: entry, jumps, departures };
    assembler.prologue(allocated.iter().map(|part| part.num_spillslots).max().expect("a part"));
    let starts = parts.iter().zip(&allocated).map(|part| {
        (assembler.function, assembler.allocated) = part;
        assembler.blocks()
    });
    let (starts, departures): (Vec<usize>, _) = (starts.collect(), std::mem::take(&mut assembler.departures));
    assembler.patch(departures.into_iter().map(|(end, part)| (end, starts[part])));
    MachineCode { bytes: assembler.encoder.take_buffer(), entry }
}

fn allocate(parts: &[MachineFunction]) -> Vec<regalloc2::Output> {
    let vectors = register_set(VECTOR, 0..parts[0].isa.registers() as usize);
    let machine = MachineEnv {
        // Mask register 0 cannot be run under.
        preferred_regs_by_class: [register_set(GENERAL, CALLER_SAVED), vectors, register_set(MASK, 1..8)],
        non_preferred_regs_by_class: [register_set(GENERAL, CALLEE_SAVED), PRegSet::empty(), PRegSet::empty()],
        scratch_by_class: [None, None, Some(PReg::new(0, MASK))],
        fixed_stack_slots: Vec::new(),
    };
    let options = RegallocOptions { validate_ssa: cfg!(debug_assertions), ..RegallocOptions::default() };
    let mut context = regalloc2::Ctx::default();
    let allocated = parts.iter().map(|part| {
        let outcome = regalloc2::run_with_ctx(part, &machine, &options, &mut context);
        outcome.unwrap_or_else(|error| panic!("register allocation: {error}"));
        std::mem::take(&mut context.output)
    });
    allocated.collect()
}

/// An operand, with its registers chosen.
#[derive(Clone, Copy)]
enum Place {
    Register(Register),
    Memory { base: Register, index: Register, scale: u8, displacement: i64 },
    Immediate(i64),
    Under(Register, bool),
}

impl Place {
    fn at(base: Register, displacement: i64) -> Self {
        Self::Memory { base, index: Register::None, scale: 1, displacement }
    }
}

const RSP: Place = Place::Register(Register::RSP);
const RBP: Place = Place::Register(Register::RBP);

struct Assembler<'a> {
    /// The part at hand.
    function: &'a MachineFunction,
    allocated: &'a regalloc2::Output,
    /// The homes come first in the stack frame, and then the spills.
    home_bytes: u32,
    encoder: Encoder,
    position: usize,
    /// The end of each jump, and where it goes.
    jumps: Vec<(usize, Block)>,
    /// The same for those that go to a part.
    departures: Vec<(usize, usize)>,
}

impl Assembler<'_> {
    fn saved_registers(&self) -> [Place; CALLEE_SAVED.len()] {
        CALLEE_SAVED.map(|number| Place::Register(Register::RAX + number as u32))
    }

    fn prologue(&mut self, spill_slots: usize) {
        self.saved_registers().into_iter().chain([RBP]).for_each(|register| self.encode(Push_r64, &[register]));
        self.encode(Mov_r64_rm64, &[RBP, RSP]);
        self.encode(And_rm64_imm32, &[RSP, Place::Immediate(-64)]);
        let mut left = (self.home_bytes as usize + 8 * spill_slots).next_multiple_of(64) as i32;
        while left > 0 {
            self.encode(Sub_rm64_imm32, &[RSP, Place::Immediate(left.min(PAGE_BYTES / 2).into())]);
            self.encode(Mov_rm64_r64, &[Place::at(Register::RSP, 0), RBP]);
            left -= PAGE_BYTES / 2;
        }
    }

    fn epilogue(&mut self) {
        self.encode(VEX_Vzeroupper, &[]);
        self.encode(Leaveq, &[]);
        self.saved_registers().into_iter().rev().for_each(|register| self.encode(Pop_r64, &[register]));
        self.encode(Retnq, &[]);
    }

    /// Where `block` leads, past any blocks that do nothing but jump.
    fn destination(&self, mut block: Block) -> Block {
        while let &[next] = self.function.block_succs(block)
            && self.allocated.block_insts_and_edits(self.function, block).nth(1).is_none()
            && !self.function.block_preds(block).iter().any(|&from| from >= block)
        {
            block = next;
        }
        block
    }

    /// Whether `block` does little but decide whether a loop goes on. A copy of it then saves the jump back to it.
    fn is_short_test(&self, block: Block) -> bool {
        self.function.block_succs(block).len() == 2
            && self.allocated.block_insts_and_edits(self.function, block).nth(SHORT_TEST).is_none()
    }

    /// Adds the part at hand, and gives where it is entered.
    fn blocks(&mut self) -> usize {
        let blocks = (0..self.function.blocks.len()).map(Block::new);
        let mut layout: Vec<Block> = blocks.filter(|&block| self.destination(block) == block).collect();
        layout.sort_by_key(|block| std::cmp::Reverse::<Heat>(self.function.blocks[block.index()].heat));
        let mut starts = vec![0; self.function.blocks.len()];
        for (position, &block) in layout.iter().enumerate() {
            // A copy of a short test jumps back to just after it.
            let follows_test = |&head: &Block| self.is_short_test(head) && self.starts_hot_loop(head);
            let is_head = !self.is_short_test(block) && self.starts_hot_loop(block);
            if is_head || layout[..position].last().is_some_and(follows_test) {
                self.align();
            }
            starts[block.index()] = self.position;
            self.block(block, layout.get(position + 1).copied());
        }
        let jumps = std::mem::take(&mut self.jumps);
        self.patch(jumps.into_iter().map(|(end, target)| (end, starts[target.index()])));
        starts[self.destination(Block::new(0)).index()]
    }

    /// Aims the jump that ends at each first position at the second.
    fn patch(&mut self, jumps: impl Iterator<Item = (usize, usize)>) {
        let mut bytes = self.encoder.take_buffer();
        for (end, target) in jumps {
            bytes[end - 4..end].copy_from_slice(&(target as i32 - end as i32).to_le_bytes());
        }
        self.encoder.set_buffer(bytes);
    }

    /// Whether `head` starts a loop that is innermost, and not cold.
    fn starts_hot_loop(&self, head: Block) -> bool {
        let last = |block: Block| self.function.block_preds(block).iter().copied().max().filter(|&last| last >= block);
        let is_plain = |block: Block| self.function.is_block_cold(block) || last(block).is_none();
        !self.function.is_block_cold(head)
            && last(head).is_some_and(|last| (head.index() + 1..=last.index()).map(Block::new).all(is_plain))
    }

    /// Pads to a cache line. A loop's speed, and how well its branches are predicted, would otherwise vary with the code
    /// before it.
    fn align(&mut self) {
        while let left @ 1.. = self.position.wrapping_neg() % 64 {
            // With a displacement this far, the long form takes 7 bytes, and with none 3.
            match left {
                7.. => self.encode(Nop_rm32, &[Place::at(Register::RAX, 1024)]),
                3.. => self.encode(Nop_rm32, &[Place::at(Register::RAX, 0)]),
                _ => self.encode(Nopd, &[]),
            }
        }
    }

    fn block(&mut self, block: Block, next: Option<Block>) {
        let successor = |this: &Self, position: usize| this.destination(this.function.block_succs(block)[position]);
        for item in self.allocated.block_insts_and_edits(self.function, block) {
            let inst = match item {
                InstOrEdit::Inst(inst) => inst,
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    self.copy(from, to);
                    continue;
                }
            };
            let (group, allocations) = (&self.function.groups[inst.index()], self.allocated.inst_allocs(inst));
            let find = |register: VReg| {
                allocations[group.operands.iter().position(|operand| operand.vreg() == register).expect("an operand")]
            };
            for step in &group.steps {
                let places: smallvec::SmallVec<[Place; 4]> =
                    step.args.iter().map(|&arg| self.resolve(arg, find)).collect();
                self.encode(step.code, &places);
            }
            let last = match group.role {
                Role::Jump(_) if successor(self, 0) <= block && self.is_short_test(successor(self, 0)) => {
                    return self.block(successor(self, 0), next);
                }
                Role::Jump(_) => successor(self, 0),
                Role::Branch(jumps) => {
                    // The conditional jump goes to the block that does not come next, or else to the hotter.
                    let order =
                        |to: Block| (Some(to) != next, self.function.blocks[to.index()].heat, std::cmp::Reverse(to));
                    let taken = usize::from(order(successor(self, 1)) > order(successor(self, 0)));
                    self.jump(jumps[taken], successor(self, taken));
                    successor(self, 1 - taken)
                }
                Role::Return => return self.epilogue(),
                Role::Leave(part) => {
                    self.append_jump(Jmp_rel32_64);
                    return self.departures.push((self.position, part));
                }
                _ => continue,
            };
            if Some(last) != next {
                self.jump(Jmp_rel32_64, last);
            }
        }
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let [load, store] = self.function.moves(from.as_reg().or(to.as_reg()).expect("a register").class());
        self.encode(if to.is_reg() { load } else { store }, &[self.place(to, WHOLE), self.place(from, WHOLE)]);
    }

    fn register(&self, allocation: Allocation, bytes: u32) -> Register {
        let register = allocation.as_reg().expect("a register");
        let number = register.hw_enc() as u32;
        number
            + match (register.class(), bytes.min(self.function.isa.register_bytes())) {
                // iced lists AH to BH after the first four.
                (GENERAL, 1) => Register::AL + if number < 4 { 0 } else { 4 },
                (GENERAL, 2) => Register::AX,
                (GENERAL, 4) => Register::EAX,
                (GENERAL, _) => Register::RAX,
                (VECTOR, ..=16) => Register::XMM0,
                (VECTOR, 32) => Register::YMM0,
                (VECTOR, _) => Register::ZMM0,
                (MASK, _) => Register::K0,
            }
    }

    fn place(&self, allocation: Allocation, bytes: u32) -> Place {
        match allocation.as_stack() {
            Some(slot) => Place::at(Register::RSP, i64::from(self.home_bytes) + 8 * slot.index() as i64),
            None => Place::Register(self.register(allocation, bytes)),
        }
    }

    fn resolve(&self, arg: Arg, find: impl Fn(VReg) -> Allocation) -> Place {
        let whole = |register| self.register(find(register), WHOLE);
        match arg {
            Arg::Write(register, bytes) | Arg::Read(register, bytes) => self.place(find(register), bytes),
            Arg::Any(register) | Arg::Overwrite(register, _) => self.place(find(register), WHOLE),
            Arg::At { base, index, scale, displacement } => Place::Memory {
                base: whole(base),
                index: index.map_or(Register::None, whole),
                scale,
                displacement: displacement.into(),
            },
            // iced takes the address itself, and works out the distance.
            Arg::Pool(offset) => Place::at(Register::RIP, offset.into()),
            Arg::Home(offset) => Place::at(Register::RSP, offset.into()),
            Arg::Immediate(value) => Place::Immediate(value),
            Arg::Under { mask, zeroing } => Place::Under(whole(mask), zeroing),
        }
    }

    fn encode(&mut self, code: Code, places: &[Place]) {
        let mut instruction = Instruction::new();
        instruction.set_code(code);
        instruction
            .set_has_lock_prefix(matches!(code, Xadd_rm32_r32 | Xadd_rm64_r64 | Cmpxchg_rm32_r32 | Cmpxchg_rm64_r64));
        for (operand, &place) in (0..).zip(places) {
            match place {
                Place::Register(register) => instruction.set_op_register(operand, register),
                Place::Memory { base, index, scale, displacement } => {
                    instruction.set_op_kind(operand, OpKind::Memory);
                    instruction.set_memory_base(base);
                    instruction.set_memory_index(index);
                    instruction.set_memory_index_scale(scale.into());
                    instruction.set_memory_displacement64(displacement as u64);
                    // 1 asks for the shortest form that fits.
                    instruction.set_memory_displ_size(u32::from(displacement != 0 || base == Register::RIP));
                }
                Place::Immediate(value) => {
                    instruction.set_op_kind(operand, immediate_kind(code));
                    instruction.set_immediate_i64(operand, value);
                }
                Place::Under(mask, zeroing) => {
                    instruction.set_op_mask(mask);
                    instruction.set_zeroing_masking(zeroing);
                }
            }
        }
        self.append(&instruction);
    }

    fn jump(&mut self, code: Code, target: Block) {
        self.append_jump(code);
        self.jumps.push((self.position, target));
    }

    /// Adds a jump that is yet to be aimed.
    fn append_jump(&mut self, code: Code) {
        self.append(&Instruction::with_branch(code, 0).expect("a near branch"));
    }

    fn append(&mut self, instruction: &Instruction) {
        let length = self.encoder.encode(instruction, self.position as u64);
        self.position += length.unwrap_or_else(|error| panic!("{:?}: {error}", instruction.code()));
    }
}

fn immediate_kind(code: Code) -> OpKind {
    match code {
        Mov_r32_imm32 => OpKind::Immediate32,
        Mov_r64_imm64 => OpKind::Immediate64,
        Add_rm32_imm8 => OpKind::Immediate8to32,
        Add_rm64_imm8 => OpKind::Immediate8to64,
        Sub_rm64_imm32 | And_rm64_imm32 | Or_rm64_imm32 | Xor_rm64_imm32 | Cmp_rm64_imm32 | Imul_r64_rm64_imm32 => {
            OpKind::Immediate32to64
        }
        _ => OpKind::Immediate8,
    }
}
