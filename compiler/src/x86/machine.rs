//! Machine instructions on virtual registers, in the form that regalloc2 reads.

use crate::lanes::blocks::Heat;
use iced_x86::Code;
use regalloc2::{Block, Inst, InstRange, Operand, PReg, PRegSet, RegClass, VReg};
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
                Arg::Pool(_) | Arg::Immediate(_) => {}
            }
        }
        group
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
    pub register_bytes: u32,
    /// Constants, each as long as a vector register.
    pub pool: Vec<u8>,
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
        self.groups[inst.index()].role == Role::Return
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
        if class == VECTOR { self.register_bytes as usize / 8 } else { 1 }
    }
}
