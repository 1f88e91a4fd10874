use lanecast::prelude::*;

#[device]
struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {}
}

#[device]
struct Wrapper(u32);

impl std::ops::Deref for Wrapper {
    type Target = u32;

    fn deref(&self) -> &u32 {
        &self.0
    }
}

fn main() {}
