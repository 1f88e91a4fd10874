//! Loads and stores that go lane by lane: the machine's gathers and scatters, or else a loop.

use super::{memory::Place, *};
use crate::lanes::abi::Frame;
use BinaryOp::*;

impl<'a, 'b> Vectoriser<'a, 'b> {
    pub(super) fn gather(&mut self, place: Place, scalar: Scalar) -> Registers {
        let ty = self.gang.register(scalar);
        if let Some((start, indices)) = self.native(RegisterOp::Gather, place, ty) {
            let mask = self.mask_registers(&self.mask.clone());
            return self.gather_at(place.memory, start, &indices, &mask, scalar);
        }
        self.remark_on(Kind::ScalarLoad, place.memory);
        if self.output.emitter.has(&Op::Pack, ty, scalar) && !self.builder().is_cold() {
            return self.gather_by_packing(place, scalar);
        }
        let (address_of, slot) = (self.lane_addresses(place), self.slot(1));
        self.each_lane_quickly(|this, lane| {
            let value = address_of(this, lane).load(this.builder(), scalar.unsigned());
            slot.element(lane, scalar).store(this.builder(), value);
        });
        self.load_row(slot, scalar, &None, None)
    }

    /// The machine's gather.
    pub(super) fn gather_at(
        &mut self,
        memory: Memory,
        start: Pointer,
        indices: &[Value],
        mask: &[Value],
        scalar: Scalar,
    ) -> Registers {
        self.remark_on(Kind::Gather, memory);
        let (ty, masks) = (self.gang.register(scalar), self.resize(mask.into(), Scalar::Bool, scalar.bytes()));
        let gather = Op::Register(RegisterOp::Gather(start.address(ty.bytes())));
        let lanes = indices.iter().zip(masks);
        lanes.map(|(&indices, mask)| self.builder().op(gather.clone(), &[start.base, indices, mask], ty)).collect()
    }

    /// Loads each lane straight into its register.
    fn gather_by_packing(&mut self, place: Place, scalar: Scalar) -> Registers {
        let ty = self.gang.register(scalar);
        let address_of = self.harmless_addresses(place);
        let used = self.gang.used(scalar.bytes());
        let registers = (0..self.gang.registers(scalar.bytes())).map(|register| {
            let scalars = (0..u32::from(ty.lanes)).map(|lane| {
                if lane >= used {
                    return self.builder().undefined(scalar);
                }
                let lane = self.builder().int(Scalar::U64, register * used + lane);
                address_of(self, lane).load(self.builder(), scalar)
            });
            let scalars: Values = scalars.collect();
            self.builder().pack(&scalars)
        });
        registers.collect()
    }

    pub(super) fn scatter(&mut self, place: Place, registers: &[Value]) {
        let ty = self.ty(registers[0]);
        if let Some(count) = self.short_local(place, ty.scalar, 1) {
            return self.store_by_comparing(place, registers, count);
        }
        let Some((start, indices)) = self.native(RegisterOp::Scatter, place, ty) else {
            self.remark_on(Kind::ScalarStore, place.memory);
            let (address_of, slot) = (self.lane_addresses(place), self.spill(registers, 1));
            return self.each_lane_quickly(|this, lane| {
                let value = slot.element(lane, ty.scalar).load(this.builder(), ty.scalar.unsigned());
                address_of(this, lane).store(this.builder(), value);
            });
        };
        self.remark_on(Kind::Scatter, place.memory);
        let (scatter, mask) = (RegisterOp::Scatter(start.address(ty.bytes())), self.mask_registers(&self.mask.clone()));
        let masks = self.resize(mask, Scalar::Bool, ty.scalar.bytes());
        for ((indices, mask), &register) in indices.into_iter().zip(masks).zip(registers) {
            self.builder().effect(Op::Register(scatter.clone()), &[start.base, indices, mask, register]);
        }
    }

    /// The address of the first byte of `place`'s memory.
    pub(super) fn pointer_to_start(&mut self, place: Place) -> Pointer {
        let zero = self.builder().int(Scalar::U64, 0);
        self.pointer(Place { offset: 0, ..place }, zero)
    }

    /// The base for the machine's `op`, with its indices, if it has one that reaches.
    fn native(&mut self, op: fn(Address) -> RegisterOp, place: Place, ty: Type) -> Option<(Pointer, Registers)> {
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
        Some((Pointer { scale, ..start }, indices))
    }

