//! Loads at any indices that do better than one access for each lane, or than one for each scalar.

use super::{memory::Place, *};
use BinaryOp::*;
use Scalar::*;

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
    pub(super) fn lowest_bits(&mut self, words: Registers, scalar: Scalar, is_word_wanted: bool) -> Registers {
        if !is_word_wanted {
            return self.cast(words, scalar);
        }
        self.map(&words, |builder, words| {
            let words = builder.cast(words, I32);
            convert::extend_field(builder, words, 0, scalar)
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
            Some((Op::Binary(Add), &[a, b])) if let Some(bits) = self.source.constant(b) => {
                let (index, ahead) = self.less_constant(a);
                (index, ahead.wrapping_add(bits as i32))
            }
            _ => (index, 0),
        }
    }
}
