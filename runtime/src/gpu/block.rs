//! A stretch of the adapter's memory, which may be larger than one of wgpu's buffers.

use super::Gpu;
use crate::memory::{Memory, Region};
use crate::{Error, pool::Pooled};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Clones are the same block.
pub type Block = Arc<Pooled<GpuBlock>>;

pub struct GpuBlock {
    /// If there are several, each but the last has [`super::Sizes::buffer`] bytes.
    buffers: SmallVec<[wgpu::Buffer; 1]>,
    pub identity: u64,
    /// Set if the user has one of the buffers too, to what tells the bind groups that the block is gone.
    shared: OnceLock<Arc<AtomicBool>>,
}

/// Some bytes of one buffer.
pub type Piece<'a> = (&'a wgpu::Buffer, Range<usize>);

impl GpuBlock {
    pub fn of(buffer: wgpu::Buffer) -> Self {
        Self { buffers: smallvec![buffer], identity: super::identity(), shared: OnceLock::new() }
    }

    pub fn buffers(&self) -> &[wgpu::Buffer] {
        &self.buffers
    }

    pub fn size(&self) -> usize {
        self.buffers.iter().map(|buffer| buffer.size() as usize).sum()
    }

    /// From a byte of it to the end of the buffer that holds that.
    pub fn piece_from(&self, at: usize) -> Piece<'_> {
        let step = self.buffers[0].size() as usize;
        let position = if at < step { 0 } else { at.checked_div(step).unwrap_or(0).min(self.buffers.len() - 1) };
        let buffer = &self.buffers[position];
        (buffer, at - position * step..buffer.size() as usize)
    }

    /// Where `bytes` lie, if that is in one buffer.
    pub fn piece(&self, bytes: &Range<usize>) -> Option<Piece<'_>> {
        let (buffer, rest) = self.piece_from(bytes.start);
        (bytes.len() <= rest.len()).then_some((buffer, rest.start..rest.start + bytes.len()))
    }

    /// Where `bytes` lie, in order, each with the byte of the block at which it starts.
    pub fn pieces(&self, mut bytes: Range<usize>) -> impl Iterator<Item = (usize, Piece<'_>)> {
        std::iter::from_fn(move || {
            let (at, (buffer, rest)) = (bytes.start, self.piece_from(bytes.start));
            let len = rest.len().min(bytes.len());
            bytes.start += len;
            (len > 0).then_some((at, (buffer, rest.start..rest.start + len)))
        })
    }

    /// Whether the user may reach it through wgpu.
    pub fn is_shared(&self) -> bool {
        self.shared.get().is_some()
    }
}

impl Drop for GpuBlock {
    /// A bind group that is still cached would keep the memory.
    fn drop(&mut self) {
        match self.shared.get() {
            Some(are_groups_stale) => are_groups_stale.store(true, Relaxed),
            None => self.buffers.iter().for_each(wgpu::Buffer::destroy),
        }
    }
}

/// The block of a region that a [`Gpu`] made.
pub fn block_of(region: &Region) -> &Block {
    let Memory::Gpu(block) = &region.allocation.memory else {
        unreachable!("a launch checks whose buffers it is given")
    };
    block
}

impl Gpu {
    /// From now on the block is never reused or destroyed.
    pub(super) fn share(&self, block: &Block) {
        block.retire();
        block.shared.get_or_init(|| Arc::clone(&self.are_groups_stale));
    }

    /// `None` if there is no room.
    pub(super) fn create(&self, bytes: usize, usage: wgpu::BufferUsages) -> Result<Option<GpuBlock>, Error> {
        if bytes > self.sizes.block {
            return Ok(None);
        }
        let step = if bytes as u64 <= self.limits.max_buffer_size { bytes } else { self.sizes.buffer };
        let buffers = (0..bytes).step_by(step).map(|start| self.create_buffer(step.min(bytes - start), usage));
        let buffers = buffers.collect::<Result<Option<_>, _>>()?;
        Ok(buffers.map(|buffers| GpuBlock { buffers, identity: super::identity(), shared: OnceLock::new() }))
    }

    fn create_buffer(&self, bytes: usize, usage: wgpu::BufferUsages) -> Result<Option<wgpu::Buffer>, Error> {
        self.guarded(|| {
            let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
            let descriptor =
                wgpu::BufferDescriptor { label: None, size: bytes as u64, usage, mapped_at_creation: false };
            let buffer = self.device.create_buffer(&descriptor);
            Ok(pollster::block_on(scope.pop()).is_none().then_some(buffer))
        })
    }
}
