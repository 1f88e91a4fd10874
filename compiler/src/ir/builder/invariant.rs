//! Hoisting whole branches out of loops, as pure operations are. A maths function's cold branch would otherwise hold
//! the function, and all that is computed from it, inside the loop.

use super::*;

impl Builder {
    /// Where an ended construct goes. One that only computes, and always ends, goes where a pure operation would.
    pub(super) fn construct_placement(&self, op: &Op, operands: &[Value], regions: &[Region]) -> Depth {
        let mut used = Values::new();
        let is_in_loop = self.frames.iter().any(|frame| matches!(frame.op, Op::Loop(_)));
        if is_in_loop && self.only_computes(op, operands, regions, &mut Vec::new(), &mut used) {
            self.placement(&used)
        } else {
            self.depth()
        }
    }

    /// Whether it has no effect or loop, and leaves only for itself or the `open` constructs. Notes the values from
    /// outside that it has `used`.
    fn only_computes(
        &self,
        op: &Op,
        operands: &[Value],
        regions: &[Region],
        open: &mut Vec<Label>,
        used: &mut Values,
    ) -> bool {
        let outside = |values: &[Value], used: &mut Values| {
            used.extend(values.iter().copied().filter(|&value| self.depth_of(value).is_some()));
        };
        outside(operands, used);
        let (Op::If(label) | Op::Block(label)) = *op else { return op.is_pure() || *op == Op::Cold };
        open.push(label);
        regions.iter().all(|region| {
            let mut insts = region.insts.iter().map(|&inst| &self.function[inst]);
            region.exit.iter().for_each(|exit| outside(&exit.values, used));
            region.exit.iter().all(|exit| open.contains(&exit.target.label()))
                && insts.all(|data| self.only_computes(&data.op, &data.operands, &data.regions, open, used))
        })
    }
}
