//! Loads and stores that go lane by lane: the machine's gathers and scatters, or else a loop.

use super::{memory::Place, *};
use crate::lanes::abi::Frame;
use BinaryOp::*;

impl<'a, 'b> Vectoriser<'a, 'b> {
    pub(super) fn gather(&mut self, place: Place, scalar: Scalar) -> Registers {
        let ty = self.gang.register(scalar);
        let Some((start, lanes)) = self.native(RegisterOp::Gather, place, ty) else {
            self.remark_on(Kind::ScalarLoad, place.memory);
            let (address_of, slot) = (self.lane_addresses(place), self.slot(1));
            self.each_lane(|this, lane| {
                let value = address_of(this, lane).load(this.builder(), scalar);
                slot.element(lane, scalar).store(this.builder(), value);
            });
            return self.load_row(slot, scalar, &None, None);
        };
        self.remark_on(Kind::Gather, place.memory);
        let gather = Op::Register(RegisterOp::Gather(start.address(ty.bytes())));
        lanes
            .into_iter()
            .map(|(indices, mask)| self.builder().op(gather.clone(), &[start.base, indices, mask], ty))
            .collect()
    }

    pub(super) fn scatter(&mut self, place: Place, registers: &[Value]) {
        let ty = self.ty(registers[0]);
        let Some((start, lanes)) = self.native(RegisterOp::Scatter, place, ty) else {
            self.remark_on(Kind::ScalarStore, place.memory);
            let (address_of, slot) = (self.lane_addresses(place), self.spill(registers, 1));
            return self.each_lane(|this, lane| {
                let value = slot.element(lane, ty.scalar).load(this.builder(), ty.scalar);
                address_of(this, lane).store(this.builder(), value);
            });
        };
        self.remark_on(Kind::Scatter, place.memory);
        let scatter = Op::Register(RegisterOp::Scatter(start.address(ty.bytes())));
        for ((indices, mask), &register) in lanes.into_iter().zip(registers) {
            self.builder().effect(scatter.clone(), &[start.base, indices, mask, register]);
        }
    }

    /// The base for the machine's `op`, with each register's indices and mask, if it has one that reaches.
    fn native(
        &mut self,
        op: fn(Address) -> RegisterOp,
        place: Place,
        ty: Type,
    ) -> Option<(Pointer, Vec<(Value, Value)>)> {
        let (bytes, zero) = (ty.scalar.bytes(), self.builder().int(Scalar::U64, 0));
        let start = self.pointer(place, zero);
        if !self.has_masked(op, start, ty) || (bytes < 8 && self.output.variant.huge) {
            return None;
        }
        let (index, scale) = (ty.scalar.signed(), if place.lane_bytes > 0 { bytes as u8 } else { start.scale });
        let indices = self.index_registers(place.index, index, 4);
        let mut indices =
            self.map(&indices, |builder, indices| builder.binary_int(Mul, indices, place.stride / u64::from(scale)));
        if place.lane_bytes > 0 {
            let first = self.builder().int(index, 0);
            let lanes = self.registers(&Part::Affine(first, 1));
            indices = self.zip(Add, &indices, &lanes);
        }
        let mask = self.mask_registers(&self.mask.clone());
        Some((Pointer { scale, ..start }, indices.into_iter().zip(self.resize(mask, Scalar::Bool, bytes)).collect()))
    }

