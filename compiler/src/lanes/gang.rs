//! Chooses how many iterations run together.
//!
//! Several registers for each value give the processor independent work while it waits, until they no longer fit.

use super::{Emitter, columns::spanning_lanes, shapes::*};
use crate::ir::*;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

/// One bit for each lane fits a `U64`.
pub const MAX_LANES: usize = 64;
/// Even the narrowest type then fills the smallest part of a register that can be loaded.
const MIN_LANES: u32 = 4;

/// How many dependent operations a processor can overlap with the next gang's by itself.
const LONG_CHAIN: u32 = 24;
/// How many operations take as long as a division or a square root.
const SLOW_OPERATION: u32 = 5;
/// The same for a gather in a loop, for which the next round often waits, as in a search.
const LOOPS_GATHER: u32 = 20;
/// A size of lane is common if over one operation in this many has it, or a smaller one.
const COMMON: u64 = 6;
/// Up to a load, two operations and a cast, an iteration only moves data. Its gang then moves at most so many bytes.
const SHORT_CHAIN: u32 = 4;
const STREAMED_BYTES: u32 = 64;
/// A loop of up to so many instructions has too little work in two registers to fill the wait for its last round.
const SHORT_LOOP: usize = 40;
/// For constants, and for the temporaries of operations that take several instructions.
const SPARE_REGISTERS: u32 = 2;

/// Each lane has its own local arrays, and together they should stay in a core's cache.
const CACHED_LOCALS: u64 = 128 << 10;

/// The iterations that run together, one in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Gang {
    pub lanes: u32,
    pub register_bytes: u32,
    /// The lane size of most values, and so of the masks of control flow. These fill whole registers.
    pub mask_bytes: u32,
    /// Whether its lanes are the columns of rows that it goes down, so that a row is seldom part of a gang.
    pub is_columns: bool,
}

impl Gang {
    /// One iteration, in scalar code.
    pub fn single(emitter: &dyn Emitter) -> Self {
        Self { lanes: 1, register_bytes: emitter.register_bytes(), mask_bytes: 4, is_columns: false }
    }

    pub fn choose(
        module: &Module,
        function: &Function,
        shapes: &Shapes,
        emitter: &dyn Emitter,
        longest_row: u64,
    ) -> Self {
        let survey = Survey::of(function, shapes);
        let (register_bytes, mask_bytes) = (emitter.register_bytes(), survey.commonest_bytes());
        // A divergent loop runs until its slowest lane ends, so a wider gang wastes more. A short one would wait longer.
        let is_short = survey.longest_divergent_loop <= SHORT_LOOP && emitter.has_mask_registers();
        let most_registers = if survey.longest_divergent_loop == 0 || is_short { 4 } else { 2 };
        // With next to no work, the caches keep up better if the accesses to each slice are spread out.
        let is_streaming = survey.longest_chain <= SHORT_CHAIN && !function.has_loop();
        let most_registers =
            if is_streaming { most_registers.min(STREAMED_BYTES / register_bytes) } else { most_registers };
        // Much work in half-empty registers would cost more than spilling does.
        let filling = register_bytes / survey.narrowest_common_bytes().max(mask_bytes / 2);
        let filling = filling.min(longest_row.min(MAX_LANES as u64).next_power_of_two() as u32);
        let least = filling.max(register_bytes / mask_bytes).max(MIN_LANES);
        let mut gang = Self {
            lanes: (most_registers * register_bytes / mask_bytes).clamp(least, MAX_LANES as u32),
            register_bytes,
            mask_bytes,
            is_columns: false,
        };
        // Along a chain too long for the processor to see past, waiting costs more than spilling does.
        let budget = if survey.longest_chain > LONG_CHAIN {
            3 * emitter.registers()
        } else {
            emitter.registers() - SPARE_REGISTERS
        };
        let locals = private_bytes(module, function);
        while gang.lanes > least
            && (survey.pressure(function, gang, emitter) > budget
                || u64::from(gang.lanes) > longest_row
                || locals * u64::from(gang.lanes) > CACHED_LOCALS)
        {
            gang.lanes /= 2;
        }
        match spanning_lanes(module, function, shapes, gang).filter(|&lanes| u64::from(lanes) <= longest_row) {
            Some(lanes) if lanes >= gang.lanes && locals == 0 => Self { lanes, is_columns: true, ..gang },
            _ => gang,
        }
    }

