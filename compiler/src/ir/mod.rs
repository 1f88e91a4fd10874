//! The intermediate representation. This file is its specification.
//!
//! It is typed SSA with structured control flow. A *construct* is an instruction that holds regions and has a label.
//! A region ends by breaking out of, or continuing, any construct around it. A value is visible only in the rest of the
//! region that defines it, so values leave a construct only as its results.

mod arithmetic;
mod atomic;
mod builder;
mod contents;
mod float;
mod log;
mod print;
mod register;
mod sink;
mod sweep;
mod types;
mod uses;
mod verify;

pub use arithmetic::{BinaryOp, CompareOp, Fusion, UnaryOp};
pub use atomic::AtomicOp;
pub use builder::{Builder, Depth};
pub use contents::Contents;
pub use float::FloatOp;
pub use log::{Log, Print};
pub use register::{Address, RegisterOp};
pub use types::{Scalar, Type};
pub use verify::Malformed;

use crate::Location;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;
use std::{ops::Index, sync::Arc};

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// A parameter or a result.
    Value "v";
    /// An instruction.
    Inst "inst";
    /// The name of a construct, by which exits refer to it.
    Label "label";
    /// A mutable local. A pass turns them all into values, so no back end sees one.
    Variable "var";
    /// Something that is loaded from and stored to. No two overlap.
    Memory "memory";
    /// One way in which a kernel can fail.
    Fault "fault";
    /// A function of a module.
    FunctionId "fn";
}

impl Label {
    /// A function's own label: breaking out of it returns.
    pub const FUNCTION: Self = Self(0);
}

/// The most activations of recursive functions that one iteration may have at once.
pub const MAX_RECURSION: u32 = 64;

/// The most threads that a block may have.
pub const MAX_BLOCK_THREADS: u32 = 1024;

/// How many threads a warp has.
pub const WARP_THREADS: u32 = 32;

/// A list of values, which is nearly always short.
pub type Values = SmallVec<[Value; 4]>;

/// One kernel, with all that it uses.
#[derive(Clone, Debug)]
pub struct Module {
    /// The kernel itself. Its parameters and results are scalars; a slice's length is one of the parameters.
    pub entry: FunctionId,
    /// The kernel and its callees.
    pub functions: PrimaryMap<FunctionId, Function>,
    /// Its slices, tables and local arrays.
    pub memories: PrimaryMap<Memory, MemoryData>,
    /// What each `Assert` reports.
    pub faults: PrimaryMap<Fault, FaultData>,
    /// What each record in its [`Log`] stands for. If there are none, it has no log.
    pub prints: Vec<Print>,
    /// What the user has allowed.
    pub options: Options,
}

/// The options of `#[kernel(...)]`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Float arithmetic may be fused and reordered.
    pub fast_math: bool,
    /// Stores at indices computed from loaded data do not collide.
    pub scatter: bool,
    /// Its blocks, if it is a grid kernel. Its first parameters are then the counts of blocks and of threads, as `z, y, x`.
    pub block: Option<BlockShape>,
    /// The most invocations that a workgroup may have, if blocks run on a GPU.
    pub invocations: Option<u32>,
}

/// The blocks that a grid kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockShape {
    /// Those with this many threads along `z, y, x`.
    Fixed([u32; 3]),
    /// All that a launch may have.
    Any,
}

/// Whose accesses a barrier puts in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BarrierScope {
    /// Those of all the block's threads, which must get there together.
    Block,
    /// Those within each warp.
    Warp,
    /// Only the compiler's own.
    Internal,
}

impl Module {
    /// The most threads that a block has, or 1 if there are no blocks.
    pub fn most_threads(&self) -> u32 {
        match self.options.block {
            Some(BlockShape::Fixed(counts)) => counts.iter().product(),
            Some(BlockShape::Any) => MAX_BLOCK_THREADS,
            None => 1,
        }
    }

    /// How many threads of a block run at once on a GPU, in whole warps. The others wait for their turn at each phase.
    pub fn invocations(&self) -> u32 {
        self.most_threads().next_multiple_of(WARP_THREADS).min(self.options.invocations.unwrap_or(u32::MAX))
    }

    /// Visits the instructions of `function`, and those of each phase that it runs.
    pub fn walk_with_phases<'a>(&'a self, function: &'a Function, visit: &mut impl FnMut(&'a Function, &'a InstData)) {
        function.walk(&function.body.insts, &mut |_, data| {
            visit(function, data);
            if let Op::Threads { function, .. } = data.op {
                let phase = &self.functions[function];
                phase.walk(&phase.body.insts, &mut |_, data| visit(phase, data));
            }
        });
    }
}

