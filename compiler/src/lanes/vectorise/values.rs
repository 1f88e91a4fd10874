//! How a value is held for a gang, and moving it from one form to another.

use super::*;
use smallvec::SmallVec;

/// One scalar for each lane.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// The first lane's, and the step from each lane to the next. See [`Shape::Affine`].
    Affine(Value, i64),
    Varying(Registers),
}

impl Part {
    pub fn uniform(scalar: Value) -> Self {
        Self::Affine(scalar, 0)
    }

    pub fn as_uniform(&self) -> Option<Value> {
        if let Self::Affine(scalar, 0) = *self { Some(scalar) } else { None }
    }

    pub fn first_lane(&self) -> Option<Value> {
        if let Self::Affine(scalar, _) = *self { Some(scalar) } else { None }
    }
}

/// A scalar or short vector for each lane.
#[derive(Clone, Debug, Default)]
pub struct Lanes {
    /// As many as the type has components.
    pub parts: SmallVec<[Part; 1]>,
    /// If so, the parts in a row are the vectors as they would lie in memory. If not, each is one component.
    pub interleaved: bool,
}

impl Lanes {
    pub fn split(components: impl IntoIterator<Item = Part>) -> Self {
        Self { parts: components.into_iter().collect(), interleaved: false }
    }

    pub fn is_uniform(&self) -> bool {
        self.parts.iter().all(|part| part.as_uniform().is_some())
    }
}

impl From<Part> for Lanes {
    fn from(part: Part) -> Self {
        Self::split([part])
    }
}

impl Vectoriser<'_, '_> {
    /// What a scalar of the source has become.
    pub(super) fn part(&self, value: Value) -> Part {
        self.values[value].parts[0].clone()
    }

    pub(super) fn uniform(&self, value: Value) -> Value {
        self.part(value).as_uniform().expect("a uniform value")
    }

    pub(super) fn component(&mut self, lanes: &Lanes, component: usize) -> Part {
        let (count, width) = (lanes.parts.len(), self.gang.lanes as usize);
        match lanes.interleaved {
            true => self
                .permute(&lanes.parts, |lane| ((lane * count + component) / width, (lane * count + component) % width)),
            false => lanes.parts[component].clone(),
        }
    }

    pub(super) fn arrange(&mut self, lanes: &Lanes, interleaved: bool) -> Lanes {
        let (count, width) = (lanes.parts.len(), self.gang.lanes as usize);
        if lanes.interleaved == interleaved || count == 1 {
            return lanes.clone();
        }
        let parts = (0..count).map(|part| match interleaved {
            true => self.permute(&lanes.parts, |lane| ((part * width + lane) % count, (part * width + lane) / count)),
            false => self.component(lanes, part),
        });
        Lanes { parts: parts.collect(), interleaved }
    }

    /// The part whose lane `n` is `source(n)`: the position of one of `parts`, and a lane of that.
    pub(super) fn permute(&mut self, parts: &[Part], source: impl Fn(usize) -> (usize, usize)) -> Part {
        if parts[0].as_uniform().is_some() && parts.iter().all(|part| *part == parts[0]) {
            return parts[0].clone();
        }
        let mut sources: Vec<Registers> = parts.iter().map(|part| self.registers(part)).collect();
        let (scalar, bytes) = (self.ty(sources[0][0]).scalar, self.bytes_of(&sources[0]));
        if scalar == Scalar::Bool {
            sources = sources.into_iter().map(|mask| self.cast(mask, Scalar::int(bytes, true))).collect();
        }
        let (per_register, used) = (self.gang.per_register(bytes) as usize, self.gang.used(bytes) as usize);
        let registers = (0..self.gang.registers(bytes) as usize).map(|register| {
            let picks = (0..used).map(|lane| source(register * used + lane));
            let picks: Vec<(Value, usize)> =
                picks.map(|(part, lane)| (sources[part][lane / used], lane % used)).collect();
            let picked = self.pick(&picks, per_register);
            if scalar == Scalar::Bool { self.builder().compare_int(CompareOp::Ne, picked, 0) } else { picked }
        });
        Part::Varying(registers.collect())
    }

    /// A register with the given lane of the given register in each of its first lanes.
    fn pick(&mut self, picks: &[(Value, usize)], per_register: usize) -> Value {
        let mut others: Vec<Value> = picks.iter().map(|&(register, _)| register).collect();
        others.sort_unstable();
        others.dedup();
        let mut merged = others.remove(0);
        let mut places: Vec<Option<usize>> =
            picks.iter().map(|&(register, lane)| (register == merged).then_some(lane)).collect();
        if others.is_empty() {
            others.push(merged);
        }
        for other in others {
            let table = (0..per_register).map(|at| match picks.get(at) {
                Some(&(register, lane)) if register == other && register != merged => (per_register + lane) as u8,
                _ => places.get(at).copied().flatten().unwrap_or(at) as u8,
            });
            let ty = self.ty(merged);
            let shuffle = Op::Register(RegisterOp::Shuffle(table.collect()));
            merged = self.builder().op(shuffle, &[merged, other], ty);
            places.clear();
        }
        merged
    }

