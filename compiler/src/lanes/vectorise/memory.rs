//! Chooses how to load and store, and does so where the lanes lie side by side.
//!
//! Nothing is read outside the memory, and nothing is written but the lanes that are on.

use super::*;
use BinaryOp::*;

/// Offsets up to this are left to the instruction, with room to spare for a gang's own.
const MAX_DISPLACEMENT: i128 = 1 << 24;

/// Where each lane's scalar is: `index * stride + offset + lane * lane_bytes` bytes into `memory`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub memory: Memory,
    /// A `U64` of the source.
    pub index: Value,
    pub stride: u64,
    pub offset: u64,
    /// Zero unless the memory is private.
    pub lane_bytes: u32,
}

impl Vectoriser<'_, '_> {
    pub(super) fn place(&self, access: Access, index: Value, scalar: Scalar, component: u8) -> Place {
        let is_private = matches!(self.output.module.memories[access.memory].kind, MemoryKind::Private(_));
        let (copies, lane_bytes) =
            if is_private && self.gang.lanes > 1 { (self.gang.lanes.into(), scalar.bytes()) } else { (1, 0) };
        let offset = u64::from(access.offset) + u64::from(component) * u64::from(scalar.bytes());
        Place {
            memory: access.memory,
            index,
            stride: u64::from(access.stride) * copies,
            offset: offset * copies,
            lane_bytes,
        }
    }

    /// The first lane's index, and how many scalars on from each lane the next one is, if that is known.
    pub(super) fn spacing(&self, place: Place, scalar: Scalar) -> Option<(Value, i64)> {
        let Part::Affine(first, step) = self.part(place.index) else { return None };
        let bytes = step.checked_mul(place.stride as i64)?.checked_add(place.lane_bytes.into())?;
        Some((first, bytes / i64::from(scalar.bytes())))
    }

    /// The address of `place` at `index`, summed so that all but its innermost term can leave the loops.
    pub(super) fn pointer(&mut self, place: Place, index: Value) -> Pointer {
        let mut base = self.output.base(place.memory, self.gang);
        let builder = self.builder();
        let (mut terms, mut pending, mut constant) = (Vec::new(), vec![index], i128::from(place.offset));
        // A memory in the frame then needs no register of its own.
        if let Some((Op::Binary(Add), &[frame, offset])) = builder.function().definition(base) {
            (base, constant) = (frame, constant + builder.function().int_constant(offset).expect("an offset"));
        }
        while let Some(term) = pending.pop() {
            match builder.function().definition(term) {
                Some((&Op::Const(bits), _)) => constant += i128::from(bits.wrapping_mul(place.stride) as i64),
                Some((Op::Binary(Add), &[a, b])) if terms.len() + pending.len() < 6 => pending.extend([a, b]),
                Some((Op::Binary(Sub), &[a, b]))
                    if terms.len() + pending.len() < 6 && builder.depth_of(b) < builder.depth_of(a) =>
                {
                    pending.push(a);
                    terms.push(builder.unary(UnaryOp::Neg, b));
                }
                _ => terms.push(term),
            }
        }
        terms.sort_by_key(|&term| builder.depth_of(term));
        if constant.abs() > MAX_DISPLACEMENT {
            base = builder.binary_int(Add, base, std::mem::take(&mut constant));
        }
        let innermost = terms.pop().unwrap_or_else(|| builder.int(Scalar::U64, 0));
        for term in terms {
            let bytes = builder.binary_int(Mul, term, place.stride);
            base = builder.binary(Add, base, bytes);
        }
        let scale = 1 << place.stride.trailing_zeros().min(3);
        let index = builder.binary_int(Mul, innermost, place.stride / scale);
        Pointer { base, index, scale: scale as u8, displacement: constant as i32, memory: Some(place.memory) }
    }

    /// Where the gang's short vectors start, if they lie one after another.
    fn packed(&mut self, access: Access, index: Value, ty: Type) -> Option<Pointer> {
        let place = self.place(access, index, ty.scalar, 0);
        let (first, spacing) = self.spacing(place, ty.scalar)?;
        let is_packed = spacing == ty.lanes.into() && (!ty.is_vector() || place.lane_bytes == 0);
        is_packed.then(|| self.pointer(place, first))
    }

