//! The Levenshtein distance from one word to each of many, which are packed end to end.

use crate::harness::Unaligned;
use lanecast::prelude::*;
use std::cmp::min;

#[device]
fn distance(a: &[u8], b: &[u8]) -> u32 {
    match (a, b) {
        ([], rest) | (rest, []) => return rest.len() as u32,
        _ => assert!(b.len() < 24, "a word of {} letters is too long", b.len()),
    }
    let mut row: [u32; 24] = core::array::from_fn(|j| j as u32);
    for (i, &x) in (1..).zip(a) {
        let mut diagonal = std::mem::replace(&mut row[0], i);
        for (j, y) in b.iter().enumerate() {
            let substitution = diagonal + u32::from(!x.eq_ignore_ascii_case(y));
            diagonal = row[j + 1];
            row[j + 1] = min(substitution, min(row[j], diagonal) + 1);
        }
    }
    row[b.len()]
}

#[kernel]
fn distances(query: &[u8], letters: &[u8], starts: &[u32], out: &mut [u32]) -> Option<u32> {
    for word in parallel(0..out.len()) {
        out[word] = distance(query, &letters[starts[word] as usize..starts[word + 1] as usize]);
    }
    parallel(out.iter()).map(|&distance| distance).min()
}

#[test]
fn measures() {
    let words = ["sitting", "", "Kitten", "mitten", "a", "kitchenette", "smitten"].repeat(5);
    let ends = words.iter().scan(0, |end, word| {
        *end += word.len() as u32;
        Some(*end)
    });
    let (starts, letters): (Vec<u32>, _) = ([0].into_iter().chain(ends).collect(), words.concat());
    let mut out = Unaligned::filled(words.len(), 9);
    assert_eq!(agree!(distances(b"kitten", letters.as_bytes(), &starts) => out), Some(0));
    assert_eq!(out[..4], [3, 6, 0, 1]);
}
