//! The types that a function with its own WGSL body may take and give.

use crate::vector::*;
use lanecast_compiler::ir::{Scalar::*, Type};

#[diagnostic::on_unimplemented(
    message = "a function with its own WGSL body cannot take or give a `{Self}`",
    label = "not `bool`, a number of 32 or 64 bits, or a vector of two to four of those",
    note = "convert it in another `#[device]` function that calls this one"
)]
pub trait WgslType {
    const TYPE: Type;
}

macro_rules! wgsl_types {
    ($($scalar:ident: $($ty:ident $lanes:literal)*;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl WgslType for $ty {
            const TYPE: Type = Type { scalar: $scalar, lanes: $lanes };
        }
    )*)*};
}

wgsl_types! {
    Bool: bool 1 bool2 2 bool3 3 bool4 4;
    I32: i32 1 int2 2 int3 3 int4 4;
    U32: u32 1 uint2 2 uint3 3 uint4 4;
    F32: f32 1 float2 2 float3 3 float4 4;
    I64: i64 1 isize 1 long2 2 long3 3 long4 4;
    U64: u64 1 usize 1 ulong2 2 ulong3 3 ulong4 4;
    F64: f64 1 double2 2 double3 3 double4 4;
}
