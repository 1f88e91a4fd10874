use lanecast::prelude::*;

#[device]
struct Countdown(u32);

impl Countdown {
    fn count(self) -> usize {
        self.0 as usize
    }
}

#[device]
impl Iterator for Countdown {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        None
    }
}

#[kernel]
fn looking_ahead(items: &[u32]) {
    _ = parallel(items.iter().peekable());
}

fn main() {}
