//! Sends each access of a paged memory to its page. It needs [`super::memory`] to have made them arrays of the pages'
//! elements, so that no access crosses from one page to the next.
//!
//! The launch buffer says where in its space each memory starts. WGSL cannot index bindings, so a page is found by
//! branches, which neighbouring threads nearly always take together.

use super::interface::{SLOT_BYTES, Space};
use super::memory::{Array, join_words, launch_word};
use super::placement::Placement;
use super::program::Program;
use super::{Binding, Resource};
use crate::ir::*;
use BinaryOp::*;
use rustc_hash::FxHashMap;

/// Gives the spaces. The starts of their members are added to the launch buffer, in that order.
pub fn select(program: &mut Program, placement: &Placement, arrays: &mut Vec<Array>) -> Vec<Space> {
    let (mut spaces, mut routes) = (Vec::new(), FxHashMap::default());
    for (&unit_bytes, memories) in &placement.spaces {
        let members: Vec<Array> = arrays.extract_if(.., |array| memories.contains(&array.memory)).collect();
        let (written, atomic) = (members.iter().any(Array::is_written), members.iter().any(|array| array.atomic));
        let data = MemoryData { name: "page", kind: MemoryKind::Scratch(0), element_bytes: unit_bytes };
        let pages: Vec<Memory> = (0..placement.pages).map(|_| program.module.memories.push(data.clone())).collect();
        for &memory in &pages {
            let binding = Binding { name: data.name, memory, resource: Resource::Page, written };
            arrays.push(Array { atomic, ..Array::bound(binding, Scalar::int(unit_bytes, false)) });
        }
        for member in &members {
            routes.insert(member.memory, (program.starts + routes.len(), pages.clone()));
        }
        let members = members.into_iter().filter_map(|array| array.binding).collect();
        spaces.push(Space { members, pages: pages.len(), unit_bytes });
    }
    if routes.is_empty() {
        return spaces;
    }
    let launch = arrays.iter_mut().find(|array| array.memory == program.launch).expect("every shader reads it");
    launch.hold_launch((program.starts + routes.len()) as u32 * SLOT_BYTES);

    program.rewrite(|program, builder, site| {
        let access = site.data.op.access()?;
        let (slot, pages) = routes.get(&access.memory)?;
        let [low, high] = [0, 1].map(|word| launch_word(builder, program.launch, *slot, word));
        let start = if pages.len() == 1 { low } else { join_words(builder, low, high) };
        let index = builder.cast(site.operands[0], placement.index(access.memory));
        let address = builder.binary(Add, start, index);
        let (page, within) = split(builder, address, pages.len(), program.features.page_bytes / access.stride);
        let operands = [&[within], &site.operands[1..]].concat();
        Some(branch(builder, page, 0, pages, &|builder, memory| {
            let access = Access { memory, ..access };
            let op = match site.data.op {
                Op::Load(_) => Op::Load(access),
                Op::Atomic(op, _) => Op::Atomic(op, access),
                _ => Op::Store(access),
            };
            builder.inst(op, &operands, site.result().as_slice())
        }))
    });
    spaces
}

/// The page of an element, and its position in that.
fn split(builder: &mut Builder, address: Value, pages: usize, page_len: u32) -> (Value, Value) {
    if pages == 1 {
        return (builder.int(Scalar::U32, 0), address);
    }
    let (page, low) = (builder.binary_int(Shr, address, page_len.ilog2()), builder.cast(address, Scalar::U32));
    (builder.cast(page, Scalar::U32), builder.binary_int(And, low, page_len - 1))
}

/// Adds `access` of one of `pages`, which are numbered from `first`.
fn branch(
    builder: &mut Builder,
    page: Value,
    first: u32,
    pages: &[Memory],
    access: &impl Fn(&mut Builder, Memory) -> Values,
) -> Values {
    if let &[only] = pages {
        return access(builder, only);
    }
    let (earlier, later) = pages.split_at(pages.len() / 2);
    let middle = first + earlier.len() as u32;
    let is_earlier = builder.compare_int(CompareOp::Lt, page, middle);
    let label = builder.open_if(is_earlier);
    let results = branch(builder, page, first, earlier, access);
    builder.break_to(label, &results);
    builder.open_else();
    let results = branch(builder, page, middle, later, access);
    builder.break_to(label, &results);
    builder.close().unwrap_or(results)
}
