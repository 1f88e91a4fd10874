//! The CPU path: a plan's functions become SIMD code, in which each lane is one iteration.
//!
//! Every decision is made here, for any machine. An [`Emitter`] only picks instructions and registers.

pub mod abi;
pub(crate) mod blocks;
mod columns;
mod cost;
mod driver;
mod gang;
mod inner;
mod iteration;
mod layouts;
mod legalise;
mod remarks;
pub(crate) mod retreat;
mod schedule;
pub(crate) mod shapes;
mod sharing;
mod vectorise;
mod walks;
mod work;

pub use remarks::explain;
pub use sharing::{Accumulator, Sharing, atomic_memories};
pub use work::{Work, estimate_work};

use crate::{Plan, explain::Zone, front::Arithmetic, ir::*, passes};
use remarks::Remarks;

/// Turns register-wide IR into one machine's code.
pub trait Emitter: Send + Sync {
    /// The size of a vector register.
    fn register_bytes(&self) -> u32;

    /// How many vector registers there are.
    fn registers(&self) -> u32;

    /// Whether masks have registers of their own.
    fn has_mask_registers(&self) -> bool;

    /// The size of the blocks of a register, within which its shuffles are cheapest.
    fn shuffle_bytes(&self) -> u32 {
        16
    }

    /// The size of the table that one [`RegisterOp::LookUp`] of `scalar`s chooses from, if it has that.
    fn look_up_bytes(&self, _scalar: Scalar) -> Option<u32> {
        None
    }

    /// Whether it takes `op` from `from`, the type of the last operand, to `to`. It is asked about the lane-wise
    /// operations, `Truncate`, `ShiftAll`, `Prefetch` and masked memory access. It must take the others.
    fn has(&self, op: &Op, from: Type, to: Scalar) -> bool;

    /// What the front end may count on.
    fn arithmetic(&self) -> Arithmetic {
        let has = |op| self.has(&op, Scalar::F32.into(), Scalar::F32);
        match (has(Op::MulAdd(Fusion::Optional)), has(Op::Float(FloatOp::Scale))) {
            (true, true) => Arithmetic::Tables,
            (true, false) => Arithmetic::Fused,
            (false, _) => Arithmetic::Plain,
        }
    }

    /// Emits a function that takes and returns one `U64`, and has only operations that it [`has`](Emitter::has).
    fn emit(&self, function: &Function) -> Result<MachineCode, Unsupported>;

    /// The instructions that it emits for `function`, as text.
    fn listing(&self, function: &Function) -> Result<String, Unsupported>;
}

/// What the processor lacks.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

/// Code that runs at any address that is a multiple of 64.
pub struct MachineCode {
    /// Instructions and constants.
    pub bytes: Vec<u8>,
    /// The offset of the first instruction.
    pub entry: usize,
}

/// One of the forms in which a function is compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    /// Whether it runs any iterations, under a mask. If not, it runs those away from the borders, which need few
    /// checks, and dispatches the general variant for the others and for a gang that has retreated.
    pub general: bool,
    /// Whether a slice may be too large for 32-bit offsets.
    pub huge: bool,
    /// Which of its atomics other threads may use meanwhile.
    pub sharing: Sharing,
}

impl Variant {
    /// How many there are.
    pub const COUNT: usize = 4 * Sharing::COUNT;
    /// The least size of a slice that needs [`Variant::huge`].
    pub const HUGE_BYTES: usize = 1 << 31;

    /// Each of them.
    pub fn all() -> impl Iterator<Item = Self> {
        let flags = [(false, false), (true, false), (false, true), (true, true)];
        let sharings = [Sharing::All, Sharing::NoAccumulator, Sharing::Nothing];
        sharings.into_iter().flat_map(move |sharing| flags.map(|(general, huge)| Self { general, huge, sharing }))
    }

    /// A different number below [`Variant::COUNT`] for each.
    #[inline]
    pub fn index(self) -> usize {
        4 * self.sharing as usize + 2 * usize::from(self.huge) + usize::from(self.general)
    }
}

/// A function of a plan, ready for an emitter. It is called as [`abi`] says.
pub struct Lowered {
    /// Its vectors are whole registers, and it has no divergent control flow.
    pub function: Function,
    /// The size of the frame that it needs.
    pub frame_bytes: usize,
    remarks: Remarks,
}

/// Lowers the host steps, or a dispatch over `dimensions` dimensions.
pub fn lower(plan: &Plan, id: FunctionId, dimensions: usize, variant: Variant, emitter: &dyn Emitter) -> Lowered {
    let module = plan.module();
    let strips = plan.strips(id).filter(|_| !variant.general);
    let (mut wide, frame, mut remarks) = driver::build(module, id, strips, dimensions, variant, emitter);
    module.check(&wide);
    let zone = if variant.general { Zone::General } else { Zone::Hot };
    if !wide.variables.is_empty() {
        wide = passes::promote_variables(&wide);
    }
    let mut function = legalise::legalise(&wide, emitter, frame.lane_scratch(), &mut remarks, zone);
    function.sink();
    schedule::finish_chains_in_turn(&mut function, emitter.registers());
    module.check(&function);
    Lowered { function, frame_bytes: frame.bytes(), remarks }
}
