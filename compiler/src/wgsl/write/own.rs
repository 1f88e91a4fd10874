//! Functions whose body is the user's own WGSL.

use super::{expression::type_name, extensions, names::Names};
use crate::{Location, ir::*};
use std::sync::Arc;

/// A module that must compile before a shader that holds the user's text may be.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The WGSL.
    pub source: String,
    /// Where the user wrote the text.
    pub location: Location,
    /// What it means if the module does not compile.
    pub failure: String,
}

/// Those that `module` calls, each once.
pub fn functions(module: &Module) -> Vec<&Arc<OwnWgsl>> {
    let mut called = Vec::new();
    for function in module.functions.values() {
        function.walk(&function.body.insts, &mut |_, data| match &data.op {
            Op::OwnWgsl(own) if !called.contains(&own) => called.push(own),
            _ => {}
        });
    }
    called
}

pub fn definition(own: &OwnWgsl, name: &str, body: &str) -> String {
    let parameters: Vec<_> = own.parameters.iter().map(|&(name, ty)| format!("{name}: {}", type_name(ty))).collect();
    format!("fn {name}({}) -> {} {{\n    {body}\n}}\n", parameters.join(", "), type_name(own.result))
}

/// Alone in a module, a body can name nothing of the shader's. If it also compiles one block deeper, it does not close
/// its function, because whatever opened the next brace would be a declaration that no function can hold.
pub fn trials(module: &Module) -> Vec<Trial> {
    let of_one = |own: &Arc<OwnWgsl>| {
        let types = own.parameters.iter().map(|&(_, ty)| ty).chain([own.result]);
        let (header, name) = (extensions(types), Names::default().fresh(own.name));
        let trial = |body: &str, failure| Trial {
            source: header.clone() + &definition(own, &name, body),
            location: own.location,
            failure: format!("the WGSL of `{}` {failure}", own.name),
        };
        let nested = format!("{{ {}\n}}", own.body);
        [
            trial(own.body, "does not compile"),
            trial(&nested, "closes the function; write only the statements inside it"),
        ]
    };
    functions(module).into_iter().flat_map(of_one).collect()
}
