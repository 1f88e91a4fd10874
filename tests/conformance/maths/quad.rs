//! Floats of 113 bits, from GCC's libquadmath, to stand for exact values.

use libloading::Library;
use std::arch::x86_64::__m128i;
use std::io::Write;
use std::ops::{Div, Sub};
use std::sync::LazyLock;

/// C passes a `__float128` as it does this.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Quad(__m128i);

/// The C function with this name and signature.
macro_rules! function {
    ($name:expr, ($($parameter:ty),*) -> $result:ty) => {{
        // The lint knows only that a vector's ABI depends on target features, and x86-64 always has SSE2.
        #[allow(improper_ctypes_definitions)]
        type Signature = extern "C" fn($($parameter),*) -> $result;
        static FUNCTION: std::sync::LazyLock<Signature> = std::sync::LazyLock::new(|| {
            // SAFETY: each use gives the function's own signature, and the libraries are never unloaded.
            let find = |library: &libloading::Library| unsafe { Some(*library.get($name.as_bytes()).ok()?) };
            $crate::maths::quad::LIBRARIES.iter().flatten().find_map(find).expect($name)
        });
        *FUNCTION
    }};
}
pub(super) use function;

/// `None` where they are not installed, which is a failure only if `CI` is set.
pub static LIBRARIES: LazyLock<Option<Vec<Library>>> = LazyLock::new(|| {
    // SAFETY: loading them runs nothing that needs care.
    let loaded = ["libquadmath.so.0", "libgcc_s.so.1"].into_iter().map(|name| unsafe { Library::new(name) });
    let skip = |error: &libloading::Error| {
        assert!(std::env::var_os("CI").is_none(), "{error}");
        writeln!(std::io::stderr(), "SKIPPED the tests of the maths functions' accuracy: {error}")
            .expect("stderr is open");
    };
    loaded.collect::<Result<_, _>>().inspect_err(skip).ok()
});

impl Quad {
    pub fn new(value: f64) -> Self {
        function!("__extenddftf2", (f64) -> Quad)(value)
    }

    pub fn to_f64(self) -> f64 {
        function!("__trunctfdf2", (Quad) -> f64)(self)
    }

    /// The greatest `e` for which `2^e` is not above its magnitude. It is `i32::MAX` for an infinity.
    pub fn exponent(self) -> i32 {
        function!("ilogbq", (Quad) -> i32)(self)
    }

    pub fn times_two_to(self, exponent: i32) -> Self {
        function!("scalbnq", (Quad, i32) -> Quad)(self, exponent)
    }
}

impl Sub for Quad {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        function!("__subtf3", (Quad, Quad) -> Quad)(self, other)
    }
}

impl Div for Quad {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        function!("__divtf3", (Quad, Quad) -> Quad)(self, other)
    }
}
