//! Branches, loops and jumps that differ between neighbouring lanes, and the order of evaluation.

use crate::harness::below;
use lanecast::prelude::*;
use std::ops::AddAssign;

#[device]
fn first_factor(n: u32) -> u32 {
    for factor in 2.. {
        if factor * factor > n {
            break;
        }
        if n.is_multiple_of(factor) {
            return factor;
        }
    }
    n
}

#[device]
fn next(counter: &mut usize) -> usize {
    *counter += 1;
    *counter
}

#[device]
fn add_at_next<T: AddAssign + From<u8>>(mut values: [T; 4], mut counter: usize) -> [T; 4] {
    values[next(&mut counter)] += T::from(next(&mut counter) as u8);
    values
}

lanewise! {
    fn loops_of_different_lengths(start: u32 = below(30)) -> u32 {
        let (mut n, mut steps) = (start + 1, 0);
        while n != 1 && steps < 20 {
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            steps += 1;
        }
        steps
    }

    fn return_from_inside_a_loop(n: u32 = below(100)) -> u32 {
        first_factor(n) * 100 + first_factor(n + 1)
    }

    #[allow(clippy::never_loop)]
    fn labels_with_values(n: u32 = below(12)) -> [u32; 2] {
        let mut sum = 0;
        let found = 'search: loop {
            'rows: for row in 0..4 {
                for column in 0..4 {
                    if column > row { continue 'rows }
                    sum += column;
                    if row * column == n { break 'search row * 10 + column }
                }
            }
            break 99;
        };
        let clipped = 'block: {
            if sum > 5 { break 'block 5 }
            sum + 1
        };
        [found, clipped]
    }

    fn ranges_at_their_limits(n: u32 = below(7)) -> [u32; 6] {
        let mut sums = [0; 6];
        for i in 255 - n as u8..=u8::MAX { sums[0] = sums[0] * 3 + i as u32 }
        for i in (i8::MIN..=i8::MIN + n as i8).rev() { sums[1] = sums[1] * 3 + i as u32 }
        for i in (2..n).rev() { sums[2] = sums[2] * 3 + i }
        for i in (-120..127i8).step_by(100 + 30 * n as usize) { sums[3] = sums[3] * 3 + i as u32 }
        for i in (3..=n).step_by(3) { sums[4] = sums[4] * 3 + i }
        for (position, i) in (4..=n).enumerate() { sums[5] += position as u32 * i }
        sums
    }

    fn late_initialisation_and_swaps(n: u32 = below(5)) -> [u32; 3] {
        let (mut a, mut b);
        if n > 2 { (a, b) = (1, n) } else { [a, _, b] = [n, 0, 2] }
        for _ in 0..n { (a, b) = (b, a + b) }
        let a_before = a;
        let a = a + 1;
        [a_before, a, b]
    }

    fn operands_are_evaluated_in_order(n: u32 = below(2)) -> [usize; 4] {
        let (mut x, mut values) = (n as usize, [0; 4]);
        let sum = x + next(&mut x) * 10;
        x = n as usize;
        values[next(&mut x)] = next(&mut x);
        x = n as usize;
        values[next(&mut x)] += next(&mut x) * 10;
        values[0] = sum;
        values
    }

    fn generic_compound_assignment_takes_its_place_first(n: u32 = below(2)) -> [u32; 4] {
        add_at_next([10, 20, 30, 40], n as usize)
    }

    #[allow(clippy::unnecessary_cast)]
    fn literals_take_the_types_that_rustc_infers(n: u32 = below(9)) -> [u64; 6] {
        let mut late = 1;
        late += n as u64;
        let (single, double) = (16_777_217.0_f32, 0.1 + 0.2);
        [late << 40, (7 / 2) as u64, 3_000_000_000 as u64, -128i8 as u64, single as u64 + b'a' as u64, (double * 1e17) as u64]
    }
}
