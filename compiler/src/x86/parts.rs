//! Cuts a large function into *parts*, whose registers are allocated one by one.
//!
//! The allocator takes time for each value in each block that it lives through, and roams over all that it is given.
//! Between parts a value is at *home* on the stack: it is stored where it is defined, and loaded where a part starts.

use super::machine::*;
use regalloc2::{Block, Function, VReg};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// About how many groups a part has. A loop with no more is never cut.
pub const PART_GROUPS: usize = 2048;
/// A function with up to this many stays whole.
const WHOLE_GROUPS: usize = 2 * PART_GROUPS;

pub struct Parts {
    /// Each is entered only at its first block, and the first of them from outside.
    pub parts: Vec<MachineFunction>,
    /// The room that the homes take, which keeps what follows them aligned.
    pub home_bytes: u32,
}

pub fn split(mut whole: MachineFunction) -> Parts {
    if whole.groups.len() <= WHOLE_GROUPS {
        return Parts { parts: vec![whole], home_bytes: 0 };
    }
    let starts = find_starts(&whole);
    let ends = starts[1..].iter().copied().chain([whole.blocks.len()]);
    let ranges: Vec<Range<usize>> = starts.iter().zip(ends).map(|(&start, end)| start..end).collect();
    let mut homes = Homes { offsets: FxHashMap::default(), bytes: 0, register_bytes: whole.isa.register_bytes() };
    let imports = find_imports(&whole, &ranges);
    let entered = starts.iter().flat_map(|&start| &whole.blocks[start].params);
    imports.iter().flatten().chain(entered).for_each(|&register| homes.add(register));

    let sizes: Vec<usize> = (0..whole.blocks.len()).map(|block| whole.block_insns(Block::new(block)).len()).collect();
    let mut groups = std::mem::take(&mut whole.groups).into_iter();
    let parts = ranges.into_iter().zip(imports).map(|(range, imports)| {
        let mut part =
            Part { whole: &whole, starts: &starts, homes: &homes, range, function: MachineFunction::new(whole.isa) };
        part.fill(&imports, &sizes, &mut groups);
        part.function
    });
    Parts { parts: parts.collect(), home_bytes: homes.bytes.next_multiple_of(WHOLE) }
}

/// The first block of each part. No jump between parts goes to any other.
fn find_starts(function: &MachineFunction) -> Vec<usize> {
    let first_group = |block: usize| function.blocks.get(block).map_or(function.groups.len(), |it| it.first_group);
    let (mut starts, mut end_of_short_loop) = (vec![0], 0);
    for (at, block) in function.blocks.iter().enumerate().skip(1) {
        let (start, sources) = (starts[starts.len() - 1], || block.predecessors.iter().map(|from| from.index()));
        let end_of_loop = sources().max().filter(|&last| last >= at).map(|last| last + 1);
        let is_cut = match end_of_loop {
            Some(end) if first_group(end) - first_group(at) > PART_GROUPS => true,
            // A loop is entered only from the block before it.
            Some(end) => {
                end_of_short_loop = end_of_short_loop.max(end);
                false
            }
            None => at >= end_of_short_loop && first_group(at) - first_group(start) >= PART_GROUPS,
        };
        if is_cut || sources().any(|from| from < start) {
            starts.push(at);
        }
    }
    starts
}

/// For each part, the registers that it uses and is not the one to define. Its first block's parameters count too.
fn find_imports(function: &MachineFunction, ranges: &[Range<usize>]) -> Vec<Vec<VReg>> {
    // A definition comes before its uses, so this is the last part that has had each.
    let mut holders = vec![usize::MAX; function.registers];
    let imports = ranges.iter().enumerate().map(|(part, range)| {
        let mut imports = Vec::new();
        for block in range.clone() {
            if block > range.start {
                function.blocks[block].params.iter().for_each(|param| holders[param.vreg()] = part);
            }
            for group in function.block_insns(Block::new(block)).iter().map(|inst| &function.groups[inst.index()]) {
                group.defined().for_each(|register| holders[register.vreg()] = part);
                imports.extend(group.registers().filter(|it| std::mem::replace(&mut holders[it.vreg()], part) != part));
            }
        }
        imports
    });
    imports.collect()
}

struct Homes {
    offsets: FxHashMap<VReg, u32>,
    bytes: u32,
    register_bytes: u32,
}

impl Homes {
    fn add(&mut self, register: VReg) {
        let size = if register.class() == VECTOR { self.register_bytes } else { 8 };
        self.offsets.entry(register).or_insert_with(|| {
            self.bytes = self.bytes.next_multiple_of(size) + size;
            self.bytes - size
        });
    }
}

struct Part<'a> {
    whole: &'a MachineFunction,
    starts: &'a [usize],
    homes: &'a Homes,
    /// Its blocks.
    range: Range<usize>,
    function: MachineFunction,
}

