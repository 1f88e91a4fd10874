//! Comparisons of an index that counts through the lanes, which take no 64-bit lanes: they only single out a position.

use super::*;
use BinaryOp::*;
use CompareOp::*;

impl Vectoriser<'_, '_> {
    /// The mask of a comparison between a `U64` that rises by one and a uniform, if `data` is one that is exact so.
    pub(super) fn compare_position(&mut self, data: &InstData) -> Option<Registers> {
        let (&Op::Compare(op), &[a, b]) = (&data.op, &data.operands[..]) else { return None };
        let is_rising =
            |value| self.source.ty(value) == Scalar::U64.into() && matches!(self.part(value), Part::Affine(_, 1));
        let (rising, fixed) = if is_rising(a) { (a, b) } else { (b, a) };
        let (first, fixed) =
            (is_rising(rising).then(|| self.part(rising).first_lane())??, self.part(fixed).as_uniform()?);
        // Only the index itself is sure not to wrap.
        if matches!(op, Lt | Le) && !self.source.body.params.contains(&rising) {
            return None;
        }
        let (scalar, lanes) = (Scalar::int(self.gang.mask_bytes, true), self.gang.lanes);
        let builder = self.builder();
        let (ahead, is_behind) = (builder.binary(Sub, fixed, first), builder.compare(Lt, fixed, first));
        let mut position = builder.binary_int(Min, ahead, lanes);
        if matches!(op, Lt | Le) {
            let before_all = builder.int(Scalar::U64, -1);
            position = builder.select(is_behind, before_all, position);
        }
        let (zero, position) = (builder.int(scalar, 0), builder.cast(position, scalar));
        let mut operands = [&Part::Affine(zero, 1), &Part::uniform(position)];
        if rising == b {
            operands.reverse();
        }
        Some(self.varying(&data.op, &operands, Scalar::Bool))
    }
}
