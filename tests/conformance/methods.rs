//! Std's methods on slices, arrays, `Option`, `Result` and `Ordering`, and its free functions.

use crate::harness::*;
use lanecast::prelude::*;
use std::cmp::{self, Ordering, Reverse, min};
use std::num::Wrapping;
use std::{array, mem};

#[device]
fn all_of(items: &[u32]) -> u32 {
    digest(items.iter().copied())
}

/// What `change` makes of a copy of `items`.
#[device]
fn changed(items: &[u32], change: impl FnOnce(&mut [u32])) -> u32 {
    let mut copy = [0; 8];
    copy[..items.len()].copy_from_slice(items);
    change(&mut copy[..items.len()]);
    all_of(&copy)
}

#[device]
fn found(result: Result<usize, usize>) -> u32 {
    result.unwrap_or_else(|at| at + 100) as u32
}

#[device]
fn small(item: usize) -> Result<u32, u32> {
    if item < 3 { Ok(item as u32) } else { Err(item as u32) }
}

on_slices! {
    fn slices_give_their_parts(a, b, n) {
        a.get(n).copied().unwrap_or(99) + 100 * a.first().unwrap_or(&99) + 10000 * a.last().unwrap_or(&99);
        digest([a.get(n..b.len()).map_or(0, all_of), a.get(n..).map_or(0, all_of), a.get(..n).map_or(0, all_of)]);
        digest([a.get(n..=b.len()).map_or(0, all_of), a.get(..=n).map_or(0, all_of)]);
        a.split_first().map_or(0, |(first, rest)| first + 12 * all_of(rest));
        a.split_last().map_or(0, |(last, rest)| last + 12 * all_of(rest));
        a.first_chunk().map_or(0, |pair: &[u32; 2]| digest(*pair)) + a.last_chunk::<3>().map_or(0, |chunk| chunk[n % 3]);
        a.split_at_checked(n).map_or(0, |(front, _)| all_of(front));
        all_of(a.split_at(n.min(a.len())).1);
        a.contains(&(n as u32)) as u32 + 2 * a.is_sorted() as u32 + 4 * a.starts_with(b) as u32 + 8 * a.ends_with(b) as u32;
        <[u32; 3]>::try_from(a).map_or(0, digest) + <&[u32; 2]>::try_from(b).map_or(0, |pair| pair[1]);
        digest(array::from_fn::<_, 5, _>(|at| (at * n) as u32).map(|item| item + 1));
    }

    fn slices_are_rearranged(a, b, n) {
        changed(a, |a| a.reverse());
        changed(a, |a| a.rotate_left(n.min(a.len())));
        changed(a, |a| a.rotate_right(n.min(a.len())));
        changed(a, |a| if a.len() > 6 { a.copy_within(2..5, n) });
        changed(a, |a| _ = a.get_mut(n).map(mem::take));
        changed(a, |a| {
            let (front, back) = a.split_at_mut(a.len() / 2);
            front.swap_with_slice(&mut back[..front.len()]);
            back.last_mut().into_iter().for_each(|last| *last += 20);
        });
    }

    fn slices_are_seen_as_arrays(a, b, n) {
        digest(a.as_chunks::<3>().0.iter().map(|&[x, y, z]| x + y * z)) + all_of(a.as_chunks::<3>().1);
        digest(*(if n < 2 { a } else { b }).as_chunks().0.get(n % 2).unwrap_or(&[7, 8]));
        a.as_chunks::<2>().0.as_chunks::<2>().0.last().map_or(0, |square| square[n % 2][1] + digest(square[0]));
        a.split_first_chunk().map_or(0, |(&[x, y], rest)| x * y + all_of(rest));
        changed(a, |a| {
            let (pairs, rest) = a.as_chunks_mut::<2>();
            pairs.sort();
            pairs.iter_mut().for_each(|pair| *pair = [pair[1], pair[0] + rest.len() as u32]);
        });
        changed(a, |a| _ = a.last_chunk_mut().map(|last| *last = [20, 30]));
        changed(a, |a| _ = <&mut [u32; 3]>::try_from(a).map(|all| all.reverse()));
    }

    fn arrays_are_seen_as_their_elements(a, b, n) {
        all_of(a.as_chunks::<3>().0.as_flattened()) + b.as_chunks::<2>().0.as_flattened().get(3).unwrap_or(&99);
        [[1, n as u32, 3], [a.len() as u32, 5, 6]].as_flattened()[n];
        {
            let mut grid = [[n as u32; 7]; 3];
            grid.as_flattened_mut()[n * 4..][..b.len().min(4)].clone_from_slice(&b[..b.len().min(4)]);
            *grid.each_mut()[n % 3] = [9; 7];
            digest(grid.each_ref().map(|row| all_of(row)))
        };
        digest(a.array_windows().rev().map(|[x, y, z]| x + y * z)) + a.split_last_chunk::<2>().map_or(0, |(rest, _)| all_of(rest));
        changed(a, |a| match a.get_disjoint_mut([n, b.len()]) {
            Ok([x, y]) => mem::swap(x, y),
            Err(error) => a.fill((error == std::slice::GetDisjointMutError::IndexOutOfBounds) as u32),
        });
    }

    fn slices_are_cut_where_something_is_found(a, b, n) {
        digest(a.split(|&item| item < 4).map(all_of));
        digest(a.chunk_by(|x, y| x < y).map(all_of));
        a.strip_prefix(&[n as u32]).map_or(0, all_of) + a.strip_suffix(&b[..b.len() / 3]).map_or(0, all_of);
        a.is_sorted_by(|x, y| x > y) as u32 + 2 * b.is_sorted_by_key(|item| item / 6) as u32 + 4 * a.iter().is_sorted() as u32;
        {
            let text = &b" \tAb aB \xff\n "[n..(a.len() + 4).min(11)];
            let (words, is_ascii) = (text.trim_ascii(), text.is_ascii());
            words.len() as u32 + 20 * words.eq_ignore_ascii_case(b"ab AB") as u32 + 40 * is_ascii as u32
        };
    }

    fn slices_are_sorted_and_searched(a, b, n) {
        changed(a, |a| a.sort());
        changed(a, |a| a.sort_by_key(|item| Reverse(item / 4)));
        changed(a, |a| a.sort_unstable_by(|a, b| (b / 4).cmp(&(a / 4)).then((a % 2).cmp(&(b % 2)))));
        changed(a, |a| if n < a.len() {
            let nth = *a.select_nth_unstable(n).1;
            a.fill(nth);
        });
        {
            let mut long: [u32; 27] = array::from_fn(|at| (at * at * n + a.len() * at) as u32 % 23);
            long.sort_unstable();
            digest([all_of(&long), found(long.binary_search(&(b.len() as u32))), long.partition_point(|&at| at < 9) as u32])
        };
    }

    fn options_and_results_have_their_methods(a, b, n) {
        a.first().copied().filter(|&item| item > 3).xor(b.first().copied()).unwrap_or_default();
        a.first().zip(b.last()).map_or_else(|| 99, |(a, b)| a * b) + a.get(n).is_none_or(|&item| item > 4) as u32;
        a.get(n).and(b.get(n)).or(a.first()).and_then(|item| item.checked_sub(2)).ok_or(7).unwrap_or_else(|e| e * 9);
        {
            let mut held = a.first().copied();
            *held.get_or_insert(50) += 1;
            digest([held.replace(3).unwrap(), held.take().unwrap(), held.is_none() as u32, *held.insert(n as u32)])
        };
        small(n).and_then(|n| small(a.len()).map(|len| len + n)).map_err(|e| e + 10).map_or_else(|e| e, |ok| ok * 2);
        small(n).or_else(|_| small(b.len())).ok().unwrap_or(99) + 100 * small(n).is_err_and(|e| e == 4) as u32;
        a.len().cmp(&n).then_with(|| b.len().cmp(&n)).reverse() as u32;
        cmp::max(a.len(), n) as u32 + 10 * min(a.first().unwrap_or(&9), b.first().unwrap_or(&8));
    }
}

