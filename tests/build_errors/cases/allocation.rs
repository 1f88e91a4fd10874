use lanecast::prelude::*;

#[kernel]
fn by_macro(n: usize) -> usize {
    vec![0; n].len()
}

#[kernel]
fn growing(n: u32) -> usize {
    let mut found = Vec::new();
    found.push(n);
    found.len()
}

#[kernel]
fn collected(x: &[u32]) -> usize {
    x.iter().collect::<Vec<_>>().len()
}

#[kernel]
fn text() -> usize {
    String::from("four").len()
}

#[kernel]
fn boxed(n: u32) -> u32 {
    *Box::new(n)
}

#[kernel]
fn owned(x: Vec<u32>) -> u32 {
    x[0]
}

fn main() {}
