//! Loads whose lanes lie close together without being side by side, and rows that overlap.

use super::{memory::Place, *};
use BinaryOp::*;
use Scalar::*;

/// How many operations are followed back from an index.
const MOST_STEPS: usize = 48;

impl Vectoriser<'_, '_> {
    /// Whether an index is computed from the position alone, as in scaling or wrapping round, and is no hash of it.
    pub(super) fn is_likely_close(&self, place: Place, scalar: Scalar) -> bool {
        let span = self.output.emitter.look_up_bytes(scalar).unwrap_or(0);
        let is_possible =
            u64::from(self.gang.used(scalar.bytes())) * place.stride <= span.into() && place.lane_bytes == 0;
        if !is_possible || self.output.variant.huge || self.output.builder.is_cold() {
            return false;
        }
        let mut pending = vec![place.index];
        for _ in 0..MOST_STEPS {
            let Some(value) = pending.pop() else { return true };
            match (self.shapes.get(value), self.source.definition(value)) {
                (Shape::Affine(step), _) if step.unsigned_abs() <= 2 => {}
                // Rows lie far apart.
                (Shape::Varying, Some((Op::Binary(Mul), &[_, b])))
                    if self.source.ty(b).scalar.is_int() && self.source.constant(b).is_none() =>
                {
                    return false;
                }
                (Shape::Varying, Some((Op::Select, &[_, yes, no]))) => pending.extend([yes, no]),
                (Shape::Varying, Some((op, operands))) if op.is_pure() && *op != Op::Binary(Xor) => {
                    pending.extend(operands)
                }
                _ => return false,
            }
        }
        false
    }

    /// Looks each register's lanes up in the stretch around its first, if they all lie there, and otherwise gathers.
    pub(super) fn load_if_close(
        &mut self,
        place: Place,
        scalar: Scalar,
        gather: impl FnOnce(&mut Self) -> Registers,
    ) -> Registers {
        let (span, bytes) = (self.output.emitter.look_up_bytes(scalar).expect("a stretch"), scalar.bytes());
        let (entries, ty) = (span / bytes, self.gang.register(scalar));
        let (index, ahead) = self.less_constant(place.index);
        let ahead = i64::from(ahead) * place.stride as i64 + place.offset as i64;
        let wide = if bytes == 8 { I64 } else { I32 };
        let indices = self.index_registers(index, wide, 4);
        let indices =
            self.map(&indices, |builder, indices| builder.binary_int(Mul, indices, place.stride / u64::from(bytes)));

        let (size, memory) = (self.output.size(place.memory), self.pointer_to_start(place));
        let (groups, slack) = (self.gang.registers(bytes) as usize, (entries - self.gang.used(bytes)) / 4);
        let builder = self.builder();
        let limit = builder.binary_int(SaturatingSub, size, span - 1);
        let (mut starts, mut within, mut usable) = (Values::new(), Values::new(), builder.constant(Bool, 1));
        for group in indices.chunks(indices.len() / groups) {
            let first = builder.extract(group[0], 0);
            let first = builder.binary_int(Sub, first, slack);
            let firsts = builder.splat(first, builder.ty(group[0]).lanes);
            within.extend(group.iter().map(|&indices| builder.binary(Sub, indices, firsts)));
            let first = builder.cast(first, U64);
            let start = builder.binary_int(Mul, first, bytes);
            let start = builder.binary_int(Add, start, ahead);
            let is_inside = builder.compare(CompareOp::Lt, start, limit);
            usable = builder.binary(And, usable, is_inside);
            starts.push(start);
        }
        let are_close = self.map(&within, |builder, within| {
            let within = builder.cast(within, wide.unsigned());
            builder.compare_int(CompareOp::Lt, within, entries)
        });
        let are_close = self.holds_in_all(&Part::Varying(are_close));
        let usable = self.builder().binary(And, usable, are_close);

        let look_up = |this: &mut Self| {
            let (within, register) = (this.cast(within, scalar.unsigned()), this.gang.register_bytes);
            let builder = this.builder();
            let registers = starts.iter().zip(within).map(|(&index, within)| {
                let stretch = (0..span).step_by(register as usize);
                let table = stretch.map(|at| Pointer { index, scale: 1, ..memory }.plus(at as i32).load(builder, ty));
                let operands: Values = [within].into_iter().chain(table).collect();
                builder.op(Op::Register(RegisterOp::LookUp), &operands, ty)
            });
            registers.collect()
        };
        self.either(usable, look_up, gather)
    }

    /// A row a few scalars off from one that is loaded anyway, as in a stencil. Only one of its registers needs a load
    /// of its own, which is likely to straddle two cache lines.
    pub(super) fn load_shifted_row(&mut self, place: Place, start: Pointer, scalar: Scalar) -> Option<Registers> {
        let (ty, count) = (self.gang.register(scalar), self.gang.registers(scalar.bytes()) as usize);
        let is_quicker = self.output.emitter.has_mask_registers() && scalar.bytes() >= 4 && count > 1;
        if !is_quicker || self.mask.is_some() || !self.output.is_fixed(place.memory) {
            return None;
        }
        let (index, ahead) = self.less_constant(place.index);
        let shift = Some(ahead)
            .filter(|ahead| (1..ty.lanes.into()).contains(&ahead.abs()) && place.stride == scalar.bytes().into())?;
        let is_centre = |data: &InstData| {
            let is_alike = |access: Access| access.memory == place.memory && u64::from(access.offset) == place.offset;
            matches!(data.op, Op::Load(access) if is_alike(access) && u64::from(access.stride) == place.stride)
                && self.less_constant(data.operands[0]) == (index, 0)
        };
        // Past a check, it may be out of bounds.
        let (before, after) = self.region.split_at(self.region.len() - self.ahead.len());
        let is_sure = |data: &&InstData| data.regions.is_empty() && !matches!(data.op, Op::Assert(_) | Op::Expect);
        let after = after.iter().map(|&inst| &self.source[inst]).take_while(is_sure).take(LOOK_AHEAD);
        before
            .iter()
            .rev()
            .take(LOOK_AHEAD)
            .map(|&inst| &self.source[inst])
            .chain(after)
            .find(|data| is_centre(data))?;

        let centre = self.load_row(start.plus(-shift * scalar.bytes() as i32), scalar, &None, None);
        let own = if shift < 0 { 0 } else { count - 1 };
        let shuffle =
            RegisterOp::Shuffle((0..ty.lanes).map(|lane| lane + shift.rem_euclid(ty.lanes.into()) as u8).collect());
        let registers = (0..count).map(|register| match register == own {
            true => start.plus(register as i32 * ty.bytes() as i32).load(self.builder(), ty),
            false => {
                self.builder().op(Op::Register(shuffle.clone()), &centre[register - usize::from(shift < 0)..][..2], ty)
            }
        });
        Some(registers.collect())
    }
}
