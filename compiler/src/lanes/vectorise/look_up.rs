//! Loads at any indices that do better than one access for each lane, or than one for each scalar.

use super::{memory::Place, *};
use BinaryOp::*;
use Scalar::*;

/// How many `LookUp`s a table may take, and still beat a gather.
const MOST_LOOK_UPS: u64 = 8;
/// The same for bytes, which have no gather.
const MOST_BYTE_LOOK_UPS: u64 = 16;
/// The same for a slice whose size only the launch tells. Most are far larger, so little code is spent on it.
const MOST_HOPEFUL_LOOK_UPS: u64 = 2;

impl Vectoriser<'_, '_> {
    /// If the scalars will only be cast to `wanted`, they may come widened already.
    pub(super) fn load_anywhere(&mut self, place: Place, scalar: Scalar, wanted: Option<Scalar>) -> Registers {
        let is_word_wanted = wanted.is_some_and(|wanted| wanted.bytes() >= 4);
        let is_in_registers = self.table(place, scalar).is_some_and(|(_, is_enough)| is_enough);
        if !is_in_registers && self.is_likely_close(place, scalar) {
            return self.load_if_close(place, scalar, |this| this.load_far(place, scalar));
        }
        if scalar.bytes() >= 4
            && !is_in_registers
            && let Some(registers) = self.load_with_neighbours(place, scalar)
        {
            return registers;
        }
        if scalar.bytes() >= 4 || place.lane_bytes > 0 {
            return self.load_once(place, scalar);
        }
        // The fields of one word come with one access.
        if place.stride.is_multiple_of(4) && self.output.module.memories[place.memory].element_bytes.is_multiple_of(4) {
            let words = self.load_once(Place { offset: place.offset & !3, ..place }, U32);
            let shifted = self.map(&words, |builder, words| builder.binary_int(Shr, words, 8 * (place.offset % 4)));
            return self.lowest_bits(shifted, scalar, is_word_wanted);
        }
        if !is_in_registers && self.has_words(place) {
            let words = self.words_from(place, scalar);
            return self.lowest_bits(words, scalar, is_word_wanted);
        }
        self.load_once(place, scalar)
    }

    /// What is left to do once the lanes have turned out not to be close.
    fn load_far(&mut self, place: Place, scalar: Scalar) -> Registers {
        if scalar.bytes() >= 4 || !self.has_words(place) {
            return self.gather(place, scalar);
        }
        let words = self.words_from(place, scalar);
        self.cast(words, scalar)
    }

    /// The `scalar` at the bottom of each `U32`, as that or extended to an `I32`.
    fn lowest_bits(&mut self, words: Registers, scalar: Scalar, is_word_wanted: bool) -> Registers {
        if !is_word_wanted {
            return self.cast(words, scalar);
        }
        self.map(&words, |builder, words| {
            let words = builder.cast(words, I32);
            if !scalar.is_signed() {
                return builder.binary_int(And, words, scalar.ones());
            }
            let raised = builder.binary_int(Shl, words, 32 - scalar.bits());
            builder.binary_int(Shr, raised, 32 - scalar.bits())
        })
    }

    /// Loads `place`, unless the same lanes of it are at hand.
    fn load_once(&mut self, place: Place, scalar: Scalar) -> Registers {
        let key = (place, scalar, self.mask.clone());
        let known = self.gathered.get(&key).filter(|known| self.output.builder.depth_of(known[0]).is_some());
        if let Some(known) = known {
            return known.clone();
        }
        let registers = match (self.table(place, scalar), self.short_local(place, scalar, 2)) {
            (Some(table @ (_, true)), _) => self.look_up_or_gather(place, scalar, table),
            _ if self.is_likely_close(place, scalar) => {
                self.load_if_close(place, scalar, |this| this.gather(place, scalar))
            }
            (Some(table), _) => self.look_up_or_gather(place, scalar, table),
            (_, Some(count)) => self.load_by_comparing(place, scalar, count),
            _ => self.gather(place, scalar),
        };
        if self.output.is_fixed(place.memory) {
            self.gathered.insert(key, registers.clone());
        }
        registers
    }