/// Bytes in Rust's layout. Each byte is always accessed as part of the same scalar, or of one of the same size.
#[derive(Clone, Debug)]
pub struct MemoryData {
    /// The user's name for it.
    pub name: &'static str,
    /// Where it lives.
    pub kind: MemoryKind,
    /// The size of one element. The memory holds a whole number of them.
    pub element_bytes: u32,
}

/// Where a memory lives, and for how long.
#[derive(Clone, Debug)]
pub enum MemoryKind {
    /// One of the launch's slices.
    Argument {
        /// Its position among the slices.
        slice: u32,
        /// Whether it was passed by `&mut`, or holds atomics.
        writable: bool,
    },
    /// A table of constants.
    Constant(Arc<[u8]>),
    /// A local of this many bytes, made inside a parallel loop. Each iteration has its own, undefined at first.
    Private(u32),
    /// A local of this many bytes, made in the kernel's serial code. A launch has one, undefined at first.
    Scratch(u32),
    /// Memory that a block's threads have in common. Each block has its own, undefined at first.
    Shared {
        /// Its size.
        bytes: u32,
        /// If not, it is the compiler's, whose threads may write one value to one place together.
        is_users: bool,
    },
}

/// What a failed `Assert` reports.
#[derive(Clone, Debug)]
pub struct FaultData {
    /// The user's line.
    pub location: Location,
    /// The text of the panic.
    pub message: Vec<MessagePart>,
    /// If the user's iteration is not that of the `Parallel` around it: how many `U64` arguments, after those of the
    /// message, are its indices.
    pub indices: Option<usize>,
}

/// Makes a format string's text from the bits of its scalars, or gives the message of the panic that this causes.
pub type Render = fn(&[u64]) -> Result<String, String>;

/// A piece of a fault's message.
#[derive(Clone, Debug)]
pub enum MessagePart {
    /// Stands for itself.
    Text(String),
    /// Stands for the `Assert`'s next argument.
    Argument(Scalar),
    /// Stands for what the function makes of its next arguments.
    Formatted(Vec<Scalar>, Render),
}

impl MessagePart {
    fn scalars(&self) -> &[Scalar] {
        match self {
            Self::Text(_) => &[],
            Self::Argument(scalar) => std::slice::from_ref(scalar),
            Self::Formatted(scalars, _) => scalars,
        }
    }
}

impl FaultData {
    /// The most values that a message may show.
    pub const MAX_SHOWN: usize = 8;
    /// Those, and an index for each dimension.
    pub const MAX_ARGUMENTS: usize = Self::MAX_SHOWN + 3;

    /// The types of the `Assert`'s arguments.
    pub fn arguments(&self) -> impl Iterator<Item = Scalar> {
        let shown = self.message.iter().flat_map(MessagePart::scalars).copied();
        shown.chain(std::iter::repeat_n(Scalar::U64, self.indices.unwrap_or(0)))
    }

    /// The user's iteration, given the indices of the dispatch and the bits of the `Assert`'s arguments.
    pub fn iteration<'a>(&self, dispatched: &'a [u64], arguments: &'a [u64]) -> &'a [u64] {
        let end = self.arguments().count();
        self.indices.map_or(dispatched, |count| &arguments[end - count..end])
    }

    /// The message, given the bits of the `Assert`'s arguments.
    pub fn message(&self, arguments: &[u64]) -> String {
        let mut arguments = arguments.iter();
        let text = self.message.iter().map(|part| {
            let bits: Vec<u64> =
                part.scalars().iter().zip(&mut arguments).map(|(scalar, bits)| bits & scalar.ones()).collect();
            match part {
                MessagePart::Text(text) => Ok(text.clone()),
                MessagePart::Argument(scalar) => Ok(scalar.show(bits[0])),
                MessagePart::Formatted(_, render) => render(&bits),
            }
        });
        text.collect::<Result<_, _>>().unwrap_or_else(|panic| panic)
    }
}

