//! Buffers on the adapter, and copies to and from them.

use super::Gpu;
use crate::backend::{Adapter, Allocation};
use crate::{Error, slice::Slice};
use lanecast_compiler::interpret::Bytes;
use std::sync::{PoisonError, mpsc};
use std::{any::Any, ptr};
use wgpu::BufferUsages;

/// A binding must hold at least one element of the shader's array, and the largest is a `vec4<f64>`.
const MIN_BYTES: u128 = 32;

const STORAGE: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC);

/// What a [`crate::Buffer`] holds on a GPU.
struct Resident {
    gpu: Gpu,
    buffer: wgpu::Buffer,
}

/// The buffer of an allocation that a [`Gpu`] made.
pub fn resident(allocation: &dyn Allocation) -> &wgpu::Buffer {
    &(allocation as &dyn Any).downcast_ref::<Resident>().expect("a launch checks whose buffers it is given").buffer
}

impl Adapter for Gpu {
    fn description(&self) -> &str {
        &self.description
    }

    fn shaders(&self) -> Vec<String> {
        self.shaders.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn upload(&self, slice: &Slice) -> Result<Box<dyn Allocation>, Error> {
        Ok(Box::new(Resident { gpu: self.clone(), buffer: self.guarded(|| self.copy_of(slice))? }))
    }

    fn zeros(&self, bytes: u128) -> Result<Box<dyn Allocation>, Error> {
        Ok(Box::new(Resident { gpu: self.clone(), buffer: self.guarded(|| self.zeroed(bytes))? }))
    }
}

impl Allocation for Resident {
    fn download(&self, slice: &mut Slice) -> Result<(), Error> {
        let copies = self.gpu.fetch(self.gpu.encoder(), [&self.buffer])?;
        self.gpu.read_into(&copies[0], slice)
    }
}

impl Gpu {
    fn allocate(&self, bytes: u128, usage: BufferUsages, mapped_at_creation: bool) -> Result<wgpu::Buffer, Error> {
        let size = bytes.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT.into()).max(MIN_BYTES);
        let size = u64::try_from(size).ok().filter(|&size| size <= self.device.limits().max_buffer_size);
        let size = size.ok_or(Error::OutOfMemory { bytes })?;
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let buffer =
            self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation });
        pollster::block_on(scope.pop()).map_or(Ok(buffer), |_| Err(Error::OutOfMemory { bytes }))
    }

    /// A storage buffer of zeros.
    pub(super) fn zeroed(&self, bytes: u128) -> Result<wgpu::Buffer, Error> {
        self.allocate(bytes, STORAGE, false)
    }

    /// A storage buffer with the contents of a host slice.
    pub(super) fn copy_of(&self, slice: &Slice) -> Result<wgpu::Buffer, Error> {
        self.filled(slice, STORAGE)
    }

    /// A buffer for any use, with the contents of a host slice.
    pub(super) fn filled(&self, slice: &Slice, usage: BufferUsages) -> Result<wgpu::Buffer, Error> {
        let buffer = self.allocate(slice.bytes as u128, usage, true)?;
        let mut view = buffer.get_mapped_range_mut(..).map_err(|error| self.failure(error))?;
        let start = view.slice(..slice.bytes).as_raw_element_ptr();
        // SAFETY: both ranges are borrowed and have this many bytes. The copy is untyped, so padding may be among them.
        unsafe { ptr::copy_nonoverlapping(slice.host_address(), start.as_ptr(), slice.bytes) };
        drop(view);
        buffer.unmap();
        Ok(buffer)
    }

    pub(super) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Runs the commands of `encoder`, and gives what `buffers` then hold, in buffers that the host can read.
    pub(super) fn fetch<'a>(
        &self,
        mut encoder: wgpu::CommandEncoder,
        buffers: impl IntoIterator<Item = &'a wgpu::Buffer>,
    ) -> Result<Vec<wgpu::Buffer>, Error> {
        // If the commands were refused, the copies would be zeros, so this must be known before they are read.
        self.guarded(|| {
            let mut copies = Vec::new();
            for buffer in buffers {
                let copy =
                    self.allocate(buffer.size().into(), BufferUsages::MAP_READ | BufferUsages::COPY_DST, false)?;
                encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, buffer.size());
                copies.push(copy);
            }
            self.queue.submit([encoder.finish()]);
            let (sender, mapped) = mpsc::channel();
            for (copy, sender) in copies.iter().zip(std::iter::repeat(sender)) {
                copy.map_async(wgpu::MapMode::Read, .., move |result| _ = sender.send(result));
            }
            self.wait()?;
            // Another thread's wait may be the one that makes the calls.
            mapped.iter().collect::<Result<(), _>>().map_err(|error| self.failure(error))?;
            Ok(copies)
        })
    }

    /// Fills a host slice from one of the buffers that [`Gpu::fetch`] gave.
    pub(super) fn read_into(&self, copy: &wgpu::Buffer, slice: &mut Slice) -> Result<(), Error> {
        let view = copy.get_mapped_range(..).map_err(|error| self.failure(error))?;
        slice.write(0, &view[..slice.bytes]);
        Ok(())
    }
}
