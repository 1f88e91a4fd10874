//! Structs, tuples, arrays and slices: as locals, as arguments and results, and in Rust's layout in memory.

use crate::harness::{LENGTHS, Unaligned, below, noise};
use lanecast::prelude::*;

/// Rust reorders these fields, and pads them.
#[device]
#[derive(Clone, Copy, Debug, Default)]
struct Particle {
    is_alive: bool,
    mass: f64,
    colour: [u8; 3],
    velocity: float4,
    history: [Sample; 3],
}

#[device]
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
struct Sample(i8, [i16; 2], u32);

fn particle(seed: usize) -> Particle {
    let bits = noise(seed);
    let sample = |shift: u32| Sample((bits >> shift) as i8, [(bits >> shift) as i16, -3], (bits >> shift) as u32);
    Particle {
        is_alive: bits & 1 == 0,
        mass: (bits % 100) as f64,
        colour: [bits as u8, 2, 3],
        velocity: float4::splat(seed as f32),
        history: [sample(1), sample(9), sample(17)],
    }
}

const SQUARES: [u16; 40] = {
    let (mut squares, mut i) = ([0; 40], 0);
    while i < 40 {
        squares[i] = (i * i) as u16;
        i += 1;
    }
    squares
};

const POINTERS: [&u32; 20] = [&7; 20];

static WEIGHTS: [[i32; 3]; 3] = [[1, 2, 3], [4, 5, 6], [7, 8, 9]];

const SAMPLES: [Sample; 6] = [
    Sample(0, [1, 2], 3),
    Sample(-4, [5, 6], 7),
    Sample(8, [9, 10], 11),
    Sample(-12, [13, 14], 15),
    Sample(16, [17, 18], 19),
    Sample(20, [-21, 22], 23),
];

#[device]
fn total(values: &[u32]) -> u32 {
    let mut total = 0;
    for value in values {
        total = total * 3 + value;
    }
    total
}

#[device]
fn bumped<const N: usize>(mut values: [u32; N], at: usize) -> [u32; N] {
    values[at % N] += 1;
    values
}

lanewise! {
    fn structs_are_read_and_written_whole(old: Particle = particle, n: u32 = below(3)) -> Particle {
        let mut new = Particle { mass: old.mass * 0.5, is_alive: !old.is_alive, ..old };
        new.history[n as usize].1[n as usize % 2] += old.history[2 - n as usize].0 as i16;
        new.colour[n as usize] = 9;
        if old.is_alive { new } else { old }
    }

    fn tuples_nest_and_come_apart(n: u32 = below(9)) -> [u32; 3] {
        let mut pair = (n, (n + 1, [n + 2, 7]), ());
        pair.1.1[0] *= 2;
        let (first, (second, [third, ..]), ..) = pair;
        [first, second, third]
    }

    fn constant_tables(n: u32 = below(36)) -> [i32; 4] {
        let n = n as usize;
        let Sample(a, [b, _], c) = SAMPLES[n % 6];
        [SQUARES[n] as i32 + SQUARES[39] as i32, WEIGHTS[n % 3][n / 12], a as i32 + b as i32, c as i32]
    }

    fn a_temporary_that_is_changed_leaves_its_source_alone(n: u32 = below(20)) -> [u32; 3] {
        let original = bumped([n; 20], 0);
        let changed = &mut { original }[n as usize];
        *changed += 5;
        let first = if n < 10 { *POINTERS[n as usize] } else { 0 };
        [*changed, original[n as usize], first + POINTERS[n as usize]]
    }

    fn nested_arrays_take_run_time_indices(n: u32 = below(20)) -> u32 {
        let (mut grid, row, column) = ([[0; 5]; 4], n as usize / 5, n as usize % 5);
        grid[row][column] = 7;
        grid[3 - row] = [n, 1, 2, 3, 4];
        grid[row].swap(0, column);
        total(&grid[row]) + total(&grid[1])
    }

    fn subslices_of_locals(n: u32 = below(5)) -> [u32; 5] {
        let (mut values, n) = ([1, 2, 3, 4, n], n as usize);
        for (position, value) in values[n..].iter_mut().enumerate() { *value += position as u32 }
        let chosen: &[u32] = if n < 2 { &[8, 9] } else if n < 4 { &values } else { &[] };
        [total(&values[..n]), total(&values[1..=n]), total(&values[n..][..1]), total(chosen), chosen.is_empty() as u32]
    }
}

#[test]
fn arrays_are_copied_not_shared() {
    #[kernel]
    fn copies(positions: &[u32], out: &mut [[u32; 4]]) {
        for i in parallel(0..out.len()) {
            let (mut large, n, at) = ([1; 70], positions[i], positions[i] as usize);
            let copy = large;
            large[at] = n;
            let again = bumped(if n.is_multiple_of(2) { large } else { copy }, at);
            out[i] = [large[at], copy[at], again[at], bumped([n, 2, 3], at)[1]];
        }
    }
    let (positions, mut out) = (Unaligned::from_fn(67, below(70)), Unaligned::filled(67, [0; 4]));
    agree!(copies(&*positions) => out);
}

#[test]
fn fields_are_written_in_place_without_touching_their_neighbours() {
    #[kernel]
    fn age(particles: &mut [Particle]) {
        for i in parallel(0..particles.len()) {
            let particle = &mut particles[i];
            if particle.is_alive {
                particle.colour[1] += 1;
                particle.velocity.z = particle.mass as f32;
                particle.history[i % 3].1[1] = i as i16;
            }
        }
    }
    for len in LENGTHS {
        let mut particles = Unaligned::from_fn(len, particle);
        agree!(age() => particles);
    }
}

#[test]
fn any_plain_data_can_be_passed_and_returned() {
    #[kernel]
    fn echo(
        p: Particle,
        by_reference: &Particle,
        (flag, small): (bool, i8),
        table: [f32; 20],
        at: usize,
    ) -> (Particle, [f32; 2], i64) {
        (if flag { p } else { *by_reference }, [table[at], table[19]], small as i64)
    }
    let table = std::array::from_fn(|i| i as f32 - 0.5);
    agree!(echo(particle(1), &particle(2), (true, -3), table, 7));
    agree!(echo(particle(1), &particle(2), (false, 3), table, 0));
}

#[test]
fn generic_kernels_are_compiled_for_each_type() {
    #[kernel]
    fn smear<T: DeviceType + std::ops::Add<Output = T>, const STEP: usize>(input: &[T], extra: T, out: &mut [T]) -> T {
        for i in parallel(0..out.len()) {
            out[i] = input[i] + input[(i + STEP) % input.len()] + extra;
        }
        out[0]
    }
    let (mut bytes, mut floats) = (Unaligned::filled(3, 0u8), Unaligned::filled(2, float4::default()));
    assert_eq!(agree!(smear::<u8, 1>(&[200, 100, 1], 1) => bytes), 45);
    assert_eq!(agree!(smear::<u8, 2>(&[200, 100, 1], 1) => bytes), 202);
    agree!(smear::<_, 1>(&[float4::splat(0.1), float4::splat(2.0)], float4::splat(1.0)) => floats);
}
