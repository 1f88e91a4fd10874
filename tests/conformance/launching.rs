//! What a launch takes, and what it costs.

use crate::harness::devices;
use lanecast::prelude::*;

/// Its parameters have names that `launch` might have used itself.
#[kernel]
fn scale(arguments: &[f32], device: (f32, [f32; 2]), out: &mut [f32]) -> usize {
    for i in parallel(0..out.len()) {
        out[i] = arguments[i] * device.0 + device.1[1];
    }
    out.len()
}

#[test]
fn a_slice_may_be_an_array_a_vec_or_a_buffer() {
    for device in devices() {
        let (mut buffer, mut vec) = (device.zeros(2).unwrap(), vec![0.0; 2]);
        scale::launch(device, &[1.0, 2.0], (2.0, [0.0, 1.0]), &mut buffer).unwrap();
        scale::launch(device, &buffer, (10.0, [0.0; 2]), &mut vec).unwrap();
        assert_eq!(vec, [30.0, 50.0], "{device:?}");
    }
}

/// Each level has a variable that its loop reads before it learns of `Some`, and takes its own pass if they multiply.
macro_rules! nested {
    ($name:ident, $inner:ident) => {
        #[device]
        fn $name(rounds: u32) -> u32 {
            let mut last: Option<u32> = None;
            for _ in 0..rounds {
                last = Some(last.unwrap_or(1) + $inner(rounds));
            }
            last.unwrap_or(0)
        }
    };
    ($name:ident, $inner:ident, $($rest:ident),+) => {
        nested!($name, $inner);
        nested!($inner, $($rest),+);
    };
}

nested!(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, innermost);

#[device]
fn innermost(rounds: u32) -> u32 {
    rounds
}

#[test]
fn deep_nesting_is_not_exponential() {
    #[kernel]
    fn deep(rounds: u32) -> u32 {
        a(rounds)
    }
    assert_eq!(agree!(deep(1)), 21);
}
