//! A panic becomes an error with Rust's message and the user's line.

use crate::harness::{Unaligned, devices};
use lanecast::{Error, prelude::*};

/// Each test runs the body on 37 lanes, all but one of which have the harmless value.
macro_rules! panics {
    ($(fn $name:ident($input:ident: $ty:ty = $harmful:expr, $harmless:expr) => $message:literal $body:block)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn each(inputs: &[$ty], out: &mut [$ty]) {
                for i in parallel(0..out.len()) {
                    let $input = inputs[i];
                    out[i] = $body;
                }
            }
            let (mut inputs, mut out) = ([$harmless; 37], Unaligned::filled(37, $harmless));
            inputs[21] = $harmful;
            assert_eq!(faults!(each(&inputs, &mut [$harmless; 37])), $message);
            // The device is still usable.
            agree!(each(&[$harmless; 37]) => out);
        }
    )*};
}

const TABLE: [usize; 4] = [1, 2, 3, 4];

panics! {
    fn division_by_zero(x: u8 = 0, 1) => "attempt to divide by zero" { 7 / x }
    fn remainder_by_zero(x: i64 = 0, 1) => "attempt to calculate the remainder with a divisor of zero" { 7 % x }
    fn remainder_overflow(x: i16 = -1, 2) => "attempt to calculate the remainder with overflow" { i16::MIN % x }
    fn unused_result(x: u32 = 0, 1) => "attempt to divide by zero" { let _ = 1 / x; x }
    fn array_index(x: usize = 1 << 32, 3) => "index out of bounds: the len is 4 but the index is 4294967296" { TABLE[x] }
    fn range_start(x: usize = 5, 4) => "range start index 5 out of range for slice of length 4" { TABLE[x..].len() }
    fn range_end(x: usize = 5, 4) => "range end index 5 out of range for slice of length 4" { TABLE[..x].len() }
    fn inclusive_end(x: usize = 4, 3) => "range end index 4 out of range for slice of length 4" { TABLE[1..=x].len() }
    fn backwards_range(x: usize = 3, 2) => "slice index starts at 3 but ends at 2" { TABLE[x..2].len() }

    fn in_wrapping_div(x: i32 = 0, 1) => "attempt to divide by zero" { 7i32.wrapping_div(x) }
    fn in_rem_euclid(x: u32 = 0, 1) => "attempt to calculate the remainder with a divisor of zero" { 7u32.rem_euclid(x) }
    fn in_clamp(x: i32 = 3, 0) => "min > max. min = 3, max = 1" { x.clamp(x, 1) }
    fn in_float_clamp(x: f32 = f32::NAN, 0.0) => "min > max, or either was NaN. min = NaN, max = 1.0" { x.clamp(x, 1.0) }
    fn in_unwrap(x: u8 = 255, 0) => "called `Option::unwrap()` on a `None` value" { x.checked_add(1).unwrap() }
    fn in_step_by(x: usize = 0, 1) => "assertion failed: step != 0" { for _ in (0..2).step_by(x) {} x }

    fn assertion(x: i32 = -4, 1) => "assertion failed: x > 0" { assert!(x > 0); x }
    fn assertion_with_values(x: i32 = -4, 0) => "{-4} is 25 too low" { assert!(x >= 0, "{{{x}}} is {} too low", -100 / x); x }
    fn assertion_with_formats(x: f32 = -4.0, 0.0) => "x is -4, 0x0a or  -4.00 at [1, 2]" {
        let (width, point) = (6, [1, 2]);
        assert!(x >= 0.0, "{} is {x}, {1:#04x} or {x:width$.2} at {point:?}", "x", int2::new(10, 11).x);
        x
    }
    fn explicit_panic(x: bool = true, false) => "explicit panic" { if x { panic!() } x }
    fn unreachable_arm(x: u8 = 9, 0) => "internal error: entered unreachable code: 9" { match x { 0 => 1, _ => unreachable!("{x}") } }
    fn in_an_endless_loop(x: u32 = 0, 9) => "attempt to divide by zero" { loop { if 9 / x == 1 { break x } } }
}

#[device]
fn neighbour(values: &[u32], at: usize) -> u32 {
    values[at + 1]
}

#[test]
fn the_error_names_the_helpers_line_and_the_iteration() {
    #[kernel]
    fn shift(values: &[u32], out: &mut [u32]) {
        for (y, x) in parallel((0..3, 0..5)) {
            out[y * 5 + x] = neighbour(values, y * 5 + x);
        }
    }
    faults!(shift(&[0; 15], &mut [0; 15]));
    for device in devices() {
        let Err(Error::Fault(fault)) = shift::launch(device, &[0; 15], &mut [0; 15]) else { panic!("{device:?}") };
        assert_eq!(fault.iteration, [2, 4], "{device:?}");
    }
}

#[test]
fn a_kernel_that_always_panics_faults() {
    #[kernel]
    fn never(x: u32) -> [u32; 2] {
        panic!("no {x}")
    }
    assert_eq!(faults!(never(3)), "no 3");
}
