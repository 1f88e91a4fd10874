use lanecast::prelude::*;

macro_rules! assert {
    ($condition:expr) => {
        _ = $condition
    };
}

// The plain call does not panic, so a launch must not take this for std's.
#[kernel]
fn check(n: u32) {
    assert!(n > 0);
}

fn main() {}
