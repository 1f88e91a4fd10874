//! Atomics. Lanes take their turns in order, so those that hit one address are right, unless one step can do for all.

use super::{memory::Place, *};
use crate::lanes::{Sharing, abi::TABLE_COPIES};
use BinaryOp::*;

impl Output<'_> {
    /// Whether another thread may use `memory` meanwhile.
    fn needs_lock(&self, memory: Memory) -> bool {
        self.atomics.contains_key(&memory) && self.variant.sharing != Sharing::Nothing && !self.is_table(memory)
    }

    /// Whether `memory` is an accumulator, and the call has a table of its own in its place.
    fn is_table(&self, memory: Memory) -> bool {
        self.variant.sharing == Sharing::NoAccumulator && self.atomics.get(&memory).is_some_and(Option::is_some)
    }
}

impl Vectoriser<'_, '_> {
    pub(super) fn atomic(&mut self, op: AtomicOp, access: Access, data: &InstData) {
        let (index, operands, result) = (data.operands[0], &data.operands[1..], data.results[0]);
        let (scalar, is_used) = (self.source.ty(result).scalar, self.uses[result] > 0);
        let place = self.place(access, index, scalar, 0);
        self.store_waiting(|_| true);
        let old = match (op, self.spacing(place, scalar)) {
            // Each aligned lane of a vector is loaded and stored in one step.
            (AtomicOp::Load, _) => return self.values[result] = self.load(access, index, result),
            (AtomicOp::Swap, _) if !is_used => {
                self.store(access, index, operands[0]);
                return self.store_waiting(|_| true);
            }
            (_, Some((first, _))) if self.gang.lanes == 1 => {
                let operands: Values = operands.iter().map(|&operand| self.uniform(operand)).collect();
                let at = self.pointer(place, first);
                Part::uniform(self.update_scalar(op, at, &operands))
            }
            (AtomicOp::Update(op), Some((first, 0))) if scalar.is_int() => {
                let at = self.pointer(place, first);
                self.update_together(op, at, operands[0], is_used)
            }
            (AtomicOp::Update(op), Some((first, 1))) if !self.output.needs_lock(access.memory) => {
                let at = self.pointer(place, first);
                self.update_row(op, at, operands[0])
            }
            _ => self.update_in_turn(op, place, operands, is_used),
        };
        self.values[result] = old.into();
    }

    /// One atomic in scalar code, other than a load.
    fn update_scalar(&mut self, op: AtomicOp, at: Pointer, operands: &[Value]) -> Value {
        let scalar = self.ty(operands[0]).scalar;
        let needs_lock = at.memory.is_some_and(|memory| self.output.needs_lock(memory));
        let builder = self.builder();
        if !needs_lock {
            let old = at.load(builder, scalar);
            let new = builder.updated(op, old, operands).expect("not a load");
            at.store(builder, new);
            return old;
        }
        let locked = |builder: &mut Builder, op, operands: &[Value], scalar: Scalar| match op {
            AtomicOp::Load => Pointer { memory: None, ..at }.load(builder, scalar),
            _ => {
                let op = Op::Register(RegisterOp::Atomic(op, at.address(scalar.bytes())));
                builder.op(op, &[&[at.base, at.index], operands].concat(), scalar)
            }
        };
        match op {
            AtomicOp::Update(op) if op != Add || scalar.is_float() => {
                builder.update_by_exchange(op, operands[0], locked)
            }
            _ => locked(builder, op, operands, scalar),
        }
    }

    /// Lanes that all update one integer combine their values first.
    fn update_together(&mut self, op: BinaryOp, at: Pointer, value: Value, is_used: bool) -> Part {
        let (part, scalar) = (self.part(value), self.source.ty(value).scalar);
        let total = self.combine_lanes(op, &part, scalar);
        let first = self.update_scalar(AtomicOp::Update(op), at, &[total]);
        if !is_used {
            return Part::uniform(first);
        }
        if let (Add, None, Some(step)) = (op, &self.mask, self.source.constant(value)) {
            return Part::Varying(self.registers(&Part::Affine(first, scalar.signed().to_int(step) as i64)));
        }
        // Each lane gets what it would have found after those before it.
        at.memory.inspect(|&memory| self.remark_on(Kind::ScalarAtomic, memory));
        let (lane_value, slot, depth) = (self.lane_reader(part, 1), self.slot(1), self.builder().depth());
        let found = self.builder().declare(depth, scalar, None);
        self.builder().set(found, first);
        self.each_lane(|this, lane| {
            let (value, builder) = (lane_value(this, lane), this.builder());
            let old = builder.get(found);
            slot.element(lane, scalar).store(builder, old);
            let new = builder.binary(op, old, value);
            builder.set(found, new);
        });
        Part::Varying(self.load_row(slot, scalar, &None, None))
    }

