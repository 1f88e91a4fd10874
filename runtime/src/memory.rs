//! The untyped memory under a [`crate::Buffer`].

use crate::pool::{Pool, Pooled};
use crate::slice::{Owner, Place, Slice};
use crate::{Device, Error, poison::Poison, poison::Role};
use std::{alloc, alloc::Layout, ops::Range, ptr::NonNull, sync::Arc};

/// Every allocation starts at a multiple of this: a cache line, and the widest register.
pub const MIN_ALIGN: usize = 64;

/// What a buffer and all its parts share.
pub struct Allocation {
    pub memory: Memory,
    pub align: usize,
    pub poison: Poison,
}

pub enum Memory {
    Host(Pooled<HostBlock>),
    #[cfg(feature = "gpu")]
    Gpu(crate::gpu::Block),
}

/// Some bytes of an allocation. Who may write them is for [`crate::Buffer`]'s types to say.
#[derive(Clone)]
pub struct Region {
    pub device: Device,
    pub allocation: Arc<Allocation>,
    pub bytes: Range<usize>,
}

impl Region {
    pub fn new(device: &Device, memory: Memory, bytes: usize, align: usize) -> Self {
        let allocation = Allocation { memory, align, poison: Poison::default() };
        Self { device: device.clone(), allocation: Arc::new(allocation), bytes: 0..bytes }
    }

    /// `bytes` counts from this region's start, and must lie in it.
    pub fn part(&self, bytes: Range<usize>) -> Self {
        assert!(bytes.start <= bytes.end && bytes.end <= self.bytes.len(), "an unchecked range");
        Self { bytes: self.bytes.start + bytes.start..self.bytes.start + bytes.end, ..self.clone() }
    }

    /// It as an argument of `len` elements.
    #[inline]
    pub fn argument(&self, len: usize, role: Role) -> Slice<'_> {
        let place = match &self.allocation.memory {
            Memory::Host(block) => Place::Host(block.address().wrapping_add(self.bytes.start)),
            #[cfg(feature = "gpu")]
            Memory::Gpu(_) => Place::Adapter,
        };
        let owner = Some(Owner { region: self, role });
        Slice { place, len, bytes: self.bytes.len(), writable: role != Role::Read, owner }
    }
}

/// Bytes from the global allocator, not all of them initialised.
pub struct HostBlock {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its bytes, and gives out only their address.
unsafe impl Send for HostBlock {}
// SAFETY: the same.
unsafe impl Sync for HostBlock {}

impl HostBlock {
    pub fn take(pool: &Pool<Self>, bytes: usize, align: usize) -> Result<Pooled<Self>, Error> {
        let make = |bytes| {
            let layout = Layout::from_size_align(bytes, align).ok()?;
            // SAFETY: a pool never asks for no bytes.
            Some(Self { start: NonNull::new(unsafe { alloc::alloc(layout) })?, layout })
        };
        pool.take(bytes, |block| block.layout.align() >= align, |bytes| Ok(make(bytes)))
    }

    #[inline]
    pub fn address(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.address(), self.layout) }
    }
}
