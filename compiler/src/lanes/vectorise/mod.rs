//! Runs a function for a whole gang at once.
//!
//! It needs a function with no variables, calls or `Parallel`. What it adds to the output works on whole registers, and
//! has only branches that every lane takes. Code with an effect runs only while at least one lane is on.

mod anywhere;
mod atomic;
mod control;
mod convert;
mod faults;
mod memory;
mod nearby;
mod output;
mod position;
mod rearrange;
mod rounds;
mod scattered;
mod short_locals;
mod strided;
mod tables;
mod tiles;
mod transpose;
mod values;
mod whole;
mod windows;

pub use convert::INTEGER_BIAS;
pub use output::{Output, Pointer};
pub use transpose::{Matrix, Transposition};

use super::{gang::Gang, iteration::Iteration, layouts::find_interleaved, shapes::*};
use crate::explain::{Kind, Zone};
use crate::ir::*;
use control::Landing;
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use values::{Lanes, Part};

/// How many instructions are searched for a load's neighbours.
const LOOK_AHEAD: usize = 256;

/// One register after another of one scalar's lanes, or of a mask's.
type Registers = Values;

/// The lanes that are on, or `None` when all are.
type Mask = Option<Registers>;

struct Vectoriser<'a, 'b> {
    output: &'a mut Output<'b>,
    source: &'a Function,
    shapes: &'a Shapes,
    gang: Gang,
    /// When this code runs.
    zone: Zone,
    /// The first lane's indices, for reporting a fault.
    iteration: &'a [Value],
    values: SecondaryMap<Value, Lanes>,
    uses: SecondaryMap<Value, u32>,
    /// The values that are used only by casts, with the narrowest and the widest type of those.
    only_casts: FxHashMap<Value, [Scalar; 2]>,
    /// The short vectors that are worked on as they lie in memory.
    interleaved: EntitySet<Value>,
    mask: Mask,
    landings: FxHashMap<Target, Landing>,
    /// The blocks to break out of when no lane is left on, innermost last.
    gates: Vec<Label>,
    /// If it guesses: where it may, the block to break out of, and the first lane's last index.
    retreat: Option<(&'a Iteration, Label, Value)>,
    /// Stores that wait for those of their neighbours.
    waiting: Vec<strided::Fields>,
    prefetched: FxHashSet<strided::Records>,
    /// The instructions of the region at hand.
    region: &'a [Inst],
    /// The one at hand, and those after it.
    ahead: &'a [Inst],
    windows: Vec<windows::Window>,
    /// The loops whose walks have been given tiles.
    tiled: EntitySet<Label>,
    tiles: Vec<tiles::Tile>,
    /// The position among those of each access's.
    walkers: FxHashMap<Inst, usize>,
    /// The mask that it has started with, and how many lanes that has on.
    first_lanes: Option<(Registers, Value)>,
    /// What has been loaded lane by lane from memories that do not change.
    gathered: FxHashMap<(memory::Place, Scalar, Mask), Registers>,
}

impl Output<'_> {
    /// Adds one call of `function`, in scalar code.
    pub fn call_once(&mut self, function: &Function, arguments: &[Value]) -> Values {
        let (shapes, gang) = (Shapes::default(), Gang::single(self.emitter));
        let zone = if self.dimensions > 0 { Zone::Border } else { Zone::Serial };
        let results = Vectoriser::new(self, function, &shapes, gang, zone, arguments).call();
        results.iter().map(|lanes| lanes.parts[0].first_lane().expect("one lane is uniform")).collect()
    }

    /// Adds one `iteration` of a border. If it guesses wrong it breaks out of `retreat`, with its last index.
    pub fn call_border(&mut self, iteration: &Iteration, arguments: &[Value], retreat: Label) {
        let (Iteration { function, shapes, index, .. }, gang) = (iteration, Gang::single(self.emitter));
        let vectoriser = Vectoriser::new(self, function, shapes, gang, Zone::Border, arguments);
        Vectoriser { retreat: Some((iteration, retreat, arguments[*index])), ..vectoriser }.call();
    }

