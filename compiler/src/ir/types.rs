//! Scalar and vector types, and how a scalar is held in 64 bits.

use std::fmt;

/// The type of one lane. `usize` is `U64`.
///
/// Wherever a scalar travels as a `u64`, it is its bit pattern, zero-extended. A `Bool` is 0 or 1, and a byte in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Scalar {
    /// The integer type of `bytes` bytes.
    pub const fn int(bytes: u32, signed: bool) -> Self {
        let family = if signed {
            [Self::I8, Self::I16, Self::I32, Self::I64]
        } else {
            [Self::U8, Self::U16, Self::U32, Self::U64]
        };
        family[bytes.ilog2() as usize]
    }

    /// Its size in memory, which is also its alignment.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// How many bits hold its value.
    pub const fn bits(self) -> u32 {
        if matches!(self, Self::Bool) { 1 } else { 8 * self.bytes() }
    }

    /// Whether it is `F32` or `F64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether it is an integer, which `Bool` is not.
    pub const fn is_int(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The signed integer of the same size.
    pub const fn signed(self) -> Self {
        Self::int(self.bytes(), true)
    }

    /// The unsigned integer of the same size.
    pub const fn unsigned(self) -> Self {
        Self::int(self.bytes(), false)
    }

    /// The pattern with every bit set.
    pub const fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The least value of an integer or `Bool`.
    pub const fn least(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    /// The greatest value of an integer or `Bool`.
    pub const fn greatest(self) -> i128 {
        self.least() + self.ones() as i128
    }

    /// The integer that `bits` stands for.
    pub const fn to_int(self, bits: u64) -> i128 {
        let spare = 64 - self.bits();
        if self.is_signed() { ((bits << spare) as i64 >> spare) as i128 } else { bits as i128 }
    }

    /// The bits of `value`, wrapped to this integer type.
    pub const fn wrap(self, value: i128) -> u64 {
        value as u64 & self.ones()
    }

    /// The number that a float's `bits` stand for.
    pub const fn to_float(self, bits: u64) -> f64 {
        if matches!(self, Self::F32) { f32::from_bits(bits as u32) as f64 } else { f64::from_bits(bits) }
    }

    /// The bits of `value`, rounded to this float type.
    pub const fn round(self, value: f64) -> u64 {
        if matches!(self, Self::F32) { (value as f32).to_bits() as u64 } else { value.to_bits() }
    }

    /// `bits` as Rust's `{:?}` shows a value of this type.
    pub fn show(self, bits: u64) -> String {
        match self {
            Self::Bool => (bits != 0).to_string(),
            Self::F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Self::F64 => format!("{:?}", f64::from_bits(bits)),
            _ => self.to_int(bits).to_string(),
        }
    }

    /// The vector of `lanes` of these.
    pub const fn times(self, lanes: u8) -> Type {
        Type { scalar: self, lanes }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A scalar, which has one lane, or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// The type of each lane.
    pub scalar: Scalar,
    /// At most [`Type::MAX_SHORT_LANES`] before the vectoriser, and a whole register after it.
    pub lanes: u8,
}

impl Type {
    /// The most lanes that a user's vector type has.
    pub const MAX_SHORT_LANES: usize = 8;

    /// Whether it has more than one lane.
    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    /// Its lanes' size in memory, side by side.
    pub const fn bytes(self) -> u32 {
        self.scalar.bytes() * self.lanes as u32
    }

    /// As many lanes of `scalar`.
    pub const fn with(self, scalar: Scalar) -> Self {
        scalar.times(self.lanes)
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        scalar.times(1)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_vector() { write!(f, "{}x{}", self.scalar, self.lanes) } else { self.scalar.fmt(f) }
    }
}
