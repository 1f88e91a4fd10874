//! Memory that stays on a device between launches.

use crate::{Device, DeviceType, Error, Input, backend::Allocation, slice::Slice};
use std::fmt;

/// Elements that stay on one device between launches. Pass it wherever a kernel takes a slice.
pub struct Buffer<T> {
    pub(crate) device: Device,
    pub(crate) storage: Storage<T>,
}

pub(crate) enum Storage<T> {
    Host(Vec<T>),
    Adapter { allocation: Box<dyn Allocation>, len: usize },
}

impl Device {
    /// Copies `elements` into a new buffer.
    pub fn upload<T: DeviceType>(&self, elements: &[T]) -> Result<Buffer<T>, Error> {
        let storage = match self.backend().adapter() {
            Some(adapter) => {
                Storage::Adapter { allocation: adapter.upload(&Slice::of(elements))?, len: elements.len() }
            }
            None => {
                let mut copy = with_capacity(elements.len())?;
                copy.extend_from_slice(elements);
                Storage::Host(copy)
            }
        };
        Ok(Buffer { device: self.clone(), storage })
    }

    /// Makes a buffer of `len` elements, with every field zero.
    pub fn zeros<T: DeviceType>(&self, len: usize) -> Result<Buffer<T>, Error> {
        let storage = match self.backend().adapter() {
            Some(adapter) => Storage::Adapter { allocation: adapter.zeros(bytes_of::<T>(len))?, len },
            None => Storage::Host(zeros(len)?),
        };
        Ok(Buffer { device: self.clone(), storage })
    }
}

impl<T: DeviceType> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.as_input().0.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Copies the elements to the host, once every launch that writes them has finished.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        match &self.storage {
            Storage::Host(elements) => Ok(elements.clone()),
            Storage::Adapter { allocation, len } => {
                let mut elements = zeros(*len)?;
                allocation.download(&mut Slice::of_mut(&mut elements))?;
                Ok(elements)
            }
        }
    }
}

impl<T: DeviceType> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Buffer").field("device", &self.device).field("len", &self.len()).finish()
    }
}

fn bytes_of<T>(len: usize) -> u128 {
    len as u128 * size_of::<T>() as u128
}

fn with_capacity<T>(len: usize) -> Result<Vec<T>, Error> {
    let mut elements = Vec::new();
    elements.try_reserve_exact(len).map_err(|_| Error::OutOfMemory { bytes: bytes_of::<T>(len) })?;
    Ok(elements)
}

fn zeros<T: DeviceType>(len: usize) -> Result<Vec<T>, Error> {
    let mut elements = with_capacity(len)?;
    // SAFETY: all zero bytes are a valid `DeviceType`.
    elements.resize(len, unsafe { std::mem::zeroed() });
    Ok(elements)
}
