//! Where on the adapter the slices, tables, scratch memories and spilled locals of one launch are.

use super::bind::View;
use super::block::block_of;
use super::memory::{OWN, whole_words};
use super::{Block, Gpu, kernel::Kernel, pages::Layout, queue::Queue};
use crate::{Error, pool::GRAIN, slice::Slice};
use lanecast_compiler::wgsl::{Binding, Group, MAX_BLOCK_BYTES, Resource, Shader};
use lanecast_compiler::{interpret::Scalars, ir::Memory};
use smallvec::SmallVec;
use std::sync::Arc;

/// The spilled locals of all the iterations that run at once take this much, unless those of one take more.
const MAX_LOCALS_BYTES: usize = 128 << 20;

pub struct Resources<'a, 's> {
    kernel: &'a Kernel,
    slices: &'a mut [Slice<'s>],
    /// The slices, tables and scratch memories that have been needed so far.
    views: SmallVec<[(Memory, View); 8]>,
    /// The positions of the host slices that have been written, and their copies.
    outputs: Vec<(usize, Block)>,
    /// The current dispatch's locals, and how many iterations they serve.
    locals: Option<(View, u64)>,
    /// The blocks that the launch needs only until its next dispatch.
    borrowed: Vec<Block>,
}

impl<'a, 's> Resources<'a, 's> {
    pub fn new(kernel: &'a Kernel, slices: &'a mut [Slice<'s>]) -> Self {
        let (views, outputs, locals, borrowed) = Default::default();
        Self { kernel, slices, views, outputs, locals, borrowed }
    }

    /// How far into its binding each slice starts.
    pub fn offsets(&self) -> Scalars {
        let lead = |slice: &Slice| slice.owner.map_or(0, |owner| self.kernel.gpu.lead(&owner.region.bytes) as u64);
        self.slices.iter().map(lead).collect()
    }

    /// The `offsets` that facts may rest on. A shader loads an aligned slice in blocks, and the user's buffer may end
    /// inside one. Such a slice is passed off as unaligned.
    pub fn provable(&self, offsets: &[u64]) -> Scalars {
        let ends_early = |slice: &Slice| {
            let whole_blocks = |end: usize| end.next_multiple_of(MAX_BLOCK_BYTES as usize);
            slice.owner.is_some_and(|owner| whole_blocks(owner.region.bytes.end) > block_of(owner.region).size())
        };
        self.slices.iter().zip(offsets).map(|(slice, offset)| offset | u64::from(ends_early(slice))).collect()
    }

    /// Puts on the device all that a dispatch's general shader uses, which is all that its others use.
    pub fn prepare(&mut self, queue: &mut Queue, shader: &Shader, iterations: u64) -> Result<(), Error> {
        self.borrowed.clear();
        self.locals = None;
        for binding in shader.buffers() {
            if let Resource::Locals(bytes) = binding.resource {
                let count = iterations_in_flight(queue.gpu, shader.group, bytes).min(iterations);
                let bytes = (count * bytes) as usize;
                queue.gpu.require_bindable(|| format!("an iteration of `{}`", shader.name), bytes)?;
                self.locals = Some((self.borrow(queue, bytes)?, count));
                continue;
            }
            if self.views.iter().all(|(memory, _)| *memory != binding.memory) {
                let view = self.place(queue, binding)?;
                self.views.push((binding.memory, view));
            }
            if let (&Resource::Slice(position), true) = (&binding.resource, binding.written)
                && self.slices[position as usize].owner.is_none()
                && self.outputs.iter().all(|(output, _)| *output != position as usize)
            {
                self.outputs.push((position as usize, self.view(binding).block.clone()));
            }
        }
        Ok(())
    }

    fn place(&mut self, queue: &mut Queue, binding: &Binding) -> Result<View, Error> {
        let require_bindable = |bytes| self.kernel.gpu.require_bindable(|| format!("`{}`", binding.name), bytes);
        let (block, bytes) = match binding.resource {
            Resource::Table(ref bytes) => (self.kernel.tables[&binding.memory].clone(), 0..bytes.len()),
            Resource::Scratch(bytes) => {
                require_bindable(bytes as usize)?;
                (self.scratch(queue, bytes as usize)?, 0..bytes as usize)
            }
            Resource::Slice(position) => {
                let slice = &self.slices[position as usize];
                require_bindable(slice.bytes)?;
                // An empty slice needs something to bind, for which the user's buffer may be too small.
                match slice.owner.filter(|owner| slice.bytes > 0 || block_of(owner.region).size() >= GRAIN) {
                    Some(owner) => (block_of(owner.region).clone(), owner.region.bytes.clone()),
                    None => (queue.copy_of(slice)?, 0..slice.bytes),
                }
            }
            _ => unreachable!("it does not last for the launch"),
        };
        Ok(View { block, bytes })
    }

    /// The bytes of something that has been prepared.
    pub fn view(&self, binding: &Binding) -> &View {
        let view = match binding.resource {
            Resource::Locals(_) => self.locals.as_ref().map(|(view, _)| view),
            _ => self.views.iter().find(|(memory, _)| *memory == binding.memory).map(|(_, view)| view),
        };
        view.expect("the general shader uses it too")
    }

    /// The most iterations of the current dispatch that may run at once.
    pub fn in_flight(&self) -> u64 {
        self.locals.as_ref().map_or(u64::MAX, |&(_, count)| count)
    }

    pub fn layout<'b>(&self, members: impl IntoIterator<Item = &'b Binding>, pages: usize) -> Option<Layout> {
        Layout::new(&self.kernel.gpu, members.into_iter().map(|member| self.view(member)), pages)
    }