    /// Adds `iteration` for each lane of `gang`, or for the first `count`. `arguments` are the first lane's. If it
    /// guesses wrong it breaks out of `retreat`, with that lane's last index.
    pub fn call_gang(
        &mut self,
        iteration: &Iteration,
        gang: Gang,
        arguments: &[Value],
        count: Option<Value>,
        retreat: Option<Label>,
    ) {
        let zone = match count {
            _ if self.variant.general => Zone::General,
            Some(_) => Zone::Border,
            None => Zone::Hot,
        };
        if iteration.inner.loops.is_empty() {
            self.remarks.add_gang(&self.builder, zone, gang.lanes);
        }
        let mut vectoriser = Vectoriser::new(self, &iteration.function, &iteration.shapes, gang, zone, arguments);
        if gang.lanes == 1 && iteration.inner.loops.is_empty() {
            let first = iteration
                .function
                .body
                .insts
                .iter()
                .map(|&inst| &iteration.function[inst])
                .find(|data| !data.op.is_pure());
            first.into_iter().for_each(|data| vectoriser.builder().location = data.location);
            vectoriser.remark(Kind::ScalarLoop, "");
        }
        vectoriser.retreat = retreat.map(|label| (iteration, label, arguments[iteration.index]));
        vectoriser.mask = count.map(|count| vectoriser.first_lanes(count));
        vectoriser.first_lanes = vectoriser.mask.clone().zip(count);
        let results = vectoriser.call();
        vectoriser.add_to_totals(&results);
    }
}

impl<'a, 'b> Vectoriser<'a, 'b> {
    fn new(
        output: &'a mut Output<'b>,
        source: &'a Function,
        shapes: &'a Shapes,
        gang: Gang,
        zone: Zone,
        arguments: &'a [Value],
    ) -> Self {
        let mut values = SecondaryMap::with_capacity(source.values.len());
        for (&param, &argument) in source.body.params.iter().zip(arguments) {
            let Shape::Affine(step) = shapes.get(param) else { unreachable!("a varying parameter") };
            values[param] = Part::Affine(argument, step).into();
        }
        let (iteration, uses) = (&arguments[..output.dimensions.min(arguments.len())], source.use_counts());
        let only_casts = find_only_casts(source, &uses);
        Self {
            interleaved: find_interleaved(output.module, source, shapes, gang),
            output,
            source,
            shapes,
            gang,
            zone,
            iteration,
            values,
            uses,
            only_casts,
            mask: None,
            landings: FxHashMap::default(),
            gates: Vec::new(),
            retreat: None,
            waiting: Vec::new(),
            prefetched: FxHashSet::default(),
            region: &[],
            ahead: &[],
            windows: Vec::new(),
            tiled: EntitySet::new(),
            tiles: Vec::new(),
            walkers: FxHashMap::default(),
            first_lanes: None,
            gathered: FxHashMap::default(),
        }
    }

    fn builder(&mut self) -> &mut Builder {
        &mut self.output.builder
    }

    fn ty(&self, value: Value) -> Type {
        self.output.builder.ty(value)
    }

    /// Tells the user that the instruction at hand is slow.
    fn remark(&mut self, kind: Kind, subject: impl Into<String>) {
        self.output.remarks.add(&self.output.builder, self.zone, kind, subject);
    }

    /// The same for an access to `memory`.
    fn remark_on(&mut self, kind: Kind, memory: Memory) {
        self.remark(kind, self.output.module.memories[memory].name);
    }

    fn inst(&mut self, inst: Inst) {
        let data = &self.source[inst];
        self.builder().location = data.location;
        let operands = &data.operands[..];
        let result = match data.op {
            Op::Cold => return self.builder().effect(Op::Cold, &[]),
            Op::Assert(_) | Op::Expect => return self.check(inst),
            Op::Load(_) | Op::Store(_) if self.walk(inst).is_some() => return,
            Op::Store(access) => return self.store(access, operands[0], operands[1]),
            Op::Atomic(op, access) => return self.atomic(op, access, data),
            Op::Dispatch { function, .. } => {
                let operands: Values = operands.iter().map(|&operand| self.uniform(operand)).collect();
                return self.output.dispatch(function, false, &operands);
            }
            Op::Threads { function, dimensions } => {
                let operands: Values = operands.iter().map(|&operand| self.uniform(operand)).collect();
                let (counts, arguments) = operands.split_at(dimensions.into());
                return super::driver::run_threads(self.output, function, counts, arguments);
            }
            // The phase before it has ended.
            Op::Barrier(_) => return,
            Op::Size(memory) => Part::uniform(self.output.size(memory)).into(),
            Op::Load(access) => self.load(access, operands[0], data.results[0]),
            Op::Const(_) | Op::Undefined => {
                let ty = self.source.ty(data.results[0]);
                let scalar = self.builder().op(data.op.clone(), &[], ty.scalar);
                Lanes::split((0..ty.lanes).map(|_| Part::uniform(scalar)))
            }
            Op::Splat => Lanes::split((0..self.source.ty(data.results[0]).lanes).map(|_| self.part(operands[0]))),
            Op::Pack => Lanes::split(operands.iter().map(|&operand| self.part(operand))),
            Op::Extract(component) => self.extract(operands[0], component, data.results[0]).into(),
            _ if let Some(mask) = self.compare_position(data) => Part::Varying(mask).into(),
            _ if data.op.is_pure() => self.lanewise(data),
            _ => return self.around_waiting_stores(inst, |this| this.construct(data)),
        };
        self.values[data.results[0]] = result;
    }

