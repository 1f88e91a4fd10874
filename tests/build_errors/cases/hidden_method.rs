use lanecast::prelude::*;

#[device]
trait Weight {
    fn weight(&self) -> u32 {
        1
    }
}

#[device]
struct Stone;

#[device]
impl Weight for Stone {}

// `stone.weight()` calls this, and not the trait's.
impl Stone {
    fn weight(&self) -> u32 {
        2
    }
}

#[device]
trait Scale {
    fn scale<T: Into<u32>>(&self, by: T) -> u32;

    fn add(&self, more: u32) -> u32 {
        more
    }
}

#[device]
struct Pebble;

#[device]
impl Scale for Pebble {
    fn scale<T: Into<u32>>(&self, by: T) -> u32 {
        by.into()
    }
}

impl Pebble {
    fn scale<T: Into<u32>>(&self, by: T) -> u32 {
        by.into() * 2
    }

    fn add(&self, more: u32) -> u32 {
        more + 1
    }
}

fn main() {}