    pub(super) fn load(&mut self, access: Access, index: Value, result: Value) -> Lanes {
        let ty = self.source.ty(result);
        let stored = if ty.scalar == Scalar::Bool { Scalar::U8 } else { ty.scalar };
        let casts = self.only_casts.get(&result).filter(|_| ty.scalar.is_int());
        // Lanes that lie apart come as words anyway.
        let [narrowest, wanted] = [0, 1].map(|end| casts.map(|casts| casts[end]));
        if self.gang.lanes == 1 && self.interleaved.contains(result) {
            let at = self.pointer(self.place(access, index, ty.scalar, 0), self.uniform(index));
            return self.load_whole(at, ty);
        }
        let mut lanes = match self.packed(access, index, ty) {
            Some(start) => {
                self.store_waiting(|fields| fields.memory() == access.memory);
                let parts = (0..ty.lanes).map(|part| {
                    let (start, mask) = self.part_of_packed(start, ty, part);
                    let shifted = self.load_shifted_row(self.place(access, index, stored, part), start, stored);
                    Part::Varying(shifted.unwrap_or_else(|| self.load_row(start, stored, &mask, narrowest)))
                });
                Lanes { parts: parts.collect(), interleaved: ty.is_vector() }
            }
            None => Lanes::split(
                (0..ty.lanes)
                    .map(|component| self.load_scalars(self.place(access, index, stored, component), stored, wanted)),
            ),
        };
        if ty.scalar == Scalar::Bool {
            for part in &mut lanes.parts {
                match part {
                    Part::Affine(byte, _) => *byte = self.builder().compare_int(CompareOp::Ne, *byte, 0),
                    Part::Varying(bytes) => {
                        *bytes = self.map(bytes, |builder, bytes| builder.compare_int(CompareOp::Ne, bytes, 0))
                    }
                }
            }
        }
        lanes
    }

    /// One component of a short vector. If it has just been loaded and will be widened, loading it so takes fewer steps.
    pub(super) fn extract(&mut self, vector: Value, component: u8, result: Value) -> Part {
        let (scalar, lanes) = (self.source.ty(result).scalar, self.values[vector].clone());
        if let Some((&Op::Load(access), &[index])) = self.source.definition(vector)
            && let Some(&[wanted, _]) = self.only_casts.get(&result).filter(|casts| casts[0].bytes() > scalar.bytes())
            && scalar.is_int()
            && let place = self.place(access, index, scalar, component)
            && self.spacing(place, scalar).is_some_and(|(_, spacing)| self.is_near(place, spacing, scalar))
            && self.output.is_fixed(access.memory)
            && self.source.values[result].inst == self.ahead.first().copied()
        {
            return self.load_scalars(place, scalar, Some(wanted));
        }
        self.component(&lanes, component.into())
    }

    pub(super) fn store(&mut self, access: Access, index: Value, value: Value) {
        let ty = self.source.ty(value);
        if self.gang.lanes == 1 && self.values[value].interleaved {
            let at = self.pointer(self.place(access, index, ty.scalar, 0), self.uniform(index));
            return self.store_whole(at, ty, &self.values[value].clone());
        }
        let packed = self.packed(access, index, ty);
        let lanes = self.arrange(&self.values[value].clone(), packed.is_some());
        for (position, part) in (0..).zip(&lanes.parts) {
            let place = self.place(access, index, ty.scalar, position);
            let spacing = self.spacing(place, ty.scalar);
            let near = spacing.filter(|&(_, spacing)| packed.is_none() && self.is_near(place, spacing, ty.scalar));
            if near.is_none() {
                self.store_waiting(|fields| fields.memory() == access.memory);
            }
            if let (Some((first, 0)), Some(scalar)) = (spacing, part.as_uniform()) {
                self.pointer(place, first).store(self.builder(), scalar);
                continue;
            }
            let registers = self.registers(part);
            let registers = self.storable(registers);
            match (packed, spacing, near) {
                (Some(start), ..) => {
                    let (start, mask) = self.part_of_packed(start, ty, position);
                    self.store_row(start, &registers, &mask);
                }
                (_, Some((first, 1)), _) => {
                    let start = self.pointer(place, first);
                    self.store_row(start, &registers, &self.mask.clone());
                }
                (.., Some((first, spacing))) => self.store_field(place, first, spacing, registers),
                _ => self.scatter(place, &registers),
            }
        }
    }

    /// `registers` as they are in memory, where a `Bool` is a byte.
    pub(super) fn storable(&mut self, registers: Registers) -> Registers {
        if self.ty(registers[0]).scalar == Scalar::Bool { self.cast(registers, Scalar::U8) } else { registers }
    }

    /// The start and the mask of one part of interleaved vectors.
    fn part_of_packed(&mut self, start: Pointer, ty: Type, part: u8) -> (Pointer, Mask) {
        let mask = self.mask_of_row(&self.mask.clone(), &vec![true; ty.lanes.into()], part.into());
        (start.plus(i32::from(part) * (self.gang.lanes * ty.scalar.bytes()) as i32), mask)
    }

