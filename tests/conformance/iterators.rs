//! Iterators: what they give, what they leave, and which closures they call.

use crate::harness::*;
use lanecast::prelude::*;
use std::cmp::Reverse;
use std::iter;
use std::ops::ControlFlow;

#[device]
fn pair((a, b): (usize, u32)) -> u32 {
    a as u32 * 100 + b
}

#[device]
fn evens(items: &[u32]) -> impl Iterator<Item = u32> {
    items.iter().copied().filter(|item| item % 2 == 0)
}

#[device]
fn total<T: iter::Sum>(items: impl Iterator<Item = T>) -> T {
    items.sum()
}

#[device]
struct Collatz(u32);

#[device]
impl Iterator for Collatz {
    type Item = u32;

    fn next(&mut self) -> Option<Self::Item> {
        self.0 = if self.0.is_multiple_of(2) { self.0 / 2 } else { 3 * self.0 + 1 };
        (self.0 > 4).then_some(self.0)
    }
}

#[device]
struct Doubled<I>(I);

#[device]
impl<I: Iterator<Item = u32>> Iterator for Doubled<I> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0.next().map(|item| 2 * item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl DoubleEndedIterator for Collatz {
    fn next_back(&mut self) -> Option<u32> {
        None
    }
}

/// Evaluates `$body`, in which `$seen` notes the items that it is called on. Both go into the result.
macro_rules! traced {
    ($($name:ident($a:ident, $b:ident, $n:ident, $seen:ident) = $body:expr;)*) => {$(
        #[device]
        fn $name($a: &[u32], $b: &[u32], $n: usize) -> u32 {
            _ = ($b, $n);
            let mut trace = 0u32;
            let $seen = |item: &u32| {
                trace = trace.wrapping_mul(13) + item + 1;
                *item
            };
            let result: u32 = $body;
            result ^ trace.rotate_left(16)
        }
    )*};
}

traced! {
    skipped(a, b, n, seen) = digest(a.iter().map(seen).skip(n));
    taken(a, b, n, seen) = digest(a.iter().map(seen).take(n));
    stepped(a, b, n, seen) = digest(a.iter().map(seen).step_by(n + 1).take(2));
    skipped_backwards(a, b, n, seen) = digest(a.iter().map(seen).skip(n).rev());
    taken_backwards(a, b, n, seen) = digest(a.iter().map(seen).take(n).rev());
    stepped_backwards(a, b, n, seen) = digest(a.iter().map(seen).step_by(n + 1).rev());
    zipped(a, b, n, seen) = digest(a.iter().map(seen).zip(b).map(|(a, b)| a * b));
    zipped_backwards(a, b, n, seen) = digest(a.iter().map(seen).zip(b).rev().map(|(a, b)| a * b));
    zipped_twice(a, b, n, seen) = digest(a.iter().map(seen).enumerate().zip(b).zip(n..4).rev().map(|((a, b), _)| pair(a) * b));
    zipped_after_a_filter(a, b, n, seen) = digest(a.iter().map(seen).filter(|&a| a > 2).zip(b).map(|(a, b)| a * b));
    counted_backwards(a, b, n, seen) = digest(a.iter().map(seen).enumerate().rev().map(pair));
    cut_short(a, b, n, seen) = a.iter().map(seen).any(|item| item > 8) as u32;
    ended(a, b, n, seen) = digest(a.iter().map(seen).take_while(|&item| item < 9));
}

on_slices! {
    fn indexed_adapters_compose(a, b, n) {
        a.iter().zip(b).map(|(a, b)| a * b).sum();
        digest(a.iter().copied().enumerate().skip(n).step_by(2).rev().map(pair));
        digest(a.iter().rev().take(n).cloned());
        digest(a.iter().zip(b.iter().rev()).zip(3..9).map(|((a, b), c)| a + b * c));
        digest(a.chunks(n + 1).map(|chunk| chunk.iter().sum::<u32>() + chunk.len() as u32));
        digest(a.chunks_exact(n + 1).rev().map(|chunk| chunk[n]));
        digest(a.chunks_exact(3).remainder().iter().copied());
        digest(a.windows(n + 1).map(|window| window[0] * 2 + window[n]));
        digest([n as u32, 7, 9].into_iter().skip(n));
        digest(a.rchunks(n + 1).map(|chunk| chunk[0] + chunk.len() as u32));
        a.iter().skip(n).len() as u32;
    }

    fn ranges_reach_their_limits(a, b, n) {
        digest((250 + n as u8..=255).map(u32::from));
        digest((-128..=n as i8 - 126).rev().map(|item| item as u32));
        digest((a.len() as i32 - 3..b.len() as i32).step_by(n + 1).rev().map(|item| item as u32));
        digest((0..=255u8).step_by(n * 40 + 50).map(u32::from));
        digest((n as u32..).step_by(3).take(a.len()));
        digest((1..).zip(a).map(|(count, item)| count * item));
        (n..a.len()).len() as u32 + 10 * (n..=b.len()).count() as u32;
        (2..n).contains(&a.len()) as u32 + 2 * (n..=4).contains(&b.len()) as u32 + 4 * (n..a.len()).is_empty() as u32;
    }

    fn sequential_adapters_compose(a, b, n) {
        digest(evens(a).chain(b.iter().copied()).enumerate().map(pair));
        digest(a.iter().chain(b).rev().skip(n).copied());
        digest(a.iter().filter_map(|item| item.checked_sub(4)).zip(evens(b)).map(|(a, b)| a * 12 + b));
        digest(a.iter().copied().skip_while(|&item| item < 6).map_while(|item| 10u32.checked_sub(item)));
        digest(a.iter().scan(0, |sum, item| {
            *sum += item;
            (*sum < 30).then_some(*sum)
        }));
        digest(a.iter().flat_map(|&item| item..8).take(n * 3));
        digest(a.chunks(3).flatten().rev().copied());
        digest(a.iter().flat_map(|&item| (item > 3).then_some(item)));
        digest(a.iter().copied().cycle().take(n * 3));
    }

    fn closures_are_called_when_std_calls_them(a, b, n) {
        skipped(a, b, n);
        taken(a, b, n);
        stepped(a, b, n);
        skipped_backwards(a, b, n);
        taken_backwards(a, b, n);
        stepped_backwards(a, b, n);
        zipped(a, b, n);
        zipped_backwards(a, b, n);
        zipped_twice(a, b, n);
        zipped_after_a_filter(a, b, n);
        counted_backwards(a, b, n);
        cut_short(a, b, n);
        ended(a, b, n);
    }

    fn consumers_pick_the_same_items(a, b, n) {
        a.iter().max().map_or(99, |item| *item) + 100 * evens(b).min().unwrap_or(99);
        a.iter().copied().enumerate().max_by_key(|&(_, item)| item / 3).map_or(0, pair);
        a.iter().copied().enumerate().min_by_key(|&(_, item)| item / 3).map_or(0, pair);
        a.iter().copied().enumerate().max_by(|a, b| (a.1 / 3).cmp(&(b.1 / 3))).map_or(0, pair);
        a.iter().copied().enumerate().min_by(|a, b| (a.1 / 3).cmp(&(b.1 / 3))).map_or(0, pair);
        a.iter().position(|&item| item > 7).unwrap_or(99) as u32;
        a.iter().rposition(|&item| item > 7).unwrap_or(99) as u32;
        *a.iter().find(|&&item| item > 7).unwrap_or(&99) + 100 * a.iter().rfind(|&&item| item < 5).unwrap_or(&99);
        evens(a).last().unwrap_or(99) + 100 * evens(a).nth(n).unwrap_or(99) + 10000 * evens(a).count() as u32;
        a.iter().rfold(0, |total, item| total * 3 + item) + b.iter().product::<u32>() + total(evens(a));
        evens(a).reduce(|a, b| a * 2 + b).unwrap_or(99) + b.iter().all(|&item| item < 10) as u32;
        a.iter().map(|&item| item as f32 * -0.0).sum::<f32>().to_bits();
    }

    fn consumers_stop_early_and_compare(a, b, n) {
        a.iter().try_fold(30u32, |left, &item| left.checked_sub(item)).unwrap_or(99);
        a.iter().try_for_each(|&item| if item < 9 { Ok(()) } else { Err(item) }).err().unwrap_or(99);
        {
            let mut items = evens(a);
            let flow = items.try_fold(0, |sum, item| match sum + item {
                sum @ 0..9 => ControlFlow::Continue(sum),
                sum => ControlFlow::Break(sum as f32),
            });
            digest([flow.break_value().unwrap_or(0.0) as u32, flow.continue_value().unwrap_or(99), digest(items)])
        };
        a.iter().take(n).eq(&a[..a.len() / 2]) as u32 + 2 * evens(a).ne(evens(a).take(n)) as u32;
        a.iter().eq(a.iter().rev()) as u32 + 2 * evens(a).take(n).eq(evens(b)) as u32;
        a.iter().copied().enumerate().max_by_key(|&(at, item)| (item / 4, Reverse(at))).map_or(0, pair);
        evens(a).map(Reverse).max().map_or(99, |Reverse(least)| least);
    }

    fn iterators_go_on_from_where_they_were_left(a, b, n) {
        {
            let mut items = a.iter().copied();
            let head = digest(items.by_ref().take_while(|&item| item < 8));
            digest([head, items.next_back().unwrap_or(99), items.nth(n).unwrap_or(99), digest(items)])
        };
        {
            let mut items = a.iter().flat_map(|&item| 0..item % 4).chain(evens(b));
            for item in &mut items {
                if item == 2 {
                    break;
                }
            }
            digest([items.next().unwrap_or(99), digest(items)])
        };
        {
            let (mut a, mut b, mut merged) = (a.iter().peekable(), b.iter().peekable(), 0u32);
            while let Some(&&limit) = b.peek() {
                merged = merged.wrapping_mul(7) + a.next_if(|&&item| item < limit).or_else(|| b.next()).unwrap();
            }
            merged + a.len() as u32
        };
        {
            let mut range = 250..=255u8;
            digest([range.nth(n).unwrap() as u32, range.nth_back(n).unwrap_or(0) as u32, range.count() as u32])
        };
        digest(if n > 2 { a.iter() } else { b[..b.len() / 2].iter() }.copied());
    }

    fn iterators_come_from_functions_and_from_impls(a, b, n) {
        digest(Collatz(a.len() as u32 + 5).skip(n).zip(b).map(|(a, b)| a + b));
        digest(Doubled(evens(a)));
        digest(iter::once(n as u32).chain(iter::repeat(3)).take(a.len()));
        digest(iter::successors(Some(n as u32 + 1), |item| item.checked_mul(300)));
        digest(iter::repeat_n(2, n).chain(a.first().iter().map(|item| **item)).fuse());
        iter::zip(a, b).filter(|(a, b)| a < b).count() as u32;
        {
            let mut count = 0;
            digest(iter::from_fn(move || {
                count += 2;
                (count < n * 3).then_some(count as u32)
            }))
        };
    }
}

#[test]
fn items_can_be_written_through() {
    #[kernel]
    fn running_totals(input: &[f32], out: &mut [f32]) {
        let mut total = 0.0;
        out.iter_mut().zip(input).rev().for_each(|(out, item)| {
            total += item;
            *out = total;
        });
        for (index, chunk) in out.chunks_mut(3).enumerate() {
            chunk[0] += index as f32;
        }
        out.chunks_exact_mut(4).into_remainder().fill(-1.0);
    }
    let input: Vec<f32> = (0..9).map(|item| item as f32 * 0.3).collect();
    let mut out = Unaligned::filled(11, 0.0);
    agree!(running_totals(&input) => out);
}

#[test]
fn an_iterator_can_refer_to_a_large_array() {
    #[device]
    #[derive(Clone, Copy)]
    struct Table {
        scale: u32,
        entries: [u32; 40],
    }

    #[kernel]
    fn look_up(table: &Table, keys: &[u32]) -> u32 {
        let doubled = table.entries.map(|entry| entry * 2);
        let scaled = keys.iter().map(|&key| table.entries[key as usize] * table.scale);
        digest(scaled.zip(doubled.iter().rev()).map(|(a, b)| a + b))
    }
    let keys: Vec<u32> = (0..50).map(below(40)).collect();
    agree!(look_up(&Table { scale: 3, entries: std::array::from_fn(below(1000)) }, &keys));
}

#[test]
fn adapters_panic_as_std_does() {
    #[kernel]
    fn adapt(items: &[u32], which: u8, zero: usize) -> usize {
        match which {
            0 => items.iter().step_by(zero).count(),
            1 => items.chunks(zero).count(),
            2 => items.chunks_exact(zero).count(),
            3 => items.windows(zero).count(),
            _ => items.iter().position(|&item| item == 9).expect("no {nine}"),
        }
    }
    for which in 0..5 {
        faults!(adapt(&[1, 2], which, 0));
    }
}

#[test]
fn an_unmarked_way_to_iterate_is_refused() {
    #[kernel]
    fn backwards(start: u32) -> Option<u32> {
        Collatz(start).next_back()
    }
    refused!(backwards(7), "only from the front", "Collatz(start).next_back()");
}
