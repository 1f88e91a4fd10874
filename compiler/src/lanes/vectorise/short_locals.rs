//! A local array so short that going through all of it, and comparing each index, beats a gather or a scatter.

use super::{memory::Place, *};
use Scalar::*;

impl Vectoriser<'_, '_> {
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

    pub(super) fn load_by_comparing(&mut self, place: Place, scalar: Scalar, count: u64) -> Registers {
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
