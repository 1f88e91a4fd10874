//! The sizes that a device works in, which follow from its limits.

use crate::pool::GRAIN;
use lanecast_compiler::{ir::WARP_THREADS, wgsl::Group};

/// The most pages in a shader, each of which lengthens the code of every access.
pub const MAX_PAGES: u32 = 64;

/// The least that a buffer and a binding must hold: a report, or a launch's numbers.
const MIN_BYTES: u64 = 1 << 10;

/// In bytes, but for `pages`.
#[derive(Clone, Copy)]
pub struct Sizes {
    /// The most in one binding. A shader counts them in 32 bits, and may load whole blocks of words.
    pub binding: usize,
    /// A power of two that a binding can hold.
    pub page: usize,
    /// How many pages one shader can have.
    pub pages: u32,
    /// A multiple of `page` that one of wgpu's buffers can hold.
    pub buffer: usize,
    /// The most in a block.
    pub block: usize,
}

impl Sizes {
    /// Gives the reason if no kernel could run within `limits`.
    pub fn new(limits: &wgpu::Limits) -> Result<Self, String> {
        macro_rules! require {
            ($($limit:ident >= $least:expr,)*) => {$(
                if limits.$limit < $least {
                    return Err(format!("its `{}` is {}, and kernels need {}", stringify!($limit), limits.$limit, $least));
                }
            )*};
        }
        require! {
            max_storage_buffers_per_shader_stage >= 2,
            max_dynamic_uniform_buffers_per_pipeline_layout >= 1,
            max_compute_workgroups_per_dimension >= 1,
            max_compute_invocations_per_workgroup >= WARP_THREADS,
            max_compute_workgroup_size_x >= WARP_THREADS,
            max_buffer_size >= MIN_BYTES.max(limits.min_uniform_buffer_offset_alignment.into()),
            max_storage_buffer_binding_size >= MIN_BYTES.max(limits.min_storage_buffer_offset_alignment.into()),
        }
        let most = limits.max_buffer_size.min(isize::MAX as u64) as usize;
        let binding = most.min(limits.max_storage_buffer_binding_size.min(u32::MAX.into()) as usize) & !(GRAIN - 1);
        let (page, pages) = (1 << binding.ilog2(), (bindings(limits) - 1).min(MAX_PAGES));
        let block = most.max(usize::saturating_mul(page, MAX_PAGES as usize));
        Ok(Self { binding, page, pages, buffer: 1 << most.ilog2(), block })
    }

    /// The most that one loop can use.
    pub fn bound_at_once(&self) -> usize {
        self.page.saturating_mul(self.pages as usize).max(self.binding)
    }
}

/// How many threads the workgroup of a parallel loop has.
pub fn loop_threads(limits: &wgpu::Limits) -> u32 {
    let most = limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    Group::LOOP_THREADS.min(1 << most.ilog2())
}

/// How many storage buffers a shader may have beside its launch buffer.
pub fn bindings(limits: &wgpu::Limits) -> u32 {
    let buffers =
        limits.max_bindings_per_bind_group.min(limits.max_buffers_and_acceleration_structures_per_shader_stage);
    limits.max_storage_buffers_per_shader_stage.min(buffers.saturating_sub(1)).max(2)
}