const FLOATS: [f32; 9] = [0.0, -0.0, 1.5, -1.5, f32::MAX, f32::MIN, f32::INFINITY, f32::NAN, -f32::NAN];

lanewise! {
    fn bytes_are_ascii(byte: u8 = |at| at as u8) -> [bool; 8] {
        [
            byte.is_ascii_alphanumeric(),
            byte.is_ascii_whitespace(),
            byte.is_ascii_hexdigit(),
            byte.is_ascii_punctuation(),
            byte.is_ascii_control(),
            byte.is_ascii(),
            byte.eq_ignore_ascii_case(&(byte ^ 32)),
            byte.to_ascii_uppercase() == byte,
        ]
    }

    fn wrapping_has_its_operators(a: i8 = |at| (at * 8) as i8, b: i8 = |at| (at / 32 * 2) as i8 - 5) -> [i8; 5] {
        let (a, b, mut c) = (Wrapping(a), Wrapping(b), Wrapping(a));
        c *= 77;
        c ^= b;
        c <<= b.0 as usize;
        [a / b + a % b, -a - !b, (a >> 9) & c | b, c, a.max(b)].map(|Wrapping(value)| value)
    }

    fn methods_that_borrow_a_scalar_take_a_reference(byte: u8 = |at| at as u8) -> [bool; 2] {
        let least = [byte as f32, 70.0].into_iter().min_by(|a, b| a.total_cmp(b));
        [least == Some(70.0), [byte].iter().all(|byte| byte.is_ascii_digit())]
    }

    fn floats_are_ordered(a: f32 = |at| FLOATS[at % 9], b: f32 = |at| FLOATS[at / 9 % 9]) -> [f32; 4] {
        let number = |order: Ordering| order as i8 as f32;
        let swapped = f32::from_be_bytes((a.max(1.0) + 0.1).to_le_bytes()).to_bits() as f32;
        [number(a.total_cmp(&b)), a.partial_cmp(&b).map_or(9.0, number), a.midpoint(b), swapped]
    }
}

