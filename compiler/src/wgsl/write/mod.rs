//! Spells a legalised program as WGSL. It decides nothing about meaning.

mod expression;
mod function;
mod names;
mod own;

pub use expression::estimate_name;
pub use own::{Trial, trials};

use super::{Resource, memory::Array, program::Program};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use expression::type_name;
use names::Names;
use rustc_hash::FxHashMap;

/// What a shader declares outside its functions.
struct Globals<'a> {
    program: &'a Program,
    arrays: FxHashMap<Memory, (String, &'a Array)>,
    functions: SecondaryMap<FunctionId, String>,
    own: FxHashMap<&'a OwnWgsl, String>,
}

pub fn shader(program: &Program, arrays: &[Array]) -> String {
    let (module, mut names) = (&program.module, Names::default());
    let mut globals =
        Globals { program, arrays: FxHashMap::default(), functions: SecondaryMap::new(), own: FxHashMap::default() };
    let values = module.functions.values().flat_map(|function| function.values.values().map(|value| value.ty));
    let mut text = extensions(values.chain(arrays.iter().map(|array| array.element)));
    let mut bindings = 0..;
    for array in arrays {
        let name = names.fresh(module.memories[array.memory].name);
        if array.memory == program.report && array.is_written() {
            text += "struct Report { claim: atomic<u32>, words: array<u32> }\n";
        }
        if array.binding.is_some() {
            text += &format!("@group(0) @binding({}) ", bindings.next().expect("an endless range"));
        }
        text += &declaration(&name, array);
        globals.arrays.insert(array.memory, (name, array));
    }
    for (id, function) in &module.functions {
        globals.functions[id] = names.fresh(function.name);
    }
    for own in own::functions(module) {
        let name = globals.own.entry(own).or_insert(names.fresh(own.name));
        text += &format!("\n{}", own::definition(own, name, own.body));
    }
    for id in module.functions.keys() {
        text += "\n";
        if id == module.entry {
            text += &format!("@compute @workgroup_size({})\n", program.group.threads);
        }
        text += &function::write(&globals, names.clone(), id);
    }
    text
}

fn extensions(types: impl Iterator<Item = Type>) -> String {
    let needed = types.filter_map(|ty| match ty.scalar {
        Scalar::I16 | Scalar::U16 => Some("enable wgpu_int16;\n"),
        Scalar::F64 => Some("enable wgpu_f64;\n"),
        _ => None,
    });
    needed.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn declaration(name: &str, array: &Array) -> String {
    let element = if array.atomic { format!("atomic<{}>", type_name(array.element)) } else { type_name(array.element) };
    let len = array.len.map_or(String::new(), |len| format!(", {len}"));
    let space = match &array.binding {
        None if array.is_workgroups => "workgroup",
        None => "private",
        Some(binding) => match binding.resource {
            Resource::Launch(bytes) => return format!("var<uniform> {name}: array<vec4<u32>, {}>;\n", bytes / 16),
            Resource::Report if binding.written => return format!("var<storage, read_write> {name}: Report;\n"),
            _ if binding.written => "storage, read_write",
            _ => "storage, read",
        },
    };
    format!("var<{space}> {name}: array<{element}{len}>;\n")
}
