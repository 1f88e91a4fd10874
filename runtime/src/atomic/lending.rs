//! Atomics that a launch is lent by `&`, which may be among its arguments twice, or in use by other threads.

use super::{Atomic, Cells};
use crate::{Device, Error, slice::Slice};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// One slice of them.
pub struct Lent<'a> {
    /// Among the launch's slices.
    position: usize,
    cells: Cells<'a>,
    len: usize,
    size: usize,
    addresses: Range<usize>,
}

impl<'a> Lent<'a> {
    pub fn new<A: Atomic>(position: usize, atomics: &'a [A]) -> Self {
        let (len, size, Range { start, end }) = (atomics.len(), size_of::<A>(), atomics.as_ptr_range());
        // SAFETY: each `Atomic` is one of std's of that size, or transparently holds one.
        let cells = unsafe { Cells::new(start.cast(), len, size) };
        Self { position, cells, len, size, addresses: start.addr()..end.addr() }
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.addresses.start.max(other.addresses.start) < self.addresses.end.min(other.addresses.end)
    }

    /// Its bits as they are now, side by side.
    fn copy(&self) -> Vec<u64> {
        let mut words = vec![0; self.addresses.len().div_ceil(size_of::<u64>())];
        let copy = Cells::in_words(&mut words, self.len, self.size);
        (0..self.len).for_each(|at| _ = copy.try_update(at, |_| Some(self.cells.load(at))));
        words
    }

    /// Makes each change that there is between two of its copies.
    fn write_back(&self, before: &mut [u64], after: &mut [u64]) -> Result<(), Error> {
        let [before, after] = [before, after].map(|words| Cells::in_words(words, self.len, self.size));
        let is_written = (0..self.len).all(|at| {
            let (before, after) = (before.load(at), after.load(at));
            before == after || self.cells.try_update(at, |now| (now == before).then_some(after))
        });
        if is_written { Ok(()) } else { Err(Error::AtomicsChanged) }
    }
}

/// Calls `launch` with `slices`, of which `lent` are atomics, or with copies of those if `device` needs them.
#[inline]
pub fn launch_with_atomics(
    device: &Device,
    lent: &[Lent],
    slices: &mut [Slice],
    launch: impl FnOnce(&mut [Slice]) -> Result<(), Error>,
) -> Result<(), Error> {
    // The compiler takes it that no two memories overlap.
    if lent.iter().enumerate().any(|(at, later)| lent[..at].iter().any(|earlier| earlier.overlaps(later))) {
        return Err(Error::AtomicsOverlap);
    }
    if lent.is_empty() || device.backend().shares_host_atomics() {
        return launch(slices);
    }
    launch_on_copies(lent, slices, launch)
}

#[inline(never)]
fn launch_on_copies(
    lent: &[Lent],
    slices: &mut [Slice],
    launch: impl FnOnce(&mut [Slice]) -> Result<(), Error>,
) -> Result<(), Error> {
    // Launches on copies take turns, or one would undo what another has done.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let mut before: Vec<Vec<u64>> = lent.iter().map(Lent::copy).collect();
    let mut after = before.clone();
    let mut copied: Vec<Slice> =
        slices.iter_mut().map(|slice| std::mem::replace(slice, Slice::of::<u8>(&[]))).collect();
    for (lent, words) in lent.iter().zip(&mut after) {
        copied[lent.position] = Slice { len: lent.len, bytes: lent.addresses.len(), ..Slice::of_mut(words) };
    }
    launch(&mut copied)?;
    lent.iter()
        .zip(before.iter_mut().zip(&mut after))
        .try_for_each(|(lent, (before, after))| lent.write_back(before, after))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::atomic::{AtomicU32, Relaxed};
    use lanecast_compiler::interpret::Bytes;

    #[test]
    fn a_copy_never_undoes_what_another_thread_did() {
        let (device, atomics) = (Device::open("check").unwrap(), [1, 2].map(AtomicU32::new));
        let launch = |meanwhile: &AtomicU32| {
            launch_with_atomics(&device, &[Lent::new(0, &atomics)], &mut [Slice::of(&atomics)], |slices| {
                slices[0].write(0, &(atomics[0].load(Relaxed) + 10).to_le_bytes());
                meanwhile.fetch_add(100, Relaxed);
                Ok(())
            })
        };
        launch(&atomics[1]).unwrap();
        assert!(matches!(launch(&atomics[0]), Err(Error::AtomicsChanged)));
        assert_eq!(atomics.map(AtomicU32::into_inner), [111, 102]);
    }
}
