//! `?`, std's macros, the rarer patterns, and functions as values.

use crate::harness::below;
use lanecast::prelude::*;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Odd(u32),
    Large,
}

#[device]
struct TooLarge;

#[device]
impl From<TooLarge> for Fault {
    fn from(_: TooLarge) -> Self {
        Self::Large
    }
}

#[device]
fn half(n: u32) -> Result<u32, Fault> {
    if n & 1 == 0 { Ok(n / 2) } else { Err(Fault::Odd(n)) }
}

#[device]
fn quarter(n: u32) -> Result<u32, Fault> {
    let small = if n < 80 { Ok(n) } else { Err(TooLarge) }?;
    Ok(half(half(small)?)? + 1)
}

#[device]
fn double(n: u32) -> u32 {
    n * 2
}

#[device]
fn square(n: u32) -> u32 {
    n * n
}

const PRIMES: [u32; 2] = [2, 3];
const WEIGHTS: &[u32] = &[1, 10, 100];

lanewise! {
    fn question_marks_return_and_convert(n: u32 = below(99)) -> [u32; 2] {
        let difference = |limit: u32| Some(n.checked_sub(9)?.checked_sub(limit)? * 2);
        let quarter = match quarter(n) {
            Ok(value) => value,
            Err(Fault::Odd(odd)) => 100 + odd,
            Err(Fault::Large) => 999,
        };
        [quarter, difference(30).unwrap_or(7)]
    }

    fn macros_that_hold_do_nothing(n: u32 = below(99)) -> [bool; 2] {
        let mut calls = 0;
        assert_eq!(n + 1, 1 + n);
        assert_ne!((n, 1), (n, 2), "at {n}");
        assert_eq!({ calls += 1; calls }, 1);
        debug_assert!(n < 99);
        debug_assert_eq!(calls, 1);
        [matches!(n, 3 | 10..=40), matches!(half(n), Ok(m) if m > 20,)]
    }

    fn patterns_bind_the_rest_and_retry_guards(n: u32 = below(5), m: u32 = below(4)) -> [u32; 6] {
        let mut row = [n, m, n + m, 7];
        if let [first, middle @ .., _] = &mut row[m as usize..] {
            middle.iter_mut().for_each(|element| *element += *first);
        }
        let [_, tail @ ..] = row;
        let mut tries = 0;
        let picked = match (n, m) {
            (x, 0..=2) | (1.., x) if { tries += 1; x == 2 } => x + 10,
            _ => 0,
        };
        let is_text = matches!(&[b'a' + n as u8, b'b'], b"ab" | b"cb");
        [tail[0] + tail[1] * 50, picked, tries, matches!([n, m], PRIMES) as u32, is_text as u32, WEIGHTS[n as usize % 3]]
    }

    fn functions_are_chosen_at_run_time(n: u32 = below(99)) -> [u32; 5] {
        let pointer = if n > 40 { double } else { square };
        let table: [fn(u32) -> u32; 3] = [double, square, u32::count_ones];
        let (add, scale) = (|x: u32| x + n, move |x: u32| x * n);
        let closures: [&dyn Fn(u32) -> u32; 3] = [&add, &scale, &double];
        let (mut up, mut down) = (0, 100);
        let (mut raise, mut lower) = (|| up += n, || down -= n);
        let change = if n & 1 == 0 { &mut raise as &mut dyn FnMut() } else { &mut lower };
        change();
        let wrapped = n.checked_sub(50).map(Fault::Odd) == Some(Fault::Odd(3));
        [pointer(n), table[n as usize % 3](n), closures[n as usize % 3](5), up * 1000 + down, wrapped as u32]
    }
}

#[test]
fn macros_that_fail_give_rusts_messages() {
    #[kernel]
    fn check(which: u32, x: f32) {
        match which {
            0 => assert_eq!(x, 2.0),
            1 => assert_ne!(which, 1, "case {which}"),
            2 => todo!(),
            _ => unimplemented!("case {}", which),
        }
    }
    for which in 0..4 {
        faults!(check(which, 0.5));
    }
}

#[test]
fn a_launch_skips_debug_assertions_and_elides_what_it_cannot_show() {
    #[kernel]
    fn check(n: u32) {
        debug_assert!(n > 100);
        assert_eq!([n, 1], [1, n]);
    }
    for device in crate::harness::devices() {
        check::launch(device, 1).unwrap();
        assert!(check::launch(device, 2).unwrap_err().to_string().contains("failed\n  left: ..\n right: .."));
    }
}
