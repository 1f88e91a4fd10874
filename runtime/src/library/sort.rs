//! Sorting and searching slices.

use super::slice::{element, element_mut, part};
use lanecast_macros::library;
use std::cmp::Ordering;

/// Up to this length std's unstable sort is an insertion sort too, so even equal elements end in the same order.
const SHORT: usize = 20;
/// A merge sort leaves a block of this length to an insertion sort.
const LEAST_BLOCK: usize = 16;

#[library]
impl<T> Sorting<T> for [T] {
    fn sort(&mut self)
    where
        T: Ord,
    {
        stable_sort(self, |a, b| *a < *b);
    }

    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        stable_sort(self, |a, b| compare(a, b).is_lt());
    }

    fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        stable_sort(self, |a, b| key(a) < key(b));
    }

    fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        unstable_sort(self, |a, b| *a < *b);
    }

    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        unstable_sort(self, |a, b| compare(a, b).is_lt());
    }

    fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        unstable_sort(self, |a, b| key(a) < key(b));
    }

    fn select_nth_unstable(&mut self, index: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord,
    {
        select(self, index, |a, b| *a < *b)
    }

    fn select_nth_unstable_by<F: FnMut(&T, &T) -> Ordering>(
        &mut self,
        index: usize,
        mut compare: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        select(self, index, |a, b| compare(a, b).is_lt())
    }

    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.windows(2).all(|pair| pair[0] <= pair[1])
    }

    fn is_sorted_by<'a, F: FnMut(&'a T, &'a T) -> bool>(&'a self, mut are_in_order: F) -> bool
    where
        T: 'a,
    {
        self.windows(2).all(|pair| are_in_order(&pair[0], &pair[1]))
    }

    fn is_sorted_by_key<'a, F: FnMut(&'a T) -> K, K: PartialOrd>(&'a self, key: F) -> bool
    where
        T: 'a,
    {
        self.iter().is_sorted_by_key(key)
    }

    /// It probes just where std does, so it finds the same one of several equal elements.
    fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(&'a self, mut compare: F) -> Result<usize, usize>
    where
        T: 'a,
    {
        if self.is_empty() {
            return Err(0);
        }
        let (mut base, mut size) = (0, self.len());
        while size > 1 {
            let mid = base + size / 2;
            base = if compare(element(self, mid)).is_gt() { base } else { mid };
            size -= size / 2;
        }
        let order = compare(element(self, base));
        if order.is_eq() { Ok(base) } else { Err(base + order.is_lt() as usize) }
    }

    fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|element| element.cmp(wanted))
    }

    fn binary_search_by_key<'a, B: Ord, F: FnMut(&'a T) -> B>(&'a self, wanted: &B, mut key: F) -> Result<usize, usize>
    where
        T: 'a,
    {
        self.binary_search_by(|element| key(element).cmp(wanted))
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, mut is_before: P) -> usize {
        let found =
            self.binary_search_by(|element| if is_before(element) { Ordering::Less } else { Ordering::Greater });
        found.unwrap_or_else(|point| point)
    }
}

/// It is stable, and needs no other memory.
#[library]
fn insertion_sort<T>(elements: &mut [T], is_less: impl Fn(&T, &T) -> bool) {
    for sorted in 1..elements.len() {
        let (next, mut hole) = (*element(elements, sorted), sorted);
        while hole > 0 && is_less(&next, element(elements, hole - 1)) {
            *element_mut(elements, hole) = *element(elements, hole - 1);
            hole -= 1;
        }
        *element_mut(elements, hole) = next;
    }
}

#[library]
fn stable_sort<T>(elements: &mut [T], is_less: impl Fn(&T, &T) -> bool) {
    if elements.len() <= SHORT { insertion_sort(elements, is_less) } else { merge_sort(elements, is_less) }
}

/// Merges in place, in O(n log² n). Two runs are merged by dividing them into ever smaller blocks, each of two runs.
/// A block shows where its runs meet, so that needs no stack.
#[library]
fn merge_sort<T>(elements: &mut [T], is_less: impl Fn(&T, &T) -> bool) {
    let mut merged = LEAST_BLOCK;
    loop {
        for block in elements.chunks_mut(LEAST_BLOCK) {
            insertion_sort(block, is_less);
        }
        if merged >= elements.len() {
            break;
        }
        merged *= 2;
        let mut size = merged;
        while size > LEAST_BLOCK {
            for block in elements.chunks_mut(size) {
                divide(block, size / 2, is_less);
            }
            size /= 2;
        }
    }
}

/// Given up to two sorted runs, moves the `half` least elements to the front, and leaves up to two on each side.
#[library]
fn divide<T>(block: &mut [T], half: usize, is_less: impl Fn(&T, &T) -> bool) {
    let len = block.len();
    let mut second = 1;
    while second < len && !is_less(element(block, second), element(block, second - 1)) {
        second += 1;
    }
    if (second == len) | (len <= half) {
        return;
    }
    // How many of the first run stay in front. They win ties.
    let (mut kept, mut most) = (half.saturating_sub(len - second), half.min(second));
    while kept < most {
        let middle = (kept + most) / 2;
        if is_less(element(block, second + half - middle - 1), element(block, middle)) {
            most = middle;
        } else {
            kept = middle + 1;
        }
    }
    let exchanged: &mut [T] = part(block, kept, second + half - 2 * kept);
    exchanged.rotate_left(second - kept);
}

#[library]
fn unstable_sort<T>(elements: &mut [T], is_less: impl Fn(&T, &T) -> bool) {
    if elements.len() <= SHORT { insertion_sort(elements, is_less) } else { heapsort(elements, is_less) }
}

/// One loop first builds the heap and then empties it, so that `is_less` is pasted in no more than it must be.
#[library]
fn heapsort<T>(elements: &mut [T], is_less: impl Fn(&T, &T) -> bool) {
    let len = elements.len();
    let exchange = |a, b| {
        let (a, b) = (element_mut(elements, a), element_mut(elements, b));
        (*a, *b) = (*b, *a);
    };
    for round in (0..len + len / 2).rev() {
        let (mut node, heap) = (round.saturating_sub(len), round.min(len));
        if round < len {
            exchange(0, round);
        }
        while 2 * node + 1 < heap {
            let left = 2 * node + 1;
            let child =
                left + (left + 1 < heap && is_less(element(elements, left), element(elements, left + 1))) as usize;
            if !is_less(element(elements, node), element(elements, child)) {
                break;
            }
            exchange(node, child);
            node = child;
        }
    }
}

/// Std leaves the order on each side open, and a sorted one will do.
#[library]
fn select<T>(elements: &mut [T], index: usize, is_less: impl Fn(&T, &T) -> bool) -> (&mut [T], &mut T, &mut [T]) {
    let len = elements.len();
    assert!(index < len, "partition_at_index index {index} greater than length of slice {len}");
    unstable_sort(elements, is_less);
    (part(elements, 0, index), element_mut(elements, index), part(elements, index + 1, len - index - 1))
}
