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
        if step == 0 {
            return (0..self.gang.registers(bytes)).map(|_| splat).collect();
        }
        let offsets = self.constants(scalar, |lane| step.wrapping_mul(lane.into()));
        self.map(&offsets, |builder, offsets| builder.binary(BinaryOp::Add, splat, offsets))
    }

    /// Integers that are `of_lane` of each lane.
    pub(super) fn constants(&mut self, scalar: Scalar, of_lane: impl Fn(u32) -> i64) -> Registers {
        let (ty, bytes) = (self.gang.register(scalar), scalar.bytes());
        let registers = (0..self.gang.registers(bytes)).map(|register| {
            let lanes = (0..u32::from(ty.lanes)).map(|lane| of_lane(register * u32::from(ty.lanes) + lane));
            let bytes = lanes.flat_map(|lane| lane.to_le_bytes().into_iter().take(bytes as usize));
            self.builder().op(Op::Register(RegisterOp::Bytes(bytes.collect())), &[], ty)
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

    /// `part` in the lanes that are on, and the scalar `otherwise` in the others.
    pub(super) fn or_where_off(&mut self, part: &Part, otherwise: Value) -> Registers {
        let Some(mask) = self.mask.clone() else { return self.registers(part) };
        self.varying(&Op::Select, &[&Part::Varying(mask), part, &Part::uniform(otherwise)], self.ty(otherwise).scalar)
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

    /// Whether `condition` holds in all the lanes that are on.
    pub(super) fn holds_in_all(&mut self, condition: &Part) -> Value {
        match (condition, self.mask.clone()) {
            (&Part::Affine(holds, _), _) => holds,
            (Part::Varying(registers), None) => {
                let used = self.gang.used(self.bytes_of(registers));
                let all = registers.iter().copied().reduce(|a, b| self.builder().binary(BinaryOp::And, a, b));
                let (mut bits, wanted) = (self.register_bits(all.expect("a register")), u64::MAX >> (64 - used));
                if used < self.ty(registers[0]).lanes.into() {
                    bits = self.builder().binary_int(BinaryOp::And, bits, wanted);
                }
                self.builder().compare_int(CompareOp::Eq, bits, wanted)
            }
            (_, mask) => {
                let failing = self.restrict(&mask, condition, false);
                self.is_empty(&failing)
            }
        }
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