impl Part<'_> {
    /// Takes its groups from `groups`. Each block has as many as `sizes` says.
    fn fill(&mut self, imports: &[VReg], sizes: &[usize], groups: &mut impl Iterator<Item = Group>) {
        let (whole, Range { start, end }) = (self.whole, self.range.clone());
        // A jump to the first block goes through the homes too, as one from outside does.
        let is_inside = |block: Block| (start + 1..end).contains(&block.index());
        let mut ways_out = Vec::new();
        for (at, block) in (start..).zip(&whole.blocks[start..end]) {
            let params = if at > start { &block.params[..] } else { &[] };
            self.function.start_block(params.into(), block.heat);
            params.iter().for_each(|&param| self.export(param, param));
            imports.iter().filter(|_| at == start).for_each(|&register| self.import(register));
            let mut successors = &block.successors[..];
            for group in groups.take(sizes[at]) {
                if let Role::Jump(arguments) = &group.role
                    && !is_inside(successors[0])
                {
                    self.leave(std::mem::take(&mut successors)[0], arguments);
                    continue;
                }
                let defined: smallvec::SmallVec<[VReg; 2]> = group.defined().collect();
                self.function.groups.push(group);
                defined.into_iter().for_each(|register| self.export(register, register));
            }
            let successors = successors.iter().map(|&to| {
                if is_inside(to) {
                    return Block::new(to.index() - start);
                }
                ways_out.push(to);
                Block::new(end - start + ways_out.len() - 1)
            });
            self.function.blocks[at - start].successors = successors.collect();
        }
        for to in ways_out {
            self.function.start_block(Vec::new(), whole.blocks[to.index()].heat);
            self.leave(to, &[]);
        }
        self.function.link_blocks();
        self.renumber();
    }

    fn import(&mut self, register: VReg) {
        let (code, home) = (self.function.moves(register.class())[0], Arg::Home(self.homes.offsets[&register]));
        self.function.groups.push(Group::new([step(code, [Arg::Write(register, WHOLE), home])], &[], Role::Compute));
    }

    /// Stores `register` at the home of `owner`, if that has one.
    fn export(&mut self, register: VReg, owner: VReg) {
        let Some(&offset) = self.homes.offsets.get(&owner) else { return };
        let store = step(self.function.moves(register.class())[1], [Arg::Home(offset), Arg::Read(register, WHOLE)]);
        self.function.groups.push(Group::new([store], &[], Role::Effect));
    }

    fn leave(&mut self, to: Block, arguments: &[VReg]) {
        let params = &self.whole.blocks[to.index()].params;
        arguments.iter().zip(params).for_each(|(&argument, &param)| self.export(argument, param));
        let part = self.starts.binary_search(&to.index()).expect("the start of a part");
        self.function.groups.push(Group::new([], &[], Role::Leave(part)));
    }

    /// The allocator has tables for all registers up to the highest.
    fn renumber(&mut self) {
        let mut numbers = FxHashMap::default();
        let mut rename = |register: &mut VReg| {
            let next = VReg::new(numbers.len(), register.class());
            *register = *numbers.entry(*register).or_insert(next);
        };
        self.function.groups.iter_mut().for_each(|group| group.rename(&mut rename));
        self.function.blocks.iter_mut().flat_map(|block| &mut block.params).for_each(&mut rename);
        self.function.registers = numbers.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{BinaryOp, Builder, CompareOp, Label, Scalar, Target};
    use crate::x86::{Processor, X86, select::select};

    /// The sizes of the parts of a loop around so many short ones.
    fn sizes(short_loops: u32) -> Vec<usize> {
        let mut builder = Builder::new("loops");
        let limit = builder.parameter(Scalar::U64);
        let (outer, params) = builder.open_loop(&[limit]);
        let last = (0..short_loops).fold(params[0], |first, step| {
            let (label, params) = builder.open_loop(&[first]);
            let is_done = builder.compare(CompareOp::Lt, limit, params[0]);
            builder.exit_if(is_done, Target::Break(label), &params);
            let next = builder.binary_int(BinaryOp::Add, params[0], step + 1);
            builder.continue_to(label, &[next]);
            let result = builder.close().unwrap()[0];
            builder.binary_int(BinaryOp::Xor, result, 1)
        });
        let is_done = builder.compare_int(CompareOp::Eq, last, 0);
        builder.exit_if(is_done, Target::Break(Label::FUNCTION), &[last]);
        builder.continue_to(outer, &[last]);
        builder.close();
        let function = builder.finish(vec![Scalar::U64.into()]);
        let (whole, _) = select(Processor { isa: X86::Avx2, has_vbmi: false }, &function);
        let Parts { parts, .. } = split(whole);
        let loops = parts.iter().flat_map(|part| (0..).zip(&part.blocks));
        let loops = loops.filter(|(at, block)| block.predecessors.iter().any(|from| from.index() >= *at));
        assert!(loops.count() >= short_loops as usize, "a short loop has been cut");
        parts.iter().map(|part| part.groups.len()).collect()
    }

    #[test]
    fn only_a_large_function_is_cut_and_no_part_is_large() {
        assert_eq!(sizes(100).len(), 1);
        let sizes = sizes(3000);
        assert!(sizes.iter().all(|&size| size < WHOLE_GROUPS) && sizes.len() < 20, "{sizes:?}");
    }
}