    /// The size of the lanes of `registers`, which for a mask is that of the values it goes with.
    pub(super) fn bytes_of(&self, registers: &[Value]) -> u32 {
        self.gang.register_bytes / u32::from(self.ty(registers[0]).lanes)
    }

    /// The size of `part`'s lanes, unless it is a uniform `Bool`, which suits any.
    pub(super) fn lane_bytes(&self, part: &Part) -> Option<u32> {
        match part {
            Part::Varying(registers) => Some(self.bytes_of(registers)),
            Part::Affine(first, _) => {
                Some(self.ty(*first).scalar).filter(|&scalar| scalar != Scalar::Bool).map(Scalar::bytes)
            }
        }
    }

    pub(super) fn registers(&mut self, part: &Part) -> Registers {
        self.registers_of_size(part, self.lane_bytes(part).unwrap_or(self.gang.mask_bytes))
    }

    /// `part` in registers with lanes of `bytes` bytes, which only a `Bool` does not have already.
    pub(super) fn registers_of_size(&mut self, part: &Part, bytes: u32) -> Registers {
        let (first, step) = match *part {
            Part::Affine(first, step) => (first, step),
            Part::Varying(ref registers) if self.bytes_of(registers) == bytes => return registers.clone(),
            Part::Varying(ref mask) => return self.resize(mask.clone(), Scalar::Bool, bytes),
        };
        let (per_register, scalar) = (self.gang.per_register(bytes), self.ty(first).scalar);
        let splat = self.builder().splat(first, per_register as u8);
        let registers = (0..self.gang.registers(bytes)).map(|register| {
            if step == 0 {
                return splat;
            }
            let offsets = (0..per_register).map(|lane| step.wrapping_mul((register * per_register + lane).into()));
            let bytes = offsets.flat_map(|offset| offset.to_le_bytes().into_iter().take(bytes as usize));
            let offsets = self.builder().op(
                Op::Register(RegisterOp::Bytes(bytes.collect())),
                &[],
                scalar.times(per_register as u8),
            );
            self.builder().binary(BinaryOp::Add, splat, offsets)
        });
        registers.collect()
    }

    /// The mask of the lanes before `count`.
    pub(super) fn first_lanes(&mut self, count: Value) -> Registers {
        let scalar = Scalar::int(self.gang.mask_bytes, true);
        let (zero, count) = (self.builder().int(scalar, 0), self.builder().cast(count, scalar));
        self.varying(&Op::Compare(CompareOp::Lt), &[&Part::Affine(zero, 1), &Part::uniform(count)], Scalar::Bool)
    }

    /// The mask of control flow with every lane `on`.
    pub(super) fn whole_mask(&mut self, on: bool) -> Registers {
        let on = self.builder().constant(Scalar::Bool, on.into());
        self.registers(&Part::uniform(on))
    }

    pub(super) fn mask_registers(&mut self, mask: &Mask) -> Registers {
        mask.clone().unwrap_or_else(|| self.whole_mask(true))
    }

    /// The lanes of `mask` in which `condition` is `holds`.
    pub(super) fn restrict(&mut self, mask: &Mask, condition: &Part, holds: bool) -> Registers {
        let mut condition = self.registers_of_size(condition, self.gang.mask_bytes);
        if !holds {
            condition = self.map(&condition, |builder, register| builder.unary(UnaryOp::Not, register));
        }
        let mask = self.mask_registers(mask);
        self.zip(BinaryOp::And, &mask, &condition)
    }

    /// Whether no lane of a mask of control flow is on.
    pub(super) fn is_empty(&mut self, mask: &[Value]) -> Value {
        let any = mask.iter().copied().reduce(|a, b| self.builder().binary(BinaryOp::Or, a, b)).expect("a register");
        let (tested, wanted) = match self.output.builder.function().definition(any) {
            Some((Op::Unary(UnaryOp::Not), &[opposite])) => (opposite, u64::MAX >> (64 - self.ty(any).lanes)),
            _ => (any, 0),
        };
        let bits = self.register_bits(tested);
        self.builder().compare_int(CompareOp::Eq, bits, wanted)
    }

    /// A bit for each lane of a mask of control flow.
    pub(super) fn bits(&mut self, mask: &Mask) -> Value {
        let Some(mask) = mask else {
            let all = u64::MAX >> (64 - self.gang.lanes);
            return self.builder().int(Scalar::U64, all);
        };
        let none = self.builder().int(Scalar::U64, 0);
        (0..).step_by(self.ty(mask[0]).lanes.into()).zip(mask).fold(none, |all, (first, &register)| {
            let bits = self.register_bits(register);
            let bits = self.builder().binary_int(BinaryOp::Shl, bits, first);
            self.builder().binary(BinaryOp::Or, all, bits)
        })
    }

    fn register_bits(&mut self, register: Value) -> Value {
        self.builder().op(Op::Register(RegisterOp::MaskBits), &[register], Scalar::U64)
    }
}
