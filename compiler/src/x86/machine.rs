//! Machine instructions on virtual registers, in the form that regalloc2 reads.

use super::{X86, tables};
use crate::lanes::blocks::Heat;
use iced_x86::Code;
use regalloc2::{Block, Inst, InstRange, Operand, OperandKind, PReg, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

pub const GENERAL: RegClass = RegClass::Int;
pub const VECTOR: RegClass = RegClass::Float;
pub const MASK: RegClass = RegClass::Vector;

pub const RAX: PReg = PReg::new(0, GENERAL);
pub const RDX: PReg = PReg::new(2, GENERAL);
pub const RSI: PReg = PReg::new(6, GENERAL);
pub const RDI: PReg = PReg::new(7, GENERAL);
/// The general registers that a call may change, by their numbers.
pub const CALLER_SAVED: [usize; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];
/// The others, less the stack and frame pointers.
pub const CALLEE_SAVED: [usize; 5] = [3, 12, 13, 14, 15];

/// The size that stands for a whole register of any class.
pub const WHOLE: u32 = 64;

/// One operand of a machine instruction. A register comes with the number of bytes that its name covers.
#[derive(Clone, Copy, Debug)]
pub enum Arg {
    Write(VReg, u32),
    Read(VReg, u32),
    /// Read from its register or from where it was spilled.
    Any(VReg),
    /// The first register is the second's, overwritten.
    Overwrite(VReg, VReg),
    At {
        base: VReg,
        index: Option<VReg>,
        scale: u8,
        displacement: i32,
    },
    /// The constant at this offset in the pool.
    Pool(u32),
    /// The home at this offset in the stack frame. See [`super::parts`].
    Home(u32),
    Immediate(i64),
    /// No operand, but the mask that the instruction runs under. Lanes that are off are zeroed, or else kept.
    Under {
        mask: VReg,
        zeroing: bool,
    },
}

/// One machine instruction.
#[derive(Clone, Debug)]
pub struct Step {
    pub code: Code,
    pub args: SmallVec<[Arg; 4]>,
}

pub fn step<const N: usize>(code: Code, args: [Arg; N]) -> Step {
    Step { code, args: SmallVec::from_slice(&args) }
}

/// What a group does besides writing its registers.
#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// Nothing, so it is dropped if they are not used.
    Compute,
    Effect,
    Call,
    Jump(Vec<VReg>),
    /// Sets the flags, and goes to the first successor by the first conditional jump, or to the second by the second.
    Branch([Code; 2]),
    Return,
    /// Goes to this part of the function.
    Leave(usize),
}

/// Steps that the allocator sees as one instruction, so that nothing comes between them.
pub struct Group {
    pub steps: SmallVec<[Step; 1]>,
    pub operands: SmallVec<[Operand; 4]>,
    pub role: Role,
}

impl Group {
    /// `fixed` are the operands that must be in particular registers.
    pub fn new(steps: impl IntoIterator<Item = Step>, fixed: &[Operand], role: Role) -> Self {
        let mut group = Self { steps: SmallVec::new(), operands: SmallVec::from_slice(fixed), role };
        steps.into_iter().for_each(|step| group.steps.push(step));
        // A later step may read what an earlier one's result must not have replaced.
        let write = if group.steps.len() > 1 { Operand::reg_def_at_start } else { Operand::reg_def };
        let operands = &mut group.operands;
        for &arg in group.steps.iter().flat_map(|step| &step.args) {
            let mut add = |operand: Operand| match operands.iter().position(|other| other.vreg() == operand.vreg()) {
                Some(known) if operands[known] == Operand::any_use(operand.vreg()) => operands[known] = operand,
                Some(_) => {}
                None => operands.push(operand),
            };
            match arg {
                Arg::Write(register, _) => add(write(register)),
                Arg::Read(register, _) | Arg::Under { mask: register, .. } => add(Operand::reg_use(register)),
                Arg::Any(register) => add(Operand::any_use(register)),
                Arg::At { base, index, .. } => [base].into_iter().chain(index).map(Operand::reg_use).for_each(add),
                Arg::Overwrite(new, old) => {
                    add(Operand::reg_use(old));
                    let position = operands.iter().position(|operand| operand.vreg() == old).expect("just added");
                    operands.push(Operand::reg_reuse_def(new, position));
                }
                Arg::Pool(_) | Arg::Home(_) | Arg::Immediate(_) => {}
            }
        }
        group
    }

    /// The registers that it writes.
    pub fn defined(&self) -> impl Iterator<Item = VReg> {
        self.operands.iter().filter(|operand| operand.kind() == OperandKind::Def).map(|operand| operand.vreg())
    }