    /// An integer of the source cast to `to`, which is cheaper the earlier the cast comes.
    fn index_registers(&mut self, value: Value, to: Scalar, depth: u32) -> Registers {
        let is_wider = |value| self.source.ty(value).scalar.is_int() && self.source.ty(value).bytes() > to.bytes();
        match (self.part(value), self.source.definition(value).filter(|_| is_wider(value) && depth > 0)) {
            (Part::Affine(first, step), _) if is_wider(value) => {
                let first = self.builder().cast(first, to);
                self.registers(&Part::Affine(first, step))
            }
            (_, Some((Op::Cast, &[a]))) if self.source.ty(a).scalar.is_int() => self.index_registers(a, to, depth - 1),
            (_, Some((&Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor)), &[a, b]))) => {
                let (a, b) = (self.index_registers(a, to, depth - 1), self.index_registers(b, to, depth - 1));
                self.zip(op, &a, &b)
            }
            (part, _) => {
                let registers = self.registers(&part);
                self.cast(registers, to)
            }
        }
    }

    /// What gives the address of one lane of `place`.
    pub(super) fn lane_addresses(&mut self, place: Place) -> impl Fn(&mut Self, Value) -> Pointer + use<'a, 'b> {
        let (part, stored) = (self.part(place.index), if self.output.variant.huge { Scalar::U64 } else { Scalar::U32 });
        if part.first_lane().is_none() {
            let indices = self.index_registers(place.index, stored, 4);
            self.spill(&indices, 0);
        }
        move |this, lane| {
            let index = match part {
                Part::Affine(first, step) => this.affine_lane(first, step, lane),
                Part::Varying(_) => {
                    let index = this.slot(0).element(lane, stored).load(this.builder(), stored);
                    this.builder().cast(index, Scalar::U64)
                }
            };
            let mut pointer = this.pointer(place, index);
            let copy = this.builder().binary_int(Mul, lane, place.lane_bytes);
            pointer.base = this.builder().binary(Add, pointer.base, copy);
            pointer
        }
    }

    /// A masked load for a machine with none.
    pub(super) fn load_row_by_lanes(&mut self, start: Pointer, scalar: Scalar, mask: &Registers) -> Registers {
        let label = self.open_if_whole(mask);
        let whole = self.load_row(start, scalar, &None, None);
        self.builder().break_to(label, &whole);
        self.builder().open_else();
        start.memory.inspect(|&memory| self.remark_on(Kind::ScalarLoad, memory));
        let slot = self.slot(1);
        self.copy_lanes(start, slot, scalar, mask);
        let partial = self.load_row(slot, scalar, &None, None);
        self.builder().break_to(label, &partial);
        self.builder().close().unwrap_or(partial)
    }

    /// A masked store for a machine with none.
    pub(super) fn store_row_by_lanes(&mut self, start: Pointer, registers: &[Value], mask: &Registers) {
        let label = self.open_if_whole(mask);
        self.store_row(start, registers, &None);
        self.builder().break_to(label, &[]);
        self.builder().open_else();
        start.memory.inspect(|&memory| self.remark_on(Kind::ScalarStore, memory));
        let slot = self.spill(registers, 1);
        self.copy_lanes(slot, start, self.ty(registers[0]).scalar, mask);
        self.builder().break_to(label, &[]);
        self.builder().close();
    }

    fn open_if_whole(&mut self, mask: &Registers) -> Label {
        let (on, all) = (self.bits(&Some(mask.clone())), self.bits(&None));
        let is_whole = self.builder().compare(CompareOp::Eq, on, all);
        self.builder().open_if(is_whole)
    }

    fn copy_lanes(&mut self, from: Pointer, to: Pointer, scalar: Scalar, mask: &Registers) {
        let [from, to] = [from, to].map(|pointer| {
            let offset = self.builder().binary_int(Mul, pointer.index, pointer.scale);
            Pointer { base: self.builder().binary(Add, pointer.base, offset), ..pointer }
        });
        let outer = self.mask.replace(mask.clone());
        self.each_lane(|this, lane| {
            let value = from.element(lane, scalar).load(this.builder(), scalar.unsigned());
            to.element(lane, scalar).store(this.builder(), value);
        });
        self.mask = outer;
    }

    /// Loops over the lanes that are on.
    pub(super) fn each_lane(&mut self, body: impl FnOnce(&mut Self, Value)) {
        let bits = self.bits(&self.mask.clone());
        let builder = self.builder();
        let (label, params) = builder.open_loop(&[bits]);
        let is_done = builder.compare_int(CompareOp::Eq, params[0], 0);
        builder.exit_if(is_done, Target::Break(label), &[]);
        let lane = builder.unary(UnaryOp::TrailingZeros, params[0]);
        body(self, lane);
        let builder = self.builder();
        let below = builder.binary_int(Sub, params[0], 1);
        let rest = builder.binary(And, params[0], below);
        builder.continue_to(label, &[rest]);
        builder.close();
    }

    /// One of the frame's three places for a value whose lanes are wanted one at a time.
    pub(super) fn slot(&mut self, slot: usize) -> Pointer {
        let (frame, at) = (self.output.frame, self.output.layout.lane_scratch() + (slot * Frame::SCRATCH_SLOT) as i32);
        Pointer::new(self.builder(), frame, at)
    }

    pub(super) fn spill(&mut self, registers: &[Value], slot: usize) -> Pointer {
        let slot = self.slot(slot);
        self.store_row(slot, registers, &None);
        slot
    }
}
