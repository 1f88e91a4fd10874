use lanecast::prelude::*;

#[kernel]
fn slice(x: &[f32]) {
    println!("{:?}", &x[..2]);
}

#[kernel]
fn joined(x: f32) {
    println!(concat!("x is ", "{}"), x);
}

fn main() {}
