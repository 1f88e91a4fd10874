//! Getting blocks of the adapter's memory, and copies to and from the host.

use super::commands::Command;
use super::{Block, Gpu, queue::Queue};
use crate::{Error, slice::Slice};
use lanecast_compiler::interpret::Bytes;
use std::ops::Range;
use std::ptr;
use std::sync::{Arc, mpsc};
use wgpu::{BufferUsages, MapMode};

/// An adapter copies whole words.
const WORD_BYTES: usize = wgpu::COPY_BUFFER_ALIGNMENT as usize;

pub const STORAGE: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);
/// That of every buffer that is made here for shaders. The user may draw from one.
pub const OWN: BufferUsages = STORAGE.union(BufferUsages::VERTEX).union(BufferUsages::INDEX);
pub const DOWNLOAD: BufferUsages = BufferUsages::MAP_READ.union(BufferUsages::COPY_DST);
const UPLOAD: BufferUsages = BufferUsages::MAP_WRITE.union(BufferUsages::COPY_SRC);

/// A copy for the host, which is ready once the queue has settled.
pub struct Download {
    staging: Block,
    /// Where the wanted bytes are in it.
    bytes: Range<usize>,
}

impl Queue<'_> {
    /// A block with any contents.
    pub fn allocate(&mut self, bytes: usize, usage: BufferUsages) -> Result<Block, Error> {
        let gpu = self.gpu;
        let take =
            || gpu.pool.take(bytes, |block| block.buffers()[0].usage() == usage, |bytes| gpu.create(bytes, usage));
        let block = match take() {
            // The log may hold buffers that have been dropped.
            Err(Error::OutOfMemory { .. }) => self.settle().and_then(|()| take()),
            taken => taken,
        }?;
        self.log.allocated_bytes += bytes;
        Ok(Arc::new(block))
    }

    /// A block with the contents of a host slice.
    pub fn copy_of(&mut self, slice: &Slice) -> Result<Block, Error> {
        let block = self.allocate(slice.bytes, OWN)?;
        self.send(&[slice], &block, 0)?;
        Ok(block)
    }

    /// Puts a host slice at byte `at` of a block that is in use.
    pub fn write(&mut self, slice: &Slice, block: &Block, at: usize) -> Result<(), Error> {
        if slice.bytes == 0 {
            return Ok(());
        }
        // Other parts of the buffer may share the first and the last word. No other thread can queue meanwhile.
        let (end, words) = (at + slice.bytes, whole_words(&(at..at + slice.bytes)));
        let (mut before, mut after) = (vec![0_u8; at - words.start], vec![0_u8; words.end - end]);
        let edges = [self.request(block, words.start..at)?, self.request(block, end..words.end)?];
        // Only commands hold a buffer's block too, and those may have to be replayed with what it holds now.
        if Arc::strong_count(block) > 1 || words.len() > slice.bytes {
            self.settle()?;
        }
        for (edge, bytes) in edges.into_iter().zip([&mut before, &mut after]) {
            self.collect(edge, &mut Slice::of_mut(bytes))?;
        }
        self.send(&[&Slice::of(&before), slice, &Slice::of(&after)], block, words.start)
    }

    /// Queues a copy of host slices, one after another, over the words of `block` from byte `at` on.
    pub fn send(&mut self, slices: &[&Slice], block: &Block, at: usize) -> Result<(), Error> {
        let bytes = slices.iter().map(|slice| slice.bytes).sum::<usize>().next_multiple_of(WORD_BYTES);
        if bytes == 0 {
            return Ok(());
        }
        let staging = self.allocate(bytes, UPLOAD)?;
        for (first, (buffer, piece)) in staging.pieces(0..bytes) {
            self.gpu.mapped(buffer, MapMode::Write, piece.end, |mapped| {
                let (mut view, mut start) = (mapped.get_mapped_range_mut()?, 0);
                for slice in slices {
                    let common = start.max(first)..(start + slice.bytes).min(first + piece.end);
                    if !common.is_empty() {
                        let to = view.slice(common.start - first..common.end - first).as_raw_element_ptr();
                        let from = slice.host_address().wrapping_add(common.start - start);
                        // SAFETY: both are borrowed and have these bytes. The copy is untyped, so padding may be among them.
                        unsafe { ptr::copy_nonoverlapping(from, to.as_ptr(), common.len()) };
                    }
                    start += slice.bytes;
                }
                Ok(())
            })?;
        }
        self.push(Command::Copy { from: (staging, 0), to: (block.clone(), at), bytes })
    }

    /// Queues a copy of some bytes for the host, unless they are none.
    pub fn request(&mut self, block: &Block, bytes: Range<usize>) -> Result<Option<Download>, Error> {
        if bytes.is_empty() {
            return Ok(None);
        }
        let words = whole_words(&bytes);
        let staging = self.allocate(words.len(), DOWNLOAD)?;
        self.push(Command::Copy { from: (block.clone(), words.start), to: (staging.clone(), 0), bytes: words.len() })?;
        Ok(Some(Download { staging, bytes: bytes.start - words.start..bytes.end - words.start }))
    }

    /// Fills a host slice with what was requested before the queue settled.
    pub fn collect(&self, download: Option<Download>, slice: &mut Slice) -> Result<(), Error> {
        let Some(Download { staging, bytes }) = download else { return Ok(()) };
        staging.pieces(bytes.clone()).try_for_each(|(first, (buffer, piece))| {
            self.gpu.mapped(buffer, MapMode::Read, piece.end, |mapped| {
                slice.write(first - bytes.start, &mapped.get_mapped_range()?[piece]);
                Ok(())
            })
        })
    }
}

pub fn whole_words(bytes: &Range<usize>) -> Range<usize> {
    bytes.start - bytes.start % WORD_BYTES..bytes.end.next_multiple_of(WORD_BYTES)
}

impl Gpu {
    /// Calls `visit` while the first `bytes` of a buffer are mapped. It waits only if the adapter is using the buffer.
    pub(super) fn mapped(
        &self,
        buffer: &wgpu::Buffer,
        mode: MapMode,
        bytes: usize,
        visit: impl FnOnce(wgpu::BufferSlice) -> Result<(), wgpu::MapRangeError>,
    ) -> Result<(), Error> {
        self.guarded(|| {
            let (slice, (sender, answer)) =
                (buffer.slice(..bytes.next_multiple_of(WORD_BYTES) as u64), mpsc::channel());
            slice.map_async(mode, move |result| _ = sender.send(result));
            self.poll(wgpu::PollType::Poll)?;
            let mapped = match answer.try_recv() {
                Ok(mapped) => mapped,
                Err(_) => {
                    self.poll(wgpu::PollType::wait_indefinitely())?;
                    answer.recv().map_err(|error| self.failure(error))?
                }
            };
            mapped.map_err(|error| self.failure(error))?;
            let visited = visit(slice);
            buffer.unmap();
            visited.map_err(|error| self.failure(error))
        })
    }
}