#[test]
fn a_parallel_loop_writes_large_chunks() {
    #[kernel]
    fn rotate(items: &mut [u16]) {
        for chunk in parallel(items.as_chunks_mut::<70>().0.iter_mut()) {
            let old = *chunk;
            *chunk = array::from_fn(|at| old[(at + 1) % 70]);
        }
    }
    let mut items = Unaligned::from_fn(1500, |at| at as u16);
    agree!(rotate() => items);
}

#[test]
fn a_long_sort_is_stable_and_less_than_quadratic() {
    #[kernel]
    fn sort(items: &mut [u32], comparisons: &mut [usize]) {
        items.sort_by(|a, b| {
            comparisons[0] += 1;
            (a >> 16).cmp(&(b >> 16))
        });
    }
    for (len, keys) in [(21, 5), (32, 1000), (33, 3), (100, 9), (257, 40), (500, 1000)] {
        let items: Vec<u32> = (0..len).map(|at| below(keys)(at) << 16 | at as u32).collect();
        let mut expected = items.clone();
        sort(&mut expected, &mut [0]);
        for device in devices() {
            let (mut items, mut comparisons) = (items.clone(), [0]);
            sort::launch(device, &mut items, &mut comparisons).unwrap();
            assert_eq!(items, expected, "{device:?}");
            assert!(comparisons[0] < len * len.ilog2().pow(2) as usize, "{device:?}: {comparisons:?} for {len}");
        }
    }
}

#[test]
fn methods_of_slices_panic_as_std_does() {
    #[kernel]
    fn misuse(which: u8, five: usize, items: &mut [u32]) {
        match which {
            0 => _ = items.split_at(five),
            1 => items.copy_from_slice(&[1, 2]),
            2 => items.rotate_left(five),
            3 => items.rotate_right(five),
            4 => items.copy_within(0..2, five),
            5 => items.copy_within(1..five, 0),
            6 => _ = items.select_nth_unstable(five),
            7 => _ = items.as_chunks::<0>(),
            _ => items.swap_with_slice(&mut [1]),
        }
    }
    for which in 0..9 {
        faults!(misuse(which, 5, &mut [0; 3]));
    }
}

#[test]
fn unwrapping_an_error_faults_without_showing_it() {
    #[kernel]
    fn narrow(wide: u32) -> u8 {
        wide.try_into().unwrap()
    }
    agree!(narrow(255));
    let (plain, ..) = panic_of(|| _ = narrow(256));
    for device in devices() {
        let Err(lanecast::Error::Fault(fault)) = narrow::launch(device, 256) else { panic!("{device:?}") };
        assert_eq!(format!("{}: TryFromIntError(())", fault.message), plain);
    }
}
