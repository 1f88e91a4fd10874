//! Moving a buffer's elements to and from the host, and between buffers.

use super::{Buffer, access::Writable, on_device};
use crate::poison::{Claims, Role};
use crate::{DeviceType, Error, slice::Slice};
use std::ptr;

impl<T: DeviceType, A> Buffer<T, A> {
    /// Copies the elements to the host, once every launch that writes them has finished.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let mut elements = Vec::new();
        let exhausted = Error::OutOfMemory { bytes: self.region.bytes.len() as u128 };
        elements.try_reserve_exact(self.len).map_err(|_| exhausted)?;
        self.read_into(Slice::of_mut(&mut elements.spare_capacity_mut()[..self.len]))?;
        // SAFETY: they have all been written, with valid elements since there was no poison.
        unsafe { elements.set_len(self.len) };
        Ok(elements)
    }

    /// As [`Buffer::to_vec`], into `elements`, which must be as many. After an error they are as they were.
    pub fn read(&self, elements: &mut [T]) -> Result<(), Error> {
        self.read_into(Slice::of_mut(elements))
    }

    fn read_into(&self, mut to: Slice) -> Result<(), Error> {
        let from = self.argument(Role::Read);
        require_same_len(from.len, to.len)?;
        match self.device().backend().adapter() {
            Some(adapter) => adapter.read(&from, &mut to),
            None => copy_on_host(&from, &to),
        }
    }
}

impl<T: DeviceType, A: Writable> Buffer<T, A> {
    /// Replaces the elements with `elements`, which must be as many. It waits for queued launches that use the buffer.
    pub fn write(&mut self, elements: &[T]) -> Result<(), Error> {
        let (from, to) = (Slice::of(elements), self.argument(Role::Replace));
        require_same_len(from.len, to.len)?;
        match self.device().backend().adapter() {
            Some(adapter) => adapter.write(&from, &to),
            None => copy_on_host(&from, &to),
        }
    }

    /// Replaces the elements with those of `source`, which must be as many and on the same device. It may be queued.
    pub fn copy_from<B>(&mut self, source: &Buffer<T, B>) -> Result<(), Error> {
        self.device().require_same(source.device())?;
        require_same_len(source.len, self.len)?;
        match self.device().backend().adapter() {
            Some(_) => on_device::copy(&source.region, &self.region),
            None => {
                self.device().clock().time(|| copy_on_host(&source.argument(Role::Read), &self.argument(Role::Replace)))
            }
        }
    }

    /// Replaces each element with `value`. It may be queued.
    pub fn fill(&mut self, value: T) -> Result<(), Error> {
        if self.region.bytes.is_empty() {
            return Ok(());
        }
        if self.device().backend().adapter().is_some() {
            let pattern = self.device().upload(&[value; on_device::WORD_BYTES])?;
            return on_device::repeat(&pattern.region, &self.region, size_of::<T>());
        }
        let to = self.argument(Role::Replace);
        Claims::of([&to]).perform(|| {
            // SAFETY: the elements are aligned, hold valid values even if poisoned, and are borrowed mutably.
            let elements = unsafe { std::slice::from_raw_parts_mut(to.host_address().cast(), to.len) };
            self.device().clock().time(|| elements.fill(value));
            Ok(())
        })
    }
}

fn require_same_len(from: usize, to: usize) -> Result<(), Error> {
    if from == to { Ok(()) } else { Err(Error::LengthMismatch { from, to }) }
}

pub fn copy_on_host(from: &Slice, to: &Slice) -> Result<(), Error> {
    assert!(to.writable && from.bytes == to.bytes, "an unchecked copy");
    Claims::of([from, to]).perform(|| {
        // SAFETY: both are borrowed, `to` mutably, and they have this many bytes. Padding may be among them.
        unsafe { ptr::copy_nonoverlapping(from.host_address(), to.host_address(), to.bytes) };
        Ok(())
    })
}
