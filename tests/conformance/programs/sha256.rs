//! SHA-256 of many 32-byte messages.

use crate::harness::{Unaligned, noise};
use lanecast::prelude::*;

/// The first 32 bits of the fractions of the primes' square or cube roots.
const fn roots<const N: usize>(degree: u32) -> [u32; N] {
    let (mut roots, mut found, mut candidate) = ([0; N], 0, 2u128);
    while found < N {
        let mut divisor = 2;
        while candidate % divisor != 0 {
            divisor += 1;
        }
        if divisor == candidate {
            let (mut root, mut bit) = (0u128, 1 << 36);
            while bit > 0 {
                if (root | bit).pow(degree) <= candidate << (32 * degree) {
                    root |= bit;
                }
                bit >>= 1;
            }
            roots[found] = root as u32;
            found += 1;
        }
        candidate += 1;
    }
    roots
}

const INITIAL: [u32; 8] = roots(2);
const K: [u32; 64] = roots(3);

#[device]
fn compress(state: &mut [u32; 8], block: &[u8; 64]) {
    let mut w = [0u32; 64];
    for (word, bytes) in w.iter_mut().zip(block.chunks_exact(4)) {
        *word = u32::from_be_bytes(bytes.try_into().unwrap());
    }
    for t in 16..64 {
        let s0 = w[t - 15].rotate_right(7) ^ w[t - 15].rotate_right(18) ^ (w[t - 15] >> 3);
        let s1 = w[t - 2].rotate_right(17) ^ w[t - 2].rotate_right(19) ^ (w[t - 2] >> 10);
        w[t] = w[t - 16].wrapping_add(s0).wrapping_add(w[t - 7]).wrapping_add(s1);
    }
    let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = *state;
    for (&k, &w) in K.iter().zip(&w) {
        let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
        let t1 = [h, s1, (e & f) ^ (!e & g), k, w].into_iter().fold(0, u32::wrapping_add);
        let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
        let t2 = s0.wrapping_add((a & b) ^ (a & c) ^ (b & c));
        (h, g, f, e, d, c, b, a) = (g, f, e, d.wrapping_add(t1), c, b, a, t1.wrapping_add(t2));
    }
    for (word, added) in state.iter_mut().zip([a, b, c, d, e, f, g, h]) {
        *word = word.wrapping_add(added);
    }
}

#[kernel]
fn sha256(messages: &[[u8; 32]], len: usize, digests: &mut [[u32; 8]]) {
    for i in parallel(0..messages.len()) {
        let mut block = [0u8; 64];
        block[..len].copy_from_slice(&messages[i][..len]);
        block[len] = 0x80;
        block[56..].copy_from_slice(&(len as u64 * 8).to_be_bytes());
        let mut state = INITIAL;
        compress(&mut state, &block);
        digests[i] = state;
    }
}

#[test]
fn hashes() {
    let mut messages = Unaligned::from_fn(70, |at| std::array::from_fn(|byte| noise(32 * at + byte) as u8));
    messages[0][..3].copy_from_slice(b"abc");
    let mut digests = Unaligned::filled(70, [0; 8]);
    agree!(sha256(&*messages, 3) => digests);
    assert_eq!([digests[0][0], digests[0][7]], [0xba78_16bf, 0xf200_15ad]);
}
