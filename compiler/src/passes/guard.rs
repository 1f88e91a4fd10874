//! Finds the checks that come out the same for a whole row, so that they can be made once before it.

use super::linear::Forms;
use crate::ir::*;
use cranelift_entity::EntitySet;

pub struct Guard {
    /// Takes an iteration's parameters, and gives whether all those checks hold. It ignores the last index.
    pub function: Function,
    /// The checks.
    pub covered: EntitySet<Inst>,
}

/// `index` is the position of the last index among `source`'s parameters.
pub fn find_guard(source: &Function, index: usize) -> Guard {
    let (mut forms, mut builder, mut covered) =
        (Forms::new(source, index), Builder::new(source.name), EntitySet::new());
    let params = builder.parameters_like(source);
    let (mut all, mut may_have_left) = (builder.constant(Scalar::Bool, 1), false);
    for &outermost in &source.body.insts {
        source.walk(&[outermost], &mut |inst, data| {
            // A check that iterations can get around may well fail.
            let is_meant_to_hold = match data.op {
                Op::Assert(_) => inst == outermost && !may_have_left,
                ref op => *op == Op::Expect,
            };
            if is_meant_to_hold && forms.is_invariant(data.operands[0]) {
                let holds = forms.invariant(&mut builder, data.operands[0], &params);
                all = builder.binary(BinaryOp::And, all, holds);
                covered.insert(inst);
            } else if data.results.len() == 1 {
                forms.derive_invariant(data);
            }
            let mut exits = data.regions.iter().flat_map(|region| &region.exit);
            may_have_left |= exits.any(|exit| exit.target.label() == Label::FUNCTION);
        });
    }
    builder.break_to(Label::FUNCTION, &[all]);
    Guard { function: builder.finish(vec![Scalar::Bool.into()]), covered }
}