/// Code with parameters and results. Only a [`Builder`] makes one.
#[derive(Clone, Debug)]
pub struct Function {
    /// The user's name for it.
    pub name: &'static str,
    /// Its parameters are the function's.
    pub body: Region,
    /// The types of what it returns.
    pub results: Vec<Type>,
    /// Includes values that are no longer defined.
    pub values: PrimaryMap<Value, ValueData>,
    /// Includes instructions that are no longer in any region.
    pub insts: PrimaryMap<Inst, InstData>,
    /// The type and name of each variable.
    pub variables: PrimaryMap<Variable, (Type, Option<&'static str>)>,
}

/// What is known of a value.
#[derive(Clone, Debug)]
pub struct ValueData {
    /// Its type.
    pub ty: Type,
    /// The instruction whose result it is, unless it is a parameter.
    pub inst: Option<Inst>,
    /// The user's name for it, which need not be unique.
    pub name: Option<&'static str>,
}

/// One operation, with what it takes and gives.
#[derive(Clone, Debug)]
pub struct InstData {
    /// What it does.
    pub op: Op,
    /// What it takes.
    pub operands: Values,
    /// What it gives.
    pub results: Values,
    /// Empty unless it is a construct.
    pub regions: Vec<Region>,
    /// The user's line.
    pub location: Location,
}

/// Instructions that run in order, and where control goes after them.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// Defined on entry.
    pub params: Values,
    /// Run in order.
    pub insts: Vec<Inst>,
    /// `None` if the end cannot be reached, because the last instruction always faults or leaves.
    pub exit: Option<Exit>,
}

/// A jump that ends a region. It never crosses a `Parallel`.
#[derive(Clone, Debug)]
pub struct Exit {
    /// Where it goes.
    pub target: Target,
    /// The construct's results, or the loop's next parameters.
    pub values: Values,
}

/// Where an exit goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// To just after the construct. For a `Parallel`, this ends one iteration.
    Break(Label),
    /// To the start of the `Loop`.
    Continue(Label),
}

impl Target {
    /// The construct that it names.
    pub fn label(self) -> Label {
        let (Self::Break(label) | Self::Continue(label)) = self;
        label
    }

    /// The same kind of jump, to another construct.
    pub fn with(self, label: Label) -> Self {
        if matches!(self, Self::Break(_)) { Self::Break(label) } else { Self::Continue(label) }
    }
}

/// Where a load or store goes: `index * stride + offset` bytes into `memory`, `index` being a `U64` operand.
///
/// The place is aligned for the scalar accessed, and a vector's lanes lie side by side. Nothing checks the bounds:
/// an earlier `Assert` must have. In a shader's last form, `index` is a `U32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Access {
    pub memory: Memory,
    pub stride: u32,
    pub offset: u32,
}

/// A function that the user has written in WGSL.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct OwnWgsl {
    /// The user's name for it.
    pub name: &'static str,
    /// Where the text is.
    pub location: Location,
    /// The name and type of each.
    pub parameters: Vec<(&'static str, Type)>,
    /// What it gives.
    pub result: Type,
    /// Its statements, which have not been checked.
    pub body: &'static str,
}

/// A function of `F32`s that a GPU has in hardware, with whatever error that has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Estimate {
    Exp,
    Exp2,
    Ln,
    Log2,
    Sin,
    Cos,
    InverseSqrt,
}

/// What an [`Op::Note`] says. Each variant lists its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Note {
    /// `value`. The load that gives it must stay.
    Used,
    /// `indices...`, as `U64`. What follows is this iteration of the user's, of which a reduction runs several in a row.
    Iteration,
    /// It starts a `Parallel` from zero in one dimension, which is too brief to dispatch. A plan makes that `Threads`.
    Brief,
}

