//! In scalar code, a short vector of floats can still be worked on in one register, as it lies in memory.
//!
//! Such a value is interleaved, and each of its parts is that register. Its other lanes mean nothing.

use super::*;

impl Vectoriser<'_, '_> {
    pub(super) fn load_whole(&mut self, at: Pointer, ty: Type) -> Lanes {
        let (register, first) = (self.gang.register(ty.scalar), 1 << ty.bytes().ilog2());
        let builder = self.builder();
        let mut whole = at.load_first(builder, register, first);
        if first < ty.bytes() {
            let last = at.plus(first as i32).load_first(builder, register, ty.bytes() - first);
            whole = windows::join(builder, &[whole, last], first);
        }
        Lanes { parts: repeated(whole, ty.lanes.into()).into(), interleaved: true }
    }

    pub(super) fn store_whole(&mut self, at: Pointer, ty: Type, lanes: &Lanes) {
        let (whole, first) = (self.registers(&lanes.parts[0])[0], 1 << ty.bytes().ilog2());
        at.store_first(self.builder(), whole, first);
        if first < ty.bytes() {
            let last = self.builder().extract(whole, ty.lanes - 1);
            at.plus(first as i32).store(self.builder(), last);
        }
    }

    pub(super) fn component_of_whole(&mut self, whole: &Part, component: usize) -> Part {
        let Part::Varying(registers) = whole else { return whole.clone() };
        Part::uniform(self.builder().extract(registers[0], component as u8))
    }

    pub(super) fn whole_of(&mut self, components: &[Part]) -> Vec<Part> {
        if components.iter().all(|component| *component == components[0]) {
            return components.to_vec();
        }
        let splats: Values = components.iter().map(|component| self.registers(component)[0]).collect();
        let picks: Vec<_> = splats.iter().copied().zip(0..).collect();
        repeated(self.pick(&picks, self.ty(splats[0]).lanes.into()), components.len())
    }
}

fn repeated(register: Value, count: usize) -> Vec<Part> {
    vec![Part::Varying(Values::from_slice(&[register])); count]
}
