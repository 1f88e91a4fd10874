//! Keeps the fields of an iteration's own struct in variables, from its first access to its last.
//!
//! A field that is stored under a condition is then chosen by a select, and the whole struct is stored just once.

use super::{Copier, promote_variables, rewrite};
use crate::ir::*;
use std::collections::BTreeMap;

/// With more fields than this, those that are seldom touched would cost too much.
const MOST_FIELDS: usize = 16;

/// Gives `None` if there is no such struct. `is_distinct` says whether no two iterations have the same index.
pub fn promote_elements(module: &Module, source: &Function, is_distinct: impl Fn(Value) -> bool) -> Option<Function> {
    let mut stored = Vec::new();
    source.walk(&source.body.insts, &mut |_, data| match data.op {
        Op::Store(Access { memory, stride, .. }) if stride > source.ty(data.operands[1]).bytes() => stored.push(memory),
        _ => {}
    });
    stored.sort_unstable();
    stored.dedup();
    let is_slice = |&memory: &Memory| matches!(module.memories[memory].kind, MemoryKind::Argument { .. });
    let found =
        stored.into_iter().filter(is_slice).filter_map(|memory| Element::find(module, source, memory, &is_distinct));
    let mut elements: Vec<Element> = found.collect();
    if elements.is_empty() {
        return None;
    }
    Some(promote_variables(&rewrite(source, |copier, builder, data, operands| {
        promote(&mut elements, copier, builder, data, operands)
    })))
}

struct Element {
    access: Access,
    index: Value,
    /// The instructions of one region that hold the first access and the last.
    first: Inst,
    last: Inst,
    /// By their offsets.
    fields: BTreeMap<u32, Field>,
}

struct Field {
    ty: Type,
    is_stored: bool,
    variable: Option<Variable>,
}

impl Element {
    fn find(module: &Module, source: &Function, memory: Memory, is_distinct: impl Fn(Value) -> bool) -> Option<Self> {
        let touches = |data: &InstData| data.op.access().is_some_and(|access| access.memory == memory);
        let mut region = &source.body;
        let span = loop {
            let holds = |&inst: &Inst| source.contains(&[inst], &touches);
            let span = &region.insts[region.insts.iter().position(holds)?..=region.insts.iter().rposition(holds)?];
            let [only] = span else { break span };
            let mut holding = source[*only].regions.iter().filter(|region| region.insts.iter().any(holds));
            region = holding.next().filter(|_| holding.next().is_none())?;
        };
        // The first access shows that the element is in bounds.
        let (first, last) = (span[0], span[span.len() - 1]);
        let access =
            source[first].op.access().filter(|access| access.stride == module.memories[memory].element_bytes)?;
        let mut element = Self { access, index: source[first].operands[0], first, last, fields: BTreeMap::new() };
        let mut is_plain = !source.contents(span).can_be_left();
        source.walk(span, &mut |_, data| is_plain &= !touches(data) || element.add(source, data));
        // Two iterations that both get here with one index would race on a store that they are sure to make.
        let is_sure_to_store =
            span.iter().any(|&inst| touches(&source[inst]) && matches!(source[inst].op, Op::Store(_)));
        let ends = element.fields.iter().map(|(offset, field)| offset + field.ty.bytes());
        let are_apart = ends.zip(element.fields.keys().skip(1)).all(|(end, &next)| end <= next);
        let is_owned = is_sure_to_store || is_distinct(element.index);
        (is_plain && are_apart && is_owned && element.fields.len() <= MOST_FIELDS).then_some(element)
    }

    /// Notes an access, and says whether it is to a field of this element.
    fn add(&mut self, source: &Function, data: &InstData) -> bool {
        let (Op::Load(access) | Op::Store(access)) = data.op else { return false };
        let ty = source.ty(data.results.first().copied().unwrap_or_else(|| data.operands[1]));
        let field = self.fields.entry(access.offset).or_insert(Field { ty, is_stored: false, variable: None });
        field.is_stored |= data.results.is_empty();
        let is_inside = access.offset + ty.bytes() <= self.access.stride;
        field.ty == ty && is_inside && access.stride == self.access.stride && data.operands[0] == self.index
    }

    fn load(&mut self, builder: &mut Builder, index: Value) {
        for (&offset, field) in &mut self.fields {
            let value = builder.op(Op::Load(Access { offset, ..self.access }), &[index], field.ty);
            let variable = builder.declare(builder.depth(), field.ty, None);
            builder.set(*field.variable.insert(variable), value);
        }
    }

    /// If it has all the fields, storing them all needs no mask.
    fn store(&self, builder: &mut Builder, index: Value) {
        let is_whole = self.fields.values().map(|field| field.ty.bytes()).sum::<u32>() == self.access.stride;
        for (&offset, field) in self.fields.iter().filter(|(_, field)| is_whole || field.is_stored) {
            let value = builder.get(field.variable.expect("loaded"));
            builder.effect(Op::Store(Access { offset, ..self.access }), &[index, value]);
        }
    }
}

fn promote<'a>(
    elements: &mut [Element],
    copier: &mut Copier<'a>,
    builder: &mut Builder,
    data: &'a InstData,
    operands: &[Value],
) -> Option<Values> {
    let owner = data
        .op
        .access()
        .and_then(|access| Some((access, elements.iter_mut().find(|it| it.access.memory == access.memory)?)));
    let results = match owner {
        Some((access, element)) => {
            if element.first == copier.current() {
                element.load(builder, operands[0]);
            }
            let variable = element.fields[&access.offset].variable.expect("loaded");
            operands.get(1).into_iter().for_each(|&value| builder.set(variable, value));
            data.results.iter().map(|_| builder.get(variable)).collect()
        }
        None if data.regions.is_empty() => return None,
        None => copier.construct(builder, data, operands, |copier, builder, region, params| {
            copier.region(builder, region, params, &mut |c, b, data, operands| promote(elements, c, b, data, operands));
        }),
    };
    for element in elements.iter().filter(|element| element.last == copier.current()) {
        element.store(builder, copier.values(&[element.index])[0]);
    }
    Some(results)
}