    /// Whether a general shader can be given its buffers. Then so can those for large launches, which page no others.
    pub fn suit(&self, shader: &Shader) -> bool {
        let fits = |binding| self.view(binding).fits_binding(&self.kernel.gpu);
        shader.buffers().all(fits)
            && shader.spaces.iter().all(|space| self.layout(&space.members, space.pages).is_some())
            && (shader.spaces.is_empty() || !self.outputs_share_a_word(shader))
    }

    /// If so, copying one back from its page would undo the other's stores.
    fn outputs_share_a_word(&self, shader: &Shader) -> bool {
        let written = shader.buffers().filter(|binding| binding.written).map(|binding| self.view(binding));
        let words = Vec::from_iter(written.map(|view| (view.memory(), whole_words(&view.bytes))));
        words.iter().enumerate().any(|(position, (memory, own))| {
            let mut earlier = words[..position].iter();
            earlier.any(|(other, words)| memory == other && own.start < words.end && words.start < own.end)
        })
    }

    /// Bytes with any contents, which last until the next dispatch is prepared.
    pub fn borrow(&mut self, queue: &mut Queue, bytes: usize) -> Result<View, Error> {
        let block = self.scratch(queue, bytes)?;
        self.borrowed.push(block.clone());
        Ok(View { block, bytes: 0..bytes })
    }

    /// A block that the launch is not using yet, which earlier ones in the log may have used.
    fn scratch(&self, queue: &mut Queue, bytes: usize) -> Result<Block, Error> {
        let in_use = self.views.iter().map(|(_, view)| &view.block).chain(&self.borrowed);
        let mut free = queue.log.scratch.iter().filter(|block| !in_use.clone().any(|used| Arc::ptr_eq(used, block)));
        if let Some(block) = free.find(|block| block.size() >= bytes) {
            return Ok(block.clone());
        }
        let block = queue.allocate(bytes, OWN)?;
        queue.log.scratch.push(block.clone());
        Ok(block)
    }

    /// Waits for what is queued, and copies the outputs to the host if all went well.
    pub fn finish(&mut self, queue: &mut Queue) -> Result<(), Error> {
        let requests =
            self.outputs.iter().map(|(position, block)| queue.request(block, 0..self.slices[*position].bytes));
        let downloads = requests.collect::<Result<Vec<_>, _>>()?;
        queue.settle()?;
        let mut outputs = self.outputs.iter().zip(downloads);
        outputs.try_for_each(|((position, _), download)| queue.collect(download, &mut self.slices[*position]))
    }
}

/// How many iterations may run at once if each spills so many `bytes`: whole workgroups, where there is room for one.
fn iterations_in_flight(gpu: &Gpu, group: Group, bytes: u64) -> u64 {
    let (count, per_group) = (MAX_LOCALS_BYTES.min(gpu.sizes.page) as u64 / bytes, u64::from(group.iterations));
    if count >= per_group { count - count % per_group } else { count.max(1) }
}

impl Gpu {
    fn require_bindable(&self, user: impl FnOnce() -> String, bytes: usize) -> Result<(), Error> {
        let limit = self.sizes.bound_at_once();
        if bytes <= limit { Ok(()) } else { Err(self.too_large(&user(), bytes, limit)) }
    }

    pub(super) fn too_large(&self, user: &str, bytes: usize, limit: usize) -> Error {
        Error::Device(format!(
            "{user} needs {bytes} bytes, and {} can bind {limit} in all; launch on less at a time, or on the CPU",
            self.description
        ))
    }
}