    /// Chooses between two ways to the same registers.
    pub(super) fn either(
        &mut self,
        condition: Value,
        usually: impl FnOnce(&mut Self) -> Registers,
        otherwise: impl FnOnce(&mut Self) -> Registers,
    ) -> Registers {
        match self.builder().known(condition) {
            Some(1) => return usually(self),
            Some(_) => return otherwise(self),
            None => {}
        }
        let label = self.builder().open_if(condition);
        let registers = usually(self);
        self.builder().break_to(label, &registers);
        self.builder().open_else();
        let registers = otherwise(self);
        self.builder().break_to(label, &registers);
        self.builder().close().unwrap_or(registers)
    }

    fn has_words(&mut self, place: Place) -> bool {
        let start = self.pointer_to_start(place);
        let is_tiny = self.output.builder.known(self.output.size(place.memory)).is_some_and(|size| size < 4);
        !self.output.variant.huge && !is_tiny && self.has_masked(RegisterOp::Gather, start, self.gang.register(U32))
    }

    /// A `U32` with each lane's narrow scalar at its bottom. Neighbours share the gather of a word that is moved to
    /// lie inside the memory.
    fn words_from(&mut self, place: Place, scalar: Scalar) -> Registers {
        let size = self.output.size(place.memory);
        let is_tiny = self.builder().compare_int(CompareOp::Lt, size, 4);
        let (index, ahead) = self.less_constant(place.index);
        let offset = ahead.wrapping_mul(place.stride as i32).wrapping_add(place.offset as i32);
        let indices = self.index_registers(index, I32, 4);
        let last = self.builder().binary_int(Sub, size, 4);
        let last = self.builder().cast(last, I32);
        let starts = self.map(&indices, |builder, indices| {
            let starts = builder.binary_int(Mul, indices, place.stride);
            builder.binary_int(Add, starts, offset & !3)
        });
        let inside = self.map(&starts, |builder, starts| {
            let (raised, last) = (builder.binary_int(Max, starts, 0), builder.splat(last, builder.ty(starts).lanes));
            builder.binary(Min, raised, last)
        });
        // In a memory smaller than a word no lane is on for the gather, and the lanes take their turns afterwards.
        let mask = self.restrict(&self.mask.clone(), &Part::uniform(is_tiny), false);
        let start = self.pointer_to_start(place);
        let words = self.gather_at(place.memory, Pointer { scale: 1, ..start }, &inside, &mask, U32);
        let moved = self.zip(Sub, &starts, &inside);
        let amounts = self.map(&moved, |builder, moved| {
            let bytes = builder.binary_int(Add, moved, offset & 3);
            let bits = builder.binary_int(Shl, bytes, 3);
            builder.cast(bits, U32)
        });
        let shifted = self.zip(Shr, &words, &amounts);
        let by_lanes = |this: &mut Self| {
            this.builder().effect(Op::Cold, &[]);
            let scalars = this.gather(place, scalar.unsigned());
            this.cast(scalars, U32)
        };
        self.either(is_tiny, by_lanes, |_| shifted)
    }

    /// An index of the source as another plus a constant, in its lowest 32 bits.
    pub(super) fn less_constant(&self, index: Value) -> (Value, i32) {
        let is_wide = |value| self.source.ty(value).scalar.is_int() && self.source.ty(value).bytes() >= 4;
        match self.source.definition(index) {
            Some((Op::Cast, &[a])) if is_wide(a) => self.less_constant(a),
            Some((Op::Binary(Add), &[a, b])) if let Some(bits) = self.source.constant(b) => (a, bits as i32),
            _ => (index, 0),
        }
    }

    /// How many bytes from the start of `place`'s memory to hold in registers, and whether that is sure to be enough.
    fn table(&self, place: Place, scalar: Scalar) -> Option<(u64, bool)> {
        let is_fixed = place.lane_bytes == 0 && self.output.is_fixed(place.memory);
        let span = u64::from(self.output.emitter.look_up_bytes(scalar).filter(|_| is_fixed)?);
        let bytes = u64::from(scalar.bytes());
        let indexed =
            self.greatest(place.index).checked_mul(place.stride).and_then(|at| at.checked_add(place.offset + bytes));
        let size = self.output.builder.known(self.output.size(place.memory));
        let most =
            (span * if bytes == 1 { MOST_BYTE_LOOK_UPS } else { MOST_LOOK_UPS }).min(bytes << (8 * bytes).min(32));
        match indexed.into_iter().chain(size).min().filter(|&needed| needed <= most) {
            Some(needed) => Some((needed, true)),
            None if size.is_none() && bytes >= 4 && self.part(place.index).first_lane().is_none() => {
                Some((span * MOST_HOPEFUL_LOOK_UPS, false))
            }
            None => None,
        }
    }

