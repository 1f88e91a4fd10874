//! Gives a dispatch other indices than the user's. Faults still name the user's.

use crate::ir::*;
use crate::passes::{copy_call, rewrite};
use cranelift_entity::PrimaryMap;

/// A row of this many iterations repays setting it up.
pub const LONG_ROW: u64 = 16;

/// Ends `builder`'s function with [`call_as`].
pub fn finish_with_call(
    mut builder: Builder,
    source: &Function,
    arguments: &[Value],
    users: &[Value],
    faults: &mut PrimaryMap<Fault, FaultData>,
) -> Function {
    call_as(&mut builder, source, arguments, users, faults);
    builder.break_to(Label::FUNCTION, &[]);
    builder.finish(Vec::new())
}

/// Adds a call of `source` as the iteration with the `users` indices. `faults` gains those that name them.
pub fn call_as(
    builder: &mut Builder,
    source: &Function,
    arguments: &[Value],
    users: &[Value],
    faults: &mut PrimaryMap<Fault, FaultData>,
) {
    copy_call(builder, source, arguments, &mut |_, builder, data, operands| {
        let Op::Assert(fault) = data.op else { return None };
        let old = Some(&faults[fault]).filter(|old| old.indices.is_none())?;
        let fault = faults.push(FaultData { indices: Some(users.len()), ..old.clone() });
        Some(builder.inst(Op::Assert(fault), &[operands, users].concat(), &[]))
    });
}

/// A dispatch that does another's work, with the same arguments.
pub struct Substitute {
    pub function: FunctionId,
    pub bounds: Values,
    /// Whether it suits this launch.
    pub is_usable: Value,
}

/// Has the host steps make the dispatches that `choose` gives for a function, its bounds and its arguments. Gives the
/// *spares*: the functions that are left for the launches which their substitutes do not suit.
pub fn substitute(
    module: &mut Module,
    choose: impl Fn(&mut Builder, FunctionId, &[Value], &[Value]) -> Option<Substitute>,
) -> Vec<FunctionId> {
    let mut spares = Vec::new();
    let host = rewrite(&module.functions[module.entry], |_, builder, data, operands| {
        let Op::Dispatch { function: spare, dimensions } = data.op else { return None };
        let (bounds, arguments) = operands.split_at(2 * usize::from(dimensions));
        let Substitute { function, bounds, is_usable } = choose(builder, spare, bounds, arguments)?;
        if builder.known(is_usable).is_none() {
            spares.push(spare);
        }
        let label = builder.open_if(is_usable);
        builder.effect(Op::Dispatch { function, dimensions: bounds.len() as u8 / 2 }, &[&bounds, arguments].concat());
        builder.break_to(label, &[]);
        builder.open_else();
        builder.effect(data.op.clone(), operands);
        builder.break_to(label, &[]);
        builder.close()
    });
    module.functions[module.entry] = host;
    spares
}