    /// `op` of all the lanes of `part` that are on.
    fn combine_lanes(&mut self, op: BinaryOp, part: &Part, scalar: Scalar) -> Value {
        match (op, part.as_uniform()) {
            (And | Or | Min | Max, Some(value)) => return value,
            (Add, Some(value)) => {
                let bits = self.bits(&self.mask.clone());
                let count = self.builder().unary(UnaryOp::CountOnes, bits);
                let count = self.builder().cast(count, scalar);
                return self.builder().binary(Mul, value, count);
            }
            _ => {}
        }
        let identity = self.builder().constant(scalar, op.identity(scalar));
        let registers = self.or_where_off(part, identity);
        let (slot, used) = (self.slot(1), self.gang.used(scalar.bytes()));
        let builder = self.builder();
        let mut total = registers.into_iter().reduce(|a, b| builder.binary(op, a, b)).expect("a register");
        let ty = builder.ty(total);
        for distance in (0..used.ilog2()).map(|bit| 1 << bit) {
            let partners = RegisterOp::Shuffle((0..ty.lanes).map(|lane| lane ^ distance).collect());
            let partners = builder.op(Op::Register(partners), &[total, total], ty);
            total = builder.binary(op, total, partners);
        }
        slot.store(builder, total);
        slot.load(builder, scalar)
    }

    /// Lanes that lie side by side, where no other thread can reach them.
    fn update_row(&mut self, op: BinaryOp, at: Pointer, value: Value) -> Part {
        let (mask, values) = (self.mask.clone(), self.registers(&self.part(value)));
        let old = self.load_row(at, self.source.ty(value).scalar, &mask, None);
        let new = self.zip(op, &old, &values);
        self.store_row(at, &new, &mask);
        Part::Varying(old)
    }

    fn update_in_turn(&mut self, op: AtomicOp, place: Place, operands: &[Value], is_used: bool) -> Part {
        self.remark_on(Kind::ScalarAtomic, place.memory);
        let (scalar, slot) = (self.source.ty(operands[0]).scalar, self.slot(1));
        let parts: Vec<Part> = operands.iter().map(|&operand| self.part(operand)).collect();
        match (op, self.mask.clone()) {
            (AtomicOp::Update(update), Some(_))
                if scalar.is_int() && self.zone == Zone::Hot && !self.output.needs_lock(place.memory) =>
            {
                // If most lanes are on, it is quicker for the others to make an update that changes nothing.
                let (on, half) = (self.bits(&self.mask.clone()), self.gang.lanes / 2);
                let count = self.builder().unary(UnaryOp::CountOnes, on);
                let are_few = self.builder().compare_int(CompareOp::Lt, count, half);
                let label = self.builder().open_if(are_few);
                let address_of = self.lane_addresses(place);
                self.take_turns(op, place, address_of, &parts, is_used);
                self.builder().break_to(label, &[]);
                self.builder().open_else();
                let (address_of, identity) =
                    (self.harmless_addresses(place), self.builder().constant(scalar, update.identity(scalar)));
                let (values, mask) = (Part::Varying(self.or_where_off(&parts[0], identity)), self.mask.take());
                self.take_turns(op, place, address_of, &[values], is_used);
                self.mask = mask;
                self.builder().break_to(label, &[]);
                self.builder().close();
            }
            _ => {
                let address_of = self.lane_addresses(place);
                self.take_turns(op, place, address_of, &parts, is_used);
            }
        }
        Part::Varying(self.load_row(slot, scalar, &None, None))
    }

    /// If what the lanes find `is_used`, it is left in the second slot.
    fn take_turns(
        &mut self,
        op: AtomicOp,
        place: Place,
        address_of: impl Fn(&mut Self, Value) -> Pointer,
        operands: &[Part],
        is_used: bool,
    ) {
        let slot = self.slot(1);
        let readers: Vec<_> =
            (1..).zip(operands).map(|(slot, operand)| self.lane_reader(operand.clone(), slot)).collect();
        let spacing = self.output.is_table(place.memory).then(|| {
            let table = self.output.base(place.memory, self.gang);
            Pointer::new(self.builder(), table, -(size_of::<u64>() as i32)).load(self.builder(), Scalar::U64)
        });
        let turn = |this: &mut Self, lane| {
            let operands: Values = readers.iter().map(|read| read(this, lane)).collect();
            let mut at = address_of(this, lane);
            if let (Some(spacing), Some(lane)) = (spacing, this.builder().known(lane)) {
                let distance = this.builder().binary_int(Mul, spacing, lane % TABLE_COPIES as u64);
                at.base = this.builder().binary(Add, at.base, distance);
            }
            let old = this.update_scalar(op, at, &operands);
            if is_used {
                slot.element(lane, this.ty(old).scalar).store(this.builder(), old);
            }
        };
        if self.output.needs_lock(place.memory) { self.each_lane(turn) } else { self.each_lane_quickly(turn) }
    }
}

impl<'a, 'b> Vectoriser<'a, 'b> {
    /// What gives one lane of `part`, which waits in `slot` if it is varying.
    fn lane_reader(&mut self, part: Part, slot: usize) -> impl Fn(&mut Self, Value) -> Value + use<'a, 'b> {
        if let Part::Varying(registers) = &part {
            self.spill(registers, slot);
        }
        move |this, lane| match part {
            Part::Affine(first, step) => this.affine_lane(first, step, lane),
            Part::Varying(ref registers) => {
                let scalar = this.ty(registers[0]).scalar;
                this.slot(slot).element(lane, scalar).load(this.builder(), scalar)
            }
        }
    }
}
