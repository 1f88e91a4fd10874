//! The root of the library of plain functions, which `peers/rustc.rs` builds for each processor that it races.

/// Exports the address of each kernel, and drops all that would launch it.
macro_rules! races {
    ($($kernel:ident $parameters:tt $(or $second:ident)? = $problem:expr;)*) => {$(
        export!(stringify!($kernel), $kernel);
        $(export!(concat!(stringify!($kernel), "_2"), $second);)?
    )*};
}

macro_rules! export {
    ($name:expr, $function:ident) => {
        const _: () = {
            #[unsafe(export_name = $name)]
            extern "C" fn address() -> *const () {
                $function as *const ()
            }
        };
    };
}

macro_rules! kinds {
    ($($kinds:tt)*) => {};
}

mod arguments;
mod kernels;
mod problem;
