//! A name means in a kernel what it means to rustc.
#![allow(clippy::needless_borrow, clippy::unnecessary_mut_passed, clippy::clone_on_copy)]

use crate::harness::below;
use lanecast::prelude::*;
use other::{hash as renamed, *};

mod other {
    use lanecast::device;

    #[device]
    pub fn hash(x: u32) -> u32 {
        (x ^ SALT).wrapping_mul(0x9e37_79b9)
    }

    #[device]
    pub fn hidden(x: u32) -> u32 {
        x
    }

    const SALT: u32 = 7;
}

/// It hides the one from `other`, but not that one's sibling.
fn hidden(x: u32) -> u32 {
    other::hidden(x) + 1
}

macro_rules! hygienic {
    ($name:ident, $parameter:ident, $expr:expr) => {
        #[device]
        fn $name($parameter: u32) -> u32 {
            let t = 100;
            assert!(t * $expr > 0);
            t * $expr
        }
    };
}

hygienic!(from_a_macro, t, t + 1);

#[device]
#[derive(Clone, Copy)]
struct Metres(u32);

#[device]
impl Metres {
    #[cfg(any())]
    fn value(self) -> u32 {
        0
    }

    #[cfg(not(any()))]
    fn value(self) -> u32 {
        self.0
    }
}

lanewise! {
    fn functions_are_found_by_any_path(n: u32 = below(99)) -> [u32; 4] {
        [hash(n), renamed(n + 1), self::other::hash(n + 2), u32::max(n, 50)]
    }

    fn std_functions_are_named_with_their_modules(n: u32 = below(99)) -> [u32; 2] {
        let (mut low, mut high) = (std::cmp::min(n, 50), core::cmp::max(n, 50));
        if n > 30 { std::mem::swap(&mut low, &mut high) }
        [std::mem::replace(&mut low, 1) + low, high]
    }

    fn macros_keep_their_hygiene_and_grouping(n: u32 = below(99)) -> u32 {
        from_a_macro(n)
    }

    fn items_can_be_inside_a_body(n: u32 = below(99)) -> u32 {
        const FACTOR: u32 = 3;
        #[device]
        fn scaled(r#in: u32) -> u32 { r#in * FACTOR }
        scaled(Metres(n).value()) + const { FACTOR + 1 }
    }
}

#[test]
fn an_unmarked_function_that_hides_a_marked_one_is_refused() {
    #[kernel]
    fn call(x: u32) -> u32 {
        hidden(x)
    }
    refused!(call(1), "`conformance::names::hidden`, so it needs `#[device]`", "hidden(x)");
}

#[test]
fn a_function_or_constant_spelt_as_a_variant_is_refused() {
    #[allow(non_snake_case)]
    fn Feet(feet: u32) -> Metres {
        Metres(feet * 3 / 10)
    }
    #[allow(non_upper_case_globals)]
    const Nothing: Option<u32> = Some(0);

    #[kernel]
    fn function(x: u32) -> u32 {
        Feet(x).0
    }
    #[kernel]
    #[allow(non_upper_case_globals)]
    fn constant(x: Option<u32>) -> u32 {
        if let Nothing = x { 1 } else { 2 }
    }
    refused!(function(1), "takes `Feet` for a struct or a variant", "Feet(x)");
    refused!(constant(None), "takes `Nothing` for a struct or a variant", "if let Nothing");
}

/// Each unmarked method here has a marked one's name, and none hides it from the calls below.
mod namesakes {
    use lanecast::device;

    #[device]
    pub trait Weight {
        fn weight(&self) -> u32 {
            1
        }
    }

    #[device]
    impl<T> Weight for T {}

    #[device]
    pub fn weight_of<T>(anything: &T) -> u32 {
        anything.weight()
    }

    #[device]
    pub struct Stone;

    #[device]
    pub struct Pebble;

    #[device]
    pub struct Grain<T>(pub T);

    impl Stone {
        pub fn weight(&self) -> u32 {
            2
        }
    }

    impl Pebble {
        pub fn weight(&mut self) -> u32 {
            3
        }
    }

    #[device]
    impl Grain<u8> {
        pub fn weight(&self) -> u32 {
            4
        }
    }
}

#[test]
fn an_unmarked_method_that_rust_does_not_call_is_no_obstacle() {
    use namesakes::*;
    #[kernel]
    fn weights(row: &[u32]) -> [u32; 6] {
        let generic = [weight_of(&Stone), Weight::weight(&Stone)];
        [generic[0], generic[1], Pebble.weight(), Grain(0u8).weight(), Grain(0u16).weight(), row[1].weight()]
    }
    assert_eq!(agree!(weights(&[1, 2])), [1, 1, 1, 4, 1, 1]);
    assert_eq!((Stone.weight(), Pebble::weight(&mut Pebble)), (2, 3));
}

lanewise! {
    fn methods_are_found_through_any_references(n: u32 = below(99)) -> [u32; 6] {
        let (mut x, mut row) = (n, [n, 2, 3]);
        let scalars = (&&&x).count_ones() + (&&mut x).pow(2) + (&mut &x).pow(3) + (&mut &mut x).isqrt();
        (&mut row).swap(0, 1);
        let lengths = (&&row).len() + (&&mut row).len() + (&mut &row).len() + (&mut &mut row).len();
        [scalars, lengths as u32, row[0], (&&x).count_zeros() + *(&x).max(&50), (&&row[1..]).len() as u32, (&mut x).clone()]
    }
}
