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

fn main() {}
