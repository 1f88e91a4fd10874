//! Memory that stays on a device between launches.

use crate::{Device, DeviceType, Error};

/// Elements that stay on one device between launches. Pass it wherever a kernel takes a slice.
pub struct Buffer<T> {
    pub(crate) device: Device,
    pub(crate) elements: Vec<T>,
}

impl Device {
    /// Copies `elements` into a new buffer.
    pub fn upload<T: DeviceType>(&self, elements: &[T]) -> Result<Buffer<T>, Error> {
        let mut copy = with_capacity(elements.len())?;
        copy.extend_from_slice(elements);
        Ok(Buffer { device: self.clone(), elements: copy })
    }

    /// Makes a buffer of `len` elements, with every field zero.
    pub fn zeros<T: DeviceType>(&self, len: usize) -> Result<Buffer<T>, Error> {
        let mut elements = with_capacity(len)?;
        // SAFETY: all zero bytes are a valid `DeviceType`.
        elements.resize(len, unsafe { std::mem::zeroed() });
        Ok(Buffer { device: self.clone(), elements })
    }
}

impl<T: DeviceType> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.elements.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Copies the elements to the host, once every launch that writes them has finished.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        Ok(self.elements.clone())
    }
}

fn with_capacity<T>(len: usize) -> Result<Vec<T>, Error> {
    let mut elements = Vec::new();
    elements.try_reserve_exact(len).map_err(|_| Error::OutOfMemory { bytes: len as u128 * size_of::<T>() as u128 })?;
    Ok(elements)
}
