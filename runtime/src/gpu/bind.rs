//! Bind groups, which are kept because making one takes longer than all the rest of a queued launch.

use super::block::Piece;
use super::kernel::Variant;
use super::{Block, Gpu, commands::Runner};
use crate::{Error, pool::GRAIN};
use lanecast_compiler::wgsl::{Resource, Shader};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

const MAX_GROUPS: usize = 1024;

/// Some bytes of a block.
#[derive(Clone)]
pub struct View {
    pub block: Block,
    pub bytes: Range<usize>,
}

impl View {
    /// Other bytes of the same block.
    pub fn with(&self, bytes: Range<usize>) -> Self {
        Self { block: self.block.clone(), bytes }
    }

    /// What tells blocks apart. The user may have made two of one buffer.
    pub fn memory(&self) -> &wgpu::Buffer {
        &self.block.buffers()[0]
    }

    pub fn fits_binding(&self, gpu: &Gpu) -> bool {
        gpu.lead(&self.bytes) + self.bytes.len() <= gpu.sizes.binding && self.block.piece(&self.bytes).is_some()
    }

    /// What to bind for a view that fits. It starts [`Gpu::lead`] bytes earlier.
    pub fn binding(&self, gpu: &Gpu) -> Self {
        // A binding must hold at least one element of the shader's array.
        if self.bytes.is_empty() {
            return self.with(0..GRAIN);
        }
        let start = self.bytes.start - gpu.lead(&self.bytes);
        let room = self.block.piece_from(start).1.len().min(gpu.sizes.binding);
        self.with(start..self.bytes.end.next_multiple_of(GRAIN).min(start + room))
    }

    /// Where a binding or a page lies.
    pub fn piece(&self) -> Piece<'_> {
        self.block.piece(&self.bytes).expect("a binding is part of one buffer")
    }
}

impl Gpu {
    /// How far into their binding some bytes of a block start. A binding cannot start just anywhere.
    pub(super) fn lead(&self, bytes: &Range<usize>) -> usize {
        if bytes.is_empty() { 0 } else { bytes.start % self.limits.min_storage_buffer_offset_alignment as usize }
    }
}

/// A pipeline's identity, and that of each block with the bytes that are bound.
type Key = (u64, SmallVec<[(u64, Range<usize>); 8]>);

#[derive(Default)]
pub struct BindGroups(FxHashMap<Key, wgpu::BindGroup>);

impl BindGroups {
    /// Lets go of the buffers that only the user should still have.
    pub fn forget_stale(&mut self, gpu: &Gpu) {
        if gpu.are_groups_stale.swap(false, Relaxed) {
            self.0.clear();
        }
    }

    /// `views` has one for each of the shader's bindings that is not the runner's.
    pub fn get(
        &mut self,
        gpu: &Gpu,
        runner: &Runner,
        shader: &Shader,
        variant: &Variant,
        views: &[View],
    ) -> Result<wgpu::BindGroup, Error> {
        let key = (variant.identity, views.iter().map(|view| (view.block.identity, view.bytes.clone())).collect());
        if let Some(group) = self.0.get(&key) {
            return Ok(group.clone());
        }
        let mut views = views.iter();
        let entries = (0..).zip(&shader.bindings).map(|(number, binding)| {
            let (buffer, bytes) = match binding.resource {
                Resource::Launch(bytes) => (&runner.launch_buffer, 0..bytes as usize),
                Resource::Report => (&runner.report_buffer, 0..runner.report_buffer.size() as usize),
                _ => views.next().map(View::piece).expect("a view for each"),
            };
            let bound =
                wgpu::BufferBinding { buffer, offset: bytes.start as u64, size: NonZero::new(bytes.len() as u64) };
            wgpu::BindGroupEntry { binding: number, resource: wgpu::BindingResource::Buffer(bound) }
        });
        let (label, entries) = (Some(shader.name), &entries.collect::<Vec<_>>());
        let descriptor = wgpu::BindGroupDescriptor { label, layout: &variant.layout, entries };
        let group = gpu.guarded(|| Ok(gpu.device.create_bind_group(&descriptor)))?;
        if self.0.len() == MAX_GROUPS {
            self.0.clear();
        }
        self.0.insert(key, group.clone());
        Ok(group)
    }
}