    /// Those, and the ones that it reads or passes on.
    pub fn registers(&self) -> impl Iterator<Item = VReg> {
        let passed = if let Role::Jump(arguments) = &self.role { &arguments[..] } else { &[] };
        self.operands.iter().map(|operand| operand.vreg()).chain(passed.iter().copied())
    }

    /// Lets `rename` change each mention of a register.
    pub fn rename(&mut self, mut rename: impl FnMut(&mut VReg)) {
        for operand in &mut self.operands {
            let mut register = operand.vreg();
            rename(&mut register);
            *operand = Operand::new(register, operand.constraint(), operand.kind(), operand.pos());
        }
        for arg in self.steps.iter_mut().flat_map(|step| &mut step.args) {
            match arg {
                Arg::Write(it, _) | Arg::Read(it, _) | Arg::Any(it) | Arg::Under { mask: it, .. } => rename(it),
                Arg::Overwrite(new, old) => [new, old].into_iter().for_each(&mut rename),
                Arg::At { base, index, .. } => [base].into_iter().chain(index).for_each(&mut rename),
                Arg::Pool(_) | Arg::Home(_) | Arg::Immediate(_) => {}
            }
        }
        if let Role::Jump(arguments) = &mut self.role {
            arguments.iter_mut().for_each(rename);
        }
    }
}

pub struct BasicBlock {
    pub params: Vec<VReg>,
    pub first_group: usize,
    pub successors: SmallVec<[Block; 2]>,
    pub predecessors: SmallVec<[Block; 2]>,
    pub heat: Heat,
}

/// Blocks in an order in which each follows those that dominate it.
pub struct MachineFunction {
    pub groups: Vec<Group>,
    pub blocks: Vec<BasicBlock>,
    pub registers: usize,
    pub isa: X86,
}

impl MachineFunction {
    pub fn new(isa: X86) -> Self {
        Self { groups: Vec::new(), blocks: Vec::new(), registers: 0, isa }
    }

    /// Adds a block, which gets the groups that are added next.
    pub fn start_block(&mut self, params: Vec<VReg>, heat: Heat) {
        let (first_group, (successors, predecessors)) = (self.groups.len(), Default::default());
        self.blocks.push(BasicBlock { params, first_group, successors, predecessors, heat });
    }

    /// Gives each block its predecessors, once all have their successors.
    pub fn link_blocks(&mut self) {
        for block in 0..self.blocks.len() {
            for successor in self.blocks[block].successors.clone() {
                self.blocks[successor.index()].predecessors.push(Block::new(block));
            }
        }
    }

    /// The instructions that load and store a whole register of `class`.
    pub fn moves(&self, class: RegClass) -> [Code; 2] {
        match class {
            GENERAL => [Code::Mov_r64_rm64, Code::Mov_rm64_r64],
            VECTOR => tables::moves(self.isa, self.isa.register_bytes()),
            MASK => [Code::VEX_Kmovq_kr_km64, Code::VEX_Kmovq_m64_kr],
        }
    }
}

/// The registers of `class` with these numbers.
pub fn register_set(class: RegClass, numbers: impl IntoIterator<Item = usize>) -> PRegSet {
    numbers.into_iter().fold(PRegSet::empty(), |set, number| set.with(PReg::new(number, class)))
}

impl regalloc2::Function for MachineFunction {
    fn num_insts(&self) -> usize {
        self.groups.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let end = self.blocks.get(block.index() + 1).map_or(self.groups.len(), |next| next.first_group);
        InstRange::new(Inst::new(self.blocks[block.index()].first_group), Inst::new(end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].heat == Heat::Cold
    }

    fn is_ret(&self, inst: Inst) -> bool {
        matches!(self.groups[inst.index()].role, Role::Return | Role::Leave(_))
    }

    fn is_branch(&self, inst: Inst) -> bool {
        matches!(self.groups[inst.index()].role, Role::Jump(_) | Role::Branch(_))
    }

    fn branch_blockparams(&self, _: Block, inst: Inst, _: usize) -> &[VReg] {
        if let Role::Jump(arguments) = &self.groups[inst.index()].role { arguments } else { &[] }
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.groups[inst.index()].operands
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        if self.groups[inst.index()].role != Role::Call {
            return PRegSet::empty();
        }
        // The result's register is an operand, and so may not be listed.
        let mut clobbers = register_set(GENERAL, CALLER_SAVED.into_iter().filter(|&number| number != RAX.hw_enc()));
        clobbers.union_from(register_set(VECTOR, 0..32));
        clobbers.union_from(register_set(MASK, 0..8));
        clobbers
    }

    fn num_vregs(&self) -> usize {
        self.registers
    }

    /// In words.
    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == VECTOR { self.isa.register_bytes() as usize / 8 } else { 1 }
    }
}