/// What an instruction does. Each variant lists its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These bits, in every lane.
    Const(u64),
    /// Any value, for something that is never used.
    Undefined,
    /// `a`
    Unary(UnaryOp),
    /// `a, b`
    Binary(BinaryOp),
    /// `a, b`. Gives a `Bool` for each lane.
    Compare(CompareOp),
    /// `a, b, c`. Gives `a * b + c`, for floats.
    MulAdd(Fusion),
    /// Found only in a module for a device that has it.
    Float(FloatOp),
    /// `condition, yes, no`. The condition is one `Bool`, or one for each lane.
    Select,
    /// `a`. Rust's `as`, lane by lane. Nothing is cast to `Bool`, and a `Bool` only to an integer.
    Cast,
    /// `a`. The same bits as another type, neither being `Bool`. Only the vectoriser changes the number of lanes.
    Bitcast,
    /// `scalar`. A vector with it in every lane.
    Splat,
    /// One scalar for each lane of a vector.
    Pack,
    /// `vector`. Gives this lane.
    Extract(u8),

    /// The size of the memory in bytes, as a `U64`. Found only in the vectoriser's source.
    Size(Memory),
    /// `index`
    Load(Access),
    /// `index, value`
    Store(Access),
    /// `index`, and those of the [`AtomicOp`]. Gives what the scalar was. The memory is not private.
    Atomic(AtomicOp, Access),
    /// `condition, arguments...`, all scalars. Unless the condition holds, the iteration ends here and the launch fails.
    Assert(Fault),
    /// `condition`. A guess that later code relies on. Unless it holds, the iteration is run again by code that makes
    /// none. Found only in the vectoriser's source.
    Expect,
    /// Says that its region seldom runs.
    Cold,
    /// Tells the search for races what optimising would hide, or the CPU's plan how to run a loop.
    Note(Note),
    /// The arguments. Gives the results. The front end pastes in every callee, so only shaders' routines are called.
    Call(FunctionId),
    /// The arguments. It has no effect, but is not pure, since it may not end. Found only in a GPU's dispatches.
    OwnWgsl(Arc<OwnWgsl>),
    /// `a`, an `F32`. Found only in a GPU's dispatches.
    Estimate(Estimate),
    /// `depth`. Runs the region of this `Loop` around it anew, with its own values and variables, until that breaks out.
    /// The depth is a `U64` below [`MAX_RECURSION`], which no other `Recurse` that is under way has.
    Recurse(Label),

    /// Makes the variable visible in the rest of the region, with an undefined value.
    Declare(Variable),
    /// Gives the variable's value.
    Get(Variable),
    /// `value`. No `Parallel` may lie between this and the `Declare`.
    Set(Variable),

    /// A construct that runs its region once.
    Block(Label),
    /// `condition`. A construct that runs its first region if the condition holds, and else its second.
    If(Label),
    /// The first values of its region's parameters. A construct that repeats for as long as it is continued.
    Loop(Label),
    /// `start, end` as `U64` for each of one to three dimensions, the last running fastest. A construct with no results
    /// that runs its region once for each point, in any order or at once. The region's parameters are the indices.
    Parallel(Label),
    /// `start, end` for each dimension, then scalar arguments. What a plan makes of `Parallel`: calls `function` for
    /// each point with the indices and the arguments. With no dimensions it is called once, and may give scalar results.
    #[allow(missing_docs)]
    Dispatch { function: FunctionId, dimensions: u8 },

    /// A `U64` count for each of one to three dimensions, the last running fastest. It starts the region of a grid
    /// kernel's `Parallel`, whose rest then runs once for each point, and gives that thread's indices.
    Thread,
    /// Waits for the other threads. In a plan only a block's function has one, and there it holds for all of them.
    Barrier(BarrierScope),
    /// `word, lane, takes_part`, two `U32`s and a `Bool`. Gives the word of that lane of the warp, if it is here and
    /// takes part, and otherwise the thread's own. A plan has this and `Ballot` only for a GPU's subgroups.
    Shuffle,
    /// `holds`. Gives a `U32` with a bit for each lane of the warp that is here, and for which it holds.
    Ballot,
    /// The operands of `Thread`, then scalar arguments. What a plan makes of the code between two barriers: calls
    /// `function` for each of the block's threads, with its indices and the arguments. The CPU's host steps run a
    /// brief `Parallel` so too.
    #[allow(missing_docs)]
    Threads { function: FunctionId, dimensions: u8 },

    /// Found only in the vectoriser's output.
    Register(RegisterOp),
}

impl Op {
    /// The label, if this is a construct.
    pub fn label(&self) -> Option<Label> {
        match *self {
            Self::Block(label) | Self::If(label) | Self::Loop(label) | Self::Parallel(label) => Some(label),
            _ => None,
        }
    }

    /// Where it goes, if it is a load, a store or an atomic.
    pub fn access(&self) -> Option<Access> {
        if let Self::Load(access) | Self::Store(access) | Self::Atomic(_, access) = *self { Some(access) } else { None }
    }

    /// Whether it has one result, which depends on its operands alone, and may run anywhere that they are visible.
    pub fn is_pure(&self) -> bool {
        match self {
            Self::Const(_) | Self::Undefined | Self::Splat | Self::Pack | Self::Extract(_) => true,
            Self::Estimate(_) | Self::Size(_) => true,
            Self::Register(op) => op.is_pure(),
            _ => self.is_lanewise(),
        }
    }