    /// A limit on an integer of the source, taken as unsigned, that shows in how it was computed.
    fn greatest(&self, value: Value) -> u64 {
        let scalar = self.source.ty(value).scalar;
        let known = match self.source.definition(value) {
            Some((&Op::Const(bits), _)) => Some(bits),
            Some((Op::Cast, &[a])) if !self.source.ty(a).scalar.is_float() => {
                let from = self.source.ty(a).scalar;
                Some(self.greatest(a)).filter(|&greatest| i128::from(greatest) <= from.greatest())
            }
            Some((&Op::Binary(op), &[a, b])) if let Some(b) = self.source.constant(b) => match op {
                And => Some(b),
                Min if !scalar.is_signed() => Some(b),
                Rem if !scalar.is_signed() => Some(b.saturating_sub(1)),
                Shr if !scalar.is_signed() => Some(op.apply(scalar, self.greatest(a), b)),
                _ => None,
            },
            _ => None,
        };
        known.unwrap_or(u64::MAX).min(scalar.ones())
    }

    fn look_up_or_gather(&mut self, place: Place, scalar: Scalar, (bytes, is_enough): (u64, bool)) -> Registers {
        let (size, start) = (self.output.size(place.memory), self.pointer_to_start(place));
        // With no masks for bytes, the table is loaded in words.
        let unit =
            if self.has_masked(RegisterOp::MaskedLoad, start, self.gang.register(scalar)) { scalar } else { U32 };
        let builder = self.builder();
        let fits = builder.compare_int(CompareOp::Le, size, if is_enough { u64::MAX } else { bytes });
        let ragged = builder.binary_int(And, size, if unit == scalar { 0 } else { 3 });
        let is_whole = builder.compare_int(CompareOp::Eq, ragged, 0);
        let usable = builder.binary(And, fits, is_whole);
        let gather = |this: &mut Self| {
            if is_enough {
                this.builder().effect(Op::Cold, &[]);
            }
            this.gather(place, scalar)
        };
        self.either(usable, |this| this.look_up(place, scalar, unit, bytes), gather)
    }

    /// Looks each index up in every stretch of the table, and then lets one bit of it after another choose.
    fn look_up(&mut self, place: Place, scalar: Scalar, unit: Scalar, bytes: u64) -> Registers {
        let span = self.output.emitter.look_up_bytes(scalar).expect("a table");
        let (ty, entries) = (self.gang.register(scalar), span / scalar.bytes());
        let stretches: Vec<Values> = (0..bytes as u32)
            .step_by(span as usize)
            .map(|first| self.stretch(place, unit, first..(first + span).min(bytes as u32), span, ty))
            .collect();
        let indices = self.index_registers(place.index, scalar.unsigned(), 4);
        let is_repeated = span < self.gang.register_bytes;
        self.map(&indices, |builder, indices| {
            let scaled = builder.binary_int(Mul, indices, place.stride / u64::from(scalar.bytes()));
            let indices = builder.binary_int(Add, scaled, place.offset / u64::from(scalar.bytes()));
            let within = if is_repeated { builder.binary_int(And, indices, entries - 1) } else { indices };
            fn choose(
                builder: &mut Builder,
                [indices, within]: [Value; 2],
                stretches: &[Values],
                entries: u32,
            ) -> Value {
                if let [only] = stretches {
                    let operands: Values = [within].into_iter().chain(only.iter().copied()).collect();
                    return builder.op(Op::Register(RegisterOp::LookUp), &operands, builder.ty(only[0]));
                }
                let half = stretches.len().next_power_of_two() / 2;
                let [low, high] = [&stretches[..half], &stretches[half..]]
                    .map(|stretches| choose(builder, [indices, within], stretches, entries));
                let bit = builder.binary_int(And, indices, half as u32 * entries);
                let is_low = builder.compare_int(CompareOp::Eq, bit, 0);
                builder.select(is_low, low, high)
            }
            choose(builder, [indices, within], &stretches, entries)
        })
    }