    /// If they will only be cast to `wanted`, they may come widened already.
    fn load_scalars(&mut self, place: Place, scalar: Scalar, wanted: Option<Scalar>) -> Part {
        let spacing = self.spacing(place, scalar);
        if let Some((first, spacing)) = spacing.filter(|&(_, spacing)| self.is_near(place, spacing, scalar)) {
            let widened = wanted.and_then(|wanted| self.load_widened_field(place, first, spacing, scalar, wanted));
            return widened.unwrap_or_else(|| self.load_field(place, first, spacing, scalar));
        }
        self.store_waiting(|fields| fields.memory() == place.memory);
        match spacing {
            Some((first, 0)) => Part::uniform(self.pointer(place, first).load(self.builder(), scalar)),
            Some((first, 1)) => {
                let start = self.pointer(place, first);
                Part::Varying(self.load_row(start, scalar, &self.mask.clone(), None))
            }
            _ => Part::Varying(self.load_anywhere(place, scalar, wanted)),
        }
    }

    fn is_private(&self, at: Pointer) -> bool {
        at.memory.is_some_and(|memory| matches!(self.output.module.memories[memory].kind, MemoryKind::Private(_)))
    }

    /// One scalar for each lane, from `start` on. If they will only be cast to `wanted`, they may come widened already.
    pub(super) fn load_row(
        &mut self,
        start: Pointer,
        scalar: Scalar,
        mask: &Mask,
        wanted: Option<Scalar>,
    ) -> Registers {
        let (ty, bytes) = (self.gang.register(scalar), scalar.bytes());
        if let Some(mask) = mask.as_ref().filter(|_| !self.is_private(start)) {
            return self.load_masked_row(start, ty, mask);
        }
        // Loading each register's share saves moving it down within a wider one.
        let wide = wanted.map(|to| if to.is_float() { Scalar::I32 } else { to }).filter(|wide| wide.bytes() > bytes);
        let wide = wide.filter(|wide| self.gang.used(wide.bytes()) * bytes >= 4).map(|wide| self.gang.register(wide));
        let lane_bytes = wide.unwrap_or(ty).scalar.bytes();
        let share = self.gang.used(lane_bytes) * bytes;
        let registers = (0..self.gang.registers(lane_bytes)).map(|register| {
            let loaded = start.plus((register * share) as i32).load_first(self.builder(), ty, share);
            wide.map_or(loaded, |wide| self.builder().op(Op::Register(RegisterOp::Widen(0)), &[loaded], wide))
        });
        registers.collect()
    }

    fn load_masked_row(&mut self, start: Pointer, ty: Type, mask: &Registers) -> Registers {
        if !self.has_masked(RegisterOp::MaskedLoad, start, ty) {
            return self.load_row_by_lanes(start, ty.scalar, mask);
        }
        let (masks, size) = (self.resize(mask.clone(), Scalar::Bool, ty.scalar.bytes()), ty.bytes());
        let registers = (0..).zip(masks).map(|(register, mask)| {
            let load = RegisterOp::MaskedLoad(start.plus(register * size as i32).address(size));
            self.builder().op(Op::Register(load), &[start.base, start.index, mask], ty)
        });
        registers.collect()
    }

    pub(super) fn store_row(&mut self, start: Pointer, registers: &[Value], mask: &Mask) {
        let ty = self.ty(registers[0]);
        let (size, used) = (ty.bytes(), self.gang.used(ty.scalar.bytes()) * ty.scalar.bytes());
        let places = (0..).map(|register| start.plus(register * size as i32)).zip(registers);
        match mask {
            None if self.zone == Zone::Hot
                && used == size
                && let Some(streams) = self.output.streams(start, ty) =>
            {
                let builder = self.builder();
                let label = builder.open_if(streams);
                for (at, &register) in places.clone() {
                    builder.effect(Op::Register(RegisterOp::Stream(at.address(size))), &[at.base, at.index, register]);
                }
                // Memory is far slower than the jumps to and from here.
                builder.effect(Op::Cold, &[]);
                builder.break_to(label, &[]);
                builder.open_else();
                places.for_each(|(at, &register)| at.store(builder, register));
                builder.break_to(label, &[]);
                builder.close();
            }
            None => places.for_each(|(at, &register)| at.store_first(self.builder(), register, used)),
            Some(mask) if self.has_masked(RegisterOp::MaskedStore, start, ty) => {
                for ((at, &register), mask) in places.zip(self.resize(mask.clone(), Scalar::Bool, ty.scalar.bytes())) {
                    let store = Op::Register(RegisterOp::MaskedStore(at.address(size)));
                    self.builder().effect(store, &[start.base, start.index, mask, register]);
                }
            }
            Some(mask) if self.is_private(start) => {
                let old = self.load_row(start, ty.scalar, &None, None);
                let parts = [mask.clone(), registers.into(), old].map(Part::Varying);
                let blended = self.varying(&Op::Select, &parts.each_ref(), ty.scalar);
                self.store_row(start, &blended, &None);
            }
            Some(mask) => self.store_row_by_lanes(start, registers, mask),
        }
    }

    pub(super) fn has_masked(&self, op: fn(Address) -> RegisterOp, at: Pointer, ty: Type) -> bool {
        self.output.emitter.has(&Op::Register(op(at.address(ty.bytes()))), ty, ty.scalar)
    }
}
