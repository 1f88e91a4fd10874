//! A table small enough to stay in registers, where a shuffle looks a whole register of indices up.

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
    /// How many bytes from the start of `place`'s memory to hold in registers, and whether that is sure to be enough.
    pub(super) fn table(&self, place: Place, scalar: Scalar) -> Option<(u64, bool)> {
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

    pub(super) fn look_up_or_gather(
        &mut self,
        place: Place,
        scalar: Scalar,
        (bytes, is_enough): (u64, bool),
    ) -> Registers {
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
}
