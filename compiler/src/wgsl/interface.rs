//! What the host and a shader tell each other, through two buffers of 64-bit slots.
//!
//! The host fills the *launch* buffer for each window of iterations. All the dispatches of a device share one *report*,
//! which starts as zeros. Once it holds a failure, no shader does anything until the host has cleared it.

use crate::interpret::{Faulted, Scalars};
use crate::ir::{Fault, FaultData, FunctionId, Memory};
use smallvec::SmallVec;
use std::sync::Arc;

pub const SLOT_BYTES: u32 = 8;

/// The slots of the launch buffer.
pub mod launch {
    /// Holds 0, which the driver's optimiser cannot know.
    pub const ZERO: usize = 0;
    pub const THREADS: usize = 1;
    /// The host's number for the launch, which is not 0.
    pub const TICKET: usize = 2;
    /// How many workgroups a row of the dispatch has.
    pub const ROW: usize = 3;
    /// A [`super::side`] for each dimension, then the dispatch's arguments, the slices' offsets, and the
    /// starts of the paged memories.
    pub const WINDOW: usize = 4;
}

/// The slots that describe one dimension of a window.
pub mod side {
    pub const START: usize = 0;
    pub const LENGTH: usize = 1;
    /// To divide a thread's number by the length, double it, take the high word of its product with this, and shift that.
    pub const MULTIPLIER: usize = 2;
    pub const SHIFT: usize = 3;
    pub const SLOTS: usize = 4;
}

/// No window has more iterations, so that a thread's number can be doubled.
const MAX_WINDOW: u64 = 1 << 31;

/// The slots of the report.
pub mod report {
    /// Only the first thread to set this describes its fault. No other slot is atomic.
    pub const CLAIM: usize = 0;
    /// The ticket of the launch that has failed. Every thread reads it, which an atomic load could not do from a cache.
    pub const FAULTED: usize = 1;
    pub const LOOP_CUT_SHORT: usize = 2;
    pub const FAULT: usize = 3;
    pub const DIMENSIONS: usize = 4;
    pub const ITERATION: usize = 5;
    pub const ARGUMENTS: usize = ITERATION + 3;
    pub const RESULTS: usize = ARGUMENTS + super::FaultData::MAX_ARGUMENTS;
}

/// What one workgroup does.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    /// How many invocations it has.
    pub threads: u32,
    /// How many of the dispatch's iterations it runs: one for each invocation, or one block.
    pub iterations: u32,
}

impl Group {
    /// The threads of a parallel loop's, where an adapter allows so many: a multiple of every GPU's SIMD width.
    pub const LOOP_THREADS: u32 = 256;
}

/// One dispatch as WGSL.
#[derive(Clone, Debug)]
pub struct Shader {
    /// The dispatch's function in the plan.
    pub function: FunctionId,
    /// The kernel's name.
    pub name: &'static str,
    /// Its workgroups.
    pub group: Group,
    /// How many neighbouring iterations a thread runs. Its windows count such gangs along the last dimension.
    pub lanes: u32,
    /// Whether the driver may fuse and reorder its float arithmetic.
    pub fast_math: bool,
    /// How much workgroup memory it needs.
    pub shared_bytes: u32,
    /// The WGSL.
    pub source: String,
    /// What must compile before it is tried.
    pub trials: Vec<super::Trial>,
    /// The bindings of group 0, in order.
    pub bindings: Vec<Binding>,
    /// The buffers that have no binding of their own.
    pub spaces: Vec<Space>,
    /// How many scalars it leaves in the report.
    pub results: usize,
    pub(super) offsets: usize,
    pub(super) starts: usize,
}

/// Addresses that run through several bindings, its *pages*, each of [`super::Features::page_bytes`].
#[derive(Clone, Debug)]
pub struct Space {
    /// What lies in it.
    pub members: Vec<Binding>,
    /// It takes this many of the bindings that are a [`Resource::Page`], after those of earlier spaces.
    pub pages: usize,
    /// Its addresses count elements of this size.
    pub unit_bytes: u32,
}

/// A buffer that a shader uses.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The user's name for it.
    pub name: &'static str,
    /// The same in every shader of a plan that binds the same table or scratch memory.
    pub memory: Memory,
    /// What it holds.
    pub resource: Resource,
    /// Whether this shader stores to it.
    pub written: bool,
}

