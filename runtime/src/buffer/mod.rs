//! Memory that stays on a device between launches: making it, and viewing it in parts or as another type.

mod on_device;
mod transfer;

use crate::memory::{HostBlock, MIN_ALIGN, Memory, Region};
use crate::{Device, DeviceType, Error, poison::Role, slice::Slice};
use access::{Exclusive, Owned, Shared, Writable};
use bytemuck::Pod;
use std::ops::{Bound, RangeBounds};
use std::{alloc::Layout, fmt, marker::PhantomData};

/// The ways in which a [`Buffer`] may hold its elements.
pub mod access {
    use std::marker::PhantomData;

    /// As a `Vec<T>` does.
    pub struct Owned;

    /// As a `&'a [T]` does.
    pub struct Shared<'a>(PhantomData<&'a ()>);

    /// As a `&'a mut [T]` does.
    pub struct Exclusive<'a>(PhantomData<&'a mut ()>);

    /// The ways that allow writing.
    #[diagnostic::on_unimplemented(
        message = "this part of a buffer cannot be written",
        note = "take it with `slice_mut` or `split_at_mut`"
    )]
    pub trait Writable {}

    impl Writable for Owned {}
    impl Writable for Exclusive<'_> {}
}

/// Elements that stay on one device between launches. Pass it, or a part of it, wherever a kernel takes a slice.
///
/// A launch that fails *poisons* the buffers that it writes, and a launch or copy that reads those poisons its own
/// outputs in turn. Reading them gives the first launch's error until they are overwritten.
///
/// ```
/// use lanecast::prelude::*;
///
/// #[kernel]
/// fn double(from: &[u8], to: &mut [u8]) {
///     for i in parallel(0..to.len()) {
///         to[i] = 2 * from[i];
///     }
/// }
///
/// let device = Device::cpu()?;
/// let mut buffer = device.upload(&[1_u8, 2, 3, 0, 0, 0])?;
/// let (front, mut back) = buffer.split_at_mut(3)?;
/// double::launch(&device, &front, &mut back)?;
/// buffer.slice_mut(..2)?.fill(9)?;
/// assert_eq!(buffer.to_vec()?, [9, 9, 3, 2, 4, 6]);
/// # Ok::<(), lanecast::Error>(())
/// ```
pub struct Buffer<T, A = Owned> {
    region: Region,
    len: usize,
    types: PhantomData<(T, A)>,
}

/// A part of a [`Buffer`] that may be read.
pub type BufferSlice<'a, T> = Buffer<T, Shared<'a>>;

/// A part of a [`Buffer`] that may be read and written.
pub type BufferSliceMut<'a, T> = Buffer<T, Exclusive<'a>>;

/// The size of a shader's largest load, a `vec4<f64>`.
const WIDEST_LOAD: usize = 32;

impl Device {
    /// Copies `elements` into a new buffer.
    pub fn upload<T: DeviceType>(&self, elements: &[T]) -> Result<Buffer<T>, Error> {
        self.allocate(elements.len(), Some(&Slice::of(elements)))
    }

    /// Makes a buffer of `len` elements, with every field zero.
    pub fn zeros<T: DeviceType>(&self, len: usize) -> Result<Buffer<T>, Error> {
        self.allocate(len, None)
    }

    /// A buffer of the `len` elements in `contents`, or else of zeros.
    fn allocate<T>(&self, len: usize, contents: Option<&Slice>) -> Result<Buffer<T>, Error> {
        let layout = Layout::array::<T>(len).and_then(|layout| layout.align_to(MIN_ALIGN));
        let layout = layout.map_err(|_| Error::OutOfMemory { bytes: len as u128 * size_of::<T>() as u128 })?;
        let adapter = self.backend().adapter();
        let memory = match adapter {
            Some(adapter) => adapter.allocate(layout.size())?,
            None => Memory::Host(HostBlock::take(self.host_pool(), layout.size(), layout.align())?),
        };
        let region = Region::new(self, memory, layout.size(), layout.align());
        let to = region.argument(len, Role::Replace);
        match (adapter, contents) {
            (Some(adapter), _) => adapter.initialise(contents, &to)?,
            (None, Some(from)) => transfer::copy_on_host(from, &to)?,
            // SAFETY: the memory is new, and has this many bytes.
            (None, None) => unsafe { to.host_address().write_bytes(0, to.bytes) },
        }
        Ok(Buffer::of(region, len))
    }
}

impl<T> Buffer<T> {
    /// `region` has no other owner, and holds `len` valid elements.
    pub(crate) fn of(region: Region, len: usize) -> Self {
        Self { region, len, types: PhantomData }
    }
}

impl<T: DeviceType, A> Buffer<T, A> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that it belongs to.
    pub fn device(&self) -> &Device {
        &self.region.device
    }

    /// The elements in `range`, with no copy.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<BufferSlice<'_, T>, Error> {
        self.part(range)
    }

    /// The elements before `middle`, and the rest.
    pub fn split_at(&self, middle: usize) -> Result<(BufferSlice<'_, T>, BufferSlice<'_, T>), Error> {
        Ok((self.part(..middle)?, self.part(middle..)?))
    }

    /// The same bytes as elements of another type, with no copy. To keep a buffer as it is, cast a slice of it.
    ///
    /// The bytes must make a whole number of `U`s. A part must start at a multiple of `U`'s alignment, and of the largest
    /// power of two up to 32 that divides `U`'s size.
    pub fn cast<U: DeviceType + Pod>(self) -> Result<Buffer<U, A>, Error>
    where
        T: Pod,
    {
        let (offset, bytes, size) = (self.region.bytes.start, self.region.bytes.len(), size_of::<U>());
        if bytes.checked_rem(size) != Some(0) {
            return Err(Error::CastSize { bytes, size });
        }
        // A shader may load a whole element at once, even where Rust would align only its fields.
        let align = align_of::<U>().max(1 << (size | WIDEST_LOAD).trailing_zeros());
        if !(offset | self.region.allocation.align).is_multiple_of(align) {
            return Err(Error::CastAlignment { offset, align });
        }
        Ok(Buffer { region: self.region, len: bytes / size, types: PhantomData })
    }

    /// The caller chooses `B`, so that it borrows from `self` and overlaps no part that may be written.
    fn part<B>(&self, range: impl RangeBounds<usize>) -> Result<Buffer<T, B>, Error> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        if start > end || end > self.len {
            return Err(Error::OutOfBounds { start, end, len: self.len });
        }
        let region = self.region.part(start * size_of::<T>()..end * size_of::<T>());
        Ok(Buffer { region, len: end - start, types: PhantomData })
    }

    /// Only one who has it by `&mut`, and `Writable`, may ask for a role that writes.
    pub(crate) fn argument(&self, role: Role) -> Slice<'_> {
        self.region.argument(self.len, role)
    }
}

impl<T: DeviceType, A: Writable> Buffer<T, A> {
    /// The elements in `range`, with no copy.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<BufferSliceMut<'_, T>, Error> {
        self.part(range)
    }

    /// The elements before `middle`, and the rest. One launch or copy may take both.
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(BufferSliceMut<'_, T>, BufferSliceMut<'_, T>), Error> {
        Ok((self.part(..middle)?, self.part(middle..)?))
    }
}

impl<T> Clone for BufferSlice<'_, T> {
    fn clone(&self) -> Self {
        Self { region: self.region.clone(), len: self.len, types: PhantomData }
    }
}

impl<T, A> fmt::Debug for Buffer<T, A> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Buffer").field("device", &self.region.device).field("len", &self.len).finish()
    }
}
