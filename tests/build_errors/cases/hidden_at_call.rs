use lanecast::prelude::*;

#[device]
trait Weight {
    fn weight(&self) -> u32 {
        1
    }

    fn as_deref(&self) -> u32 {
        1
    }
}

#[device]
impl<T> Weight for T {}

#[device]
#[derive(Clone, Copy)]
struct Stone;

trait Heavy: Sized {
    fn weight(self) -> u32 {
        2
    }
}

impl Heavy for Stone {}

#[kernel]
fn by_a_trait_with_fewer_references(stone: Stone) -> u32 {
    stone.weight()
}

#[device]
struct Pebble<T>(T);

type Small = Pebble<u8>;

impl Small {
    fn weight(&self) -> u32 {
        2
    }
}

#[kernel]
fn by_an_inherent_method_over_a_blanket_impl(pebble: Small) -> u32 {
    pebble.weight()
}

#[device]
struct Never;

#[device]
impl Iterator for Never {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        None
    }
}

impl Never {
    fn fold(self, start: u32, _: impl Fn(u32, u32) -> u32) -> u32 {
        start + 1
    }
}

#[kernel]
fn by_an_inherent_method_over_an_inherited_one() -> u32 {
    Never.fold(0, |a, b| a + b)
}

#[kernel]
fn by_a_method_of_std(byte: Option<&u8>) {
    byte.as_deref();
}

#[device]
struct Rock;

impl Rock {
    fn weight(self) -> u32 {
        2
    }
}

#[kernel]
fn by_an_inherent_method_with_fewer_references() -> u32 {
    Rock.weight()
}

fn main() {}
