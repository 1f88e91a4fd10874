//! The order of a number's bits and bytes, and bytes as ASCII.

use super::array::from_fn;
use crate::__private::{Integer, Number};
use lanecast_macros::library;

const _: () = assert!(cfg!(target_endian = "little"), "every device's memory is little-endian, so the host's must be");

/// A number, with the array of its bytes.
#[library]
pub trait Bytes: Number {
    type Array;

    fn little_endian(self) -> Self::Array;
}

macro_rules! bytes {
    ($($number:ty)*) => {$(
        #[library(own)]
        impl Bytes for $number {
            type Array = [u8; size_of::<$number>()];

            fn little_endian(self) -> Self::Array {
                split(self)
            }
        }
    )*};
}

bytes!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

#[library]
fn split<T: Number, const N: usize>(number: T) -> [u8; N] {
    let bits: T::Unsigned = bitcast!(number);
    from_fn(|index| cast!(bits >> (8 * index as u32)))
}

/// Exchanges each group of `width` bits with its neighbour, if the type has room for two.
#[library]
fn exchange_groups<T: Integer>(bits: T, width: u32) -> T {
    if width >= T::BITS {
        return bits;
    }
    let lower: T = cast!(u64::MAX / ((1u64 << width) + 1));
    ((bits & lower) << width) | ((bits >> width) & lower)
}

#[library(scalar)]
impl<T: Bytes> T {
    pub fn to_le_bytes(self) -> T::Array {
        self.little_endian()
    }

    pub fn to_ne_bytes(self) -> T::Array {
        self.little_endian()
    }

    pub fn to_be_bytes(self) -> T::Array {
        let mut bytes = self.little_endian();
        let elements: &mut [u8] = primitive!(Same, &mut bytes);
        elements.reverse();
        bytes
    }

    pub fn from_le_bytes(bytes: T::Array) -> T {
        bitcast!(join::<T>(bytes))
    }

    pub fn from_ne_bytes(bytes: T::Array) -> T {
        bitcast!(join::<T>(bytes))
    }

    pub fn from_be_bytes(bytes: T::Array) -> T {
        bitcast!(join::<T>(bytes).swap_bytes())
    }
}

/// The bits whose little-endian bytes these are.
#[library]
fn join<T: Bytes>(bytes: T::Array) -> T::Unsigned {
    let (bytes, mut bits): (&[u8], _) = (primitive!(Same, &bytes), T::Unsigned::ZERO);
    for index in 0..T::BITS / 8 {
        let byte: T::Unsigned = cast!(bytes[index as usize]);
        bits = bits | (byte << (8 * index));
    }
    bits
}

#[library(scalar)]
impl<T: Integer> T {
    pub fn swap_bytes(self) -> T {
        exchange_groups(exchange_groups(exchange_groups(self, 8), 16), 32)
    }

    pub fn reverse_bits(self) -> T {
        exchange_groups(exchange_groups(exchange_groups(self, 1), 2), 4).swap_bytes()
    }

    pub fn to_le(self) -> T {
        self
    }

    pub fn to_be(self) -> T {
        self.swap_bytes()
    }

    pub fn from_le(value: T) -> T {
        value
    }

    pub fn from_be(value: T) -> T {
        value.swap_bytes()
    }
}

#[library(scalar)]
impl u8 {
    pub fn is_ascii(&self) -> bool {
        self < 128
    }

    pub fn is_ascii_digit(&self) -> bool {
        self - b'0' < 10
    }

    pub fn is_ascii_lowercase(&self) -> bool {
        self - b'a' < 26
    }

    pub fn is_ascii_uppercase(&self) -> bool {
        self - b'A' < 26
    }

    pub fn is_ascii_alphabetic(&self) -> bool {
        self.is_ascii_lowercase() | self.is_ascii_uppercase()
    }

    pub fn is_ascii_alphanumeric(&self) -> bool {
        self.is_ascii_alphabetic() | self.is_ascii_digit()
    }

    pub fn is_ascii_whitespace(&self) -> bool {
        (self == b' ') | (self == b'\t') | (self == b'\n') | (self == b'\x0c') | (self == b'\r')
    }

    pub fn is_ascii_hexdigit(&self) -> bool {
        self.is_ascii_digit() | (self.to_ascii_lowercase() - b'a' < 6)
    }

    pub fn is_ascii_graphic(&self) -> bool {
        (b'!'..=b'~').contains(&self)
    }

    pub fn is_ascii_punctuation(&self) -> bool {
        self.is_ascii_graphic() & !self.is_ascii_alphanumeric()
    }

    pub fn is_ascii_control(&self) -> bool {
        (self < b' ') | (self == 127)
    }

    pub fn eq_ignore_ascii_case(&self, other: &u8) -> bool {
        self.to_ascii_lowercase() == other.to_ascii_lowercase()
    }

    pub fn to_ascii_lowercase(&self) -> u8 {
        if self.is_ascii_uppercase() { self + (b'a' - b'A') } else { self }
    }

    pub fn to_ascii_uppercase(&self) -> u8 {
        if self.is_ascii_lowercase() { self - (b'a' - b'A') } else { self }
    }
}
