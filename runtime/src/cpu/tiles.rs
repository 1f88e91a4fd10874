//! Cutting a dispatch's iterations into boxes.

use std::ops::{Deref, Range};

const MAX_DIMENSIONS: usize = 3;

/// The last two axes are cut only at multiples of these.
pub type Grain = [u64; 2];

/// A box of iterations. It dereferences to `start, end` for each dimension.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    ranges: [[u64; 2]; MAX_DIMENSIONS],
    dimensions: usize,
}

impl Deref for Bounds {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        self.ranges[..self.dimensions].as_flattened()
    }
}

#[inline]
pub fn iterations(bounds: &[u64]) -> u64 {
    bounds.as_chunks().0.iter().fold(1, |count, &[start, end]| count.saturating_mul(end.saturating_sub(start)))
}

/// Whether the [`Space`] of these has more than one piece.
#[inline]
pub fn can_be_cut(bounds: &[u64], grain: Grain) -> bool {
    let grains = grain.into_iter().rev().chain([1]);
    bounds.as_chunks().0.iter().rev().zip(grains).any(|([start, end], grain)| end - start >= 2 * grain)
}

/// The iterations of a dispatch, of which there are some.
#[derive(Clone, Copy)]
pub struct Space {
    pub bounds: Bounds,
    grain: Grain,
}

impl Space {
    pub fn new(bounds: &[u64], grain: Grain) -> Self {
        let given = bounds.as_chunks().0;
        let ranges = std::array::from_fn(|axis| given.get(axis).copied().unwrap_or([0, 1]));
        Self { bounds: Bounds { ranges, dimensions: given.len() }, grain }
    }

    fn is_row(&self, axis: usize) -> bool {
        axis + 1 == self.bounds.dimensions
    }

    fn grain(&self, axis: usize) -> u64 {
        (axis + 2).checked_sub(self.bounds.dimensions).map_or(1, |position| self.grain[position])
    }

    /// The most pieces into which `axis` can be cut. The last takes what is left over, so that none is ragged.
    fn pieces(&self, axis: usize) -> u64 {
        let [start, end] = self.bounds.ranges[axis];
        ((end - start) / self.grain(axis)).max(1)
    }

    /// About one part in `parts`, and the rest. It must be one that [`can_be_cut`].
    pub fn split_off(self, parts: u64) -> (Bounds, Self) {
        /// Whole rows run fastest, so an outer axis with this many pieces will do.
        const PLENTY: u64 = 16;
        let axis = (0..self.bounds.dimensions).rev().max_by_key(|&axis| self.pieces(axis).min(PLENTY));
        let (axis, mut first, mut rest) = (axis.expect("a dimension"), self.bounds, self);
        let cut = first.ranges[axis][0] + (self.pieces(axis) / parts).max(1) * self.grain(axis);
        (first.ranges[axis][1], rest.bounds.ranges[axis][0]) = (cut, cut);
        (first, rest)
    }

    /// At most `most` tiles. They are whole rows if there are `enough` of those.
    pub fn tiles(self, enough: u32, most: u32) -> Tiles {
        let (mut counts, mut steps, mut before) = ([1; MAX_DIMENSIONS], [0; MAX_DIMENSIONS], 1);
        for axis in 0..self.bounds.dimensions {
            let allowed = if self.is_row(axis) && before >= enough { 1 } else { most / before };
            let pieces = self.pieces(axis).div_ceil(allowed.into());
            (counts[axis], steps[axis]) = ((self.pieces(axis) / pieces) as u32, pieces * self.grain(axis));
            before *= counts[axis];
        }
        Tiles { whole: self.bounds, counts, steps }
    }
}

/// A space in pieces of about one size, numbered in the order of their iterations.
pub struct Tiles {
    whole: Bounds,
    counts: [u32; MAX_DIMENSIONS],
    /// The length of a tile along each axis, but for the last, which goes on to the end.
    steps: [u64; MAX_DIMENSIONS],
}

impl Tiles {
    pub fn count(&self) -> u32 {
        self.counts.iter().product()
    }

    /// The few boxes that `tiles` make up.
    pub fn boxes(&self, mut tiles: Range<u32>) -> impl Iterator<Item = Bounds> {
        std::iter::from_fn(move || (!tiles.is_empty()).then(|| self.first_box(&mut tiles)))
    }

    /// Takes the largest box from the start of `tiles`.
    fn first_box(&self, tiles: &mut Range<u32>) -> Bounds {
        let (mut bounds, mut stride, mut within) = (self.whole, self.count(), tiles.start);
        for ((range, count), step) in bounds.ranges.iter_mut().zip(self.counts).zip(self.steps) {
            stride /= count;
            let (first, origin) = (within / stride, range[0]);
            within %= stride;
            let whole = if within == 0 { (tiles.len() as u32 / stride).min(count - first) } else { 0 };
            let after = first + whole.max(1);
            range[0] = origin + u64::from(first) * step;
            if after < count {
                range[1] = origin + u64::from(after) * step;
            }
            if whole > 0 {
                tiles.start += whole * stride;
                break;
            }
        }
        bounds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(bounds: Bounds) -> Vec<[u64; 3]> {
        let [z, y, x] = bounds.ranges.map(|[start, end]| start..end);
        assert!(iterations(&bounds) > 0, "{bounds:?}");
        let rows = z.flat_map(|z| y.clone().map(move |y| (z, y)));
        rows.flat_map(|(z, y)| x.clone().map(move |x| [z, y, x])).collect()
    }

    #[test]
    fn the_pieces_hold_each_iteration_once() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let dimensions = random.usize(1..=3);
            let bounds = (0..dimensions).flat_map(|_| [random.u64(..5), random.u64(5..[300, 40, 16][dimensions - 1])]);
            let bounds: Vec<u64> = bounds.collect();
            let mut space = Space::new(&bounds, [random.u64(1..4), random.u64(1..9)]);
            let (expected, mut found) = (points(space.bounds), Vec::new());
            if can_be_cut(&bounds, space.grain) {
                let first;
                (first, space) = space.split_off(random.u64(2..9));
                found.extend(points(first));
            }
            let most = random.u32(1..200);
            let (tiles, mut start) = (space.tiles(random.u32(1..50), most), 0);
            assert!(tiles.count() <= most);
            while start < tiles.count() {
                let end = random.u32(start + 1..=tiles.count());
                found.extend(tiles.boxes(start..end).flat_map(points));
                start = end;
            }
            found.sort_unstable();
            assert_eq!(found, expected, "{bounds:?}");
        }
    }

    #[test]
    fn a_space_may_have_more_iterations_than_can_be_counted() {
        let tiles = Space::new(&[0, u64::MAX, 1, u64::MAX, 2, u64::MAX], [1, 64]).tiles(8, 100);
        assert!(tiles.count() > 50);
        assert_eq!(*tiles.boxes(0..tiles.count()).next().unwrap(), [0, u64::MAX, 1, u64::MAX, 2, u64::MAX]);
    }
}