    /// An integer of the source cast to `to`, which is cheaper the earlier the cast comes.
    pub(super) fn index_registers(&mut self, value: Value, to: Scalar, depth: u32) -> Registers {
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

    /// The type in which varying indices wait in the first slot.
    fn stored_index(&self, place: Place) -> Scalar {
        match self.source.definition(place.index) {
            Some((Op::Cast, &[narrow])) if let narrow @ (Scalar::U8 | Scalar::U16) = self.source.ty(narrow).scalar => {
                narrow
            }
            _ if self.output.variant.huge => Scalar::U64,
            _ => Scalar::U32,
        }
    }

    /// What gives the address of one lane of `place`.
    pub(super) fn lane_addresses(&mut self, place: Place) -> impl Fn(&mut Self, Value) -> Pointer + use<'a, 'b> {
        let row = self.part(place.index).first_lane().is_none().then(|| self.row_of_indices(place, false));
        move |this, lane| this.lane_address(place, lane, row)
    }

    /// The same for all lanes. Those that are off take index 0, which is no less in bounds.
    pub(super) fn harmless_addresses(&mut self, place: Place) -> impl Fn(&mut Self, Value) -> Pointer + use<'a, 'b> {
        let is_affine = self.mask.is_none() && self.part(place.index).first_lane().is_some();
        let row = (!is_affine).then(|| self.row_of_indices(place, true));
        move |this, lane| this.lane_address(place, lane, row)
    }

    /// Where the indices of `place` can be read one at a time, and their type.
    fn row_of_indices(&mut self, place: Place, clears_others: bool) -> (Pointer, Scalar) {
        let stored = self.stored_index(place);
        if let Some((Op::Cast, &[narrow])) = self.source.definition(place.index)
            && !self.source.ty(narrow).scalar.is_signed()
            && (self.mask.is_none() || !clears_others)
            && let Some(row) = self.row_in_memory(narrow)
        {
            return (row, self.source.ty(narrow).scalar);
        }
        let (mut indices, zero) = (self.index_registers(place.index, stored, 4), self.builder().int(stored, 0));
        if clears_others {
            indices = self.or_where_off(&Part::Varying(indices), zero);
        }
        (self.spill(&indices, 0), stored)
    }

    /// Where the lanes of the integer `value` lie side by side, if it was loaded from a slice that cannot change.
    pub(super) fn row_in_memory(&mut self, value: Value) -> Option<Pointer> {
        let ((&Op::Load(access), &[index]), ty) = (self.source.definition(value)?, self.source.ty(value)) else {
            return None;
        };
        let is_constant =
            matches!(self.output.module.memories[access.memory].kind, MemoryKind::Argument { writable: false, .. });
        let place = self.place(access, index, ty.scalar, 0);
        let (first, 1) = self.spacing(place, ty.scalar).filter(|_| is_constant && ty.scalar.is_int())? else {
            return None;
        };
        Some(self.pointer(place, first).without_index(self.builder()))
    }

    /// With no `row` of indices, they are affine.
    fn lane_address(&mut self, place: Place, lane: Value, row: Option<(Pointer, Scalar)>) -> Pointer {
        let index = match (row, self.part(place.index)) {
            (Some((row, stored)), _) => {
                let index = row.element(lane, stored).load(self.builder(), stored);
                self.builder().cast(index, Scalar::U64)
            }
            (None, Part::Affine(first, step)) => self.affine_lane(first, step, lane),
            (None, Part::Varying(_)) => unreachable!("varying indices have a row"),
        };
        let pointer = self.pointer(place, index);
        if let Some(lane) = self.builder().known(lane) {
            return pointer.plus(lane as i32 * place.lane_bytes as i32);
        }
        let copy = self.builder().binary_int(Mul, lane, place.lane_bytes);
        Pointer { base: self.builder().binary(Add, pointer.base, copy), ..pointer }
    }

    /// A masked load for a machine with none. Reading the lanes that are off does no harm inside the memory.
    pub(super) fn load_row_by_lanes(&mut self, start: Pointer, scalar: Scalar, mask: &Registers) -> Registers {
        let memory = start.memory.expect("only the user's memories have masked loads");
        let (base, size) = (self.output.base(memory, self.gang), self.output.size(memory));
        let span = self.gang.lanes * scalar.bytes();
        let builder = self.builder();
        let (skipped, scaled) =
            (builder.binary(Sub, start.base, base), builder.binary_int(Mul, start.index, start.scale));
        let skipped = builder.binary_int(Add, skipped, start.displacement);
        let (offset, limit) = (builder.binary(Add, skipped, scaled), builder.binary_int(SaturatingSub, size, span - 1));
        let is_inside = builder.compare(CompareOp::Lt, offset, limit);
        let label = builder.open_if(is_inside);
        let whole = self.load_row(start, scalar, &None, None);
        self.builder().break_to(label, &whole);
        self.builder().open_else();
        self.builder().effect(Op::Cold, &[]);
        self.remark_on(Kind::ScalarLoad, memory);
        let slot = self.slot(1);
        self.copy_lanes(start, slot, scalar, mask);
        let partial = self.load_row(slot, scalar, &None, None);
        self.builder().break_to(label, &partial);
        self.builder().close().unwrap_or(partial)
    }

    /// A masked store for a machine with none.
    pub(super) fn store_row_by_lanes(&mut self, start: Pointer, registers: &[Value], mask: &Registers) {
        let (on, all) = (self.bits(&Some(mask.clone())), self.bits(&None));
        let is_whole = self.builder().compare(CompareOp::Eq, on, all);
        let label = self.builder().open_if(is_whole);
        self.store_row(start, registers, &None);
        self.builder().break_to(label, &[]);
        self.builder().open_else();
        start.memory.inspect(|&memory| self.remark_on(Kind::ScalarStore, memory));
        let slot = self.spill(registers, 1);
        self.copy_lanes(slot, start, self.ty(registers[0]).scalar, mask);
        self.builder().break_to(label, &[]);
        self.builder().close();
    }

    fn copy_lanes(&mut self, from: Pointer, to: Pointer, scalar: Scalar, mask: &Registers) {
        let [from, to] = [from, to].map(|pointer| pointer.without_index(self.builder()));
        let outer = self.mask.replace(mask.clone());
        self.each_lane(|this, lane| {
            let value = from.element(lane, scalar).load(this.builder(), scalar.unsigned());
            to.element(lane, scalar).store(this.builder(), value);
        });
        self.mask = outer;
    }

    /// Goes through the lanes that are on, with no loop if all are, since counting would take as long as `body`.
    pub(super) fn each_lane_quickly(&mut self, body: impl Fn(&mut Self, Value)) {
        if self.mask.is_some() || self.builder().is_cold() {
            return self.each_lane(body);
        }
        for lane in 0..self.gang.lanes {
            let lane = self.builder().int(Scalar::U64, lane);
            body(self, lane);
        }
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
