//! Finds the access that a row's gangs should be aligned for. One that straddles cache lines takes twice as long.

use super::linear::Forms;
use crate::ir::*;

pub struct Lead {
    pub memory: Memory,
    /// How far it moves from one iteration to the next: a power of two.
    pub bytes: u64,
    /// Takes an iteration's parameters, and gives how many bytes into the memory it is.
    pub offset: Function,
}

/// The first store that moves along a slice, or else the first load. `index` is a position among the parameters.
pub fn find_lead(module: &Module, source: &Function, index: usize) -> Option<Lead> {
    let (mut forms, mut candidates) = (Forms::new(source, index), Vec::new());
    source.walk(&source.body.insts, &mut |_, data| match data.op {
        Op::Load(access) | Op::Store(access) => {
            let is_slice = matches!(module.memories[access.memory].kind, MemoryKind::Argument { .. });
            let form = forms.moving(data.operands[0]).filter(|form| is_slice && form.scale > 0);
            let bytes = form.as_ref().map(|form| form.scale as u64 * u64::from(access.stride));
            let candidate = form.zip(bytes.filter(|bytes| bytes.is_power_of_two()));
            candidates.extend(candidate.map(|(form, bytes)| (!data.results.is_empty(), access, form, bytes)));
        }
        _ if data.results.len() == 1 => _ = forms.derive(data),
        _ => {}
    });
    let (_, access, form, bytes) = candidates.into_iter().min_by_key(|(is_load, ..)| *is_load)?;
    let mut builder = Builder::new(source.name);
    let params = builder.parameters_like(source);
    let element = forms.evaluate(&mut builder, &form, &params);
    let offset = builder.binary_int(BinaryOp::Mul, element, access.stride);
    builder.break_to(Label::FUNCTION, &[offset]);
    Some(Lead { memory: access.memory, bytes, offset: builder.finish(vec![Scalar::U64.into()]) })
}
