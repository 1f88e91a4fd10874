//! Bind groups, which are kept because making one takes longer than all the rest of a queued launch.

use super::kernel::Variant;
use super::{Block, Gpu, commands::Runner};
use crate::{Error, pool::GRAIN};
use lanecast_compiler::wgsl::{Resource, Shader};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::num::NonZero;
use std::ops::Range;

const MAX_GROUPS: usize = 1024;

/// The bytes of a block that a shader is given.
#[derive(Clone)]
pub struct View {
    pub block: Block,
    bytes: Range<usize>,
}

impl View {
    /// The view that holds `bytes`. It starts [`Gpu::lead`] bytes before them, and fits the limit if they and those do.
    pub fn of(gpu: &Gpu, block: Block, bytes: Range<usize>) -> Self {
        // A binding must hold at least one element of the shader's array, and a block is never smaller than this.
        if bytes.is_empty() {
            return Self { block, bytes: 0..GRAIN };
        }
        let start = bytes.start - gpu.lead(&bytes);
        Self { block, bytes: start..bytes.end.next_multiple_of(GRAIN).min(start + gpu.binding_limit()) }
    }
}

impl Gpu {
    /// How far into their binding some bytes of a block start. A binding cannot start just anywhere.
    pub(super) fn lead(&self, bytes: &Range<usize>) -> usize {
        if bytes.is_empty() { 0 } else { bytes.start % self.limits.min_storage_buffer_offset_alignment as usize }
    }

    /// The most bytes in one binding. A shader counts them in 32 bits, and may load whole blocks of words.
    pub(super) fn binding_limit(&self) -> usize {
        self.limits.max_storage_buffer_binding_size.min(u32::MAX.into()) as usize & !(GRAIN - 1)
    }
}

/// A pipeline's identity, and that of each block with the bytes that are bound.
type Key = (u64, SmallVec<[(u64, Range<usize>); 8]>);

#[derive(Default)]
pub struct BindGroups(FxHashMap<Key, wgpu::BindGroup>);

impl BindGroups {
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
                _ => views.next().map(|view| (&view.block.buffer, view.bytes.clone())).expect("a view for each"),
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