    /// The registers of type `ty` that one `LookUp` takes for these `bytes` of a table. They leave every loop.
    fn stretch(&mut self, place: Place, unit: Scalar, bytes: std::ops::Range<u32>, span: u32, ty: Type) -> Values {
        let (register, size) = (self.gang.register_bytes, self.output.size(place.memory));
        let (start, unit) = (self.pointer_to_start(place), self.gang.register(unit.signed()));
        let lanes = self.constants(unit.scalar, i64::from)[0];
        let builder = self.builder();
        let registers = bytes.step_by(register as usize).map(|first| {
            let left = builder.binary_int(SaturatingSub, size, first);
            let left = builder.binary_int(Min, left, span.min(register));
            let count = builder.binary_int(Div, left, unit.scalar.bytes());
            let count = builder.cast(count, unit.scalar);
            let count = builder.splat(count, unit.lanes);
            let mask = builder.compare(CompareOp::Lt, lanes, count);
            let fetch = Op::Register(RegisterOp::Fetch(start.plus(first as i32).address(register)));
            let mut loaded = builder.op(fetch, &[start.base, start.index, mask], unit);
            if span < register {
                let repeat = (0..unit.lanes).map(|lane| lane % (span / unit.scalar.bytes()) as u8);
                loaded = builder.op(Op::Register(RegisterOp::Shuffle(repeat.collect())), &[loaded, loaded], unit);
            }
            builder.bitcast(loaded, ty.scalar)
        });
        registers.collect()
    }

    /// How many indices `place` can have, if it is a local with few enough to go through them all: up to `effort` for
    /// each lane of a register.
    pub(super) fn short_local(&self, place: Place, scalar: Scalar, effort: u32) -> Option<u64> {
        let size = self.output.builder.known(self.output.size(place.memory)).filter(|_| place.lane_bytes > 0)?;
        let count = (size * u64::from(self.gang.lanes)).checked_sub(place.offset + 1)?.checked_div(place.stride)? + 1;
        (count <= (effort * self.gang.used(scalar.bytes())).into()).then_some(count)
    }

    /// Calls `visit` with the address of each of `count` indices of a local, and the lanes that have that index.
    fn each_index(&mut self, place: Place, scalar: Scalar, count: u64, visit: impl FnOnce(&mut Self, Pointer, Part)) {
        let indices = Part::Varying(self.index_registers(place.index, scalar.unsigned(), 4));
        let [first, end] = [0, count].map(|limit| self.builder().int(U64, limit));
        let (label, index) = self.builder().open_count(first, end);
        let narrow = Part::uniform(self.builder().cast(index, scalar.unsigned()));
        let is_it = self.varying(&Op::Compare(CompareOp::Eq), &[&indices, &narrow], Bool);
        let at = self.pointer(place, index);
        visit(self, at, Part::Varying(is_it));
        self.builder().close_count(label, index);
    }

    fn load_by_comparing(&mut self, place: Place, scalar: Scalar, count: u64) -> Registers {
        let found = self.declare(scalar, Shape::Varying);
        let zero = Part::uniform(self.builder().constant(scalar, 0));
        let zeros = self.registers(&zero);
        self.set_all(&found, &zeros);
        self.each_index(place, scalar, count, |this, at, is_it| {
            let [row, old] = [this.load_row(at, scalar, &None, None), this.get_all(&found)].map(Part::Varying);
            let new = this.varying(&Op::Select, &[&is_it, &row, &old], scalar);
            this.set_all(&found, &new);
        });
        self.get_all(&found)
    }

    pub(super) fn store_by_comparing(&mut self, place: Place, registers: &[Value], count: u64) {
        self.each_index(place, self.ty(registers[0]).scalar, count, |this, at, is_it| {
            let mask = this.restrict(&this.mask.clone(), &is_it, true);
            this.store_row(at, registers, &Some(mask));
        });
    }
}
