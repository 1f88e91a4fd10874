//! The vector types, and random expressions of them.

use crate::{FLOATS, Generator, Type};

/// Every lane type and number of lanes comes up, and the commonest types most.
pub const VECTORS: [(Type, Type); 14] = [
    ("uchar4", "u8"),
    ("short4", "i16"),
    ("float4", "f32"),
    ("char3", "i8"),
    ("uchar8", "u8"),
    ("ushort2", "u16"),
    ("short8", "i16"),
    ("int3", "i32"),
    ("uint4", "u32"),
    ("long2", "i64"),
    ("ulong3", "u64"),
    ("float3", "f32"),
    ("float8", "f32"),
    ("double2", "f64"),
];

/// The type of a vector's lanes.
pub fn lane_of(ty: Type) -> Option<Type> {
    VECTORS.iter().find(|(vector, _)| *vector == ty).map(|(_, lane)| *lane)
}

pub fn fields(vector: Type) -> &'static [&'static str] {
    &["x", "y", "z", "w", "x2", "y2", "z2", "w2"][..vector[vector.len() - 1..].parse().expect("a number of lanes")]
}

impl Generator {
    /// `vector::new`, with each argument from `lane`.
    pub fn construct(&mut self, vector: Type, mut lane: impl FnMut(&mut Self) -> String) -> String {
        format!("{vector}::new({})", fields(vector).iter().map(|_| lane(self)).collect::<Vec<_>>().join(", "))
    }

    pub fn vector(&mut self, ty: Type, lane: Type, depth: u32) -> String {
        let (a, is_float) = (self.expression(ty, depth), FLOATS.contains(&lane));
        let operator = self.pick(&["+", "-", "*", "&", "^", "<<", ">>"][..if is_float { 3 } else { 7 }]);
        match self.random.u8(0..12) {
            0 => format!("({} {operator} {a})", self.expression(lane, depth)),
            1 => format!("({a} {} {})", self.pick(&["/", "%"]), self.divisor(lane, depth)),
            2 => format!("({a} {operator} {ty}::splat({}))", self.expression(lane, depth)),
            3 => {
                let (test, [b, yes, no]) =
                    (self.pick(&["lanes_lt", "lanes_ge", "lanes_ne"]), self.several(ty, depth / 2));
                format!("{a}.{test}({b}).select({yes}, {no})")
            }
            4 if is_float => format!("{a}.{}()", self.pick(&["abs", "sqrt", "floor", "round", "normalize"])),
            4 => format!(
                "{a}.{}({})",
                self.pick(&["min", "max", "saturating_add", "saturating_sub"]),
                self.expression(ty, depth)
            ),
            5 => format!("{ty}::splat({a}.dot({}))", self.expression(ty, depth / 2)),
            6 if let Some(&(other, _)) =
                VECTORS.iter().find(|(other, _)| *other != ty && fields(other) == fields(ty)) =>
            {
                format!("({a} + {}.cast::<{ty}>())", self.expression(other, depth / 2))
            }
            _ => format!("({a} {operator} {})", self.expression(ty, depth)),
        }
    }
}
