use lanecast::prelude::*;

fn helper(x: f32) -> f32 {
    x
}

struct Unmarked {
    x: f32,
}

#[kernel]
fn function(x: f32) -> f32 {
    helper(x)
}

#[kernel]
fn structure(x: f32) -> f32 {
    Unmarked { x }.x
}

#[kernel]
fn wide(x: u64) -> u64 {
    x as u128 as u64
}

#[device]
trait Weight {
    fn weight(&self) -> u32 {
        1
    }
}

impl Weight for u32 {}

fn main() {}