    /// Whether it is pure, and each lane of its result depends only on that lane of its operands.
    pub fn is_lanewise(&self) -> bool {
        use Op::*;
        matches!(self, Unary(_) | Binary(_) | Compare(_) | MulAdd(_) | Float(_) | Select | Cast | Bitcast)
    }

    /// Whether it must run even if nothing uses its results. A construct has only the effects of what it holds.
    pub fn has_effect(&self) -> bool {
        match self {
            Self::Store(_) | Self::Assert(_) | Self::Call(_) | Self::Set(_) | Self::Dispatch { .. } => true,
            Self::Atomic(..) | Self::Recurse(_) | Self::Expect => true,
            Self::Note(_) => true,
            Self::Thread | Self::Barrier(_) | Self::Shuffle | Self::Ballot | Self::Threads { .. } => true,
            Self::Register(op) => op.has_effect(),
            _ => false,
        }
    }

    /// One lane of a lane-wise operation, whose last operand has type `from` and whose result has type `to`.
    pub fn apply(&self, from: Scalar, to: Scalar, operands: &[u64]) -> u64 {
        match (self, operands) {
            (Self::Unary(op), &[a]) => op.apply(from, a),
            (Self::Binary(op), &[a, b]) => op.apply(from, a, b),
            (Self::Compare(op), &[a, b]) => op.apply(from, a, b).into(),
            (Self::MulAdd(_), &[a, b, c]) => arithmetic::mul_add(from, a, b, c),
            (Self::Float(op), _) => op.apply(from, operands),
            (Self::Select, &[condition, yes, no]) => [no, yes][condition as usize],
            (Self::Cast, &[a]) => arithmetic::cast(from, to, a),
            (Self::Bitcast, &[a]) => a,
            _ => unreachable!("{self:?} is not lane-wise"),
        }
    }
}

impl Function {
    /// The type of `value`.
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// The operation whose result `value` is, and its operands.
    pub fn definition(&self, value: Value) -> Option<(&Op, &[Value])> {
        self.values[value].inst.map(|inst| (&self[inst].op, &self[inst].operands[..]))
    }

    /// The bits in each lane of `value`, if it is a `Const`.
    pub fn constant(&self, value: Value) -> Option<u64> {
        if let Some((&Op::Const(bits), _)) = self.definition(value) { Some(bits) } else { None }
    }

    /// The number in each lane of `value`, if it is a `Const` and no float.
    pub fn int_constant(&self, value: Value) -> Option<i128> {
        let scalar = self.ty(value).scalar;
        self.constant(value).filter(|_| !scalar.is_float()).map(|bits| scalar.to_int(bits))
    }

    /// Whether `region` says that it seldom runs.
    pub fn is_cold(&self, region: &Region) -> bool {
        region.insts.iter().any(|&inst| self[inst].op == Op::Cold)
    }

    /// Visits `insts` and all that they hold, in program order, each construct before its contents.
    pub fn walk<'a>(&'a self, insts: &[Inst], visit: &mut impl FnMut(Inst, &'a InstData)) {
        for &inst in insts {
            visit(inst, &self[inst]);
            self[inst].regions.iter().for_each(|region| self.walk(&region.insts, visit));
        }
    }

    /// How often each value is used.
    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = self.use_counts_in(&self.body.insts);
        self.body.exit.iter().flat_map(|exit| &exit.values).for_each(|&value| counts[value] += 1);
        counts
    }

    /// How often each value is used by `insts` and all that they hold.
    pub fn use_counts_in(&self, insts: &[Inst]) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::new();
        self.walk(insts, &mut |_, data| data.uses().for_each(|value| counts[value] += 1));
        counts
    }

    /// Whether `test` holds of any of `insts`, or of anything that they hold.
    pub fn contains(&self, insts: &[Inst], test: &impl Fn(&InstData) -> bool) -> bool {
        let holds = |data: &InstData| data.regions.iter().any(|region| self.contains(&region.insts, test));
        insts.iter().any(|&inst| test(&self[inst]) || holds(&self[inst]))
    }
}

impl Index<Inst> for Function {
    type Output = InstData;

    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl InstData {
    /// Whether `region` ends by going on to just after this construct.
    pub fn falls_out(&self, region: &Region) -> bool {
        region.exit.as_ref().map(|exit| exit.target) == self.op.label().map(Target::Break)
    }

    /// The values that it uses itself: its operands, and those of its regions' exits.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let exits = self.regions.iter().flat_map(|region| &region.exit);
        self.operands.iter().chain(exits.flat_map(|exit| &exit.values)).copied()
    }
}
