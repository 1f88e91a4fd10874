//! Working on the user's own wgpu device, and on buffers that both sides can reach.

use super::block::{GpuBlock, block_of};
use super::{Gpu, memory::STORAGE};
use crate::memory::{MIN_ALIGN, Memory, Region};
use crate::poison::{Claims, Role};
use crate::{Buffer, Device, DeviceType, Error};
use bytemuck::Pod;
use std::sync::Arc;

impl Device {
    /// A GPU device that works on the user's own, within its features and limits.
    ///
    /// It sets none of wgpu's callbacks, and its errors never reach the user's handler or error scopes.
    pub fn from_wgpu(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self, Error> {
        let gpu = Gpu::new(device.clone(), queue.clone());
        Ok(Self::new("gpu", gpu.map_err(|reason| Error::Unavailable { device: "gpu", reason })?))
    }

    /// For a GPU, the wgpu device and queue that it works on.
    pub fn as_wgpu(&self) -> Option<(&wgpu::Device, &wgpu::Queue)> {
        self.backend().adapter().map(|adapter| (&adapter.gpu().device, &adapter.gpu().queue))
    }

    /// The elements that fill `buffer`, with no copy. It needs the usages `STORAGE`, `COPY_SRC` and `COPY_DST`.
    ///
    /// Work on the result is submitted before the call that asks for it returns, so it runs in the program's order with
    /// the user's own submissions.
    pub fn buffer_from_wgpu<T: DeviceType + Pod>(&self, buffer: &wgpu::Buffer) -> Result<Buffer<T>, Error> {
        let (gpu, bytes, size) = (self.require_gpu()?, buffer.size() as usize, size_of::<T>());
        let missing = STORAGE.difference(buffer.usage());
        if !missing.is_empty() {
            let names = Vec::from_iter(missing.iter_names().map(|(name, _)| name)).join(" | ");
            return Err(Error::Unshareable(format!("it lacks the usage {names}; add that where it is created")));
        }
        if !buffer.size().is_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT) {
            return Err(Error::Unshareable(format!("it has {bytes} bytes, and wgpu binds only multiples of 4")));
        }
        if bytes.checked_rem(size) != Some(0) {
            return Err(Error::CastSize { bytes, size });
        }
        // Only wgpu knows whose it is. This clears nothing, and is never submitted.
        let tried = gpu.guarded(|| {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            encoder.clear_buffer(buffer, 0, Some(0));
            Ok(encoder.finish())
        });
        tried.map_err(|error| Error::Unshareable(format!("it is invalid, or another device's: {error}")))?;

        let block = Arc::new(gpu.pool.adopt(GpuBlock::of(buffer.clone())));
        gpu.share(&block);
        let region = Region::new(self, Memory::Gpu(block), bytes, align_of::<T>().max(MIN_ALIGN));
        Ok(Buffer::of(region, bytes / size))
    }

    fn require_gpu(&self) -> Result<&Gpu, Error> {
        let gpu = self.backend().adapter().map(|adapter| adapter.gpu());
        gpu.ok_or_else(|| Error::Unshareable(format!("`{}` is not a GPU", self.name())))
    }
}

impl<T: DeviceType + Pod, A> Buffer<T, A> {
    /// The wgpu buffer that holds the elements, with their offset and size. It may be bound as storage, vertices or
    /// indices, and copied to and from.
    ///
    /// The first call waits for what is queued. From then on, all work on the buffer is submitted before the call that
    /// asks for it returns, so it runs in the program's order with the user's own submissions.
    pub fn as_wgpu(&self) -> Result<wgpu::BufferSlice<'_>, Error> {
        let (gpu, slice) = (self.device().require_gpu()?, self.argument(Role::Read));
        let (block, bytes) = (block_of(slice.region()), &slice.region().bytes);
        let (buffer, bytes) = block.piece(bytes).ok_or_else(|| {
            let step = gpu.sizes.buffer;
            Error::Unshareable(format!("it lies in several wgpu buffers of {step} bytes; take a part within one"))
        })?;
        gpu.perform(Claims::of([&slice]), None, |queue| {
            // What is queued may yet be run again, which the user's work must not get ahead of.
            if !block.is_shared() {
                queue.settle()?;
                gpu.share(block);
            }
            Ok(buffer.slice(bytes.start as u64..bytes.end as u64))
        })
    }
}