    fn lanewise(&mut self, data: &InstData) -> Lanes {
        let ty = self.source.ty(data.results[0]);
        let operands: Vec<Lanes> = data.operands.iter().map(|&operand| self.values[operand].clone()).collect();
        let interleaved = self.interleaved.contains(data.results[0])
            && operands.iter().all(|lanes| lanes.parts.len() > 1 || lanes.is_uniform());
        let operands: Vec<Lanes> = operands.iter().map(|lanes| self.arrange(lanes, interleaved)).collect();
        let parts = (0..usize::from(ty.lanes)).map(|position| {
            // A `Select` may have one condition for all components.
            let parts: Vec<&Part> = operands.iter().map(|lanes| &lanes.parts[position % lanes.parts.len()]).collect();
            let step = match self.shapes.get(data.results[0]) {
                Shape::Affine(step) => Some(step),
                Shape::Varying if !data.op.is_lanewise() => None,
                Shape::Varying => parts.iter().all(|part| part.as_uniform().is_some()).then_some(0),
            };
            match (step, parts.iter().map(|part| part.first_lane()).collect::<Option<Values>>()) {
                (Some(step), Some(firsts)) => {
                    self.expect_no_wrapping(data, &parts);
                    Part::Affine(self.builder().op(data.op.clone(), &firsts, ty.scalar), step)
                }
                _ => Part::Varying(self.varying(&data.op, &parts, ty.scalar)),
            }
        });
        Lanes { parts: parts.collect(), interleaved }
    }

    /// A lane-wise operation that gives `scalar`, one register after another.
    fn varying(&mut self, op: &Op, operands: &[&Part], scalar: Scalar) -> Registers {
        if let Op::Cast | Op::Register(_) = op {
            let registers = self.registers(operands[0]);
            return match op {
                Op::Cast => self.cast(registers, scalar),
                Op::Register(RegisterOp::Truncate) => self.truncate(registers),
                _ => self.narrow(registers, RegisterOp::Saturate, scalar, scalar.bytes()),
            };
        }
        let sizes = operands.iter().rev().map(|part| self.lane_bytes(part));
        let bytes = sizes.flatten().next().unwrap_or(self.gang.mask_bytes);
        let operands: Vec<Registers> = operands.iter().map(|part| self.registers_of_size(part, bytes)).collect();
        let ty = scalar.times(self.gang.per_register(bytes) as u8);
        let positions = 0..self.gang.registers(bytes) as usize;
        positions
            .map(|at| {
                self.builder().op(op.clone(), &operands.iter().map(|registers| registers[at]).collect::<Values>(), ty)
            })
            .collect()
    }

    /// `f` of each register.
    fn map(&mut self, registers: &[Value], mut f: impl FnMut(&mut Builder, Value) -> Value) -> Registers {
        registers.iter().map(|&register| f(self.builder(), register)).collect()
    }

    /// `a op b`, for each pair of registers.
    fn zip(&mut self, op: BinaryOp, a: &[Value], b: &[Value]) -> Registers {
        a.iter().zip(b).map(|(&a, &b)| self.builder().binary(op, a, b)).collect()
    }
}

fn find_only_casts(source: &Function, uses: &SecondaryMap<Value, u32>) -> FxHashMap<Value, [Scalar; 2]> {
    let mut casts = FxHashMap::<Value, Vec<Scalar>>::default();
    source.walk(&source.body.insts, &mut |_, data| {
        // A `U64` is nearly always an index, and is cut down again for a gather.
        if data.op == Op::Cast && source.ty(data.results[0]).scalar != Scalar::U64 {
            casts.entry(data.operands[0]).or_default().push(source.ty(data.results[0]).scalar);
        }
    });
    let only_casts = casts.into_iter().filter(|(value, types)| types.len() == uses[*value] as usize);
    let extremes = only_casts.map(|(value, mut types)| {
        types.sort_by_key(|scalar| scalar.bytes());
        (value, [types[0], types[types.len() - 1]])
    });
    extremes.collect()
}