/// What to bind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resource {
    /// A uniform buffer of this many bytes, which start with [`Shader::slots`].
    Launch(u32),
    /// The report, of at least [`Shader::report_slots`] slots.
    Report,
    /// The launch's slice at this position.
    Slice(u32),
    /// These constants.
    Table(Arc<[u8]>),
    /// This many bytes, which last for the launch.
    Scratch(u32),
    /// This many bytes for each iteration of the window, with any contents.
    Locals(u64),
    /// A page of a [`Space`].
    Page,
}

/// How a launch has failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// An `Assert` failed.
    Faulted(Faulted),
    /// The driver ended a loop early, so nothing that was computed can be trusted.
    LoopCutShort,
}

impl Shader {
    /// The size of the report that it needs.
    pub fn report_slots(&self) -> usize {
        report::RESULTS + self.results
    }

    /// The contents of the launch buffer. `offsets` says how many bytes into its binding each slice starts: a multiple
    /// of the largest power of two, up to 32, that divides the size of its elements. `starts` has, for each member of each
    /// space, the address at which its binding would have started. That may wrap below zero.
    pub fn slots(&self, window: &Window, arguments: &[u64], offsets: &[u64], starts: &[u64], ticket: u32) -> Scalars {
        let mut slots = window.slots(arguments);
        slots[launch::TICKET] = ticket.into();
        slots.resize(self.offsets, 0);
        slots.extend_from_slice(offsets);
        slots.resize(self.starts, 0);
        slots.extend_from_slice(starts);
        slots
    }

    /// The slices, tables, scratch memories and locals that it uses, whether bound or paged.
    pub fn buffers(&self) -> impl Iterator<Item = &Binding> {
        let is_buffer = |it: &&Binding| !matches!(it.resource, Resource::Launch(_) | Resource::Report | Resource::Page);
        self.bindings.iter().filter(is_buffer).chain(self.spaces.iter().flat_map(|space| &space.members))
    }

    /// The same shader, with every storage buffer declared as written.
    pub fn all_writable(&self) -> Self {
        let bindings = self.bindings.iter().map(|binding| Binding { written: true, ..binding.clone() }).collect();
        let source = self.source.replace("var<storage, read>", "var<storage, read_write>");
        Self { source, bindings, ..self.clone() }
    }
}

/// The slots of a report, as the host has read them.
pub struct Report<'a>(pub &'a [u64]);

impl Report<'_> {
    /// How many slots [`Report::failure`] needs.
    pub const FAILURE_SLOTS: usize = report::RESULTS;

    /// The ticket of the launch that has failed, and how, if one has.
    pub fn failure(&self) -> Option<(u32, Outcome)> {
        let (slots, ticket) = (self.0, self.0[report::FAULTED] as u32);
        // A loop that is cut short can cause a fault that the kernel does not have.
        let outcome = || match slots[report::LOOP_CUT_SHORT] {
            0 => Outcome::Faulted(Faulted {
                fault: Fault::from_u32(slots[report::FAULT] as u32),
                iteration: slots[report::ITERATION..][..slots[report::DIMENSIONS] as usize].to_vec(),
                arguments: slots[report::ARGUMENTS..report::RESULTS].to_vec(),
            }),
            _ => Outcome::LoopCutShort,
        };
        (ticket != 0).then(|| (ticket, outcome()))
    }

    /// The results of `shader`, which was the last to run.
    pub fn results(&self, shader: &Shader) -> Scalars {
        self.0[report::RESULTS..shader.report_slots()].into()
    }
}

/// A box of iterations that one dispatch can cover. Its threads count through it in order, so that none is
/// idle, whatever its shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    /// The start and the length in each dimension.
    sides: SmallVec<[[u64; 2]; 3]>,
    /// How many iterations a workgroup runs.
    per_group: u32,
    /// The most workgroups in a row, and the most rows.
    max_groups: u32,
}