    /// The gang with one register for most values.
    pub fn narrowest(self) -> Self {
        Self { lanes: self.per_register(self.mask_bytes).max(MIN_LANES).min(self.lanes), ..self }
    }

    /// How many lanes of `bytes` bytes a register has.
    pub fn per_register(self, bytes: u32) -> u32 {
        self.register_bytes / bytes
    }

    /// How many registers a value with lanes of `bytes` bytes takes. A single one may be only partly used.
    pub fn registers(self, bytes: u32) -> u32 {
        self.lanes.div_ceil(self.per_register(bytes))
    }

    /// How many lanes of each of those registers are used.
    pub fn used(self, bytes: u32) -> u32 {
        self.lanes.min(self.per_register(bytes))
    }

    /// A register of `scalar`, or the mask of control flow.
    pub fn register(self, scalar: Scalar) -> Type {
        scalar.times(self.per_register(if scalar == Scalar::Bool { self.mask_bytes } else { scalar.bytes() }) as u8)
    }
}

/// The size of the local arrays of one iteration.
fn private_bytes(module: &Module, function: &Function) -> u64 {
    let mut sizes = FxHashMap::default();
    function.walk(&function.body.insts, &mut |_, data| {
        if let Op::Store(Access { memory, .. }) = data.op
            && let MemoryKind::Private(bytes) = module.memories[memory].kind
        {
            sizes.insert(memory, u64::from(bytes));
        }
    });
    sizes.values().sum()
}

/// What a function does with its varying values. Positions count instructions in program order.
struct Survey {
    /// The first and last position at which each is needed.
    lives: FxHashMap<Value, (usize, usize)>,
    /// How much is computed in lanes of 1, 2, 4 and 8 bytes.
    work: [u64; 4],
    /// The most operations that lead to each.
    chains: FxHashMap<Value, u32>,
    longest_chain: u32,
    longest_divergent_loop: usize,
    /// Those that are used as anything but an index, or in a fault's message.
    computed_with: EntitySet<Value>,
    /// What each of the others that is a cast has been widened from.
    widened: FxHashMap<Value, Value>,
    position: usize,
    /// The start of each open loop, and the older values that it uses.
    loops: Vec<(usize, Vec<Value>)>,
}

impl Survey {
    fn of(function: &Function, shapes: &Shapes) -> Self {
        let mut survey = Self {
            lives: FxHashMap::default(),
            work: [0; 4],
            chains: FxHashMap::default(),
            longest_chain: 0,
            longest_divergent_loop: 0,
            computed_with: EntitySet::new(),
            widened: FxHashMap::default(),
            position: 0,
            loops: Vec::new(),
        };
        function.walk(&function.body.insts, &mut |_, data| {
            let skipped = if let Op::Assert(_) = data.op { usize::MAX } else { data.op.access().iter().len() };
            data.uses().skip(skipped).for_each(|value| _ = survey.computed_with.insert(value));
        });
        survey.region(function, shapes, &function.body);
        survey
    }

