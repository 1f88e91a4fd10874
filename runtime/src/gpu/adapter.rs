//! The jobs that are not launches.

use super::{Gpu, block::block_of, queue::Queue};
use crate::{Error, backend::Adapter, memory::Memory, poison::Claims, slice::Slice, timer::Clock};

impl Gpu {
    fn with_queue<T>(&self, work: impl FnOnce(&mut Queue) -> Result<T, Error>) -> Result<T, Error> {
        self.perform(Claims::default(), None, work)
    }
}

impl Adapter for Gpu {
    fn description(&self) -> &str {
        &self.description
    }

    fn clock(&self) -> &Clock {
        &self.clock
    }

    fn gpu(&self) -> &Gpu {
        self
    }

    fn binding_bytes(&self) -> usize {
        self.sizes.binding
    }

    fn allocate(&self, bytes: usize) -> Result<Memory, Error> {
        self.with_queue(|queue| queue.allocate(bytes, super::memory::OWN)).map(Memory::Gpu)
    }

    fn initialise(&self, contents: Option<&Slice>, to: &Slice) -> Result<(), Error> {
        let block = block_of(to.region());
        self.perform(Claims::of([to]), None, |queue| match contents {
            Some(from) => queue.send(&[from], block, 0),
            None => queue.push(super::commands::Command::Clear(block.clone())),
        })
    }

    fn write(&self, from: &Slice, to: &Slice) -> Result<(), Error> {
        self.perform(Claims::of([to]), None, |queue| queue.write(from, block_of(to.region()), to.region().bytes.start))
    }

    fn read(&self, from: &Slice, to: &mut Slice) -> Result<(), Error> {
        self.perform(Claims::of([from]), None, |queue| {
            let download = queue.request(block_of(from.region()), from.region().bytes.clone())?;
            queue.settle()?;
            queue.collect(download, to)
        })
    }

    fn flush(&self) -> Result<(), Error> {
        self.with_queue(|queue| queue.flush())
    }

    fn settle(&self) -> Result<(), Error> {
        self.with_queue(|queue| queue.settle())
    }

    fn sync(&self) -> Result<(), Error> {
        let failure = self.with_queue(|queue| queue.settle().map(|()| queue.take_unreported()))?;
        failure.map_or(Ok(()), |failure| Err(failure.report()))
    }
}