impl Window {
    /// Tiles `start, end` for each dimension with windows of at most `max_groups` squared workgroups, and at most
    /// `most` iterations.
    pub fn cover(bounds: &[u64], group: Group, max_groups: u32, most: u64) -> impl Iterator<Item = Self> {
        let (bounds, _) = bounds.as_chunks::<2>();
        let mut room = u64::from(max_groups).pow(2).saturating_mul(group.iterations.into()).min(MAX_WINDOW).min(most);
        let mut steps = [1; 3];
        for (step, [start, end]) in steps.iter_mut().zip(bounds).rev() {
            *step = end.saturating_sub(*start).clamp(1, room);
            room /= *step;
        }
        let side = move |dimension: usize, start: u64| [start, steps[dimension].min(bounds[dimension][1] - start)];
        let first = bounds.iter().all(|[start, end]| start < end).then(|| Self {
            sides: bounds.iter().enumerate().map(|(dimension, &[start, _])| side(dimension, start)).collect(),
            per_group: group.iterations,
            max_groups,
        });
        std::iter::successors(first, move |window| {
            let mut next = window.clone();
            for (dimension, &[start, end]) in bounds.iter().enumerate().rev() {
                let after = window.sides[dimension].iter().sum();
                next.sides[dimension] = side(dimension, if after < end { after } else { start });
                if after < end {
                    return Some(next);
                }
            }
            None
        })
    }

    fn threads(&self) -> u64 {
        self.sides.iter().map(|[_, length]| length).product()
    }

    /// How many workgroups to dispatch in a row, and how many rows.
    pub fn groups(&self) -> [u32; 2] {
        let groups = self.threads().div_ceil(self.per_group.into()) as u32;
        let rows = groups.div_ceil(self.max_groups);
        [groups.div_ceil(rows), rows]
    }

    fn slots(&self, arguments: &[u64]) -> Scalars {
        let mut slots = Scalars::from_elem(0, launch::WINDOW);
        slots[launch::THREADS] = self.threads();
        slots[launch::ROW] = self.groups()[0].into();
        for &[start, length] in &self.sides {
            let (multiplier, shift) = reciprocal(length);
            slots.extend([start, length, multiplier, shift]);
        }
        slots.extend_from_slice(arguments);
        slots
    }
}

/// The [`side::MULTIPLIER`] and [`side::SHIFT`] of a length, by Granlund and Montgomery's method.
fn reciprocal(length: u64) -> (u64, u64) {
    let shift = length.next_power_of_two().ilog2();
    ((MAX_WINDOW << shift).div_ceil(length), shift.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reciprocal_divides_the_number_of_any_thread() {
        let near_powers = (1..31).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1]);
        for length in near_powers.chain([7, 1000, 1_000_003, MAX_WINDOW - 1, MAX_WINDOW]) {
            let ((multiplier, shift), last_row) = (reciprocal(length), (MAX_WINDOW - 1) / length * length);
            assert!(multiplier <= u32::MAX.into());
            for thread in [0, length - 1, last_row.saturating_sub(1), last_row, MAX_WINDOW - 1] {
                assert_eq!((2 * thread * multiplier) >> 32 >> shift, thread / length, "{thread} / {length}");
            }
        }
    }

    #[test]
    fn windows_cover_each_iteration_once() {
        let shapes: [&[u64]; 6] =
            [&[], &[3, 1000], &[0, 5, 7, 300], &[2, 90, 0, 3], &[1, 9, 0, 7, 5, 16], &[0, 4, 9, 2]];
        for bounds in shapes {
            let points = |sides: Vec<std::ops::Range<u64>>| {
                sides.into_iter().fold(vec![vec![]], |points: Vec<Vec<u64>>, side| {
                    points.iter().flat_map(|point| side.clone().map(|at| [&point[..], &[at]].concat())).collect()
                })
            };
            let mut covered = Vec::new();
            for window in Window::cover(bounds, Group { threads: 32, iterations: 32 }, 2, 100) {
                let [columns, rows] = window.groups();
                assert!(window.threads() <= 100);
                assert!(columns <= 2 && rows <= 2 && u64::from(32 * columns * rows) >= window.threads());
                covered.extend(points(window.sides.iter().map(|&[start, length]| start..start + length).collect()));
            }
            covered.sort();
            assert_eq!(covered, points(bounds.chunks(2).map(|pair| pair[0]..pair[1]).collect()), "{bounds:?}");
        }
    }
}