    fn region(&mut self, function: &Function, shapes: &Shapes, region: &Region) {
        self.define(shapes, &region.params);
        for data in region.insts.iter().map(|&inst| &function[inst]) {
            // An index is cut down again for a gather, so it is never widened at all.
            if let (Op::Cast, &[narrow]) = (&data.op, &data.operands[..])
                && function.ty(data.results[0]) == Scalar::U64.into()
                && function.ty(narrow).scalar.is_int()
                && !self.computed_with.contains(data.results[0])
            {
                self.widened.insert(data.results[0], narrow);
                continue;
            }
            self.position += 1;
            self.need(&data.operands);
            if let Op::Loop(_) = data.op {
                self.loops.push((self.position, Vec::new()));
            }
            data.regions
                .iter()
                .filter(|region| !function.is_cold(region))
                .for_each(|region| self.region(function, shapes, region));
            if let Op::Loop(label) = data.op {
                let (start, older) = self.loops.pop().expect("this loop");
                self.need(&older);
                if shapes.is_leaky(Target::Continue(label)) {
                    self.longest_divergent_loop = self.longest_divergent_loop.max(self.position - start);
                }
            }
            self.define(shapes, &data.results);
            let own = match data.op {
                Op::Binary(BinaryOp::Div) | Op::Unary(UnaryOp::Sqrt) => SLOW_OPERATION,
                Op::Load(_) if !self.loops.is_empty() && shapes.get(data.operands[0]) == Shape::Varying => LOOPS_GATHER,
                _ => 1,
            };
            let chain = own + data.uses().filter_map(|value| self.chains.get(&value).copied()).max().unwrap_or(0);
            for &result in data.results.iter().filter(|&&result| shapes.get(result) == Shape::Varying) {
                self.chains.insert(result, chain);
                self.longest_chain = self.longest_chain.max(chain);
            }
            let computed = match data.op {
                Op::Store(_) => data.operands.last().filter(|_| shapes.get(data.operands[0]) != Shape::UNIFORM),
                _ => data.results.first().filter(|&&result| shapes.get(result) == Shape::Varying),
            };
            if let Some(ty) = computed.map(|&value| function.ty(value)).filter(|ty| ty.scalar != Scalar::Bool) {
                self.work[ty.scalar.bytes().ilog2() as usize] += u64::from(ty.bytes()) << (4 * self.loops.len().min(8));
            }
        }
        self.position += 1;
        self.need(region.exit.as_ref().map_or(&[], |exit| &exit.values));
    }

    fn define(&mut self, shapes: &Shapes, values: &[Value]) {
        let varying = values.iter().filter(|&&value| shapes.get(value) == Shape::Varying);
        self.lives.extend(varying.map(|&value| (value, (self.position, self.position))));
    }

    fn need(&mut self, values: &[Value]) {
        for value in values {
            let value = &self.widened.get(value).copied().unwrap_or(*value);
            let Some((first, last)) = self.lives.get_mut(value) else { continue };
            *last = self.position;
            if let Some((_, older)) = self.loops.last_mut().filter(|(start, _)| *first < *start) {
                older.push(*value);
            }
        }
    }

    fn commonest_bytes(&self) -> u32 {
        let size = (0..4).filter(|&size| self.work[size] > 0).max_by_key(|&size| self.work[size]);
        size.map_or(4, |size| 1 << size)
    }

    fn narrowest_common_bytes(&self) -> u32 {
        let counts = [0, 1, 2, 3].map(|size| self.work[size] >> size);
        let is_common = |&size: &usize| COMMON * counts[..=size].iter().sum::<u64>() > counts.iter().sum();
        (0..4).find(is_common).map_or(4, |size| 1 << size)
    }

    /// The most vector registers that `gang` would need at once.
    fn pressure(&self, function: &Function, gang: Gang, emitter: &dyn Emitter) -> u32 {
        let mut changes = vec![0; self.position + 1];
        for (&value, &(first, last)) in &self.lives {
            let Type { scalar, lanes } = function.ty(value);
            let registers = match scalar {
                Scalar::Bool if emitter.has_mask_registers() => 0,
                Scalar::Bool => gang.registers(gang.mask_bytes),
                _ => gang.registers(scalar.bytes()),
            };
            changes[first] += registers as i32 * i32::from(lanes);
            changes[last] -= registers as i32 * i32::from(lanes);
        }
        let live = changes.into_iter().scan(0, |live, change| {
            *live += change;
            Some(*live as u32)
        });
        live.max().unwrap_or(0)
    }
}
