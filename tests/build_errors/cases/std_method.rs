use lanecast::prelude::*;

#[device]
trait Escape {
    fn escape_ascii(self) -> Self;
}

#[device]
impl Escape for u8 {
    fn escape_ascii(self) -> u8 {
        self | 0x80
    }
}

// This calls std's, which kernels lack. The trait's must not take its place.
#[kernel]
fn escape(byte: u8) {
    let _ = byte.escape_ascii();
}

fn main() {}
