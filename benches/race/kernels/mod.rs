//! The kernels that race, by kind, each written the obvious way and in the default mode.

mod divergent;
mod division;
mod f32_maths;
mod f64_maths;
mod histograms;
mod inner_loops;
mod local_arrays;
mod look_ups;
mod pixels;
mod reductions;
mod sparse;
mod stencils;
mod streaming;
mod structs;

kinds! {
    streaming: "streaming",
    divergent: "divergent loops",
    f32_maths: "f32 maths",
    f64_maths: "f64 maths",
    stencils: "stencils",
    pixels: "pixels and audio",
    structs: "arrays of structs",
    look_ups: "table look-ups",
    division: "hashing and division",
    inner_loops: "inner loops",
    local_arrays: "local arrays",
    sparse: "sparse rows",
    histograms: "histograms",
    reductions: "reductions",
}
